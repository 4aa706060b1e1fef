"""NetworkX graphs as distances, and `solve` as a method for NetworkX."""

from __future__ import annotations

import numbers
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

import anneal
from anneal import InputError
from anneal.errors import real_number
from anneal.kernels import Floats
from problems.tsp.inputs import MOST_MATRIX_CITIES

if TYPE_CHECKING:
    import networkx as nx


def distance_matrix(graph: nx.Graph, weight: str | None) -> Floats:
    """Return the length of each edge, and of the shortest path where there is no edge."""
    import networkx as nx

    if not isinstance(graph, nx.Graph):
        raise InputError(f"expected a NetworkX graph, not a {type(graph).__name__}")
    if len(graph) > MOST_MATRIX_CITIES:
        raise InputError(
            f"the graph has {len(graph):,} nodes, above the limit of {MOST_MATRIX_CITIES:,} "
            "for a matrix of distances; build the TSP from coordinates"
        )
    cities = {node: city for city, node in enumerate(graph)}
    edges = [(u, v, data) for u, v, data in graph.edges(data=True) if u != v]
    # As in NetworkX, an edge with no weight counts 1. A name that no edge has is a slip.
    if edges and weight not in (None, "weight") and not any(weight in data for *_, data in edges):
        names = sorted({repr(name) for *_, data in edges for name in data})
        raise InputError(
            f"no edge has the attribute {weight!r}; found {', '.join(names) or 'none'}"
        )
    matrix = np.full((len(cities), len(cities)), np.inf)
    for u, v, data in edges:
        length = real_number(f"the {weight} of edge {(u, v)!r}", data.get(weight, 1))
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


def networkx_method(
    graph: nx.Graph,
    weight: str | None = "weight",
    source: Hashable | None = None,
    seed: Any = None,
    **options: Any,
) -> list[Hashable]:
    """Return a short cycle through a complete graph, with its first node again at the end.

    Pass it as `method=` to `networkx.approximation.traveling_salesman_problem`. As in NetworkX,
    the cycle begins at `source` if that is given, and `seed` may be a generator. Other
    options go to `anneal.solve`.
    """
    import networkx as nx

    from problems.tsp.model import TSP

    tsp = TSP.from_networkx(graph, weight, start=source, closed=True)
    if not isinstance(seed, numbers.Real | None):
        seed = nx.utils.create_py_random_state(seed).randrange(2**31)
    cycle = anneal.solve(tsp, seed=seed, **options).solution
    return cycle + cycle[:1]
