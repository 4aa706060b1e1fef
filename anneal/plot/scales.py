"""Axes on which a trace stays readable. Ticks are always in the trace's own units."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import Formatter, Locator

from anneal.drivers.solve import Trace
from anneal.kernels import Floats

#: For the lowest fifth of the energies and so on, the share of a linear axis that they must get.
_LEAST_SHARES = {0.2: 0.0005, 0.5: 0.01, 0.8: 0.04}
#: The share of the axis of steps that pilots get.
_PILOTS_SHARE = 0.2
#: A smaller rise in temperature only steers a cooling, and doesn't begin a new one.
_REHEATING = 1.5


def scale_energy(ax: Axes, *curves: Floats) -> None:
    """If a linear axis would flatten the curves, stretch it around the last one's final energy.

    The inverse hyperbolic sine is logarithmic in the distance from there, and linear close by. It
    serves both sides, since states that break a rule may cost less than the best.
    """
    energies = np.concatenate(curves)
    energies = energies[np.isfinite(energies)]
    if not len(energies):
        return
    origin = float(energies[-1])
    # A frozen chain repeats one energy, up to rounding, which says nothing of the detail to show.
    distances = np.unique(np.abs(energies - origin))
    distances = distances[np.diff(distances, prepend=0) > 1e-12 * (abs(origin) + distances)]
    if not len(distances):
        return
    near, *lowest = np.quantile(distances, [0.1, *_LEAST_SHARES], method="lower")
    if (np.array(lowest) / np.ptp(ax.get_ylim()) >= list(_LEAST_SHARES.values())).all():
        return

    def forward(energy: Floats) -> Floats:
        return np.arcsinh((energy - origin) / near)

    def inverse(height: Floats) -> Floats:
        return origin + near * np.sinh(height)

    low, high = forward(np.array([energies.min(), energies.max()]))
    margin = 0.05 * (high - low)
    ax.set_yscale("function", functions=(forward, inverse))
    ax.set_ylim(*inverse(np.array([low - margin, high + margin])))
    ax.yaxis.set_major_locator(_RoundTicks())
    ax.yaxis.set_major_formatter(lambda energy, _: _label(energy))
    ax.grid(axis="y", color="0.92")
    ax.set_axisbelow(True)


class _RoundTicks(Locator):
    """Divides an axis of any scale into equal bands, and ticks the roundest number in each."""

    def __call__(self) -> list[float]:
        axis: Any = self.axis
        scale, count = axis.get_transform(), min(max(axis.get_tick_space(), 3), 8)
        low, high = scale.transform(np.sort(axis.get_view_interval()))
        # The gaps between the bands keep the labels apart.
        bands = low + (high - low) / count * (np.arange(count)[:, None] + [0.2, 0.8])
        return [_roundest(*scale.inverted().transform(band)) for band in bands]


def _roundest(low: float, high: float) -> float:
    if low <= 0 <= high:
        return 0.0
    first = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(first, first - 16, -1):
        for unit in (10.0**power, 10.0**power / 2):
            if (multiple := math.ceil(low / unit) * unit) <= high:
                return multiple
    return low


def _label(energy: float) -> str:
    plain = f"{energy:,.15g}"
    scientific = np.format_float_scientific(energy, 14, trim="-", exp_digits=1)
    return Formatter.fix_minus(plain if len(plain) <= len(scientific) + 6 else scientific)


def scale_temperature(ax: Axes, trace: Trace) -> None:
    """Give the axis to the temperatures at which the steps were spent, and a strip to descents."""
    is_finite = np.isfinite(trace.temperature)
    heat, steps = trace.temperature[is_finite], trace.steps[is_finite]
    if not len(heat) or heat.max() <= 100 * heat.min():
        return
    # The first stage's steps can't be told from those of calibration.
    lengths, is_warm = np.diff(steps, prepend=steps[0] - 1), heat > 0
    hot, cool = heat.max(), _quantile(heat[is_warm], lengths[is_warm], 0.25)
    floor = cool / max(10, (hot / cool) ** 0.4)
    if heat.min() >= floor:
        ax.set_yscale("log")
        return
    floor = 10.0 ** math.floor(math.log10(max(floor, heat[is_warm].min())))
    decades = max(math.log10(hot / floor), 0.3)
    ax.set_yscale("symlog", linthresh=floor, linscale=decades / 6)
    ax.set_ylim(-floor / 4, hot * 10 ** (decades / 20))
    ax.set_yticks([0, *floor * 10 ** np.arange(0, decades, math.ceil(decades / 4))])


def _quantile(values: Floats, weights: Floats, share: float) -> float:
    order = np.argsort(values)
    return values[order][np.searchsorted(np.cumsum(weights[order]), share * weights.sum())]


def scale_steps(ax: Axes, trace: Trace) -> None:
    """Magnify the pilots at the start of a run, which would otherwise be a sliver."""
    ax.set_xlabel("steps")
    if not (pilots := _steps_of_pilots(trace)):
        return
    zoom = _PILOTS_SHARE / (1 - _PILOTS_SHARE) * (trace.steps[-1] - pilots) / pilots

    def forward(steps: Floats) -> Floats:
        return steps + (zoom - 1) * np.minimum(steps, pilots)

    def inverse(place: Floats) -> Floats:
        return place - (1 - 1 / zoom) * np.minimum(place, zoom * pilots)

    ax.set_xscale("function", functions=(forward, inverse))
    ax.axvspan(0, pilots, color="0.95", linewidth=0, zorder=0)
    ax.set_xlabel(f"steps (the first {pilots:,} are shaded and magnified)")


def _steps_of_pilots(trace: Trace) -> int:
    """Return where the first coolings end that are much shorter than the typical one.

    Only so many count as would fill well under their share of the axis.
    """
    reheats = trace.temperature[1:] > _REHEATING * trace.temperature[:-1]
    if not reheats.any():
        return 0
    bounds = np.array([trace.steps[0], *trace.steps[:-1][reheats], trace.steps[-1]])
    lengths = np.diff(bounds)
    is_short = lengths < _quantile(lengths, lengths, 0.5) / 4
    first = np.argmin(is_short & (bounds[1:] < 0.6 * _PILOTS_SHARE * bounds[-1]))
    return int(bounds[first]) if first else 0
