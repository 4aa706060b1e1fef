"""Copying, comparing and measuring states, whatever Python objects they are."""

import copy
import dataclasses
import inspect
import io
import pickle
from collections import deque
from collections.abc import Hashable, Mapping, Set, Sized
from typing import Any, TypeVar

import numpy as np

from anneal.sets import SortedSet

__all__ = ["copy_state", "freeze", "widened"]

T = TypeVar("T")

_ATOMS = frozenset({int, float, bool, complex, str, bytes, type(None)})


def copy_state(state: Any) -> Any:
    """Return a copy that shares nothing mutable. Flat states skip the slow general way."""
    if isinstance(state, np.ndarray) and state.dtype != object:
        return state.copy()
    if type(state) in (list, set, SortedSet) and _ATOMS.issuperset(map(type, state)):
        return state.copy()
    return copy.deepcopy(state)


def freeze(state: Any) -> Hashable:
    """Return a key that is equal for equal states and stays as it is when the state changes."""
    if type(state) in _ATOMS or isinstance(state, np.generic):
        return state
    if isinstance(state, np.ndarray):
        return state.shape, freeze(state.ravel().tolist())
    if isinstance(state, list | tuple | deque | bytearray):
        flat = _ATOMS.issuperset(map(type, state))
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


def state_size(state: Any) -> int:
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


def has_single_precision(value: Any) -> bool:
    """Return whether an array, or any in a tuple, rounds more coarsely than Python's floats."""
    if isinstance(value, tuple):
        return any(map(has_single_precision, value))
    return getattr(value, "dtype", None) in (np.float32, np.float16)


def widened(state: Any) -> Any:
    """Return small integers as int64, so that a user's `s @ s` or `sum(s)` can't overflow."""
    is_narrow = isinstance(state, np.ndarray) and state.dtype.kind in "iu" and state.itemsize < 4
    return state.astype(np.int64) if is_narrow else state


def private_copy(thing: T) -> T:
    """Return a deep copy for another thread to work on.

    It shares only code, read-only arrays, and what can't be copied, such as a lock or a file.
    """
    copier = _Copier(stream := io.BytesIO())
    # Scratch space that a class holds for all its instances becomes this one's own.
    inherited = {
        name: value
        for cls in reversed(type(thing).__mro__)
        for name, value in vars(cls).items()
        if isinstance(value, np.ndarray | list | dict | set) and not name.startswith("__")
        if inspect.getattr_static(thing, name) is value and hasattr(thing, "__dict__")
    }
    copier.dump((thing, inherited))
    twin, inherited = _Rebuilder(io.BytesIO(stream.getvalue()), copier.set_aside).load()
    if inherited:
        vars(twin).update(inherited)
    return twin


class _Copier(pickle.Pickler):
    """Unlike `copy.deepcopy`, a pickler is asked about every object that it meets."""

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        #: By id, each object that is not pickled, and what takes its place in the copy.
        self.set_aside: dict[int, tuple[Any, Any]] = {}

    def persistent_id(self, thing: Any) -> int | None:
        if type(thing) in _ATOMS or type(thing) in (tuple, list, dict, set, frozenset):
            return None
        if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
            if type(thing) is not np.ndarray and thing.flags.writeable:
                return None
            self._twin_of(thing)
        elif isinstance(thing, type) or inspect.isbuiltin(thing) or not _can_be_rebuilt(thing):
            self.set_aside[id(thing)] = thing, thing
        else:
            return None
        return id(thing)

    def _twin_of(self, array: np.ndarray) -> np.ndarray:
        if id(array) not in self.set_aside:
            base = array.base
            if type(base) is np.ndarray and base.flags.writeable and base.flags.forc and array.size:
                # A view stays a view, of the same memory as its fellows.
                offset = array.ctypes.data - base.ctypes.data
                memory = self._twin_of(base).ravel("K")
                twin = np.ndarray(array.shape, array.dtype, memory, offset, array.strides)
                twin.flags.writeable = array.flags.writeable
            else:
                twin = array.copy("K") if array.flags.writeable else array
            self.set_aside[id(array)] = array, twin
        return self.set_aside[id(array)][1]


class _Rebuilder(pickle.Unpickler):
    def __init__(self, stream: io.BytesIO, set_aside: dict[int, tuple[Any, Any]]) -> None:
        super().__init__(stream)
        self._set_aside = set_aside

    def persistent_load(self, key: int) -> Any:
        return self._set_aside[key][1]


def _can_be_rebuilt(thing: Any) -> bool:
    try:
        return not isinstance(thing.__reduce_ex__(pickle.HIGHEST_PROTOCOL), str)
    except Exception:  # Each library refuses with an error of its own.
        return False
