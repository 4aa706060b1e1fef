"""A digest of code and of everything that it reaches, so that any edit changes it."""

import dataclasses
import enum
import functools
import hashlib
import inspect
import sys
import sysconfig
import types
from collections.abc import Hashable, Mapping, Set
from pathlib import Path

import numpy as np

from anneal.native.bytecode import names_used, outside_values
from anneal.native.hooks import declared_options, declared_signatures, python_function

_STANDARD_LIBRARY = sys.stdlib_module_names | {"builtins"}
_PYTHONS_FOLDERS = (sysconfig.get_path("stdlib"), sys.base_prefix)
_LIBRARIES = frozenset({"numpy", "numba", "scipy", "llvmlite", "networkx"})
_PLAIN = (int, float, complex, str, bytes, range, slice, type(None), np.generic, np.dtype)


def fingerprint(*things: object) -> str:
    """Return a digest of values and functions, and of the constants and helpers that they use.

    It reads bytecode and not source, so it works in a notebook and ignores comments.
    """
    return Digest.of(things)


def is_library(thing: object) -> bool:
    """Return whether a module, class or function is known by its name and version alone."""
    name = thing.__name__ if inspect.ismodule(thing) else getattr(thing, "__module__", None) or ""
    package = name.partition(".")[0]
    if package in _STANDARD_LIBRARY:
        # A user's own `queue.py` or `code.py` is not the standard library.
        file = getattr(sys.modules.get(package), "__file__", None)
        return file is None or file.startswith(_PYTHONS_FOLDERS)
    return package in _LIBRARIES


@functools.cache
def source_digest(*patterns: str) -> str:
    """Return a digest of this package's files, whose overloads no bytecode leads to."""
    files = sorted(file for pattern in patterns for file in Path(__file__).parent.glob(pattern))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


class Hasher:
    """A running hash of objects that may refer to each other."""

    def __init__(self, prefix: str = "") -> None:
        self._hash = hashlib.sha256(prefix.encode())
        self._seen: dict[Hashable, tuple[int, object]] = {}

    def _note(self, *facts: object) -> None:
        self._hash.update(repr(facts).encode())

    def _is_new(self, thing: object, context: Hashable = None) -> bool:
        """Cycles end here. Holding on to `thing` keeps its id from being used again."""
        key = id(thing), context
        new = key not in self._seen
        self._note(self._seen.setdefault(key, (len(self._seen), thing))[0])
        return new


class Digest(Hasher):
    """Folders of format 1 hold digests made by a subclass, which a change here must not alter."""

    @classmethod
    def of(cls, thing: object, attributes: frozenset[str] = frozenset()) -> str:
        digest = cls()
        digest.add(thing, attributes)
        return digest._hash.hexdigest()[:32]

    def add(self, thing: object, attributes: frozenset[str]) -> None:
        """`attributes` are the names that the code in hand might read from a module or class."""
        if (inner := python_function(thing)) is not thing:
            self._add_declarations(thing)
            thing = inner
        self._note(type(thing).__qualname__)
        if isinstance(thing, enum.Enum):
            self.add((thing.name, thing.value), attributes)
        elif isinstance(thing, _PLAIN):
            self._note(thing)
        elif isinstance(thing, np.ndarray):
            self._add_array(thing)
        elif isinstance(thing, types.CodeType):
            self._add_code(thing)
        elif isinstance(thing, tuple):
            self._note(len(thing), getattr(thing, "_fields", None))
            for item in thing:
                self.add(item, attributes)
        elif isinstance(thing, Set):
            self._note(sorted(map(fingerprint, thing)))
        elif self._is_new(thing, attributes if _is_namespace(thing) else None):
            self._add_object(thing, attributes)

    def _add_declarations(self, compiled: object) -> None:
        options = sorted(declared_options(compiled).items())
        self._note([(name, sorted(o) if isinstance(o, Set) else o) for name, o in options])
        self._note(declared_signatures(compiled))

    def _add_array(self, array: np.ndarray) -> None:
        self._note(array.dtype, array.shape)
        if array.dtype == object:
            self.add(array.tolist(), frozenset())
        else:
            self._hash.update(array.tobytes())

    def _add_code(self, code: types.CodeType) -> None:
        self._note(code.co_code, code.co_names, code.co_varnames, code.co_freevars)
        self._note(code.co_argcount, code.co_kwonlyargcount, code.co_exceptiontable)
        self.add(code.co_consts, frozenset())

    def _add_object(self, thing: object, attributes: frozenset[str]) -> None:
        if isinstance(thing, list):
            self.add(tuple(thing), attributes)
        elif isinstance(thing, Mapping):
            self.add(tuple(thing.items()), attributes)
        elif isinstance(thing, staticmethod | classmethod):
            self.add(thing.__func__, attributes)
        elif isinstance(thing, property):
            self.add(thing.fget, attributes)
        elif isinstance(thing, types.MethodType):
            self.add((thing.__func__, thing.__self__), attributes)
        elif isinstance(thing, functools.partial):
            self.add((thing.func, thing.args, thing.keywords), attributes)
        elif is_library(thing) or isinstance(thing, types.BuiltinFunctionType | np.ufunc):
            name = getattr(thing, "__name__", None) or getattr(thing, "name", None)
            self._note(getattr(thing, "__module__", None), name if isinstance(name, str) else None)
        elif isinstance(thing, types.FunctionType):
            self._add_function(thing)
        else:
            self._add_members(thing, attributes)

    def _add_function(self, function: types.FunctionType) -> None:
        module = function.__module__ or ""
        if module.startswith("anneal.native.") and not function.__closure__:
            self._note(function.__name__, source_digest(module.rpartition(".")[2] + ".py"))
            return
        self._add_code(function.__code__)
        reached = (function.__defaults__, function.__kwdefaults__, outside_values(function))
        self.add(reached, names_used(function.__code__)[1])

    def _add_members(self, owner: object, attributes: frozenset[str]) -> None:
        self._note(getattr(owner, "_fields", None), getattr(owner, "_field_defaults", None))
        if isinstance(owner, enum.EnumType):
            self.add(tuple(owner), attributes)
        if dataclasses.is_dataclass(owner) and not isinstance(owner, type):
            # It travels whole, to functions that read other fields than this one names.
            attributes |= {field.name for field in dataclasses.fields(owner)}
        for name in sorted(attributes):
            # An instance's property is frozen as its value, so the value is what counts.
            look = inspect.getattr_static if isinstance(owner, type) else getattr
            member = look(owner, name, None)
            if member is not None:
                self.add((name, member), attributes)


def _is_namespace(thing: object) -> bool:
    return not isinstance(thing, types.FunctionType | list | Mapping)
