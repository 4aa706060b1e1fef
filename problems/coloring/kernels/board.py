"""A colouring that knows its conflicts and its best past, at a cost that is local to each move."""

from typing import NamedTuple

import numpy as np

from anneal.native import inline
from problems.coloring.construct import FREE
from problems.coloring.graph import Graph, Integers

#: The entries of `Board.counts`.
ENERGY, BEST_ENERGY, CONFLICTED, CHANGED = range(4)

#: Added to the clashes of a vertex whose colour is given, so that it never gains its first.
_PINNED = 1 << 30


class Board(NamedTuple):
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


def new_board(graph: Graph, given: Integers, colours: Integers) -> Board:
    n = graph.n
    board = Board(
        colours=np.zeros(n, np.uint32),
        clashes=np.zeros(n, np.int32),
        conflicted=np.zeros(n, np.uint32),
        places=np.zeros(n, np.uint32),
        best=colours.astype(np.uint32),
        changed=np.zeros(n, np.uint32),
        is_changed=np.zeros(n, np.bool_),
        counts=np.zeros(4, np.int64),
    )
    set_colours(board, graph, given, colours)
    board.counts[BEST_ENERGY] = board.counts[ENERGY]
    return board


def set_colours(board: Board, graph: Graph, given: Integers, colours: Integers) -> None:
    """Replace the whole colouring. The best stays as it is."""
    board.colours[:] = colours
    edges = np.flatnonzero(graph.conflicts(board.colours))
    clashes = np.bincount(np.append(graph.tails[edges], graph.heads[edges]), minlength=graph.n)
    board.clashes[:] = np.where(given == FREE, clashes, clashes + _PINNED)
    conflicted = np.flatnonzero((clashes > 0) & (given == FREE))
    board.conflicted[: len(conflicted)] = conflicted
    board.places[conflicted] = np.arange(len(conflicted))
    board.is_changed[:] = board.colours != board.best
    changed = np.flatnonzero(board.is_changed)
    board.changed[: len(changed)] = changed
    board.counts[[ENERGY, CONFLICTED, CHANGED]] = len(edges), len(conflicted), len(changed)


@inline
def recolour(
    board: Board,
    offsets: Integers,
    neighbours: Integers,
    vertex: int,
    new: int,
    table: Integers | None,
) -> None:
    """Give a conflicted vertex another colour, and update any vertex-by-colour table."""
    colours, clashes = board.colours, board.clashes
    old, new, gained = colours[vertex], np.uint32(new), 0  # type: ignore[assignment]
    for arc in range(np.uint64(offsets[vertex]), np.uint64(offsets[vertex + 1])):
        other = neighbours[arc]
        if table is not None:
            table[other, old] -= 1
            table[other, new] += 1
        if colours[other] == old:
            clashes[other] -= 1
            if clashes[other] == 0:
                _delist(board, other)
        elif colours[other] == new:
            gained += 1
            clashes[other] += 1
            if clashes[other] == 1:
                board.places[other] = board.counts[CONFLICTED]
                board.conflicted[board.counts[CONFLICTED]] = other
                board.counts[CONFLICTED] += 1
    board.counts[ENERGY] += gained - clashes[vertex]
    colours[vertex], clashes[vertex] = new, gained
    if gained == 0:
        _delist(board, vertex)
    _keep_best(board, vertex)


@inline
def _delist(board: Board, vertex: int) -> None:
    board.counts[CONFLICTED] -= 1
    last, place = board.conflicted[board.counts[CONFLICTED]], board.places[vertex]
    board.conflicted[place], board.places[last] = last, place


@inline
def _keep_best(board: Board, moved: int) -> None:
    counts = board.counts
    if not board.is_changed[moved]:
        board.is_changed[moved], board.changed[counts[CHANGED]] = True, moved
        counts[CHANGED] += 1
    if counts[ENERGY] <= counts[BEST_ENERGY]:
        for index in range(counts[CHANGED]):
            vertex = board.changed[index]
            board.best[vertex], board.is_changed[vertex] = board.colours[vertex], False
        counts[BEST_ENERGY], counts[CHANGED] = counts[ENERGY], 0
