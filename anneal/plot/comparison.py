"""Pictures of a comparison of schedules. A schedule keeps its colour in all of them."""

from __future__ import annotations

import io
import textwrap
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from anneal.errors import InputError, look_up
from anneal.plot.figures import TrueTypeFigure

if TYPE_CHECKING:
    from anneal.bench import Budget, Cell, Comparison

# Okabe and Ito's colours, which stay apart for the colour-blind, with grey for their yellow.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
_DASHES = ("-", "--", ":", "-.")


def plot_comparison(
    comparison: Comparison, problem: str | None = None, budget: Budget | None = None
) -> Figure:
    """Return the curves and final values on one problem: the first, at its largest budget."""
    cells = _cells_of(comparison, problem)
    cells = [cell for cell in cells if cell.budget == (budget or cells[-1].budget)]
    if not cells:
        raise InputError(f"the comparison has no runs at {budget}")
    figure = _figure(comparison, cells, f"{cells[0].problem} at {cells[0].budget}", height=6.4)
    (best, final), (temperature, acceptance) = figure.subplots(2, 2)
    for ax, name in ((best, "best"), (temperature, "temperature"), (acceptance, "acceptance")):
        for cell in cells:
            curve = getattr(cell.curves, name)
            low, middle, high = np.where(np.isfinite(curve), curve, np.nan)
            style = _style(comparison, cell.schedule)
            ax.fill_between(
                cell.curves.fraction, low, high, color=style["color"], alpha=0.15, linewidth=0
            )
            ax.plot(cell.curves.fraction, middle, linewidth=1.3, **style)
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
    """Return each schedule's median and its interval against the budget."""
    cells = _cells_of(comparison, problem)
    figure = _figure(comparison, cells, f"{cells[0].problem} by budget", height=3.8)
    ax = figure.subplots()
    for schedule in dict.fromkeys(cell.schedule for cell in cells):
        points = np.array([(c.budget.amount, *c.median) for c in cells if c.schedule == schedule])
        budgets, middle, low, high = np.where(np.isfinite(points), points, np.nan).T
        style = _style(comparison, schedule)
        ax.fill_between(budgets, low, high, color=style["color"], alpha=0.15, linewidth=0)
        ax.plot(budgets, middle, marker="o", markersize=4, **style)
    amounts = sorted({cell.budget.amount for cell in cells})
    ax.set(xlim=(amounts[0] / 1.2, amounts[-1] * 1.2), xscale="log", xlabel=cells[0].budget.unit)
    ax.set_xticks(amounts, [f"{amount:,.12g}" for amount in amounts])
    ax.set_xticks([], minor=True)
    ax.set_ylabel(f"median {cells[0].subject.objective}", parse_math=False)
    return figure


def render(figure: Figure, kind: str) -> bytes:
    """Return a figure as "pdf" or "svg"."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        # A name in a script that the font lacks is still spelt out in the tables.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(file, format=kind)
    figure.set_layout_engine("none")  # The layout is settled, and takes as long as the drawing.
    return file.getvalue()


def _cells_of(comparison: Comparison, problem: str | None) -> list[Cell]:
    with_runs = {cell.problem: cell.problem for cell in comparison.cells}
    problem = look_up("problem", problem or next(iter(with_runs), None), with_runs)
    return [cell for cell in comparison.cells if cell.problem == problem]


def _style(comparison: Comparison, schedule: str) -> dict[str, Any]:
    turn, colour = divmod(list(comparison.schedules).index(schedule), len(_COLOURS))
    return {"color": _COLOURS[colour], "linestyle": _DASHES[turn % len(_DASHES)]}


def _figure(comparison: Comparison, cells: Sequence[Cell], title: str, height: float) -> Figure:
    names = list(dict.fromkeys(cell.schedule for cell in cells))
    labels = [textwrap.fill(name, 42, max_lines=2) for name in names]
    columns = min(len(names), 5, max(2, 110 // (8 + max(map(len, labels)))))
    figure = TrueTypeFigure((10, height + 0.25 * len(names) / columns), layout="constrained")
    figure.suptitle(textwrap.fill(title, 90, max_lines=2), parse_math=False)
    lines = [Line2D([], [], **_style(comparison, name)) for name in names]
    legend = figure.legend(
        lines, ["-"] * len(names), loc="outside lower center", ncols=columns, frameon=False
    )
    # Set afterwards, since a legend may drop a label that starts with an underscore.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False)
    return figure


def _plot_final_values(comparison: Comparison, cells: Sequence[Cell], ax: Axes) -> None:
    """Draw a dot for each feasible run, and a bar at the median."""
    for row, cell in enumerate(cells):
        values = cell.objectives[np.isfinite(cell.objectives)]
        heights = row + np.linspace(-0.3, 0.3, len(values) + 2)[1:-1]
        colour = _style(comparison, cell.schedule)["color"]
        ax.plot(values, heights, "o", markersize=3.5, markeredgewidth=0, alpha=0.6, color=colour)
        if np.isfinite(cell.median.value):
            ax.plot([cell.median.value] * 2, [row - 0.4, row + 0.4], color="black", linewidth=1.3)
    labels = [c.schedule if len(c.schedule) <= 22 else c.schedule[:21] + "…" for c in cells]
    ax.set_yticks(range(len(cells)), labels, parse_math=False)
    ax.set_ylim(len(cells) - 0.5, -0.5)
    ax.locator_params(axis="x", nbins=5)
    ax.set_xlabel(f"final best {cells[0].subject.objective}", parse_math=False)
