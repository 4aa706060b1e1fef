"""The lane kernel that solves."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from anneal.kernels import Floats, Plan
from anneal.native import Streams
from anneal.native.vectors import LANES
from problems.ising.lanes.barriers import searched
from problems.ising.lanes.cooling import FEWEST_STAGES, CoolAndQuench, cycles_for
from problems.ising.lanes.descent import descend
from problems.ising.lanes.hops import SWEEPS_A_HOP, hop
from problems.ising.lanes.kernel import (
    LaneKernel,
    search_layout,
    search_layout_as_given,
    survey,
    survey_as_given,
)
from problems.ising.lanes.recombination import adopt_better_parts
from problems.ising.model import SpinModel, State

#: How often a frozen lane is combined with the best state, and what that costs in sweeps.
_MERGES, _SWEEPS_A_MERGE = 3 * LANES, 6
_DEFAULT_SECONDS = 2.0
#: A stage this long hides what the driver does between stages.
_STAGE_SECONDS, _MOST_STAGES = 4e-4, 100
#: What is enough for a lane that will be recombined, and what a dense replica should have.
_LOCAL_SWEEPS, _DENSE_SWEEPS = 2000, 1000
#: From here a second block costs the search little, and gives a second worker something to do.
_SWEEPS_FOR_TWO_BLOCKS = 2000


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
        #: Running energies are this model's, and best energies are the problem's own.
        self._searched = searched(problem)
        self._landscape = problem.derived(survey)
        super().__init__(problem, streams, starts, problem.derived(search_layout))
        #: For each block, since it was last warm.
        self.merges = np.zeros(len(self.blocks), np.int64)

    @property
    def _is_lowered(self) -> bool:
        return self._searched is not self.problem

    @property
    def _has_inexact_records(self) -> bool:
        return self._is_lowered or super()._has_inexact_records

    def export(self) -> dict[str, Any]:
        return super().export() | {"is_lowered": self._is_lowered}

    def restore(self, data: dict[str, Any]) -> None:
        if self._is_lowered and not data.get("is_lowered"):
            # The run's energies and temperatures go by the true weights, so it keeps to them.
            self._searched, self._landscape = self.problem, self.problem.derived(survey_as_given)
            self._lay_out(self.problem.derived(search_layout_as_given))
        super().restore(data)

    @classmethod
    def default_steps(cls, problem: Any) -> int:
        size = cls.sweep_size(problem)
        wanted = 2000 * size if problem.derived(survey).is_walled else max(20 * size, 4000)
        sweeps = min(wanted, max(_DEFAULT_SECONDS / _sweep_seconds(problem), 100))
        return int(sweeps) * size * LANES

    @classmethod
    def plan(cls, problem: Any, steps: int | None, time_limit: float | None, workers: int) -> Plan:
        size, seconds = cls.sweep_size(problem), _sweep_seconds(problem)
        landscape, is_dense = problem.derived(survey), problem.derived(search_layout).is_dense
        in_time = math.inf if time_limit is None else time_limit / seconds
        replicas = super().plan(problem, steps, time_limit, workers).replicas
        if is_dense and (steps is not None or workers == 1):
            # Here each replica has its price, so a few long runs beat many short ones.
            total = LANES * in_time if steps is None else steps / size
            replicas = min(max(int(total / _DENSE_SWEEPS), 1), LANES)
            in_time *= LANES / replicas
        if steps is not None and steps >= 2 * LANES * size * _SWEEPS_FOR_TWO_BLOCKS:
            replicas, in_time = 2 * LANES, in_time / 2
        sweeps = max(in_time if steps is None else min(in_time, steps / (size * replicas)), 1)

        # About here a replica has a fair chance of the optimum. Short of it, resampling helps. Past
        # it, resampling would cull the rare deep valleys, and fresh starts gain more.
        degree = max(len(problem.neighbours) / size, 1)
        enough = _LOCAL_SWEEPS if landscape.is_local else max(2 * (size / degree) ** 2, size)
        # Resampling also leaves replicas alike, and so with nothing to recombine.
        is_apart = landscape.is_local or sweeps >= enough or replicas == 1
        shortest = max(enough, _MOST_STAGES * _STAGE_SECONDS / seconds)
        cycles = cycles_for(sweeps, shortest)
        length = sweeps / cycles
        stages = min(max(round(length * seconds / _STAGE_SECONDS), FEWEST_STAGES), _MOST_STAGES)
        merging = _MERGES * (_SWEEPS_A_MERGE if steps is None else 1) * landscape.is_local
        quench = min(max((merging + 10) / length, 2 / stages), 0.2)
        schedule = CoolAndQuench(landscape, quench, shortest * size)
        return Plan(replicas, "annealing" if is_apart else "population", stages * cycles, schedule)

    def _run(self, index: int, temperatures: Floats, steps: int, stop_at: float) -> tuple[int, int]:
        landscape, size = self._landscape, self.problem.size
        if self._is_lowered and stop_at > -math.inf:
            # A lowered energy can't be held against a target, so each new best is recounted.
            stop_at = math.nextafter(self.records[index], -math.inf)
        if temperatures.max() > landscape.frozen:
            self.merges[index] = 0
        elif landscape.is_walled:
            return self._hop(index, temperatures, steps, stop_at)
        elif landscape.is_local and self.merges[index] < _MERGES:
            left = size - int(self.clocks[index]) % size
            made, flips = super()._run(index, temperatures, min(steps, left), stop_at)
            if made == left:
                self._merge(index)
            return made, flips
        return super()._run(index, temperatures, steps, stop_at)

    def _hop(self, index: int, temperatures: Floats, steps: int, stop_at: float) -> tuple[int, int]:
        """Make each hop whole, at the step that completes its price."""
        clock, price = int(self.clocks[index]), SWEEPS_A_HOP * self.problem.size
        first, last = clock // price, (clock + steps) // price
        rows, unit = self.layout.rows, self.layout.unit
        hops, flips = hop(rows, self.blocks[index], temperatures, unit, first, last, stop_at)
        has_stopped = hops and self.blocks[index].energies.min() <= stop_at
        return (first + hops) * price - clock if has_stopped else steps, flips

    def polish(self) -> None:
        """A best state may date from a stage that was still warm for the smallest weights."""
        for index, block in enumerate(self.blocks):
            if self.clocks[index] and descend(block.best, self.problem.low, _terms(self.problem)):
                first = index * LANES
                self.best_energies[first] = self.recounted_best(first)[1]
                block.record[0] = self._recounted_records()[index]

    def _recounted_records(self) -> Floats:
        if not self._is_lowered:
            return super()._recounted_records()
        return np.array([self._searched.energy(self._values(bits)) for bits in self.bests])

    def _merge(self, index: int) -> None:
        model, block, terms = self.problem, self.blocks[index], _terms(self._searched)
        lane = int(self.merges[index]) % len(block.energies)
        for invert in (False, True):
            change = adopt_better_parts(block.best, block.spins, lane, invert, model.low, terms)
            block.record[0] += change
        self.merges[index] += 1


def _terms(model: SpinModel) -> tuple[Floats, np.ndarray, np.ndarray, Floats]:
    return model.linear, model.row_starts, model.neighbours, model.quadratic


def _sweep_seconds(model: SpinModel) -> float:
    """Guess a block's time for a sweep. It is never measured, so that a plan can be repeated."""
    layout = model.derived(search_layout)
    if layout.is_dense:
        return 1e-9 * (100 * model.size + 0.09 * layout.rows.matrix.nbytes)
    return 1e-9 * (300 + 10 * model.size + 0.45 * layout.rows.weights.nbytes)
