"""Machine code on disk, one file for each fingerprint and signature.

Numba's own cache notices edits only in the file that holds the function, misses types from
`__main__`, and shares an index between processes that compile at once. This one is addressed by
content, so an entry is either right or absent.
"""

import contextlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import caching, compiler, serialize, sigutils
from numba.core.runtime import rtsys

from anneal.native.fingerprint import fingerprint, source_digest

_MOST_FILES = 2000


def cache_folder() -> Path:
    if chosen := os.environ.get("ANNEAL_CACHE_DIR") or os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen) / "anneal-code"
    from platformdirs import user_cache_path

    return user_cache_path("anneal")


class DiskCache(caching.NullCache):
    """Stands in for a dispatcher's cache. With nowhere to write, code is compiled each time."""

    def __init__(self, identify: Callable[[], str], *, self_contained: bool = False) -> None:
        self._identify = identify
        self._self_contained = self_contained

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        arguments, _ = sigutils.normalize_signature(sig)
        if self._self_contained:
            # Numba's full registry takes longer to import than a small problem takes to solve.
            rtsys.initialize(target_context)
        else:
            target_context.refresh()
        try:
            payload = pickle.loads(self._file(arguments, target_context).read_bytes())
            result = compiler.CompileResult._rebuild(target_context, *payload)
        except Exception:  # Absent or damaged: either way, compile again.
            return None
        # A NamedTuple from `__main__` comes back as a copy of the class, which would not match.
        return result._replace(signature=result.signature.replace(args=arguments))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # It holds addresses from this process.
            return
        with contextlib.suppress(OSError, pickle.PicklingError):
            file = self._file(sigutils.normalize_signature(sig)[0], cres.target_context)
            payload = serialize.dumps(cres._reduce())
            file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as scratch:
                scratch.write(payload)
            os.replace(scratch.name, file)
            oldest_first = sorted(file.parent.glob("*.code"), key=os.path.getmtime)
            for stale in oldest_first[:-_MOST_FILES]:
                stale.unlink()

    def _file(self, arguments: tuple[Any, ...], context: Any) -> Path:
        key = fingerprint(
            self._identify(),
            [describe(argument) for argument in arguments],
            context.codegen().magic_tuple(),
            (sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK),
            source_digest("rng_type.py", "draws.py", "jit.py"),
        )
        return cache_folder() / f"{key}.code"


def describe(numba_type: Any) -> Any:
    """Return what tells a type apart. Its name alone omits a NamedTuple's field names."""
    if isinstance(numba_type, types.BaseTuple):
        fields = getattr(numba_type, "fields", None)
        return str(numba_type), fields, [describe(item) for item in numba_type]
    return str(numba_type)
