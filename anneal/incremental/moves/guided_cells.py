"""Moves among cells that aim at broken parts, follow chains of repairs, and shift runs."""

import math
from collections.abc import Mapping

import numpy as np

from anneal.incremental import tuning
from anneal.incremental.ledger import Ledger
from anneal.incremental.moves.cells import CHAIN, SWAP, AssignmentMover
from anneal.incremental.trackers import NONE
from anneal.native import Rng
from anneal.spaces import Assignment, Partition, Subset
from anneal.spaces.partitions import ColumnParts, RowParts

_REPAIR, _FIRST_RUN = 3, 4
_RUN_MOVES = ("fill", "trade", "slide")
_FILL, _TRADE, _SLIDE = range(3)
#: 2^16 over the golden ratio, for Knuth's multiplicative hash.
_SCRAMBLER = 40503


class GuidedAssignmentMover(AssignmentMover):
    kinds = (
        *AssignmentMover.kinds,
        "repair",
        *(f"{move} in {line}" for line in ("row", "column") for move in _RUN_MOVES),
    )
    saved = ("_cursors", "_recent")

    def __init__(self, space: Assignment, ledger: Ledger, parts: Mapping[int, Partition]) -> None:
        super().__init__(space, ledger, parts)
        self._near, self._is_subset = space.near, isinstance(space, Subset)
        self._cursors, self._width = np.zeros(space.value_count, np.int64), space.shape[-1]
        #: For each partition, its place among the trackers, or NONE if it is not of these cells.
        self._place_of = np.full(len(ledger.touched.counts), NONE)
        self._place_of[list(parts)] = range(len(parts))
        #: A hash table of choices, `cell * value_count + value`, that moves have lately given up.
        room = space.size // tuning.ITEMS_A_MEMORY if self._is_subset else space.size
        self._recent = np.full(room + 16, NONE)
        #: The choice that the move in hand gives up, and the value that `_other` recalled.
        self._given_up = self._next = NONE
        self.rates = tuning.CELL_RATES
        ruled = {type(each) for each in parts.values()}
        lines = {"row": RowParts in ruled, "column": ColumnParts in ruled}
        #: Runs lie along the lines that rules look at, or along both.
        self._lines = [line for line in lines if lines[line]] or list(lines)
        self._lines *= len(space.shape) == 2

    def shares(self) -> dict[str, float]:
        ledger, shares = self.ledger, dict(tuning.CELL_SHARES)
        shares["change"] *= not self.is_full
        shares["repair"] *= (
            self._place_of[ledger.partitions[ledger.first_constraint :]] >= 0
        ).any()
        if self.value_count < 3:
            shares["chain"] = 0
        for line in self._lines:
            for move, share in tuning.RUN_SHARES.items():
                shares[f"{move} in {line}"] = share / len(self._lines)
        return shares

    def propose(self, kind: int, rng: Rng, allowance: float, temperature: float) -> float:
        if not len(self.free):
            return math.inf
        cell, value = self._pick(rng)
        self._given_up = cell * self.value_count + self.cells[cell]
        if kind >= _FIRST_RUN:
            is_made = self._move_run(kind - _FIRST_RUN, cell, value, rng)
        elif kind == SWAP:
            is_made = self.swap(cell, self._other(cell, value, rng))
        elif kind == CHAIN and self.is_tight and rng.integers(2):
            is_made = self.pass_along(cell, rng)
        elif kind == CHAIN:
            is_made = self._eject(cell, value, rng)
        else:
            is_made = self._put(cell, value, self._partner(cell, value))
        if not is_made:
            return math.inf
        return self._repair(cell, rng) if kind == _REPAIR else 0.0

    def _pick(self, rng: Rng) -> tuple[int, int]:
        """Return a cell and a value for it, which is often meant to mend a broken part."""
        broken, cell, value = self.ledger.broken_count[0], NONE, NONE
        if broken and rng.random() < tuning.AIMED:
            cell, value = self._aim(self.ledger.broken[rng.integers(broken)], rng)
        elif self._is_subset and rng.integers(2):  # However few the chosen items are.
            cell = self._holder(1)
        elif rng.random() < tuning.RECALLED:
            cell, value = self._recall(rng)
        if cell == NONE:
            cell = self.free[rng.integers(len(self.free))]
        return cell, (self._new_value(cell, rng) if value == NONE else value)

    def _recall(self, rng: Rng) -> tuple[int, int]:
        """Of all choices, few are ever worth making, and those tend to come back."""
        choice = self._recent[rng.integers(len(self._recent))]
        cell, value = divmod(choice, self.value_count)
        return (NONE, NONE) if choice == NONE or self.cells[cell] == value else (cell, value)

    def conclude(self, kind: int, is_accepted: bool) -> None:
        if is_accepted and (self._given_up % 2 or not self._is_subset):  # A chosen item.
            self._recent[(self._given_up * _SCRAMBLER >> 4) % len(self._recent)] = self._given_up

    def _aim(self, term: int, rng: Rng) -> tuple[int, int]:
        rule = self.ledger.rule_of[term]
        place = self._place_of[self.ledger.partitions[rule]]
        if place == NONE:
            return NONE, NONE
        return self.trackers[place].aim(term - self.ledger.first[rule], rng)

    def _new_value(self, cell: int, rng: Rng) -> int:
        value = old = self.cells[cell]
        for _ in range(self.value_count - 1):
            value = rng.integers(self.value_count - 1)
            value += value >= old
            if self.permits(cell, value):
                break
        return value

    def _other(self, cell: int, value: int, rng: Rng) -> int:
        """Return a cell that most likely has another value, and often has this one."""
        self._next = NONE
        if self._near.shape[1] and rng.integers(4):
            return self._near[cell, rng.integers(1 + rng.integers(self._near.shape[1]))]
        if self._is_subset and self.cells[cell] == 0:
            return max(self._holder(1), 0)
        if rng.random() < tuning.PAIRED:
            for _ in range(min(2 * self.value_count, 32)):
                other, after = self._recall(rng)
                if other != NONE and self.cells[other] == value:
                    self._next = after
                    return other
        other = cell
        for _ in range(8):
            other = self.free[rng.integers(len(self.free))]
            if self.cells[other] != self.cells[cell]:
                break
        return other

    def _holder(self, value: int) -> int:
        """Return each cell that has a value in its turn, or NONE."""
        cell = self._cursors[value]
        while self.counts[value]:
            cell = cell - 1 if cell else len(self.cells) - 1
            if self.cells[cell] == value:
                self._cursors[value] = cell
                return cell
        return NONE

    def _partner(self, cell: int, value: int) -> int:
        """Return a cell that must make way if this one takes a value, or NONE."""
        return NONE if self.has_room(self.cells[cell], value) else self._holder(value)

    def _put(self, cell: int, value: int, partner: int) -> bool:
        if partner != NONE:
            return self.swap(cell, partner)
        return self.has_room(self.cells[cell], value) and self.edit(cell, value)

    def _eject(self, cell: int, value: int, rng: Rng) -> bool:
        """A cell takes another's value, which takes any, or a third's, and so on."""
        first, other = self.cells[cell], self._other(cell, value, rng)
        if not self.edit(cell, self.cells[other]):
            return False
        value = self._new_value(other, rng) if self._next == NONE else self._next
        if self.is_sized:  # Close the cycle, which keeps every size.
            third = self._other(other, value, rng)
            return self.edit(other, self.cells[third]) and self.edit(third, first)
        return self.edit(other, value)

    def _repair(self, first: int, rng: Rng) -> float:
        """An ejection chain (Glover, 1996): mend what an edit broke, by the best of a few edits."""
        ledger, before = self.ledger, self.ledger.broken_count[0]
        change = ledger.price(math.inf)
        ledger.post()
        for _ in range(tuning.REPAIRS):
            if ledger.broken_count[0] <= before:
                break
            term, mark = ledger.broken[ledger.broken_count[0] - 1], self.trail.size
            lowest, chosen = 0.0, (NONE, NONE, NONE)
            for _ in range(tuning.CANDIDATES):
                cell, value = self._aim(term, rng)
                if cell != NONE and cell != first:
                    value = self._new_value(cell, rng) if value == NONE else value
                    partner = self._partner(cell, value)
                    if self._put(cell, value, partner):
                        price = ledger.price(lowest)
                        if price < lowest:
                            lowest, chosen = price, (cell, value, partner)
                    self.trail.undo(mark)
            if lowest == 0:
                break
            self._put(chosen[0], chosen[1], chosen[2])
            change += ledger.price(math.inf)
            ledger.post()
        return change

    def _move_run(self, kind: int, cell: int, value: int, rng: Rng) -> bool:
        """Fill a run through a cell, or swap it with one in another line or in its own."""
        length, lines = self._width, len(self.cells) // self._width
        along, across, move = 1, self._width, kind % len(_RUN_MOVES)
        if kind >= len(_RUN_MOVES):
            length, lines, along, across = lines, length, across, along
        size = min(1 + rng.integers(1 + rng.integers(tuning.LONGEST_RUN)), length)
        place = cell // along % length
        start = min(max(place - rng.integers(size), 0), length - size)
        cell, offset, is_made = cell + (start - place) * along, 0, False
        if move == _TRADE:
            offset = (rng.integers(lines) - cell // across % lines) * across
        elif move == _SLIDE:
            offset = (rng.integers(length - size + 1) - start) * along
        for _ in range(size):
            old, new = self.cells[cell], value if move == _FILL else self.cells[cell + offset]
            # A cell that is barred from its new value stays as it is, and the others go on.
            if move == _FILL:
                is_made |= self.edit(cell, new)
            elif self.permits(cell + offset, old):
                is_made |= self.swap(cell, cell + offset)
            cell += along
        return is_made
