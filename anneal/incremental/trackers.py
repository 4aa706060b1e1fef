"""Each tracker follows one partition of a state that is made of cells.

It has `update(cell, old, new)` for each edit, `part(number)` for a rule, and `aim(number, rng)`,
which names a cell that might mend a broken part.
"""

import math
from typing import Any, ClassVar

import numpy as np

from anneal.incremental.ledger import Ledger
from anneal.incremental.pool import ListPool
from anneal.incremental.trail import MOST_EDITS
from anneal.native import Rng, two_sum
from anneal.native.objects import NativeObject, read_only
from anneal.spaces import Partition, Scopes, Totals
from anneal.spaces.partitions import (
    CellParts,
    ColumnParts,
    GroupParts,
    RowParts,
)

#: In place of a cell or a value.
NONE = -1


class Tracker(NativeObject):
    """As it stands, it follows single cells."""

    #: The most parts that one edit touches.
    fan_out = 1

    def __init__(self, parts: Partition, number: int, ledger: Ledger, cells: np.ndarray) -> None:
        self.number, self.touched, self.trail = number, ledger.touched, ledger.trail
        self.cells = read_only(cells.reshape(-1))

    def load(self) -> None:
        """The cells have been set from outside."""

    def commit(self) -> None:
        """All writes have become final."""

    def update(self, cell: int, old: Any, new: Any) -> None:
        self.touched.add(self.number, cell)

    def part(self, number: int) -> int | float | np.ndarray:
        return self.cells[number]

    def aim(self, number: int, rng: Rng) -> tuple[int, int]:
        """Return a cell, and a value for it. Either may be NONE."""
        return number, NONE


class IdleTracker(Tracker):
    """For cells with no rule on any part. Machine code can't type the members of an empty tuple."""

    def __init__(self) -> None:
        pass

    def update(self, cell: int, old: Any, new: Any) -> None:
        pass


class RowTracker(Tracker):
    def __init__(self, parts: Partition, number: int, ledger: Ledger, cells: np.ndarray) -> None:
        super().__init__(parts, number, ledger, cells)
        self.grid = read_only(cells)

    def update(self, cell: int, old: Any, new: Any) -> None:
        self.touched.add(self.number, cell // self.grid.shape[1])

    def part(self, number: int) -> np.ndarray:
        return self.grid[number]

    def aim(self, number: int, rng: Rng) -> tuple[int, int]:
        return number * self.grid.shape[1] + rng.integers(self.grid.shape[1]), NONE


class ColumnTracker(RowTracker):
    def update(self, cell: int, old: Any, new: Any) -> None:
        self.touched.add(self.number, cell % self.grid.shape[1])

    def part(self, number: int) -> np.ndarray:
        return self.grid[:, number]

    def aim(self, number: int, rng: Rng) -> tuple[int, int]:
        return rng.integers(self.grid.shape[0]) * self.grid.shape[1] + number, NONE


class GroupTracker(Tracker):
    """Members stay in rising order, so that what a rule sees depends on the state alone."""

    fan_out = 2

    def __init__(self, parts: Partition, number: int, ledger: Ledger, cells: np.ndarray) -> None:
        super().__init__(parts, number, ledger, cells)
        self.pool = ListPool(ledger, len(cells), parts.count)

    def load(self) -> None:
        sizes = np.bincount(self.cells, minlength=len(self.pool.sizes))
        self.pool.load(np.argsort(self.cells, kind="stable"), sizes)

    def commit(self) -> None:
        self.pool.compact()

    def update(self, cell: int, old: Any, new: Any) -> None:
        self._change(old, cell, 0)
        self._change(new, cell, 1)

    def _change(self, group: int, cell: int, joins: int) -> None:
        start, place = self.pool.starts[group], 0
        for i in range(self.pool.sizes[group]):
            place += self.pool.items[start + i] < cell
        self.pool.splice(group, place, place + 1 - joins, cell, joins, 1)
        self.touched.add(self.number, group)

    def part(self, number: int) -> np.ndarray:
        return self.pool.part(number)

    def aim(self, number: int, rng: Rng) -> tuple[int, int]:
        """It may have a member too many, or one too few."""
        if self.pool.sizes[number] and rng.integers(4):
            place = self.pool.starts[number] + rng.integers(self.pool.sizes[number])
            return self.pool.items[place], NONE
        return rng.integers(len(self.cells)), number


class ScopeTracker(Tracker):
    def __init__(self, parts: Scopes, number: int, ledger: Ledger, cells: np.ndarray) -> None:
        super().__init__(parts, number, ledger, cells)
        self._starts, self._members = parts.starts, parts.cells
        self._cell_starts, self._scopes = parts.by_cell
        self.fan_out = int(np.diff(self._cell_starts).max())
        self._values = np.zeros(np.diff(parts.starts).max(initial=0), cells.dtype)
        self._seen = read_only(self._values)

    def update(self, cell: int, old: Any, new: Any) -> None:
        for entry in range(self._cell_starts[cell], self._cell_starts[cell + 1]):
            self.touched.add(self.number, self._scopes[entry])

    def part(self, number: int) -> np.ndarray:
        start, size = self._starts[number], self._starts[number + 1] - self._starts[number]
        for i in range(size):
            self._values[i] = self.cells[self._members[start + i]]
        return self._seen[:size]

    def aim(self, number: int, rng: Rng) -> tuple[int, int]:
        start, size = self._starts[number], self._starts[number + 1] - self._starts[number]
        return (self._members[start + rng.integers(size)] if size else NONE), NONE


class TotalTracker(Tracker):
    """For whole weights, whose totals are exact."""

    saved: ClassVar[tuple[str, ...]] = ("totals",)

    def __init__(self, parts: Totals, number: int, ledger: Ledger, cells: np.ndarray) -> None:
        super().__init__(parts, number, ledger, cells)
        self._parts, self._value_count = parts, parts.space.value_count
        self._starts, self._targets, self._weights = parts.starts, parts.totals, parts.weights
        self._by_group, (self._total_starts, self._choices) = parts.by_group, parts.by_total
        self.fan_out = 2 * int(np.diff(parts.starts).max(initial=1))
        self.totals = np.zeros(parts.count, parts.weights.dtype)
        self.trail.reserve(2 * MOST_EDITS * self.fan_out)

    def load(self) -> None:
        self.totals[:] = [total for _, total in self._parts.parts(self.cells)]

    def update(self, cell: int, old: Any, new: Any) -> None:
        self._count(cell, old, -1)
        self._count(cell, new, 1)

    def _count(self, cell: int, value: int, sign: int) -> None:
        if self._by_group:
            self.add(value, sign * self._weights[cell])
            self.touched.add(self.number, value)
            return
        choice = cell * self._value_count + value
        for entry in range(self._starts[choice], self._starts[choice + 1]):
            self.add(self._targets[entry], sign * self._weights[entry])
            self.touched.add(self.number, self._targets[entry])

    def add(self, number: int, weight: float) -> None:
        self.trail.write(self.totals, number, self.totals[number] + weight)

    def part(self, number: int) -> float:
        return self.totals[number]

    def aim(self, number: int, rng: Rng) -> tuple[int, int]:
        """Half of the time, look for a choice that counts toward it now, to give that up."""
        values, start, size = self._value_count, 0, len(self.cells)
        if not self._by_group:
            start = self._total_starts[number]
            size = self._total_starts[number + 1] - start
        cell = value = NONE
        for _ in range(min(size, 1 + 3 * values * rng.integers(2))):
            cell, value = rng.integers(size), number
            if not self._by_group:
                cell, value = divmod(self._choices[start + cell], values)
            if self.cells[cell] == value:
                return cell, NONE
        return cell, value


class RealTotalTracker(TotalTracker):
    """It keeps each total's rounding error, so that a total doesn't drift over a limit."""

    saved = ("totals", "_errors")

    def __init__(self, parts: Totals, number: int, ledger: Ledger, cells: np.ndarray) -> None:
        super().__init__(parts, number, ledger, cells)
        self._errors = np.zeros(parts.count)

    def load(self) -> None:
        for number, terms in enumerate(self._parts.terms(self.cells)):
            self.totals[number] = total = math.fsum(terms)
            self._errors[number] = math.fsum([*terms, -total])

    def add(self, number: int, weight: float) -> None:
        total, error = two_sum(self.totals[number], self._errors[number], weight)
        self.trail.write(self.totals, number, total)
        self.trail.write(self._errors, number, error)

    def part(self, number: int) -> float:
        return self.totals[number] + self._errors[number]


def tracker_for(parts: Partition, number: int, ledger: Ledger, cells: np.ndarray) -> Tracker:
    classes: dict[type, type[Tracker]] = {
        CellParts: Tracker,
        RowParts: RowTracker,
        ColumnParts: ColumnTracker,
        GroupParts: GroupTracker,
        Scopes: ScopeTracker,
        Totals: TotalTracker,
    }
    is_real = isinstance(parts, Totals) and parts.weights.dtype.kind == "f"
    return (RealTotalTracker if is_real else classes[type(parts)])(parts, number, ledger, cells)
