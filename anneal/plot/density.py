"""Pictures of a density of states, and of what follows from it."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from anneal.drivers.density import DensityOfStates
from anneal.errors import InputError
from anneal.kernels import Floats
from anneal.plot.figures import TrueTypeFigure, add_legend

_MOST_MARKERS = 60
#: A distribution is shown where it is above this share of its peak.
_FAINTEST = 1e-4


def plot_density(density: DensityOfStates, ax: Axes) -> None:
    """Draw ln g against the energy, in a band of one error."""
    _band(ax, density.energies, density.log_g, density.errors)
    where = "" if density.edges is None else " in each bin"
    ax.set(xlabel="energy", ylabel=f"ln g{where}" + ", less a constant" * (not density.is_absolute))


def plot_distribution(density: DensityOfStates, temperature: float, ax: Axes) -> None:
    """Draw P(E) at a temperature. Call it again on the same axes to add another."""
    shares, errors = density.distribution(temperature)
    first, last = np.flatnonzero(shares >= _FAINTEST * shares.max())[[0, -1]]
    shown = slice(first, last + 1)
    _band(ax, density.energies[shown], shares[shown], errors[shown], f"T = {temperature:.5g}")
    ax.set(xlabel="energy", ylabel="probability")
    add_legend(ax)


def plot_thermodynamics(
    density: DensityOfStates, temperatures: Sequence[float] | Floats, per: float = 1
) -> Figure:
    """Return a figure of ln g, and of the energy, entropy and specific heat divided by `per`.

    Temperatures at which the estimates are in doubt are left out.
    """
    trusted = np.sort([t for t in np.ravel(temperatures).tolist() if not density.doubt_at(t)])
    if not len(trusted):
        doubts = map(density.doubt_at, np.ravel(temperatures).tolist())
        raise InputError(f"there is no temperature to draw. {next(doubts, '')}".strip())
    values = [density.at(temperature, per) for temperature in trusted]
    figure = TrueTypeFigure(figsize=(9, 6.5), layout="constrained")
    first, *others = figure.subplots(2, 2).flat
    plot_density(density, first)
    for ax, name in zip(others, ("energy", "entropy", "specific_heat"), strict=True):
        _band(ax, trusted, *np.array([value[name] for value in values]).T)
        label = name.replace("_", " ") + f" / {per:g}" * (per != 1)
        is_shifted = name == "entropy" and not density.is_absolute
        ax.set(xlabel="temperature", ylabel=label + ", less a constant" * is_shifted)
    return figure


def _band(ax: Axes, x: Floats, y: Floats, errors: Floats, label: str | None = None) -> None:
    y, errors = (np.where(np.isfinite(each), each, np.nan) for each in (y, errors))
    (line,) = ax.plot(x, y, marker="." if len(x) <= _MOST_MARKERS else "", label=label)
    ax.fill_between(x, y - errors, y + errors, color=line.get_color(), alpha=0.3, linewidth=0)
