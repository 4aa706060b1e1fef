"""What `tune` returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from anneal.bench.findings.caveats import failures, fairness
from anneal.bench.findings.comparison import Comparison
from anneal.bench.findings.verdicts import overruns
from anneal.bench.findings.wording import counted, listed, p_value, with_interval
from anneal.bench.racing.contestants import shown, spelt_out
from anneal.bench.tuning.ranges import NumberRange, Ranges
from anneal.frames import import_pandas
from anneal.printing import Outline, Summarized, fits_stdout

#: The names of the two contestants in the last comparison.
TUNED, DEFAULT = "tuned", "default"
_OUTCOMES = {TUNED: "beats", DEFAULT: "loses to", None: "was not shown to beat"}


@fits_stdout
class Candidate(NamedTuple):
    """One trial of a search."""

    #: From 1, in the order in which they were proposed.
    trial: int
    parameters: dict[str, Any]
    #: On each problem. Those that did well got more.
    runs: int
    #: The median run's gap to the best of the whole search, averaged over the problems.
    gap: float
    #: One for each run that failed.
    errors: list[str]


@dataclass(frozen=True, repr=False, eq=False)
class Tuning(Summarized):
    """The best parameters that a search found, and how they did against the default."""

    #: The best contestant: a schedule, a dict of options of `solve`, or a `Solver`.
    best: Any
    #: From best to worst.
    trials: list[Candidate]
    #: "tuned" against "default", on fresh seeds. None if the tuning was cut short.
    comparison: Comparison | None
    ranges: Ranges
    #: The problems that only the comparison saw. If there are any, it ran on those alone.
    held_back: list[str]
    seed: int
    #: Why some proposals gave no contestant, if any did not.
    refusal: str = ""

    @property
    def parameters(self) -> dict[str, Any]:
        return self.trials[0].parameters

    @property
    def is_better(self) -> bool:
        """Whether the comparison showed that the best beats the default."""
        return bool(self.comparison and self.comparison.winner == TUNED and not self._is_void)

    @property
    def _is_void(self) -> bool:
        """To beat a default that crashed is no gain from tuning."""
        failed = self.comparison.failures if self.comparison else []
        return any(run.schedule == DEFAULT for run in failed)

    @property
    def verdict(self) -> str:
        comparison, tuned = self.comparison, spelt_out(self.parameters)
        if comparison is None or comparison.verdict is None:
            return f"The best so far is {tuned}. It has not been tested against the default."
        if self._is_void and comparison.winner == TUNED:
            return f"The best is {tuned}, but no gain is shown, since runs of the default failed."
        (contest,) = comparison.questions[comparison.verdict.problem, comparison.verdict.budget]
        where = counted(contest.pairs, "fresh seed")
        if self.held_back:
            where += f" and {counted(len(self.held_back), 'held-back problem')}"
        outcome = _OUTCOMES[contest.winner]
        evidence = f"{p_value(contest.p, named=True)}, effect {contest.test.effect + 0:.2f}"
        return f"With {tuned}, the tuned contestant {outcome} the default on {where} ({evidence})."

    @property
    def notes(self) -> list[str]:
        notes = []
        for name, value in self.parameters.items():
            values = self.ranges[name]
            if isinstance(values, NumberRange) and values.is_at_an_end(value):
                notes.append(
                    f"The best {name} is at an end of its range, {values}. Try a wider one."
                )
        if errors := [error for each in self.trials for error in each.errors]:
            notes.append(
                f"In the search, {counted(len(errors), 'run')} failed, as with {errors[0]}"
            )
        if self.refusal:
            notes.append(f"Some values were refused, and others tried instead. {self.refusal}")
        if (comparison := self.comparison) is None:
            return notes
        warned = [f"In the last test, {late}."] if (late := overruns(comparison.runs)) else []
        return [*notes, *failures(comparison), *warned, *fairness(comparison)]

    def to_dataframe(self) -> Any:
        """Return the trials as a pandas DataFrame, with the columns of trials.csv."""
        header, *rows = self.sheet()
        return import_pandas().DataFrame(rows, columns=header)

    def sheet(self) -> list[list[Any]]:
        """Return a header, and a row for each trial. A value that is no number is given as text."""
        own = ["place", "trial", "runs", "gap", "failed"]
        rows: list[list[Any]] = [
            own + [f"parameter {name}" if name in own else name for name in self.ranges]
        ]
        for place, (trial, parameters, runs, gap, errors) in enumerate(self.trials, start=1):
            values = [x if isinstance(x, int | float) else shown(x) for x in parameters.values()]
            rows.append([place, trial, runs, gap, len(errors), *values])
        return rows

    def facts(self) -> list[tuple[str, str]]:
        """Return the rows of the summary."""
        rows = [("trials", f"{len(self.trials):,}")]
        if comparison := self.comparison:
            kernels = dict.fromkeys(r.kernel for r in comparison.runs if r.kernel and not r.error)
            rows += [*comparison.schedules.items(), ("budget", str(comparison.budgets[0]))]
            rows += [("kernel", listed(kernels))] if kernels else []
            for (problem, _), cells in comparison.groups.items():
                medians = " against ".join(
                    with_interval(c.median) if c.finished else "failed" for c in cells
                )
                rows.append((problem, f"median {cells[0].subject.objective} {medians}"))
        return rows

    def _outline(self) -> Outline:
        return Outline(self.verdict, self.facts(), self.notes)
