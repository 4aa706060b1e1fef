"""Symmetric moves for the spaces whose state is an array of cells."""

import math
from collections.abc import Mapping

import numpy as np

from anneal.incremental.ledger import Ledger
from anneal.incremental.moves.base import Mover, mask_or_empty
from anneal.incremental.trackers import IdleTracker, tracker_for
from anneal.incremental.trail import MOST_EDITS, MOST_MOVES
from anneal.native import Rng
from anneal.native.generic import overwrite
from anneal.native.objects import read_only
from anneal.spaces import Assignment, Partition, Subset
from anneal.spaces.base import CellSpace


class CellMover(Mover):
    def __init__(
        self, space: CellSpace, ledger: Ledger, parts: Mapping[int, Partition], dtype: type = int
    ) -> None:
        super().__init__(ledger)
        self._state, self._best = np.zeros((2, *space.shape), dtype)
        self.seen, self.cells = read_only(self._state), self._state.reshape(-1)
        self.tracker_of = {
            n: tracker_for(each, n, ledger, self._state) for n, each in parts.items()
        }
        self.trackers = tuple(self.tracker_of.values()) or (IdleTracker(),)

    def load(self, state: np.ndarray) -> None:
        self._state[:] = state
        for tracker in self.trackers:
            tracker.load()

    def state(self) -> np.ndarray:
        return self._state.copy()

    def best_state(self) -> np.ndarray:
        return self._best.copy()

    def save_best(self) -> None:
        overwrite(self._best, self._state)

    def commit(self) -> None:
        for place in range(len(self.trackers)):
            self.trackers[place].commit()

    def set(self, cell: int, value: float) -> None:
        old = self.cells[cell]
        if old != value:
            self.trail.write(self.cells, cell, value)
            for place in range(len(self.trackers)):
                self.trackers[place].update(cell, old, value)


CHANGE, SWAP, CHAIN = range(3)


class AssignmentMover(CellMover):
    kinds: tuple[str, ...] = ("change", "swap", "chain")

    def __init__(self, space: Assignment, ledger: Ledger, parts: Mapping[int, Partition]) -> None:
        super().__init__(space, ledger, parts)
        self.value_count, self._least, self._most = space.value_count, space.least, space.most
        self._pins, self._allowed = space.pins, mask_or_empty(space.allowed)
        self.free = space.free_cells
        self.is_sized = space.is_bounded
        self.is_full = space.size in (space.least.sum(), space.most.sum())
        self.counts = np.zeros(
            space.value_count * (self.is_sized or isinstance(space, Subset)), int
        )
        self._chain = np.zeros(
            min(MOST_EDITS // MOST_MOVES, len(self.free), space.value_count), np.int64
        )
        #: Where sizes and permissions meet, only a longer chain may lead to another state.
        self.is_tight = self.is_sized and space.allowed is not None and len(self._chain) > 1
        self.trail.reserve(3 * MOST_EDITS)

    def shares(self) -> dict[str, float]:
        return {"change": 2 * (not self.is_full), "swap": 2, "chain": 1 * self.is_tight}

    def load(self, state: np.ndarray) -> None:
        super().load(state)
        self.counts[:] = np.bincount(self.cells, minlength=self.value_count)[: len(self.counts)]

    def propose(self, kind: int, rng: Rng, allowance: float, temperature: float) -> float:
        if not len(self.free):
            return math.inf
        cell = self.free[rng.integers(len(self.free))]
        if kind == CHANGE:
            value = rng.integers(self.value_count)
            is_made = self.has_room(self.cells[cell], value) and self.edit(cell, value)
        elif kind == SWAP:
            is_made = self.swap(cell, self.free[rng.integers(len(self.free))])
        else:
            is_made = self.pass_along(cell, rng)
        return 0.0 if is_made else math.inf

    def pass_along(self, cell: int, rng: Rng) -> bool:
        """Each of some cells takes the next one's value, and the last takes any."""
        first, length = self.cells[cell], 2 + rng.integers(len(self._chain) - 1)
        for link in range(length - 1):
            self._chain[link], after = cell, self.free[rng.integers(len(self.free))]
            for earlier in range(link + 1):
                if self._chain[earlier] == after:
                    return False
            if not self.edit(cell, self.cells[after]):
                return False
            cell = after
        value = first if rng.integers(2) else rng.integers(self.value_count)
        return self.edit(cell, value) and self.fits(first) and self.fits(value)

    def has_room(self, old: int, new: int) -> bool:
        if not self.is_sized:
            return True
        return self.counts[old] > self._least[old] and self.counts[new] < self._most[new]

    def fits(self, value: int) -> bool:
        return not self.is_sized or self._least[value] <= self.counts[value] <= self._most[value]

    def permits(self, cell: int, value: int) -> bool:
        is_allowed = not len(self._allowed) or self._allowed[cell, value]
        return is_allowed and self._pins[cell] < 0

    def swap(self, cell: int, other: int) -> bool:
        value = self.cells[cell]
        return self.edit(cell, self.cells[other]) and self.edit(other, value)

    def edit(self, cell: int, value: int) -> bool:
        """Give a cell another value, if it may have it. The caller sees to the sizes."""
        old = self.cells[cell]
        if old == value or not self.permits(cell, value):
            return False
        if len(self.counts):
            self.trail.write(self.counts, old, self.counts[old] - 1)
            self.trail.write(self.counts, value, self.counts[value] + 1)
        self.set(cell, value)
        return True
