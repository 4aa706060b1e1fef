"""Pictures of the contestants on one problem of a comparison."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from anneal.errors import InputError, look_up
from anneal.plot.contestants import (
    figure_with_legend,
    plot_with_band,
    shortened,
    style_of,
    tick_each,
)

if TYPE_CHECKING:
    from anneal.bench import Budget, Cell, Comparison


def plot_comparison(
    comparison: Comparison, problem: str | None = None, budget: Budget | None = None
) -> Figure:
    """Return the curves and final values on one problem: the first, at its largest budget."""
    cells = _cells_of(comparison, problem)
    cells = [cell for cell in cells if cell.budget == (budget or cells[-1].budget)]
    if not cells:
        raise InputError(f"the comparison has no runs at {budget}")
    title = f"{cells[0].problem} at {cells[0].budget}"
    figure = figure_with_legend(comparison, (cell.schedule for cell in cells), title, 10, 6.4)
    (best, final), (temperature, acceptance) = figure.subplots(2, 2)
    for ax, name in ((best, "best"), (temperature, "temperature"), (acceptance, "acceptance")):
        for cell in cells:
            curve, style = getattr(cell.curves, name), style_of(comparison, cell.schedule)
            plot_with_band(ax, cell.curves.fraction, curve[[1, 0, 2]].T, linewidth=1.3, **style)
        ax.set(xlabel="share of the budget", ylabel=name, xlim=(0, 1))
    if any(0 < t < np.inf for cell in cells for t in cell.curves.temperature[1]):
        temperature.set_yscale("log", nonpositive="mask")
    acceptance.set_ylim(0, None)
    best.set_ylabel(f"best {cells[0].subject.objective} so far", parse_math=False)
    _plot_final_values(comparison, cells, final)
    if (known := cells[0].subject.best_known) is not None:
        best.axhline(known, color="0.4", linewidth=0.8, linestyle=":")
        final.axvline(known, color="0.4", linewidth=0.8, linestyle=":")
    return figure


def plot_budgets(comparison: Comparison, problem: str | None = None) -> Figure:
    """Return each contestant's median and its interval against the budget."""
    cells = _cells_of(comparison, problem)
    names = dict.fromkeys(cell.schedule for cell in cells)
    figure = figure_with_legend(comparison, names, f"{cells[0].problem} by budget", 10, 3.8)
    ax = figure.subplots()
    for name in names:
        points = np.array([(c.budget.amount, *c.median) for c in cells if c.schedule == name])
        style = style_of(comparison, name)
        plot_with_band(ax, points[:, 0], points[:, 1:], marker="o", markersize=4, **style)
    tick_each(ax, (cell.budget.amount for cell in cells), cells[0].budget.unit)
    ax.set_ylabel(f"median {cells[0].subject.objective}", parse_math=False)
    return figure


def _cells_of(comparison: Comparison, problem: str | None) -> list[Cell]:
    with_runs = {cell.problem: cell.problem for cell in comparison.cells}
    problem = look_up("problem", problem or next(iter(with_runs), None), with_runs)
    return [cell for cell in comparison.cells if cell.problem == problem]


def _plot_final_values(comparison: Comparison, cells: Sequence[Cell], ax: Axes) -> None:
    """Draw a dot for each feasible run, and a bar at the median."""
    for row, cell in enumerate(cells):
        values = cell.objectives[np.isfinite(cell.objectives)]
        heights = row + np.linspace(-0.3, 0.3, len(values) + 2)[1:-1]
        colour = style_of(comparison, cell.schedule)["color"]
        ax.plot(values, heights, "o", markersize=3.5, markeredgewidth=0, alpha=0.6, color=colour)
        if np.isfinite(cell.median.value):
            ax.plot([cell.median.value] * 2, [row - 0.4, row + 0.4], color="black", linewidth=1.3)
    labels = [shortened(cell.schedule) for cell in cells]
    ax.set_yticks(range(len(cells)), labels, parse_math=False)
    ax.set_ylim(len(cells) - 0.5, -0.5)
    ax.locator_params(axis="x", nbins=5)
    ax.set_xlabel(f"final best {cells[0].subject.objective}", parse_math=False)
