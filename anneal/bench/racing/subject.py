"""What a race remembers of a problem, and how that scores a run."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from anneal.bench.racing.runs import Record
from anneal.printing import fits_stdout


@fits_stdout
class Subject(NamedTuple):
    description: str
    #: The name of what is measured: "tour length".
    objective: str
    maximize: bool
    #: The hot and cold temperatures that every run was given, or None if each found its own.
    end_points: tuple[float, float] | None
    #: The objective is all penalty, as conflicts are, so it ranks infeasible runs too.
    is_penalty: bool = False
    best_known: float | None = None
    #: The version of the solver whose runs of schedules are compared.
    solver: str = ""
    #: The same for each contestant that is more than a schedule.
    solvers: Mapping[str, str] = {}
    #: The problem's class, and the number of parts of its state.
    kind: str | None = None
    size: int | None = None
    given_size: float | None = None
    #: The best value among the runs. It stands in for a best known value that was not given.
    best_found: float | None = None

    @property
    def reference(self) -> float | None:
        """The value against which gaps and success are measured."""
        return self.best_found if self.best_known is None else self.best_known

    def score(self, record: Record) -> float:
        """Return a value for which lower is better."""
        is_ranked = record.error is None and (record.feasible or self.is_penalty)
        return self.sign * record.objective if is_ranked else math.inf

    @property
    def sign(self) -> int:
        return -1 if self.maximize else 1
