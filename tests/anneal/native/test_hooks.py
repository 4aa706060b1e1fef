"""Each of Numba's private hooks still has its effect. If one fails, Numba has changed."""

import ast
import contextlib
import gc
import itertools
import operator
import os
import re
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core import analysis, event
from numba.core.base import BaseContext
from numba.core.compiler import Compiler
from numba.core.postproc import PostProcessor
from numba.core.runtime import _nrt_python, rtsys
from numba.core.typed_passes import NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes
from numba.extending import intrinsic, overload

from anneal.native import borrow, cache, hooks, jit, on_first_compile, stopwatch
from anneal.native.elements import ForwardArray
from anneal.native.hooks import compiling
from anneal.native.hooks.lean import linking, pipeline
from anneal.native.translate import internal


class InMemory(hooks.CodeCache):
    def __init__(self, entries, self_contained):
        super().__init__(self_contained)
        self.entries = entries

    def read(self, arguments, processor):
        return self.entries.get((arguments, processor))

    def write(self, arguments, processor, code):
        self.entries[arguments, processor] = code


@pytest.mark.parametrize("self_contained", [False, True])
def test_code_is_saved_and_then_loaded_without_compiling(self_contained):
    entries, compilations = {}, []
    for _ in range(2):
        function = numba.njit(lambda x: x + 1)
        assert not hooks.CodeCache.serves(function)
        InMemory(entries, self_contained).attach(function)
        with on_first_compile(lambda: compilations.append(1)):
            assert function(1) == 2
        assert hooks.CodeCache.serves(function) and len(entries) == len(compilations) == 1


def test_compiling_can_be_wrapped_and_stops_the_clock():
    function, signatures = numba.njit(lambda x: x), []
    hooks.around_compiling(function, lambda compile, sig: signatures.append(sig) or compile(sig))
    before = stopwatch._totals.seconds
    assert numba.njit(lambda: function(1.5))() == 1.5 and function(1) == 1
    assert set(signatures) == {(numba.float64,), (numba.int64,)}
    assert stopwatch._totals.seconds > before


def test_the_search_for_code_is_wrapped_once_for_each_type():
    function, searches = numba.njit(lambda x: x), []
    hooks.around_finding_code(function, lambda find: lambda x: searches.append(x) or find(x))
    assert [function(x) for x in (1, 2, 0.5)] == [1, 2, 0.5]
    assert searches == [1, 0.5]


def test_what_a_helper_declares_can_be_read():
    def double(x):
        return 2 * x

    lazy, eager = numba.njit(double), numba.njit("int8(int8)", fastmath=True)(double)
    ufunc = numba.vectorize(["float64(float64)"])(double)
    lazy(1)
    assert [hooks.python_function(f) for f in (lazy, ufunc, intrinsic(double))] == [double] * 3
    assert [hooks.is_dispatcher(f) for f in (lazy, ufunc, double)] == [True, False, False]
    declared = [hooks.declared_signatures(f) for f in (lazy, eager, ufunc)]
    assert declared == [[], [numba.int8(numba.int8)], ["d->d"]]
    assert [hooks.declared_options(f) for f in (lazy, eager)] == [{}, {"fastmath": True}]


def test_types_have_codes_of_their_own():
    kinds = [numba.typeof(value) for value in ((1,), (1.0,), (2,))]
    first, second, third = map(hooks.type_code, kinds)
    assert first == third != second


def test_a_borrowed_array_has_the_data_and_no_owner():
    array = np.arange(3)
    borrowed = numba.njit(lambda a: borrow(a))(array)
    assert np.shares_memory(array, borrowed) and borrowed is not array and borrowed.base is None


def lean(function, **options):
    hooks.compile_leanly(dispatcher := numba.njit(function, no_cfunc_wrapper=True, **options))
    return dispatcher


def code_of(dispatcher):
    return dispatcher.inspect_llvm(dispatcher.signatures[0])


def test_a_helper_is_optimised_only_inside_its_caller(monkeypatch):
    def plus_six(x):
        for step in range(4):
            x += step
        return x

    @intrinsic
    def call(typing, x):
        code = hooks.compile_helper(plus_six, (x,))

        def generate(context, builder, signature, arguments):
            context.add_linking_libs([code.library])
            return context.call_internal(builder, code.fndesc, code.signature, arguments)

        return code.signature, generate

    folded, fold = [], linking.fold_helpers
    monkeypatch.setattr(linking, "fold_helpers", lambda *given: folded.append(fold(*given)))
    twice = internal(lambda x: call(call(x)))
    caller = lean(lambda x: min(twice(x), 99, 98, 97, 96))
    assert caller(1) == 13 and len(folded) == 1
    assert re.search(r"add .*i64 .*, 12\n", code_of(caller))
    assert ("optnone" in code_of(caller)) == linking._can_mark()


def test_numbas_own_compiler_is_left_alone_and_can_use_a_lean_helper(capfd):
    def parts():
        stand_ins = Compiler.define_pipelines, PostProcessor.run, BaseContext.get_abi_sizeof
        return *stand_ins, numba.types.Function.get_call_type, gc.isenabled()

    before, seen = parts(), []

    @intrinsic
    def look(typing):
        seen.append(parts())
        return numba.void(), lambda *_: None

    helper = internal(lambda x: (look(), print(x))[0])  # `print` needs the helper's environment.
    lean(lambda x: helper(x))(1)
    with pytest.raises(numba.TypingError):
        lean(lambda x: x.absent)(1)
    assert parts() == before and not any(map(operator.is_, before, seen[0]))
    (ordinary := numba.njit(lambda x: helper(x)))(2)
    assert capfd.readouterr().out == "1\n2\n" and "optnone" not in code_of(ordinary)


def test_numbas_own_code_never_calls_a_copy_of_a_helper_that_was_fitted_to_one_caller():
    @numba.njit
    def leaves(depth, weight):  # It calls itself, so it can't be inlined.
        return leaves(depth - 1, weight) * leaves(depth // 2, weight) if depth > 0 else weight

    assert lean(lambda depth: leaves(depth, 2.0))(2) == 16
    assert numba.njit(lambda depth, weight: leaves(depth, weight))(2, 3.0) == 81


def test_two_helpers_may_raise_with_values_of_one_type():
    def at_most(limit):
        def checked(x):
            if x > limit:
                raise ValueError(x)
            return x

        return internal(checked)

    first, second = at_most(5), at_most(3)
    function = lean(lambda x: first(x) + second(x - 1))
    assert function(4) == 7
    for given, refused in ((6, "6"), (5, "4")):
        with pytest.raises(ValueError, match=refused):
            function(given)


def test_the_lean_compiler_leaves_out_what_a_plain_loop_has_no_use_for(monkeypatch):
    def total(array):
        result = 0.0
        for x in array:
            result += x
        return result

    def refuse(*_):
        raise AssertionError

    assert lean(total)(np.ones(2)) == 2  # It now knows the sizes of these types.
    monkeypatch.setattr(pipeline, "_fresh_size", refuse)
    monkeypatch.setattr(analysis, "compute_live_variables", refuse)
    for step in (InlineClosureLikes, NopythonRewrites):
        monkeypatch.setattr(step, "run_pass", refuse)
    with event.install_recorder("numba:run_pass") as announced:
        assert lean(total)(np.ones(3)) == 3
    assert not announced.buffer


def test_a_helper_is_compiled_once_for_all_constants_and_callers():
    helper, typed = internal(lambda x: x + 1), []
    hooks.ignore_literals(helper)

    def double(x): ...

    overload(double)(lambda x: typed.append(x) or (lambda x: 2 * x))
    checked = internal(lambda x: double(x), boundscheck=True)
    unchecked = internal(lambda x: double(x))
    assert lean(lambda x: helper(1) + helper(2) + checked(x) + unchecked(x))(1) == 9
    assert len(helper.signatures) == len(typed) == 1


def test_arguments_and_their_parts_are_borrowed():
    def total(pair, i):
        rows, weights = pair
        row, result = rows[i] if i else rows[-1, :], 0
        for x in row:
            result += x * weights[i]
        return result

    helper = internal(total)
    assert lean(lambda pair: helper(pair, 0))((np.eye(2), np.full(2, 3.0))) == 3
    (code,) = helper.overloads.values()
    assert not re.search("NRT_(inc|dec)ref", str(code.library._own_module))


def borrows_and_owns(pair, n):
    kept, view = pair[0], pair[1][1:]
    for _ in range(n):
        kept = kept + view.sum()
        view = (kept[::-1], view)[0]
    squares = np.array([x * x for x in range(3)])
    try:
        chosen = pair[0][pair[0] > 0] * 2 + 1
        if n > 1:
            raise ValueError
    except Exception:
        chosen = view
    return kept, view, chosen, squares, pair[1]


@contextlib.contextmanager
def counting_allocations():
    """Yield a list, which gets the numbers of allocations and of releases in the block."""
    _nrt_python.memsys_enable_stats()
    before, counts = rtsys.get_allocation_stats(), []
    yield counts
    after = rtsys.get_allocation_stats()
    _nrt_python.memsys_disable_stats()
    counts += after.alloc - before.alloc, after.free - before.free


def test_an_expression_of_arrays_is_still_one_loop():
    (function := lean(lambda a: (2 * a + a * a - 1)[0]))(array := np.ones(3))
    with counting_allocations() as counts:
        assert function(array) == 2
    assert counts == [2, 2]  # For the argument and the result.


def test_references_are_counted_where_they_matter():
    function, pair = lean(borrows_and_owns), (np.arange(3), np.arange(4))
    counts = [sys.getrefcount(array) for array in pair]
    function(pair, 0)
    with counting_allocations() as blocks:
        for n in range(3):
            np.testing.assert_equal(function(pair, n), borrows_and_owns(pair, n))
    assert blocks[0] == blocks[1] > 0
    assert [sys.getrefcount(array) for array in pair] == counts


def test_elements_are_reached_as_numpy_reaches_them():
    def swap(table, i, j):
        table[i, j], table[0, 0] = table[0, 0] + 0.5, table[i, j]
        return table[i][j]

    function = lean(swap, boundscheck=True)
    for view in (lambda a: a, np.transpose, lambda a: a[::-1, 1::2]):
        ours, theirs = np.arange(24).reshape(4, 6), np.arange(24).reshape(4, 6)
        for i, j in itertools.product(
            np.arange(-3, 3, dtype=np.int8), np.arange(3, dtype=np.uint8)
        ):
            assert function(view(ours), i, j) == swap(view(theirs), i, j)
        assert (ours == theirs).all()
        for outside in (np.int8(-7), np.int8(6)):
            with pytest.raises(IndexError):
                function(view(ours), outside, j)


def test_generators_and_functions_that_call_each_other_still_compile():
    @internal
    def is_even(n):
        return True if n == 0 else is_odd(n - 1)

    @internal
    def is_odd(n):
        return False if n == 0 else is_even(n - 1)

    @numba.njit
    def doubled(array):
        for x in array:
            yield 2 * x

    def count(array):
        evens = 0
        for x in doubled(array):
            evens += is_even(x // 2)
        return evens

    assert lean(count)(np.arange(5)) == 3


def test_a_later_numba_compiles_by_itself_and_keeps_its_own_entries(monkeypatch, tmp_path):
    monkeypatch.setenv("ANNEAL_CACHE_DIR", str(tmp_path))

    def corner(table):
        table[1, 0] += table[0][-1]
        return table[1, 0]

    @intrinsic
    def call(typing, table):
        code = hooks.compile_helper(corner, (ForwardArray(table.dtype, 2, "C", False),))

        def generate(context, builder, signature, arguments):
            context.add_linking_libs([code.library])
            return context.call_internal(builder, code.fndesc, code.signature, arguments)

        return table.dtype(table), generate

    def compilers_used(release):
        monkeypatch.setattr(numba, "version_info", numba.version_info._replace(short=release))
        helper = internal(lambda table: call(table))
        assert jit(lambda table: helper(table) + 1)(np.arange(4).reshape(2, 2)) == 4
        return [type(code.library).__name__ for code in helper.overloads.values()]

    major, minor = tested = compiling._LAST_TESTED
    found = [compilers_used(release) for release in (tested, (major, minor + 1)) * 2]
    assert found == [["LeanLibrary"], ["JITCodeLibrary"], [], []]


def test_the_key_of_all_cached_code_covers_the_hooks():
    native = Path(cache.__file__).parent
    covered = {file for pattern in cache._IN_ALL_CODE for file in native.glob(pattern)}
    assert covered > set(Path(hooks.__file__).parent.rglob("*.py"))


def test_neither_compiling_nor_loading_imports_scipy(tmp_path):
    script = """
import sys, numpy as np
from anneal.native import jit
assert jit(lambda a: a.sum())(np.ones(3)) == 3 and "scipy.linalg" not in sys.modules
assert jit(lambda a: a @ a)(np.ones(3)) == 3
"""
    environment = os.environ | {"ANNEAL_CACHE_DIR": str(tmp_path)}
    for _ in range(2):
        subprocess.run([sys.executable, "-c", script], check=True, env=environment)


def test_no_other_module_uses_a_hook():
    def private_names(file):
        nodes = ast.walk(ast.parse(file.read_text("utf-8")))
        return {n.attr for n in nodes if isinstance(n, ast.Attribute) and n.attr[0] == "_"}

    home = Path(hooks.__file__).parent
    ours = {"_self_contained", "_replace", "__module__", "__qualname__", "__init__"}
    theirs = {name for file in home.rglob("*.py") for name in private_names(file)}
    theirs = theirs - ours | {"_dispatcher", "_defn"}
    assert {"_cache", "_rebuild", "_code", "_final_module"} <= theirs
    for file in set(home.parent.rglob("*.py")) - set(home.rglob("*.py")):
        assert not private_names(file) & theirs, file.name
