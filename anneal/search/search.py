"""What a strategy works with: kernels, a goal to race to, temperatures, and the best state."""

from __future__ import annotations

import copy
import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic

import numpy as np

from anneal import contract
from anneal.errors import InputError
from anneal.kernels import Allowance, Floats, Kernel, build_kernel, checked_start
from anneal.kernels.base import ALL
from anneal.kernels.textbook import TextbookKernel
from anneal.native import Rng, streams, working_time
from anneal.problem import ProblemT
from anneal.schedules import Schedule
from anneal.search import calibration
from anneal.search.best import Best, BestSoFar
from anneal.search.goal import Goal
from anneal.search.settings import CALIBRATION, METHOD, RENEWAL, REPLICAS, Settings
from anneal.search.strategy import Strategy, chosen, for_schedule
from anneal.search.thermostat import EndPoints, given_ends, settle_ends
from anneal.search.trace import StageRecord
from anneal.states import copy_state

#: Takes a block, a number of steps and an energy to stop at, as `Kernel.advance_block` does.
BlockMove = Callable[[slice, int, float], int]


class Search(Generic[ProblemT]):
    """One run of a strategy. `methods` has the strategies on offer, with the default first."""

    def __init__(
        self,
        problem: ProblemT,
        settings: Settings,
        kernel_class: type[Kernel],
        methods: Mapping[str, Strategy],
        is_stopped: Callable[[], bool] = lambda: False,
    ) -> None:
        self.problem, self.settings = problem, settings
        self._began = working_time()
        self.sweep = kernel_class.sweep_size(problem)
        self._kernel_class, self._methods, self._is_stopped = kernel_class, methods, is_stopped
        self.description = contract.Description.of(problem)
        #: For the strategy's own random choices. A checkpoint keeps it.
        self.rng = Rng(streams(settings.seed, 1, METHOD)[0])
        #: The steps so far, over all replicas, and those of them that calibration took.
        self.steps = self.calibration_steps = 0
        #: The number of stages, once the strategy has started, and those that have ended.
        self.stages = 0
        self.trace: list[StageRecord] = []
        self.kernels: list[Kernel] = []
        #: Whether the temperatures in the trace are a schedule's.
        self.follows_schedule = False
        #: For each kernel, the states from which a run that is resumed goes on.
        self.resumed_states: list[list[Any]] = []
        self.calibrated: EndPoints | None = None
        self.goal = Goal(settings.target, -math.inf)
        #: The kernel and the first replica of the block that reached the goal in the fewest steps.
        self.winner: tuple[int, int] | None = None
        self.best = BestSoFar(self.kernels, self.contenders)
        self._is_bound_tried = False
        self._renewals = 0

    # What a strategy is built of.

    def strategy(self, method: str | Strategy | type[Strategy]) -> Strategy:
        """Return a new copy of a strategy, given as `method=` takes it."""
        method = for_schedule(method, self._methods, self.settings.schedule)
        strategy = copy.deepcopy(chosen(method, self._methods))
        if isinstance(method, str):
            strategy.name = method
        return strategy

    def replicas_for(self, wanted: int) -> int:
        """Return how many replicas the next kernel gets, if its strategy wants so many."""
        if self.resumed_states:
            return len(self._resumed())
        # The default strategy knows what the kernel can run at no further cost, such as its lanes.
        default = next(iter(self._methods.values()))
        return self.settings.replicas or max(wanted, default.default_replicas(self))

    def _resumed(self) -> list[Any]:
        return self.resumed_states[min(len(self.kernels), len(self.resumed_states) - 1)]

    def new_kernel(self, replicas: int, variant: type[Kernel] | None = None) -> Kernel:
        """Return replicas of the run's kernel, or of a `variant`. It is for `Strategy.start`."""
        count, index = self.replicas_for(replicas), len(self.kernels)
        starts = self._resumed() if self.resumed_states else self._given_starts(count)
        purpose = (REPLICAS, index) if index else (REPLICAS,)
        generators = streams(self.settings.seed, count, *purpose)
        allowance = self._allowance(count)
        kernel = build_kernel(
            variant or self._kernel_class, self.problem, generators, starts, allowance
        )
        if not self.kernels:
            scale = max((abs(e) for e in kernel.energies.tolist() if e < math.inf), default=0.0)
            self.goal = Goal(self.settings.target, self.description.lower_bound, scale)
        self.best.admit(kernel)
        return kernel

    def _allowance(self, replicas: int) -> Allowance:
        steps, limit = self.settings.steps, self.settings.time_limit
        return Allowance(
            math.inf if steps is None else steps / replicas,
            math.inf if limit is None else limit / math.ceil(replicas / self.settings.workers),
            self._is_over,
        )

    def _is_over(self) -> bool:
        limit = self.settings.time_limit
        return self._is_stopped() or (limit is not None and working_time() - self._began >= limit)

    def renew(
        self,
        kernel: TextbookKernel,
        replicas: int,
        starts: Sequence[Any] | None,
        temperature: float,
    ) -> None:
        """Give a kernel new replicas. Without `starts`, they begin as its first ones did."""
        self.best.verify()
        self._renewals += 1
        generators = streams(self.settings.seed, replicas, RENEWAL, self._renewals)
        kernel.renew(generators, starts or self._given_starts(replicas), temperature)

    def _given_starts(self, count: int) -> list[Any] | None:
        starts = self.settings.starts
        return [starts[r % len(starts)] for r in range(count)] if starts else None

    def new_states(self, count: int) -> list[Any]:
        """Return the starts that were given to `solve`, or else draw so many."""
        draws = (contract.drawn_start(self.problem, self.rng) for _ in range(count))
        return self._given_starts(count) or list(map(copy_state, draws))

    # Temperatures.

    def end_points(self, kernel: Kernel, schedule: Schedule | None = None) -> EndPoints:
        """Return the hot and the cold end. Calibration finds any that nobody has given."""
        start, end = given = given_ends(schedule)
        if start is not None and end is not None:
            return start, end
        found = self.settings.temperatures or self.calibrated or kernel.end_points()
        if found is None:
            found = self.calibrated = self._calibrate(kernel)
        return settle_ends(given, found, self.settings.refine)

    def _calibrate(self, kernel: Kernel) -> EndPoints:
        settings = self.settings
        if self.has_arrived() or settings.steps == 0 or self._is_over():
            return 1.0, 1.0
        scout = calibration.scout_for(kernel, streams(settings.seed, 1, CALIBRATION))
        stop_at = self.goal.stop_at
        try:
            found, steps = calibration.calibrate(
                scout, settings.steps, settings.time_limit, stop_at, self._is_stopped
            )
        finally:
            self.best.offer(Best.of(scout))
        if self._revised_stop() < stop_at:  # A bound that proved wrong has cut it short.
            return self._calibrate(kernel)
        self.steps, self.calibration_steps = self.steps + steps, steps
        return found

    # The race to the goal.

    def advance(self, kernel: Kernel, temperatures: Floats | float, steps: int) -> int:
        """Move every replica by `steps`, or until one reaches the goal. Return the steps made."""
        if self.winner:
            return 0
        each = np.empty(kernel.replicas)
        each[:] = temperatures
        if not min(each.tolist()) >= 0:
            raise InputError(
                f"a strategy must set its temperature, to 0 or more, not {temperatures!r:.80}"
            )
        made = kernel.advance_blocks(each, steps, self.goal.stop_at)
        if self.goal.stop_at == -math.inf:
            return steps
        return self._settle(
            kernel, lambda block, *rest: kernel.advance_block(block, each, *rest), steps, made
        )

    def advance_by(self, kernel: Kernel, move: BlockMove, steps: int) -> int:
        """The same for a strategy that moves a kernel's replicas itself, a block at a time.

        `move` has the duties of `Kernel.advance_block`, so it needs a kernel that it knows well.
        """
        if self.winner:
            return 0
        return self._settle(kernel, move, steps, kernel.each_block(move, steps, self.goal.stop_at))

    def _settle(self, kernel: Kernel, move: BlockMove, steps: int, made: list[int]) -> int:
        """The first block to arrive wins. How far the others ran on depends on the clock."""
        while kernel.has_reached(stop_at := self.goal.stop_at):
            arrival, first = min(
                (count, block.start)
                for count, block in zip(made, kernel.block_slices, strict=True)
                if kernel.has_reached(stop_at, block)
            )
            self.winner = self.kernels.index(kernel), first
            if self._revised_stop() >= stop_at:
                return arrival
            self.winner = None
            for index, block in enumerate(kernel.block_slices):
                if (left := steps - made[index]) > 0:
                    made[index] += move(block, left, self.goal.stop_at)
        return steps

    def contenders(self, kernel: Kernel) -> slice:
        """Return the replicas that a result may speak of: all, or else the winner's block."""
        if self.winner and self.kernels[self.winner[0]] is kernel:
            return slice(self.winner[1], self.winner[1] + kernel.lanes)
        return ALL

    def has_arrived(self) -> bool:
        stop_at, reached = self.goal.stop_at, self.best.has_reached
        return stop_at > -math.inf and reached(stop_at) and reached(self._revised_stop())

    def _revised_stop(self) -> float:
        """Give up a lower bound that the best state disproves."""
        best = self.best.current(with_state=False)
        if best.feasible:
            self.goal = self.goal.given(best.energy)
            if best.energy <= self.goal.stop_at and self.goal.reason == "lower_bound":
                self._try_to_beat_the_bound()
        return self.goal.stop_at

    def _try_to_beat_the_bound(self) -> None:
        """A run that comes down in whole steps meets a wrong bound exactly, on its way past it."""
        kernel = self.kernels[0]
        if isinstance(kernel, TextbookKernel) and not self._is_bound_tried:
            self._is_bound_tried = True
            scout = kernel.scout(streams(0, 1), self.best_state)
            scout.advance(0.0, min(max(2 * self.sweep, 32), 256))
            state = scout.best_state(0)
            if (goal := self.goal.given(energy := scout.evaluate(state))) is not self.goal:
                self.goal = goal
                self.best.offer(Best(state, float(energy), True))

    # The best state.

    @property
    def best_state(self) -> Any:
        """A copy of the best state so far: the lowest feasible one, or else the least broken."""
        return copy_state(self.best.current().state)

    @property
    def best_energy(self) -> float:
        return self.best.energy

    def offer(self, state: Any) -> None:
        """Hand in a state that no kernel has seen. It is kept if it is the best so far."""
        state = checked_start(self.problem, state, "an offered state")
        self.best.offer(Best.counted(self.description, state))

    # The private part of a checkpoint.

    def export(self) -> dict[str, Any]:
        counted = self.best.counted
        return {
            "kernels": [kernel.export() for kernel in self.kernels],
            "stream": self.rng.stream,
            "winner": self.winner,
            "renewals": self._renewals,
            "scale": self.goal.scale,
            "counted": counted and (contract.to_data(self.problem, counted.state), *counted[1:]),
        }

    def restore(self, data: dict[str, Any]) -> None:
        for kernel, arrays in zip(self.kernels, data["kernels"], strict=True):
            kernel.restore(arrays)
        self.rng.stream, self.winner = data["stream"], data["winner"]
        self._renewals = data["renewals"]
        self.goal = dataclasses.replace(self.goal, scale=data["scale"])
        state, *rank = data["counted"]
        model = self.kernels[0].state(0)
        self.best.counted = Best(contract.from_data(self.problem, state, model), *rank)
        self.best.keep_safe()
