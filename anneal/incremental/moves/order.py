"""Moves in a permutation."""

import math
from collections.abc import Mapping

import numpy as np

from anneal.incremental import tuning
from anneal.incremental.ledger import Ledger
from anneal.incremental.moves.cells import CellMover
from anneal.incremental.trail import MOST_MOVES
from anneal.native import Rng
from anneal.spaces import Partition, Permutation

_SWAP, _SHIFT, _REVERSE, _MOVE_BLOCK = range(4)


class OrderMover(CellMover):
    kinds = ("swap", "shift", "reverse", "move block")

    def __init__(self, space: Permutation, ledger: Ledger, parts: Mapping[int, Partition]) -> None:
        super().__init__(space, ledger, parts)
        # An item with no repeats is nowhere, and a search for it would never end.
        self._near = np.where(space.repeats[space.near], space.near, np.c_[: len(space.near)])
        self._before = self.cells.copy()
        self.rates = tuning.ORDER_RATES
        self.most_edits = MOST_MOVES * space.size
        self.trail.reserve(self.most_edits)

    def shares(self) -> dict[str, float]:
        return tuning.ORDER_SHARES

    def propose(self, kind: int, rng: Rng, allowance: float, temperature: float) -> float:
        low, high = self._stretch(kind, rng)
        size, mark = high + 1 - low, self.trail.size
        if size < 2:
            return math.inf
        if kind == _SWAP:
            value = self.cells[low]
            self.set(low, self.cells[high])
            self.set(high, value)
        else:
            turn = (
                1 if kind != _MOVE_BLOCK else 1 + rng.integers(min(size - 1, tuning.LONGEST_BLOCK))
            )
            turn = turn if kind == _REVERSE or rng.integers(2) else size - turn
            for i in range(size):
                self._before[i] = self.cells[low + i]
            for i in range(size):
                source = size - 1 - i if kind == _REVERSE else i + turn
                self.set(low + i, self._before[source if source < size else source - size])
        return 0.0 if self.trail.size > mark else math.inf

    def _stretch(self, kind: int, rng: Rng) -> tuple[int, int]:
        one, other = rng.integers(len(self.cells)), rng.integers(len(self.cells))
        return min(one, other), max(one, other)


class GuidedOrderMover(OrderMover):
    def _stretch(self, kind: int, rng: Rng) -> tuple[int, int]:
        """It ends beside a near item, or else its length is log-uniform."""
        n, one = len(self.cells), rng.integers(len(self.cells))
        if self._near.shape[1] and rng.integers(8):
            item = self._near[self.cells[one], rng.integers(1 + rng.integers(self._near.shape[1]))]
            other = rng.integers(n)
            while self.cells[other] != item:
                other = other - 1 if other else n - 1
            low, high = min(one, other), max(one, other)
            return (low + 1, high) if rng.integers(2) else (low, high - 1)
        size = int(math.exp(math.log(n) * rng.random()))
        low = rng.integers(max(n - size, 1))
        return low, min(low + size, n - 1)
