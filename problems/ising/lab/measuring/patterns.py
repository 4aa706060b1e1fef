"""Checks the `pattern` of a scan, and gives a model's spins their weights and their layers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from anneal.errors import InputError, can_take
from anneal.kernels import Floats
from problems.ising.kernels.projections import Layers
from problems.ising.lab.model import LatticeIsing, count_sites, has_stencil, layer_starts_of

#: With a larger or a smaller weight, the fourth power of the order parameter is out of range.
_WEIGHT_RANGE = 1e-30, 1e30


def weights_of(pattern: Any, model: Any) -> Floats:
    """Return real weights, indexed [row, spin]. A complex row becomes two."""
    if not has_stencil(model):
        raise InputError(
            "a pattern is for the spins of a LatticeIsing or an Ising; give "
            f"{type(model).__name__} a method order_parameter(state) instead"
        )
    rows = _rows(pattern, model)
    rows = np.concatenate([rows.real, rows.imag]) if np.iscomplexobj(rows) else rows.astype(float)
    if not _WEIGHT_RANGE[0] <= (largest := abs(rows).max(initial=0)) <= _WEIGHT_RANGE[1]:
        raise InputError(
            f"the largest weight of a pattern must lie between {_WEIGHT_RANGE[0]:g} and "
            f"{_WEIGHT_RANGE[1]:g}, and is {largest:g} on {model!r}"
        )
    return rows


def projected(weights: Floats, state: np.ndarray) -> float:
    """Return the order parameter of one state. It has a sign if the pattern has one row."""
    sums = weights @ state / len(state)
    return float(sums[0] if len(sums) == 1 else np.linalg.norm(sums))


def layers_of(model: LatticeIsing) -> Layers:
    """Of a periodic lattice. A layer's sites may differ in height, which matters at small ξ."""
    cell, starts = model.lattice.cell, layer_starts_of(model)
    heights = np.array(cell.positions) @ np.linalg.pinv(cell.vectors)[:, 0] * cell.period[0]
    shifts = heights - np.indices(cell.period)[0].ravel()
    shifts, kinds = np.unique((shifts - shifts[0]).round(12), return_inverse=True)
    if len(shifts) == 1:
        return Layers(starts)
    block = kinds.astype(np.min_scalar_type(len(shifts))).reshape(cell.period)
    by_site = np.tile(block, np.array(model.lattice.shape) // cell.period)
    return Layers(starts, by_site[_is_occupied(model)], shifts)


def _rows(pattern: Any, model: Any) -> np.ndarray:
    if callable(pattern):
        return _evaluated(pattern, model)
    if isinstance(pattern, tuple | list) and any(map(callable, pattern)):
        return np.concatenate([_rows(part, model) for part in pattern])
    weights, spins = _numbers(pattern), count_sites(model)
    if weights.shape[-1:] == (spins,) and weights.ndim <= 2:
        return weights.reshape(-1, spins)
    wanted = f"a weight for each of the {spins:,} spins"
    if isinstance(model, LatticeIsing):
        for shape in (model.lattice.shape, (model.lattice.sites,)):
            if shape in (weights.shape, weights.shape[1:]):
                return weights.reshape(-1, model.lattice.sites)[:, _is_occupied(model).ravel()]
        wanted += f" or the shape {model.lattice.shape}"
    raise InputError(
        f"a pattern needs {wanted}, or rows of such, and has the shape {weights.shape}; for "
        "several sizes of a lattice, give a function such as lambda x, y: (-1) ** x"
    )


def _is_occupied(model: LatticeIsing) -> np.ndarray:
    return LatticeIsing.decode(model, np.ones(count_sites(model), np.int8)) != 0


def _evaluated(function: Callable[..., Any], model: Any) -> np.ndarray:
    if not isinstance(model, LatticeIsing):
        raise InputError("a graph has no coordinates, so its pattern must be an array of weights")
    places = _arguments(function, model)
    try:
        found = function(*places)
        parts = found if isinstance(found, tuple | list) else [found]
        rows = np.vstack(np.broadcast_arrays(places[0], *parts)[1:])
    except (TypeError, ValueError, LookupError):  # It is written for one site at a time.
        each = zip(*(axis.tolist() for axis in places), strict=True)
        rows = _numbers([function(*place) for place in each]).T
    if rows.shape[-1] != len(places[0]):
        raise InputError("a pattern's function must return a weight for a site, or a tuple of them")
    return _numbers(rows).reshape(-1, len(places[0]))


def _arguments(function: Callable[..., Any], model: LatticeIsing) -> tuple[np.ndarray, ...]:
    """Return the coordinates, and each site's place in its cell if the function needs that too."""
    indices, axes = np.nonzero(_is_occupied(model)), len(model.lattice.sides)
    coordinates, in_cell = indices[:axes], indices[axes:]
    for places in (coordinates, indices):
        if can_take(function, *places):
            return places
    raise InputError(
        f"a pattern's function must take this lattice's {len(coordinates)} coordinates"
        + ", and may take the site's number in its cell after them" * bool(in_cell)
    )


def _numbers(weights: Any) -> np.ndarray:
    try:
        if (array := np.asarray(weights)).dtype.kind in "biufc":
            return array
    except ValueError:  # Rows of different lengths.
        pass
    raise InputError(f"the weights of a pattern must be an array of numbers, not {weights!r:.80}")
