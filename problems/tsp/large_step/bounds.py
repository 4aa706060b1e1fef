"""Potentials from lower bounds, which tell the likely edges from the merely short.

Adding a potential to every edge at a city changes all tours alike. They are chosen so that a
relaxed tour, which is quick to find, comes as near to a real one as it can.
"""

import math

import numpy as np
from numpy.typing import NDArray

from anneal.kernels import Floats
from anneal.native import jit
from problems.tsp.large_step.neighbours import Edges
from problems.tsp.large_step.work import EDGES_A_STEP, ENTRIES_A_STEP, Work, over_matrix
from problems.tsp.metrics import Cities
from problems.tsp.tuning import ROUND_STEPS

#: In units, how far an assignment's potentials may be out.
AUCTION_INCREMENT = 2.0**-8
#: For each city: the most bids in one auction, and the usual number in all of them.
_MOST_BIDS, _USUAL_BIDS = 100, 40
#: A piece of an auction reads about so many entries.
_PIECE = 2**21
#: What a forest keeps of each city. Its room is for further edges.
_PARENT, _JOINED_AT, _SIZE, _ROOM = range(4)


def unit_length(lengths: Floats, shortest: Floats, ordinary: float) -> float:
    """Return a power of two near the typical excess of a leg over the shortest of its rivals.

    `ordinary` is the size of a leg that is neither barred nor forced.
    """
    excesses = (lengths - shortest)[lengths > shortest]
    # Most legs may have a huge length that stands for "no road".
    real = excesses[excesses < 2**16 * ordinary]
    return math.ldexp(1, math.frexp(median(real if len(real) else excesses, 1.0))[1])


def median(values: Floats, default: float) -> float:
    """NumPy's own imports a module on first use, which takes longer than a short run."""
    return float(np.sort(values)[len(values) // 2]) if len(values) else default


def by_cost(costs: Floats, unit: float) -> NDArray[np.int64]:
    """Return the order of rising cost. Ties go by index, so it is the same on every machine."""
    bits = len(costs).bit_length()
    levels = np.minimum((costs - costs.min()) / unit * 1024, 2.0 ** (62 - bits)).astype(np.int64)
    return np.sort(levels << bits | np.arange(len(costs))) & (2**bits - 1)


def grow_forest(tails: Cities, heads: Cities, n: int, most_degree: int) -> Cities:
    """Take each edge in turn unless it closes a cycle or overloads a city, as Kruskal does.

    Return for each edge the one that connected its ends: itself if it was taken, and -1 if a city
    was overloaded.
    """
    joined_by, cities = np.full(len(tails), -1), np.empty((n, 4), np.int32)
    cities[:] = 0, len(tails), 1, most_degree
    _grow(tails, heads, joined_by, cities)
    return joined_by


@jit
def _grow(tails: Cities, heads: Cities, joined_by: Cities, cities: Cities) -> None:
    for edge in range(len(tails)):
        a, b, last = tails[edge], heads[edge], edge
        if (cities[a, _ROOM] == 0) | (cities[b, _ROOM] == 0):
            continue
        while a != b:
            if cities[a, _JOINED_AT] > cities[b, _JOINED_AT]:
                a, b = b, a
            if cities[a, _JOINED_AT] > edge:  # Both are roots.
                if cities[a, _SIZE] > cities[b, _SIZE]:
                    a, b = b, a
                cities[a, _PARENT], cities[a, _JOINED_AT] = b, edge
                cities[b, _SIZE] += cities[a, _SIZE]
                cities[tails[edge], _ROOM] -= 1
                cities[heads[edge], _ROOM] -= 1
            last, a = cities[a, _JOINED_AT], cities[a, _PARENT]
        joined_by[edge] = last


def tree_potentials(edges: Edges, n: int, unit: float, rounds: int) -> Work[Floats]:
    """Return potentials under which the shortest spanning tree is nearly a tour (Held, Karp)."""
    best = potentials = drift = np.zeros(n)
    highest = -math.inf
    for step in unit * np.geomspace(min(0.25, (rounds + 1) / 400), 0.004, rounds):
        order = by_cost(_costs(edges, potentials), unit)
        tails, heads = edges.tails[order], edges.heads[order]
        taken = grow_forest(tails, heads, n, n) == np.arange(len(order))
        # A tree is one edge short of a tour: add the dearest of the leaves' second edges.
        second, spare = np.full(n, len(order)), np.flatnonzero(~taken)
        np.minimum.at(second, tails[spare], spare)
        np.minimum.at(second, heads[spare], spare)
        excess = np.bincount(np.append(tails[taken], heads[taken]), minlength=n) - 2
        extra = second[(excess < 0) & (second < len(order))].max(initial=0)
        excess[[tails[extra], heads[extra]]] += 1
        taken[extra] = True
        bound = edges.lengths[order[taken]].sum() + (potentials * excess).sum()
        if bound > highest:
            best, highest = potentials, bound
        if not excess.any():
            break
        drift = 0.3 * drift + 0.7 * excess
        potentials = on_grid(potentials + step * drift, unit)
        yield ROUND_STEPS + len(order) / EDGES_A_STEP
    return best


def tree_nearness(edges: Edges, potentials: Floats, unit: float) -> Floats:
    """Return Helsgaun's alpha: how much dearer the shortest tree gets if it must hold an edge."""
    costs = _costs(edges, potentials)
    order = by_cost(costs, unit)
    n = len(potentials)
    displaced = order[grow_forest(edges.tails[order], edges.heads[order], n, n)]
    costs[order] -= costs[displaced]
    return costs


def assignment(matrix: Floats, unit: float, steps: float) -> Work[tuple[Cities, Floats]]:
    """Give each city its own predecessor at nearly the least cost, and return their prices too.

    Each auction has a finer increment than the last. If `steps` won't pay for all, there is one,
    which may leave some cities with -1.
    """
    n = len(matrix)
    prices, bids = np.zeros(n), min(_MOST_BIDS * n, steps * ENTRIES_A_STEP / n)
    increments = AUCTION_INCREMENT * 4.0 ** np.arange(7, -1, -1)
    if bids < _USUAL_BIDS * n:
        increments = increments[[-3]]
        lowest = yield from over_matrix(matrix, lambda rows: _lowest_in_columns(matrix, rows))
        prices -= np.min(lowest, axis=0)
    for least in unit * increments:
        owners, waiting, count, left = np.full(n, -1), np.arange(n), n, int(bids)
        while count and left:
            count, made = _bid(
                matrix, prices, owners, waiting, count, least, min(left, _PIECE // n)
            )
            left -= made
            yield made * n / ENTRIES_A_STEP
    return owners, on_grid(prices, unit)


def _lowest_in_columns(matrix: Floats, rows: slice) -> Floats:
    lengths = matrix[rows].copy()
    np.fill_diagonal(lengths[:, rows], np.inf)
    return lengths.min(axis=0)


@jit
def _bid(
    matrix: Floats,
    prices: Floats,
    owners: Cities,
    waiting: Cities,
    count: int,
    least: float,
    bids: int,
) -> tuple[int, int]:
    """Let cities outbid each other for successors, by at least `least`, as Bertsekas does.

    Return how many still wait, and the bids made.
    """
    made = 0
    while count and made < bids:
        bidder, choice, lowest, second = waiting[count - 1], 0, math.inf, math.inf
        for city in range(len(matrix)):
            price = matrix[bidder, city] + prices[city]
            if price < second and city != bidder:
                second = price
                if price < lowest:
                    choice, lowest, second = city, price, lowest
        prices[choice] += min(second - lowest, 1024 * least) + least
        waiting[count - 1], owners[choice] = owners[choice], bidder
        count, made = count - (waiting[count - 1] < 0), made + 1
    return count, made


def _costs(edges: Edges, potentials: Floats) -> Floats:
    return edges.lengths + potentials[edges.tails] + potentials[edges.heads]


def on_grid(potentials: Floats, unit: float) -> Floats:
    """Round to few binary digits, so that sums of whole distances stay exact."""
    return np.rint(potentials / unit * 1024) / 1024 * unit
