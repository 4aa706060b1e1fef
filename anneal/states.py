"""Copying, comparing and measuring states, whatever Python objects they are."""

import copy
import dataclasses
import itertools
import math
from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Mapping, Set, Sized
from typing import Any

import numpy as np

from anneal.sets import SortedSet

__all__ = ["copy_state", "freeze", "widened"]

ATOMS = frozenset({int, float, bool, complex, str, bytes, type(None)})
_SAMPLED_PARTS = 12


def copy_state(state: Any) -> Any:
    """Return a copy that shares nothing mutable. Flat states skip the slow general way."""
    if isinstance(state, np.ndarray) and state.dtype != object:
        return state.copy()
    if type(state) in (list, set, SortedSet) and ATOMS.issuperset(map(type, state)):
        return state.copy()
    if isinstance(state, tuple) and _are_distinct_arrays(state):
        return like(tuple(part.copy("K") for part in state), state)
    return copy.deepcopy(state)


def _are_distinct_arrays(parts: tuple[Any, ...]) -> bool:
    is_plain = type(parts) is tuple or hasattr(parts, "_make")
    ids = {id(part) for part in parts if type(part) is np.ndarray and not part.dtype.hasobject}
    return is_plain and len(ids) == len(parts)


def freeze(state: object) -> Hashable:
    """Return a key that is equal for equal states and stays as it is when the state changes."""
    if type(state) in ATOMS or isinstance(state, np.generic):
        return state
    if isinstance(state, np.ndarray):
        return state.shape, freeze(state.ravel().tolist())
    if isinstance(state, list | tuple | deque | bytearray):
        flat = ATOMS.issuperset(map(type, state))
        return tuple(state) if flat else tuple(map(freeze, state))
    if isinstance(state, Set):
        return frozenset(map(freeze, state))
    if isinstance(state, Mapping):
        return frozenset((key, freeze(value)) for key, value in state.items())
    if dataclasses.is_dataclass(state):
        compared = (field.name for field in dataclasses.fields(state) if field.compare)
        return tuple(freeze(getattr(state, name)) for name in compared)
    if type(state).__hash__ not in (None, object.__hash__):
        return state
    if hasattr(state, "__dict__"):
        # Private attributes are often caches, which fill without the state changing.
        public = {name: value for name, value in vars(state).items() if name[0] != "_"}
        return freeze(public or vars(state))
    raise TypeError(f"can't compare states of type {type(state).__name__}")


def state_key(state: object) -> Hashable:
    """As `freeze`, but faster for arrays of integers, which then never equal arrays of floats."""
    if type(state) is np.ndarray and state.dtype.kind in "iub":
        return state.shape, state.astype(np.int64).tobytes()
    if isinstance(state, tuple) and state and type(state[0]) is np.ndarray:
        return tuple(map(state_key, state))
    return freeze(state)


def snapshot(state: object) -> Hashable:
    """Return `state_key(state)`, or None for a state that can't be compared."""
    try:
        return state_key(state)
    except (TypeError, RecursionError):
        return None


def is_mostly_fractions(state: object) -> bool:
    """Return whether most of a state's numbers are not whole, as in a continuous problem."""
    numbers = list(_some_numbers(state, depth=4))
    return 2 * sum(number % 1 > 0 for number in numbers if math.isfinite(number)) > len(numbers)


def _some_numbers(state: object, depth: int) -> Iterator[float]:
    if isinstance(state, int | np.integer):
        yield 0.0
    elif isinstance(state, float | np.floating):
        yield float(state)
    elif depth:
        for part in itertools.islice(_parts(state), _SAMPLED_PARTS):
            yield from _some_numbers(part, depth - 1)


def _parts(state: object) -> Iterable[object]:
    if isinstance(state, np.ndarray):
        return state.flat
    if isinstance(state, list | tuple | deque | Set):
        return state
    if dataclasses.is_dataclass(state):
        return [getattr(state, field.name, None) for field in dataclasses.fields(state)]
    return (state if isinstance(state, Mapping) else getattr(state, "__dict__", {})).values()


def state_size(state: object) -> int:
    """Return about how many parts a state has."""
    if isinstance(state, np.ndarray):
        return max(1, state.size)
    if isinstance(state, list | tuple):
        parts = sum(map(state_size, state))
        return max(1, parts)
    return max(1, len(state)) if isinstance(state, Sized) else 1


def like(state: Any, model: Any) -> Any:
    """Return `state` with the NamedTuple classes of `model`.

    A file keeps only plain tuples, and cached machine code has its own copy of a class.
    """
    if not (isinstance(state, tuple) and isinstance(model, tuple) and len(state) == len(model)):
        return state
    parts = map(like, state, model)
    return model._make(parts) if hasattr(model, "_make") else tuple(parts)


def has_single_precision(value: object) -> bool:
    """Return whether an array, or any in a tuple, rounds more coarsely than Python's floats."""
    if isinstance(value, tuple):
        return any(map(has_single_precision, value))
    return getattr(value, "dtype", None) in (np.float32, np.float16)


def widened(state: Any) -> Any:
    """Return small integers as int64, so that a user's `s @ s` or `sum(s)` can't overflow."""
    is_narrow = isinstance(state, np.ndarray) and state.dtype.kind in "iu" and state.itemsize < 4
    return state.astype(np.int64) if is_narrow else state
