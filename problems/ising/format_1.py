"""Spin models as stored work knows them. No result here may change, or that work is refused."""

from typing import Any

import numpy as np

from problems.ising.model import SpinModel, ordered_state, stencil_of

_COUNTS = "sweep_size", "log_state_count"


def graph_attributes(model: SpinModel) -> dict[str, Any]:
    """Return the instance's attributes, by which a subclass with its own energy was known."""
    return _without(model, *_COUNTS) | {"_derived": {}}


def lattice_attributes(model: SpinModel) -> dict[str, Any]:
    held = {name: getattr(model, name) for name in ("is_frustrated", *_COUNTS)}
    later = "_derived", "_interactions", "_occupied", "_realization"
    return _without(model, *later) | held | {"stencil": stencil_arrays(model)}


def _without(model: SpinModel, *names: str) -> dict[str, Any]:
    return {name: value for name, value in vars(model).items() if name not in (*names, "_stencil")}


def stencil_arrays(model: SpinModel) -> tuple[np.ndarray, ...]:
    """Return the stencil with J and h for weights, and with each kind's spin when in order."""
    kinds, starts, linear, offsets, weights, negations, *_ = stencil_of(model)
    pattern = np.ones(len(linear), np.int8)
    pattern[kinds] = ordered_state(model)
    return kinds, starts.astype(np.uint32), offsets, -weights, negations, -linear, pattern
