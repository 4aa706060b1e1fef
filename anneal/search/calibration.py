"""Finds a hot and a cold temperature by trial moves, on a small share of a budget."""

import math
from collections.abc import Callable

from anneal import contract
from anneal.kernels import Kernel, build_kernel, choose_kernel
from anneal.kernels.registry import textbook_kernels
from anneal.kernels.textbook import TextbookKernel
from anneal.kernels.trial import Trial
from anneal.native import Streams, streams
from anneal.problem import Problem
from anneal.search.settings import CALIBRATION
from anneal.search.slices import Slicer

#: Any temperature will do for an energy that never changed.
FLAT = (1.0, 0.01)


def scout_for(kernel: Kernel, stream: Streams) -> TextbookKernel:
    """Return a textbook kernel to calibrate on, from a copy of this kernel's first state."""
    if isinstance(kernel, TextbookKernel):
        return kernel.scout(stream, kernel.state(0))
    textbook = textbook_kernels(kernel.problem)["metropolis"]
    return textbook(kernel.problem, stream, [kernel.state(0)])


def natural_range(kernel: Kernel, stream: Streams) -> tuple[float, float]:
    """Return a kernel's own end points (hot, cold), or else calibrate outside any budget."""
    return kernel.end_points() or calibrate(scout_for(kernel, stream))[0]


def find_end_points(
    problem: Problem, kernel: str | None = None, seed: int = 0
) -> tuple[float, float]:
    """Return the hot and cold temperatures that `solve` would use, for its `temperatures`."""
    _, kernel_class = choose_kernel(contract.require_problem(problem), kernel, "solve")
    built = build_kernel(kernel_class, problem, streams(seed, 1, CALIBRATION))
    return natural_range(built, built.streams)


def calibrate(
    scout: TextbookKernel,
    budget: int | None = None,
    time_limit: float | None = None,
    stop_at: float = -math.inf,
    stopped: Callable[[], bool] = lambda: False,
) -> tuple[tuple[float, float], int]:
    """Return the end points (hot, cold) for a run, and the steps that it took to find them."""
    share = scout.trial_share
    steps = math.inf if budget is None else max(int(share * budget), min(budget // 2, 4))
    trial = Trial(steps, share * (time_limit or math.inf), stop_at, stopped, Slicer().run)
    ends, made = scout.try_temperatures(trial)
    return ends or FLAT, made
