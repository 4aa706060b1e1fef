"""Writing a file so that a reader finds the old one or the new one, never half of either."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

from anneal.errors import InputError


def require_writable(path: str | os.PathLike[str]) -> Path:
    """Refuse, before any work is done, a file that could not be written afterwards."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path}: this is a folder; give the name of a file")
    try:
        scratch = _scratch_beside(path)
        scratch.touch()
        scratch.unlink()
    except OSError as error:
        raise InputError(f"{path}: can't write here: {error.strerror}") from None
    return path


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same extension, which becomes `path` if the block succeeds."""
    target = Path(path).resolve()  # Write through a link, as `open` would.
    scratch = _scratch_beside(target)
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        os.replace(scratch, target)
    except OSError as error:
        raise InputError(f"{path}: can't write here: {error.strerror or error}") from None
    finally:
        scratch.unlink(missing_ok=True)


def _scratch_beside(path: Path) -> Path:
    return path.with_name(f".partial-{secrets.token_hex(4)}{path.suffix}")
