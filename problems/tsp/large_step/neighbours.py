"""A sparse graph that holds nearly every edge of a good tour."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from anneal.kernels import Floats
from problems.tsp.large_step.boxes import neighbours_in_space
from problems.tsp.large_step.work import ENTRIES_A_STEP, Work, in_blocks, over_matrix
from problems.tsp.metrics import MATRIX, Cities, Distances, full_matrix, leg_lengths
from problems.tsp.tuning import DIRECTIONS, NEAREST, SLOPES

#: Up to here, looking at every pair is quick, and takes less compiling than a search of space.
_FEW_CITIES = 300
#: The fractions in its multiples by squares are as good as random.
_GOLDEN = 0.6180339887498949


class Edges(NamedTuple):
    tails: Cities
    heads: Cities
    lengths: Floats


def is_searched_in_space(distances: Distances) -> bool:
    """If so, the cities should be numbered in the curve's order."""
    return distances.metric != MATRIX and len(distances.table) > _FEW_CITIES


def neighbour_lists(distances: Distances, steps: float) -> Work[Cities]:
    """List each city's nearest, then others all round it, which link up clusters.

    The city itself fills a gap in its list. In a matrix, `steps` limit the directions tried.
    """
    if is_searched_in_space(distances):
        return (yield from neighbours_in_space(distances.table))
    matrix, n = full_matrix(distances), len(distances.table)
    nearest = yield from cheapest_in_rows(matrix, NEAREST)
    directions = int(min(DIRECTIONS - 1, steps * ENTRIES_A_STEP / (2 * n * n)))
    if not directions:
        return nearest
    parts = yield from in_blocks(n, 4 * n, lambda rows: _around(matrix, rows, nearest, directions))
    around, own = np.vstack(parts), np.arange(n)[:, None]
    is_new = (around != own) & (around[:, :, None] != nearest[:, None]).all(axis=2)
    order = np.argsort(~is_new, kind="stable")[:, : is_new.sum(axis=1).max()]
    return np.hstack((nearest, np.take_along_axis(np.where(is_new, around, own), order, axis=1)))


def wider_lists(distances: Distances, lists: Cities) -> Work[Cities]:
    """Add neighbours in more directions, which rows of cities and far clusters need."""
    if is_searched_in_space(distances):
        for slope in SLOPES:
            turned = yield from neighbours_in_space(distances.table, slope)
            lists = np.hstack((lists, turned[:, NEAREST:]))
    return lists


def _around(matrix: Floats, rows: slice, nearest: Cities, directions: int) -> Cities:
    lengths, front = matrix[rows].copy(), nearest[rows, 0]
    own, cities = np.arange(len(lengths)), np.arange(rows.start, rows.stop)
    lengths[own, cities] = np.inf
    found = np.empty((len(lengths), directions), np.int64)
    for direction in range(directions):
        # Rule out what lies behind the last: in the plane, within 50 degrees of it.
        behind = matrix[front]
        behind += 0.625 * matrix[cities, front, None]
        np.subtract(lengths, behind, out=behind)
        np.maximum(lengths, np.copysign(np.inf, behind, out=behind), out=lengths)
        lengths[own, front] = np.inf
        front = lengths.argmin(axis=1)
        found[:, direction] = np.where(lengths[own, front] < np.inf, front, cities)
    return found


def edges_between(distances: Distances, tails: Cities, heads: Cities) -> Edges:
    """Return the edges between pairs of cities, without loops, repeats or direction."""
    keys = np.minimum(tails, heads).astype(np.int64) << 32 | np.maximum(tails, heads)
    keys = np.sort(keys[tails != heads])
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    tails, heads = keys >> 32, keys & (2**32 - 1)
    return Edges(tails, heads, leg_lengths(distances, tails, heads))


def first_partners(tails: Cities, heads: Cities, n: int, count: int) -> Cities:
    """List each city's partners, in the order of the edges."""
    ends, partners = (np.column_stack(pair).ravel() for pair in ((tails, heads), (heads, tails)))
    listed = partners[np.sort(ends << 32 | np.arange(len(ends))) & (2**32 - 1)]
    starts = np.append(0, np.bincount(ends, minlength=n).cumsum())
    ranks = starts[:-1, None] + np.arange(min(count, n - 1))
    return np.where(
        ranks < starts[1:, None], listed.take(ranks, mode="clip"), np.arange(n)[:, None]
    )


def cheapest_in_rows(
    matrix: Floats, count: int, surcharges: Floats | float = 0.0, blur: float = 0.0
) -> Work[Cities]:
    """Return each row's cheapest columns off the diagonal, in order.

    Costs within `blur` of each other go in random order, lest all rows choose the same columns.
    """
    n = len(matrix)
    found = np.empty((n, min(count, n - 1)), np.int64)
    noise = sliding_window_view(blur * (np.arange(2 * n) ** 2 * _GOLDEN % 1), n)

    def choose(rows: slice) -> None:
        costs = np.add(matrix[rows], surcharges, order="C")
        if blur:
            costs += noise[rows]
        own = np.arange(len(costs))
        costs[own, own + rows.start] = np.inf
        for rank in range(found.shape[1]):
            found[rows, rank] = columns = costs.argmin(axis=1)
            costs[own, columns] = np.inf

    yield from over_matrix(matrix, choose)
    return found
