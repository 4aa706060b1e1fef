"""Settles the hot and cold ends of a run, from what was given and what was found."""

import numbers
from typing import Any

from anneal import contract
from anneal.drivers.calibration import natural_range
from anneal.drivers.solve.settings import CALIBRATION
from anneal.kernels import build_kernel, choose_kernel
from anneal.native import streams
from anneal.problem import Problem


def given_ends(schedule: Any) -> tuple[Any, Any]:
    """Return the schedule's own `start` and `end`, with None for one that it leaves out."""
    start, end = (getattr(schedule, name, None) for name in ("start", "end"))
    return tuple(float(t) if isinstance(t, numbers.Real) else None for t in (start, end))  # type: ignore[return-value]


def settle_ends(
    given: tuple[Any, Any], found: tuple[float, float] | None, refine: bool
) -> tuple[float, float]:
    """An end that was left out gives way to one that was given."""
    start, end = given
    if found is None or None not in given:
        return start, end
    hot, cold = found
    if refine:
        hot = cold * (hot / cold) ** (1 / 3)
    if start is not None:
        return start, cold if cold < start else start / 10
    if end is not None:
        return hot if hot > end else end * 10, end
    return hot, cold


def find_end_points(
    problem: Problem, kernel: str | None = None, seed: int = 0
) -> tuple[float, float]:
    """Return the hot and cold temperatures that `solve` would use, for its `temperatures`."""
    _, kernel_class = choose_kernel(contract.require_problem(problem), kernel, "solve")
    stream = streams(seed, 1, CALIBRATION)
    built = build_kernel(kernel_class, problem, stream)
    return natural_range(built, built.streams)
