"""Shares calls out among worker processes."""

import contextlib
import os
import queue
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from anneal.errors import warn
from anneal.workers.payloads import Broadcast, Payload
from anneal.workers.worker import Worker

T = TypeVar("T")

#: The pipes of one worker, with room to spare.
_FILES_A_WORKER = 16


class ProcessPool:
    """Gives each call to the first worker that is free, and fails only the call that kills one.

    It is made at once, while its processes start up. Each opens `preload` before it takes a call,
    so that no call waits for the imports that this needs.
    """

    def __init__(self, size: int, preload: Broadcast | None = None) -> None:
        if preload:
            preload.pack()
        self.size = size
        size = max(1, _allow_open_files(size * _FILES_A_WORKER) // _FILES_A_WORKER)
        self._workers: list[Worker] = []
        #: Each of these threads hands a call to a worker, and waits for its answer.
        self._threads = ThreadPoolExecutor(size)
        self._free: queue.SimpleQueue[Worker] = queue.SimpleQueue()
        try:
            for _ in range(size):
                self._add(Worker(preload))
        except BaseException:
            self.close()
            raise

    def _add(self, worker: Worker) -> None:
        self._workers.append(worker)
        worker.started.add_done_callback(lambda _: self._free.put(worker))

    def is_ready(self) -> bool:
        """Return whether any worker has started, or raise the reason why one could not."""
        starts = [worker.started for worker in self._workers if worker.started.done()]
        for start in starts:
            start.result()
        return bool(starts)

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        for argument in arguments:
            if isinstance(argument, Payload):
                argument.pack()  # Here, the reason for a failure is still known.
        return self._threads.submit(self._call, function, *arguments)

    def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        worker = self._free.get()
        try:
            return worker.call(function, *arguments)
        finally:
            self._free.put(worker)

    def close(self) -> None:
        """Kill the workers, and the programs that these have started."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        # Side by side, since on a busy machine even a killed process waits for its turn to end.
        with ThreadPoolExecutor(self.size) as killers:
            list(killers.map(Worker.kill, self._workers))


def warn_of_one_process(reason: Exception) -> None:
    warn(f"{str(reason).rstrip('.')}. One process is used.")


def _allow_open_files(count: int) -> int:
    """Return how many may be open. The usual soft limit is too low for very many workers."""
    if os.name == "posix":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        count = count if hard == resource.RLIM_INFINITY else min(count, hard)
        if 0 <= soft < count:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (count, hard))
    return count
