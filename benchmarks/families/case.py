"""What the families share: an instance that can be stated as an example's problem, and scored."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import anneal


class Infeasible(Exception):
    """A plan breaks a rule of its family."""


def require(holds: object, rule: str) -> None:
    if not holds:
        raise Infeasible(rule)


def require_each_once(groups: Iterable[Iterable[int]], count: int) -> None:
    placed = sorted(item for group in groups for item in group)
    require(placed == list(range(count)), "each item appears once")


@dataclass(eq=False)
class Case(ABC):
    """An instance's data, as its file gives them."""

    best_known: float = field(default=math.nan, kw_only=True)

    @cached_property
    def problem(self) -> anneal.Problem:
        return self.build()

    @abstractmethod
    def build(self) -> anneal.Problem:
        """State the instance with an example's class."""

    @abstractmethod
    def score(self, solution: Any) -> float:
        """Return a plan's value in the published convention, or raise `Infeasible`.

        It uses no code of the examples or of anneal. The peers' plans are scored by it too.
        """

    def gap(self, result: anneal.Result) -> float:
        return self.gap_of(result.solution)

    def gap_of(self, solution: Any) -> float:
        """Return by how many per cent a plan is worse than the best known. No plan gives inf."""
        try:
            require(solution is not None, "there is a plan")
            return 100 * self._shortfall(self.score(solution)) / abs(self.best_known)
        except Infeasible:
            return math.inf

    def _shortfall(self, value: float) -> float:
        return value - self.best_known
