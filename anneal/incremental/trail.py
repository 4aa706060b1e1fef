"""The trail, as in constraint solvers: a log of writes, by which a move is taken back."""

from typing import Any

import numpy as np

from anneal.native.generic import address, word_at
from anneal.native.objects import NativeObject

#: Until its writes become final, a state goes through at most so many moves, or stages of one.
MOST_MOVES = 32
#: They make at most so many edits. From this, all that writes reserves its room on the trail.
MOST_EDITS = 8 * MOST_MOVES


class Trail(NativeObject):
    """`size` marks a point to come back to. Setting it to 0 makes all writes final."""

    def __init__(self) -> None:
        self.size = 0
        self.entries: Any = {}

    def reserve(self, writes: int) -> None:
        """Make room for this many more writes."""

    def write(self, array: np.ndarray, index: int, value: float) -> None:
        self.entries[self.size] = array, index, array[index]
        self.size += 1
        array[index] = value

    def exchange(self, entry: int) -> None:
        array, index, value = self.entries[entry]
        self.entries[entry] = array, index, array[index]
        array[index] = value

    def look_back(self, mark: int) -> None:
        """Show the arrays as they were at a mark, until `look_ahead`."""
        entry = self.size
        while entry > mark:
            entry -= 1
            self.exchange(entry)

    def look_ahead(self) -> None:
        for entry in range(self.size):
            self.exchange(entry)

    def undo(self, mark: int) -> None:
        self.look_back(mark)
        self.size = mark


class NativeTrail(Trail):
    """For machine code, which keeps an address and eight bytes for each write."""

    def __init__(self) -> None:
        self.size, self.entries = 0, np.empty((0, 2), np.int64)

    def reserve(self, writes: int) -> None:
        self.entries = np.empty((len(self.entries) + writes, 2), np.int64)

    def write(self, array: np.ndarray, index: int, value: float) -> None:
        entry, place = self.size, address(array, index)
        if self.size == len(self.entries):
            raise MemoryError("a move made more writes than its trail has room for")
        self.entries[entry, 0], self.entries[entry, 1] = place, word_at(place)[0]
        self.size += 1
        array[index] = value

    def exchange(self, entry: int) -> None:
        word = word_at(self.entries[entry, 0])
        word[0], self.entries[entry, 1] = self.entries[entry, 1], word[0]
