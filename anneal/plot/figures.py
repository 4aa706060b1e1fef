"""What makes a figure fit to print: embedded TrueType fonts, and a legend that hides nothing."""

import io
import warnings
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend

from anneal.kernels import Floats

__all__ = ["TrueTypeFigure", "add_legend"]

_PLACES: Any = ("upper right", "upper left", "lower left", "lower right", "upper center")
#: In points: the room around a legend, which takes in half a marker.
_MARGIN = 6
#: The most that the y axis may grow by, to make room.
_MOST_STRETCH = 1.7


class TrueTypeFigure(Figure):
    """A figure that is saved with TrueType fonts. Journals refuse Matplotlib's usual Type 3."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*arguments, **options)


def render(figure: Figure, kind: str) -> bytes:
    """Return a figure as "pdf" or "svg"."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        # A name in a script that the font lacks is still spelt out in the tables.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(file, format=kind)
    figure.set_layout_engine("none")  # The layout is settled, and takes as long as the drawing.
    return file.getvalue()


def add_legend(ax: Axes, *entries: Any, **options: Any) -> Legend:
    """Add a legend where it covers none of the data that are drawn. It takes `ax.legend`'s options.

    If no place is free, the y axis grows to make room. Failing that, it goes beside the axes.
    """
    legend = ax.legend(*entries, **{"fontsize": "small", "framealpha": 1} | options)
    ax.autoscale_view()
    (x, y), frame = _drawn(ax), ax.bbox.frozen()
    stretches = {}
    for place in _PLACES:
        legend.set_loc(place)
        box = legend.get_window_extent().padded(_MARGIN * ax.figure.dpi / 72)
        heights = y[(x > box.x0) & (x < box.x1) & np.isfinite(y)]
        if not place.startswith("upper"):  # Below its outline, a bar may still be filled.
            is_clear = (heights > box.y1).all() and not ax.patches
            stretches[place] = 1.0 if is_clear else np.inf
        elif box.y0 > frame.y0:
            stretches[place] = (heights.max(initial=box.y0) - frame.y0) / (box.y0 - frame.y0)
    place = min(stretches, key=stretches.__getitem__)
    if stretches[place] > _MOST_STRETCH or legend.get_window_extent().width > frame.width:
        legend.set(loc="upper left", bbox_to_anchor=(1, 1))
        return legend
    legend.set_loc(place)
    if stretches[place] > 1:
        corner = frame.x0, frame.y0 + stretches[place] * frame.height
        ax.set_ylim(top=ax.transData.inverted().transform(corner)[1])
    return legend


def _drawn(ax: Axes) -> Floats:
    """Return points all along the data's lines and outlines, in pixels, indexed [axis, point].

    A line or a band across the whole of the axes marks a value, and is no data.
    """
    found = [np.empty((0, 2))]
    for line in ax.lines:
        if line.get_transform() == ax.transData:
            corners = ax.transData.transform(line.get_path().vertices)
            found.append(corners if line.get_linestyle() == "None" else _along(corners))
    for patch in ax.patches:
        if patch.get_data_transform() == ax.transData:
            found.append(_along(patch.get_transform().transform(patch.get_path().vertices)))
    for collection in ax.collections:
        if collection.get_transform() == ax.transData:  # Error bars and bands.
            found += [_along(ax.transData.transform(p.vertices)) for p in collection.get_paths()]
        else:
            offsets = np.asarray(collection.get_offsets())
            found.append(collection.get_offset_transform().transform(offsets))
    return np.concatenate(found).T


def _along(corners: Floats) -> Floats:
    """Return the corners of a line, and points between them that are too close to miss a legend."""
    shares = np.linspace(0, 1, 2 + 20_000 // (100 + len(corners)))[:, None, None]
    with np.errstate(invalid="ignore"):  # A corner that is not finite leaves a gap.
        between = corners[:-1] + shares * np.diff(corners, axis=0)
    return np.concatenate([corners, between.reshape(-1, 2)])
