"""The plots of a scan over the field."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps

from anneal.errors import InputError, look_up
from anneal.plot.figures import TrueTypeFigure
from anneal.storage import replacing
from problems.ising.lab.plot import panels

if TYPE_CHECKING:
    from problems.ising.lab.scanning.result import Scan

_MOST_TEMPERATURES = 7


def plot_against_field(scan: Scan, name: str, ax: Any) -> None:
    """Draw an observable of the largest size, at up to seven temperatures."""
    if not scan.fields:
        raise InputError("this scan is not over the field; give scan some fields")
    look_up("observable", name, {key: key for point in scan.points for key in point})
    largest = [point for point in scan.points if point.size == scan.sizes[-1] and name in point]
    temperatures = np.unique([point.temperature for point in largest])
    count = min(len(temperatures), _MOST_TEMPERATURES)
    chosen = temperatures[np.linspace(0, len(temperatures) - 1, count).round().astype(int)]
    for temperature, shade in zip(chosen, np.linspace(0, 0.85, count), strict=True):
        points = [point for point in largest if point.temperature == temperature]
        fields, values = [point.field for point in points], [point[name] for point in points]
        style = {"color": colormaps["plasma"](shade), "marker": "o"}
        panels.draw_points(
            ax, fields, values, points, style | {"label": f"$T$ = {temperature:.4g}"}
        )
        ax.plot(fields, [value for value, _ in values], color=style["color"], lw=0.8)
    ax.set_xlabel("Field $h$")
    ax.set_ylabel(panels.LABELS.get(name, name), parse_math=name in panels.LABELS)
    ax.legend(frameon=False, fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5))


def save_figures(scan: Scan, folder: Path) -> None:
    for name in panels.LABELS:
        if name in scan.points[-1]:
            figure = TrueTypeFigure((5.6, 3.7), layout="constrained")
            plot_against_field(scan, name, figure.add_subplot())
            with replacing(folder / f"{name}.pdf") as scratch:
                figure.savefig(scratch)
