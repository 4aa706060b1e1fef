"""A simple undirected graph as arrays, from the forms in which people hold one."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anneal.errors import InputError, distinct_labels, whole_number

MOST_VERTICES = 20_000_000

Integers = NDArray[np.integer]


class Graph:
    """Vertices 0 to n − 1. Those next to v are `neighbours[offsets[v] : offsets[v + 1]]`."""

    def __init__(self, pairs: Integers, labels: Sequence[Hashable]) -> None:
        """Each row of `pairs` joins two vertices. Repeats count once, and self loops not at all."""
        self.labels, self.n = labels, len(labels)
        tails, heads = _sorted_arcs(pairs)
        is_loop = tails == heads
        #: The number of vertices that had a self loop, which no colouring could satisfy.
        self.dropped_loops = int(is_loop.sum())
        tails, heads = tails[~is_loop], heads[~is_loop]
        self.degrees = np.bincount(tails, minlength=self.n)
        self.offsets = np.concatenate([[0], np.cumsum(self.degrees)])
        # Unsigned, which spares machine code the test for a negative index.
        self.neighbours = heads.view(np.uint32)
        #: The two ends of each edge.
        forward = np.flatnonzero(tails < heads)
        self.tails, self.heads = tails[forward], heads[forward]

    @cached_property
    def positions(self) -> dict[Hashable, int]:
        """The vertex that bears each label."""
        return {label: vertex for vertex, label in enumerate(self.labels)}

    def conflicts(self, colours: Integers) -> NDArray[np.bool_]:
        """Return, for each edge, whether its ends have the same colour."""
        return colours.take(self.tails) == colours.take(self.heads)

    def among(self, kept: NDArray[np.bool_]) -> "Graph":
        """Return the graph on the kept vertices, numbered afresh in the same order."""
        if kept.all():
            return self
        inside = kept[self.tails] & kept[self.heads]
        pairs = np.column_stack([self.tails[inside], self.heads[inside]])
        return Graph((np.cumsum(kept) - 1)[pairs], range(np.count_nonzero(kept)))


def _sorted_arcs(pairs: Integers) -> tuple[Integers, Integers]:
    """Return each edge once in each direction. An arc is packed in one word, to sort quickly."""
    halves = np.empty((2, len(pairs), 2), "<i4")
    halves[0], halves[1] = pairs, pairs[:, ::-1]
    arcs = halves.reshape(-1).view("<i8")
    arcs.sort()
    is_new = np.ones(len(arcs), np.bool_)
    is_new[1:] = arcs[1:] != arcs[:-1]
    heads, tails = halves.reshape(-1, 2).T
    return tails[is_new], heads[is_new]


def as_graph(graph: Any) -> Graph:
    """Convert a NetworkX graph or an adjacency matrix, dense or sparse."""
    if isinstance(graph, Graph):
        return graph
    if hasattr(graph, "adjacency"):
        return _from_labelled_edges(graph.edges(), list(graph))
    return _from_matrix(graph)


def _from_matrix(matrix: Any) -> Graph:
    need = "graph must be a NetworkX graph or a square adjacency matrix of numbers"
    way_out = "for a list of edges, use Coloring.from_edges"
    is_sparse = hasattr(matrix, "tocoo")
    try:
        table = matrix.tocoo() if is_sparse else np.asarray(matrix)
    except ValueError:
        raise InputError(f"{need}, but its rows differ in length; {way_out}") from None
    if table.ndim == 0 or table.dtype.kind not in "biuf":
        raise InputError(f"{need}, not {matrix!r:.60}; {way_out}")
    if table.ndim != 2 or table.shape[0] != table.shape[1]:
        raise InputError(f"{need}, not an array of shape {table.shape}; {way_out}")
    if isinstance(matrix, list) and len(matrix) == 2 and isinstance(matrix[0], tuple):
        raise InputError(f"{matrix} may be two edges or a matrix: pass an array or, {way_out}")
    labels = range(_vertex_count(table.shape[0]))
    if not np.isfinite(table.data if is_sparse else table).all():
        raise InputError("the adjacency matrix holds NaN or infinity; write 0 for no edge")
    return Graph(np.column_stack(table.nonzero()), labels)


def from_edges(edges: Any, n: int | None, labels: Iterable[Hashable] | None) -> Graph:
    """Convert pairs of vertex numbers or, if they are not all integers, pairs of labels."""
    names = None if labels is None else distinct_labels(labels)
    if n is not None and names is not None and n != len(names):
        raise InputError(f"there are {len(names):,} labels for n = {n!r} vertices")
    if hasattr(edges, "adjacency"):
        raise InputError("from_edges takes pairs of vertices; for a graph, use Coloring(graph)")
    if hasattr(edges, "__array__"):
        edges = np.asarray(edges)
    else:
        edges = _listed_pairs(edges)
        if not all(isinstance(end, int | np.integer) for edge in edges for end in edge):
            if names is None and n is not None:
                raise InputError("with n, edges must be pairs of integers; or give labels instead")
            ends = (end for edge in edges for end in edge)
            return _from_labelled_edges(edges, names or list(dict.fromkeys(ends)))
    pairs = np.asarray(edges) if len(edges) else np.empty((0, 2), np.int64)
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise InputError(f"edges must have a row of two vertices each, not the shape {pairs.shape}")
    if isinstance(edges, np.ndarray) and pairs.dtype.kind not in "iuf":
        return from_edges(pairs.tolist(), n, names)
    if pairs.dtype.kind == "f" and not (np.isfinite(pairs) & (pairs == np.floor(pairs))).all():
        raise InputError("an array of edges must hold whole numbers")
    lowest, highest = int(pairs.min(initial=0)), int(pairs.max()) if len(pairs) else -1
    n = _vertex_count(len(names) if names is not None else highest + 1 if n is None else n)
    if lowest < 0 or highest >= n:
        stray = lowest if lowest < 0 else highest
        raise InputError(f"an edge has the vertex {stray}, but vertices run from 0 to {n - 1}")
    return Graph(pairs, range(n) if names is None else names)


def _listed_pairs(edges: Any) -> list[tuple[Hashable, Hashable]]:
    try:
        return [(one, other) for one, other in edges]
    except (TypeError, ValueError) as error:
        raise InputError(f"edges must be pairs of vertices, as in [(0, 1)]: {error}") from None


def _from_labelled_edges(edges: Iterable[Any], labels: Sequence[Hashable]) -> Graph:
    positions = {label: vertex for vertex, label in enumerate(labels)}
    try:
        ends = np.fromiter((positions[end] for edge in edges for end in edge), np.int64)
    except KeyError as error:
        raise InputError(f"an edge has the vertex {error}, which is not among the labels") from None
    return Graph(ends.reshape(-1, 2), labels)


def _vertex_count(n: Any) -> int:
    if whole_number("n", n) > MOST_VERTICES:
        raise InputError(f"a graph may have at most {MOST_VERTICES:,} vertices, not {n:,}")
    return int(n)
