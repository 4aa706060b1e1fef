"""Moves among lists that bring near items together, and ruin and recreate."""

import math
from collections.abc import Mapping

import numpy as np

from anneal.incremental import tuning
from anneal.incremental.ledger import Ledger
from anneal.incremental.moves.lists import NOBODY, ListsMover
from anneal.native import Rng
from anneal.spaces import Lists, Partition

_MOVE_STRING, _TRADE_STRINGS, _TWO_OPT, _TRADE_LISTS, _RECREATE = range(3, 8)


class GuidedListsMover(ListsMover):
    kinds = (
        *ListsMover.kinds,
        "move string",
        "trade strings",
        "2-opt",
        "trade lists",
        "ruin and recreate",
    )
    saved = ("_links",)

    def __init__(
        self, space: Lists, ledger: Ledger, partitions: Mapping[int, Partition], is_shown: bool
    ) -> None:
        super().__init__(space, ledger, partitions, is_shown)
        self.rates = tuning.LISTS_RATES
        self._near, self._removed = space.near, np.zeros(tuning.MOST_FOUNDED, np.int64)
        #: The items that each has lately stood before (side 0) and behind (side 1), latest first.
        self._links = np.full((2, space.item_count, tuning.LINKS), NOBODY)

    def shares(self) -> dict[str, float]:
        shares = dict(tuning.LISTS_SHARES)
        if self._lists < 0:  # With no rule on a list, it would have nothing to go by.
            shares["ruin and recreate"] = 0
        if self.optional:
            shares["relocate"] = shares["swap"] = tuning.OPTIONAL_SHARE
        return shares

    def propose(self, kind: int, rng: Rng, allowance: float, temperature: float) -> float:
        if kind < _MOVE_STRING:
            return 0.0 if self.move_at_random(kind, rng) else math.inf
        if kind == _TRADE_LISTS:
            return self._trade_lists(rng)
        if kind == _RECREATE:
            return self._ruin_and_recreate(rng, allowance)
        return 0.0 if self._move_strings(kind, rng) else math.inf

    def _trade_lists(self, rng: Rng) -> float:
        """Between lists that are alike it is void, or a broken one could dodge its own weight."""
        a, b = self.owners[rng.integers(len(self.owners))], rng.integers(len(self.pool.sizes))
        sizes = self.pool.sizes
        if a == NOBODY or not (a != b and self._trade(a, 0, sizes[a], 1, b, 0, sizes[b], 1)):
            return math.inf
        change = self.ledger.price(math.inf)
        if not self._shown.shape[1] and self.ledger.only_swaps(self._lists, a, b):
            return math.inf
        self.ledger.post()
        return change

    def tune(self) -> None:
        for number in range(len(self.pool.sizes)):
            start = self.pool.starts[number]
            for place in range(start + 1, start + self.pool.sizes[number]):
                self._link(0, self.pool.items[place - 1], self.pool.items[place])
                self._link(1, self.pool.items[place], self.pool.items[place - 1])

    def _link(self, side: int, item: int, other: int) -> None:
        """Move another item to the front of an item's links."""
        carried = other
        for rank in range(tuning.LINKS):
            self._links[side, item, rank], carried = carried, self._links[side, item, rank]
            if carried == other:
                break

    def _neighbour(self, item: int, side: int, rng: Rng) -> int:
        """Of all items, few suit as a neighbour on one side, and those tend to come back."""
        if rng.random() < tuning.LINKED:
            other = self._links[side, item, 1 + rng.integers(tuning.LINKS - 1)]
            if other != NOBODY:
                return other
        return self._near_item(item, rng.integers(1 + rng.integers(self._near.shape[1] + 1)), rng)

    def _near_item(self, item: int, rank: int, rng: Rng) -> int:
        if rank < self._near.shape[1]:
            return self._near[item, rank]
        return rng.integers(len(self.owners))

    def _move_strings(self, kind: int, rng: Rng) -> bool:
        """Put a string that begins at an item beside a near item, or anywhere in any list."""
        pool, item, side = self.pool, rng.integers(len(self.owners)), rng.integers(2)
        other = self._neighbour(item, side, rng)
        a, b = self.owners[item], self.owners[other]
        i, j = self.place(item), self.place(other) + side
        if not rng.integers(tuning.ANY_LIST):
            b = rng.integers(len(pool.sizes))
            j = rng.integers(pool.sizes[b] + 1)
        if a == NOBODY or b == NOBODY:
            return False
        step, back = 2 * rng.integers(2) - 1, 2 * rng.integers(2) - 1
        if kind == _TWO_OPT:
            if a == b:
                return self.reverse(a, min(i + side, j), max(i + side, j))
            if step > 0:  # Heads or tails, whichever are shorter, so that a list keeps its weights.
                i += 1 - side
                if 2 * (i + j) < pool.sizes[a] + pool.sizes[b]:
                    return self._trade(a, 0, i, 1, b, 0, j, 1)
                return self._trade(a, i, pool.sizes[a], 1, b, j, pool.sizes[b], 1)
            return self._trade(a, i + side, pool.sizes[a], -1, b, 0, j, -1)
        end = min(i + 1 + rng.integers(1 + rng.integers(4)), pool.sizes[a])
        length = 0 if kind == _MOVE_STRING else 1 + rng.integers(1 + rng.integers(3))
        return self._trade(a, i, end, step, b, j, min(j + length, pool.sizes[b]), back)

    def _trade(
        self, a: int, i: int, end: int, step: int, b: int, j: int, stop: int, back: int
    ) -> bool:
        """Exchange `a[i:end]` and `b[j:stop]`. A `step` or `back` of -1 turns each round."""
        ours = self.pool.starts[a] + (i if step > 0 else end - 1)
        theirs = self.pool.starts[b] + (j if back > 0 else stop - 1)
        length, count = end - i, stop - j
        if length + count == 0 or (a == b and j <= end and i <= stop and not length * count):
            return False
        if a == b and j >= end:
            j, stop = j + count - length, stop + count - length
        elif a == b and stop > i:
            return False
        return self.splice(a, i, end, theirs, count, back) and self.splice(
            b, j, stop, ours, length, step
        )

    def _ruin_and_recreate(self, rng: Rng, allowance: float) -> float:
        """Take out strings of near items, and put each item back where it costs least.

        It follows SISR (Christiaens and Vanden Berghe, 2020), but tries only a few places.
        """
        home = NOBODY if rng.integers(tuning.FOUNDING) else self._short_list(rng)
        wanted = 1 + rng.integers(tuning.MOST_REMOVED) if home == NOBODY else len(self._removed)
        count = self._ruin(wanted, rng)
        if home != NOBODY:  # The first item in a list may cost more than it alone could repay.
            count -= 1
            if not self.splice(home, 0, 0, self._removed[0], 1, 1):
                return math.inf
            self._removed[0] = self._removed[count]
        change = self.ledger.price(math.inf)
        self.ledger.post()
        # Where taking items out saves, putting them back will cost, so a lost cause shows early.
        limit = allowance if change < 0 and not self.optional else math.inf
        while count and change < math.inf:
            pick = rng.integers(count)
            count -= 1
            item, self._removed[pick] = self._removed[pick], self._removed[count]
            change += self._insert(item, home, limit - change, rng)
        return change if change else math.inf  # Mostly, every item has gone back to its place.

    def _short_list(self, rng: Rng) -> int:
        one, other = rng.integers(len(self.pool.sizes)), rng.integers(len(self.pool.sizes))
        return one if self.pool.sizes[one] < self.pool.sizes[other] else other

    def _ruin(self, wanted: int, rng: Rng) -> int:
        """Fill `_removed` with at least one item and at most `wanted`, and return how many."""
        seed, count, last = rng.integers(len(self.owners)), 0, NOBODY
        for rank in range(-1, tuning.RUIN_REACH):
            item = seed if rank < 0 else self._near_item(seed, rank, rng)
            number = self.owners[item]
            if count < wanted and number == NOBODY and not self._is_removed(item, count):
                self._removed[count], count = item, count + 1
            elif count < wanted and number != NOBODY and number != last:
                count, last = self._remove_string(item, count, wanted - count, rng), number
        return count

    def _is_removed(self, item: int, count: int) -> bool:
        while count and self._removed[count - 1] != item:
            count -= 1
        return count > 0

    def _remove_string(self, item: int, count: int, longest: int, rng: Rng) -> int:
        number = self.owners[item]
        start, size = self.pool.starts[number], self.pool.sizes[number]
        length = 1 + rng.integers(min(size, longest, tuning.LONGEST_STRING))
        low = min(max(self.place(item) - rng.integers(length), 0), size - length)
        for i in range(length):
            self._removed[count + i] = self.pool.items[start + low + i]
            self.assign(self._removed[count + i], NOBODY)
        self.splice(number, low, low + length, 0, 0, 1)
        return count + length

    def _insert(self, item: int, home: int, limit: float, rng: Rng) -> float:
        """Put an item in the cheapest of some places. Return inf if all cost more than `limit`."""
        may_stay_out = self.optional and self._pins[item] == NOBODY
        lowest, chosen, where, mark = 0.0 if may_stay_out else limit, NOBODY, 0, self.trail.size
        places = tuning.NEAR_PLACES + tuning.LINKED_PLACES
        for candidate in range(places + 1):
            if candidate < places:
                rank = (candidate - tuning.NEAR_PLACES) // 2
                other = self._links[candidate % 2, item, rank] if rank >= 0 else NOBODY
                other = self._near_item(item, candidate // 2, rng) if other == NOBODY else other
                number, place = self.owners[other], self.place(other) + candidate % 2
            else:
                number = home if self._pins[item] == NOBODY else self._pins[item]
                number = rng.integers(len(self.pool.sizes)) if number == NOBODY else number
                place = rng.integers(self.pool.sizes[number] + 1)
            if number != NOBODY and self.splice(number, place, place, item, 1, 1):
                change = self.ledger.price(lowest)
                if change < lowest:
                    lowest, chosen, where = change, number, place
                self.trail.undo(mark)
        if chosen == NOBODY:
            return 0.0 if may_stay_out else math.inf
        self.splice(chosen, where, where, item, 1, 1)
        change = self.ledger.price(math.inf)
        self.ledger.post()
        return change
