"""Other processes, for replicas of a problem in plain Python."""

import math
import time
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any, Protocol, Self

from anneal.workers import Broadcast, ProcessPool, warn_of_one_process

#: Processes take about a second to start, so a run must first show that it is not a short one.
_START_AFTER_SECONDS = 0.2
#: Less work than this costs less than sending it.
_WORTH_SENDING_SECONDS = 0.004

#: A chain, its temperature, the steps to make, and the energy to stop at.
_Walk = tuple[Any, float, int, float]


class CanWalk(Protocol):
    @property
    def move_names(self) -> tuple[str, ...]: ...

    @property
    def shares(self) -> tuple[float, ...]:
        """The probability that the problem gives each kind of move."""

    def twin(self) -> Self:
        """Return a walker for another thread."""

    def walk(self, chain: Any, temperature: float, steps: int, stop_at: float, /) -> None:
        """Advance a chain, which is one whole replica, and has `take_over` for its copy."""


class ParallelWalks:
    """Walks in the calling thread until others are ready. Where a walk runs never changes it."""

    def __init__(self, size: int) -> None:
        self._most = self._size = size
        self._began = time.perf_counter()
        self._pool: ProcessPool | None = None
        self._walker = Broadcast(None)
        self._seconds_a_step = 0.0
        self._unavailable = False

    def walk(
        self,
        walker: CanWalk,
        chains: Sequence[Any],
        temperatures: Sequence[float],
        steps: int,
        stop_at: float,
    ) -> None:
        """Advance the chains in place. A walker whose problem has changed must be a new one."""
        walks = [(c, t, steps, stop_at) for c, t in zip(chains, temperatures, strict=True)]
        if walker is not self._walker.value:
            self._walker = Broadcast(walker)
        self._size = min(self._most, len(walks))
        if self._pool and self._pool.size < self._size:  # A strategy has gone on to more replicas.
            self.close()
        pool, size = self._ready_pool(), self._batch_size(len(walks), steps)
        if pool and size:
            batches = [walks[first : first + size] for first in range(0, len(walks), size)]
            sent = [pool.submit(_walk_elsewhere, self._walker, batch) for batch in batches]
            failures = [_collect(*pair) for pair in zip(batches, sent, strict=True)]
            for failure in filter(None, failures):
                raise failure
            seconds = sum(future.result()[1] for future in sent)
        else:
            seconds = _walk(walker, walks)
        self._seconds_a_step = seconds / max(1, steps * len(walks))

    def _batch_size(self, walks: int, steps: int) -> int | None:
        """Return the fewest walks that are worth sending to one worker, if half of them are.

        A slice that is too short for all workers goes to some. It then ends early, so the next
        has more steps, and is enough for more of them.
        """
        sizes = range(math.ceil(walks / self._size), math.ceil(walks / 2) + 1)
        seconds = steps * self._seconds_a_step
        return next((size for size in sizes if size * seconds > _WORTH_SENDING_SECONDS), None)

    def _ready_pool(self) -> ProcessPool | None:
        if self._unavailable or time.perf_counter() - self._began < _START_AFTER_SECONDS:
            return None
        try:
            self._pool = self._pool or ProcessPool(self._size, preload=self._walker)
            return self._pool if self._pool.is_ready() else None
        except Exception as error:
            self._unavailable = True
            warn_of_one_process(error)
            return None

    def close(self) -> None:
        if self._pool:
            self._pool.close()
            self._pool = None


def _collect(batch: list[_Walk], future: Future[Any]) -> BaseException | None:
    """Take over what another process made of some chains, and return what it raised, if any."""
    failure = future.exception()
    done = vars(failure).pop("walks_so_far", batch) if failure else future.result()[0]
    for (mine, *_), (theirs, *_) in zip(batch, done, strict=True):
        mine.take_over(theirs)
    return failure


def _walk_elsewhere(walker: Broadcast, batch: list[_Walk]) -> tuple[list[_Walk], float]:
    opened = walker.open()
    try:
        return batch, _walk(opened, batch)
    except BaseException as error:
        vars(error)["walks_so_far"] = batch
        raise


def _walk(walker: CanWalk, walks: list[_Walk]) -> float:
    """Make the walks in turn, and return the seconds that they took."""
    began = time.perf_counter()
    for walk in walks:
        walker.walk(*walk)
    return time.perf_counter() - began
