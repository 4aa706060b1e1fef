"""Other processes, for replicas of a problem in plain Python."""

import itertools
import pickle
import time
import warnings
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

from anneal.errors import AnnealWarning
from anneal.kernels.walkers import Chain, Walker
from anneal.workers import start_workers, stop_workers

#: Processes take about a second to start, so a run must first show that it is not a short one.
_START_AFTER_SECONDS = 0.2
#: A shorter walk costs less than sending it.
_WORTH_SENDING_SECONDS = 0.004


class ProcessPool:
    """Walks in the calling thread until others are ready. Where a walk runs never changes it."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._began = time.perf_counter()
        self._processes: list[_Process] = []
        self._seconds_a_step = 0.0
        self._unavailable = False

    def walk(
        self,
        walker: Walker,
        chains: Sequence[Chain],
        temperatures: Sequence[float],
        steps: int,
        stop_at: float,
    ) -> None:
        """Advance the chains in place. A walker whose problem has changed must be a new one."""
        walks = [(c, t, steps, stop_at) for c, t in zip(chains, temperatures, strict=True)]
        ready = self._ready(walker)
        if ready and steps * self._seconds_a_step > _WORTH_SENDING_SECONDS:
            sent = [p.submit(walker, *walk) for p, walk in zip(itertools.cycle(ready), walks)]
            failures = [_collect(*pair) for pair in zip(chains, sent, strict=True)]
            for failure in filter(None, failures):
                raise failure
            return
        began = time.perf_counter()
        for walk in walks:
            walker.walk(*walk)
        self._seconds_a_step = (time.perf_counter() - began) / max(1, steps * len(walks))

    def _ready(self, walker: Walker) -> list["_Process"]:
        if self._unavailable or time.perf_counter() - self._began < _START_AFTER_SECONDS:
            return []
        try:
            if not self._processes:
                self._start(walker)
            return [process for process in self._processes if process.is_ready()]
        except Exception as error:
            self._unavailable = True
            message = f"the problem can't be sent to other processes, so one is used: {error}"
            warnings.warn(message, AnnealWarning, stacklevel=2)
            return []

    def _start(self, walker: Walker) -> None:
        import cloudpickle

        packed = cloudpickle.dumps(walker)
        for _ in range(self._size):
            self._processes.append(_Process(walker, packed))

    def close(self) -> None:
        stop_workers(*(process.executor for process in self._processes))


class _Process:
    """A process that keeps the last walker that it was sent.

    It has an executor to itself, so that the first walker can reach it as a task. An initializer's
    arguments would hold up the run, past its time limit, until the process had started.
    """

    def __init__(self, walker: Walker, packed: bytes) -> None:
        self._walker, self.executor = walker, start_workers(1)
        self._received = self.executor.submit(_receive, packed)

    def is_ready(self) -> bool:
        """Return whether it has loaded its first walker, or raise the reason why it can't."""
        return self._received.done() and self._received.result()

    def submit(self, walker: Walker, *arguments: Any) -> Future[Chain]:
        new, self._walker = None if walker is self._walker else walker, walker
        return self.executor.submit(_walk, new, *arguments)


def _collect(chain: Chain, future: Future[Chain]) -> BaseException | None:
    """Take over what another process made of a chain, and return what it raised, if anything."""
    failure = future.exception()
    done = vars(failure).pop("chain_so_far", chain) if failure else future.result()
    chain.state, chain.best, chain.ledger = done.state, done.best, done.ledger
    chain.made, chain.stream[:], chain.moments[:] = done.made, done.stream, done.moments
    for mine, theirs in zip(chain.counts, done.counts, strict=True):
        mine[:] = theirs
    return failure


_resident: Walker


def _receive(packed: bytes) -> bool:
    global _resident
    _resident = pickle.loads(packed)
    return True


def _walk(new: Walker | None, chain: Chain, *arguments: Any) -> Chain:
    global _resident
    _resident = new or _resident
    try:
        _resident.walk(chain, *arguments)
    except BaseException as error:
        vars(error)["chain_so_far"] = chain
        raise
    return chain
