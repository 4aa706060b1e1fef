"""What `solve` returns."""

import html
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from anneal.drivers.solve.trace import Trace
from anneal.drivers.tempering import TemperingReport
from anneal.kernels import describe_kernel
from anneal.printing import fits_stdout
from anneal.problem import Problem

StopReason = Literal[
    "steps", "time_limit", "target", "lower_bound", "callback", "interrupted", "error"
]

_WHY = {
    "steps": "it used its steps",
    "time_limit": "it used its time",
    "target": "it met the target",
    "lower_bound": "it met the lower bound, so this is optimal",
    "callback": "the callback said so",
    "interrupted": "it was interrupted",
    "error": "an exception was raised",
}


@fits_stdout
@dataclass(frozen=True, repr=False, eq=False)
class Result:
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
    method: str
    replicas: int
    #: Whether the search ran as machine code.
    compiled: bool
    #: What the problem's class has that the run could not use, each with the reason.
    dropped: list[str] = field(default_factory=list)
    #: A sentence for each reason to doubt the answer, such as temperatures that didn't suit.
    notes: list[str] = field(default_factory=list)
    tempering: TemperingReport | None = None

    @cached_property
    def solution(self) -> Any:
        """The best state in the user's own labels."""
        return self.problem.decode(self.best_state)

    def describe_run(self) -> dict[str, str]:
        """Return the facts that a summary shows below the best energy."""
        replicas = f"{self.replicas} replica{'s' * (self.replicas != 1)}"
        kernel = describe_kernel(self.kernel, self.compiled)
        facts = {
            "stopped": f"because {_WHY[self.stop_reason]}",
            "work": f"{self.steps:,} steps in {self.seconds:.3g} s",
            "run": f"{self.method}, {kernel}, {replicas}, seed {self.seed}",
        }
        if self.dropped:
            facts["dropped"] = ". Also ".join(self.dropped)
        if len(self.trace) and not self.tempering:
            first, last = self.trace.temperature[[0, -1]]
            facts["temperature"] = f"{first:.4g} to {last:.4g} in {len(self.trace)} stages"
        if self.tempering:
            facts["tempering"] = str(self.tempering)
        return facts

    def _facts(self) -> dict[str, str]:
        digits = 12 if abs(self.best_energy) < 1e12 else 17  # A whole number is shown whole.
        energy = f"{float(self.best_energy):.{digits}g}" + " (not feasible)" * (not self.feasible)
        return {"best energy": energy, **self.describe_run()}

    def __repr__(self) -> str:
        lines = [f"  {name:<12} {value}" for name, value in self._facts().items()]
        return "\n".join([f"Result for {type(self.problem).__name__}", *lines, *self.notes])

    def _repr_html_(self) -> str:
        cell = 'style="text-align:left"'
        rows = "".join(
            f"<tr><th {cell}>{name}</th><td {cell}>{html.escape(value)}</td></tr>"
            for name, value in self._facts().items()
        )
        title = html.escape(type(self.problem).__name__)
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        return f"<table><caption>Result for {title}</caption>{rows}</table>{notes}"


NEVER_CHANGED = (
    "The energy never changed. If it should have, a move is doing nothing: anneal.check(problem) "
    "says why."
)


def temperature_notes(trace: Trace, natural: tuple[float, float] | None, refine: bool) -> list[str]:
    """Say if a finished run ended hot, or started frozen without being asked to `refine`.

    `natural` is the kernel's own range.
    """
    if not len(trace):
        return []
    first, last = trace.temperature[[0, -1]]
    if natural:
        hot, cold = natural
        frozen, molten = first <= cold < hot, last > cold * (hot / cold) ** 0.75
    else:
        early = trace.uphill_acceptance[: max(1, len(trace) // 20)]
        frozen = (early < 0.005).all() and (trace.acceptance[0] > 0 or trace.spread[0] == 0)
        # A tuned move is accepted often at any temperature, so the energy must fluctuate too.
        fluctuating = trace.spread[-1] > 0.02 * trace.spread[len(trace) // 10 :].max()
        molten = trace.uphill_acceptance[-1] > 0.1 and fluctuating
    notes = []
    if frozen and not refine:
        notes.append(
            f"The run started frozen: at T = {first:.4g} it could hardly move uphill, so it may "
            "have stopped in the nearest minimum. Start hotter, or let the temperatures be found."
        )
    if molten:
        notes.append(
            f"The run ended hot: at T = {last:.4g} it was still moving uphill freely, so it never "
            "settled. End colder, or let the temperatures be found."
        )
    return notes
