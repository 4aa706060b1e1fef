"""Writing a file so that a reader finds the old one or the new one, never half of either."""

import contextlib
import errno
import functools
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from anneal.errors import InputError
from anneal.files.scratch import remove_leftovers, scratch_beside

# A folder of results takes many writes in a row, and may be too large to list before each.
_tidy_on_entering = functools.lru_cache(maxsize=1)(remove_leftovers)


def require_writable(path: str | os.PathLike[str]) -> Path:
    """Refuse, before any work is done, a file that could not be written afterwards."""
    path = Path(path)
    with _explaining(path):
        target = _target(path)
        remove_leftovers(target.parent)
        with scratch_beside(target) as scratch:
            scratch.touch()
        if target.exists():
            _require_replaceable(target)
    return path


def make_folder(path: Path) -> Path:
    with _explaining(path):
        path.mkdir(parents=True, exist_ok=True)
    return path


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same extension, which becomes `path` if the block succeeds."""
    with _explaining(path):
        target = _target(path)
        _tidy_on_entering(target.parent)
        with scratch_beside(target, Path(path).suffix) as scratch:
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, scratch)
            os.replace(scratch, target)


def _target(path: str | os.PathLike[str]) -> Path:
    """Follow links, as `open` would. A device or a pipe must not be replaced by a file."""
    with contextlib.suppress(FileNotFoundError):
        mode = os.stat(path).st_mode
        if not stat.S_ISREG(mode):
            what = "a folder" if stat.S_ISDIR(mode) else "a device or a pipe"
            raise InputError(f"{path}: this is {what}; give the name of a file")
    return Path(os.path.realpath(path))


def _require_replaceable(target: Path) -> None:
    """Windows won't replace a file that a program has open. Neither trial changes the file."""
    try:
        if os.name == "nt" or os.access(target, os.W_OK):  # Elsewhere, only the folder need allow.
            target.open("rb+").close()
        os.replace(target, target)
    except PermissionError as error:
        cause = "the file is protected, or open in another program such as Excel"
        raise OSError(errno.EBUSY, f"{cause}; close it, or choose another name") from error


@contextlib.contextmanager
def _explaining(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        link = f", a link to {os.path.realpath(path)}" if os.path.islink(path) else ""
        raise InputError(f"{path}{link}: can't write here: {error.strerror or error}") from None
