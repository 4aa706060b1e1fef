"""What the kernels share that walk by a problem's own methods."""

import contextlib
import copy
import itertools
import math
import operator
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from anneal import contract
from anneal.contract import Description
from anneal.errors import ProblemError
from anneal.kernels.allowance import Allowance
from anneal.kernels.base import Floats, Kernel
from anneal.kernels.processes import CanWalk, ParallelWalks
from anneal.kernels.quota import Quota
from anneal.kernels.shares import Shares, StageSums
from anneal.kernels.stretch import FEWEST_UPHILL
from anneal.kernels.trial import Trial
from anneal.kernels.walkers import tunable_copy
from anneal.native import Streams
from anneal.problem import Problem

WalkerT = TypeVar("WalkerT", bound=CanWalk)


def uphill_rate(climbed: Sequence[int], refused: Sequence[int], weights: Sequence[float]) -> float:
    """Return the share of uphill proposals that were accepted, from counts by kind of move."""
    uphill = list(map(operator.add, climbed, refused))
    if sum(uphill) < FEWEST_UPHILL:
        return math.nan
    total = sum(map(operator.mul, weights, uphill))
    return sum(map(operator.mul, weights, climbed)) / total if total else math.nan


def _until(is_over: Callable[[], bool], states: Iterator[Any]) -> Iterator[Any]:
    """Ask before each state is drawn, since that may be the slow part."""
    while not is_over() and (drawn := list(itertools.islice(states, 1))):
        yield drawn[0]


class Guidance(NamedTuple):
    """What a strategy can go by, to fit its temperatures to a kernel."""

    #: Where moves and penalties adapt, energies say little of the temperature.
    energies_tell: bool = True
    #: The shares of proposals that should then climb at each end of a cooling, if they are known.
    rates: tuple[float, float] | None = None
    #: It fits the widths of its own moves, and has no penalties.
    is_box: bool = False


class TextbookKernel(Kernel[Problem], Generic[WalkerT]):
    """It calls the problem's `tune`, and shares its replicas out among threads or processes."""

    textbook = True
    #: Of a run's budget, the most that `try_temperatures` gets.
    trial_share: ClassVar[float]
    saved: ClassVar[tuple[str, ...]] = ("tunings",)

    def __init__(
        self,
        problem: Problem,
        streams: Streams,
        starts: Sequence[Any] | None = None,
        is_over: Callable[[], bool] = lambda: False,
    ) -> None:
        """Once the run `is_over`, any replicas still to be made are copies of the first."""
        self._untuned = Description.of(problem)
        self.compiled, self._is_tuned = self._untuned.compiled, contract.defines(problem, "tune")
        self._use(Description(tunable_copy(self._untuned)) if self._is_tuned else self._untuned)
        self.move_names = self._walker.move_names
        super().__init__(self.problem, streams)
        #: The arguments of each call to `tune`, from which a restored kernel tunes again.
        self.tunings: list[tuple[float, float]] = []
        self._shares = Shares(self._walker.shares)
        self._may_outrun = False
        self._verifications = 0
        self._pool: ParallelWalks | None = None
        states = self._each_start(starts)
        self._prepare(first := next(states), is_over)
        # If the starts that were given differ, any of them may be the best.
        if starts is None or all(start is starts[0] for start in starts):
            states = _until(is_over, states)
        self._populate(itertools.chain([first], states))
        self._propose_with(self._walker.shares)

    @classmethod
    def with_allowance(
        cls, problem: Problem, streams: Streams, starts: Sequence[Any] | None, allowance: Allowance
    ) -> Self:
        if cls.__init__ is not TextbookKernel.__init__:  # A subclass's own need take only three.
            return cls(problem, streams, starts)
        return cls(problem, streams, starts, allowance.is_over)

    @abstractmethod
    def _prepare(self, state: Any, is_over: Callable[[], bool]) -> None:
        """Do what is needed once, before there are any replicas."""

    def scout(self, stream: Streams, start: Any) -> Self:
        """Return a kernel of one replica for trial moves, which shares this one's walker."""
        scout = copy.copy(self)
        scout._executor, scout._threads, scout._pool, scout._twins = None, 1, None, []
        scout._shares, scout.tunings, scout._verifications = Shares(self._walker.shares), [], 0
        scout.renew(stream, [start], math.inf)
        return scout

    def renew(self, streams: Streams, starts: Sequence[Any] | None, temperature: float) -> None:
        """Replace the replicas by new ones, one for each stream, and forget the best states.

        The shares of the moves are kept. So is what `tune` learnt down to this temperature. Those
        calls are made again, since a copy of the problem from each stage could be far too large.
        """
        warm = list(itertools.takewhile(lambda tuning: tuning[0] >= temperature, self.tunings))
        if len(warm) < len(self.tunings):
            self.tunings = warm
            self._tune(tunable_copy(self._untuned), warm)
        self._make_room(streams)
        self._populate(self._each_start(starts))
        self._propose_with(self._shares.probabilities())

    @abstractmethod
    def _populate(self, states: Iterable[Any]) -> None:
        """Make the replicas. If the states run out, the rest are copies of the first."""

    @property
    def fits_widths(self) -> bool:
        """Whether moves follow the temperature, so that they are accepted at any."""
        return self._is_tuned

    @property
    def guidance(self) -> Guidance:
        return Guidance()

    @abstractmethod
    def try_temperatures(self, trial: Trial) -> tuple[tuple[float, float] | None, int]:
        """Return the end points, or None if the energy never changed, and the steps taken."""

    def stiffen(self, along: float, stages: int, refine: bool) -> None:
        """Fit any penalties to how far a cooling of so many stages has come, from 0 to 1."""

    @abstractmethod
    def _new_walker(self, description: Description) -> WalkerT: ...

    def _use(self, description: Description) -> None:
        self._description, self.problem = description, description.problem
        with description.shared():
            self._walker = self._new_walker(description)
        #: For the threads after the first.
        self._twins: list[WalkerT] = []

    def checked_states(self, states: Sequence[Any]) -> list[Any]:
        with self._description.shared():
            return super().checked_states(states)

    @contextlib.contextmanager
    def spread_over(self, workers: int, may_outrun: bool = False) -> Iterator[None]:
        """Plain Python holds the interpreter lock, so it is spread over processes, not threads."""
        self._may_outrun = may_outrun
        with contextlib.ExitStack() as stack:
            if self.compiled:
                stack.enter_context(super().spread_over(workers))
            elif workers > 1:
                self._pool = stack.enter_context(contextlib.closing(ParallelWalks(workers)))
                stack.callback(setattr, self, "_pool", None)
            yield

    def advance_blocks(self, temperatures: Floats, steps: int, stop_at: float) -> list[int]:
        if self._pool and self.replicas > 1:
            return self._advance_in(self._pool, temperatures, steps, float(stop_at))
        if not (self._may_outrun and self._executor and self.replicas > 1):
            return self.each_block(self.advance_block, temperatures, steps, stop_at)
        quota = Quota(steps, self.replicas)

        def work(share: list[slice]) -> list[int]:
            made = [0] * len(share)
            while portion := quota.take(len(share)):
                for place, block in enumerate(share):
                    made[place] += self.advance_block(block, temperatures, portion, stop_at)
                    if self.has_reached(stop_at, block):
                        quota.cancel()
            return [min(count, steps) for count in made]

        return self._each_share(work)

    @abstractmethod
    def _advance_in(
        self, pool: ParallelWalks, temperatures: Floats, steps: int, stop_at: float
    ) -> list[int]: ...

    def _each_share(self, work: Callable[[list[slice]], list[int]]) -> list[int]:
        while self._executor and (len(self._twins) + 1) * self._blocks_a_thread < self.replicas:
            self._twins.append(self._walker.twin())
        return super()._each_share(work)

    def _walker_of(self, r: int) -> WalkerT:
        return (self._walker, *self._twins)[r // self._blocks_a_thread if self._twins else 0]

    def learn_shares(self) -> None:
        """Propose more of the kinds of move that have paid. Call it just before `summarise`.

        It is for searching: a chain whose shares follow its own past is biased.
        """
        if len(self.move_names) > 1:
            self._shares.learn(self._stage_sums())
            self._propose_with(self._shares.probabilities())

    @abstractmethod
    def _stage_sums(self) -> StageSums:
        """Return what each kind of move has done since the last summary."""

    @abstractmethod
    def _propose_with(self, probabilities: Sequence[float]) -> None: ...

    def adapt(self, temperature: float, acceptance: float) -> None:
        if self._is_tuned:
            self.tunings.append((temperature, acceptance))
            self._tune(self.problem, self.tunings[-1:])
            self._propose_with(self._shares.probabilities())

    def _tune(self, problem: Any, tunings: list[tuple[float, float]]) -> None:
        for temperature, acceptance in tunings:
            problem.tune(temperature, acceptance)
        self._take_up(Description(problem))

    def _take_up(self, description: Description) -> None:
        """Go on with a problem that has been tuned."""
        before = self._walker.move_names
        self._use(description)
        names = self._walker.move_names
        if len(names) > len(self.move_names):  # Machine code would count beyond its arrays.
            raise ProblemError(
                f"tune turned the kinds of move {self.move_names} into {names}, but it can't add "
                "any; give each a weight above zero in move_weights from the start"
            )
        if names != before:
            self._shares = Shares(self._walker.shares)
        self._shares.start = self._walker.shares

    def export(self) -> dict[str, Any]:
        return {**super().export(), "shares": np.array(self._shares.memory)}

    def restore(self, data: dict[str, Any]) -> None:
        super().restore(data)
        if self.tunings:
            self._tune(tunable_copy(self._untuned), self.tunings)
        self._shares.memory = (np.zeros_like(self._shares.memory) + data["shares"]).tolist()
        self._propose_with(self._shares.probabilities())
