"""A comparison's figures as rows of numbers, with the header first. None is a missing number."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from anneal.bench.findings.cells import Cell
from anneal.bench.findings.verdicts import Contest
from anneal.bench.racing.runs import Record
from anneal.bench.reports.tables import QUANTILES
from anneal.files import write_csv
from anneal.statistics import Interval
from anneal.storage.solutions import tidy

if TYPE_CHECKING:
    from anneal.bench.findings.comparison import Comparison

Sheet = Iterator[list[Any]]
_PLACE = ["problem", "schedule", "budget", "unit"]


def write(path: Path, sheet: Iterable[list[Any]]) -> None:
    def plain(value: Any) -> Any:
        return (
            ""
            if value is None or value != value
            else tidy(value)
            if isinstance(value, float)
            else value
        )

    write_csv(path, ([plain(value) for value in row] for row in sheet))


def runs(records: Iterable[Record]) -> Sheet:
    measured = ["objective", "feasible", "steps", "seconds"]
    yield [*_PLACE, "run", "seed", *measured, "stop_reason", "error", "solver", "overran"]
    for r in records:
        steps = r.steps if r.has_steps else None
        values = [None] * 4 if r.error else [r.objective, r.feasible, steps, r.seconds]
        ending = [r.stop_reason, r.error, r.solver, r.overran]
        yield [r.problem, r.schedule, *r.budget, r.run, r.seed, *values, *ending]


def summary(cells: Iterable[Cell]) -> Sheet:
    estimates = _spelt("median", "gap", "success", "tts99_seconds", "tts99_steps")
    yield [*_PLACE, "runs", "failed", "best", "seconds", *estimates, "reference", "reference_is"]
    for c in cells:
        counts = [len(c.records), len(c.records) - len(c.finished)]
        times = map(c.time_to_solution, ("seconds", "steps"))
        spelt = _values(c.median, c.gap, c.success, *times)
        reference = [c.subject.reference, "found" if c.subject.best_known is None else "known"]
        yield [c.problem, c.schedule, *c.budget, *counts, c.best, c.seconds, *spelt, *reference]


def contests(held: Iterable[Contest]) -> Sheet:
    counts = ["wins", "ties", "losses", *_spelt("difference"), "effect"]
    yield ["problem", "budget", "unit", "first", "second", *counts, "p", "p_corrected", "winner"]
    for c in held:
        measured = [*c.test[:3], *c.test.difference, c.test.effect, c.test.p]
        yield [c.problem, *c.budget, c.first, c.second, *measured, c.p, c.winner]


def curves(cells: Iterable[Cell]) -> Sheet:
    names = ("best", "temperature", "acceptance")
    yield [*_PLACE, "fraction", *(f"{n}_{part}" for n in names for part in ("q1", "median", "q3"))]
    for c in cells:
        for values in zip(*np.vstack(c.curves).tolist(), strict=True):
            yield [c.problem, c.schedule, *c.budget, *values]


def best_lengths(comparison: Comparison) -> Sheet:
    yield ["problem", "schedule", *_spelt("length", "tts99_steps", "tts99_seconds"), "edge"]
    for problem, contestant, *estimates, edge in comparison.best_lengths():
        yield [problem, contestant, *_values(*estimates), edge]


def by_size(comparison: Comparison) -> Sheet:
    yield ["schedule", "unit", "quantile", "size", "instances", *_spelt("tts99"), "length", "edge"]
    for g in _studies(comparison):
        for size, instances, time, budget, edge in g.points:
            yield [g.contestant, g.unit, g.quantile, size, instances, *time, budget.amount, edge]


def growth(comparison: Comparison) -> Sheet:
    yield ["schedule", "unit", "quantile", "law", *_spelt("slope"), "prefactor", "misfit"]
    for g in _studies(comparison):
        for law, fit in (("power", g.power), ("exponential", g.exponential)):
            if fit:
                yield [g.contestant, g.unit, g.quantile, law, *fit.slope, fit.prefactor, fit.misfit]


def _studies(comparison: Comparison) -> Iterator[Any]:
    for unit in ("steps", "seconds"):
        for quantile in QUANTILES:
            yield from comparison.growth(unit, quantile)


def _spelt(*names: str) -> list[str]:
    return [f"{name}{part}" for name in names for part in ("", "_low", "_high")]


def _values(*intervals: Interval | None) -> list[float | None]:
    return [value for interval in intervals for value in interval or [None] * 3]
