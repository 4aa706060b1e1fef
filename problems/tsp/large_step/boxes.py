"""Neighbours in space, from a tree of boxes round runs of points that are in the curve's order."""

import math

import numpy as np

from anneal.kernels import Floats
from anneal.native import borrow, inline, jit
from problems.tsp.large_step.curve import widest_first
from problems.tsp.large_step.work import Work, in_blocks
from problems.tsp.metrics import Cities
from problems.tsp.tuning import NEAREST

_LEAF, _QUADRANTS = 8, 4
#: A search for one point is like reading a row of so many entries so many times.
_WIDTH, _PASSES = 64, 16


def neighbours_in_space(table: Floats, slope: float = 0.0) -> Work[Cities]:
    """List each city's nearest, then the nearest in each quadrant that has none of those.

    The quadrants lie in the plane of the widest axes, and are turned by a `slope`.
    """
    x, y, z = axes = widest_first(table)
    if slope:
        axes = np.array([x + slope * y, y - slope * x, z * math.sqrt(1 + slope * slope)])
    # Many cities in one place would hide all others, so the first stands for the rest.
    is_first = np.append(True, (axes[:, 1:] != axes[:, :-1]).any(axis=0))
    places = np.flatnonzero(is_first)
    axes = axes[:, places]
    points, boxes = np.ascontiguousarray(axes.T), _boxes(axes)
    found = np.empty((len(points), NEAREST + _QUADRANTS), np.int64)
    scratch = np.empty(found.shape[1]), np.empty(64, np.int64)
    yield from in_blocks(
        len(points),
        _WIDTH,
        lambda rows: _search(points, boxes, found, *scratch, rows.start, rows.stop),
        _PASSES,
    )
    if is_first.all():
        return found
    lists, twins = places[found][is_first.cumsum() - 1], np.flatnonzero(~is_first)
    lists[twins, 1:] = lists[twins, :-1]
    lists[twins, 0], lists[twins - 1, NEAREST - 1] = twins - 1, twins
    return lists


def _boxes(axes: Floats) -> Floats:
    """Return each node's lowest corner and its highest. Node k is made of 2k and 2k + 1."""
    starts = np.arange(0, axes.shape[1], _LEAF)
    leaves = 1 << (len(starts) - 1).bit_length()
    boxes = np.empty((2 * leaves, 2, 3))
    for corner, (extreme, empty) in enumerate(((np.minimum, np.inf), (np.maximum, -np.inf))):
        level = np.full((3, leaves), empty)
        level[:, : len(starts)] = extreme.reduceat(axes, starts, axis=1)
        while size := level.shape[1]:
            boxes[size : 2 * size, corner] = level.T
            level = extreme(level[:, :-1:2], level[:, 1::2])
    return boxes


@inline
def _squared_gap(boxes: Floats, node: int, points: Floats, point: int) -> float:
    total = 0.0
    for axis in range(3):
        below = boxes[node, 0, axis] - points[point, axis]
        above = points[point, axis] - boxes[node, 1, axis]
        gap = below if below > above else above
        total += gap * gap if gap > 0 else 0.0
    return total


@jit
def _search(
    points: Floats,
    boxes: Floats,
    found: Cities,
    squares: Floats,
    stack: Cities,
    start: int,
    stop: int,
) -> None:
    points, boxes = borrow(points), borrow(boxes)
    leaves, last = len(boxes) // 2, NEAREST - 1
    for point in range(start, stop):
        for slot in range(NEAREST + _QUADRANTS):
            found[point, slot], squares[slot] = point, math.inf
        x, y, z = points[point, 0], points[point, 1], points[point, 2]
        # Begin at the point's own leaf, and climb to the root.
        climb = stack[0] = leaves + point // _LEAF
        size = 1
        while size or climb > 1:
            if size:
                node, size = stack[size - 1], size - 1
            else:
                node, climb = climb ^ 1, climb >> 1
            reach = squares[last]
            for quadrant in range(_QUADRANTS):
                east, north = quadrant & 1, quadrant >> 1
                meets = ((boxes[node, east, 0] > x) == east) & (
                    (boxes[node, north, 1] > y) == north
                )
                if meets & (squares[NEAREST + quadrant] > reach):
                    reach = squares[NEAREST + quadrant]
            if _squared_gap(boxes, node, points, point) >= reach:
                continue
            if node < leaves:
                left = _squared_gap(boxes, 2 * node, points, point)
                nearer = 2 * node + (_squared_gap(boxes, 2 * node + 1, points, point) < left)
                stack[size], stack[size + 1], size = nearer ^ 1, nearer, size + 2
                continue
            for other in range((node - leaves) * _LEAF, (node - leaves + 1) * _LEAF):
                if other == point or other >= len(points):
                    continue
                dx, dy, dz = points[other, 0] - x, points[other, 1] - y, points[other, 2] - z
                square, slot = dx * dx + dy * dy + dz * dz, NEAREST + (dx > 0) + 2 * (dy > 0)
                if square < squares[slot]:
                    found[point, slot], squares[slot] = other, square
                if square < squares[last]:
                    slot = last
                    while slot > 0 and squares[slot - 1] > square:
                        found[point, slot] = found[point, slot - 1]
                        squares[slot], slot = squares[slot - 1], slot - 1
                    found[point, slot], squares[slot] = other, square
        for slot in range(NEAREST, NEAREST + _QUADRANTS):
            if squares[slot] < squares[last] or found[point, slot] == found[point, last]:
                found[point, slot] = point
