"""Moves among ordered lists. Each is made of splices, which replace a stretch of one list."""

import math
from collections.abc import Mapping

import numpy as np

from anneal.incremental.ledger import Ledger
from anneal.incremental.moves.base import Mover, mask_or_empty
from anneal.incremental.pool import ListPool
from anneal.incremental.trail import MOST_EDITS
from anneal.native import Rng
from anneal.native.objects import read_only
from anneal.spaces import Lists, ListsState, Partition
from anneal.spaces.partitions import UnassignedParts

RELOCATE, SWAP, REVERSE = range(3)
#: The owner of an item that is in no list.
NOBODY = -1


class ListsMover(Mover):
    kinds: tuple[str, ...] = ("relocate", "swap", "reverse")
    #: As a tracker: the most lists, or items that are left out, that one edit touches.
    fan_out = 2

    def __init__(
        self, space: Lists, ledger: Ledger, partitions: Mapping[int, Partition], is_shown: bool
    ) -> None:
        super().__init__(ledger)
        n, lists = space.item_count, space.list_count
        self._space, self.pool, self.optional = space, ListPool(ledger, n, lists), space.optional
        self.owners, self._best = np.zeros((2, n), np.int64)
        self._best_sizes, self._shown_sizes = np.zeros((2, lists), np.int64)
        self._pins = space.pins
        self._allowed = mask_or_empty(space.allowed)
        self._shown = np.full((lists, n * is_shown), NOBODY)
        self.seen = ListsState(read_only(self._shown), read_only(self._shown_sizes))
        self._lists = self._unassigned = -1
        for number, partition in partitions.items():
            name = "_unassigned" if isinstance(partition, UnassignedParts) else "_lists"
            setattr(self, name, number)
        self.tracker_of = dict.fromkeys(partitions, self)
        self.trail.reserve(2 * n + 4 * MOST_EDITS)

    def shares(self) -> dict[str, float]:
        return {"relocate": 2, "swap": 1, "reverse": 1}

    def load(self, state: ListsState) -> None:
        items = state.items[np.arange(state.items.shape[1]) < state.sizes[:, None]]
        self.pool.load(items, state.sizes)
        self.owners[:] = NOBODY
        self.owners[items] = np.repeat(range(len(state.sizes)), state.sizes)

    def state(self) -> ListsState:
        return self._space.from_lists(list(map(self.pool.part, range(len(self.pool.sizes)))))

    def best_state(self) -> ListsState:
        return self._space.from_lists(np.split(self._best, np.cumsum(self._best_sizes))[:-1])

    def save_best(self) -> None:
        self.pool.pack(self._best, 0)
        for number in range(len(self._best_sizes)):
            self._best_sizes[number] = self.pool.sizes[number]

    def show(self) -> None:
        for number in range(len(self._shown)):
            start, size = self.pool.starts[number], self.pool.sizes[number]
            for i in range(max(size, self._shown_sizes[number])):
                self._shown[number, i] = self.pool.items[start + i] if i < size else NOBODY
            self._shown_sizes[number] = size

    def commit(self) -> None:
        self.pool.compact()

    def part(self, number: int) -> np.ndarray:
        return self.pool.part(number)

    def is_left_out(self, item: int) -> bool:
        return self.owners[item] == NOBODY

    def propose(self, kind: int, rng: Rng, allowance: float, temperature: float) -> float:
        return 0.0 if self.move_at_random(kind, rng) else math.inf

    def move_at_random(self, kind: int, rng: Rng) -> bool:
        n = len(self.owners)
        item = rng.integers(n)
        if kind == RELOCATE:
            return self._relocate(item, rng.integers(n + len(self.pool.sizes) + self.optional))
        other = rng.integers(n)
        a, b = self.owners[item], self.owners[other]
        if item == other or a == b == NOBODY:
            return False
        i, j = self.place(item), self.place(other)
        if kind == SWAP:
            return self.splice(a, i, i + 1, other, 1, 1) and self.splice(b, j, j + 1, item, 1, 1)
        return a == b and self.reverse(a, min(i, j), max(i, j) + 1)

    def _relocate(self, item: int, slot: int) -> bool:
        """A slot is behind an item, at the head of a list, or outside all lists."""
        n, source = len(self.owners), self.owners[item]
        target = self.owners[slot] if slot < n else slot - n
        if slot == item or target == NOBODY:
            return False
        if target == len(self.pool.sizes):
            target = NOBODY
        i = self.place(item)
        self.splice(source, i, i + 1, 0, 0, 1)
        j = self.place(slot) + 1 if slot < n else 0
        return (source != target or i != j) and self.splice(target, j, j, item, 1, 1)

    def reverse(self, number: int, low: int, high: int) -> bool:
        last = self.pool.starts[number] + high - 1
        return high - low > 1 and self.splice(number, low, high, last, high - low, -1)

    def place(self, item: int) -> int:
        """Return where an item is in its list, which takes less time than a rule on that list."""
        if self.owners[item] == NOBODY:
            return 0
        start = place = self.pool.starts[self.owners[item]]
        while self.pool.items[place] != item:
            place += 1
        return place - start

    def splice(self, number: int, low: int, high: int, first: int, count: int, step: int) -> bool:
        """As the pool's, if the items may go there. The list may be NOBODY's."""
        for i in range(count):
            item = self.pool.items[first + i * step]
            if self.owners[item] != number:
                if self._pins[item] != NOBODY and self._pins[item] != number:
                    return False
                if len(self._allowed) and number != NOBODY and not self._allowed[item, number]:
                    return False
                self.assign(item, number)
        if number != NOBODY:
            self.pool.splice(number, low, high, first, count, step)
            if self._lists >= 0:
                self.ledger.touched.add(self._lists, number)
        return True

    def assign(self, item: int, number: int) -> None:
        if self._unassigned >= 0 and (number == NOBODY or self.owners[item] == NOBODY):
            self.ledger.touched.add(self._unassigned, item)
        self.trail.write(self.owners, item, number)
