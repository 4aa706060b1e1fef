"""Checks what a TSP is built from, and turns it into arrays."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from anneal import InputError
from anneal.errors import distinct_labels
from anneal.kernels import Floats
from problems.tsp.metrics import GREAT_CIRCLE, LARGEST, ON_SPHERE

#: The most cities in a matrix that is made from something smaller, such as a graph.
MOST_MATRIX_CITIES = 10_000


def checked_coordinates(coordinates: Any, metric: int) -> Floats:
    points = _floats("coordinates", coordinates)
    if points.shape == (0,):
        points = points.reshape(0, 2)
    if metric in ON_SPHERE and points.shape[1:] != (2,):
        raise InputError(
            f"coordinates must be rows of (latitude, longitude), not of shape {points.shape}"
        )
    if points.ndim != 2 or not 1 <= points.shape[1] <= 3:
        raise InputError(
            f"coordinates must have a row for each city and 1 to 3 columns, not the shape "
            f"{points.shape}; for a table of distances use TSP.from_matrix"
        )
    _require_finite("coordinates", points)
    if metric == GREAT_CIRCLE and len(off := np.flatnonzero(abs(points[:, 0]) > 90)):
        raise InputError(
            f"a latitude lies from -90 to 90, but row {off[0]} has {points[off[0], 0]:g}; "
            "give (latitude, longitude) in that order, in degrees"
        )
    return points


def checked_matrix(distances: Any) -> Floats:
    matrix = _floats("distances", distances)
    if matrix.shape == (0,):
        matrix = matrix.reshape(0, 0)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"distances must be a square matrix, not of shape {matrix.shape}")
    np.fill_diagonal(matrix, 0)
    _require_finite("distances", matrix, "; to bar a leg, give it a large length such as 1e18")
    return matrix


def checked_labels(labels: Iterable[Hashable] | None, count: int) -> Sequence[Hashable]:
    names = distinct_labels(range(count) if labels is None else labels)
    if len(names) != count:
        raise InputError(f"there are {len(names)} labels for {count} cities")
    return names


def city_of(option: str, label: Hashable | None, labels: Sequence[Hashable]) -> int:
    """Return the city that has a label, or -1 for None."""
    if label is None:
        return -1
    try:
        return labels.index(label)
    except ValueError:
        known = ", ".join(map(repr, labels[:5])) + ", ..." * (len(labels) > 5)
        raise InputError(f"{option}={label!r} is not a city; the labels are {known}") from None


def _floats(name: str, values: Any) -> Floats:
    try:
        if np.iscomplexobj(values):
            raise TypeError("these are complex")
        return np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be real numbers in rows of one length: {error}") from None


def _require_finite(name: str, values: Floats, advice: str = "") -> None:
    fine = (values >= -LARGEST) & (values <= LARGEST)
    if not fine.all():
        row, column = np.unravel_index(fine.argmin(), fine.shape)
        raise InputError(
            f"{name} must be finite and at most {LARGEST:g} in size, but row {row}, "
            f"column {column} is {values[row, column]}{advice}"
        )
