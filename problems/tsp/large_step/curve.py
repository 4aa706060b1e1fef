"""The order of points along Hilbert's curve. It is a rough tour, and keeps neighbours together."""

import numpy as np
from numpy.typing import NDArray

from anneal.kernels import Floats
from anneal.native import jit
from problems.tsp.large_step.work import blocks
from problems.tsp.metrics import ON_SPHERE, Cities, Distances

_CROWD = 64


def curve_order(distances: Distances) -> Cities:
    axes = widest_first(distances.table)
    if distances.metric in ON_SPHERE:  # A stereographic projection keeps the two sides apart.
        axes = axes[:2] / (1.001 + np.copysign(1, axes[2].sum()) * axes[2])
    axes = axes - axes.min(axis=1, keepdims=True)
    axes = axes[: 3 if axes[2:].any() else 2]
    bits = 62 // len(axes)
    grid = (axes / (axes.max() or 1) * (2**bits - 1)).astype(np.int64)
    positions = np.zeros(grid.shape[1], np.int64)
    for block in blocks(len(positions), 64):
        _find_positions(grid[:, block].copy(), bits, positions[block])
    order = np.argsort(positions, kind="stable")
    # One far point may squeeze all the others into a cell, which then gets a curve of its own.
    bounds = np.flatnonzero(np.diff(positions[order], prepend=-1, append=-1))
    for cell in np.flatnonzero(np.diff(bounds) > _CROWD) if len(bounds) > 2 else ():
        crowd = order[bounds[cell] : bounds[cell + 1]]
        crowd[:] = crowd[curve_order(distances._replace(table=distances.table[crowd]))]
    return order


def widest_first(points: Floats) -> Floats:
    """Return a row of coordinates for each axis, beginning with those that spread the most."""
    axes = np.ascontiguousarray(points.T)
    return axes[np.argsort(-np.ptp(axes, axis=1), kind="stable")]


@jit
def _find_positions(grid: Cities, bits: int, positions: NDArray[np.int64]) -> None:
    """Skilling's transform (2004). Each bit turns or mirrors the cell that it chooses."""
    for bit in range(bits - 1, -1, -1):
        lower = (1 << bit) - 1
        for axis in range(len(grid)):
            for point in range(len(positions)):
                first, own = grid[0, point], grid[axis, point]
                is_far = own >> bit & 1
                positions[point] = 2 * positions[point] + (positions[point] & 1 ^ is_far)
                swapped = (first ^ own) & lower & (is_far - 1)
                grid[axis, point] = own ^ swapped
                grid[0, point] = first ^ swapped ^ (lower & -is_far)
