"""What the search knows of a problem: the cost of any leg, and each city's candidates.

The search sees only closed tours. An open path gets a dummy city between its ends.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.native import inline
from problems.tsp.large_step.work import Work, in_blocks
from problems.tsp.metrics import MATRIX, Cities, Distances, distance, leg_lengths

if TYPE_CHECKING:
    from problems.tsp.large_step.candidates import CandidateSets
    from problems.tsp.model import TSP

#: The two ways to take a leg between a city and another: out of the first, or into it.
OUT, IN = 0, 1


class Network(NamedTuple):
    """Arrays are indexed by way, then by city."""

    distances: Distances
    potentials: Floats
    #: The length of a leg to the dummy city: 0, or -inf at a fixed end, so that no move cuts it.
    dummy_lengths: Floats
    #: The cities that a move may join a city to, and the costs of those legs, cheapest first.
    #: With symmetric distances, these have only the way out.
    candidates: Cities
    costs: Floats
    one_way: bool
    #: A typical difference between the lengths of rival legs.
    unit: float

    @classmethod
    def empty(cls) -> Network:
        """Return one without cities, on which to rehearse a call."""
        table, costs = np.zeros((2, 0)), np.zeros((1, 0, 1))
        return cls(
            Distances(MATRIX, table), table, table, costs.astype(np.uint32), costs, False, 1.0
        )


@inline
def cost(network: Network, way: int, a: Any, b: Any) -> float:
    """Return the length of a leg out of or into `a`, with the potentials of its ends."""
    if way == IN:
        a, b = b, a
    dummy = len(network.distances.table)
    if max(a, b) < dummy:
        length = distance(network.distances, a, b)
    else:
        length = network.dummy_lengths[OUT, a] + network.dummy_lengths[IN, b]
    return length + network.potentials[OUT, a] + network.potentials[IN, b]


def build_network(problem: TSP, sets: CandidateSets) -> Work[Network]:
    ways, n, width = sets.candidates.shape
    potentials, dummies = sets.potentials, int(not problem.closed)
    # The dummy city is a candidate of every city, and has none of its own.
    candidates = np.full((ways, n + dummies, width + dummies), n, np.uint32)
    costs = np.full(candidates.shape, np.inf)
    costs[:, :n, width:] = potentials[:ways, :, None]

    def fill(rows: slice) -> None:
        own = np.arange(rows.start, rows.stop).repeat(width)
        for way, listed in enumerate(sets.candidates[:, rows]):
            a, b = (own, listed.ravel()) if way == OUT else (listed.ravel(), own)
            legs = leg_lengths(sets.distances, a, b) + potentials[OUT][a] + potentials[IN][b]
            legs[a == b] = np.inf
            cities, prices = candidates[way, rows], costs[way, rows]
            cities[:, :width], prices[:, :width] = listed, legs.reshape(listed.shape)
            order = np.argsort(prices, kind="stable")
            order += np.arange(0, order.size, order.shape[1])[:, None]
            cities[:], prices[:] = cities.take(order), prices.take(order)

    yield from in_blocks(n, 8 * width, fill, passes=3)
    dummy_lengths = np.zeros((2, n + 1))
    for way, city in ((IN, problem.first_city), (OUT, problem.last_city)):
        if city >= 0 and dummies:
            dummy_lengths[way if ways == 2 else slice(None), city] = -np.inf
    potentials = np.hstack((potentials, np.zeros((2, dummies))))
    return Network(
        sets.distances, potentials, dummy_lengths, candidates, costs, ways == 2, sets.unit
    )
