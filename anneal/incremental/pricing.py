"""How a rule is handed its part. Each class has `amount(part)`, which the ledger calls."""

import math
from typing import Any

import numpy as np

from anneal.incremental.touched import Touched
from anneal.incremental.trail import Trail
from anneal.native.objects import NativeObject


class OnPart(NativeObject):
    def __init__(self, rule: Any, tracker: Any, count: int) -> None:
        self.rule, self.tracker, self.count = rule, tracker, count

    def amount(self, part: int) -> float:
        return 1.0 * self.rule(self.tracker.part(part), part)  # Numba has no float(bool).


class OnUnassigned(OnPart):
    """An item that is in a list has the amount `absent`."""

    def __init__(self, rule: Any, tracker: Any, count: int, absent: float) -> None:
        super().__init__(rule, tracker, count)
        self.absent = absent

    def amount(self, part: int) -> float:
        return 1.0 * self.rule(part) if self.tracker.is_left_out(part) else self.absent


class OnState(NativeObject):
    count = 1

    def __init__(self, rule: Any, moves: Any) -> None:
        self.rule, self.moves = rule, moves
        #: It stays set if the rule fails, since machine code then loses a problem's own state.
        self.is_unanswered = False

    def amount(self, part: int) -> float:
        self.moves.show()
        self.is_unanswered = True
        amount = 1.0 * self.rule(self.moves.seen)
        self.is_unanswered = not amount > -math.inf
        return amount


class OnVerdict(OnState):
    """A problem's own `is_feasible`, as a constraint that is broken by 1."""

    def amount(self, part: int) -> float:
        self.moves.show()
        return 0.0 if self.rule(self.moves.seen) else 1.0


class LargestOf(NativeObject):
    """A cost with `combine="max"`, as one term. It keeps a tournament tree over the parts."""

    saved = ("_tree",)

    def __init__(self, each: OnPart, trail: Trail, touched: Touched, partition: int) -> None:
        self.each, self.trail, self.touched, self.partition = each, trail, touched, partition
        self._leaves = each.count
        self._tree = np.full(2 * self._leaves + 2, -math.inf)

    def amount(self, part: int) -> float:
        tree, start = self._tree, self.touched.first[self.partition]
        for entry in range(start, start + self.touched.counts[self.partition]):
            part = self.touched.parts[entry]
            node, largest = self._leaves + part, self.each.amount(part)
            if largest != largest:
                return largest
            while node and tree[node] != largest:
                self.trail.write(tree, node, largest)
                if tree[node ^ 1] > largest:
                    largest = tree[node ^ 1]
                node //= 2
        return tree[1] if tree[1] > -math.inf else 0.0
