"""The general features of a model from which a search takes its defaults."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats
from problems.ising.kernels.layout import Layout
from problems.ising.kernels.tuning import MOST_LOCAL_STEPS, SAMPLED_ENTRIES, SETTLED, STIRRING
from problems.ising.model import SpinModel, derived, stencil_of
from problems.ising.stencil import State
from problems.ising.terms import sum_by


class Landscape(NamedTuple):
    hot: float
    #: Below it hardly a flip goes uphill.
    frozen: float
    #: Even the smallest step up is rarely made anywhere in a sweep.
    cold: float
    #: Like a plane lattice: far parts hardly interact, so two states can be combined piecewise.
    is_local: bool
    #: The minima differ by far less than a flip out of one costs, as under heavy penalties.
    is_walled: bool
    #: The share of the slow cooling by which each height should be reached, where a height is
    #: ln(T/cold) / ln(hot/cold).
    times: Floats
    heights: Floats

    @classmethod
    def of(cls, model: SpinModel, minima: Sequence[State], energies: Floats) -> "Landscape":
        """`minima` are quenched states, whose flips show the small steps that penalties hide."""
        unit = derived(model, Layout.of).unit
        costs = _uphill_costs(model, minima) / unit
        stride = len(costs) // 500 + 1
        cheapest, costs = float(costs[0]), costs[stride // 2 :: stride]
        stirring = _temperature_for(costs, STIRRING)
        hot = max(_glass_temperature(model, unit), 2 * stirring)
        settled = min(stirring, SETTLED * hot)
        frozen, cold = 0.75 * settled, min(_rarely_climbed(cheapest, model), settled / 2)

        # Half of the time goes evenly to the temperatures, which suits a single scale of energy.
        # The other half goes to where flips die out, so that small scales get their share.
        ladder = np.geomspace(hot, settled, 50)
        times = (_descent(ladder) + _descent(np.sqrt(_acceptance(costs, ladder)))) / 2

        lowest = np.unique(energies)[: len(energies) // 8] / unit
        gap = float(np.ptp(lowest)) if len(lowest) else 0.0
        cheap, typical = np.quantile(costs, [0.02, 0.5]).tolist()
        is_walled = 1e-14 * hot < gap < max(cheap, typical / 20)
        if is_walled:
            top = min(gap, frozen)
            ladder, times = np.append(ladder, [top, top / 30]), np.append(times / 3, [1 / 3, 1])
            cold = min(cold, top / 100)
        heights = np.log(ladder / cold) / math.log(hot / cold)
        is_local = not is_walled and _is_local(model)
        return cls(hot * unit, frozen * unit, cold * unit, is_local, is_walled, times, heights)


def rough_end_points(model: SpinModel) -> tuple[float, float]:
    """From above the mean-field transition of spins, to where none defies its weakest bond."""
    stencil = stencil_of(model)
    sums = np.append(0, np.cumsum(np.abs(stencil.weights)))[stencil.starts]
    strengths = np.abs(np.append(stencil.weights, stencil.linear))
    if not strengths.any():
        return 1.0, 1.0
    weak = float(np.quantile(strengths[strengths > 0], 0.05, method="lower"))
    hot = float((np.diff(sums) + np.abs(stencil.linear)).max())
    return hot, _rarely_climbed(2 * weak, model)


def sampled_end_points(model: SpinModel) -> tuple[float, float]:
    """Guess where a glass would freeze from a few of the weights, which takes no time."""
    stencil = stencil_of(model)
    weights = np.abs(stencil.weights[:: len(stencil.weights) // 1000 + 1])
    if not weights.any():
        return 1e-300, 1e-300  # With no bonds there is nothing to melt.
    degree, largest = len(stencil.weights) / len(stencil.linear), weights.max()
    typical = largest * np.sqrt(np.mean((weights / largest) ** 2)) * (1 - stencil.low) ** 2 / 4
    hot = _freezing_share(degree) * math.sqrt(degree) * float(typical)
    return hot, hot / 10


def _freezing_share(degree: float) -> float:
    """Return the share of the root mean square field at which a cooling begins."""
    return max(0.8 - 0.8 / degree, 0.5)


def melting_point(model: SpinModel) -> float:
    """Return a temperature above any ordering: mean-field theory's, were nothing frustrated."""
    strengths = _bond_sums(model, 1)
    if not strengths.any():
        return 0.0
    return float(np.average(strengths, weights=strengths / strengths.max()))


def mean_field_transition(model: SpinModel) -> float:
    """Return where mean-field theory has spins order, as a glass or as a ferromagnet."""
    couplings, kinds = -stencil_of(model).weights, len(stencil_of(model).linear)
    return max(math.sqrt((couplings**2).sum() / kinds), couplings.sum() / kinds)


def _rarely_climbed(cost: float, model: SpinModel) -> float:
    """Return the temperature at which this cost is paid once in a hundred sweeps."""
    return cost / math.log(100 * max(stencil_of(model).size, 1))


def _bond_sums(model: SpinModel, power: int, unit: float = 1.0) -> Floats:
    """Return each site's Σ|J / unit|^power, with J as it would be between spins of ±1."""
    stencil = stencil_of(model)
    scale = (1 - stencil.low) ** 2 / 4
    return stencil.reduced(np.add, lambda each: np.abs(each * scale / unit) ** power)[stencil.kinds]


def _glass_temperature(model: SpinModel, unit: float) -> float:
    """Return a temperature just below where a spin glass with these couplings would freeze.

    That is the root mean square of the field from the couplings, and less on a sparse graph. Each
    site counts by its own strength, so that a few strong ones still melt.
    """
    squares = _bond_sums(model, 2, unit)
    if not squares.any():
        return 0.0
    degree = np.average(stencil_of(model).degrees, weights=squares)
    return float(_freezing_share(degree) * np.sqrt(np.average(squares, weights=squares)))


def _uphill_costs(model: SpinModel, states: Sequence[State]) -> Floats:
    """Return, in rising order, the costs of uphill flips. Rounding errors don't count."""
    stencil = stencil_of(model)
    sites = np.arange(0, stencil.size, stencil.entry_count // SAMPLED_ENTRIES + 1 | 1)
    pairs, linear = stencil.pairs(sites), stencil.linear[stencil.kinds[sites]]
    fields = [
        sum_by(pairs.rows, pairs.weights * s[pairs.columns], pairs.size)[sites] for s in states
    ]
    costs = (linear + np.array(fields)) * (1 + stencil.low - 2 * np.array(states)[:, sites])
    costs = np.sort(costs[costs > 1e-14 * costs.max(initial=0)])
    return costs if len(costs) else np.array([derived(model, Layout.of).unit])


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
    degrees = stencil_of(model).degrees
    if not (coupled := int(np.count_nonzero(degrees))):
        return False
    reached, frontier = np.zeros(len(degrees), np.bool_), np.array([degrees.argmax()])
    steps = min(max(2, round(math.sqrt(coupled) / 4)), MOST_LOCAL_STEPS)
    most, count = min(coupled, (4 * MOST_LOCAL_STEPS) ** 2) / 2, 1
    for _ in range(steps):
        reached[frontier] = True
        found = stencil_of(model).pairs(frontier).columns
        frontier = np.unique(found[~reached[found]])
        if (count := count + len(frontier)) >= most:
            return False
    return True
