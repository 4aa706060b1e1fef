"""The large-step kernel, as drivers see it."""

from __future__ import annotations

import copy
import math
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from anneal.kernels import Floats, Kernel
from anneal.native import Streams
from problems.tsp.large_step.crossover import Workshop
from problems.tsp.large_step.replica import CROSSING, Replica
from problems.tsp.large_step.sites import Sites
from problems.tsp.large_step.terrain import Terrain
from problems.tsp.metrics import Cities

if TYPE_CHECKING:
    from problems.tsp.model import TSP

#: About how many cities a step looks at.
_REACH = 50


class LargeStepKernel(Kernel):
    """It moves between local optima, so it solves but can't sample."""

    boltzmann = False
    move_names = ("lin_kernighan", "crossover")
    saved = ("_bests",)

    def __init__(self, problem: TSP, streams: Streams, starts: Sequence[Any] | None = None) -> None:
        super().__init__(problem, streams, starts)
        self._sites = sites = Sites(problem)
        self._terrain = terrain = Terrain(sites.problem)
        tours = [
            terrain.first_tour() if start is None else terrain.tour_of(sites.of_route(start))
            for start in starts or [None] * self.replicas
        ]
        self._replicas = [Replica.starting_from(terrain, tour) for tour in tours]
        self._bests = np.array([replica.lowest for replica in self._replicas])
        self.energies[:] = self.best_energies[:] = [terrain.true_length(t.order) for t in tours]
        self._scratch = threading.local()

    @classmethod
    def sweep_size(cls, problem: TSP) -> int:
        return 1 + problem.n // _REACH

    @classmethod
    def default_steps(cls, problem: TSP) -> int:
        # Steps slow down on large tours, but there must be enough to visit every city.
        n = problem.n + 1
        return max(2000, n // 2, min(250 * n, 250_000, int(15e6 / math.sqrt(n))))

    def end_points(self) -> tuple[float, float]:
        return self._terrain.hot, self._terrain.cold

    def advance_block(self, block: slice, temperatures: Floats, steps: int, stop_at: float) -> int:
        r, terrain = block.start, self._terrain
        replica, stream, moments = self._replicas[r], self.streams[r], self.moments[r]
        if len(replica.order) < 3:  # There is only one tour.
            return steps
        coolness, made = terrain.coolness(temperatures[r]), replica.ahead
        to_beat = terrain.length(self._bests[r]) if terrain.is_lowered else self.best_energies[r]
        while made < steps and self.best_energies[r] > stop_at:
            made += replica.move_on(terrain, coolness, stream, self._bests[r])
            left, crossing = max(0, steps - made), replica.phase == CROSSING
            if crossing:
                count, accepted = replica.cross(terrain, stream, moments, self._shop(), left)
            else:
                # A lowered length can't be held against a target, so each new best is recounted.
                pause_at = to_beat if terrain.is_lowered else stop_at
                count, accepted = replica.kick(
                    terrain, stream, moments, temperatures[r], left, pause_at
                )
            made += count
            self.proposed[r, int(crossing)] += count
            self.accepted[r, int(crossing)] += accepted
            # A record is exact enough to rule a tour out, but a reported length is a recount.
            if replica.record < to_beat and (length := terrain.length(replica.lowest)) < to_beat:
                true = terrain.true_length(replica.lowest) if terrain.is_lowered else length
                if true <= self.best_energies[r]:
                    self._bests[r], self.best_energies[r], to_beat = replica.lowest, true, length
        replica.ahead = max(0, made - steps)
        self.energies[r] = terrain.true_length(replica.order)
        if terrain.is_lowered:
            moments[:] = 0  # The trace shows true lengths.
        return min(made, steps)

    def _shop(self) -> Workshop:
        if not hasattr(self._scratch, "shop"):
            self._scratch.shop = Workshop.empty(self._bests.shape[1])
        return self._scratch.shop

    def state(self, replica: int) -> Cities:
        return self._sites.route(self._terrain.route_of(self._replicas[replica].order))

    def best_state(self, replica: int) -> Cities:
        return self._sites.route(self._terrain.route_of(self._bests[replica]))

    def copy_replicas(self, sources: NDArray[np.intp]) -> None:
        self._replicas = [
            self._replicas[r] if r == source else copy.deepcopy(self._replicas[source])
            for r, source in enumerate(sources)
        ]
        self.energies[:] = self.energies[sources]

    def export(self) -> dict[str, Any]:
        replicas = copy.deepcopy([replica.export() for replica in self._replicas])
        return super().export() | {"replicas": replicas, "is_lowered": self._terrain.is_lowered}

    def restore(self, data: dict[str, Any]) -> None:
        super().restore(data)
        self._replicas = [Replica.restored(each) for each in copy.deepcopy(data["replicas"])]
        if self._terrain.is_lowered and not data.get("is_lowered"):  # Format 1 has true lengths.
            for replica in self._replicas:
                replica.recount(self._terrain)
