"""A digest of a user's objects, whole: their data, their classes and the code that these reach."""

import contextlib
import dis
import functools
import importlib
import inspect
import os
import pickle
import re
import site
import types
from collections.abc import Callable, Mapping, Set
from pathlib import Path
from typing import Any

import numpy as np

from anneal.native.fingerprint import _Digest, is_library, names_used, nested_code, outside_values

#: What Python and its libraries add to a class, none of which is behaviour.
_BOOKKEEPING = re.compile(
    r"plot|_abc_impl|__(module|qualname|doc|dict|weakref|annotat\w+|firstlineno|static_attributes"
    r"|slotnames|dataclass_\w+|orig_bases|parameters|abstractmethods|repr|str|compiled)__"
)
_OUR_FOLDERS = tuple(
    f"{Path(__file__).parents[2] / name}{os.sep}" for name in ("anneal", "problems")
)
_INSTALLED = (*site.getsitepackages(), site.getusersitepackages())


def deep_fingerprint(thing: Any, data_of: Callable[[Any], Any] = lambda thing: None) -> str:
    """Return a digest that any edit to the user's code or data changes, and no edit to ours.

    `data_of` may return the data that stands for an object in place of its attributes.
    """
    digest = _DeepDigest(data_of)
    digest.add(thing, frozenset())
    return digest.hash.hexdigest()[:32]


def is_ours(thing: Any) -> bool:
    """Return whether a module, class or function is part of this distribution."""
    return _file_of(thing).startswith(_OUR_FOLDERS)


def _is_known_by_name(thing: Any) -> bool:
    return is_ours(thing) or is_library(thing) or _file_of(thing).startswith(_INSTALLED)


def _file_of(thing: Any) -> str:
    return getattr(inspect.getmodule(thing), "__file__", None) or ""


class _DeepDigest(_Digest):
    def __init__(self, data_of: Callable[[Any], Any]) -> None:
        super().__init__()
        self._data_of = data_of

    def _add_code(self, code: types.CodeType) -> None:
        self._note(code.co_code, code.co_names, code.co_argcount, code.co_exceptiontable)
        self.add(code.co_consts, frozenset())

    def _add_function(self, function: types.FunctionType) -> None:
        code = function.__code__
        if function.__doc__ and code.co_consts[:1] == (function.__doc__,):
            code = code.replace(co_consts=(None, *code.co_consts[1:]))
        self._add_code(code)
        reached = (function.__defaults__, function.__kwdefaults__, outside_values(function))
        attributes = names_used(code)[1]
        self.add((*reached, vars(function)), attributes)
        steps = [step for part in nested_code(code) for step in dis.get_instructions(part)]
        imported = {step.argval for step in steps if step.opname == "IMPORT_FROM"}
        for name in (step.argval for step in steps if step.opname == "IMPORT_NAME"):
            with contextlib.suppress(ImportError, ValueError):  # A run will meet the same error.
                self.add(importlib.import_module(name), attributes | imported)

    def _add_object(self, thing: Any, attributes: frozenset[str]) -> None:
        is_named = isinstance(thing, type | types.FunctionType | types.ModuleType)
        if hasattr(type(thing), "__get__") and (inner := _wrapped(thing)):
            self.add(inner, attributes)
        if is_named and _is_known_by_name(thing):
            self._note(thing.__name__)
        elif isinstance(thing, type):
            members = [m for m in sorted(vars(thing).items()) if not _BOOKKEEPING.fullmatch(m[0])]
            self.add((thing.__bases__, tuple(members)), frozenset())
        elif is_named or isinstance(thing, list | Mapping | Set) or _wraps_code(thing):
            super()._add_object(thing, attributes)
        elif (data := self._data_of(thing)) is not None:
            self.add((type(thing), data), frozenset())
        else:
            self._add_instance(thing)

    def _add_instance(self, thing: Any) -> None:
        """Take an object apart as pickle would, which reaches slots and C types too."""
        self.add(type(thing), frozenset())
        if hasattr(thing, "adj") and is_library(type(thing)):  # A graph caches views of itself.
            self.add((list(thing.nodes(data=True)), list(thing.edges(data=True))), frozenset())
            return
        try:
            parts = thing.__reduce_ex__(4)
        except (TypeError, pickle.PicklingError):  # A lock or an open file is no data.
            return
        if isinstance(parts, tuple):
            parts = (*parts[1:3], *(items and list(items) for items in parts[3:5]))
        self.add(parts, frozenset())


def _wraps_code(thing: Any) -> bool:
    return inspect.isroutine(thing) or isinstance(thing, property | functools.partial | np.ufunc)


def _wrapped(thing: Any) -> Any:
    """Return the function behind a decorator such as `cache` or `cached_property`."""
    return getattr(thing, "__wrapped__", None) or getattr(thing, "func", None)
