"""Which parts of a state have changed since they were last priced."""

from collections.abc import Sequence

import numpy as np

from anneal.native.objects import NativeObject

#: Two partitions of one part each. The first counts as touched at all times. The second is touched
#: only when a move is complete, since a rule must never see half a state.
ALWAYS, WHOLE = range(2)


class Touched(NativeObject):
    """The touched parts of partition p are `parts[first[p] : first[p] + counts[p]]`."""

    def __init__(self, sizes: Sequence[int]) -> None:
        self.first = np.cumsum([0, 1, 1, *sizes])
        self.counts = np.zeros(len(self.first) - 1, np.int64)
        self.parts, self._stamps = np.zeros((2, self.first[-1]), np.int64)
        self._stamp = 0
        self.clear()

    def add(self, partition: int, part: int) -> None:
        first = self.first[partition]
        if self._stamps[first + part] != self._stamp:
            self._stamps[first + part] = self._stamp
            self.parts[first + self.counts[partition]] = part
            self.counts[partition] += 1

    def clear(self) -> None:
        self._stamp += 1
        for partition in range(len(self.counts)):
            self.counts[partition] = partition == ALWAYS
