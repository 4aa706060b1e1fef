"""Annealing that visits only the vertices in conflict."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from anneal.kernels import Floats, observe
from anneal.native import borrow, jit, load_rng, store_rng
from problems.coloring.graph import Integers
from problems.coloring.kernels.board import BEST_ENERGY, CONFLICTED, ENERGY, Board, recolour
from problems.coloring.kernels.walk import BoardWalk

if TYPE_CHECKING:
    from problems.coloring.model import Coloring


class Annealer(BoardWalk):
    """A step tries all colours on one vertex, against a single draw of the Metropolis threshold."""

    def __init__(
        self,
        problem: Coloring,
        start: Integers,
        stream: np.ndarray,
        records: tuple[np.ndarray, ...],
    ) -> None:
        """`records` are the replica's rows of the kernel's `moments`, `proposed` and `accepted`."""
        super().__init__(problem, start, stream)
        self.temperature = 0.0
        self._records = records
        self._tally = np.zeros(self.k, np.int32)

    def advance(self, steps: int, stop_at: float) -> int:
        return _anneal(
            self.board, self.graph.offsets, self.graph.neighbours, self._tally, *self._records,
            self.stream, self.temperature, steps, stop_at,
        )  # fmt: skip


@jit
def _anneal(
    board: Board,
    offsets: Integers,
    neighbours: Integers,
    tally: Integers,
    moments: Floats,
    proposed: Integers,
    accepted: Integers,
    stream: np.ndarray,
    temperature: float,
    steps: int,
    stop_at: float,
) -> int:
    board, offsets, neighbours, moments = borrow((board, offsets, neighbours, moments))
    rng, counts, made = load_rng(stream), board.counts, 0
    odds = math.exp(-1 / temperature)
    while made < steps and counts[BEST_ENERGY] > stop_at:
        made += 1
        observe(moments, counts[ENERGY])
        if counts[CONFLICTED] == 0:
            continue
        vertex = board.conflicted[rng.integers(counts[CONFLICTED])]
        first, last = offsets[vertex], offsets[vertex + 1]
        for arc in range(np.uint64(first), np.uint64(last)):
            tally[board.colours[neighbours[arc]]] += 1
        # The vertex may gain d conflicts with probability exp(−d/T).
        most, draw, chance = board.clashes[vertex], rng.random(), odds
        while draw < chance and most < last - first:
            most, chance = most + 1, chance * odds
        tally[board.colours[vertex]] = most + 1
        # The colours that pass are gathered at the front of the tally.
        passed = 0
        for colour in range(len(tally)):
            passes, tally[colour] = tally[colour] <= most, 0
            tally[passed] = colour
            passed += passes
        colour = tally[rng.integers(max(1, passed))]
        for index in range(passed + 1):
            tally[index] = 0
        if passed:
            recolour(board, offsets, neighbours, vertex, colour, None)
            accepted[0] += 1
    proposed[0] += made
    store_rng(rng, stream)
    return made
