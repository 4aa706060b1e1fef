"""P(E), P(m) and P(q)."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps

from anneal.errors import InputError
from anneal.plot.figures import add_legend
from problems.ising.lab.distributions.distribution import Distribution, distribution_of, names_in
from problems.ising.lab.plot.panels import spread_out
from problems.ising.lab.scanning.points import Point

if TYPE_CHECKING:
    from problems.ising.lab.scanning.result import Scan

_AXES = {
    "energy": ("Energy per site", "e"),
    "magnetization": ("Magnetisation", "m"),
    "staggered_magnetization": ("Staggered magnetisation", "m_s"),
    "order_parameter": ("Order parameter", "m"),
    "overlap": ("Overlap", "q"),
}
_SYMBOLS = {"size": "L", "temperature": "T", "field": "h"}
#: On a linear axis, a curve that is lower than another by this factor could not be read.
_MOST_CONTRAST = 15


def plot_distribution(
    source: Scan | Point | Iterable[Point], name: str, ax: Any, *, bins: int | None = None
) -> None:
    """Draw a distribution with its errors, at some points or over a scan's largest size."""
    points = _points_of(source)
    found = [point.distribution(name, bins) for point in points]
    if len({one.is_absolute for one in found}) > 1:
        found = [distribution_of(point.records, name, bins, absolute=True) for point in points]
    steps = list(map(_step, found))
    # Probabilities on unlike grids can be compared only as densities.
    is_density = any(one.width for one in found) or len({point.size for point in points}) > 1
    tops = []
    for index, (point, one, step) in enumerate(zip(points, found, steps, strict=True)):
        unit = step if is_density else 1
        rows = one.values, one.probabilities / unit, np.nan_to_num(one.errors, posinf=0) / unit
        x, y, error = np.insert(rows, np.flatnonzero(np.diff(rows[0]) > 2.5 * step) + 1, np.nan, 1)
        colour = colormaps["plasma"](0.85 * index / max(len(points) - 1, 1))
        size = 3 if len(x) < 60 else 1.2
        ax.plot(x, y, "o-", ms=size, lw=0.8, color=colour, label=_label(point, points))
        ax.fill_between(x, y - error, y + error, color=colour, alpha=0.25, lw=0)
        tops.append(rows[1].max())
    if name == "energy" or max(tops) > _MOST_CONTRAST * min(tops):
        ax.set_yscale("log")
        ax.set_ylim(min(tops) / 1000, 2 * max(tops))
    else:
        ax.set_ylim(bottom=0)
    words, symbol = _AXES[name]
    symbol = f"|{symbol}|" if found[0].is_absolute else symbol
    ax.set_xlabel(f"{words} ${symbol}$")
    ax.set_ylabel(f"Probability{' density' * is_density} $P({symbol})$")
    add_legend(ax, title=_describe(points[0], _shared(points)) or None, title_fontsize="small")


def distribution_panels(scan: Scan) -> dict[str, Callable[[Any], None]]:
    """Return a plot of each distribution that a scan has, by the name of its file."""
    names = names_in([record for point in _points_of(scan) for record in point.records])
    return {f"distribution_{n}": functools.partial(plot_distribution, scan, n) for n in names}


def _points_of(source: Any) -> list[Point]:
    if hasattr(source, "points"):
        shown = {id(point) for point in spread_out(source, 5)}
        largest = [point for point in source.points if point.size == source.sizes[-1]]
        if peaked := [point for point in largest if point.has_two_peaks]:
            shown.add(id(peaked[len(peaked) // 2]))
        return [point for point in largest if id(point) in shown]
    points = list(source) if isinstance(source, Iterable) else []
    points = [source] if isinstance(source, Point) else points
    if not points or not all(isinstance(point, Point) for point in points):
        raise InputError("plot_distribution takes a scan, a point, or a list of one or more points")
    return points


def _step(distribution: Distribution) -> float:
    gaps = np.diff(distribution.values)
    return distribution.width or (float(np.quantile(gaps, 0.25)) if len(gaps) else 1.0)


def _shared(points: list[Point]) -> list[str]:
    """Return what the points have in common, for the title of the legend."""
    alike = [key for key in points[0].place if len({p.place.get(key) for p in points}) == 1]
    return [key for key in alike if key != "temperature" or len(alike) < len(points[0].place)]


def _label(point: Point, points: list[Point]) -> str:
    own = [key for key in point.place if key not in _shared(points)]
    label = _describe(point, own)
    if len(point.records) == 1 and sum(other.place == point.place for other in points) > 1:
        label += f", realization {point.records[0]['realization']}"
    return label + ", not equilibrated" * (not point.equilibrated)


def _describe(point: Point, keys: list[str]) -> str:
    symbols = _SYMBOLS | ({"size": "N"} if point.size == point.sites else {})
    return ", ".join(f"${symbols[key]}$ = {point.place[key]:.6g}" for key in keys)
