"""A picture of a route."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from anneal.kernels import Floats
from problems.tsp.metrics import METRICS, ON_SPHERE, Cities

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from problems.tsp.model import TSP

_MOST_LABELS = 60
_MOST_DOTS = 5000
_LANDMARKS = 200


def plot_route(problem: TSP, route: Cities, ax: Axes) -> None:
    points = _lay_out(problem, ax)
    stops = points[np.append(route, route[:1]) if problem.closed else route]
    size = float(np.clip(40 / np.sqrt(problem.n + 1), 0.8, 4))
    ax.plot(*(_round_the_globe(stops) if _is_map(problem) else stops).T, linewidth=size / 3)
    if problem.n <= _MOST_DOTS:
        ax.plot(*points.T, "o", color="C0", markersize=size)
    if problem.first_city >= 0 or not problem.closed:
        ax.plot(*stops[:1].T, "o", color="C2", markersize=8, label="start")
        if not problem.closed:
            ax.plot(*stops[-1:].T, "s", color="C3", markersize=8, label="end")
        ax.legend(fontsize="small", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    if problem.n <= _MOST_LABELS:
        for label, point in zip(problem.labels, points, strict=True):
            ax.annotate(
                str(label), point, (5, 4), textcoords="offset points", size=7, parse_math=False
            )
        ax.margins(0.12, 0.05)  # Room for the labels.
        if not problem.symmetric:  # Arrows.
            legs = np.diff(stops, axis=0) / 2
            ax.quiver(*stops[:-1].T, *legs.T, angles="xy", scale_units="xy", scale=1, color="C0")
    kind = "Tour" if problem.closed else "Path"
    ax.set_title(f"{kind} of length {problem.leg_lengths(route).sum():,.10g}")


def _is_map(problem: TSP) -> bool:
    return METRICS.get(problem.metric) in ON_SPHERE


def _round_the_globe(stops: Floats) -> Floats:
    """Break each leg that goes round the back of the map into two halves."""
    for leg in np.flatnonzero(abs(np.diff(stops[:, 0])) > 180)[::-1]:
        a, b = stops[leg], stops[leg + 1]
        half = (b - a - [math.copysign(360, b[0] - a[0]), 0]) / 2
        stops = np.insert(stops, leg + 1, [a + half, [np.nan, np.nan], b - half], axis=0)
    return stops


def _lay_out(problem: TSP, ax: Axes) -> Floats:
    """Return an (x, y) for each city, and set the axes up to match."""
    ax.set_aspect("equal", adjustable="datalim")
    if problem.n == 0:
        return np.zeros((0, 2))
    if problem.coordinates is None:
        ax.set(xticks=[], yticks=[], xlabel="positions estimated from the distances")
        return _embed(problem._distances.table)
    if not _is_map(problem):
        return np.pad(problem.coordinates, ((0, 0), (0, 1)))[:, :2]
    latitude, longitude = problem.coordinates.T
    if np.ptp(longitude % 360) < np.ptp(longitude) / 2:  # The places straddle the date line.
        longitude = longitude % 360
    ax.set(xlabel="longitude", ylabel="latitude")
    ax.set_aspect(1 / max(0.2, np.cos(np.radians(latitude.mean()))), adjustable="datalim")
    return np.column_stack((longitude, latitude))


def _embed(matrix: Floats) -> Floats:
    """Place cities in the plane by classical scaling, from their distances to some landmarks."""
    landmarks = slice(None, None, 1 + len(matrix) // _LANDMARKS)
    squares = np.square(np.minimum(matrix[:, landmarks], matrix[landmarks].T))
    squares -= squares[landmarks].mean(axis=0)
    products = (squares.mean(axis=1, keepdims=True) - squares) / 2
    values, vectors = np.linalg.eigh(products[landmarks])
    points = np.zeros((len(matrix), 2))
    for axis, value in enumerate(values[::-1][:2]):
        if value > 1e-9 * values[-1]:
            points[:, axis] = products @ vectors[:, -1 - axis] / np.sqrt(value)
    return points
