"""Distances between cities, read from a matrix or worked out from points when asked for."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anneal.kernels import Floats
from anneal.native import inline, jit, two_sum

Cities = NDArray[np.integer[Any]]

MATRIX, ROUNDED, EUCLIDEAN, CEILING, ATT, MANHATTAN, MAXIMUM, GREAT_CIRCLE, GEO = range(9)

TSPLIB_METRICS = {
    "EUC_2D": ROUNDED,
    "EUC_3D": ROUNDED,
    "CEIL_2D": CEILING,
    "ATT": ATT,
    "MAN_2D": MANHATTAN,
    "MAN_3D": MANHATTAN,
    "MAX_2D": MAXIMUM,
    "MAX_3D": MAXIMUM,
    "GEO": GEO,
}
METRICS = {"euclidean": EUCLIDEAN, "great_circle": GREAT_CIRCLE, **TSPLIB_METRICS}
ON_SPHERE = (GREAT_CIRCLE, GEO)

#: No coordinate or distance is larger, so that squares and sums stay finite.
LARGEST = 1e100

_EARTH_RADIUS = 6371.0088  # The mean radius, in km.
# TSPLIB's published optima hold only with its own constants.
_GEO_RADIUS, _GEO_PI = 6378.388, 3.141592


class Distances(NamedTuple):
    """`table` is the matrix itself, or a point in three dimensions for each city."""

    metric: int
    table: Floats


def from_points(coordinates: Floats, metric: int) -> Distances:
    """Return the distances between points. Places on the globe become unit vectors."""
    if metric not in ON_SPHERE:
        table = np.zeros((len(coordinates), 3))
        table[:, : coordinates.shape[1]] = coordinates
        return Distances(metric, table)
    if metric == GEO:
        degrees = np.trunc(coordinates)  # The digits after the point are minutes.
        latitude, longitude = (_GEO_PI * (degrees + 5 * (coordinates - degrees) / 3) / 180).T
    else:
        latitude, longitude = np.radians(coordinates).T
    ring = np.cos(latitude)
    axes = ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)
    return Distances(metric, np.column_stack(axes))


@inline
def distance(distances: Distances, a: Any, b: Any) -> float:
    """Return the distance from city `a` to another city `b`."""
    metric, table = distances
    if metric == MATRIX:
        return table[a, b]
    x, y, z = table[a, 0] - table[b, 0], table[a, 1] - table[b, 1], table[a, 2] - table[b, 2]
    squared = x * x + y * y + z * z
    if metric == ROUNDED:
        return np.floor(math.sqrt(squared) + 0.5)
    if metric == EUCLIDEAN:
        return math.sqrt(squared)
    if metric == CEILING:
        return np.ceil(math.sqrt(squared))
    if metric == ATT:
        return np.ceil(math.sqrt(squared / 10.0))
    if metric == MANHATTAN:
        return np.floor(abs(x) + abs(y) + abs(z) + 0.5)
    if metric == MAXIMUM:
        return np.floor(max(abs(x), abs(y), abs(z)) + 0.5)
    angle = 2.0 * math.asin(min(1.0, 0.5 * math.sqrt(squared)))
    return np.floor(_GEO_RADIUS * angle + 1.0) if metric == GEO else _EARTH_RADIUS * angle


@jit
def leg_lengths(distances: Distances, origins: Cities, destinations: Cities) -> Floats:
    """Return the distance from each origin to its destination. Staying put costs nothing."""
    count = len(distances.table)
    lengths = np.empty(len(origins))
    for leg in range(len(origins)):
        a, b = origins[leg], destinations[leg]
        if not (0 <= a < count and 0 <= b < count):
            raise IndexError("cities are numbered from 0 to n - 1")
        lengths[leg] = 0.0 if a == b else distance(distances, a, b)
    return lengths


@jit
def route_length(distances: Distances, route: Cities, closed: bool) -> float:
    """Return a route's length, summed so that rounding doesn't depend on where a tour begins."""
    count = len(distances.table)
    total = lost = 0.0
    for place in range(0 if closed else 1, len(route)):
        a, b = route[place - 1], route[place]
        if not (0 <= a < count and 0 <= b < count):
            raise IndexError("cities are numbered from 0 to n - 1")
        total, lost = two_sum(total, lost, 0.0 if a == b else distance(distances, a, b))
    return total + lost


def full_matrix(distances: Distances) -> Floats:
    """Return the distance between every pair of cities."""
    if distances.metric == MATRIX:
        return distances.table
    count = len(distances.table)
    origins, destinations = np.indices((count, count)).reshape(2, -1)
    return leg_lengths(distances, origins, destinations).reshape(count, count)
