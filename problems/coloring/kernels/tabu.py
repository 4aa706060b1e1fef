"""Tabu search on a table of conflicts, after Hertz and de Werra's TabuCol."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from anneal.native import Rng, borrow, inline, jit, load_rng, store_rng
from problems.coloring.graph import Integers
from problems.coloring.kernels.board import BEST_ENERGY, CONFLICTED, Board, recolour
from problems.coloring.kernels.walk import BoardWalk

if TYPE_CHECKING:
    from problems.coloring.model import Coloring

#: Added to a cell of the table that its vertex may not move to. No degree may reach it.
BARRED = 1 << 14
#: A step weighs at most this many conflicted vertices, so that all steps cost about the same.
_WINDOW = 64
#: More steps than any bar lasts.
_SLOTS = 256
_NOBODY = -1


class Bars(NamedTuple):
    """The colours that vertices have left, each held in the slot of the step at which it did."""

    vertices: Integers
    colours: Integers
    #: For each slot, the first of the bars that end then. `following` links the others.
    ending: Integers
    following: Integers
    clock: Integers


class Tabu(BoardWalk):
    """A step makes the best move, uphill or not, but no vertex soon returns to a colour it left."""

    def __init__(self, problem: Coloring, start: Integers, stream: np.ndarray) -> None:
        super().__init__(problem, start, stream)
        #: The neighbours of each vertex that have each colour. Rows fill whole vectors.
        self._table = np.empty((self.graph.n, -(-self.k // 16) * 16), np.int16)
        self._bars = Bars._make([*np.zeros((4, _SLOTS), np.int64), np.zeros(1, np.int64)])
        self.arrays += (self._table, *self._bars)
        self.fill_table()

    def fill_table(self) -> None:
        """Count the table afresh from the board, and lift every bar."""
        self._table[:, : self.k], self._table[:, self.k :] = 0, BARRED
        self._bars.ending[:] = _NOBODY
        _count(self._table, self.graph.offsets, self.graph.neighbours, self.board.colours)

    def advance(self, steps: int, stop_at: float) -> int:
        return _search(
            self.board, self.graph.offsets, self.graph.neighbours, self._table, self._bars,
            self.stream, steps, stop_at,
        )  # fmt: skip


@jit
def _count(table: Integers, offsets: Integers, neighbours: Integers, colours: Integers) -> None:
    for vertex in range(len(colours)):
        table[vertex, colours[vertex]] = BARRED
        for arc in range(offsets[vertex], offsets[vertex + 1]):
            table[vertex, colours[neighbours[arc]]] += 1


@jit
def _search(
    board: Board,
    offsets: Integers,
    neighbours: Integers,
    table: Integers,
    bars: Bars,
    stream: np.ndarray,
    steps: int,
    stop_at: float,
) -> int:
    board, offsets, neighbours, table, bars = borrow((board, offsets, neighbours, table, bars))
    rng, counts, made = load_rng(stream), board.counts, 0
    while made < steps and counts[BEST_ENERGY] > stop_at:
        made += 1
        now = bars.clock[0] = (bars.clock[0] + 1) % _SLOTS
        bar, bars.ending[now] = bars.ending[now], _NOBODY
        while bar != _NOBODY:
            table[bars.vertices[bar], bars.colours[bar]] -= BARRED
            bar = bars.following[bar]
        vertex, colour = _best_move(board, table, rng)
        if vertex == _NOBODY:
            continue
        # A colour is barred to a vertex from when it takes it until some steps after it leaves.
        table[vertex, colour] += BARRED
        end = (now + 1 + rng.integers(10) + min(3 * counts[CONFLICTED] // 5, _SLOTS // 2)) % _SLOTS
        bars.vertices[now], bars.colours[now] = vertex, board.colours[vertex]
        bars.following[now], bars.ending[end] = bars.ending[end], now
        recolour(board, offsets, neighbours, vertex, colour, table)
    store_rng(rng, stream)
    return made


@inline
def _best_move(board: Board, table: Integers, rng: Rng) -> tuple[int, int]:
    """Return a vertex and a colour that lower the conflicts most, with ties broken at random."""
    count, width = board.counts[CONFLICTED], table.shape[1]
    first = rng.integers(count - _WINDOW + 1) if count > _WINDOW else 0
    chosen, lowest, fewest = _NOBODY, BARRED << 20, 0
    for index in range(first, min(count, first + _WINDOW)):
        vertex, conflicts = board.conflicted[index], np.int16(BARRED)
        for colour in range(width):
            conflicts = min(conflicts, table[vertex, colour])
        rank = (conflicts - board.clashes[vertex] << 20) + rng.integers(1 << 20)
        if (rank < lowest) & (conflicts < BARRED):
            chosen, lowest, fewest = vertex, rank, int(conflicts)
    if chosen == _NOBODY:
        return _NOBODY, 0
    ties = 0
    for colour in range(width):
        ties += table[chosen, colour] == fewest
    colour, skipped = -1, rng.integers(ties)
    while skipped >= 0:
        colour += 1
        skipped -= table[chosen, colour] == fewest
    return chosen, colour
