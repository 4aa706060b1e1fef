"""Machine code on disk, one file for each fingerprint and signature.

Numba's own cache notices edits only in the file that holds the function, misses types from
`__main__`, and shares an index between processes that compile at once. This one is addressed by
content and has a checksum, so an entry is either right or counts as absent.
"""

import contextlib
import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba import types

from anneal.errors import InputError
from anneal.files.atomic import replacing
from anneal.native import ahead
from anneal.native.fingerprint import fingerprint, source_digest
from anneal.native.hooks import CodeCache, around_compiling, is_lean

_MOST_FILES = 2000
#: These shape the machine code, and no function's bytecode leads to them.
_IN_ALL_CODE = ("rng_type.py", "draws.py", "jit.py", "elements.py", "hooks/**/*.py")
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def cache_folder() -> Path:
    if chosen := os.environ.get("ANNEAL_CACHE_DIR") or os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen) / "anneal-code"
    from platformdirs import user_cache_path

    try:
        return user_cache_path("anneal").expanduser()
    except RuntimeError as error:  # The user has no home folder.
        raise FileNotFoundError(error) from None


class DiskCache(CodeCache):
    """With nowhere to write, code is compiled each time."""

    def __init__(self, identify: Callable[[], str], *, self_contained: bool = False) -> None:
        super().__init__(self_contained)
        self._identify = identify

    def attach(self, function: Any) -> None:
        super().attach(function)
        around_compiling(function, _releasing_claims)

    def read(self, arguments: tuple[Any, ...], processor: Any) -> bytes | None:
        try:
            file = self._file(arguments, processor)
        except OSError:
            return None
        if (code := _code_in(file)) is not None:
            return code
        ahead.claim(file)
        return _code_in(file)

    def write(self, arguments: tuple[Any, ...], processor: Any, code: bytes) -> None:
        with contextlib.suppress(OSError, InputError):
            file = self._file(arguments, processor)
            file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with replacing(file) as scratch:
                scratch.write_bytes(hashlib.sha256(code).digest() + code)
            oldest_first = sorted(file.parent.glob("*.code"), key=os.path.getmtime)
            for stale in oldest_first[:-_MOST_FILES]:
                stale.unlink()

    def _file(self, arguments: tuple[Any, ...], processor: Any) -> Path:
        key = fingerprint(
            self._identify(),
            [describe(argument) for argument in arguments],
            processor,
            (sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK, is_lean()),
            source_digest(*_IN_ALL_CODE),
        )
        return cache_folder() / f"{key}.code"


def _code_in(file: Path) -> bytes | None:
    try:
        entry = file.read_bytes()
    except OSError:
        return None
    checksum, code = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
    return code if hashlib.sha256(code).digest() == checksum else None


def _releasing_claims(compile_signature: Callable[[Any], Any], signature: Any) -> Any:
    try:
        return compile_signature(signature)
    finally:
        ahead.release_claims()


def describe(numba_type: Any) -> Any:
    """Return what tells a type apart. Its name alone omits a NamedTuple's field names."""
    if isinstance(numba_type, types.BaseTuple):
        fields = getattr(numba_type, "fields", None)
        return str(numba_type), fields, [describe(item) for item in numba_type]
    return str(numba_type)
