"""How long `sample` warms up, and how it thins. Steps decide, since a clock would change draws."""

import math
from functools import partial

import numpy as np

from anneal.drivers.sample.coordinates import coordinates
from anneal.kernels import Kernel
from anneal.sampling import Chains, Readings, WarmUp


def steps_between_pauses(kernel: Kernel) -> int:
    """Return the steps that cost about as much as a pause for a draw or a swap."""
    sweep = kernel.sweep_size(kernel.problem)
    return max(sweep, min(16 * sweep, 256) if kernel.compiled else 16)


def _affordable_thinning(kernel: Kernel) -> int:
    """Return the steps for a draw that keep a default run on a small problem to seconds."""
    sweep = kernel.sweep_size(kernel.problem)
    return max(10 * sweep, min(200 * sweep, 2000)) if kernel.compiled else max(2 * sweep, 64)


def _whole(chains: Chains, steps: float) -> int:
    return chains.unit * math.ceil(steps / chains.unit)


def _thinning_bounds(chains: Chains) -> tuple[int, int]:
    least = _whole(chains, steps_between_pauses(chains.kernel))
    affordable = _affordable_thinning(chains.kernel)
    # On a ladder, every rung pays for a step.
    return least, max(least, affordable // 4) if chains.ladder else affordable


def plan_warm_up(chains: Chains, steps: int | None, hottest: float | None) -> WarmUp:
    """It takes exactly `steps`, if they are given."""
    plan = partial(WarmUp, chains, partial(_watch, chains), hottest=hottest)
    if steps is not None:
        half = steps // 2
        return plan(tuning=steps - half, pilot=half, most=steps, thin=chains.unit, fewest=steps)
    least, cap = _thinning_bounds(chains)
    tuning = 60 * max(cap, 4 * least)
    return plan(tuning=tuning, pilot=200 * least, most=tuning + 1200 * cap, thin=least)


def choose_thin(chains: Chains, time: float) -> tuple[int, list[str]]:
    """Return a thinning for this autocorrelation time, and a note if it is far short."""
    least, cap = _thinning_bounds(chains)
    thin, wanted = _whole(chains, min(max(time, least), cap)), _whole(chains, time)
    if wanted <= 4 * _affordable_thinning(chains.kernel):
        return thin, []
    return thin, [
        f"Thinning is capped at {thin:,} steps, but the chains take {wanted:,} or more to forget "
        f"a state, so the draws are correlated; thin={wanted:_} lifts the cap."
    ]


def _watch(chains: Chains, draws: int, thin: int) -> Readings:
    """A kernel's observables are left out, since chains may hold mirror images of one state."""
    look = (lambda: coordinates(chains.states())) if coordinates(chains.states()) else None
    readings = chains.read(draws, thin, look)
    # A coordinate may well stay infinite, but an infinite energy is that of a forbidden state.
    return {
        name: series
        for name, series in readings.items()
        if name == "energy" or (name not in chains.kernel.observables and np.isfinite(series).all())
    }
