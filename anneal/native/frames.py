"""A numeric pandas Series or DataFrame on `self` is an array to the methods that are compiled.

That holds when Python runs those methods too, so that both read `self.demand[3]` alike.
"""

import sys
import types
from typing import Any

import numpy as np


def frame_as_array(value: Any) -> Any:
    """Return a Series or a DataFrame of numbers as an array, and anything else as it is."""
    if not _is_frame(value):
        return value
    array = value.to_numpy()
    if array.dtype.hasobject and value.ndim == 2 and value.size:
        # pandas has no common type for booleans and numbers, or for its nullable columns.
        array = np.column_stack([column.to_numpy() for _, column in value.items()])
    return np.ascontiguousarray(array) if array.dtype.kind in "biufc" else value


def python_method(instance: Any, name: str) -> Any:
    """Return a method that a search calls, bound so that it sees what its machine code would."""
    method = getattr(instance, name)
    if "pandas" not in sys.modules or not hasattr(instance, "__compiled__"):
        return method
    held = (value for owner in (instance, *type(instance).__mro__) for value in _own(owner))
    if any(map(_is_frame, held)) and _is_written_for_arrays(instance, name, method):
        return getattr(_ArrayView(instance), name)
    return method


def _own(owner: object) -> list[Any]:
    return list(getattr(owner, "__dict__", {}).values())


def _is_frame(value: object) -> bool:
    pandas = sys.modules.get("pandas")  # If nobody has imported it, nothing is from it.
    return pandas is not None and isinstance(value, (pandas.Series, pandas.DataFrame))


def _is_written_for_arrays(instance: object, name: str, member: Any) -> bool:
    """A method that a subclass adds is not, unless the subclass is `@compiled` too."""
    if not (isinstance(member, types.MethodType) and member.__self__ is instance):
        return False
    if member.__module__ == "anneal.problem":  # Its defaults read the class of `self`.
        return False
    compiled = next(cls for cls in type(instance).__mro__ if "__compiled__" in vars(cls))
    return getattr(compiled, name, None) is member.__func__


class _ArrayView:
    """Stands for `self`. As for machine code, a property is read from the object itself."""

    def __init__(self, instance: object) -> None:
        object.__setattr__(self, "_parts", (instance, {}))

    def __getattribute__(self, name: str) -> Any:
        instance, converted = object.__getattribute__(self, "_parts")
        if name not in converted:
            value = getattr(instance, name)
            if _is_frame(value):
                converted[name] = frame_as_array(value)
            elif _is_written_for_arrays(instance, name, value):
                converted[name] = types.MethodType(value.__func__, self)
            else:
                return value
        return converted[name]

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(object.__getattribute__(self, "_parts")[0], name, value)
