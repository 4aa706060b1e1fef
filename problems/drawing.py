"""What the pictures of graphs share."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

MOST_LABELS = 40


def lay_out(size: int, edges: np.ndarray) -> np.ndarray:
    """Return a point for each vertex, placed by springs (Fruchterman and Reingold, 1991)."""
    import networkx as nx

    graph = nx.empty_graph(size)
    graph.add_edges_from(edges.tolist())
    # A hidden hub keeps separate components from drifting apart.
    graph.add_edges_from(((size, vertex) for vertex in range(size)), weight=0.2)
    places = nx.spring_layout(graph, iterations=100, seed=0)
    return np.array([places[vertex] for vertex in range(size)]).reshape(-1, 2)


def label_vertices(labels: Sequence[Hashable], points: np.ndarray, ax: Any) -> None:
    """Name the vertices of a small graph: inside them if every name fits, or else above."""
    if len(labels) > MOST_LABELS:
        return
    names = [str(label)[:30] for label in labels]
    lift = 0 if all(len(name) <= 2 for name in names) else 14
    style = {"ha": "center", "va": "center", "fontsize": 8, "parse_math": False}
    for name, point in zip(names, points, strict=True):
        ax.annotate(name, point, (0, lift), textcoords="offset points", **style)
