"""Other processes, for replicas of a problem in plain Python."""

import time
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any, Protocol, Self

from anneal.workers import Broadcast, ProcessPool, warn_of_one_process

#: Processes take about a second to start, so a run must first show that it is not a short one.
_START_AFTER_SECONDS = 0.2
#: A shorter walk costs less than sending it.
_WORTH_SENDING_SECONDS = 0.004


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
        self._size = size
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
        pool = self._ready_pool()
        if pool and steps * self._seconds_a_step > _WORTH_SENDING_SECONDS:
            sent = [pool.submit(_walk, self._walker, *walk) for walk in walks]
            failures = [_collect(*pair) for pair in zip(chains, sent, strict=True)]
            for failure in filter(None, failures):
                raise failure
            return
        began = time.perf_counter()
        for walk in walks:
            walker.walk(*walk)
        self._seconds_a_step = (time.perf_counter() - began) / max(1, steps * len(walks))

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


def _collect(chain: Any, future: Future[Any]) -> BaseException | None:
    """Take over what another process made of a chain, and return what it raised, if anything."""
    failure = future.exception()
    done = vars(failure).pop("chain_so_far", chain) if failure else future.result()
    chain.take_over(done)
    return failure


def _walk(walker: Broadcast, chain: Any, *arguments: Any) -> Any:
    walk = walker.open().walk
    try:
        walk(chain, *arguments)
    except BaseException as error:
        vars(error)["chain_so_far"] = chain
        raise
    return chain
