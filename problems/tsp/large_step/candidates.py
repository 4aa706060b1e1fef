"""Which legs are worth trying: a first choice that is quick, and a better one (Helsgaun, 2000)."""

from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats
from problems.tsp import tuning
from problems.tsp.large_step import bounds, construction, neighbours
from problems.tsp.large_step.network import IN, OUT
from problems.tsp.large_step.work import EDGES_A_STEP, ENTRIES_A_STEP, Work, over_matrix
from problems.tsp.metrics import MATRIX, Cities, Distances, leg_lengths
from problems.tsp.tuning import CANDIDATES, NEAREST, ROAD_LIKE

#: The scale of the lengths is judged from about so many cities, or rows of a matrix.
_SAMPLE, _SAMPLE_ROWS = 2000, 128
#: The sets for a one-way matrix's means take about as long as reading it so many times.
_PASSES_FOR_MEANS = 8


class CandidateSets(NamedTuple):
    distances: Distances
    #: By way and city.
    potentials: Floats
    #: By way and city, the likeliest first. The city itself fills a gap in its list. Symmetric
    #: distances have one way.
    candidates: Cities
    tour: Cities
    #: A power of two near the typical difference between the lengths of rival legs.
    unit: float
    #: The mean excess of a likely leg over the best choice, which sets the temperatures.
    slack: float
    #: For one-way distances: the sets for the means of the two directions.
    means: "CandidateSets | None" = None
    #: One-way distances are nearly symmetric, as on roads.
    is_road_like: bool = False


def no_sets(distances: Distances, symmetric: bool) -> CandidateSets:
    """Return a rough tour and one candidate each, for when there is no choice or no time."""
    n = len(distances.table)
    others = np.tile(np.arange(n)[::-1, None], (1 if symmetric else 2, 1, 1))
    unit = bounds.unit_length(abs(distances.table[:2]), np.zeros(1), 0.0)
    tour = construction.rough_tour(distances)
    return CandidateSets(distances, np.zeros((2, n)), others, tour, unit, unit)


def first_sets(distances: Distances, symmetric: bool, steps: float) -> Work[CandidateSets]:
    """`steps` is about what each of its optional parts may take."""
    if len(distances.table) < 3:
        return no_sets(distances, symmetric)
    if symmetric:
        return (yield from _by_nearness(distances, steps))
    # Draw on two relaxations: an assignment knows of direction, and a tree of clusters.
    matrix = distances.table
    directed = yield from _by_assignment(matrix, steps)
    if steps * ENTRIES_A_STEP < _PASSES_FOR_MEANS * matrix.size and not directed.is_road_like:
        return directed
    means = np.empty_like(matrix)
    yield from over_matrix(
        matrix, lambda rows: np.divide(matrix[rows] + matrix.T[rows], 2, out=means[rows])
    )
    return _merged(directed, (yield from _by_nearness(Distances(MATRIX, means), steps)))


def better_sets(sets: CandidateSets, steps: float) -> Work[CandidateSets]:
    """Choose by alpha-nearness, if `steps` are enough to find potentials."""
    if sets.means:
        means = yield from better_sets(sets.means, steps)
        return sets if means is sets.means else _merged(sets, means)
    lists, tour, unit, n = sets.candidates[OUT], sets.tour, sets.unit, len(sets.tour)
    a_round = tuning.ROUND_STEPS + 6 * n / EDGES_A_STEP
    rounds = int(min(tuning.MOST_ASCENT_ROUNDS, 4 * n, min(steps, tuning.ASCENT_STEPS) / a_round))
    if rounds < tuning.FEWEST_ASCENT_ROUNDS or n < 4 or len(sets.candidates) > 1:
        return sets
    lists = yield from neighbours.wider_lists(sets.distances, lists)
    # With a tour in it the graph is connected, and the bound can't rise for ever.
    tails = np.append(np.arange(n).repeat(lists.shape[1]), tour)
    edges = neighbours.edges_between(sets.distances, tails, np.append(lists, np.roll(tour, 1)))
    yield a_round
    potentials = yield from bounds.tree_potentials(edges, n, unit, rounds)
    nearness = bounds.tree_nearness(edges, potentials, unit)
    yield a_round
    order = bounds.by_cost(edges.lengths, unit)
    order = order[bounds.by_cost(nearness[order], unit)]
    yield a_round
    candidates = neighbours.first_partners(edges.tails[order], edges.heads[order], n, CANDIDATES)
    yield a_round
    return sets._replace(potentials=np.array([potentials] * 2), candidates=candidates[None])


def _by_nearness(distances: Distances, steps: float) -> Work[CandidateSets]:
    n = len(distances.table)
    lists = yield from neighbours.neighbour_lists(distances, steps)
    sample = np.arange(0, n, 1 + n // _SAMPLE)
    near = lists[sample, :NEAREST]
    lengths = leg_lengths(distances, sample.repeat(near.shape[1]), near.ravel()).reshape(near.shape)
    shortest = lengths[:, :1]
    # A forced leg is hugely negative.
    ordinary = shortest.max() if shortest.max() > 0 else -shortest.min()
    unit = bounds.unit_length(lengths, shortest, ordinary)
    # A tour takes about the two nearest, so the others' excess is over the second.
    slack = _slack(lengths[:, 1:] - lengths[:, 1:2], 4 * len(sample), unit)
    tour = yield from construction.greedy_tour(distances, lists, unit)
    return CandidateSets(distances, np.zeros((2, n)), lists[None], tour, unit, slack)


def _merged(directed: CandidateSets, means: CandidateSets) -> CandidateSets:
    n = len(directed.tour)
    half = min(CANDIDATES // 2, n - 1)
    both = np.concatenate(
        [directed.candidates[..., :half], means.candidates[[0, 0], :, :half]], axis=2
    )
    is_repeat = np.tril(both[..., :, None] == both[..., None, :], -1).any(axis=3)
    candidates = np.where(is_repeat, np.arange(n)[:, None], both)
    return directed._replace(candidates=candidates, means=means)


def _by_assignment(matrix: Floats, steps: float) -> Work[CandidateSets]:
    n = len(matrix)
    sample = np.arange(0, n, 1 + n // _SAMPLE_ROWS)
    lengths = matrix[sample]
    lengths[np.arange(len(sample)), sample] = np.inf
    lengths = np.sort(lengths)[:, : min(CANDIDATES, n - 1)]
    # A city may have only barred legs out of it, as the last of a path does.
    sizes = abs(lengths[lengths[:, 0] != 0, 0])
    unit = bounds.unit_length(lengths, lengths[:, :1], bounds.median(sizes, 0.0))
    predecessors, arriving = yield from bounds.assignment(matrix, unit, steps)
    cities, blur = np.arange(n), 16 * bounds.AUCTION_INCREMENT * unit
    successors = np.full(n + 1, -1)
    successors[predecessors] = cities
    onward = yield from _assigned_first(matrix, successors[:n], arriving, blur)
    leaving = bounds.on_grid(-(matrix[cities, onward[:, 0]] + arriving[onward[:, 0]]), unit)
    backward = yield from _assigned_first(matrix.T, predecessors, leaving, blur)
    potentials, candidates = np.array([leaving, arriving]), np.array([onward, backward])
    tour = construction.walking_tour(candidates[OUT], np.zeros(4, np.uint64), 0.0)
    reduced = np.take_along_axis(matrix, candidates[OUT], axis=1)
    reduced += potentials[OUT, :, None] + potentials[IN, candidates[OUT]]
    # The more symmetric the distances, the more cities an assignment sends there and back.
    is_road_like = bool(np.mean(onward[onward[:, 0], 0] == cities) > ROAD_LIKE)
    slack, distances = _slack(reduced, 4 * n, unit), Distances(MATRIX, matrix)
    return CandidateSets(distances, potentials, candidates, tour, unit, slack, None, is_road_like)


def _assigned_first(
    rows: Floats, assigned: Cities, surcharges: Floats, blur: float
) -> Work[Cities]:
    """Return each row's cheapest columns, after the one that is assigned to it, if any is."""
    cheapest = yield from neighbours.cheapest_in_rows(rows, CANDIDATES, surcharges, blur)
    is_listed = cheapest == assigned[:, None]
    is_missing = ~is_listed.any(axis=1) & (assigned >= 0)
    cheapest[is_missing, 0] = assigned[is_missing]
    return np.take_along_axis(cheapest, np.argsort(~is_listed, kind="stable"), 1)


def _slack(excesses: Floats, count: int, unit: float) -> float:
    """Return the mean of the lowest excesses, which neither ties nor huge legs may sway."""
    return float(np.clip(np.sort(excesses, axis=None)[:count], unit / 64, 4 * unit).mean())
