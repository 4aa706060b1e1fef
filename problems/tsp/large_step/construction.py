"""Tours to start from."""

import numpy as np

from anneal.native import Streams, jit, load_rng, store_rng
from problems.tsp.large_step.bounds import by_cost, grow_forest
from problems.tsp.large_step.neighbours import (
    edges_between,
    first_partners,
    is_searched_in_space,
    neighbour_lists,
)
from problems.tsp.large_step.work import EDGES_A_STEP, Work
from problems.tsp.metrics import MATRIX, Cities, Distances, full_matrix

#: A round of a greedy tour tries edges to so many nearest cities. It leaves a fifth of the ends
#: or so, unless all have the same nearest.
_GREEDY_WIDTH, _GREEDY_ROUNDS = 5, 12


def rough_tour(distances: Distances) -> Cities:
    """Follow the curve, if the cities are numbered along it, or else go on to the nearest."""
    tour = np.arange(len(distances.table))
    if not is_searched_in_space(distances):
        matrix, surcharges = full_matrix(distances), np.zeros(len(tour))
        for place in range(1, len(tour)):
            surcharges[tour[place - 1]] = np.inf
            tour[place] = (matrix[tour[place - 1]] + surcharges).argmin()
    return tour


def greedy_tour(distances: Distances, lists: Cities, unit: float) -> Work[Cities]:
    """Take the shortest edges that fit: from the lists, then among the ends that these leave."""
    n = len(lists)
    ends, among, tails, heads = np.arange(n), distances, lists[:0, 0], lists[:0, 0]
    for _ in range(_GREEDY_ROUNDS):
        near = lists[:, :_GREEDY_WIDTH]
        edges = edges_between(among, np.arange(len(near)).repeat(near.shape[1]), near.ravel())
        yield near.size / EDGES_A_STEP / 2
        order = by_cost(edges.lengths, unit)
        tails = np.append(tails, ends[edges.tails[order]])
        heads = np.append(heads, ends[edges.heads[order]])
        yield near.size / EDGES_A_STEP / 2
        taken = grow_forest(tails, heads, n, 2) == np.arange(len(tails))
        tails, heads = tails[taken], heads[taken]
        ends = np.flatnonzero(np.bincount(np.append(tails, heads), minlength=n) < 2)
        yield len(taken) / EDGES_A_STEP / 2
        if len(ends) == 2:
            tails, heads = np.append(tails, ends[0]), np.append(heads, ends[1])
            break
        table = distances.table[np.ix_(ends, ends) if distances.metric == MATRIX else ends]
        among = distances._replace(table=table)
        lists = yield from neighbour_lists(among, 0)
    return walking_tour(first_partners(tails, heads, n, 2), np.zeros(4, np.uint64), 0.0)


def walking_tour(choices: Cities, stream: Streams, skip_chance: float) -> Cities:
    """Go on from each city to the first of its choices, but skip one by `skip_chance`."""
    tour, frontier, visited = np.zeros((3, len(choices)), np.int64)
    seen_at = np.full(len(choices), -1)
    _walk(np.ascontiguousarray(choices), stream, skip_chance, tour, frontier, visited, seen_at)
    return tour


@jit
def _walk(
    choices: Cities,
    stream: Streams,
    skip_chance: float,
    tour: Cities,
    frontier: Cities,
    visited: Cities,
    seen_at: Cities,
) -> None:
    """Where every choice has been visited, search outward through their choices."""
    unvisited, found, rng = 0, -1, load_rng(stream)
    for place in range(len(tour)):
        while found < 0:
            found, unvisited = -1 if visited[unvisited] else unvisited, unvisited + 1
        tour[place] = frontier[0] = found
        visited[found], seen_at[found], found, head, size = 1, place, -1, 0, 1
        while (found < 0) & (head < size):
            for slot in range(choices.shape[1]):
                city = choices[frontier[head], slot]
                if not visited[city] and rng.random() >= skip_chance:
                    found = city
                    break
                if seen_at[city] != place:
                    frontier[size], seen_at[city], size = city, place, size + 1
            head += 1
    store_rng(rng, stream)
