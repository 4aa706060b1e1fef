"""Penalty weights that set themselves, one for each constraint on each part."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anneal.incremental import tuning
from anneal.incremental.ledger import Ledger
from anneal.native.objects import NativeObject

#: In units of a rule's first weight: the least of any part, and the most of their mean. Among real
#: numbers, a rule's amounts may be of any size at all near its limit.
_LIGHTEST, _HEAVIEST_MEAN, _HEAVIEST_REAL_MEAN = 1e-4, 1e5, 1e20
#: The most of any part, in units of that mean.
_HEAVIEST = 1e4


class Survey(NamedTuple):
    """How much random moves changed each rule's amounts. It is 0 for one that they never did."""

    typical: np.ndarray
    smallest: np.ndarray


class Penalties(NativeObject):
    """Every weight starts from a ratio of typical changes, so a constraint's unit drops out.

    Args:
        is_enforced: False if the only constraint is a problem's own `is_feasible`. Its energy then
            holds whatever penalty it wants.
        on_totals: Whether each rule is a constraint on totals.
        may_grow: False if there is no cost to outweigh, and heavy weights would undo a cooling.
    """

    saved = (
        "cost_step",
        "_first_weights",
        "_widest_margins",
        "_fittings",
        "_least_violation",
        "_heaviest_mean",
        "_tolerated",
    )

    def __init__(
        self, ledger: Ledger, is_enforced: bool, on_totals: Sequence[bool], may_grow: bool
    ) -> None:
        self.ledger, self.is_enforced, self._on_totals = ledger, is_enforced, np.array(on_totals)
        #: How much a move typically changes the costs.
        self.cost_step = 1.0
        self._first_weights, self._widest_margins = np.zeros((2, len(ledger.typical)))
        self._fittings = 1
        self._heaviest_mean = _HEAVIEST_MEAN if may_grow else 1.0
        self._least_violation, self._tolerated = math.inf, tuning.TOLERATED[0]

    def begin(self, survey: Survey) -> None:
        ledger, typical = self.ledger, survey.typical
        self.cost_step = float(typical[: ledger.first_constraint].max(initial=0)) or 1.0
        for rule in range(ledger.first_constraint, len(typical)):
            if typical[rule]:
                ledger.scales[rule] = _shortened(1 / typical[rule])
                self._first_weights[rule] = self.cost_step / typical[rule]
                ledger.weights[ledger.rule_of == rule] = self._first_weights[rule]

    def shape(self, survey: Survey) -> None:
        """A search does better with penalties that are not quite linear."""
        ledger, typical = self.ledger, survey.typical
        ledger.convexity[:] = ~self._on_totals * tuning.CONVEXITY * ledger.scales * (typical > 0)
        # An amount that only ever changes by one unit, such as a count, gets none.
        self._widest_margins[:] = self._on_totals * (typical - survey.smallest).clip(0)

    def allow_for_real_numbers(self) -> None:
        """A descent among them ends on a limit, which Python may round the other way."""
        ledger, constraints = self.ledger, slice(self.ledger.first_constraint, None)
        half = ledger.tolerances[constraints].clip(0, 1e-9) / 2
        ledger.safety[constraints] = half + 1e-13 / ledger.scales[constraints]
        if self._heaviest_mean == _HEAVIEST_MEAN:
            self._heaviest_mean = _HEAVIEST_REAL_MEAN

    def soften(self, share: float) -> None:
        """Let the penalty on a total set in before its limit, as an augmented Lagrangian does.

        Room in a nearly full total then has a price, and moves that trade such room are cheap.
        """
        self.ledger.set_margins(share * tuning.MARGIN * self._widest_margins)
        early, late = tuning.TOLERATED
        self._tolerated = late + share * (early - late)

    def harden(self, factor: float) -> None:
        """Multiply the weights of the rules that are broken, as far as they may grow."""
        ledger = self.ledger
        for rule in np.unique(ledger.rule_of[ledger.broken[: ledger.broken_count[0]]]):
            weights = ledger.weights[ledger.first[rule] : ledger.first[rule + 1]]
            if weights.min() * factor < self._heaviest_mean * self._first_weights[rule]:
                weights *= factor

    def fit(self, detours: np.ndarray) -> None:
        """For a sampler, aim at one attempt from a broken state for each from a feasible one."""
        ledger = self.ledger
        self.reweigh(0.0)
        shares = detours * (len(detours) - ledger.first_constraint)
        factors = np.sqrt(shares).clip(0.8, 2)
        factors[: ledger.first_constraint] = 1
        ledger.weights *= factors[ledger.rule_of]

    def reweigh(self, least_violation: float) -> None:
        """Fit the weights to the present state, given how broken the best so far is.

        Changes in them stir the state as heat does, which helps to find a first feasible state
        (Morris, 1993). From then on the gains fall, so that they settle (Robbins and Monro, 1951).
        """
        is_mending = 0 < least_violation < self._least_violation
        self._least_violation = least_violation
        self._fittings += least_violation == 0
        rule_gain = min(tuning.RULE_GAIN[0], tuning.RULE_GAIN[1] / self._fittings)
        part_gain = min(tuning.PART_GAIN[0], tuning.PART_GAIN[1] / self._fittings)
        if least_violation:  # Weights that are mending the state already need not rise.
            rule_gain *= 0.0 if is_mending else tuning.URGENCY
        for rule in range(self.ledger.first_constraint, len(self.ledger.rules) * self.is_enforced):
            if self.ledger.typical[rule] and not self._first_weights[rule]:
                self._first_weights[rule] = self.cost_step / self.ledger.typical[rule]
            if self._first_weights[rule] and self.ledger.first[rule + 1] > self.ledger.first[rule]:
                self._reweigh_rule(rule, rule_gain, part_gain)

    def _reweigh_rule(self, rule: int, rule_gain: float, part_gain: float) -> None:
        """All of its weights rise or fall together, and its broken parts' rise among them."""
        ledger, start = self.ledger, self._first_weights[rule]
        first, count = ledger.first[rule], ledger.first[rule + 1] - ledger.first[rule]
        broken, reciprocals = 0, 0.0
        for term in range(first, first + count):
            broken += ledger.amounts[term] > 0
            ledger.weights[term] = ledger.weights[term] or start
            reciprocals += 1 / ledger.weights[term]
        mean = count / reciprocals  # Harmonic, since a rule gives way at its lightest parts.
        # Less than all of its parts, or the weight of a rule with one part could never rise.
        tolerated = min(self._tolerated / (len(ledger.rules) - ledger.first_constraint), count / 2)
        excess = min(broken, tuning.MOST_COUNTED) - tolerated
        if not ledger.broken_count[0]:
            excess = min(excess, -tuning.EASE)
        ceiling = self._heaviest_mean * start
        if mean > ceiling:
            excess = -1.0
        ease = math.exp(rule_gain * excess - part_gain * broken / count)
        for term in range(first, first + count):
            weight = ledger.weights[term] * ease
            if ledger.amounts[term] > 0:
                weight *= 1 + part_gain
            weight *= 1 + tuning.SMOOTHING * part_gain * (mean - weight) / (mean + weight)
            ledger.weights[term] = min(max(weight, _LIGHTEST * start), _HEAVIEST * ceiling)


def _shortened(scale: float) -> float:
    """Keep 16 bits, so that whole amounts add up exactly, and equally broken states tie."""
    mantissa, exponent = math.frexp(scale)
    return math.ldexp(round(mantissa * 2**16), exponent - 16)
