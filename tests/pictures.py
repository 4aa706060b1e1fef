"""Checks of what a figure looks like."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg


def hidden_by_legend(*axes):
    """Return how many pixels of colour lie under the legends. Grey lines only mark values."""
    legends, canvas = [ax.get_legend() for ax in axes], FigureCanvasAgg(axes[0].figure)
    for legend in legends:
        legend.draw = lambda renderer: None
    canvas.draw()
    pixels, count = np.asarray(canvas.buffer_rgba())[::-1, :, :3], 0
    for legend in legends:
        left, bottom, right, top = legend.get_window_extent().extents.round().astype(int)
        assert left >= 0 and right <= pixels.shape[1]
        count += np.count_nonzero(np.ptp(pixels[max(bottom, 0) : top, left:right], axis=2))
    return count


def assert_truetype(pdf):
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
