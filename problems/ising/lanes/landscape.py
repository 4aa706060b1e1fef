"""The general features of a model from which a search takes its defaults."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats
from problems.ising.lanes.layout import Layout, entries_of
from problems.ising.model import SpinModel, State
from problems.ising.terms import sum_by

#: At this share of the hot end, a spin glass has chosen its valley.
_SETTLED = 0.3
#: The share of uphill flips that must still succeed for a temperature to be worth its time.
_STIRRING = 0.002


class Landscape(NamedTuple):
    hot: float
    #: Below it little is left to decide, and the rest of the cooling can be quick.
    settled: float
    #: Even the cheapest flip is rarely made anywhere in a sweep.
    cold: float
    #: Like a plane lattice: far parts hardly interact, so two states can be combined piecewise.
    is_local: bool
    #: The share of the time from hot to settled by which each height should be reached, where a
    #: height is ln(T/cold) / ln(hot/cold).
    times: Floats
    heights: Floats

    @classmethod
    def of(cls, model: SpinModel, minima: Sequence[State]) -> "Landscape":
        """`minima` are quenched states, whose flips show the small steps that penalties hide."""
        unit, pairs = model.derived(Layout.of).unit, model.pairs
        weights = pairs.weights / unit
        costs = np.concatenate(
            [
                (
                    model.linear / unit
                    + sum_by(pairs.rows, weights * state[pairs.columns], model.size)
                )
                * (1 + model.low - 2 * state)
                for state in minima
            ]
        )
        costs = costs[costs > 1e-14 * costs.max(initial=0)]
        if not len(costs):
            costs = np.ones(1)
        cheapest, costs = float(costs.min()), np.sort(costs)[:: len(costs) // 500 + 1]
        stirring = _temperature_for(costs, _STIRRING)
        hot = max(_glass_temperature(model, weights), 2 * stirring)
        settled = min(stirring, _SETTLED * hot)
        cold = min(cheapest / math.log(100 * model.sweep_size), settled / 2)
        # Half of the time goes evenly to the temperatures, which suits a single scale of energy.
        # The other half goes to where flips die out, so that small scales get their share.
        ladder = np.geomspace(hot, settled, 50)
        times = (_descent(ladder) + _descent(np.sqrt(_acceptance(costs, ladder)))) / 2
        heights = np.log(ladder / cold) / math.log(hot / cold)
        return cls(hot * unit, settled * unit, cold * unit, _is_local(model), times, heights)


def _glass_temperature(model: SpinModel, weights: Floats) -> float:
    """Return a temperature just below where a spin glass with these couplings would freeze.

    That is the root mean square of the field from the couplings, and less on a sparse graph. Each
    site counts by its own strength, so that a few strong ones still melt.
    """
    couplings = weights * (1 - model.low) ** 2 / 4
    squares = sum_by(model.pairs.rows, couplings**2, model.size)
    if not squares.any():
        return 0.0
    degree = np.average(np.diff(model.row_starts), weights=squares)
    return max(0.8 - 0.8 / degree, 0.5) * math.sqrt(np.average(squares, weights=squares))


def _descent(values: Floats) -> Floats:
    return (values[0] - values) / (values[0] - values[-1])


def _acceptance(costs: Floats, temperatures: Floats) -> Floats:
    return np.exp(-np.minimum(costs / temperatures[:, None], 100)).mean(axis=1)


def _temperature_for(costs: Floats, acceptance: float) -> float:
    """Return the temperature at which that share of the flips would succeed."""
    ladder = np.geomspace(costs.min(), costs.max(), 50) / -math.log(acceptance)
    return float(np.interp(math.log(acceptance), np.log(_acceptance(costs, ladder)), ladder))


def _is_local(model: SpinModel) -> bool:
    """Return whether the sites within r steps of the busiest one grow no faster than about r²."""
    degrees = np.diff(model.row_starts)
    if not (coupled := np.count_nonzero(degrees)):
        return False
    reached, frontier = np.zeros(model.size, np.bool_), degrees.argmax(keepdims=True)
    for _ in range(max(2, round(math.sqrt(coupled) / 4))):
        reached[frontier] = True
        found = model.neighbours[entries_of(model, frontier)]
        frontier = np.unique(found[~reached[found]])
    return 2 * (np.count_nonzero(reached) + len(frontier)) < coupled


def melting_point(model: SpinModel) -> float:
    """Return a temperature above any ordering: that of mean-field theory, were nothing frustrated."""
    pairs, unit = model.pairs, model.derived(Layout.of).unit
    strengths = (
        sum_by(pairs.rows, np.abs(pairs.weights / unit), model.size) * (1 - model.low) ** 2 / 4
    )
    return unit * np.average(strengths, weights=strengths) if strengths.any() else 0.0
