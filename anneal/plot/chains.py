"""Pictures of chains: traces, autocorrelation, and observed against exact frequencies."""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from anneal import statistics
from anneal.drivers.sample.samples import Quantity, Samples
from anneal.errors import InputError
from anneal.plot.figures import add_legend
from anneal.states import freeze

_MOST_POINTS = 2000
_MOST_NAMED_CHAINS = 8


def plot_traces(samples: Samples, ax: Axes, quantity: Quantity = "energy") -> None:
    """Draw a quantity against the draw, a line for each chain."""
    series = samples.series(quantity)
    shown = np.arange(0, series.shape[1], -(-series.shape[1] // _MOST_POINTS))
    for number, chain in enumerate(series):
        ax.plot(shown, chain[shown], linewidth=0.6, alpha=0.7, label=f"chain {number}")
    ax.set_xlabel("draw")
    ax.set_ylabel(_name(quantity), parse_math=False)
    if 1 < len(series) <= _MOST_NAMED_CHAINS:
        add_legend(ax, ncols=2)


def plot_autocorrelation(samples: Samples, ax: Axes, quantity: Quantity = "energy") -> None:
    """Draw a quantity's autocorrelation over all chains, for a few autocorrelation times."""
    series = samples.series(quantity)
    time = statistics.autocorrelation_time(series)
    rho = statistics.autocorrelation(series)[: max(20, round(4 * time))]
    ax.axhline(0, color="grey", linewidth=0.6)
    ax.plot(rho, marker="." if len(rho) <= 100 else "", label=f"τ = {time:,.1f} draws")
    ax.set_xlabel("lag in draws")
    ax.set_ylabel(f"autocorrelation of {_name(quantity)}", parse_math=False)
    ax.locator_params(axis="x", integer=True)
    add_legend(ax)


def plot_frequencies(
    samples: Samples, exact: Any, ax: Axes, key: Callable[[Any], Hashable] = freeze
) -> None:
    """Draw each state's share of the draws over its exact probability, likeliest first.

    `exact` comes from `anneal.exact`, or is anything else with `states` and `boltzmann`. States
    with the same `key`, such as `problem.energy`, are pooled. One that `exact` lacks is drawn too.
    """
    if samples.states is None:
        raise InputError("the states were not kept; sample with keep_states=True")
    expected: dict[Hashable, float] = {}
    for state, probability in zip(exact.states, exact.boltzmann, strict=True):
        expected[key(state)] = expected.get(key(state), 0.0) + probability
    counts = Counter(key(state) for chain in samples.states for state in chain)
    order = sorted({**counts, **expected}, key=lambda name: -expected.get(name, 0.0))
    probabilities = [expected.get(name, 0.0) for name in order]
    shares = np.array([counts[name] for name in order]) / counts.total()
    ranks = np.arange(1, len(order) + 1)
    ax.stairs(probabilities, np.append(ranks, ranks[-1] + 1) - 0.5, fill=True, alpha=0.35)
    ax.plot(ranks, shares, "o", color="C1", markersize=4 if len(order) <= 100 else 1.5)
    add_legend(ax, [ax.patches[-1], ax.lines[-1]], ["exact", "observed"])
    ax.set(xlabel="rank by exact probability", ylabel="probability")
    ax.locator_params(axis="x", integer=True)


def _name(quantity: Quantity) -> str:
    if isinstance(quantity, str):
        return quantity
    name = getattr(quantity, "__name__", "")
    return name if name.isidentifier() else "value"
