"""Takes machine code out of a dispatcher, and puts it back."""

import pickle
from typing import Any

from numba.core import caching, compiler, serialize, sigutils
from numba.core.runtime import rtsys

from anneal.native.hooks.compiling import load_registries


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
