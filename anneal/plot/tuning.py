"""Pictures of a tuning."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from anneal.bench.racing.contestants import shown
from anneal.bench.racing.design import numbered
from anneal.bench.tuning.ranges import ChoiceRange
from anneal.errors import look_up
from anneal.plot.contestants import scale_gaps, shortened
from anneal.plot.figures import TrueTypeFigure

if TYPE_CHECKING:
    from anneal.bench import Tuning


def plot_parameter(tuning: Tuning, name: str) -> Figure:
    """Return each trial's gap against one parameter. A dot's area shows its runs."""
    values = look_up("parameter", name, tuning.ranges)
    figure = TrueTypeFigure((5.2, 3.5), layout="constrained")
    figure.suptitle(f"The result against {shortened(name)}", parse_math=False)
    ax, tried = figure.subplots(), [each.parameters[name] for each in tuning.trials]
    if isinstance(values, ChoiceRange):
        tried = [values.number_of(choice) for choice in tried]
        labels = numbered(shortened(shown(choice), 16) for choice in values.choices)
        ax.set_xticks(range(len(labels)), labels, parse_math=False, rotation=30, ha="right")
        ax.set_xlim(-0.5, len(labels) - 0.5)
    else:
        ax.set_xscale("log" if values.is_log else "linear")
        ax.update_datalim([(values.low, 0), (values.high, 0)], updatey=False)
    gaps, runs = np.array([(each.gap, each.runs) for each in tuning.trials]).T
    gaps[~np.isfinite(gaps)] = np.nan
    ax.scatter(tried, gaps, 2.5 * runs, "#0072b2", alpha=0.55, linewidths=0)
    ax.plot(tried[0], gaps[0], "*", markersize=13, color="#d55e00", markeredgecolor="white")
    ax.set_xlabel(shortened(name, 50), parse_math=False)
    scale_gaps(ax, gaps[~np.isnan(gaps)].tolist())
    return figure
