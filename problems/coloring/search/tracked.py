"""A colouring that knows its conflicts and its best past, at a cost that is local to each move."""

from typing import NamedTuple

import numpy as np

from anneal.native import inline
from problems.coloring.construct import FREE
from problems.coloring.graph import Graph, Integers

#: The entries of `TrackedColoring.counts`.
ENERGY, BEST_ENERGY, CONFLICTED, CHANGED = range(4)

#: Added to the clashes of a vertex whose colour is given, so that it never gains its first.
_PINNED = 1 << 30


class TrackedColoring(NamedTuple):
    colours: Integers
    #: How many neighbours share each vertex's colour.
    clashes: Integers
    #: The free vertices that have a clash, and the place of each in that list.
    conflicted: Integers
    places: Integers
    best: Integers
    #: The vertices that may differ from `best`. Only they are copied when it is matched again.
    changed: Integers
    is_changed: np.ndarray
    counts: Integers


def track(graph: Graph, given: Integers, colours: Integers) -> TrackedColoring:
    n = graph.n
    tracked = TrackedColoring(
        colours=np.zeros(n, np.uint32),
        clashes=np.zeros(n, np.int32),
        conflicted=np.zeros(n, np.uint32),
        places=np.zeros(n, np.uint32),
        best=np.zeros(n, np.uint32),
        changed=np.zeros(n, np.uint32),
        is_changed=np.zeros(n, np.bool_),
        counts=np.zeros(4, np.int64),
    )
    set_colours(tracked, graph, given, colours)
    return tracked


def set_colours(tracked: TrackedColoring, graph: Graph, given: Integers, colours: Integers) -> None:
    """Replace the whole colouring, and track the best from here on."""
    tracked.colours[:] = tracked.best[:] = colours
    edges = np.flatnonzero(graph.conflicts(tracked.colours))
    clashes = np.bincount(np.append(graph.tails[edges], graph.heads[edges]), minlength=graph.n)
    tracked.clashes[:] = np.where(given == FREE, clashes, clashes + _PINNED)
    conflicted = np.flatnonzero((clashes > 0) & (given == FREE))
    tracked.conflicted[: len(conflicted)] = conflicted
    tracked.places[conflicted] = np.arange(len(conflicted))
    tracked.is_changed[:] = False
    tracked.counts[:] = len(edges), len(edges), len(conflicted), 0


@inline
def recolour(
    tracked: TrackedColoring,
    offsets: Integers,
    neighbours: Integers,
    vertex: int,
    new: int,
    table: Integers | None,
) -> None:
    """Give a conflicted vertex another colour, and update any vertex-by-colour table."""
    colours, clashes = tracked.colours, tracked.clashes
    old, new, gained = colours[vertex], np.uint32(new), 0  # type: ignore[assignment]
    first, last = np.uint64(offsets[vertex]), np.uint64(offsets[vertex + 1])
    if table is not None:
        for arc in range(first, last):
            table[neighbours[arc], old] -= 1
            table[neighbours[arc], new] += 1
    for arc in range(first, last):
        other = neighbours[arc]
        if colours[other] == old:
            clashes[other] -= 1
            if clashes[other] == 0:
                _delist(tracked, other)
        elif colours[other] == new:
            gained += 1
            clashes[other] += 1
            if clashes[other] == 1:
                tracked.places[other] = tracked.counts[CONFLICTED]
                tracked.conflicted[tracked.counts[CONFLICTED]] = other
                tracked.counts[CONFLICTED] += 1
    tracked.counts[ENERGY] += gained - clashes[vertex]
    colours[vertex], clashes[vertex] = new, gained
    if gained == 0:
        _delist(tracked, vertex)
    _keep_best(tracked, vertex)


@inline
def _delist(tracked: TrackedColoring, vertex: int) -> None:
    tracked.counts[CONFLICTED] -= 1
    last, place = tracked.conflicted[tracked.counts[CONFLICTED]], tracked.places[vertex]
    tracked.conflicted[place], tracked.places[last] = last, place


@inline
def _keep_best(tracked: TrackedColoring, moved: int) -> None:
    counts = tracked.counts
    if not tracked.is_changed[moved]:
        tracked.is_changed[moved], tracked.changed[counts[CHANGED]] = True, moved
        counts[CHANGED] += 1
    if counts[ENERGY] <= counts[BEST_ENERGY]:
        for index in range(counts[CHANGED]):
            vertex = tracked.changed[index]
            tracked.best[vertex], tracked.is_changed[vertex] = tracked.colours[vertex], False
        counts[BEST_ENERGY], counts[CHANGED] = counts[ENERGY], 0
