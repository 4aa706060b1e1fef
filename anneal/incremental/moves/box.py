"""Moves in a box, with widths that adapt (Corana et al., 1987)."""

import math
from collections.abc import Mapping

import numpy as np

from anneal.incremental.ledger import Ledger
from anneal.incremental.moves.cells import CellMover
from anneal.incremental.trail import MOST_MOVES
from anneal.native import Rng
from anneal.spaces import Box, Partition

_STEP, _JUMP, _DIFFERENCE = range(3)
#: The share of steps along one coordinate that its width is fitted to.
_ACCEPTANCE = 0.4
_HISTORY = 16


class BoxMover(CellMover):
    kinds = ("step", "jump", "difference")
    fitted = ("step", "difference")
    saved = ("_widths", "_tried", "_accepted", "_history", "_latest")

    def __init__(self, space: Box, ledger: Ledger, parts: Mapping[int, Partition]) -> None:
        super().__init__(space, ledger, parts, int if space.integer.all() else float)
        self._low, self._high, self._integer = space.low, space.high, space.integer
        self._widths = space.high - space.low
        self._tried, self._accepted = np.zeros((2, space.size))
        self._history = np.zeros((_HISTORY, space.size))
        self._latest = self._axis = 0
        self.most_edits = MOST_MOVES * space.size
        self.trail.reserve(self.most_edits)

    def shares(self) -> dict[str, float]:
        return {"step": 5, "jump": 1, "difference": 3 * (len(self.cells) > 1)}

    def propose(self, kind: int, rng: Rng, allowance: float, temperature: float) -> float:
        if kind == _DIFFERENCE:
            return self._add_difference(rng)
        self._axis = axis = rng.integers(len(self.cells))
        width = self._widths[axis] if kind == _STEP else self._high[axis] - self._low[axis]
        if self._integer[axis]:
            step = 1.0 + rng.integers(max(1, int(width)))
        else:
            step = width * rng.random()
        return 0.0 if self._shift(axis, step if rng.integers(2) else -step) else math.inf

    def _add_difference(self, rng: Rng) -> float:
        """Earlier points lie along the valley that the chain is in (ter Braak and Vrugt, 2008)."""
        if not self._latest:
            return math.inf
        count = min(self._latest, _HISTORY)
        one, other = rng.integers(count), rng.integers(count)
        scale, is_moved = math.exp(1 - 5 * rng.random()), False
        for axis in range(len(self.cells)):
            step = scale * (self._history[one, axis] - self._history[other, axis])
            if self._integer[axis]:
                step = np.rint(step)
            if step and not self._shift(axis, step):
                return math.inf
            is_moved |= step != 0
        return 0.0 if is_moved else math.inf

    def _shift(self, axis: int, step: float) -> bool:
        value = self.cells[axis] + step
        if not self._low[axis] <= value <= self._high[axis]:
            return False
        self.set(axis, value)
        return True

    def conclude(self, kind: int, is_accepted: bool) -> None:
        if kind == _STEP:
            self._tried[self._axis] += 1
            self._accepted[self._axis] += is_accepted

    def tune(self) -> None:
        for axis in range(len(self.cells)):
            self._history[self._latest % _HISTORY, axis] = self.cells[axis]
            surplus = self._accepted[axis] - _ACCEPTANCE * self._tried[axis]
            span = self._high[axis] - self._low[axis]
            width = self._widths[axis] * math.exp(2 * surplus / (self._tried[axis] + 2))
            self._widths[axis] = min(max(width, 1e-16 * span), span)
            self._tried[axis] = self._accepted[axis] = 0
        self._latest += 1


class GuidedBoxMover(BoxMover):
    def _shift(self, axis: int, step: float) -> bool:
        """A step that would leave the box stops at its side, where the best point often is."""
        value = min(max(self.cells[axis] + step, self._low[axis]), self._high[axis])
        self.set(axis, value)
        return True
