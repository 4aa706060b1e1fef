"""What `compare` returns."""

import collections
import itertools
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from anneal.bench.findings.caveats import caveats
from anneal.bench.findings.cells import Cell
from anneal.bench.findings.growth import Growth, growth_of
from anneal.bench.findings.lengths import BestLength, best_length
from anneal.bench.findings.ranking import Standing, rank
from anneal.bench.findings.verdicts import (
    Contest,
    Question,
    Verdict,
    conclude,
    hold_contests,
    judge,
)
from anneal.bench.racing.design import Budget
from anneal.bench.racing.runs import Record
from anneal.bench.racing.subject import Subject
from anneal.bench.racing.versions import stored_runs, unrecorded_solver
from anneal.bench.reports import sheets, text
from anneal.errors import InputError, real_number
from anneal.frames import import_pandas
from anneal.jobs import ResultFolder
from anneal.printing import encodable, fits_stdout

KIND, FORMAT = "schedule comparison", 2


@fits_stdout
@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """Every run, and the statistics that follow from them. Printing it shows the gist."""

    #: In order of problem, budget, contestant and run.
    runs: list[Record]
    problems: dict[str, Subject]
    #: Each contestant's name, and what it stands for.
    schedules: dict[str, str]
    #: The seed, budget and kernel. With a folder, also a digest of each problem and contestant.
    settings: dict[str, Any]
    #: The versions under which the comparison was begun or extended.
    software: list[str]
    tolerance: float = 0.0
    #: Runs that another version of their problem's solver made. No statistic includes them.
    superseded: list[Record] = field(default_factory=list)

    @classmethod
    def of(cls, folder: ResultFolder) -> Self:
        notes = folder.notes
        try:
            unrecorded = {"solver": unrecorded_solver(folder)}
            problems = {name: Subject(**unrecorded | f) for name, f in notes["problems"].items()}
            schedules, budgets = notes["schedules"], dict(notes["budgets"])
            order = {
                key: n for n, key in enumerate(itertools.product(problems, budgets, schedules))
            }
            asked = folder.settings.get("number of replicas")  # A run may not have recorded it.
            replicas = asked if isinstance(asked, int) else 1
            usual = {"replicas": replicas, "kernel": folder.settings["kernel"]}
            records = [
                Record(name, label, Budget(n, budgets[n]), run, **usual | fields, solver=solver)
                for (name, label, n, run, solver), fields in stored_runs(folder).items()
            ]
            records.sort(key=lambda r: (order[r.problem, r.budget.amount, r.schedule], r.run))
            runs: list[Record] = []
            superseded: list[Record] = []
            for record in records:
                subject = problems[record.problem]
                counts = record.solver == subject.solvers.get(record.schedule, subject.solver)
                (runs if counts else superseded).append(record)
            software, tolerance = notes["software"], notes.get("tolerance", 0.0)
            return cls(runs, problems, schedules, folder.settings, software, tolerance, superseded)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"{folder.path}: this {KIND} is damaged: {error!r}") from None

    @property
    def seed(self) -> int:
        return self.settings["seed"]

    @property
    def failures(self) -> list[Record]:
        return [record for record in self.runs if record.error is not None]

    @cached_property
    def budgets(self) -> list[Budget]:
        return sorted({record.budget for record in self.runs})

    @property
    def unit(self) -> str:
        """That of the time to solution: "seconds" under a time limit, and otherwise "steps"."""
        return "seconds" if any(b.unit == "seconds" for b in self.budgets) else "steps"

    @cached_property
    def sizes(self) -> dict[str, float]:
        """The sizes that were given or, if the problems are of one class, those of their states."""
        subjects = self.problems.items()
        if given := {name: each.given_size for name, each in subjects if each.given_size}:
            return given
        if len({each.kind for _, each in subjects}) > 1:
            return {}
        return {name: each.size for name, each in subjects if each.size}

    @cached_property
    def notes(self) -> list[str]:
        """What to know before quoting the figures, in sentences."""
        return caveats(self)

    @cached_property
    def cells(self) -> list[Cell]:
        """The statistics of each problem, budget and contestant."""
        cells = []
        for problem, records in itertools.groupby(self.runs, lambda record: record.problem):
            subject, runs = self.problems[problem], list(records)
            if (best := min(map(subject.score, runs))) < math.inf:
                subject = subject._replace(best_found=0 + subject.sign * best)
            for key, alike in itertools.groupby(runs, lambda r: (r.schedule, r.budget)):
                cells.append(Cell(problem, *key, subject, self.tolerance, list(alike)))
        return cells

    @cached_property
    def groups(self) -> dict[tuple[str, Budget], list[Cell]]:
        """The cells that compete with each other, by problem and budget."""
        grouped = itertools.groupby(self.cells, lambda cell: (cell.problem, cell.budget))
        return {key: list(cells) for key, cells in grouped}

    @cached_property
    def questions(self) -> dict[Question, list[Contest]]:
        """The contests of each problem and budget, and then of each budget across the problems."""
        return hold_contests(self.groups)

    @cached_property
    def contests(self) -> list[Contest]:
        """A paired test for each two contestants, on each problem and across them."""
        return [contest for held in self.questions.values() for contest in held]

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """One for each problem and budget; then, with several problems, one for each budget."""
        return [judge(q, self.cells_in(*q), self.questions) for q in self.questions]

    def cells_in(self, problem: str | None, budget: Budget) -> list[Cell]:
        """Return the cells at a budget: those of one problem, or with None of all."""
        if problem is None:
            return [cell for cell in self.cells if cell.budget == budget]
        return self.groups[problem, budget]

    @cached_property
    def verdict(self) -> Verdict | None:
        """The conclusion across the problems, at the largest budget that all have, if any ran."""
        return conclude(self.verdicts, self.questions) if self.runs else None

    @property
    def winner(self) -> str | None:
        """The contestant that the verdict shows to beat all others."""
        return self.verdict.winner if self.verdict else None

    @cached_property
    def ranking(self) -> list[Standing]:
        """The contestants in the verdict's question, with the best first."""
        return rank(self.verdict, self.contests) if self.verdict else []

    def best_lengths(self, unit: str | None = None) -> list[BestLength]:
        """Return each contestant's best budget by problem, for TTS₉₉ in "steps" or "seconds"."""
        found = (best_length(cells, unit or self.unit) for cells in self._by_budget.values())
        return [best for best in found if best is not None]

    def growth(self, unit: str | None = None, quantile: float = 0.5) -> list[Growth]:
        """Return each contestant's TTS₉₉ against size, as a quantile over the instances."""
        if not 0 <= real_number("quantile", quantile) <= 1:
            raise InputError(f"quantile must lie from 0 to 1, not {quantile!r}")
        if (key := (unit or self.unit, quantile)) not in self._growths:
            groups: dict[str, dict[float, list[list[Cell]]]] = {name: {} for name in self.schedules}
            for (problem, name), cells in self._by_budget.items():
                if len(self.sizes) > 1 and problem in self.sizes:
                    groups[name].setdefault(self.sizes[problem], []).append(cells)
            studies = (growth_of(by_size, *key) for by_size in groups.values())
            self._growths[key] = [growth for growth in studies if growth is not None]
        return self._growths[key]

    def to_dataframe(self) -> Any:
        """Return the runs as a pandas DataFrame, with the columns of runs.csv."""
        header, *rows = sheets.runs(self.runs)
        numbers = dict.fromkeys(("objective", "seconds"), float) | {"steps": "Int64"}
        return import_pandas().DataFrame(rows, columns=header).astype(numbers)

    def details(self) -> str:
        """Return what printing shows, with a table and a verdict for each problem and budget."""
        return encodable(text.outline(self, in_full=True))

    def __repr__(self) -> str:
        return text.outline(self, in_full=False)

    @cached_property
    def _by_budget(self) -> dict[tuple[str, str], list[Cell]]:
        found = collections.defaultdict(list)
        for cell in self.cells:
            found[cell.problem, cell.schedule].append(cell)
        return found

    @cached_property
    def _growths(self) -> dict[tuple[str, float], list[Growth]]:
        return {}
