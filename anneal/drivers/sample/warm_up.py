"""Everything that adapts: the cooling, the moves' widths, the burn-in and the thinning.

All of it ends before the first draw. A chain that adapted to its own draws would be biased.
"""

import math
import numbers
from typing import Any

import numpy as np

from anneal import statistics
from anneal.drivers.sample.chains import Chains

#: Of the cooling, and again of the tuning at the final temperature.
_STAGES = 30
_PILOT_DRAWS = 200
#: A pilot is believed if it spans this many autocorrelation times.
_SETTLED_TIMES = 30
_MOST_COORDINATES = 16


def warm_up(chains: Chains, cool: bool, burn_in: int | None) -> float:
    """Bring the chains to equilibrium, and return their autocorrelation time in steps.

    If `burn_in` is given, exactly that many steps are made. The time is 0 if they are too few to
    measure it, and a lower bound if the chains never settled.
    """
    least, most = chains.thinning_range()
    if burn_in is not None:
        gap = burn_in // (2 * _PILOT_DRAWS)
        _adapt(chains, cool, burn_in - gap * _PILOT_DRAWS)
        return gap * _pilot(chains, gap) if gap else 0.0
    _adapt(chains, cool, 2 * _STAGES * max(most, 4 * least))
    gap = least
    while (time := _pilot(chains, gap)) > _PILOT_DRAWS / _SETTLED_TIMES and gap < 4 * most:
        gap = min(4 * gap, 4 * most)
    return gap * time


def _adapt(chains: Chains, cool: bool, steps: int) -> None:
    # A stage must be long enough for its acceptance to mean something.
    stages = min(2 * _STAGES, math.ceil(steps / 16))
    for stage in range(stages):
        # The first few stay hot, which parts chains that started together.
        heat = min(max(1.25 * (1 - 2 * stage / stages), 0.0), 1.0) if cool else 0.0
        chains.warm(steps * (stage + 1) // stages - steps * stage // stages, heat)


def _pilot(chains: Chains, gap: int) -> float:
    """Return the autocorrelation time, in gaps, of the slowest thing that can be watched."""
    energies = []
    places: list[list[list[float]]] = []
    for _ in range(_PILOT_DRAWS):
        chains.advance(gap)
        energies.append(chains.kernel.energies[chains.replicas()])
        if not places or places[-1][0]:
            places.append([coordinates(state) for state in chains.states()])
    chains.kernel.verify()
    watched = [np.transpose(energies), *(series.T for series in coordinate_series(places))]
    return max(
        statistics.autocorrelation_time(series) if np.isfinite(series).all() else _PILOT_DRAWS
        for series in watched
    )


def coordinates(state: Any) -> list[float]:
    """Return the numbers that place a state, if it is a number or a few real ones.

    They tell apart wells of equal energy. Arrays of whole numbers are left out: they are mostly
    labels, which may differ between chains that agree on everything that matters.
    """
    if isinstance(state, np.ndarray) and state.size <= _MOST_COORDINATES:
        state = state.ravel().tolist()
    if isinstance(state, list | tuple):
        is_point = len(state) <= _MOST_COORDINATES and all(isinstance(x, float) for x in state)
        return list(state) if is_point else []
    if isinstance(state, int) and state.bit_length() > 1000:
        return []  # A set of bits, too long for a float.
    return [float(state)] if isinstance(state, numbers.Real) else []


def coordinate_series(grid: list[list[list[float]]]) -> list[np.ndarray]:
    """Return an array for each coordinate in a grid of them, or none if their number varies."""
    if len({len(place) for row in grid for place in row}) != 1:
        return []
    return [series for series in np.moveaxis(np.array(grid), 2, 0) if np.isfinite(series).all()]
