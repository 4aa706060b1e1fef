"""One plot each: an observable by temperature or by field, and the correlation function."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps

from anneal.errors import InputError, look_up
from anneal.kernels import Floats
from anneal.plot.figures import add_legend
from problems.ising.lab import exact
from problems.ising.lab.model import own_order_parameter
from problems.ising.lab.scaling.transition import SYMBOLS
from problems.ising.lab.scanning.points import Point

if TYPE_CHECKING:
    from problems.ising.lab.scanning.result import Scan

LABELS = {
    "energy": "Energy per site $e$",
    "magnetization": r"Magnetisation $\langle|m|\rangle$",
    "signed_magnetization": r"Magnetisation $\langle m\rangle$",
    "staggered_magnetization": r"Staggered magnetisation $\langle|m_s|\rangle$",
    "order_parameter": r"Order parameter $\langle|m|\rangle$",
    "overlap": r"Overlap $\langle|q|\rangle$",
    "specific_heat": "Specific heat $c$",
    "susceptibility": r"Susceptibility $\chi$",
    "staggered_susceptibility": r"Staggered susceptibility $\chi_s$",
    "glass_susceptibility": r"Glass susceptibility $N\langle q^2\rangle$",
    "binder": "Binder cumulant $U$",
    "correlation_length": r"Correlation length $\xi$",
    "correlation_ratio": r"Correlation ratio $\xi/L$",
    "autocorrelation_time": r"Autocorrelation time $\tau$ (sweeps)",
}
_MARKERS = "osD^v<>p"


def plot_observable(scan: Scan, name: str, ax: Any) -> None:
    """Draw points with their errors. Lines are exact where that is known, or else reweighted."""
    _label_observable(scan, name, ax)
    grid, keys = scan.grid, {}
    for size, points, style in by_size(scan):
        points = [point for point in points if name in point]
        draw_points(ax, [p.temperature for p in points], [p[name] for p in points], points, style)
        if name in (known := scan.exact[size]):
            ax.plot(grid, known[name], color=style["color"], lw=1)
            keys["exact, finite size"] = "-"
        elif size in scan.curves and name in (found := scan.curves[size].samples(grid)):
            ax.plot(grid, found[name][0], color=style["color"], lw=1, ls="--")
            keys["interpolated" if points[0].order == "overlap" else "reweighted"] = "--"
    for label, line in keys.items():
        ax.plot([], [], color="0.4", lw=1, ls=line, label=label)
    if not all(point.equilibrated for point in scan.points):
        ax.plot([], [], "x", color="red", label="not equilibrated")
    _draw_infinite(scan, name, grid, ax)
    if critical := scan.critical_temperature:
        label = f"$T_c$ = {critical}" if name in SYMBOLS else ""
        ax.axvline(critical.value, color="0.6", lw=0.8, ls=":", zorder=0, label=label)
    if name in ("correlation_length", "autocorrelation_time") and ax.dataLim.ymax > 0:
        ax.set_yscale("log")
    ax.set_xlabel("Temperature $T$")
    add_legend(ax, fontsize="x-small")


def plot_against_field(scan: Scan, name: str, ax: Any) -> None:
    """Draw an observable of the largest size, at up to seven temperatures."""
    if not scan.fields:
        raise InputError("this scan is not over the field; give scan some fields")
    _label_observable(scan, name, ax)
    largest = [point for point in scan.points if point.size == scan.sizes[-1] and name in point]
    for temperature, style in _by_temperature(sorted({point.temperature for point in largest})):
        points = [point for point in largest if point.temperature == temperature]
        fields, measured = [point.field for point in points], [point[name] for point in points]
        draw_points(ax, fields, measured, points, style | {"marker": "o"})
        ax.plot(fields, [value for value, _ in measured], color=style["color"], lw=0.8)
    ax.set_xlabel(f"Field $h$, for {_size_label(scan.points[-1])}")
    add_legend(ax)


def plot_correlation(scan: Scan, ax: Any) -> None:
    """Draw the correlation function of the largest size, at up to seven temperatures."""
    if not scan.points[-1].correlation:
        raise InputError("only a lattice of spins has a correlation function")
    for temperature, style in _by_temperature([p.temperature for p in _largest(scan)]):
        point = scan.point(scan.sizes[-1], temperature)
        distances, values, errors = np.array(point.correlation)
        errors = np.nan_to_num(errors, posinf=0)
        ax.errorbar(distances, values, errors, fmt="o-", ms=3, lw=0.8, **style)
    ax.set(xlabel="Distance $r$", ylabel=f"Correlation $G(r)$ for $L$ = {scan.sizes[-1]}")
    ax.locator_params(axis="x", integer=True)
    add_legend(ax)


def spread_out(scan: Scan, count: int) -> list[Point]:
    """Return up to `count` points of the largest size, from the coldest to the hottest."""
    return _evenly(_largest(scan), count)


def _largest(scan: Scan) -> list[Point]:
    if len(scan.fields) > 1:
        raise InputError("the scan has several fields; choose one with scan.at_field(h)")
    return [point for point in scan.points if point.size == scan.sizes[-1]]


def _evenly(items: list[Any], count: int) -> list[Any]:
    return [items[i] for i in np.unique(np.linspace(0, len(items) - 1, count).round().astype(int))]


def _by_temperature(temperatures: list[float]) -> Iterator[tuple[float, dict[str, Any]]]:
    chosen = _evenly(temperatures, 7)
    for one, shade in zip(chosen, np.linspace(0, 0.85, len(chosen)), strict=True):
        yield one, {"color": colormaps["plasma"](shade), "label": f"$T$ = {one:.4g}"}


def _label_observable(scan: Scan, name: str, ax: Any) -> None:
    look_up("observable", name, {key: key for point in scan.points for key in point})
    ax.set_ylabel(LABELS.get(name, name), parse_math=name in LABELS)


def _size_label(point: Point) -> str:
    return f"${'N' if point.size == point.sites else 'L'}$ = {point.size}"


def by_size(scan: Scan) -> Iterator[tuple[int, list[Point], dict[str, Any]]]:
    shades = np.linspace(0.75, 0.05, len(scan.sizes))
    for index, (size, shade) in enumerate(zip(scan.sizes, shades, strict=True)):
        points = [point for point in scan.points if point.size == size]
        style = {"color": colormaps["viridis"](shade), "marker": _MARKERS[index % len(_MARKERS)]}
        yield size, points, style | {"label": _size_label(points[0])}


def draw_points(ax: Any, x: Any, measured: Any, points: list[Point], style: Any) -> None:
    values, errors = np.reshape(measured, (-1, 2)).T
    errors = np.nan_to_num(errors, posinf=0)
    ax.errorbar(x, values, errors, ls="none", ms=3.5, capsize=2, elinewidth=0.8, **style)
    doubted = [index for index, point in enumerate(points) if not point.equilibrated]
    ax.plot(np.array(x)[doubted], values[doubted], "x", color="red", ms=9)


def _draw_infinite(scan: Scan, name: str, grid: Floats, ax: Any) -> None:
    model = scan.models.get(scan.sizes[-1])
    if len(grid) == 1 or own_order_parameter(model):
        return
    grid = np.linspace(grid[0], grid[-1], 2001)
    if known := exact.known_in_the_limit(model, grid):
        known[str(scan.points[-1].order)] = known.pop("magnetization")
    if name in known:
        top = ax.get_ylim()[1]
        ax.plot(grid, known[name], color="black", lw=0.8, label=r"exact, $L = \infty$", zorder=1)
        if name == "specific_heat":  # It has no peak to show.
            ax.set_ylim(top=1.15 * top)
