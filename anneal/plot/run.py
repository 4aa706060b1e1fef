"""Pictures of a run: its cooling trace, and the solution beside it."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from anneal.drivers.solve import Result, Trace
from anneal.errors import InputError
from anneal.files import replacing
from anneal.plot.figures import TrueTypeFigure
from anneal.plot.scales import scale_energy, scale_steps, scale_temperature

#: About so many small letters fit across a panel.
_LEGEND_LETTERS = 80


def plot_energy(trace: Trace, ax: Axes) -> None:
    """Draw the mean energy, its spread and the best so far against the steps."""
    _plot_mean(trace, ax)
    _plot_best(trace, ax)
    scale_energy(ax, trace.energy, trace.best)
    scale_steps(ax, trace)
    ax.set_ylabel("energy")
    # Above the panel, since restarts leave no corner of it free.
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderaxespad=0)


def _plot_mean(trace: Trace, ax: Axes) -> None:
    with np.errstate(invalid="ignore"):  # Infinite energies leave a gap.
        low, high = trace.energy - trace.spread, trace.energy + trace.spread
    ax.fill_between(trace.steps, low, high, alpha=0.25, linewidth=0)
    ax.plot(trace.steps, trace.energy, label="mean")


def _plot_best(trace: Trace, ax: Axes) -> None:
    ax.plot(trace.steps, trace.best, color="C1", label="best", drawstyle="steps-post")


def plot_temperature(trace: Trace, ax: Axes) -> None:
    ax.plot(trace.steps, trace.temperature, color="C3")
    scale_temperature(ax, trace)
    scale_steps(ax, trace)
    ax.set_ylabel("temperature")


def plot_acceptance(trace: Trace, ax: Axes) -> None:
    """Draw the share of proposals accepted, for each kind of move."""
    for number, (name, rates) in enumerate(trace.acceptance_by_move.items()):
        dashes = ("-", "--", ":", "-.")[number // 10 % 4]  # The colours repeat after ten.
        ax.plot(trace.steps, rates, label=name, linestyle=dashes)
    ax.axhline(0, color="0.85", linewidth=0.6, zorder=0)
    scale_steps(ax, trace)
    ax.set_ylabel("acceptance")
    if len(trace.acceptance_by_move) > 1:
        # Above the panel, since the curves may be anywhere in it.
        columns = max(1, min(4, _LEGEND_LETTERS // (6 + max(map(len, trace.acceptance_by_move)))))
        legend = ax.legend(
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            ncols=columns,
            frameon=False,
            fontsize="small",
            borderaxespad=0,
        )
        for text in legend.get_texts():
            text.set_parse_math(False)


def plot_run(result: Result, title: str | None = None) -> Figure:
    """Return a figure of the best state, if the problem has a `plot` method, and the trace."""
    draw_state = getattr(result.problem, "plot", None)
    top = "best" if result.problem.is_series else "energy"
    panels = (top, "energy", "temperature", "acceptance")
    rows: Any = [["state", name] if draw_state else [name] for name in panels]
    if draw_state and not len(result.trace):  # It was solved before any stage began.
        rows = [["state"]]
    height = 6 + 0.06 * len(result.trace.acceptance_by_move)  # Their legend takes room.
    figure = TrueTypeFigure((12 if len(rows[0]) > 1 else 6.5, height), layout="constrained")
    axes = figure.subplot_mosaic(rows)
    if draw_state:
        draw_state(result.best_state, axes.pop("state"))
    if axes:
        _plot_trace(result.trace, axes)
    if title:
        figure.suptitle(title, parse_math=False)
    return figure


def _plot_trace(trace: Trace, axes: dict[Any, Axes]) -> None:
    if "best" in axes:  # The parts of a series have an energy of their own, in other units.
        _plot_best(trace, axes["best"])
        _plot_mean(trace, axes["energy"])
        scale_energy(axes["best"], trace.best)
        scale_energy(axes["energy"], trace.energy)
        scale_steps(axes["best"], trace)
        scale_steps(axes["energy"], trace)
        axes["best"].set_ylabel("best energy")
        axes["energy"].set_ylabel("part's energy")
    else:
        plot_energy(trace, axes["energy"])
    plot_temperature(trace, axes["temperature"])
    plot_acceptance(trace, bottom := axes.pop("acceptance"))
    for ax in axes.values():
        ax.sharex(bottom)
        ax.set_xlabel("")
        ax.tick_params(labelbottom=False)
        ax.xaxis.offsetText.set_visible(False)


def require_picture_format(path: str | os.PathLike[str]) -> None:
    # PGF would need LaTeX.
    known = sorted(FigureCanvasBase.get_supported_filetypes().keys() - {"pgf"})
    if Path(path).suffix.lower().lstrip(".") not in known:
        raise InputError(f"{path}: a picture's name must end in one of .{', .'.join(known)}")


def save_run(result: Result, path: str | os.PathLike[str], title: str | None = None) -> None:
    """Write `plot_run` to a file, in the format that its extension names."""
    require_picture_format(path)
    with replacing(path) as scratch:
        plot_run(result, title).savefig(scratch, dpi=130)
