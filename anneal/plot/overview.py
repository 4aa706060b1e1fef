"""Small pictures of a whole comparison: one figure against the budget, the size or the problem."""

from __future__ import annotations

import collections
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from anneal.errors import InputError, look_up
from anneal.plot.contestants import (
    figure_with_legend,
    plot_with_band,
    scale_gaps,
    shortened,
    style_of,
    tick_each,
)
from anneal.statistics import Interval

if TYPE_CHECKING:
    from anneal.bench import Cell, Comparison

_TITLES = {
    "success": "Success",
    "gap": "Residual energy",
    "steps": "Time to solution in steps",
    "seconds": "Time to solution in seconds",
}
_MOST_PROBLEMS = 20

#: For each contestant, an estimate at each place on the x axis.
Lines = dict[str, dict[float, Interval]]


def overview(comparison: Comparison) -> Iterator[tuple[str, Figure]]:
    """Yield each picture that has something to show, with a name for its file."""
    axes = ["budget"] * (len(comparison.budgets) > 1)
    if len(set(comparison.sizes.values())) > 1:
        axes.append("size")
    elif 1 < len(comparison.problems) <= _MOST_PROBLEMS:
        axes.append("problem")
    for against in axes:
        for quantity in _TITLES:
            values = _values(lines := _lines(comparison, quantity, against))
            if any(values) or (values and quantity == "success"):
                yield f"{quantity}-by-{against}", _figure(comparison, quantity, against, lines)


def plot_overview(comparison: Comparison, quantity: str, against: str = "budget") -> Figure:
    """Return "success", "gap", or TTS₉₉ in "steps" or "seconds", by "budget", "size" or "problem".

    By size or problem, success and gap are at the verdict's budget, and TTS₉₉ at the best one.
    """
    look_up("quantity", quantity, _TITLES)
    look_up("axis", against, dict.fromkeys(("budget", "size", "problem")))
    if not _values(lines := _lines(comparison, quantity, against)):
        raise InputError(f"the comparison has nothing to show of {quantity} by {against}")
    return _figure(comparison, quantity, against, lines)


def _figure(comparison: Comparison, quantity: str, against: str, lines: Lines) -> Figure:
    assert comparison.verdict is not None  # Lines come from runs.
    title, is_time = _TITLES[quantity], quantity in ("steps", "seconds")
    if against != "budget":
        is_chosen = is_time and len(comparison.budgets) > 1
        title += ", at the best length" if is_chosen else f", at {comparison.verdict.budget}"
    figure = figure_with_legend(comparison, lines, title, 5.2, 3.3 + 0.5 * (against == "problem"))
    ax = figure.subplots()
    for turn, (name, line) in enumerate(lines.items()):
        x, style = np.array(sorted(line)), style_of(comparison, name)
        estimates = np.array([line[place] for place in x])
        if against == "problem":  # They have no order, so no line joins them.
            _plot_points(ax, x + 0.7 * ((turn + 0.5) / len(lines) - 0.5), estimates, style["color"])
        else:
            plot_with_band(ax, x, estimates, **style)
            _plot_points(ax, x, estimates, style["color"])
    if against == "problem":
        names = [shortened(name, 16) for name in comparison.problems]
        ax.set_xticks(range(len(names)), names, parse_math=False, rotation=30, ha="right")
        ax.set_xlim(-0.5, len(names) - 0.5)
    else:
        label = "size" if against == "size" else f"{comparison.budgets[0].unit} a run"
        tick_each(ax, (x for line in lines.values() for x in line), label)
    if against == "size" and is_time:
        _plot_fits(comparison, quantity, ax)
    _scale(comparison, quantity, _values(lines), ax)
    return figure


def _lines(comparison: Comparison, quantity: str, against: str) -> Lines:
    is_time = quantity in ("steps", "seconds")
    if against == "size" and is_time:
        studies = comparison.growth(quantity)
        return {g.contestant: {point.size: point.time for point in g.points} for g in studies}
    order = {name: float(n) for n, name in enumerate(comparison.problems)}
    places = comparison.sizes if against == "size" else order
    found: dict[str, dict[float, list[Interval]]] = collections.defaultdict(dict)
    for cell in comparison.cells:
        place = cell.budget.amount if against == "budget" else places.get(cell.problem)
        is_shown = against == "budget" or is_time or _is_in_verdict(comparison, cell)
        estimate = cell.time_to_solution(quantity) if is_time else getattr(cell, quantity)
        if is_time and not cell.finished:
            estimate = Interval(math.inf, 0, math.inf)
        if is_shown and place is not None and estimate is not None:
            found[cell.schedule].setdefault(place, []).append(estimate)
    return {
        name: {
            place: min(each) if is_time and against == "problem" else _pooled(each, quantity)
            for place, each in line.items()
        }
        for name, line in found.items()
    }


def _is_in_verdict(comparison: Comparison, cell: Cell) -> bool:
    return comparison.verdict is not None and cell.budget == comparison.verdict.budget


def _pooled(estimates: Sequence[Interval], quantity: str) -> Interval:
    """Return one problem's own interval, or the middle of several, which has none."""
    if len(estimates) == 1:
        return estimates[0]
    middle = np.mean if quantity == "success" else np.median
    return Interval(float(middle([estimate.value for estimate in estimates])), math.nan, math.nan)


def _values(lines: Lines) -> list[float]:
    return [e.value for line in lines.values() for e in line.values() if math.isfinite(e.value)]


def _plot_points(ax: Axes, x: np.ndarray, estimates: np.ndarray, colour: str) -> None:
    middle, low, high = np.where(np.isfinite(estimates), estimates, np.nan).T
    ax.vlines(x, low, high, color=colour, alpha=0.5, linewidth=1)
    ax.plot(x, middle, "o", markersize=4, color=colour)


def _plot_fits(comparison: Comparison, unit: str, ax: Axes) -> None:
    for growth in comparison.growth(unit):
        if growth.law:
            fitted = [point.size for point in growth.points if point.time.high < math.inf]
            sizes = np.geomspace(fitted[0], fitted[-1])
            colour = style_of(comparison, growth.contestant)["color"]
            ax.plot(sizes, growth.at(sizes), ":", linewidth=1, color=colour)
            ax.set_xlabel("size (dotted: the closer fit)")


def _scale(comparison: Comparison, quantity: str, values: list[float], ax: Axes) -> None:
    ax.grid(axis="y", color="0.92")
    ax.set_axisbelow(True)
    if quantity == "success":
        ax.set(ylim=(-0.03, 1.03), ylabel="runs that succeed")
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    elif quantity == "gap":
        scale_gaps(ax, values)
        if all(cell.subject.reference for cell in comparison.cells):
            ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    else:
        ax.set(yscale="log", ylabel=f"TTS99 in {quantity}")
