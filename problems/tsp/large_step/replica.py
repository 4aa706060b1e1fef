"""One replica's course: gather tours while hot, cross them as it cools, then kick the best.

Crossing a pool takes a known multiple of the time that gathering it took. So to gather until the
schedule has cooled by a set share fits the pool to any budget, on any machine.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from anneal.kernels import Floats
from anneal.native import Streams
from problems.tsp.large_step.crossover import Workshop
from problems.tsp.large_step.moves import TOLERANCE
from problems.tsp.large_step.pool import PATIENCE, Pool, breed
from problems.tsp.large_step.steps import take_steps
from problems.tsp.large_step.terrain import Terrain
from problems.tsp.large_step.tour import WAITING, Tour
from problems.tsp.metrics import Cities

GATHERING, CROSSING, KICKING = "gathering", "crossing", "kicking"

#: Crossing stops once the schedule has cooled this far, so that the best tour is always polished.
_LAST_CROSSING = 0.97
#: The best of a smaller pool gains more from kicks than from a fresh start.
_FULL_GROWN = 32


@dataclass
class Replica:
    """Lengths here are running sums. The kernel reports fresh ones."""

    tour: Tour
    length: float
    #: The shortest tour since `tour` was begun, or in the pool.
    lowest: Cities
    record: float
    phase: str = GATHERING
    gathered: list[Cities] = field(default_factory=list)
    #: The size of the last pool, and the coolness at which this one was begun.
    last_size: int = 0
    begun_at: float = 0.0
    pool: Pool | None = None
    turn: int = 0
    deadline: int = 0
    #: Steps made beyond those asked for, since some work can't be left half way.
    ahead: int = 0

    @classmethod
    def starting_from(cls, terrain: Terrain, tour: Tour) -> Replica:
        length = terrain.length(tour.order)
        return cls(tour, length, tour.order.copy(), length)

    @property
    def order(self) -> Cities:
        if self.pool is None:
            return self.tour.order
        return self.pool.orders[self.pool.lengths.argmin()]

    def export(self) -> dict[str, Any]:
        return vars(self) | {"tour": list(self.tour), "pool": self.pool and list(self.pool)}

    @classmethod
    def restored(cls, data: dict[str, Any]) -> Replica:
        replica = cls(**data)
        replica.tour, replica.pool = Tour(*data["tour"]), data["pool"] and Pool(*data["pool"])
        return replica

    def recount(self, terrain: Terrain) -> None:
        self.length, self.record = terrain.length(self.tour.order), terrain.length(self.lowest)
        if self.pool is not None:
            self.pool.lengths[:] = [terrain.length(order) for order in self.pool.orders]

    def move_on(self, terrain: Terrain, coolness: float, stream: Streams, best: Cities) -> int:
        """Begin the next tour or phase, if one is due. Return the steps that this took."""
        tour, steps = None, 0
        if self.phase == GATHERING and self.tour.marks[WAITING] == 0:
            self.gathered.append(self.tour.order)
            size = len(self.gathered)
            is_hot = coolness < terrain.gathering_share
            if size < terrain.largest_pool and (is_hot or size < self.last_size):
                tour, steps = terrain.fresh_tour(stream, size)
            elif size == 1:
                self.phase, self.gathered = KICKING, []
            else:
                lengths = np.array([terrain.length(order) for order in self.gathered])
                self.pool, self.gathered = Pool.of(np.array(self.gathered), lengths), []
                self.phase, self.turn, self.deadline = CROSSING, 0, PATIENCE * size
                self.lowest, self.record, self.last_size = self.order.copy(), lengths.min(), size
        is_late = coolness > _LAST_CROSSING and self.phase != KICKING and self.last_size > 0
        if is_late or (self.phase == CROSSING and self.turn >= self.deadline):
            another_fits = 2 * coolness - self.begun_at < _LAST_CROSSING
            self.pool, self.gathered, self.begun_at = None, [], coolness
            if another_fits and not is_late and self.last_size >= _FULL_GROWN:
                self.phase, (tour, steps) = GATHERING, terrain.fresh_tour(stream, 0)
            else:
                self.phase, tour = KICKING, Tour.of(best)
        if tour is not None:
            self.tour, self.lowest = tour, tour.order.copy()
            self.length = self.record = terrain.length(tour.order)
        return steps

    def kick(
        self,
        terrain: Terrain,
        stream: Streams,
        moments: Floats,
        temperature: float,
        steps: int,
        stop_at: float,
    ) -> tuple[int, int]:
        """Descend, and once gathering is over, kick. Return the steps made and accepted."""
        made, accepted, self.length, self.record = take_steps(
            terrain.network, self.tour, self.lowest, stream, moments,
            self.length, self.record, temperature, steps, stop_at, self.phase == KICKING,
        )  # fmt: skip
        return made, accepted

    def cross(
        self, terrain: Terrain, stream: Streams, moments: Floats, shop: Workshop, steps: int
    ) -> tuple[int, int]:
        """Breed until the pool has a new shortest tour. Return the steps made and accepted."""
        assert self.pool is not None
        to_beat = self.record - TOLERANCE * terrain.network.unit
        made, accepted, self.turn, self.deadline = breed(
            terrain.network, self.pool, shop, stream, moments,
            self.turn, self.deadline, steps, to_beat,
        )  # fmt: skip
        if self.pool.lengths.min() < to_beat:
            self.lowest, self.record = self.order.copy(), self.pool.lengths.min()
        return made, accepted
