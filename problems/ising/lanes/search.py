"""The lane kernel that solves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from anneal.kernels import Floats, Plan
from anneal.native import Streams
from anneal.native.vectors import LANES
from problems.ising.lanes.cooling import CoolAndQuench
from problems.ising.lanes.hops import SWEEPS_A_HOP, hop
from problems.ising.lanes.kernel import LaneKernel, fill_lanes, survey
from problems.ising.lanes.layout import Layout
from problems.ising.lanes.recombination import adopt_better_parts
from problems.ising.model import SpinModel, State

#: How often a frozen lane is combined with the best state, and what that costs in sweeps.
_MERGES, _SWEEPS_A_MERGE = 3 * LANES, 6
_DEFAULT_SECONDS = 2.0
#: A stage this long hides what the driver does between stages.
_STAGE_SECONDS = 4e-4


class SearchKernel(LaneKernel):
    """Metropolis lanes that cooperate, and a plan for their budget.

    On most graphs the plan has them resampled as a population. On a lattice-like one they stay
    apart, and as they freeze the best state takes the better parts of each, which changes no lane.
    Where penalties wall the minima off from each other, frozen lanes go on by hops.
    """

    saved = (*LaneKernel.saved, "merges")

    def __init__(
        self, problem: SpinModel, streams: Streams, starts: Sequence[State] | None = None
    ) -> None:
        super().__init__(problem, streams, starts)
        #: For each block, since it was last warm.
        self.merges = np.zeros(len(self.blocks), np.int64)

    @classmethod
    def default_steps(cls, problem: Any) -> int:
        size = cls.sweep_size(problem)
        wanted = 2000 * size if problem.derived(survey).is_walled else max(20 * size, 4000)
        sweeps = min(wanted, max(_DEFAULT_SECONDS / _sweep_seconds(problem), 100))
        return int(sweeps) * size * LANES

    @classmethod
    def plan(cls, problem: Any, steps: int | None, time_limit: float | None, workers: int) -> Plan:
        size, seconds = cls.sweep_size(problem), _sweep_seconds(problem)
        landscape = problem.derived(survey)
        # About here a replica has a fair chance of the optimum. Short of it, resampling helps. Past
        # it, resampling would cull the rare deep valleys, and fresh starts gain more.
        degree = max(len(problem.neighbours) / size, 1)
        enough = 2000 if landscape.is_local else max(2 * (size / degree) ** 2, size)
        replicas = super().plan(problem, steps, time_limit, workers).replicas
        if steps is None:
            sweeps = (time_limit or 0) / seconds
        else:
            # A second block gives a second worker something to do.
            replicas *= 1 + (steps >= 2 * LANES * size * 2000)
            sweeps = steps / (size * replicas)
        shortest = max(enough, 100 * _STAGE_SECONDS / seconds)
        cycles = min(max(int((sweeps / shortest) ** 0.7), 1), 200)
        length = max(sweeps / cycles, 1)
        stages = round(min(max(length * seconds / _STAGE_SECONDS, 16), 100))
        merging = _MERGES * (_SWEEPS_A_MERGE if steps is None else 1) * landscape.is_local
        quench = min(max((merging + 10) / length, 2 / stages), 0.2)
        # Resampling leaves replicas alike, and so with nothing to recombine.
        is_apart = landscape.is_local or sweeps >= enough or replicas == 1
        method = "annealing" if is_apart else "population"
        schedule = CoolAndQuench(landscape, quench, cycles)
        return Plan(replicas, method, stages * cycles, schedule)

    def advance_block(self, block: slice, temperatures: Floats, steps: int, stop_at: float) -> int:
        landscape = self.problem.derived(survey)
        is_frozen = temperatures[block].max() <= landscape.frozen
        if is_frozen and landscape.is_walled:
            return self._hop(block, temperatures, steps, stop_at)
        if is_frozen and landscape.is_local:
            return self._sweep_and_merge(block, temperatures, steps, stop_at)
        self.merges[block.start // LANES] = 0
        return super().advance_block(block, temperatures, steps, stop_at)

    def _hop(self, block: slice, temperatures: Floats, steps: int, stop_at: float) -> int:
        """Make each hop whole, at the step that completes its price."""
        if self.has_reached(stop_at, block):
            return 0
        index, price = block.start // LANES, SWEEPS_A_HOP * self.problem.size
        clock, layout = int(self.clocks[index]), self.layout
        first, last, heat = (
            clock // price,
            (clock + steps) // price,
            fill_lanes(temperatures[block]),
        )
        hops, flips = hop(
            layout.rows, self.blocks[index], heat, layout.unit, first, last, float(stop_at)
        )
        made = (first + hops) * price - clock if self.has_reached(stop_at, block) else steps
        return self._count(block, made, flips)

    def _sweep_and_merge(
        self, block: slice, temperatures: Floats, steps: int, stop_at: float
    ) -> int:
        index, size, made = block.start // LANES, self.problem.size, 0
        while (
            self.merges[index] < _MERGES and made < steps and not self.has_reached(stop_at, block)
        ):
            left = size - int(self.clocks[index]) % size
            made += super().advance_block(block, temperatures, min(steps - made, left), stop_at)
            if self.clocks[index] % size == 0:
                self._merge(index)
        return made + super().advance_block(block, temperatures, steps - made, stop_at)

    def _merge(self, index: int) -> None:
        model, block = self.problem, self.blocks[index]
        terms = model.linear, model.row_starts, model.neighbours, model.quadratic
        lane = int(self.merges[index]) % len(block.energies)
        for invert in (False, True):
            change = adopt_better_parts(block.best, block.spins, lane, invert, model.low, terms)
            block.best_energies[0] += change
        self.merges[index] += 1


def _sweep_seconds(model: SpinModel) -> float:
    """Guess a block's time for a sweep. It is never measured, so that a plan can be repeated."""
    rows = model.derived(Layout.of).rows
    return 1e-9 * (300 + 10 * model.size + 0.45 * rows.weights.nbytes)
