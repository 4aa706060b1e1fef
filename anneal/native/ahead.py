"""Compiles on spare cores what a run is about to need.

A forked copy of the process rehearses the calls, which leaves their machine code in the cache. It
has all that the compiler has loaded, so it starts at once. Nothing depends on it: whatever it has
not begun, or dies over, is compiled as usual.
"""

import contextlib
import ctypes
import os
import signal
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from anneal.garbage import without_collecting
from anneal.native.hooks import load_registries
from anneal.signals import STOPPING, is_in_a_pool

Rehearsal = Callable[[], object]

#: No copy lives longer than this, and nobody waits longer for one.
_MOST_SECONDS = 60
_PAUSE = 0.005
_PR_SET_PDEATHSIG = 1


class _Plans(threading.local):
    rehearsals: tuple[Rehearsal, ...] = ()


_plans = _Plans()
#: An unnamed file that this process shares with its copies. Each function has a byte of it, which
#: is locked by whoever compiles the function. The system frees the locks of a process that ends.
_claims: int | None = None
_is_copy = False


@contextlib.contextmanager
def compiling_ahead(*rehearsals: Rehearsal) -> Iterator[None]:
    """If the block has to compile anything, have other cores compile what `rehearsals` call.

    Each is called in a forked copy of the process, so it may change any object, and should call
    its functions with little or no work to do. Put first what this process will need last.
    With a warm cache, one core, other threads or no Linux, none of them is called.
    """
    outer = _plans.rehearsals
    try:
        _plans.rehearsals = (*outer, *rehearsals)
        yield
    finally:
        # If they were started, then so were those of any block around this one.
        _plans.rehearsals = outer if _plans.rehearsals else ()


def claim(entry: Path) -> None:
    """Say that this process will compile a missing entry. If another is at it, wait for that."""
    global _claims
    rehearsals, _plans.rehearsals = _plans.rehearsals, ()
    with contextlib.suppress(OSError, RuntimeError):  # The system may refuse a process or a thread.
        copies = min(len(rehearsals), _most_copies(entry.parent)) if rehearsals else 0
        if copies and _claims is None:
            with tempfile.TemporaryFile() as file:
                _claims = os.dup(file.fileno())
        if _claims is not None:
            _lock(_claims, int(entry.name[:7], 16))
        for first in range(copies):
            _fork(rehearsals[first::copies])


def release_claims() -> None:
    if _claims is not None:
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.lockf(_claims, fcntl.LOCK_UN)


def _lock(file: int, byte: int) -> None:
    import fcntl

    deadline = time.monotonic() + _MOST_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(BlockingIOError, PermissionError):
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)
            return
        time.sleep(_PAUSE)


def _most_copies(cache: Path) -> int:
    """Another thread might hold a lock that the copy needs, and a pool has taken the cores."""
    if sys.platform != "linux" or threading.active_count() > 1 or is_in_a_pool() or _is_copy:
        return 0
    cache.mkdir(parents=True, exist_ok=True, mode=0o700)
    if not os.access(cache, os.W_OK):
        return 0
    from loky import cpu_count

    cores = cpu_count()
    return cores if cores > 1 else 0  # This process will soon be waiting for one of them.


def _fork(rehearsals: Sequence[Rehearsal]) -> None:
    load_registries()
    parent = os.getpid()
    # Our handlers must not run in the copy, before it has put them aside.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        with (
            # Python warns of any threads, but a library's idle pool holds nothing that we need.
            warnings.catch_warnings(action="ignore", category=DeprecationWarning),
            without_collecting(),  # Or the copy would run the program's finalisers a second time.
        ):
            if (copy := os.fork()) == 0:
                _rehearse(rehearsals, parent)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    threading.Thread(target=_reap, args=(copy,), name="anneal-reaper", daemon=True).start()


def _reap(copy: int) -> None:
    with contextlib.suppress(ChildProcessError):  # The program collects its children itself.
        os.waitpid(copy, 0)


def _rehearse(rehearsals: Sequence[Rehearsal], parent: int) -> NoReturn:
    """Be the copy: end with the parent or at any stop signal, and touch none of its files."""
    global _is_copy
    try:
        _is_copy = True
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        ending = {*STOPPING, signal.SIGALRM}
        for number in ending:
            signal.signal(number, signal.SIG_DFL)
        signal.alarm(_MOST_SECONDS)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {*ending, signal.SIGTSTP})
        nowhere = os.open(os.devnull, os.O_RDWR)
        for file in {int(name) for name in os.listdir("/proc/self/fd")} - {_claims}:
            os.dup2(nowhere, file)
        for rehearsal in rehearsals if os.getppid() == parent else ():
            with contextlib.suppress(Exception):  # The parent will meet it too, if it matters.
                rehearsal()
    finally:
        os._exit(0)
