"""Other processes, for replicas of a problem in plain Python."""

import pickle
import threading
import time
import warnings
from typing import Any

from anneal.errors import AnnealWarning
from anneal.kernels.walkers import Chain, Walker
from anneal.workers import start_workers, stop_workers

#: Processes take about a second to start, so a run must first show that it is not a short one.
_START_AFTER_SECONDS = 0.2
#: A shorter walk costs less than sending it.
_WORTH_SENDING_SECONDS = 0.004


class ProcessPool:
    """Walks in this process until another is ready. Where a walk runs never changes it."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._began = time.perf_counter()
        self._lock = threading.Lock()
        self._processes: list[_Process] = []
        #: The one that has waited longest comes first.
        self._idle: list[_Process] = []
        self._seconds_a_step = 0.0
        self._unavailable = False

    def walk(
        self, walker: Walker, chain: Chain, temperature: float, steps: int, stop_at: float
    ) -> None:
        """Advance the chain in place. A walker whose problem has changed must be a new one."""
        if process := self._take(walker, steps):
            try:
                process.walk(walker, chain, temperature, steps, stop_at)
            finally:
                with self._lock:
                    self._idle.append(process)
        else:
            began = time.perf_counter()
            walker.walk(chain, temperature, steps, stop_at)
            self._seconds_a_step = (time.perf_counter() - began) / max(1, steps)

    def _take(self, walker: Walker, steps: int) -> "_Process | None":
        """Return a process that is worth the walk, if possible one that has the walker already."""
        with self._lock:
            if self._unavailable or time.perf_counter() - self._began < _START_AFTER_SECONDS:
                return None
            try:
                if not self._processes:
                    self._start(walker)
                ready = [process for process in self._idle if process.is_ready()]
            except Exception as error:
                self._unavailable = True
                message = f"the problem can't be sent to other processes, so one is used: {error}"
                warnings.warn(message, AnnealWarning, stacklevel=2)
                return None
            if not ready or steps * self._seconds_a_step <= _WORTH_SENDING_SECONDS:
                return None
            chosen = next((process for process in ready if process.walker is walker), ready[0])
            self._idle.remove(chosen)
            return chosen

    def _start(self, walker: Walker) -> None:
        import cloudpickle

        packed = cloudpickle.dumps(walker)
        for _ in range(self._size):
            self._processes.append(_Process(walker, packed))
        self._idle = list(self._processes)

    def close(self) -> None:
        stop_workers(*(process.executor for process in self._processes))


class _Process:
    """A process that keeps the last walker that it was sent.

    It has an executor to itself, so that the first walker can reach it as a task. An initializer's
    arguments would hold up the run, past its time limit, until the process had started.
    """

    def __init__(self, walker: Walker, packed: bytes) -> None:
        self.walker, self.executor = walker, start_workers(1)
        self._received = self.executor.submit(_receive, packed)

    def is_ready(self) -> bool:
        """Return whether it has loaded its first walker, or raise the reason why it can't."""
        return self._received.done() and self._received.result()

    def walk(self, walker: Walker, chain: Chain, *arguments: Any) -> None:
        new = None if walker is self.walker else walker
        self.walker = walker
        done = self.executor.submit(_walk, new, chain, *arguments).result()
        chain.state, chain.best, chain.ledger = done.state, done.best, done.ledger
        chain.made, chain.stream[:], chain.moments[:] = done.made, done.stream, done.moments
        for mine, theirs in zip(chain.counts, done.counts, strict=True):
            mine[:] = theirs


_resident: Walker


def _receive(packed: bytes) -> bool:
    global _resident
    _resident = pickle.loads(packed)
    return True


def _walk(new: Walker | None, chain: Chain, *arguments: Any) -> Chain:
    global _resident
    _resident = new or _resident
    _resident.walk(chain, *arguments)
    return chain
