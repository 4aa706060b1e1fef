"""Chooses between the lean compiler and Numba's own, and loads what either needs."""

from typing import Any

import numba
from numba.core import compiler, compiler_lock, registry

from anneal.garbage import without_collecting
from anneal.native.hooks.replacing import replaced

#: The lean compiler has been tested on the releases of Numba up to this one.
_LAST_TESTED = (0, 68)


def is_lean() -> bool:
    """A later release may lack a part that the lean compiler needs, or may have changed it."""
    return numba.version_info.short <= _LAST_TESTED


def compile_leanly(function: Any) -> None:
    """Have a dispatcher, and all that it calls, go through the lean compiler if that is safe."""
    if not is_lean():
        return
    compile_arguments = function._compiler.compile

    def lean(arguments: Any, result: Any) -> Any:
        from anneal.native.hooks.lean.pipeline import is_standing_in, standing_in

        if is_standing_in():
            return compile_arguments(arguments, result)
        load_registries()
        with without_collecting(), standing_in():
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
    """Import what Numba compiles with."""
    with compiler_lock.global_compiler_lock, without_collecting():
        if is_lean():
            _import_array_functions()
        registry.cpu_target.typing_context.refresh()
        registry.cpu_target.target_context.refresh()


def _import_array_functions() -> None:
    """They would import SciPy, only to see if it is there."""
    from numba.np import linalg

    with replaced(linalg, "ensure_blas", lambda: None):
        from numba.np import arraymath
    arraymath.ensure_blas = linalg.ensure_blas
