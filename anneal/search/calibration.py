"""Finds a hot and a cold temperature from a problem's own energy steps."""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from anneal import contract
from anneal.contract.description import LARGEST_EXACT
from anneal.kernels import (
    Floats,
    Kernel,
    MetropolisKernel,
    available_kernels,
    build_kernel,
    choose_kernel,
)
from anneal.kernels.textbook import TextbookKernel
from anneal.native import Streams, streams, working_time
from anneal.problem import Problem
from anneal.search.settings import CALIBRATION
from anneal.search.slices import Slicer

#: Calibration takes at most this share of a budget.
SHARE = 0.1
#: Any temperature will do for an energy that never changed.
FLAT = (1.0, 0.01)


def scout_for(kernel: Kernel, stream: Streams) -> Kernel:
    """Return a textbook kernel to calibrate on, from a copy of this kernel's first state."""
    if isinstance(kernel, TextbookKernel):
        return kernel.scout(stream, kernel.state(0))
    textbook = available_kernels(kernel.problem)["metropolis"]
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


def _trial_steps(sweep: int, budget: int | None) -> int:
    """Return the number of trial moves for a problem of this sweep size."""
    wanted = min(max(20 * sweep, 2000), 20_000)
    return wanted if budget is None else min(wanted, max(int(SHARE * budget), min(budget // 2, 4)))


def calibrate(
    kernel: Kernel,
    budget: int | None = None,
    seconds: float = math.inf,
    stop_at: float = -math.inf,
    stopped: Callable[[], bool] = lambda: False,
) -> tuple[tuple[float, float], int]:
    """Return the end points (hot, cold), and the steps that it took to find them."""
    if isinstance(kernel, MetropolisKernel):
        return _probe_steps(kernel, budget, seconds, stop_at, stopped)
    from anneal.search.quick_cooling import cool_quickly

    steps = math.inf if budget is None else max(int(SHARE / 2 * budget), min(budget // 2, 4))
    ends, made = cool_quickly(cast(Any, kernel), steps, seconds / 2, stop_at, stopped)
    return ends or FLAT, made


def _probe_steps(
    kernel: MetropolisKernel,
    budget: int | None,
    seconds: float,
    stop_at: float,
    stopped: Callable[[], bool],
) -> tuple[tuple[float, float], int]:
    """Measure the sizes of single steps.

    A random walk shows the steps that a hot chain must climb. A quench then shows those that
    are left near a minimum, which may be far smaller if the energy holds a penalty.
    """
    began, slicer, sweep = working_time(), Slicer(), kernel.sweep_size(kernel.problem)
    steps = _trial_steps(sweep, budget)

    def probe(temperature: float, count: int, until: float) -> Floats:
        parts = [np.empty(0)]
        while count > 0 and not stopped() and not kernel.has_reached(stop_at):
            left = until - (working_time() - began)
            if left <= 0 and len(parts) > 1:
                break
            parts.append(slicer.run(lambda n: kernel.probe(temperature, n, stop_at), count, left))
            count -= len(parts[-1])
        return np.concatenate(parts)

    # Short walks from one state, since a long one may run off to where energies are astronomical.
    walks, left = [np.empty(0)], (steps + 3) // 4
    home = None
    while left > 0 and (
        len(walks) == 1 or (len(walks[-1]) and working_time() - began < seconds / 4)
    ):
        if home:
            kernel.place(*home)
        elif kernel.energies[0] < math.inf:
            home = kernel.state(0), float(kernel.energies[0])
        walks.append(probe(math.inf, min(left, max(3 * sweep, 10)), seconds / 4))
        left -= len(walks[-1])
    walk = np.concatenate(walks)
    large = _sizes(walk, float(kernel.peaks[0]))
    if home:
        kernel.place(*home)
    quench = probe(0.0, steps - len(walk), seconds)
    kernel.verify()
    small = _sizes(quench[len(quench) // 2 :], abs(float(kernel.energies[0])))
    everything = np.concatenate([large, small])
    if not len(everything):
        return FLAT, len(walk) + len(quench)
    hot = temperature_for(large if len(large) else everything, 0.5)
    # Cold enough that an uphill move is accepted about once in a hundred sweeps.
    rarely = 0.01 / sweep
    cold = temperature_for(everything, rarely)
    return (max(hot, 2 * cold), cold), len(walk) + len(quench)


def _sizes(changes: Floats, energy: float) -> Floats:
    """Return the sizes of the steps that are finite, and more than the rounding of `energy`."""
    sizes = np.abs(changes[np.isfinite(changes)])
    # Where the energy is near zero, it is the terms of a typical step that round.
    typical = float(np.median(sizes)) if len(sizes) else 0.0
    is_exact = energy < LARGEST_EXACT and (sizes == np.floor(sizes)).all()
    return sizes[sizes > (0 if is_exact else 64 * np.finfo(float).eps * max(energy, typical))]


def temperature_for(steps: Floats, acceptance: float) -> float:
    """Return the temperature at which these uphill steps are accepted so often, on average."""
    # In units of the smallest step, so that a power of two in the energy changes no rounding.
    unit = float(steps.min())
    relative = np.minimum(steps, unit * 1e150) / unit
    low, high = (float(step) / -math.log(acceptance) for step in (1.0, relative.max()))
    with np.errstate(under="ignore"):
        while high > 1.01 * low:
            middle = math.sqrt(low * high)
            too_hot = np.exp(relative / -middle).sum() / len(relative) > acceptance
            low, high = (low, middle) if too_hot else (middle, high)
    return unit * low
