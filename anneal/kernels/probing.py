"""Finds end points from the sizes of a problem's own energy steps."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from anneal.contract.description import LARGEST_EXACT
from anneal.kernels.base import Floats
from anneal.kernels.trial import Trial
from anneal.native import working_time

if TYPE_CHECKING:
    from anneal.kernels.metropolis import MetropolisKernel


def probe_steps(kernel: MetropolisKernel, trial: Trial) -> tuple[tuple[float, float] | None, int]:
    """Return the end points (hot, cold), or None if nothing ever changed, and the steps taken.

    A random walk shows the steps that a hot chain must climb. A quench then shows those that
    are left near a minimum, which may be far smaller if the energy holds a penalty.
    """
    began, sweep = working_time(), kernel.sweep_size(kernel.problem)
    steps = int(min(max(20 * sweep, 2000), 20_000, trial.steps))
    _, seconds, stop_at, stopped, in_a_slice = trial

    def probe(temperature: float, count: int, until: float) -> Floats:
        parts = [np.empty(0)]
        while count > 0 and not stopped() and not kernel.has_reached(stop_at):
            left = until - (working_time() - began)
            if left <= 0 and len(parts) > 1:
                break
            parts.append(in_a_slice(lambda n: kernel.probe(temperature, n, stop_at), count, left))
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
        return None, len(walk) + len(quench)
    hot = _temperature_for(large if len(large) else everything, 0.5)
    # Cold enough that an uphill move is accepted about once in a hundred sweeps.
    rarely = 0.01 / sweep
    cold = _temperature_for(everything, rarely)
    return (max(hot, 2 * cold), cold), len(walk) + len(quench)


def _sizes(changes: Floats, energy: float) -> Floats:
    """Return the sizes of the steps that are finite, and more than the rounding of `energy`."""
    sizes = np.abs(changes[np.isfinite(changes)])
    if energy < LARGEST_EXACT and (sizes == np.floor(sizes)).all():
        return sizes[sizes > 0]
    # Where the energy is near zero, it is the terms of a typical step that round.
    typical = float(np.median(sizes)) if len(sizes) else 0.0
    return sizes[sizes > 64 * np.finfo(float).eps * max(energy, typical)]


def _temperature_for(steps: Floats, acceptance: float) -> float:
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
