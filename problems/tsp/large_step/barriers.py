"""The matrix that the search sees, in which barred and forced legs don't blur the others."""

import math
from collections.abc import Callable

import numpy as np

from anneal.kernels import Floats
from problems.barriers import find_gap
from problems.tsp.large_step.work import Work, over_matrix
from problems.tsp.metrics import MATRIX, Distances

#: The lowest barrier is brought down to this many times the longest ordinary leg.
_BARRIER = 2.0**20
#: Above this many times a leg that every route must match, barriers keep little but their order.
_CEILING = 2.0**34
#: A typical leg is found from at most so many rows.
_SAMPLE = 128


def with_low_barriers(distances: Distances) -> Work[Distances]:
    """Return the distances for a search: the very same, unless some dwarf the others."""
    if distances.metric != MATRIX:
        return distances
    matrix = distances.table
    typical = _typical_shortest(matrix[:: 1 + len(matrix) // _SAMPLE])
    if (yield from _largest(matrix)) <= _BARRIER * typical:
        return distances
    sizes = yield from over_matrix(matrix, lambda rows: _least_of_each_size(matrix[rows]))
    if gap := find_gap([np.concatenate(sizes)], typical, _BARRIER):
        matrix = yield from _mapped(matrix, gap.close)
    if (largest := (yield from _largest(matrix))) > _CEILING * typical:
        ceiling = _CEILING * max(typical, (yield from _bottleneck(matrix)))
        if largest > ceiling:
            matrix = yield from _mapped(matrix, lambda part: _flattened(part, ceiling))
    return distances if matrix is distances.table else Distances(MATRIX, matrix)


def _mapped(matrix: Floats, change: Callable[[Floats], Floats]) -> Work[Floats]:
    changed = np.empty_like(matrix)
    yield from over_matrix(matrix, lambda rows: np.copyto(changed[rows], change(matrix[rows])))
    return changed


def _largest(matrix: Floats) -> Work[float]:
    sizes = yield from over_matrix(matrix, lambda rows: abs(matrix[rows]).max())
    return max(sizes, default=0.0)


def _least_of_each_size(lengths: Floats) -> Floats:
    """Return the smallest size for each power of two, which is all that a gap depends on."""
    sizes = abs(lengths).ravel()
    least = np.full(2**11, np.inf)
    np.minimum.at(least, sizes.view(np.int64) >> 52, sizes)
    return least[least < np.inf]


def _sizes(lengths: Floats) -> Floats:
    """A leg of no length says nothing of scale, so it counts as missing."""
    return np.where(lengths == 0, np.inf, abs(lengths))


def _typical_shortest(rows: Floats) -> float:
    shortest = np.sort(_sizes(rows).min(axis=1, initial=np.inf))
    shortest = shortest[shortest < np.inf]
    return float(shortest[(len(shortest) - 1) // 4]) if len(shortest) else math.inf


def _bottleneck(matrix: Floats) -> Work[float]:
    """Return the longest leg of a shortest spanning tree, grown as Prim does."""
    nearest, is_outside = np.full(len(matrix), np.inf), np.ones(len(matrix), np.bool_)
    city, longest = 0, 0.0
    for _ in range(len(matrix) - 1):
        is_outside[city] = False
        nearest = np.minimum(nearest, np.minimum(_sizes(matrix[city]), _sizes(matrix[:, city])))
        city = np.flatnonzero(is_outside)[nearest[is_outside].argmin()]
        if nearest[city] < np.inf:
            longest = max(longest, nearest[city])
        yield 1
    return longest


def _flattened(lengths: Floats, ceiling: float) -> Floats:
    """Let sizes above the ceiling grow only as their logarithm."""
    # A float's exponent and fraction make a rough log2 that is the same on every machine.
    fraction, exponent = np.frexp(np.maximum(abs(lengths) / ceiling, 1))
    limits = ceiling * (1 + (exponent + 2 * fraction - 2) / 8)
    return np.clip(lengths, -limits, limits)
