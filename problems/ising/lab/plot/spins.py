"""Snapshots and animations of a lattice."""

import math
import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.animation import PillowWriter
from matplotlib.collections import EllipseCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from anneal.errors import InputError
from anneal.storage import replacing, require_writable
from problems.ising.lab.lattice import CELLS, Lattice, UnitCell

_DOWN_VACANT_UP = ListedColormap(["#1d3557", "white", "#f4d58d"])
_MOST_PIXELS, _MOST_DISCS = 1024, 2**14


def draw_face(model: Any, face: np.ndarray, ax: Any) -> Any:
    """Draw `lattice.face` with the first coordinate running down, as an array is printed.

    A rectangular grid is an image. Other sites are discs, or a sheared image if they are many.
    A lattice of one axis is a band, with a row for each site of its cell.
    A stored scan may have no model, and then it is taken for a square grid.
    """
    cell = CELLS["square"] if model is None else model.lattice.cell
    within = math.prod(cell.period[cell.axes :])
    ax.set(xticks=[], yticks=[])
    if cell.axes == 1:
        band = face.reshape(-1, within)[:: math.ceil(face.size / within / _MOST_PIXELS)].T
        return _draw_image(band, band.shape[1] / within / 8, ax)
    plane = _plane(cell)
    # From one entry of the face to the next, on average.
    vectors = np.array(cell.vectors) / np.c_[list(cell.period[: cell.axes])] @ plane
    down, across = vectors[-2], vectors[-1] / within
    step = math.ceil(max(face.shape) / _MOST_PIXELS)
    shown = face[::step, ::step]
    if len(cell.positions) == 1 and abs(down @ across) < 1e-9 * across @ across:
        return _draw_image(shown, math.hypot(*down) / math.hypot(*across), ax)
    if face.size <= _MOST_DISCS:
        sides = (*[2] * (cell.axes - 2), len(face), face.shape[1] // within)
        centres = Lattice(cell, sides, periodic=False).positions[: face.size] @ plane
        return _draw_discs(centres, face.ravel(), cell.bond_length, ax)
    image = _draw_image(shown, 1, ax)
    shear = Affine2D(np.transpose([[*across, 0], [*down, 0], [0, 0, 1]]))
    image.set_transform(shear + ax.transData)
    corners = np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) * shown.shape[::-1] - 0.5
    _frame(shear.transform(corners), 0, ax)
    return image


def _plane(cell: UnitCell) -> np.ndarray:
    """Return the matrix that takes a position to the picture's x and y."""
    if len(cell.vectors[0]) == 2:
        return np.eye(2)[::-1]
    # The last vector runs across, and what it leaves of the one before runs down.
    plane, lengths = np.linalg.qr(np.transpose(cell.vectors[:-3:-1]))
    return plane * np.sign(lengths.diagonal())


def _draw_image(spins: np.ndarray, aspect: float, ax: Any) -> Any:
    return ax.imshow(
        spins, _DOWN_VACANT_UP, vmin=-1, vmax=1, interpolation="nearest", aspect=aspect
    )


def _draw_discs(centres: np.ndarray, spins: np.ndarray, bond: float, ax: Any) -> Any:
    """Sites may look closer than a bond is long. One that is right behind another is hidden."""
    from scipy.spatial import KDTree

    gaps = KDTree(centres).query(centres, 8)[0]
    width = gaps[gaps > bond / 10].min(initial=bond)
    discs = EllipseCollection(
        width, width, 0, units="xy", offsets=centres, offset_transform=ax.transData, lw=0
    )
    discs.set(array=spins, cmap=_DOWN_VACANT_UP, clim=(-1, 1))
    _frame(centres, width / 2, ax)
    return ax.add_collection(discs, autolim=False)


def _frame(points: np.ndarray, margin: float, ax: Any) -> None:
    (left, top), (right, bottom) = points.min(axis=0) - margin, points.max(axis=0) + margin
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", frame_on=False)


def plot_snapshot(model: Any, state: Any, ax: Any) -> Any:
    """Draw the spins where they lie, light for up and white if vacant. Of a cube, one face."""
    spins = model._by_site(model.validate_state(state))  # A subclass may have its own `decode`.
    return draw_face(model, model.lattice.face(spins), ax)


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
        if not ax.has_data():
            raise InputError("an animation needs at least one frame")
        writer.finish()
