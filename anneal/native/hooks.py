"""Every use of what Numba keeps private.

A release of Numba may change any of it, and some would then fail in silence, by compiling for ever.
So each function here has a test of its effect, and no other module reaches past Numba's
extension API.
"""

import collections
import contextlib
import functools
import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numba
import numpy.ma  # noqa: F401  Numba would import it at the first call, on a run's clock.
from numba.core import (
    analysis,
    base,
    caching,
    cgutils,
    codegen,
    compiler,
    compiler_lock,
    dispatcher,
    environment,
    ir,
    lowering,
    postproc,
    registry,
    serialize,
    sigutils,
    targetconfig,
    transforms,
    typed_passes,
    types,
    untyped_passes,
)
from numba.core.runtime import rtsys

from anneal.garbage import without_collecting
from anneal.native import elements, linking, ownership


def is_jit_disabled() -> bool:
    """Return whether NUMBA_DISABLE_JIT leaves every function as plain Python."""
    return bool(numba.config.DISABLE_JIT)


# Dispatchers, which are what `numba.njit` returns.


def is_dispatcher(thing: Any) -> bool:
    return isinstance(thing, dispatcher.Dispatcher)


def python_function(thing: Any) -> Any:
    """Return the function inside a Numba dispatcher, intrinsic or ufunc; anything else as it is."""
    if type(thing).__module__.startswith("numba."):
        inner = getattr(thing, "_dispatcher", thing)
        return getattr(inner, "py_func", None) or getattr(inner, "_defn", thing)
    return thing


def declared_signatures(thing: Any) -> list[Any]:
    """Return the signatures that a dispatcher or a ufunc was given, if it takes no others."""
    if is_dispatcher(thing):
        return [] if thing._can_compile else thing.nopython_signatures
    return list(thing.types) if getattr(thing, "_frozen", False) else []


def declared_options(thing: Any) -> dict[str, Any]:
    """Return those of a dispatcher's options that change what its code computes."""
    if not is_dispatcher(thing):
        return {}
    options = {name: thing.targetoptions.get(name) for name in ("fastmath", "error_model")}
    return {name: value for name, value in {**options, "locals": thing.locals}.items() if value}


def around_compiling(function: Any, wrapper: Callable[[Callable[[Any], Any], Any], Any]) -> None:
    """Have `wrapper(compile, signature)` called whenever a dispatcher needs new code."""
    compile_signature = function.compile
    function.compile = lambda signature: wrapper(compile_signature, signature)


def around_finding_code(function: Any, decorator: Callable[[Any], Any]) -> None:
    """Decorate all that a dispatcher does when it is called with new types."""
    function._compile_for_args = decorator(function._compile_for_args)


def ignore_literals(function: Any) -> None:
    """Have a helper compiled once for `int`, and not again for each constant that it is given."""
    template = function.get_call_template
    function.get_call_template = lambda arguments, keywords: template(
        tuple(map(types.unliteral, arguments)), keywords
    )


# The lean compiler. It stands in for parts of Numba's only while one of our functions compiles,
# and Numba's lock keeps other threads out for that long.


def compile_leanly(function: Any) -> None:
    """Have a dispatcher, and all that it calls, go through the lean compiler."""
    compile_arguments = function._compiler.compile

    def lean(arguments: Any, result: Any) -> Any:
        with _lean_compiler():
            return compile_arguments(arguments, result)

    function._compiler.compile = lean


def compile_helper(function: Any, arguments: tuple[Any, ...]) -> Any:
    """Return Numba's result for a function that only generated code calls."""
    typing, target = registry.cpu_target.typing_context, registry.cpu_target.target_context
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt, flags.error_model = True, "numpy"
    return compiler.compile_extra(typing, target, function, arguments, None, flags, {})


def load_registries() -> None:
    """Import what Numba compiles with, without the SciPy that it imports to see if it is there."""
    with compiler_lock.global_compiler_lock, without_collecting():
        from numba.np import linalg

        with _replaced(linalg, "ensure_blas", lambda: None):
            from numba.np import arraymath
        arraymath.ensure_blas = linalg.ensure_blas
        registry.cpu_target.typing_context.refresh()
        registry.cpu_target.target_context.refresh()


@contextlib.contextmanager
def _lean_compiler() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if postproc.PostProcessor.run is not _post_process:
            stack.enter_context(without_collecting())
            load_registries()
            for owner, name, stand_in in (
                (compiler.Compiler, "define_pipelines", _define_pipelines),
                (postproc.PostProcessor, "run", _post_process),
                (types.functions.BaseFunction, "get_call_type", _remembering_call_types()),
                (base.BaseContext, "get_abi_sizeof", _size_of),
            ):
                stack.enter_context(_replaced(owner, name, stand_in))
        yield


@contextlib.contextmanager
def _replaced(owner: Any, name: str, stand_in: Any) -> Iterator[None]:
    original = getattr(owner, name)
    try:
        setattr(owner, name, stand_in)
        yield
    finally:
        setattr(owner, name, original)


_full_pipelines = compiler.Compiler.define_pipelines
_full_post_process = postproc.PostProcessor.run
_fresh_call_type = types.functions.BaseFunction.get_call_type
_fresh_size = base.BaseContext.get_abi_sizeof
_sizes: dict[str, int] = {}


def _define_pipelines(self: Any) -> list[Any]:
    (pipeline,) = _full_pipelines(self)
    if typed_passes.NativeLowering in dict(pipeline.passes):
        pipeline._runPass = _run_pass
    return [pipeline]


def _run_pass(index: int, step: Any, state: Any) -> None:
    """Numba also times, announces and checks each pass, which takes longer than most of them."""
    if isinstance(step, typed_passes.NativeLowering):
        _lower(state)
    elif isinstance(step, untyped_passes.DeadBranchPrune):  # The pass would ask for its manager.
        analysis.dead_branch_prune(state.func_ir, state.args)
    elif _has_work(step, state):
        step.run_initialization(state)
        step.run_pass(state)
        step.run_finalizer(state)


def _has_work(step: Any, state: Any) -> bool:
    """Two passes analyse the whole function before they look for what they rewrite."""
    if isinstance(step, untyped_passes.InlineClosureLikes):
        return any(op in ("make_function", "build_list") for op, _ in _operations(state))
    if isinstance(step, typed_passes.NopythonRewrites):
        return any(isinstance(kind, types.StringLiteral) for kind in state.typemap.values()) or any(
            op in ("binop", "unary", "call") and isinstance(state.typemap[name], types.Array)
            for op, name in _operations(state)
        )
    return True


def _operations(state: Any) -> Iterator[tuple[str, str]]:
    for assignment in _assignments(state.func_ir.blocks.values()):
        if isinstance(assignment.value, ir.Expr):
            yield assignment.value.op, assignment.target.name


def _assignments(blocks: Iterable[Any]) -> list[Any]:
    return [statement for block in blocks for statement in block.find_insts(ir.Assign)]


def _post_process(self: Any, emit_dels: bool = False, extend_lifetimes: bool = False) -> None:
    """Most passes end by finding the live variables, which only `yield` and `with` need."""
    function, flags = self.func_ir, targetconfig.ConfigStack.top_or_none()
    needs_all = flags is None or flags.force_pyobject or function.is_generator
    if needs_all or function.func_id.code.co_exceptiontable:
        _full_post_process(self, emit_dels, extend_lifetimes)
        return
    function.blocks = transforms.canonicalize_cfg(function.blocks)
    function.variable_lifetime = postproc.VariableLifetime(function.blocks)
    function.generator_info = None
    if emit_dels:
        self._insert_var_dels(extend_lifetimes=extend_lifetimes)


def _remembering_call_types() -> Callable[..., Any]:
    """Numba tries every template of `+` at each use, and compiles `min` for each kind of caller."""
    known: dict[Any, Any] = {}

    def call_type(function: Any, context: Any, arguments: Any, keywords: Any) -> Any:
        flags = targetconfig.ConfigStack.top_or_none()
        inherited = flags and _inherited_flags(flags)
        key = function, tuple(arguments), tuple(dict(keywords).items()), inherited
        if key not in known:
            signature = _fresh_call_type(function, context, arguments, keywords)
            known[key] = signature, function.get_impl_key(signature)
        signature, function._impl_keys[signature.args] = known[key]
        return signature

    return call_type


def _inherited_flags(flags: Any) -> tuple[Any, ...]:
    """Only these of a caller's flags shape the code of what it calls."""
    return flags.nrt, flags.error_model, flags.forceinline, frozenset(flags.fastmath.flags)


def _size_of(context: Any, kind: Any) -> int:
    """LLVM would parse a module for each question, and is asked about every variable."""
    if str(kind) not in _sizes:
        _sizes[str(kind)] = _fresh_size(context, kind)
    return _sizes[str(kind)]


def _lower(state: Any) -> None:
    """Generate a function's LLVM code. That of a helper waits for a caller to link it."""
    flags = state.flags
    library = state.library = _LeanLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
    is_helper = flags.no_cpython_wrapper and not flags.no_compile
    if is_helper:
        flags.no_compile = flags.no_cfunc_wrapper = True
    _LeanLowering().run_pass(state)
    if is_helper:
        # A dispatcher knows its code by a built-in function, which nothing calls.
        state.cr = state.cr._replace(cfunc=object().__sizeof__)
        state.targetctx.insert_user_function(state.cr.cfunc, state.cr.fndesc, [library])


class _Uncounted:
    def incref(self, *_: Any) -> None:
        pass

    decref = incref


class _LeanLower(lowering.Lower):
    """Counts no references for variables that borrow, and reaches an array's elements directly."""

    def init(self) -> None:
        super().init()
        self.library.environment = self.env
        self._borrowers: set[str] = set()
        if self.generator_info:
            return
        models, assignments = self.context.data_model_manager, _assignments(self.blocks.values())
        is_counted = functools.cache(lambda kind: models[kind].contains_nrt_meminfo())
        owners = ownership.owners(assignments, self.fndesc.typemap, is_counted)
        writes = collections.Counter(assignment.target.name for assignment in assignments)
        self._borrowers = {name for name in writes.keys() - owners if is_counted(self.typeof(name))}
        for block in self.blocks.values():
            block.body = [s for s in block.body if not isinstance(s, ir.Del) or s.value in owners]
        # What the first block alone assigns, such as the arguments, needs no place on the stack.
        first = {each.target.name for each in _assignments([self.blocks[self.firstblk]])}
        self._singly_assigned_vars |= {name for name in first - owners if writes[name] == 1}

    def lower_inst(self, statement: Any) -> None:
        if isinstance(statement, ir.Assign) and statement.target.name in self._borrowers:
            with _replaced(self.context, "nrt", _Uncounted()):
                super().lower_inst(statement)
        else:
            super().lower_inst(statement)

    def lower_getitem(self, result: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        if (place := self._element(array, index)) is None:
            return super().lower_getitem(result, expr, array, index, signature)
        kind = self.typeof(array.name).dtype
        value = self.context.unpack_value(self.builder, kind, place)
        return self.context.cast(self.builder, value, kind, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if (place := self._element(array, index)) is None:
            return super().lower_setitem(array, index, value, signature)
        given, kind = signature.args[2], self.typeof(array.name).dtype
        value = self.context.cast(self.builder, self._cast_var(value, given), given, kind)
        return self.context.pack_value(self.builder, kind, value, place)

    def _element(self, array: Any, index: Any) -> Any:
        kind, index_kind = self.typeof(array.name), self.typeof(index.name)
        if not elements.is_element(kind, index_kind):
            return None
        array, index = self.loadvar(array.name), self.loadvar(index.name)
        return elements.element_pointer(self.context, self.builder, kind, array, index_kind, index)


class _LeanLowering(typed_passes.NativeLowering):
    lowering_class = _LeanLower


class _LeanLibrary(codegen.JITCodeLibrary):
    """Numba would optimise a helper, and make machine code of it, again for each caller in turn.

    This does neither until Python needs the function, or code that Numba's own compiler made.
    """

    #: The function's constants, which Numba refers to only weakly.
    environment: Any = None

    def __init__(self, generator: Any, name: str) -> None:
        super().__init__(generator, name)
        self.enable_object_caching()
        self._sources: list[Any] = []

    def add_ir_module(self, source: Any) -> None:
        self._sources.append(source)

    def add_linking_library(self, library: Any) -> None:
        self._linking_libraries.append(library)

    @functools.cached_property
    def _own_module(self) -> Any:
        function, *wrappers = (
            linking.simplified(
                cgutils.normalize_ir_text(str(source)), self._codegen._pass_builder()
            )
            for source in self._sources
        )
        for wrapper in wrappers:
            linking.spare_from_optimising(wrapper)
            function.link_in(wrapper)
        self._sources = []
        return function

    def finalize(self) -> None:
        self._codegen._check_llvm_bugs()
        module, libraries = self._final_module, [self]
        for library in libraries:
            if hasattr(self, "_reload_init"):  # Numba 0.62 has none.
                self._reload_init |= library._reload_init
            if isinstance(library, _LeanLibrary):
                called = dict.fromkeys(library._linking_libraries)
                libraries += [other for other in called if other not in libraries]
                module.link_in(library._own_module, preserve=True)
            else:
                module.link_in(library._get_module_for_linking(), preserve=True)
        # Functions that call each other in a circle do so through variables with their names.
        names = [variable.name for variable in module.global_variables]
        prefix = codegen.RuntimeLinker.PREFIX
        exported = {name.removeprefix(prefix) for name in names if name.startswith(prefix)}
        exported |= linking.defined_names(self._own_module) | {self.environment.env_name}
        linking.fold_helpers(module, exported, self._codegen._pass_builder())
        passes, builder = self._codegen._module_pass_manager()
        passes.run(module, builder)
        self._finalize_final_module()
        for variable in module.global_variables:
            if constants := environment.lookup_environment(variable.name):
                self._codegen.set_env(variable.name, constants)


# Caches.


class CodeCache(caching.NullCache):
    """Stands in for a dispatcher's cache, and hands machine code to a subclass as bytes.

    Code that is `self_contained` calls nothing that Numba's full registry must first set up.
    """

    def __init__(self, self_contained: bool) -> None:
        self._self_contained = self_contained

    def read(self, arguments: tuple[Any, ...], processor: Any) -> bytes | None:
        raise NotImplementedError

    def write(self, arguments: tuple[Any, ...], processor: Any, code: bytes) -> None:
        raise NotImplementedError

    def attach(self, function: Any) -> None:
        function._cache = self

    @staticmethod
    def serves(function: Any) -> bool:
        return isinstance(function._cache, CodeCache)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        arguments, _ = sigutils.normalize_signature(sig)
        if self._self_contained:
            # The registry takes longer to import than a small problem takes to solve.
            rtsys.initialize(target_context)
        else:
            load_registries()
        if (code := self.read(arguments, target_context.codegen().magic_tuple())) is None:
            return None
        try:
            parts = pickle.loads(code)
        except (ImportError, AttributeError):  # It names a class that has moved since.
            return None
        result = compiler.CompileResult._rebuild(target_context, *parts)
        # A NamedTuple from `__main__` comes back as a copy of the class, which would not match.
        return result._replace(signature=result.signature.replace(args=arguments))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # It holds addresses from this process.
            return
        try:
            code = serialize.dumps(cres._reduce())
        except pickle.PicklingError:
            return
        processor = cres.target_context.codegen().magic_tuple()
        self.write(sigutils.normalize_signature(sig)[0], processor, code)


# Types and values.


def type_code(numba_type: Any) -> int:
    """Return a number that no other type has in this process."""
    return numba_type._code


def without_owner(context: Any, builder: Any, array_type: Any, value: Any) -> Any:
    """In generated code, return an array with the same data and no reference count."""
    model = context.data_model_manager[array_type]
    for name in ("meminfo", "parent"):
        value = model.set(builder, value, context.get_constant_null(model.get_type(name)), name)
    return value
