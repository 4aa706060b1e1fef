"""Checks of what a figure looks like."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg


def hidden_by_legend(ax):
    """Return how many pixels of colour lie under the legend. Grey lines only mark values."""
    figure, legend = ax.figure, ax.get_legend()
    canvas = FigureCanvasAgg(figure)
    legend.draw = lambda renderer: None
    canvas.draw()
    del legend.draw
    left, bottom, right, top = legend.get_window_extent().extents.round().astype(int)
    assert left >= 0 and right <= figure.bbox.x1 + 1
    under = np.asarray(canvas.buffer_rgba())[::-1][max(bottom, 0) : top, left:right, :3]
    return np.count_nonzero(np.ptp(under, axis=2))


def assert_truetype(pdf):
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
