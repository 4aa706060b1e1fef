"""Worker processes that leave every decision about stopping to their parent."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any


def start_workers(size: int, prepare: Callable[..., None] | None = None, *arguments: Any) -> Any:
    """Return an executor whose processes each call `prepare(*arguments)` first.

    They need no `__main__` guard, and take classes from a script or a notebook.
    """
    from loky import ProcessPoolExecutor

    # Each process has a core to itself, so libraries should start no threads of their own.
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    executor = ProcessPoolExecutor(
        size, initializer=_serve, initargs=(os.getpid(), prepare, arguments), env=threads
    )
    with _holding_back_signals():
        executor.submit(int)
    return executor


@contextlib.contextmanager
def _holding_back_signals() -> Iterator[None]:
    """Processes started here inherit the mask, so none is struck as it starts up."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(parent: int, prepare: Callable[..., None] | None, arguments: tuple[Any, ...]) -> None:
    """A terminal or a batch system signals the workers too, but the parent must save first."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)

    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":  # Only there does an orphan get another parent.
        threading.Thread(target=leave_with_parent, daemon=True).start()
    if prepare:
        prepare(*arguments)
