"""One process at a time for a checkpoint or a folder of results."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from anneal.errors import InputError


@contextlib.contextmanager
def locked(lock: Path, guarded: Path) -> Iterator[None]:
    """Hold the file `lock`, or refuse. The system lets go of it if the process is killed."""
    import filelock

    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(filelock.FileLock(lock, blocking=False))
        except filelock.Timeout:
            raise InputError(f"{guarded}: another process is working in it") from None
        except NotImplementedError:  # Some clusters' file systems have no locks.
            pass
        except OSError as error:
            raise InputError(f"{guarded}: can't write here: {error.strerror}") from None
        try:
            yield
        finally:
            with contextlib.suppress(OSError):  # Windows removes it only once it is released.
                lock.unlink()
