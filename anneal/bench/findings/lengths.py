"""The run length at which a contestant's time to solution is least."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from anneal.bench.findings.cells import Cell
from anneal.bench.racing.design import Budget
from anneal.printing import fits_stdout
from anneal.statistics import Interval


@fits_stdout
class BestLength(NamedTuple):
    """The best of the budgets that were tried, for one contestant on one problem."""

    problem: str
    contestant: str
    #: In the budgets' unit. The interval is open, at 0 or infinity, where untried budgets may be
    #: better.
    length: Interval
    #: TTS₉₉ at that length. Under a time limit, an outside solver has no steps.
    steps: Interval | None
    seconds: Interval | None
    #: "shortest" or "longest" if it is that of those tried, so that the true best may lie beyond.
    edge: str | None


def edge_of(best: Budget, tried: Sequence[Budget]) -> str | None:
    if best.amount == 1 and best.unit != "seconds":  # Nothing is shorter.
        return None
    return {tried[0]: "shortest", tried[-1]: "longest"}.get(best) if len(tried) > 1 else None


def best_length(cells: Iterable[Cell], unit: str) -> BestLength | None:
    """Choose among one contestant's cells, by rising budget. With no success there is no best."""
    times = {cell: time for cell in cells if (time := cell.time_to_solution(unit))}
    if len(times) < 2 or all(time.value == math.inf for time in times.values()):
        return None
    best, budgets = min(times, key=lambda cell: times[cell].value), [c.budget for c in times]
    # A length is ruled out if even its lower bound is above some other's upper bound. The best of
    # all lengths may lie between two that were tried, so the interval ends at those ruled out.
    least = min(time.high for time in times.values())
    rivals = [n for n, time in enumerate(times.values()) if time.low <= least]
    amounts = [0, *(budget.amount for budget in budgets), math.inf]
    return BestLength(
        best.problem,
        best.schedule,
        Interval(best.budget.amount, amounts[rivals[0]], amounts[rivals[-1] + 2]),
        best.time_to_solution("steps"),
        best.time_to_solution("seconds"),
        edge_of(best.budget, budgets),
    )
