"""Each of Numba's private hooks still has its effect. If one fails, Numba has changed."""

import ast
import re
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.extending import intrinsic

from anneal.native import borrow, hooks, on_first_compile, stopwatch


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


def test_an_unlinked_function_is_optimised_only_inside_its_caller():
    def plus_six(x):
        for step in range(4):
            x += step
        return x

    code = hooks.compile_unlinked(plus_six, (numba.int64,))

    @intrinsic
    def call(typing, x):
        def generate(context, builder, signature, arguments):
            context.add_linking_libs([code.library])
            return context.call_internal(builder, code.fndesc, code.signature, arguments)

        return code.signature, generate

    caller = numba.njit(lambda x: call(x))
    assert caller(1) == 7
    assert "alloca" in code.library.get_llvm_str() and not code.entry_point
    assert re.search(r"add .*i64 .*, 6\n", caller.inspect_llvm(caller.signatures[0]))


def test_no_other_module_uses_a_hook():
    def private_names(file):
        nodes = ast.walk(ast.parse(file.read_text("utf-8")))
        return {n.attr for n in nodes if isinstance(n, ast.Attribute) and n.attr[0] == "_"}

    home = Path(hooks.__file__)
    ours = {"_self_contained", "_replace", "__module__", "__qualname__"}
    theirs = private_names(home) - ours | {"_dispatcher", "_defn"}
    assert {"_cache", "_rebuild", "_code"} <= theirs
    for file in set(home.parent.glob("*.py")) - {home}:
        assert not private_names(file) & theirs, file.name
