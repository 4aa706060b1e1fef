"""A search among partial colourings, which learns which vertices are hard to place."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from anneal.native import jit, load_rng, store_rng
from problems.coloring.construct import FREE
from problems.coloring.graph import Integers
from problems.coloring.kernels.walk import Walk

if TYPE_CHECKING:
    from problems.coloring.model import Coloring

#: The entries of the queue's `ends`: how many vertices have left it, and how many have joined.
_LEFT, _JOINED = range(2)


class Evictor(Walk):
    """A waiting vertex takes the colour whose neighbours weigh least, and they wait in its place.

    Each eviction makes a vertex heavier, so hard vertices come to stay while easy ones make way.
    There is never a conflict, and no colouring to report until nobody waits.
    """

    def __init__(self, problem: Coloring, start: Integers, stream: np.ndarray) -> None:
        super().__init__(problem, start, stream)
        #: A vertex that waits has the colour k.
        self._colours = start.astype(np.uint32)
        self._colours[problem.one_end_of_each_conflict(start)] = self.k
        waiting = np.flatnonzero(self._colours == self.k)
        self._queue = np.zeros(problem.n, np.uint32)
        self._queue[: len(waiting)] = waiting
        self._ends = np.array([0, len(waiting)])
        self._weights = np.where(self.given == FREE, 1, math.inf).astype(np.float32)
        self._costs = np.zeros(self.k + 1, np.float32)
        self.arrays = (self._colours, self._queue, self._ends, self._weights)

    def best(self) -> tuple[float, Integers]:
        return (0 if self._ends[_LEFT] == self._ends[_JOINED] else math.inf), self._colours

    def advance(self, steps: int, stop_at: float) -> int:
        graph = self.graph
        made = _evict(
            graph.offsets, graph.neighbours, *self.arrays, self._costs, self.stream, steps
        )
        return made if self.best()[0] <= stop_at else steps


@jit
def _evict(
    offsets: Integers,
    neighbours: Integers,
    colours: Integers,
    queue: Integers,
    ends: Integers,
    weights: np.ndarray,
    costs: np.ndarray,
    stream: np.ndarray,
    steps: int,
) -> int:
    rng, k, made = load_rng(stream), len(costs) - 1, 0
    while made < steps and ends[_LEFT] < ends[_JOINED]:
        made += 1
        vertex = queue[ends[_LEFT] % len(queue)]
        first, last = np.uint64(offsets[vertex]), np.uint64(offsets[vertex + 1])
        for arc in range(first, last):
            costs[colours[neighbours[arc]]] += weights[neighbours[arc]]
        chosen, lowest = k, math.inf
        for colour in range(k):
            # A little noise breaks ties and cycles.
            cost, costs[colour] = (costs[colour] + 0.1) * (1 + 0.1 * rng.random()), 0
            if cost < lowest:
                chosen, lowest = colour, cost
        if chosen == k:
            continue  # Its neighbours were given every colour, so it waits for ever.
        colours[vertex] = chosen
        ends[_LEFT] += 1
        for arc in range(first, last):
            other = neighbours[arc]
            if colours[other] == chosen:
                colours[other], queue[ends[_JOINED] % len(queue)] = k, other
                ends[_JOINED] += 1
                weights[other] += 1
    store_rng(rng, stream)
    return made
