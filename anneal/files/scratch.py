"""Scratch files, and the removal of those whose writers were killed.

While `.partial-X.csv` is in use, its writer holds `.partial-X.writer.lock`, which the system frees
when a process ends. The lock is a file apart, since on some network drives it bars all writing.
"""

import contextlib
import os
import re
import secrets
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_STEM = re.compile(r"\.partial-[0-9a-f]{8}(?=\.|$)")
_LOCK = ".writer.lock"


@contextlib.contextmanager
def scratch_beside(path: Path, suffix: str = "") -> Iterator[Path]:
    """Yield an unused name in the folder of `path`. Its file is removed afterwards."""
    while True:
        stem = f".partial-{secrets.token_hex(4)}"
        lock, scratch = path.with_name(stem + _LOCK), path.with_name(stem + suffix)
        file = lock.open("xb")
        try:
            if _claim_unless_taken(file) and lock.exists():  # Or it was taken for a leftover.
                yield scratch
                return
        finally:
            file.close()
            for used in (scratch, lock):
                with contextlib.suppress(OSError):
                    used.unlink()


def remove_leftovers(folder: Path) -> None:
    """Remove the scratch files that no living process is writing. If in doubt, leave them."""
    try:
        names = os.listdir(folder)
    except OSError:
        return
    for name in names:
        if stem := _STEM.match(name):
            with contextlib.suppress(OSError):
                _remove_free_lock(folder / (stem[0] + _LOCK))
                (folder / name).unlink()


def _remove_free_lock(lock: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        if sys.platform == "win32":
            lock.unlink()
        else:
            with lock.open("rb+") as file:
                _claim(file)
                lock.unlink()


def _claim_unless_taken(file: BinaryIO) -> bool:
    try:
        _claim(file)
    except BlockingIOError:
        return False
    except OSError:  # This file system has no locks, so nobody can claim it to remove it either.
        pass
    return True


def _claim(file: BinaryIO) -> None:
    """On Windows, having a file open is enough to keep others from removing it."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
