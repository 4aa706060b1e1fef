"""The figures that a scan's folder holds."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from matplotlib.figure import Figure

from anneal.plot.figures import TrueTypeFigure
from anneal.storage import replacing
from problems.ising.lab.plot import panels
from problems.ising.lab.plot.critical import plot_collapse, plot_fit
from problems.ising.lab.plot.distributions import distribution_panels
from problems.ising.lab.plot.spins import draw_face

if TYPE_CHECKING:
    from problems.ising.lab.scanning.result import Scan

_SUSCEPTIBILITIES = ("glass_susceptibility", "staggered_susceptibility", "susceptibility")
#: The figures that more points, or a second field, may do away with.
_PASSING = {"collapse.pdf", "fit.pdf", "correlation.pdf", "snapshots.png"}
_PASSING |= {f"distribution_{name}.pdf" for name in panels.LABELS}


def _panels(scan: Scan) -> dict[str, Callable[[Any], None]]:
    """Return the built-in plots that apply, with those of the summary first."""
    point = scan.points[-1]
    susceptibility = next((name for name in _SUSCEPTIBILITIES if name in point), "")
    ratio = scan.transition.observable if scan.transition else "binder"
    names = ["energy", str(point.order), ratio, "specific_heat", susceptibility]
    names += ["collapse", "correlation_length", "autocorrelation_time", *panels.LABELS]
    if len(scan.fields) > 1:
        names = [name for name in ("signed_magnetization", *names) if name in point]
        return {name: functools.partial(panels.plot_against_field, scan, name) for name in names}
    drawn: dict[str, Callable[[Any], None]] = {}
    for name in names:
        if name in point:
            drawn[name] = functools.partial(panels.plot_observable, scan, name)
        elif name == "collapse" and scan.transition and math.isfinite(scan.exponents["nu"].value):
            drawn[name] = functools.partial(plot_collapse, scan)
    if scan.transition:
        drawn["fit"] = functools.partial(plot_fit, scan)
    if point.correlation:
        drawn["correlation"] = functools.partial(panels.plot_correlation, scan)
    return drawn


def summary_figure(scan: Scan) -> Figure:
    """Return up to six plots on one page."""
    chosen = list(_panels(scan).values())[:6]
    rows = math.ceil(len(chosen) / 3)
    figure = TrueTypeFigure((12, 3.5 * rows + 0.2), layout="constrained")
    for index, draw in enumerate(chosen, 1):
        draw(figure.add_subplot(rows, 3, index))
    figure.suptitle(scan.title, parse_math=False)
    return figure


def _snapshots(scan: Scan) -> Figure:
    points = panels.spread_out(scan, 5)
    figure = TrueTypeFigure((2.4 * len(points), 2.8), layout="constrained")
    for index, point in enumerate(points, 1):
        ax = figure.add_subplot(1, len(points), index, title=f"$T$ = {point.temperature:.4g}")
        draw_face(scan.models.get(point.size), point.records[0]["snapshot"], ax)
    return figure


def save_figures(scan: Scan, folder: Path) -> None:
    figures: dict[str, Figure] = {"summary.png": summary_figure(scan)}
    drawn = _panels(scan)
    if len(scan.fields) <= 1:
        drawn |= distribution_panels(scan)
        if "snapshot" in scan.points[-1].records[0]:
            figures["snapshots.png"] = _snapshots(scan)
    for name, draw in drawn.items():
        figures[f"{name}.pdf"] = TrueTypeFigure((5, 3.7), layout="constrained")
        draw(figures[f"{name}.pdf"].add_subplot())
    for name in _PASSING - figures.keys():
        (folder / name).unlink(missing_ok=True)
    for name, figure in figures.items():
        with replacing(folder / name) as scratch:
            figure.savefig(scratch, dpi=130)
