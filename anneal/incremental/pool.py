"""Lists of items that are cheap to change, and to change back."""

import numpy as np

from anneal.incremental.ledger import Ledger
from anneal.incremental.trail import MOST_EDITS
from anneal.native.objects import NativeObject, read_only


class ListPool(NativeObject):
    """Lists of distinct items, in one array. List k is `items[starts[k] :][: sizes[k]]`.

    A list that changes is written anew at the end, so taking that back costs nothing. The array
    begins with every item once, so that `items[i : i + 1]` is a stretch of just item i.
    """

    def __init__(self, ledger: Ledger, item_count: int, list_count: int) -> None:
        self.trail, self.item_count = ledger.trail, item_count
        # Pages that are never written take no memory.
        self.items = np.zeros((5 + 2 * MOST_EDITS) * item_count + 1, np.int64)
        self.items[:item_count] = range(item_count)
        self.starts, self.sizes = np.zeros((2, list_count), np.int64)
        self._end, self._seen = np.zeros(1, np.int64), read_only(self.items)
        self.trail.reserve(6 * MOST_EDITS)

    def load(self, items: np.ndarray, sizes: np.ndarray) -> None:
        """`items` has the lists end to end."""
        first = self.item_count
        self.sizes[:], self.starts[:] = sizes, first + np.cumsum(sizes) - sizes
        self._end[0] = first + len(items)
        self.items[first : self._end[0]] = items

    def part(self, number: int) -> np.ndarray:
        return self._seen[self.starts[number] : self.starts[number] + self.sizes[number]]

    def splice(self, number: int, low: int, high: int, first: int, count: int, step: int) -> None:
        """Replace `list[low:high]` by `count` items of the array, from `first` on by `step`."""
        start, end = self.starts[number], self._end[0]
        size = self.sizes[number] - (high - low) + count
        self.copy(self.items, end, start, low, 1)
        self.copy(self.items, end + low, first, count, step)
        self.copy(self.items, end + low + count, start + high, size - low - count, 1)
        self.trail.write(self.starts, number, end)
        self.trail.write(self.sizes, number, size)
        self.trail.write(self._end, 0, end + size)

    def copy(self, target: np.ndarray, place: int, first: int, count: int, step: int) -> None:
        items = self.items
        for i in range(count):
            target[place + i] = items[first + i * step]

    def pack(self, target: np.ndarray, place: int) -> None:
        """Write the lists end to end."""
        for number in range(len(self.sizes)):
            self.copy(target, place, self.starts[number], self.sizes[number], 1)
            place += self.sizes[number]

    def compact(self) -> None:
        """Now and then, drop the lists' old versions. The trail must be empty."""
        end, place = self._end[0], self.item_count
        if end > 4 * self.item_count:
            self.pack(self.items, end)
            for number in range(len(self.sizes)):
                self.starts[number] = place
                place += self.sizes[number]
            self.copy(self.items, self.item_count, end, place - self.item_count, 1)
            self._end[0] = place
