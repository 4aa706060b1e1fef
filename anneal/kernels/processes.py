"""Other processes, for replicas of a problem in plain Python."""

import functools
import pickle
import threading
import time
import warnings
from concurrent.futures import Future
from typing import Any

from anneal.errors import AnnealWarning
from anneal.kernels.walkers import Chain, Walker
from anneal.workers import start_workers

#: Processes take about a second to start, so a run must first show that it is not a short one.
_START_AFTER_SECONDS = 0.2
#: A shorter walk costs less than sending it.
_WORTH_SENDING_SECONDS = 0.004


class ProcessPool:
    """Walks in this process until the others are ready. Where a walk runs never changes it."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._began = time.perf_counter()
        self._lock = threading.Lock()
        self._executor: Any = None
        self._walker: Walker | None = None
        self._ready: Future[Any] | None = None
        self._seconds_a_step = 0.0
        self._unavailable = False

    def walk(
        self, walker: Walker, chain: Chain, temperature: float, steps: int, stop_at: float
    ) -> None:
        if not (self._is_ready(walker) and steps * self._seconds_a_step > _WORTH_SENDING_SECONDS):
            began = time.perf_counter()
            walker.walk(chain, temperature, steps, stop_at)
            self._seconds_a_step = (time.perf_counter() - began) / max(1, steps)
            return
        tuned = None if walker is self._walker else walker
        done = self._executor.submit(_walk, tuned, chain, temperature, steps, stop_at).result()
        chain.state, chain.best, chain.ledger = done.state, done.best, done.ledger
        chain.made, chain.stream[:], chain.moments[:] = done.made, done.stream, done.moments
        for mine, theirs in zip(chain.counts, done.counts, strict=True):
            mine[:] = theirs

    def _is_ready(self, walker: Walker) -> bool:
        with self._lock:
            if self._unavailable or time.perf_counter() - self._began < _START_AFTER_SECONDS:
                return False
            try:
                self._ready = self._ready or self._start(walker)
                return self._ready.done() and bool(self._ready.result())
            except Exception as error:
                self._unavailable = True
                message = f"the problem can't be sent to other processes, so one is used: {error}"
                warnings.warn(message, AnnealWarning, stacklevel=2)
                return False

    def _start(self, walker: Walker) -> Future[Any]:
        import cloudpickle

        self._walker = walker
        self._executor = start_workers(self._size, _receive, cloudpickle.dumps(walker))
        return self._executor.submit(_settle_in)

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown(wait=True, kill_workers=True)


_packed_walker = b""


def _receive(packed_walker: bytes) -> None:
    global _packed_walker
    _packed_walker = packed_walker


@functools.cache
def _resident() -> Walker:
    """Unpacked by a task, whose error reaches the parent as an initializer's would not."""
    return pickle.loads(_packed_walker)


def _settle_in() -> bool:
    return _resident() is not None


def _walk(tuned: Walker | None, chain: Chain, *arguments: Any) -> Chain:
    (tuned or _resident()).walk(chain, *arguments)
    return chain
