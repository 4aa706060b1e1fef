"""Chooses the strategies for a model, from its landscape and the budget."""

from __future__ import annotations

import math
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from anneal.native import compiling_ahead
from anneal.native.vectors import LANES
from anneal.search import (
    Annealing,
    Combination,
    PopulationAnnealing,
    Restarts,
    Search,
    Strategy,
    parts,
)
from problems.ising.kernels.lanes import landscape_of
from problems.ising.model import stencil_of
from problems.ising.search import tuning
from problems.ising.search.cooling import CoolAndQuench, FleetCooling, HurriedCooling, ShortThenLong
from problems.ising.search.descent import descend
from problems.ising.search.fleet import (
    Fleet,
    is_hurried,
    lane_replicas,
    lanes_to_fill,
    seconds_in_lanes,
)
from problems.ising.search.hops import BasinHopping, rehearse_hops
from problems.ising.search.recombination import Recombination, recombination_sweeps

if TYPE_CHECKING:
    from problems.ising.model import SpinModel

_ONE_COOLING = ("annealing", "population")


def lane_methods(kernel: str) -> dict[str, Strategy]:
    if kernel != "lanes":
        return {"annealing": LaneAnnealing()} if kernel == "heat-bath" else {}
    named = (*_ONE_COOLING, "restarts", Recombination.name, BasinHopping.name)
    return {"auto": SpinSearch(), **{name: SpinSearch(name) for name in named}}


class LaneAnnealing(Annealing):
    def default_replicas(self, search: Search[SpinModel]) -> int:
        return lanes_to_fill(search)


class SpinSearch(Combination["SpinModel"]):
    """Coolings, which may be resampled, restarted, recombined or hopped, and then a descent.

    With no `method`, it takes those parts that suit the model, and the name of the outermost.
    """

    version = 2
    #: What `start` builds on, whose versions count in this one's.
    methods = (Annealing, PopulationAnnealing, Restarts(Annealing), BasinHopping)

    def __init__(self, method: str | None = None) -> None:
        self.method, self._has_descended = method, False

    def default_steps(self, problem: SpinModel, sweep: int) -> int:
        with _compiling_ahead(problem):
            is_walled = landscape_of(problem).is_walled
        wanted = 2000 * sweep if is_walled else max(20 * sweep, 4000)
        affordable = max(tuning.DEFAULT_SECONDS / seconds_in_lanes(problem), tuning.FEWEST_SWEEPS)
        return int(min(wanted, affordable)) * sweep * LANES

    def default_replicas(self, search: Search[SpinModel]) -> int:
        return lane_replicas(search)

    def start(self, search: Search[SpinModel]) -> None:
        if self.method is None and is_hurried(search):
            self._is_paced, self._has_eliminated, self._shares = True, False, 1
            self.adopt(search, [HurriedCooling("linear")])
        else:
            self._plan(search)
        self._rename()

    def _plan(self, search: Search[SpinModel]) -> None:
        may_bundle = self.method != BasinHopping.name
        with _compiling_ahead(search.problem):
            fleet = Fleet.of(search, self.method is None, may_bundle=may_bundle)
            landscape, sweeps = landscape_of(fleet.model), fleet.sweeps_of_each(search)
        recombines = self._has(Recombination, landscape.is_local)
        hops = self._has(BasinHopping, landscape.is_walled)
        enough, selection = _enough_sweeps(fleet, sweeps, recombines)
        self._shortest = max(
            enough, tuning.MOST_STAGES * tuning.STAGE_SECONDS / fleet.sweep_seconds
        )
        if self.method in _ONE_COOLING:
            selection, self._shortest = float(self.method == "population"), math.inf
        self._hedges = fleet.is_bundled and not recombines and self.method not in _ONE_COOLING
        self._sweep, self._guessed_sweeps = fleet.size, sweeps

        self._shares = self._shortest_in(self._coolings(sweeps))
        length = sweeps / self._shares
        stages = round(length / fleet.stage_sweeps)
        stages = min(max(stages, tuning.FEWEST_STAGES), tuning.MOST_STAGES)
        quench = tuning.QUENCH_SWEEPS + (recombination_sweeps(fleet, search) if recombines else 0)
        share = min(max(quench / length, 2 / stages), tuning.LARGEST_QUENCH)
        cooling = FleetCooling(fleet, CoolAndQuench(landscape, share), selection)
        # The hot end melts a state, so a restart needs no new one.
        plan: Strategy = (ShortThenLong if self._hedges else Restarts)(cooling, 1, start="current")
        plan = BasinHopping(plan) if hops else Recombination(plan) if recombines else plan
        self.adopt(search, [plan])
        self.stages = stages * self._shares
        # A user's schedule is followed once, unless restarts are asked for.
        self._is_paced = search.settings.schedule is not None and self.method != "restarts"
        self._has_eliminated = fleet.core is not None
        if fleet.core and fleet.core.is_empty:
            search.offer(fleet.core.extend(np.empty((1, 0), np.int8))[0])

    def _has(self, part: type[Strategy], suits: bool) -> bool:
        return suits if self.method is None else self.method == part.name

    def _coolings(self, sweeps: float) -> int:
        """Share a replica's sweeps between more coolings and longer ones."""
        count = int((sweeps / (1 + self._hedges) / self._shortest) ** tuning.RESTART_EXPONENT)
        fewest = 2 if self.method == "restarts" else 1
        return min(max(count + self._hedges, fewest), tuning.MOST_COOLINGS)

    def _shortest_in(self, coolings: int) -> int:
        """Return how many times the shortest of so many coolings fits into the budget."""
        return max(2 * (coolings - 1), 1) if self._hedges else coolings

    def begin_stage(self, progress: float) -> None:
        if tuning.PACING_SHARE < progress * self._shares < self._shares and not self._is_paced:
            # The first stages show how many sweeps there really are, which a time limit hides.
            search, restarts = self.search, next(p for p in parts(self) if isinstance(p, Restarts))
            sweeps = search.steps // self.kernel.replicas / progress / self._sweep
            # They also pay for whatever happens only once, so they can show far too few.
            count = self._coolings(max(sweeps, self._guessed_sweeps / 2))
            most = (search.stages - 1) // tuning.FEWEST_STAGES
            while count > self._coolings(0) and self._shortest_in(count) > most:
                count -= 1
            restarts.count, self._is_paced = count, True
        super().begin_stage(progress)
        self._rename()

    def _rename(self) -> None:
        self.name = self.method or next(p for p in reversed(self.algorithms()) if p != "descent")

    def finish(self) -> None:
        """A best state may date from a stage that was still warm for the smallest weights."""
        stencil = stencil_of(self.kernel.problem)
        held = [self.kernel.best_state(block.start) for block in self.kernel.block_slices]
        bests = {state.tobytes(): state for state in (*held, self.search.best_state)}.values()
        for state in bests if self.search.steps else ():
            bits = (state == 1).astype(np.int8)
            if descend(bits, stencil):
                self.search.offer(np.where(bits, 1, stencil.low))
        self._has_descended = bool(self.search.steps)

    def algorithms(self) -> list[str]:
        return [
            *["elimination"] * self._has_eliminated,
            *super().algorithms(),
            *["descent"] * self._has_descended,
        ]


def _compiling_ahead(model: SpinModel) -> AbstractContextManager[None]:
    def rehearse_descent() -> None:
        descend(np.zeros(0, np.int8), stencil_of(model))

    return compiling_ahead(partial(rehearse_hops, model), rehearse_descent)


def _enough_sweeps(fleet: Fleet, sweeps: float, recombines: bool) -> tuple[float, float]:
    """Return the sweeps that give a cooling a fair chance of the optimum, and its selection."""
    if recombines:  # Resampling would leave replicas alike, and so with nothing to recombine.
        return tuning.LOCAL_SWEEPS, 0.0
    if fleet.is_bundled:
        return tuning.BUNDLE_SWEEPS_A_SITE * fleet.size, 1.0
    # Short of it, resampling helps. Past it, resampling would cull the rare deep valleys.
    degree = max(stencil_of(fleet.model).entry_count / fleet.size, 1)
    enough = max(2 * (fleet.size / degree) ** 2, fleet.size)
    return enough, float(sweeps < enough and fleet.replicas > 1)
