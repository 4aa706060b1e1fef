"""A numeric pandas Series or DataFrame on `self` is an array to the methods that are compiled.

That holds when Python runs those methods too, so that both read `self.demand[3]` alike. In a class
with rules it holds even if nothing is compiled, and unsigned integers are signed as well, so that
`load - capacity` can be negative.
"""

import functools
import sys
import types
from collections.abc import Iterable
from typing import Any

import numpy as np

_PROPERTIES = (property, functools.cached_property)


def as_searched(instance: object, value: Any) -> Any:
    """Return an attribute of a problem as the methods that a search calls see it."""
    value = frame_as_array(value)
    if _has_rules(instance) and _is_unsigned(value) and value.max(initial=0) < 2**63:
        return value.astype(np.int64)
    return value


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
    return python_methods(instance, [name])[0]


def python_methods(instance: Any, names: Iterable[str]) -> list[Any]:
    """As `python_method`, for several that share the converted arrays."""
    methods = {name: getattr(instance, name) for name in names}
    if _needs_a_view(instance):
        view = _ArrayView(instance)
        for name, method in methods.items():
            if _is_written_for_arrays(instance, name, method):
                methods[name] = getattr(view, name)
    return list(methods.values())


def frames_read(method: Any) -> dict[str, np.ndarray]:
    """Return, by name, the arrays that such a method was given in place of pandas objects."""
    if type(view := method.__self__) is not _ArrayView:
        return {}
    instance, converted = object.__getattribute__(view, "_parts")
    arrays = {name: value for name, value in converted.items() if isinstance(value, np.ndarray)}
    return {name: array for name, array in arrays.items() if _is_frame(getattr(instance, name))}


def _needs_a_view(instance: object) -> bool:
    held = (value for owner in (instance, *type(instance).__mro__[:-1]) for value in _own(owner))
    if _has_rules(instance):  # What a property gives can't be told without running it.
        return any(_is_frame(x) or _is_unsigned(x) or isinstance(x, _PROPERTIES) for x in held)
    is_at_risk = "pandas" in sys.modules and hasattr(instance, "__compiled__")
    return is_at_risk and any(map(_is_frame, held))


def _own(owner: object) -> list[Any]:
    return list(getattr(owner, "__dict__", {}).values())


def _has_rules(instance: object) -> bool:
    return getattr(type(instance), "__has_rules__", False)


def _is_frame(value: object) -> bool:
    pandas = sys.modules.get("pandas")  # If nobody has imported it, nothing is from it.
    return pandas is not None and isinstance(value, (pandas.Series, pandas.DataFrame))


def _is_unsigned(value: object) -> bool:
    return isinstance(value, (np.ndarray, np.generic)) and value.dtype.kind == "u"


def _is_written_for_arrays(instance: object, name: str, member: Any) -> bool:
    """Without rules, a method that a subclass adds is not, unless that is `@compiled` too."""
    if not (isinstance(member, types.MethodType) and member.__self__ is instance):
        return False
    if member.__module__ == "anneal.problem":  # Its defaults read the class of `self`.
        return False
    if _has_rules(instance):
        return True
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
            if _is_frame(value) or _is_unsigned(value):
                converted[name] = as_searched(instance, value)
            elif _is_written_for_arrays(instance, name, value):
                converted[name] = types.MethodType(value.__func__, self)
            else:
                return value
        return converted[name]

    def __setattr__(self, name: str, value: Any) -> None:
        instance, converted = object.__getattribute__(self, "_parts")
        converted.pop(name, None)
        setattr(instance, name, value)
