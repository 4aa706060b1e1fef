"""The order of points along Hilbert's curve. It is a rough tour, and keeps neighbours together."""

import numpy as np
from numpy.typing import NDArray

from anneal.kernels import Floats
from anneal.native import jit
from problems.tsp.large_step.work import blocks
from problems.tsp.metrics import ON_SPHERE, Cities, Distances

_BITS = 31


def curve_order(distances: Distances) -> Cities:
    axes = widest_first(distances.table)
    plane = axes[:2]
    if distances.metric in ON_SPHERE:  # A stereographic projection keeps the two sides apart.
        plane = plane / (1.001 + np.copysign(1, axes[2].sum()) * axes[2])
    plane = plane - plane.min(axis=1, keepdims=True)
    x, y = (plane / (plane.max() or 1) * (2**_BITS - 1)).astype(np.int64)
    positions = np.zeros(len(x), np.int64)
    for block in blocks(len(x), 64):
        _find_positions(x[block], y[block], positions[block])
    return np.argsort(positions, kind="stable")


def widest_first(points: Floats) -> Floats:
    """Return a row of coordinates for each axis, beginning with those that spread the most."""
    axes = np.ascontiguousarray(points.T)
    return axes[np.argsort(-np.ptp(axes, axis=1), kind="stable")]


@jit
def _find_positions(xs: Cities, ys: Cities, positions: NDArray[np.int64]) -> None:
    for bit in range(_BITS - 1, -1, -1):
        for point in range(len(xs)):
            x, y = xs[point], ys[point]
            east, north = x >> bit & 1, y >> bit & 1
            positions[point] = 4 * positions[point] + (3 * east ^ north)
            # The curve is mirrored in a diagonal of each southern quarter.
            change = (x ^ y ^ -east) & (north - 1)
            xs[point], ys[point] = x ^ change, y ^ change
