"""A comparison's figures as rows of words, with the header first."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from anneal.bench.findings.cells import Cell
from anneal.bench.findings.growth import Growth, GrowthFit
from anneal.bench.findings.lengths import BestLength
from anneal.bench.findings.ranking import Standing
from anneal.bench.findings.verdicts import Contest
from anneal.bench.findings.wording import (
    listed,
    number,
    p_value,
    per_cent,
    roughly,
    time_taken,
    with_interval,
)
from anneal.statistics import Interval

if TYPE_CHECKING:
    from anneal.bench.findings.comparison import Comparison

T = TypeVar("T")
Rows = list[list[str]]
#: The quantiles over the instances of a size that reports show.
QUANTILES = (0.25, 0.5, 0.75)


def rows_of(things: Iterable[T], columns: Mapping[str, Callable[[T], str]]) -> Rows:
    return [list(columns), *([show(thing) for show in columns.values()] for thing in things)]


def ranking(comparison: Comparison) -> Rows:
    """Beside the order, it has the gap and the success at the verdict's budget."""
    verdict = comparison.verdict
    cells = comparison.cells_in(verdict.problem, verdict.budget) if verdict else []

    def typical(standing: Standing, figure: str, average: Callable[..., float]) -> str:
        found = [getattr(c, figure) for c in cells if c.schedule == standing.contestant]
        value = average([each.value for each in found if each] or math.nan)
        return per_cent(value) if math.isfinite(value) else "-"

    def beaten(standing: Standing) -> str:
        is_all = len(standing.beats) == len(comparison.ranking) - 1 > 1
        return "all others" if is_all else listed(standing.beats or ["none"])

    columns: dict[str, Callable[[Standing], str]] = {
        "contestant": lambda standing: standing.contestant,
        "paired runs won": lambda standing: per_cent(standing.won),
        "success": lambda standing: typical(standing, "success", np.mean),
    }
    if all(cell.subject.reference for cell in cells):  # A gap to 0 is not a share.
        columns["median gap"] = lambda standing: typical(standing, "gap", np.median)
    return rows_of(comparison.ranking, columns | {"shown to beat": beaten})


def caption(cells: Sequence[Cell]) -> str:
    cell, subject = cells[0], cells[0].subject
    source = "found" if subject.best_known is None else "known"
    known = "" if subject.reference is None else f", best {source} {number(subject.reference)}"
    better = "higher" if subject.maximize else "lower"
    budget, replicas = cell.budget, _replicas(cell)
    text = f"{cell.problem} at {budget}: {subject.objective}, {better} is better{known}"
    if replicas > 1 and all(_replicas(other) == replicas for other in cells):
        each = f"{round(budget.amount / replicas, 1):,.12g} {budget.unit} each"
        text += f". The {replicas:,} replicas share the budget" + f", {each}" * (
            budget.unit != "seconds"
        )
    records = (record for other in cells for record in other.records)
    for line in dict.fromkeys(line for record in records for line in record.dropped):
        text += f". Dropped: {line}"
    return text


def _replicas(cell: Cell) -> int:
    return max(record.replicas for record in cell.records)


def summary(cells: Sequence[Cell]) -> Rows:
    """Return a row for each contestant of one problem and budget."""
    columns: dict[str, Callable[[Cell], str]] = {
        "contestant": lambda cell: cell.schedule,
        "runs": lambda cell: f"{len(cell.records):,}",
        "median (95%)": lambda cell: with_interval(cell.median) if cell.finished else "-",
        "best": lambda cell: number(cell.best) if cell.finished else "-",
    }
    if len(set(map(_replicas, cells))) > 1:
        columns["replicas"] = lambda cell: f"{_replicas(cell):,}"
    if any(len(cell.finished) < len(cell.records) for cell in cells):
        columns["failed"] = lambda cell: str(len(cell.records) - len(cell.finished))
    if any(not record.feasible for cell in cells for record in cell.finished):
        columns["infeasible"] = lambda cell: str(sum(not r.feasible for r in cell.finished))
    if any(record.overran for cell in cells for record in cell.finished):
        columns["overran"] = lambda cell: str(sum(record.overran for record in cell.finished))
    if (known := cells[0].subject.reference) is not None:
        gap, is_timed = per_cent if known else number, cells[0].budget.unit == "seconds"
        columns["gap"] = lambda cell: (
            gap(cell.gap.value) if cell.gap and cell.gap.value < math.inf else "-"
        )
        columns["success (95%)"] = lambda cell: with_interval(cell.success, per_cent)
        columns["TTS99 in steps" + " (95%)" * (not is_timed)] = lambda cell: time_taken(
            cell.time_to_solution("steps"), interval=not is_timed
        )
        columns["TTS99 in s" + " (95%)" * is_timed] = lambda cell: time_taken(
            cell.time_to_solution("seconds"), interval=is_timed
        )
    columns["s a run"] = lambda cell: roughly(cell.seconds) if cell.finished else "-"
    return rows_of(cells, columns)


def contests(held: Iterable[Contest]) -> Rows:
    def advantage(contest: Contest) -> str:
        value, low, high = contest.test.difference
        return with_interval(Interval(-value, -high, -low))

    columns: dict[str, Callable[[Contest], str]] = {
        "first": lambda contest: contest.first,
        "second": lambda contest: contest.second,
        "won-tied-lost": lambda contest: "-".join(map(str, contest.test[:3])),
        "first is better by (95%)": advantage,
        "effect": lambda contest: f"{contest.test.effect + 0:+.2f}",
        "p": lambda contest: p_value(contest.p),
        "winner": lambda contest: contest.winner or "no difference shown",
    }
    return rows_of(held, columns)


def best_lengths(comparison: Comparison) -> Rows:
    def length(best: BestLength) -> str:
        value, low, high = (number(x) if 0 < x < math.inf else "?" for x in best.length)
        return f"{value} ({low} to {high})"

    unit = comparison.budgets[0].unit if comparison.budgets else ""
    columns: dict[str, Callable[[BestLength], str]] = {
        "problem": lambda best: best.problem,
        "contestant": lambda best: best.contestant,
        f"best length in {unit} (95%)": length,
        "TTS99 in steps (95%)": lambda best: time_taken(best.steps),
        "TTS99 in s (95%)": lambda best: time_taken(best.seconds),
    }
    return rows_of(comparison.best_lengths(), columns)


def growth(comparison: Comparison) -> Rows:
    def slope(fit: GrowthFit | None) -> str:
        return with_interval(fit.slope if fit else None)

    columns: dict[str, Callable[[Growth], str]] = {
        "contestant": lambda growth: growth.contestant,
        "median TTS99 in": lambda growth: growth.unit,
        "as N^k: k (95%)": lambda growth: slope(growth.power),
        "as exp(bN): b (95%)": lambda growth: slope(growth.exponential),
        "closer fit": lambda growth: growth.law or "-",
    }
    studies = [*comparison.growth("steps"), *comparison.growth("seconds")]
    return rows_of([growth for growth in studies if growth.has_sizes_to_fit], columns)


def by_size(comparison: Comparison) -> Rows:
    """Return the quartiles over each size's instances, and the median's best budget."""
    unit = comparison.unit
    names = [
        f"{name} TTS99 in {unit} (95%)" for name in ("lower quartile", "median", "upper quartile")
    ]
    rows = [["contestant", "size", "instances", "best length", *names]]
    for studies in zip(*(comparison.growth(unit, q) for q in QUANTILES), strict=True):
        for points in zip(*(growth.points for growth in studies), strict=True):
            size, instances, time, budget, _ = points[1]
            place = [studies[0].contestant, f"{size:,g}", f"{instances:,}"]
            length = str(budget) if time.value < math.inf else "-"
            rows.append([*place, length, *(time_taken(point.time) for point in points)])
    return rows
