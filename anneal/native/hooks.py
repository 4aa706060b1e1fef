"""Every use of what Numba keeps private.

A release of Numba may change any of it, and some would then fail in silence, by compiling for ever.
So each function here has a test of its effect, and no other module reaches past Numba's
extension API.
"""

import pickle
from collections.abc import Callable
from typing import Any

import numba
from numba.core import caching, codegen, compiler, dispatcher, registry, serialize, sigutils
from numba.core.runtime import rtsys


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


# Functions that only compiled code calls.


class _UnlinkedLibrary(codegen.JITCodeLibrary):
    """Numba would optimise a function, and make machine code of it, again for each caller."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def compile_unlinked(function: Any, arguments: tuple[Any, ...]) -> Any:
    """Return Numba's result for a function that is optimised only as a part of its caller."""
    typing, target = registry.cpu_target.typing_context, registry.cpu_target.target_context
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt, flags.error_model = True, "numpy"
    library = _UnlinkedLibrary(target.codegen(), function.__qualname__)
    return compiler.compile_extra(typing, target, function, arguments, None, flags, {}, library)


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
            target_context.refresh()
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
    array = context.make_array(array_type)(context, builder, value)
    array.meminfo = array.meminfo.type(None)
    array.parent = array.parent.type(None)
    return value_of(array)


def value_of(structure: Any) -> Any:
    """In generated code, return the value that a proxy such as `make_array`'s has put together."""
    return structure._getvalue()
