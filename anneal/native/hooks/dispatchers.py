"""Reads and wraps dispatchers, which are what `numba.njit` returns."""

from collections.abc import Callable
from typing import Any

import numba
import numpy.ma  # noqa: F401  Numba would import it at the first call, on a run's clock.
from numba.core import dispatcher, types


def is_jit_disabled() -> bool:
    """Return whether NUMBA_DISABLE_JIT leaves every function as plain Python."""
    return bool(numba.config.DISABLE_JIT)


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
