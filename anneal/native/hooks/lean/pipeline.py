"""Runs Numba's passes, without the analyses and the typing that nothing reads."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from numba.core import (
    analysis,
    base,
    compiler,
    ir,
    postproc,
    targetconfig,
    transforms,
    typed_passes,
    types,
    untyped_passes,
)

from anneal.native.hooks.lean.lowering import assignments_in, lower
from anneal.native.hooks.replacing import replaced

_full_pipelines = compiler.Compiler.define_pipelines
_full_post_process = postproc.PostProcessor.run
_fresh_call_type = types.functions.BaseFunction.get_call_type
_fresh_size = base.BaseContext.get_abi_sizeof
_sizes: dict[str, int] = {}


def is_standing_in() -> bool:
    return postproc.PostProcessor.run is _post_process


@contextlib.contextmanager
def standing_in() -> Iterator[None]:
    with (
        replaced(compiler.Compiler, "define_pipelines", _define_pipelines),
        replaced(postproc.PostProcessor, "run", _post_process),
        replaced(types.functions.BaseFunction, "get_call_type", _remembering_call_types()),
        replaced(base.BaseContext, "get_abi_sizeof", _size_of),
    ):
        yield


def _define_pipelines(self: Any) -> list[Any]:
    (pipeline,) = _full_pipelines(self)
    if typed_passes.NativeLowering in dict(pipeline.passes):
        pipeline._runPass = _run_pass
    return [pipeline]


def _run_pass(index: int, step: Any, state: Any) -> None:
    """Numba also times, announces and checks each pass, which takes longer than most of them."""
    if isinstance(step, typed_passes.NativeLowering):
        lower(state)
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
    for assignment in assignments_in(state.func_ir.blocks.values()):
        if isinstance(assignment.value, ir.Expr):
            yield assignment.value.op, assignment.target.name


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
