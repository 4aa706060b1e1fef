"""The matrix that the search sees, in which barred and forced legs don't blur the others."""

import math

import numpy as np

from anneal.kernels import Floats
from problems.barriers import find_gap
from problems.tsp.large_step.neighbours import row_blocks
from problems.tsp.metrics import MATRIX, Distances

#: The lowest barrier is brought down to this many times the longest ordinary leg.
_BARRIER = 2.0**20
#: Above this many times a leg that every route must match, barriers keep little but their order.
_CEILING = 2.0**34


def with_low_barriers(distances: Distances) -> Distances:
    """Return the distances for a search: the very same, unless some dwarf the others."""
    if distances.metric != MATRIX:
        return distances
    matrix = distances.table
    typical = _typical_shortest(_parts(matrix))
    if _largest(matrix) <= _BARRIER * typical:
        return distances
    if gap := find_gap(_parts(matrix), typical, _BARRIER):
        matrix = matrix.copy()
        for part in _parts(matrix):
            part[:] = gap.close(part)
    if _largest(matrix) > _CEILING * typical:
        matrix = _flattened(matrix, _CEILING * max(typical, _bottleneck(matrix)))
    return distances if matrix is distances.table else Distances(MATRIX, matrix)


def _parts(matrix: Floats) -> list[Floats]:
    return [matrix[rows[0] : rows[-1] + 1] for rows in row_blocks(len(matrix)) if len(rows)]


def _largest(matrix: Floats) -> float:
    return max(matrix.max(initial=0), -matrix.min(initial=0))


def _sizes(lengths: Floats) -> Floats:
    """A leg of no length says nothing of scale, so it counts as missing."""
    return np.where(lengths == 0, np.inf, abs(lengths))


def _typical_shortest(parts: list[Floats]) -> float:
    shortest = [size for part in parts for size in _sizes(part).min(axis=1) if size < math.inf]
    return float(np.quantile(shortest, 0.25, method="lower")) if shortest else math.inf


def _bottleneck(matrix: Floats) -> float:
    """Return the longest leg of a shortest spanning tree, grown as Prim does."""
    nearest, is_outside = np.full(len(matrix), np.inf), np.ones(len(matrix), np.bool_)
    city, longest = 0, 0.0
    for _ in range(len(matrix) - 1):
        is_outside[city] = False
        nearest = np.minimum(nearest, np.minimum(_sizes(matrix[city]), _sizes(matrix[:, city])))
        city = np.flatnonzero(is_outside)[nearest[is_outside].argmin()]
        if nearest[city] < np.inf:
            longest = max(longest, nearest[city])
    return longest


def _flattened(matrix: Floats, ceiling: float) -> Floats:
    """Let sizes above the ceiling grow only as their logarithm."""
    if _largest(matrix) <= ceiling:
        return matrix
    matrix = matrix.copy()
    for part in _parts(matrix):
        # A float's exponent and fraction make a rough log2 that is the same on every machine.
        fraction, exponent = np.frexp(np.maximum(abs(part) / ceiling, 1))
        limits = ceiling * (1 + (exponent + 2 * fraction - 2) / 8)
        np.clip(part, -limits, limits, out=part)
    return matrix
