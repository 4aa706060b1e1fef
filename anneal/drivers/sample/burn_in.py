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


def burn_in_and_thin(
    chains: Chains, steps: int | None, hottest: float | None
) -> tuple[int, list[str]]:
    """Warm up, for exactly `steps` if given. Return a thinning, and a note if it is far short."""

    def whole(steps: float) -> int:
        return chains.unit * math.ceil(steps / chains.unit)

    least = whole(steps_between_pauses(chains.kernel))
    cap = affordable = _affordable_thinning(chains.kernel)
    if chains.ladder:  # Every rung pays for a step.
        cap = max(least, affordable // 4)
    run = partial(WarmUp, chains, partial(_watch, chains), hottest=hottest)
    if steps is None:
        tuning = 60 * max(cap, 4 * least)
        warm_up = run(tuning=tuning, pilot=200 * least, most=tuning + 1200 * cap, thin=least)
    else:
        warm_up = run(
            tuning=steps - steps // 2, pilot=steps // 2, most=steps, thin=chains.unit, fewest=steps
        )
    warm_up.finish()
    time = warm_up.time
    thin, wanted = whole(min(max(time, least), cap)), whole(time)
    if wanted <= 4 * affordable:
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
