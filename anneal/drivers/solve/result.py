"""What `solve` returns."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from anneal.drivers.solve.doubts import Evidence
from anneal.kernels import describe_kernel
from anneal.printing import Outline, Summarized, figure
from anneal.problem import Problem
from anneal.rules import Explanation, Rulebook, Violation, has_rules
from anneal.search.ladder import TemperingReport
from anneal.search.trace import CoolingRecord, Trace

StopReason = Literal[
    "steps", "time_limit", "converged", "target", "lower_bound", "callback", "interrupted", "error"
]

_WHY = {
    "steps": "it used its steps",
    "time_limit": "it used its time",
    "converged": "longer coolings had stopped paying",
    "target": "it met the target",
    "lower_bound": "it met the lower bound, so this is optimal",
    "callback": "the callback said so",
    "interrupted": "it was interrupted",
    "error": "an exception was raised",
}


@dataclass(frozen=True, repr=False, eq=False)
class Result(Summarized):
    """The best state that a run saw, and how it got there."""

    problem: Problem
    best_state: Any
    #: A fresh evaluation of `best_state`, by Python even if the run was compiled.
    best_energy: float
    feasible: bool
    #: Where the lowest replica ended.
    final_state: Any
    #: Where each replica ended. If one met the target or the bound, only those in its block.
    final_states: list[Any]
    stop_reason: StopReason
    #: Proposals over all replicas, calibration included.
    steps: int
    #: Compilation is left out.
    seconds: float
    #: With the same number of steps, it repeats the run.
    seed: int
    trace: Trace
    kernel: str
    #: The strategy's name, and every algorithm that it ran.
    method: str
    algorithms: list[str]
    replicas: int
    #: Whether the search ran as machine code.
    compiled: bool
    #: What the problem's class has that the run could not use, each with the reason.
    dropped: list[str] = field(default_factory=list)
    #: A sentence for each reason to doubt the answer, such as temperatures that didn't suit.
    notes: list[str] = field(default_factory=list)
    tempering: TemperingReport | None = None
    #: What each cooling of an "auto" run reached.
    coolings: Sequence[CoolingRecord] = ()

    @cached_property
    def solution(self) -> Any:
        """The best state in the user's own labels."""
        return self.problem.decode(self.best_state)

    @cached_property
    def agreement(self) -> tuple[int, int] | None:
        """How many separate coolings reached the best energy, and of how many, if many did."""
        if not (self.feasible and self.coolings):
            return None
        return Evidence(self.trace, self.coolings, float(self.best_energy)).agreement()

    @property
    def costs(self) -> dict[str, float]:
        """Each cost of the best state, by name. Without rules, the one cost is `"energy"`."""
        return self.explanation.costs

    @property
    def violations(self) -> list[Violation]:
        """Where the best state breaks a rule, in the user's own labels. It is empty if feasible."""
        return self.explanation.violations

    @cached_property
    def explanation(self) -> Explanation:
        if has_rules(self.problem):
            return Rulebook(self.problem).explain(self.best_state)
        return Explanation.without_rules(self.best_energy, self.feasible)

    def recount(self) -> Explanation | None:
        """Return the explanation of a problem with rules, unless one of them raises."""
        with contextlib.suppress(Exception):  # It may be what ended the run.
            return self.explanation if has_rules(self.problem) else None
        return None

    def describe_rules(self) -> list[tuple[str, str]]:
        """Return the rows of a summary on the costs and the broken rules."""
        return explanation.describe() if (explanation := self.recount()) else []

    def describe_run(self) -> dict[str, str]:
        """Return the facts that a summary shows below the best energy."""
        replicas = f"{self.replicas} replica{'s' * (self.replicas != 1)}"
        kernel = describe_kernel(self.kernel, self.compiled)
        facts = {
            "stopped": f"because {_WHY[self.stop_reason]}",
            "work": f"{self.steps:,} steps in {self.seconds:.3g} s",
            "run": f"{self.method}, {kernel}, {replicas}, seed {self.seed}",
        }
        if self.algorithms not in ([], [self.method]):
            facts["algorithms"] = ", ".join(self.algorithms)
        if self.dropped:
            facts["dropped"] = ". Also ".join(self.dropped)
        if self.coolings:
            longest = max(self.coolings, key=lambda cooling: cooling.steps)
            facts["temperature"] = f"mostly {longest.hot:.3g} to {longest.cold:.3g}"
        elif len(self.trace) and not (self.tempering or math.isnan(self.trace.temperature[0])):
            first, last = self.trace.temperature[[0, -1]]
            facts["temperature"] = f"{first:.4g} to {last:.4g} in {len(self.trace)} stages"
        if counts := self.agreement:
            facts["agreement"] = "{} of {} separate coolings reached this energy".format(*counts)
        if self.tempering:
            facts["tempering"] = str(self.tempering)
        return facts

    def _outline(self) -> Outline:
        energy = figure(self.best_energy) + " (not feasible)" * (not self.feasible)
        rows = [("best energy", energy), *self.describe_rules(), *self.describe_run().items()]
        return Outline(f"Result for {type(self.problem).__name__}", rows, self.notes)
