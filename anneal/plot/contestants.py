"""How contestants look. Each keeps its colour in all of a comparison's pictures."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import SymmetricalLogLocator
from numpy.typing import ArrayLike

from anneal.plot.figures import TrueTypeFigure

if TYPE_CHECKING:
    from anneal.bench import Comparison

# Okabe and Ito's colours, which stay apart for the colour-blind, with grey for their yellow.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
_DASHES = ("-", "--", ":", "-.")
_LETTERS_AN_INCH = 11


def style_of(comparison: Comparison, contestant: str) -> dict[str, Any]:
    turn, colour = divmod(list(comparison.schedules).index(contestant), len(_COLOURS))
    return {"color": _COLOURS[colour], "linestyle": _DASHES[turn % len(_DASHES)]}


def figure_with_legend(
    comparison: Comparison, contestants: Iterable[str], title: str, width: float, height: float
) -> Figure:
    names, letters = list(dict.fromkeys(contestants)), int(_LETTERS_AN_INCH * width)
    labels = [textwrap.fill(name, 42, max_lines=2) for name in names]
    longest = min(42, max(map(len, labels)))
    columns = min(len(names), 5, max(1, letters // (7 + longest)))
    figure = TrueTypeFigure((width, height + 0.25 * len(names) / columns), layout="constrained")
    figure.suptitle(textwrap.fill(title, int(0.9 * letters), max_lines=2), parse_math=False)
    lines = [Line2D([], [], **style_of(comparison, name)) for name in names]
    legend = figure.legend(
        lines, ["-"] * len(names), loc="outside lower center", ncols=columns, frameon=False
    )
    # Set afterwards, since a legend may drop a label that starts with an underscore.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False)
    return figure


def plot_with_band(ax: Axes, x: ArrayLike, estimates: ArrayLike, **style: Any) -> None:
    """Draw rows of (value, low, high) as a line in a band. What is not finite leaves a gap."""
    middle, low, high = np.where(np.isfinite(estimates), estimates, np.nan).T
    ax.fill_between(x, low, high, color=style["color"], alpha=0.15, linewidth=0)
    ax.plot(x, middle, **style)


def tick_each(ax: Axes, values: Iterable[float], label: str) -> None:
    """Give the x axis a logarithmic scale, with ticks at the values that were tried."""
    values = sorted(set(values))
    ax.set(xlim=(values[0] / 1.2, values[-1] * 1.2), xscale="log", xlabel=label)
    least, ticks = (values[-1] / values[0]) ** 0.13, values[:1]
    for value in values[1:]:
        ticks += [value] * (value >= least * ticks[-1])
    ax.set_xticks(ticks, [f"{tick:,.12g}" if tick < 1e6 else f"{tick:.3g}" for tick in ticks])
    ax.set_xticks([], minor=True)


def scale_gaps(ax: Axes, gaps: Iterable[float]) -> None:
    """Make the y axis logarithmic if the gaps need it, but linear near 0, which some may reach."""
    sizes = [abs(gap) for gap in gaps if gap]
    if sizes and max(sizes) > 20 * min(sizes):
        least = max(min(sizes), 1e-6 * max(sizes))
        floor = 10 ** math.floor(math.log10(least))
        ax.set_yscale("symlog", linthresh=floor, linscale=0.5)
        if max(sizes) < 1000 * least:
            ax.yaxis.set_major_locator(SymmetricalLogLocator(subs=(1, 3), linthresh=floor, base=10))
            ax.yaxis.set_major_formatter("{x:g}")
        ax.autoscale_view()
    ax.set_ylabel("median gap to the best")


def shortened(name: str, letters: int = 22) -> str:
    return name if len(name) <= letters else name[: letters - 1] + "…"
