"""Decorators for tuned kernels."""

import functools
from collections.abc import Callable
from typing import Any

import numba

from anneal.errors import InputError
from anneal.native.cache import DiskCache
from anneal.native.fingerprint import fingerprint
from anneal.native.hooks import around_finding_code, compile_leanly, is_jit_disabled
from anneal.native.stopwatch import off_the_clock


def jit(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function that Python calls: cached on disk, lock released, no bounds checks.

    An edit to anything that it calls, in any file, invalidates the cache. Options go to Numba.
    """
    if function is None:
        return functools.partial(jit, **options)
    if is_jit_disabled():
        return _refuse
    identify = functools.cache(lambda: fingerprint(function, options))
    if function.__closure__:
        # Closures from one factory share a name, and the linker would take one for another.
        function.__qualname__ += "_" + identify()
    return entry_point(function, DiskCache(identify, self_contained=True), **options)


def entry_point(function: Callable[..., Any], cache: DiskCache, **options: Any) -> Any:
    defaults = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher = numba.njit(function, **defaults | options)
    cache.attach(dispatcher)
    compile_leanly(dispatcher)
    around_finding_code(dispatcher, off_the_clock())  # The first time, it looks for plug-ins too.
    return dispatcher


def _refuse(*_: Any, **__: Any) -> Any:
    raise InputError(
        "NUMBA_DISABLE_JIT is set, but the built-in problems and tuned kernels exist only as "
        "machine code; unset it"
    )


def inline(function: Callable[..., Any]) -> Any:
    """Mark a helper that is folded into compiled callers, and stays plain Python for the rest."""
    return numba.extending.register_jitable(forceinline=True, error_model="numpy")(function)
