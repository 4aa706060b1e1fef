"""Penalty weights that set themselves, one for each constraint on each part."""

import math

import numpy as np

from anneal.incremental import tuning
from anneal.incremental.ledger import Ledger
from anneal.native.objects import NativeObject


class Penalties(NativeObject):
    """Every weight starts from a ratio of typical changes, so a constraint's unit drops out.

    Args:
        is_enforced: False if the only constraint is a problem's own `is_feasible`. Its energy then
            holds whatever penalty it wants.
    """

    saved = ("cost_step", "_first_weights", "_streaks")

    def __init__(self, ledger: Ledger, is_enforced: bool) -> None:
        self.ledger, self.is_enforced = ledger, is_enforced
        #: How much a move typically changes the costs.
        self.cost_step = 1.0
        self._first_weights, self._streaks = np.zeros((2, len(ledger.typical)))

    def begin(self, typical: np.ndarray) -> None:
        """Set the first weights from each rule's typical change, which is 0 if it had none."""
        ledger = self.ledger
        self.cost_step = float(typical[: ledger.first_constraint].max(initial=0)) or 1.0
        for rule in range(ledger.first_constraint, len(typical)):
            if typical[rule]:
                ledger.scales[rule] = _shortened(1 / typical[rule])
                self._first_weights[rule] = self.cost_step / typical[rule]
                ledger.weights[ledger.rule_of == rule] = self._first_weights[rule]

    def fit(self, detours: np.ndarray) -> None:
        """For a sampler, aim at one attempt from a broken state for each from a feasible one."""
        ledger = self.ledger
        self.reweigh()
        shares = detours * (len(detours) - ledger.first_constraint)
        factors = np.sqrt(shares).clip(0.8, 2)
        factors[: ledger.first_constraint] = 1
        ledger.weights *= factors[ledger.rule_of]

    def reweigh(self) -> None:
        """Raise the weight of each broken term, and ease the others, as in breakout search."""
        ledger = self.ledger
        for rule in range(ledger.first_constraint, len(ledger.rules) * self.is_enforced):
            first, last, broken = ledger.first[rule], ledger.first[rule + 1], 0
            for term in range(first, last):
                broken += ledger.amounts[term] > 0
            if not self._first_weights[rule] and ledger.typical[rule]:
                self._first_weights[rule] = self.cost_step / ledger.typical[rule]
            start = self._first_weights[rule]
            rules = len(ledger.rules) - ledger.first_constraint
            # Less than all of its parts, or the weight of a rule with one part could never rise.
            tolerated = min(tuning.TOLERATED / rules, (last - first) / 2)
            level = tuning.LEVEL * (min(broken, tuning.CLIP) - tolerated)
            ease = math.exp(level - tuning.RISE * broken / max(last - first, 1))
            rise = ease * math.exp(tuning.RISE)
            for term in range(first, last):
                weight = ledger.weights[term] or start
                weight *= rise if ledger.amounts[term] > 0 else ease
                ledger.weights[term] = min(max(weight, start * 1e-4), start * 1e8)


def _shortened(scale: float) -> float:
    """Keep 16 bits, so that whole amounts add up exactly, and equally broken states tie."""
    mantissa, exponent = math.frexp(scale)
    return math.ldexp(round(mantissa * 2**16), exponent - 16)
