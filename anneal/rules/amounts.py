"""What a rule may return, and what to say when it returns something else or raises."""

import decimal
import math
import numbers
import sys
from collections.abc import Collection
from typing import Any

import numpy as np

from anneal.errors import ProblemError
from anneal.rules.decorators import RuleSpec
from anneal.spaces import Partition

_LARGEST = sys.float_info.max


def checked_amount(
    amount: Any, rule: RuleSpec, partition: Partition | None = None, number: int = 0
) -> float:
    """Return what a rule returned for a part as Python's int or float, which is above -inf."""
    if isinstance(amount, np.generic | np.ndarray) and amount.ndim == 0:
        if amount.dtype.kind == "u" and amount.item() >= 2**63:
            raise ProblemError(
                f"{rule}{for_part(rule, partition, number)} returned {amount}, since a difference "
                "of unsigned integers wraps round below 0; convert them with .astype(np.int64)"
            )
        amount = amount.item()
    if type(amount) in (int, float) and (-_LARGEST <= amount <= _LARGEST or amount == math.inf):
        return amount
    if fault := _fault(amount, rule):
        raise ProblemError(f"{rule}{for_part(rule, partition, number)} returned {fault}")
    return int(amount) if isinstance(amount, numbers.Integral) else float(amount)


def _fault(amount: Any, rule: RuleSpec) -> str | None:
    if amount is None:
        return "None; every path through it must return a number"
    if isinstance(amount, bool) and rule.is_constraint:
        return (
            f"{amount}; it must return the amount by which it is broken, so write a - b for "
            "a <= b, abs(a - b) for a == b, or int(...) for a condition that breaks it"
        )
    if isinstance(amount, np.ndarray):
        return f"an array of shape {amount.shape}; it must return one number, such as the sum"
    if not isinstance(amount, numbers.Real | decimal.Decimal):
        return f"{amount!r:.80}; it must return a number"
    if isinstance(amount, numbers.Rational):
        is_huge = abs(int(math.trunc(amount))) > _LARGEST
        return "a number too large for a float; scale it down" if is_huge else None
    if not float(amount) > -math.inf:
        return f"{amount}; it must return a finite number, or +inf to forbid the state"
    return None


def for_part(rule: RuleSpec, partition: Partition | None, number: int) -> str:
    """Return a clause, to follow the rule's name, that gives a part in the user's labels."""
    return "" if partition is None else f", for {rule.each} {partition.label(number)!r:.80},"


def added_up(amounts: Collection[float]) -> float:
    """Return a sum that is exact for integers, and otherwise doesn't depend on the order."""
    if all(type(amount) is int for amount in amounts):
        return sum(amounts)
    try:
        return math.fsum(amounts)
    except OverflowError:
        return sum(amounts)
