"""Checks what a TSP is built from, and turns it into arrays."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from anneal import InputError
from anneal.errors import real_number
from anneal.kernels import Floats
from problems.inputs import as_floats, weighted_edges
from problems.tsp.metrics import GREAT_CIRCLE, LARGEST, ON_SPHERE

if TYPE_CHECKING:
    import networkx as nx

#: The most cities in a matrix that is made from something smaller, such as a graph.
MOST_MATRIX_CITIES = 10_000


def checked_coordinates(coordinates: ArrayLike, metric: int) -> Floats:
    points = as_floats("coordinates", coordinates, order="C", copy=True)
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


def checked_matrix(distances: ArrayLike) -> Floats:
    matrix = as_floats("distances", distances, order="C", copy=True)
    if matrix.shape == (0,):
        matrix = matrix.reshape(0, 0)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"distances must be a square matrix, not of shape {matrix.shape}")
    np.fill_diagonal(matrix, 0)
    _require_finite("distances", matrix, "; to bar a leg, give it a large length such as 1e18")
    return matrix


def distance_matrix(graph: nx.Graph, weight: str | None) -> Floats:
    """Return the length of each edge, and of the shortest path where there is no edge."""
    edges = weighted_edges(graph, weight)
    if len(graph) > MOST_MATRIX_CITIES:
        raise InputError(
            f"the graph has {len(graph):,} nodes, above the limit of {MOST_MATRIX_CITIES:,} "
            "for a matrix of distances; build the TSP from coordinates"
        )
    cities = {node: city for city, node in enumerate(graph)}
    matrix = np.full((len(cities), len(cities)), np.inf)
    for u, v, given in edges:
        length = 0.0 if u == v else real_number(f"the {weight} of edge {(u, v)!r}", given)
        matrix[cities[u], cities[v]] = min(length, matrix[cities[u], cities[v]])
    if not graph.is_directed():
        matrix = np.minimum(matrix, matrix.T)
    np.fill_diagonal(matrix, 0)
    if np.isinf(matrix).any():
        _fill_with_detours(matrix, list(graph), graph.is_directed())
    return matrix


def _fill_with_detours(matrix: Floats, nodes: list[Hashable], directed: bool) -> None:
    from scipy.sparse import csgraph

    if matrix.min() < 0:
        raise InputError(
            f"a graph with missing edges can't have a negative weight, such as {matrix.min():g}; "
            "add the missing edges"
        )
    detours = csgraph.dijkstra(csgraph.csgraph_from_dense(matrix, null_value=np.inf))
    if np.isinf(detours.max()):
        a, b = np.unravel_index(detours.argmax(), detours.shape)
        raise InputError(f"no path leads from {nodes[a]!r} to {nodes[b]!r}; connect the graph")
    # The two directions of a path may round differently.
    np.copyto(
        matrix, detours if directed else np.minimum(detours, detours.T), where=np.isinf(matrix)
    )


def city_of(option: str, label: Hashable | None, labels: Sequence[Hashable]) -> int:
    """Return the city that has a label, or -1 for None."""
    if label is None:
        return -1
    try:
        return labels.index(label)
    except ValueError:
        known = ", ".join(map(repr, labels[:5])) + ", ..." * (len(labels) > 5)
        raise InputError(f"{option}={label!r} is not a city; the labels are {known}") from None


def _require_finite(name: str, values: Floats, advice: str = "") -> None:
    fine = (values >= -LARGEST) & (values <= LARGEST)
    if not fine.all():
        row, column = np.unravel_index(fine.argmin(), fine.shape)
        raise InputError(
            f"{name} must be finite and at most {LARGEST:g} in size, but row {row}, "
            f"column {column} is {values[row, column]}{advice}"
        )
