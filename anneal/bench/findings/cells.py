"""The runs of one contestant on one problem at one budget, and what they add up to."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from anneal import statistics
from anneal.bench.racing.design import Budget
from anneal.bench.racing.runs import Record
from anneal.bench.racing.subject import Subject
from anneal.errors import look_up
from anneal.kernels import Floats
from anneal.printing import fits_stdout
from anneal.statistics import Interval
from anneal.statistics.comparisons import ROUNDING

#: The shares of the budget at which curves are read.
GRID = np.arange(1, 201) / 200


class Quartiles(NamedTuple):
    """Three rows each, the lower quartile, the median and the upper, by share of the budget."""

    fraction: Floats
    best: Floats
    temperature: Floats
    acceptance: Floats


@fits_stdout
@dataclass(frozen=True, repr=False, eq=False)
class Cell:
    """A run that failed or is infeasible counts as the worst, or failing would pay."""

    problem: str
    schedule: str
    budget: Budget
    subject: Subject
    tolerance: float
    records: list[Record]

    def __repr__(self) -> str:
        return f"<Cell: {self.schedule} on {self.problem} at {self.budget}>"

    @cached_property
    def finished(self) -> list[Record]:
        return [record for record in self.records if record.error is None]

    @cached_property
    def scores(self) -> dict[int, float]:
        """By run, a value for which lower is better."""
        return {record.run: self.subject.score(record) for record in self.records}

    @cached_property
    def objectives(self) -> Floats:
        return self.subject.sign * np.array(list(self.scores.values()))

    @cached_property
    def median(self) -> Interval:
        return statistics.median(self.objectives)

    @property
    def best(self) -> float:
        return self.subject.sign * min(self.scores.values(), default=math.nan)

    @property
    def beats_best_known(self) -> bool:
        known = self.subject.best_known
        return known is not None and self.subject.sign * (known - self.best) > ROUNDING * abs(known)

    @property
    def seconds(self) -> float:
        """The mean of a run."""
        return float(np.mean([r.seconds for r in self.finished] or math.nan))

    @cached_property
    def gap(self) -> Interval | None:
        """The median's distance from the reference, as a share of it unless that is 0."""
        if (known := self.subject.reference) is None:
            return None
        return statistics.median(self.subject.sign * (self.objectives - known) / (abs(known) or 1))

    @cached_property
    def successes(self) -> list[int]:
        """The numbers of the runs that came within the tolerance of the reference."""
        if (known := self.subject.reference) is None:
            return []
        enough = self.subject.sign * known + (self.tolerance + ROUNDING) * (abs(known) or 1)
        return [run for run, score in self.scores.items() if score <= enough]

    @cached_property
    def success(self) -> Interval | None:
        """The share of runs that succeeded."""
        if self.subject.reference is None:
            return None
        return statistics.success_rate(len(self.successes), len(self.scores))

    def run_length(self, unit: str) -> float | None:
        """Return the length of a whole run in "seconds" or "steps", if it is known."""
        look_up("unit", unit, dict.fromkeys(("seconds", "steps")))
        timed = [r for r in self.finished if unit == "seconds" or r.has_steps]
        # A run that met its goal stopped early, and says nothing of a run's full length.
        if full := [r for r in timed if r.stop_reason not in ("lower_bound", "target")]:
            length = float(np.mean([getattr(record, unit) for record in full]))
        elif timed:  # All met it, and would have done so had they been cut off at the longest.
            length = max(getattr(record, unit) for record in timed)
        elif unit == self.budget.unit:
            length = self.budget.amount
        else:
            return None
        return max(float(length), 1.0) if unit == "steps" else length

    def time_to_solution(self, unit: str = "seconds") -> Interval | None:
        """Return TTS₉₉ in "seconds" or "steps"."""
        if (length := self.run_length(unit)) is None or self.success is None:
            return None
        return statistics.time_to_solution(self.success, length)

    @cached_property
    def curves(self) -> Quartiles:
        """Where a run has stopped early its best value holds, and it has no temperature."""
        if not self.finished:
            return Quartiles(GRID, *np.full((3, 3, len(GRID)), math.nan))
        ordered = np.sort([_on_grid(record) for record in self.finished], axis=0)  # NaN goes last.
        last = np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)

        def ranked(rank: Floats) -> Floats:
            return np.take_along_axis(ordered, rank.astype(int)[None], axis=0)[0]

        middle = (ranked(np.floor(last / 2)) + ranked(np.ceil(last / 2))) / 2
        quartiles = [ranked(np.floor(last / 4)), middle, ranked(np.ceil(last * 3 / 4))]
        return Quartiles(GRID, *np.stack(quartiles, axis=1))


def _on_grid(record: Record) -> Floats:
    used, best, temperature, acceptance = record.course
    ended = np.searchsorted(used, GRID + 1e-9)
    best = np.concatenate([[math.nan], best])[ended]
    best[ended == len(used)] = record.objective
    under_way = np.searchsorted(used, GRID - 1e-9)
    return np.array([best, *(np.append(x, math.nan)[under_way] for x in (temperature, acceptance))])
