"""What the kernels share that walk by a problem's own methods."""

import contextlib
import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from anneal import contract
from anneal.contract import Description
from anneal.kernels.base import ALL, Kernel, Summary
from anneal.kernels.processes import CanWalk, ParallelWalks
from anneal.kernels.walkers import tunable_copy
from anneal.native import Streams
from anneal.problem import Problem

WalkerT = TypeVar("WalkerT", bound=CanWalk)


class TextbookKernel(Kernel[Problem], Generic[WalkerT]):
    """It calls the problem's `tune`, and shares its replicas out among threads or processes."""

    textbook = True
    saved: ClassVar[tuple[str, ...]] = ("climbed", "tunings")

    def __init__(
        self, problem: Problem, streams: Streams, starts: Sequence[Any] | None = None
    ) -> None:
        self._untuned = Description(problem)
        self.compiled, self._is_tuned = self._untuned.compiled, contract.defines(problem, "tune")
        self._use(Description(tunable_copy(self._untuned)) if self._is_tuned else self._untuned)
        self.move_names = self._walker.move_names
        super().__init__(self.problem, streams)
        #: The uphill moves that each replica has made since the last summary.
        self.climbed = np.zeros((self.replicas, 1), np.int64)
        #: The arguments of each call to `tune`, from which a restored kernel tunes again.
        self.tunings: list[tuple[float, float]] = []
        self._verifications = 0
        self._pool: ParallelWalks | None = None

    @abstractmethod
    def _new_walker(self, description: Description) -> WalkerT: ...

    def _use(self, description: Description) -> None:
        self.problem, self._walker = description.problem, self._new_walker(description)
        #: For the threads after the first.
        self._twins: list[WalkerT] = []

    @contextlib.contextmanager
    def spread_over(self, workers: int) -> Iterator[None]:
        """Plain Python holds the interpreter lock, so it is spread over processes, not threads."""
        count = min(workers, self.replicas)
        with contextlib.ExitStack() as stack:
            if self.compiled:
                stack.enter_context(super().spread_over(workers))
            elif count > 1:
                self._pool = stack.enter_context(contextlib.closing(ParallelWalks(count)))
                stack.callback(setattr, self, "_pool", None)
            yield

    def each_block(self, move: Callable[..., int], *arguments: Any) -> list[int]:
        while self._executor and (len(self._twins) + 1) * self._blocks_a_thread < self.replicas:
            self._twins.append(self._walker.twin())
        return super().each_block(move, *arguments)

    def _walker_of(self, r: int) -> WalkerT:
        return (self._walker, *self._twins)[r // self._blocks_a_thread if self._twins else 0]

    def summarise(self, among: slice = ALL) -> Summary:
        climbed = int(self.climbed[among].sum())
        uphill = climbed + int(self.proposed[among].sum() - self.accepted[among].sum())
        self.climbed[:] = 0
        rate = climbed / uphill if uphill >= 20 else math.nan
        return super().summarise(among)._replace(uphill_acceptance=rate)

    def adapt(self, temperature: float, acceptance: float) -> None:
        if self._is_tuned:
            self.tunings.append((temperature, acceptance))
            self._tune(self.problem, self.tunings[-1:])

    def _tune(self, problem: Any, tunings: list[tuple[float, float]]) -> None:
        for temperature, acceptance in tunings:
            problem.tune(temperature, acceptance)
        self._use(Description(problem))

    def restore(self, data: dict[str, Any]) -> None:
        super().restore(data)
        if self.tunings:
            self._tune(tunable_copy(self._untuned), self.tunings)
