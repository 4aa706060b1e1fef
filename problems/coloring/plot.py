"""A picture of a colouring."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from problems.coloring.graph import Graph, Integers
from problems.drawing import label_vertices, lay_out

if TYPE_CHECKING:
    from problems.coloring.model import Coloring

_MOST_LAID_OUT = 400
_MOST_DRAWN = 20_000


def plot_coloring(problem: Coloring, state: Integers, ax: Axes) -> None:
    """Draw the graph with its conflicts in red. Given colours are squares."""
    graph, n = problem.graph, problem.n
    used, classes = np.unique(state, return_inverse=True)
    points, conflicts = _layout(graph, classes), graph.conflicts(state)
    proper, improper = _thinned(np.flatnonzero(~conflicts)), _thinned(np.flatnonzero(conflicts))
    faint = min(0.6, max(0.01, 200 / (1 + len(proper))))
    for edges, colour, width, alpha in ((proper, "0.3", 0.6, faint), (improper, "red", 1.8, 1.0)):
        segments = np.stack([points[graph.tails[edges]], points[graph.heads[edges]]], axis=1)
        ax.add_collection(LineCollection(list(segments), colors=colour, lw=width, alpha=alpha))
    paints, area = _paints(len(used))[classes], np.clip(6000 / max(n, 1), 6, 260)
    for marker, vertices in (("o", problem.free), ("s", np.setdiff1d(range(n), problem.free))):
        shown = _thinned(vertices.astype(int))
        x, y = points[shown].T
        ax.scatter(x, y, s=area, color=paints[shown], marker=marker, lw=0, zorder=3)
    # A conflict's edge can be too short to see, so its ends get a halo.
    x, y = points[np.append(graph.tails[improper], graph.heads[improper])].T
    ax.scatter(x, y, s=area + 150, color="red", lw=0, zorder=2.5)
    label_vertices(problem.labels, points, ax)
    counts = ((len(used), "colour"), (int(conflicts.sum()), "conflict"))
    ax.set_title(", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for count, noun in counts))
    ax.margins(0.08)
    ax.set_aspect("equal")
    ax.set_axis_off()


def _layout(graph: Graph, classes: Integers) -> np.ndarray:
    """Let springs place a small, sparse graph. Any other goes round a circle, colour by colour."""
    if 0 < graph.n <= _MOST_LAID_OUT and len(graph.tails) <= 5 * graph.n:
        return lay_out(graph.n, np.column_stack([graph.tails, graph.heads]))
    gap = graph.n / (classes.max(initial=0) + 1) / 3
    places = np.argsort(np.argsort(classes, kind="stable")) + gap * classes
    angles = 2 * np.pi * places / max(1, graph.n * 4 / 3)
    return np.column_stack([np.sin(angles), np.cos(angles)])


def _thinned(items: Integers) -> Integers:
    """Return an even sample, since more than a picture can show would only be slow to draw."""
    return items[:: 1 + len(items) // _MOST_DRAWN]


def _paints(count: int) -> np.ndarray:
    if count <= 9:
        return colormaps["tab10"](np.delete(np.arange(10), 3))  # Red is kept for conflicts.
    # Steps of the golden ratio keep colours that are drawn side by side far apart.
    return colormaps["turbo"](np.arange(count) * 0.618034 % 1)
