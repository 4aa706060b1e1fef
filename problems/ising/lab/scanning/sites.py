"""The number of sites, by which a scan divides."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from anneal import InputError, Problem, Rng

#: An axis as short as this may list the components of a site, or its sublattices.
_MOST_COMPONENTS = 3


def require_countable(problem: Problem, size: int | None) -> None:
    """Refuse a problem that has no `sweep_size`, unless its state plainly has one entry a site."""
    if getattr(problem, "sweep_size", None) is None and (
        doubt := _doubt(problem.initial_state(Rng(0)), size)
    ):
        raise InputError(
            f"a scan divides by the number of sites, and can't tell it from a state {doubt}; "
            f"give {type(problem).__name__} the attribute sweep_size, set to that number"
        )


def _doubt(state: Any, size: int | None) -> str | None:
    if isinstance(state, float):
        return None
    shape = _shape(state)
    if not shape:  # An integer may be a mask of bits, and a set may hold just the filled sites.
        return f"that is not a plain array ({type(state).__name__})"
    sides = [side for side in shape if side > 1]
    if len(set(sides)) > 1 and min(sides) <= _MOST_COMPONENTS:
        return f"of shape {shape}"
    count = int(np.prod(shape))
    if size and count % size and any(0 < count - size**axes <= 2 for axes in (1, 2, 3, 4)):
        return f"of {count} entries for size {size}, which may include a running total"
    return None


def _shape(state: Any) -> tuple[int, ...] | None:
    """Return the shape of an array, or of nested sequences, or None if the parts are unlike."""
    if isinstance(state, np.ndarray):
        return state.shape if state.dtype != object else _shape(state.tolist())
    if isinstance(state, numbers.Number | np.generic | str | None):
        return ()
    if not isinstance(state, list | tuple | Mapping):
        return None
    shapes = set(map(_shape, state.values() if isinstance(state, Mapping) else state))
    if len(shapes) != 1 or (inner := shapes.pop()) is None:
        return None
    # A dict is counted by its keys, and the fields of a named tuple are seldom sites.
    return (
        None
        if inner and (isinstance(state, Mapping) or hasattr(state, "_fields"))
        else (len(state), *inner)
    )
