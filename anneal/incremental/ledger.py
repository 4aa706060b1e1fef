"""The amount of every rule on every part, kept up to date as the state changes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from anneal.errors import ProblemError
from anneal.incremental.touched import WHOLE, Touched
from anneal.incremental.trail import Trail
from anneal.native import two_sum
from anneal.native.objects import NativeObject

#: Stands for an amount of +inf, which could never be taken out of a sum again.
FORBIDDEN = 2.0**480
#: Where each running sum begins in `Ledger.sums`. Its rounding error follows it.
COST, GUIDE, VIOLATION = 0, 2, 4
#: So many changes of a rule's amount show how large a typical one is.
_SAMPLES = 64
#: A change by less than this share of an amount comes from adding in another order.
_ROUNDING = 1e-9
_STEEPEST = 16.0


class Ledger(NativeObject):
    """A term is one rule on one part. The costs come first, and the constraints last.

    Args:
        partitions: The number of each rule's partition.
        accounts: The sum that each rule adds to.
        tolerances: The amount up to which each rule holds, which is -inf for a cost.
    """

    saved = (
        "amounts",
        "scales",
        "safety",
        "convexity",
        "weights",
        "sums",
        "broken",
        "broken_count",
        "_places",
        "typical",
        "smallest",
        "_samples",
        "_margins",
        "_curvatures",
    )

    def __init__(
        self,
        trail: Trail,
        touched: Touched,
        partitions: Sequence[int] = (),
        accounts: Sequence[int] = (),
        tolerances: Sequence[float] = (),
    ) -> None:
        self.trail, self.touched = trail, touched
        #: Each has `amount(part)`. They are set later, since they read the state that moves hold.
        self.rules: tuple[Any, ...] = ()
        self.partitions, self.accounts = np.array([partitions, accounts], np.int64)
        self.tolerances = np.array(tolerances, float)
        self.first_constraint = int((self.accounts != VIOLATION).sum())
        sizes = np.diff(touched.first)[self.partitions]
        self.first = np.cumsum([0, *sizes])
        self.rule_of = np.repeat(np.arange(len(sizes)), sizes)
        #: A constraint that holds has an amount of at most 0.
        self.amounts, self._new_amounts = np.zeros((2, len(self.rule_of)))
        #: What a unit of each term adds to the energy that moves are judged by.
        self.weights = (self.rule_of < self.first_constraint).astype(float)
        #: What a unit of each rule adds to its sum, so that unlike constraints can be added up.
        self.scales = np.ones(len(sizes))
        #: What is added to each rule's amounts, so that rounding can't carry one over its limit.
        self.safety = np.zeros(len(sizes))
        #: For each rule, how much steeper its penalty gets with each unit that it is broken by.
        self.convexity = np.zeros(len(sizes))
        self.sums = np.zeros(6)
        #: The terms that are broken, with the latest last, and where each is in that list.
        self.broken, self._places, self._changed = np.zeros((3, len(self.rule_of)), np.int64)
        self.broken_count = np.zeros(1, np.int64)
        #: The geometric mean of each rule's first few changes and their least, or 0 for none.
        self.typical, self.smallest, self._samples = np.zeros((3, len(sizes)))
        #: A factor on all penalties.
        self.severity = 1.0
        #: For each rule, how far below 0 its penalty sets in, and the curvature there.
        self._margins, self._curvatures = np.zeros((2, len(sizes)))
        self._changes = self.pricings = 0

    def price(self, allowance: float) -> float:
        """Return the change in energy on the touched parts, or inf if it must exceed `allowance`.

        Nothing is kept until `post`.
        """
        touched, change, refund = self.touched, 0.0, self._penalty_at_stake()
        self._changes, self.pricings = 0, self.pricings + 1
        for rule in range(len(self.rules)):
            partition, is_constraint = self.partitions[rule], rule >= self.first_constraint
            start = touched.first[partition]
            for entry in range(start, start + touched.counts[partition]):
                if is_constraint and change - refund > allowance:
                    touched.clear()
                    return math.inf
                part = touched.parts[entry]
                term, amount = self.first[rule] + part, self.rules[rule].amount(part)
                if not amount > -math.inf:
                    raise ProblemError("a rule returned NaN or -inf; only +inf may forbid a state")
                if amount:
                    amount += self.safety[rule]
                if 0 < amount <= self.tolerances[rule]:
                    amount = 0.0
                amount, old = min(amount, FORBIDDEN), self.amounts[term]
                if is_constraint:
                    penalty = self._penalty(rule, term, old)
                    refund -= penalty
                    change += self._penalty(rule, term, amount) - penalty
                else:
                    change += amount - old
                if amount != old:
                    self._changed[self._changes], self._new_amounts[self._changes] = term, amount
                    self._changes += 1
        touched.clear()
        return change

    def _penalty_at_stake(self) -> float:
        """Return the most that the constraints on the touched parts could give back."""
        touched, penalty = self.touched, 0.0
        for rule in range(self.first_constraint, len(self.rules)):
            start = touched.first[self.partitions[rule]]
            for entry in range(start, start + touched.counts[self.partitions[rule]]):
                term = self.first[rule] + touched.parts[entry]
                penalty += self._penalty(rule, term, self.amounts[term])
        return penalty

    def _penalty(self, rule: int, term: int, amount: float) -> float:
        """It grows with the amount, and sets in smoothly within a margin of being broken."""
        inside = max(min(amount, 0.0) + self._margins[rule], 0.0)
        excess = max(amount, 0.0)
        shape = (
            excess * min(1 + excess * self.convexity[rule], _STEEPEST)
            + inside * self._curvatures[rule] * inside
        )
        return self.severity * self.weights[term] * shape

    def only_swaps(self, partition: int, one: int, other: int) -> bool:
        """Return whether all that `price` has just found is that two parts swap their amounts."""
        for change in range(self._changes):
            term = self._changed[change]
            rule = self.rule_of[term]
            if self.partitions[rule] != partition:
                return False
            if self._new_amounts[change] != self.amounts[2 * self.first[rule] + one + other - term]:
                return False
        return True

    def set_margins(self, margins: np.ndarray) -> None:
        self._margins[:] = margins
        self._curvatures[:] = np.divide(0.5, margins, out=0 * margins, where=margins > 0)

    def post(self) -> None:
        """Enter what `price` has just found. The trail can still take it back."""
        for change in range(self._changes):
            term, new = self._changed[change], self._new_amounts[change]
            rule, old = self.rule_of[term], self.amounts[term]
            self.trail.write(self.amounts, term, new)
            if rule >= self.first_constraint:
                old, new = max(old, 0.0), max(new, 0.0)
                if old == new:
                    continue
            self._add(self.accounts[rule], -old * self.scales[rule])
            self._add(self.accounts[rule], new * self.scales[rule])
            if rule >= self.first_constraint and (old == 0 or new == 0):
                self._list_as_broken(term, new > 0)
            if self._samples[rule] < _SAMPLES and abs(new - old) > _ROUNDING * abs(old):
                self._sample(rule, abs(new - old))

    def _add(self, account: int, addend: float) -> None:
        """A large amount that comes and goes must leave no trace, so rounding errors are kept."""
        total, lost = two_sum(self.sums[account], self.sums[account + 1], addend)
        self.trail.write(self.sums, account, total)
        if lost != self.sums[account + 1]:
            self.trail.write(self.sums, account + 1, lost)

    def _list_as_broken(self, term: int, is_broken: bool) -> None:
        place = count = self.broken_count[0]
        if not is_broken:  # The last takes its place.
            place, term = self._places[term], self.broken[count - 1]
        self.trail.write(self.broken, place, term)
        self.trail.write(self._places, term, place)
        self.trail.write(self.broken_count, 0, count + 1 if is_broken else count - 1)

    def _sample(self, rule: int, size: float) -> None:
        if size > FORBIDDEN / 2:  # A constraint that only ever forbids needs some weight too.
            if rule >= self.first_constraint and not self.typical[rule]:
                self.typical[rule] = 1.0
            return
        self._samples[rule] += 1
        mean = self.typical[rule] if self._samples[rule] > 1 else size
        self.smallest[rule] = min(self.smallest[rule] or size, size)
        self.typical[rule] = mean * math.exp(math.log(size / mean) / self._samples[rule])

    def total(self, account: int) -> float:
        return self.sums[account] + self.sums[account + 1]

    def recount(self) -> None:
        """Price every part of a state that was set from outside, after `forget`."""
        for partition in range(WHOLE, len(self.touched.counts)):
            for part in range(self.touched.first[partition + 1] - self.touched.first[partition]):
                self.touched.add(partition, part)
                self.price(math.inf)
                self.post()
                self.trail.size = 0

    def energy(self) -> float:
        """Return the costs, the guides and the penalties together, in their plain linear form."""
        terms = self.first[self.first_constraint]
        penalties = self.weights[terms:] * self.amounts[terms:].clip(0)
        return float(self.amounts[:terms].sum() + penalties.sum())

    def size_of_costs(self) -> float:
        """Return the size of the terms that may cancel in the cost, by which it may round."""
        amounts = np.abs(self.amounts[: self.first[self.first_constraint]])
        return float(
            amounts[amounts < FORBIDDEN].sum() + self.typical[: self.first_constraint].sum()
        )

    def forget_samples(self) -> None:
        self.typical[:] = self.smallest[:] = self._samples[:] = 0

    def forget(self) -> None:
        self.amounts[:], self.sums[:], self.broken_count[:] = 0, 0, 0
