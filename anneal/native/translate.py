"""Turns plain Python functions, and the helpers and constants that they name, into Numba's."""

import collections
import contextlib
import dataclasses
import enum
import functools
import inspect
import types
from collections.abc import Callable, Iterable
from typing import Any

import numba
import numpy as np

from anneal.native import generic, hooks
from anneal.native.bytecode import names_used, outside_values
from anneal.native.diagnostics import Diagnostics
from anneal.native.fingerprint import is_library
from anneal.native.rewrite import DOT, PARENT, REPLACE, dot, replace_field, rewritten
from anneal.states import has_single_precision

#: A list that no array can hold becomes a tuple, whose length is part of its type and slows
#: compilation.
_LONGEST_TUPLE = 200


class Translator:
    """Makes bounds-checked copies of functions. The originals are never changed."""

    def __init__(self, owner: type, tag: str, diagnostics: Diagnostics) -> None:
        self._owner = owner
        self._tag = tag
        self._diagnostics = diagnostics
        self._done: dict[Any, Any] = {}
        self.saw_single_precision = False

    def function(self, original: Any) -> Any:
        """Return a dispatcher for a function, to be called from compiled code only."""
        if original in self._done:
            return self._done[original]
        function = hooks.python_function(original)
        code, outside = rewritten(function), outside_values(function)
        self.saw_single_precision |= "float32" in names_used(code)[1]
        if "__class__" in outside:
            outside[PARENT] = super(outside["__class__"], self._owner)
        cells = {name: types.CellType() for name in code.co_freevars}
        space = {
            "__name__": __name__,
            "__builtins__": function.__builtins__,
            REPLACE: replace_field,
            DOT: dot,
        }
        clone = types.FunctionType(
            code, space, function.__name__, function.__defaults__, tuple(cells.values())
        )
        clone.__kwdefaults__ = function.__kwdefaults__
        # The linker tells functions apart by name, also those that come from the cache.
        clone.__qualname__ = f"{function.__name__}_{self._tag}_{len(self._done)}"
        dispatcher = internal(clone, boundscheck=True, **hooks.declared_options(original))
        self._diagnostics.watch(dispatcher, function)
        self._done[original] = dispatcher  # Before the names it uses, which may lead back here.
        for name, value in outside.items():
            space[name] = self._value(value, names_used(function.__code__)[1])
            if name in cells:
                cells[name].cell_contents = space[name]
        if signatures := hooks.declared_signatures(original):
            for signature in signatures:
                self._diagnostics.compile_or_explain(dispatcher.compile, signature)
            dispatcher.disable_compile()
        return dispatcher

    def _value(self, value: Any, attributes: frozenset[str], depth: int = 0) -> Any:
        if isinstance(value, types.MethodType) and isinstance(value.__self__, type):
            return value  # A class method on a named class has no record to stand for `cls`.
        if is_own_function(value):
            return self.function(value)
        self.saw_single_precision |= has_single_precision(as_data(value))
        if isinstance(value, list | range | tuple | np.ndarray):
            data = as_data(value)
            return data.copy() if isinstance(data, np.ndarray) else data
        if depth < 4 and _is_namespace(value):
            # Numba reads a module's attributes as constants, so one stands in for the object.
            module = types.ModuleType(getattr(value, "__name__", "constants"))
            for name in sorted(attributes):
                if hasattr(value, name):
                    setattr(module, name, self._value(getattr(value, name), attributes, depth + 1))
            return module
        return value


def internal(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that is folded into its callers and that Python never calls."""
    return numba.njit(
        function, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **options
    )


def is_own_function(value: Any) -> bool:
    """Return whether a value is a user's function, as opposed to a library's or a kernel's."""
    if hooks.is_dispatcher(value):
        return not hooks.CodeCache.serves(value)
    is_overloaded = value is generic.clone  # Machine code has a version of its own.
    return isinstance(value, types.FunctionType) and not (is_library(value) or is_overloaded)


def _is_namespace(value: Any) -> bool:
    if isinstance(value, super | types.SimpleNamespace):
        return True
    if isinstance(value, type) and issubclass(value, tuple | enum.Enum | BaseException):
        return False
    return not (
        is_library(value if inspect.ismodule(value) or isinstance(value, type) else type(value))
        or isinstance(value, enum.Enum)
    )


def as_data(value: Any, properties: Iterable[str] = ()) -> Any:
    """Return lists of numbers as arrays and dataclasses as named tuples, which Numba can read.

    Such a tuple also holds those of the `properties` that the dataclass has.
    """
    if isinstance(value, list | range):
        array = _as_array(value)
        if array is None and len(value) <= _LONGEST_TUPLE:
            return as_data(tuple(value))
        return value if array is None else array
    if type(value) is tuple:
        return tuple(map(as_data, value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {
            field.name: as_data(getattr(value, field.name)) for field in dataclasses.fields(value)
        }
        for name in properties:
            if isinstance(getattr(type(value), name, None), property | functools.cached_property):
                with contextlib.suppress(Exception):  # The code may never read it.
                    fields[name] = as_data(getattr(value, name))
        usable = {name: item for name, item in fields.items() if name[0] != "_" and is_data(item)}
        return _named_tuple(tuple(usable))(**usable)
    return value


def _as_array(items: Any) -> np.ndarray | None:
    try:
        array = np.array(items)
    except ValueError:  # Rows of different lengths.
        return None
    # Records such as (machine, hours) would lose their field names, or their integers.
    first = items[0] if len(items) else None
    is_record = isinstance(first, tuple) and (
        hasattr(first, "_fields")
        or array.dtype.kind == "f"
        and any(all(isinstance(x, int) for x in column) for column in zip(*items, strict=True))
    )
    return array if array.dtype.kind in "biufc" and not is_record else None


def is_data(value: Any) -> bool:
    """Return whether a value can be handed to machine code as it is."""
    if isinstance(value, tuple):
        return all(map(is_data, value))
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biufcS" and value.dtype != np.float16
    if isinstance(value, int):
        return -(2**63) <= value < 2**64
    return value is None or isinstance(value, float | complex | str | enum.Enum)


@functools.cache
def _named_tuple(fields: tuple[str, ...]) -> type:
    return collections.namedtuple("Fields", fields)
