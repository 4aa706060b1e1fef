"""Pictures of a spin state."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from problems.drawing import MOST_LABELS, label_vertices, lay_out
from problems.ising.stencil import State

if TYPE_CHECKING:
    from problems.ising.graph import GraphSpinModel

_MOST_DRAWN_VERTICES, _MOST_DRAWN_EDGES = 300, 2000
_LOW, _HIGH = "#9ecae1", "#fd8d3c"


def plot_spins(model: GraphSpinModel, state: State, ax: Any) -> None:
    """Draw a small model as a graph, and a large one as a grid of its variables in order."""
    from matplotlib.patches import Patch

    is_high = np.asarray(state) == 1
    is_small = model.size <= _MOST_DRAWN_VERTICES and len(model.quadratic) <= 2 * _MOST_DRAWN_EDGES
    handles = [
        Patch(color=colour, label=f"{count:,} at {value}")
        for colour, value, count in ((_LOW, model.low, (~is_high).sum()), (_HIGH, 1, is_high.sum()))
    ]
    handles += (_draw_graph if is_small else _draw_grid)(model, is_high, ax)
    ax.legend(handles=handles, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)
    ax.set_axis_off()


def _draw_graph(model: GraphSpinModel, is_high: np.ndarray, ax: Any) -> list[Any]:
    from matplotlib.collections import LineCollection

    pairs = model.pairs
    edges = np.column_stack([pairs.rows, pairs.columns])[pairs.rows < pairs.columns]
    places = lay_out(model.size, edges)
    differ = is_high[edges[:, 0]] != is_high[edges[:, 1]]
    width = min(1.2, 12 / math.sqrt(len(edges) + 1))
    lines = [
        LineCollection(places[edges[which]], colors=colour, linewidths=width, label=label, zorder=1)
        for which, colour, label in (
            (~differ, "0.8", "ends agree"),
            (differ, "0.25", "ends differ"),
        )
    ]
    for collection in lines:
        ax.add_collection(collection)
    area = 260 if model.size <= MOST_LABELS else 5000 / model.size
    ax.scatter(*places.T, s=area, c=np.where(is_high, _HIGH, _LOW), zorder=2)
    label_vertices(model.labels, places, ax)
    ax.margins(0.08)
    return lines


def _draw_grid(model: GraphSpinModel, is_high: np.ndarray, ax: Any) -> list[Any]:
    from matplotlib.colors import ListedColormap

    width = math.ceil(math.sqrt(model.size))
    cells = np.pad(is_high.astype(float), (0, -model.size % width), constant_values=np.nan)
    colours = ListedColormap([_LOW, _HIGH])
    ax.imshow(cells.reshape(-1, width), cmap=colours, vmin=0, vmax=1, interpolation="nearest")
    return []
