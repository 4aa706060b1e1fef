"""The number of sites, by which a scan divides."""

import itertools
import math
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from anneal import InputError, Problem, Rng
from anneal.contract import Description, moved

#: An axis as short as this may list the components of a site, or its sublattices.
_MOST_COMPONENTS = 3
#: A state as short as this may be a record, such as a mask of bits and its total.
_MOST_FIELDS = 4
_TRIAL_MOVES = 1000


def require_countable(problem: Problem, size: int | None) -> None:
    """Refuse a problem that has no `sweep_size`, unless its state plainly has one entry a site."""
    if getattr(problem, "sweep_size", None) is not None:
        return
    state = problem.initial_state(Rng(0))
    if doubt := _doubt(state, size) or _unlike_ranges(problem, state):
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
    has_short_axis = len(sides) > 1 and min(sides) <= _MOST_COMPONENTS
    # Even a cube may hold vectors, unless its entries are whole.
    if has_short_axis and (len(set(sides)) > 1 or np.asarray(state).dtype.kind == "f"):
        return f"of shape {shape}"
    if size and not _fits(sides, size):
        return f"of shape {shape} for size {size}"
    return None


def _unlike_ranges(problem: Problem, state: Any) -> str | None:
    """A few integers are sites only if moves take them all over the same range."""
    if len(shape := _shape(state) or ()) != 1 or not 1 < shape[0] <= _MOST_FIELDS:
        return None
    rng, seen = Rng(0), []
    for kind in itertools.islice(itertools.cycle(Description(problem).moves), _TRIAL_MOVES):
        state = moved(problem, kind, state, rng)
        seen.append(list(_parts(state)))
    values = np.array(seen, dtype=object)
    if not all(isinstance(value, numbers.Integral) for value in values.flat):
        return None
    ranges = set(zip(values.min(axis=0), values.max(axis=0), strict=True))
    return "whose parts have unlike ranges" if len(ranges) > 1 else None


def _parts(state: Any) -> Any:
    return state.values() if isinstance(state, Mapping) else state


def _fits(sides: list[int], size: int) -> bool:
    """Return whether there are `size` entries in all, or along each axis of a lattice."""
    count = math.prod(sides)
    if len(sides) > 1:
        return count == size or set(sides) == {size}
    return any(count == size**axes for axes in range(1, count.bit_length() + 1))


def _shape(state: Any) -> tuple[int, ...] | None:
    """Return the shape of an array, or of nested sequences, or None if the parts are unlike."""
    if isinstance(state, np.ndarray):
        return state.shape if state.dtype != object else _shape(state.tolist())
    if isinstance(state, numbers.Number | np.generic | str | None):
        return ()
    if not isinstance(state, list | tuple | Mapping) or _has_names(state):
        return None
    parts = _parts(state)
    shapes = set(map(_shape, parts))
    if len(shapes) != 1 or (inner := shapes.pop()) is None:
        return None
    if not inner and len({isinstance(part, numbers.Integral) for part in parts}) > 1:
        return None
    # A dict is counted by its keys.
    return None if inner and isinstance(state, Mapping) else (len(state), *inner)


def _has_names(state: Any) -> bool:
    """Parts that have names are seldom sites."""
    if isinstance(state, Mapping):
        return any(isinstance(key, str) for key in state)
    return hasattr(state, "_fields")
