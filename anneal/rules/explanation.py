"""The costs of a state and the rules that it breaks, as data and as text."""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from anneal.printing import Outline, Summarized, figure

_SHOWN_PLACES, _LONGEST_LABEL = 5, 60


class Violation(NamedTuple):
    """One part at which a rule is broken."""

    rule: str
    #: The part in the user's labels, or None for a rule on the whole state.
    where: Any
    amount: float


_NOT_FEASIBLE = Violation("is_feasible", None, 1)


@dataclass(frozen=True, repr=False)
class Explanation(Summarized):
    """Why a state has its energy, and why it is feasible or not."""

    energy: float
    #: By name. They add up to the energy, so guides are left out.
    costs: dict[str, float]
    #: By rule and then by part. A cost of +inf is among them.
    violations: list[Violation]

    @classmethod
    def without_rules(cls, energy: float, feasible: bool) -> Self:
        """The methods `energy` and `is_feasible` stand for a cost and a constraint."""
        is_forbidden = energy == math.inf
        broken = Violation("energy", None, energy) if is_forbidden else _NOT_FEASIBLE
        return cls(energy, {"energy": energy}, [broken] * (is_forbidden or not feasible))

    @property
    def feasible(self) -> bool:
        return not self.violations

    def describe(self) -> list[tuple[str, str]]:
        """Return the rows of a summary: the costs if there are several, and each broken rule."""
        costs = ", ".join(f"{name} {figure(amount)}" for name, amount in self.costs.items())
        by_rule: dict[str, list[Violation]] = defaultdict(list)
        for violation in self.violations:
            by_rule[violation.rule].append(violation)
        broken = [("breaks", f"{rule} {_places(found)}") for rule, found in by_rule.items()]
        return [("costs", costs)] * (len(self.costs) > 1) + broken

    def _outline(self) -> Outline:
        title = "Feasible" if self.feasible else "Not feasible"
        return Outline(title, [("energy", figure(self.energy)), *self.describe()])


def _places(violations: list[Violation]) -> str:
    """List the worst."""
    worst = heapq.nlargest(_SHOWN_PLACES, violations, key=lambda violation: violation.amount)
    places = [f"{_at(where)}by {amount:.6g}" for _, where, amount in worst]
    more = len(violations) - len(worst)
    return ", ".join(places) + f", and {more:,} more" * (more > 0)


def _at(where: Any) -> str:
    if where is None:
        return ""
    label = f"({', '.join(map(str, where))})" if isinstance(where, tuple) else str(where)
    label = " ".join(label.splitlines())
    return f"at {label[:_LONGEST_LABEL]}{'...' * (len(label) > _LONGEST_LABEL)} "
