"""Snapshots and animations of a lattice."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.animation import PillowWriter
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from anneal.errors import InputError
from anneal.storage import replacing, require_writable

_DOWN_AND_UP = ListedColormap(["#1d3557", "#f4d58d"])
_MOST_PIXELS = 1024


def draw_layer(spins: np.ndarray, ax: Any) -> Any:
    step = -(-max(spins.shape) // _MOST_PIXELS)
    aspect = "equal" if len(spins) > 1 else spins.size / step / 8
    ax.set(xticks=[], yticks=[])
    return ax.imshow(
        spins[::step, ::step], _DOWN_AND_UP, vmin=-1, vmax=1, interpolation="nearest", aspect=aspect
    )


def plot_snapshot(model: Any, state: Any, ax: Any) -> Any:
    """Draw the spins on their grid, light for up. Of a cube, it draws one face."""
    size = model.lattice.size
    return draw_layer(model.validate_state(state).reshape(-1, size)[:size], ax)


def animate(
    model: Any, frames: Iterable[tuple[str, Any]], path: str | os.PathLike[str], rate: int = 8
) -> None:
    """Write a GIF of (title, state) pairs, at `rate` frames a second."""
    if require_writable(path).suffix.lower() != ".gif":
        raise InputError(f"{path}: an animation's name must end in .gif")
    figure, writer = Figure((4, 4.3)), PillowWriter(fps=rate)
    ax = figure.add_axes((0.02, 0.02, 0.96, 0.9))
    with replacing(path) as scratch:
        writer.setup(figure, scratch, dpi=100)
        for title, state in frames:
            ax.clear()
            plot_snapshot(model, state, ax)
            ax.set_title(title, parse_math=False)
            writer.grab_frame()
        if not ax.images:
            raise InputError("an animation needs at least one frame")
        writer.finish()
