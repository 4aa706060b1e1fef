"""Worker processes that leave every decision about stopping to their parent."""

import contextlib
import functools
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from anneal.signals import STOPPING

_ENVIRONMENT = {
    # Each process has a core to itself, so libraries should start no threads of their own.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Or loky would take a large problem for a leak, and replace the process that holds it.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",
}


def start_workers(size: int, idle_seconds: float | None = None) -> Any:
    """Return an executor at once, while its processes start up.

    They need no `__main__` guard, and take classes from a script or a notebook. After
    `idle_seconds` without work they leave, and new ones start when there is more.
    """
    from multiprocessing import resource_tracker

    from loky import ProcessPoolExecutor

    # The processes that track semaphores start here, and must outlive a SIGHUP too. Python 3.11
    # lifts part of the mask once it has started one, so the workers get a mask of their own.
    with _holding_back_signals():
        executor = ProcessPoolExecutor(
            size,
            timeout=idle_seconds,
            initializer=_serve,
            initargs=(os.getpid(),),
            env=_ENVIRONMENT,
        )
        if os.name == "posix":
            resource_tracker.ensure_running()
    with _holding_back_signals():
        executor.submit(int)
    return executor


def stop_workers(*executors: Any) -> None:
    """Kill their processes, and the programs that these have started."""
    # Side by side, since on a busy machine even a killed process waits for its turn to end.
    with ThreadPoolExecutor(max(1, len(executors))) as threads:
        list(threads.map(lambda executor: executor.shutdown(kill_workers=True), executors))


@contextlib.contextmanager
def _holding_back_signals() -> Iterator[None]:
    """Processes started here inherit the mask, so none is struck as it starts up."""
    if os.name != "posix":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, STOPPING)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(parent: int) -> None:
    """Outlive the signals that stop the parent, which must save first, but not the parent."""
    # A program started from here would inherit SIG_IGN, but not a handler that does nothing.
    usual = {
        number: signal.signal(number, lambda *_: None)
        for number in STOPPING
        if signal.getsignal(number) != signal.SIG_IGN  # As it is under nohup.
    }
    if os.name != "posix":
        return
    for number, handler in usual.items():
        os.register_at_fork(after_in_child=functools.partial(signal.signal, number, handler))
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPPING)


def _leave_with(parent: int) -> None:
    while os.getppid() == parent:  # An orphan gets another.
        time.sleep(0.5)
    os._exit(1)
