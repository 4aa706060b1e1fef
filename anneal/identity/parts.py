"""Takes a user's object apart into named parts, each with a digest.

The parts are its attributes, its methods, and the globals and helpers that these use. Our own
problems and schedules are known by their data alone, so that stored work outlives an upgrade.
"""

import abc
import collections
import contextlib
import dataclasses
import enum
import functools
import hashlib
import importlib
import inspect
import io
import random
import re
import sys
import types
import typing
from collections.abc import Iterator
from typing import Any

import numpy as np

from anneal.contract.members import functions_in, owner, reached
from anneal.identity.origins import is_installed, is_our_dataclass, is_ours, package_of
from anneal.native import Rng, hooks
from anneal.native.bytecode import imports, names_used, normal_form, outside_values
from anneal.native.fingerprint import Hasher, is_library
from anneal.problem import Problem, meets_constraints
from anneal.spaces import Partition, Space

#: Members of a class that play no part in a stored result, most of them added by Python itself.
_BOOKKEEPING = re.compile(
    r"_abc_impl|__(module|qualname|doc|dict|weakref|annotat\w+|firstlineno|replace"
    r"|static_attributes|slotnames|dataclass_\w+|orig_bases|parameters|abstractmethods|repr|str"
    r"|classdictcell|compiled|has_rules)__"
)
_PLAIN = (int, float, complex, bool, str, bytes, range, slice, type(None), type(...))
#: Their state says how often they were used, and what they drew is in the data or the energies.
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState, Rng)
_NEUTRAL_BASES = (object, abc.ABC, typing.Generic, types.SimpleNamespace)
#: A dict with more keys than this is one table, and not a group of settings.
_MOST_NAMED_KEYS = 32
#: Starts the digest of a part that holds bytecode, which no other minor version would share.
PYTHON = "{}.{}:".format(*sys.version_info)


class Parts(Hasher):
    def __init__(self, root: object) -> None:
        self.digests: dict[str, str] = {}
        #: The parts that are None, and may be waiting for data that is loaded on first use.
        self.empty: set[str] = set()
        #: The parts that hold something with no readable contents, such as a connection.
        self.opaque: set[str] = set()
        self._root, self._packages = root, set(_packages(root))
        self._unused: set[str] = set()
        if isinstance(root, Problem) and any(map(self._follows, type(root).__mro__)):
            self._unused = _unused_members(root)  # It is slow, and our own code is never read.
        #: By id, what has been taken apart or queued, under which name.
        self._named: dict[Any, tuple[str, Any]] = {}
        self._pending = collections.deque([("self", root, frozenset[str]())])
        while self._pending:
            self._read(*self._pending.popleft())

    def _read(self, path: str, value: Any, attributes: frozenset[str]) -> None:
        """`attributes` are the names that the code in hand might read from a module."""
        self._path, self._attributes, self._has_code = path, attributes, False
        super().__init__(self.digests.get(path, ""))  # Each part has a hash of its own.
        if value is None:
            self.empty.add(path)
        is_new = id(value) not in self._named
        if is_new and (members := self._members(value)) is not None:
            self._named[id(value)] = path, value
            self._add(type(value))
            self._pending += [(f"{path}.{name}", v, attributes) for name, v in members.items()]
        elif is_new and _is_settings(value):
            self._named[id(value)] = path, value
            self._note(list(value))
            self._pending += [(f"{path}[{key!r}]", v, attributes) for key, v in value.items()]
        else:
            try:
                self._add(value)
            except RecursionError:
                self._hash = hashlib.sha256()
                self.opaque.add(path)
        self.digests[path] = PYTHON * self._has_code + self._hash.hexdigest()[:20]

    def _add(self, thing: Any) -> None:
        if type(thing) in _PLAIN:
            self._note(thing)
        elif isinstance(thing, np.generic) and thing.dtype.kind in "biufcSU":
            self._note(thing.dtype.str, thing.item())
        elif type(thing) in (tuple, list):
            is_flat = all(type(item) in _PLAIN for item in thing)
            self._note(type(thing).__name__, thing if is_flat else len(thing))
            if not is_flat and (type(thing) is tuple or self._is_new(thing)):
                for item in thing:
                    self._add(item)
        elif isinstance(thing, set | frozenset):
            self._note(sorted(map(self._digest_alone, thing)))
        elif type(thing) in (np.ndarray, np.memmap) and not thing.dtype.hasobject:
            self._note(thing.dtype.descr, thing.shape)
            self._hash.update(np.ascontiguousarray(thing).reshape(-1).view(np.uint8).data)
        elif isinstance(thing, type | types.ModuleType | types.FunctionType):
            self._add_code(thing)
        elif isinstance(thing, _GENERATORS):
            self._note(type(thing).__name__)
        elif id(thing) in self._named:
            self._note(self._named[id(thing)][0])
        elif self._is_new(thing):
            self._add(self._contents(thing))

    def _digest_alone(self, item: object) -> str:
        """Return a digest that doesn't depend on which items of a set came before."""
        outer = self._hash, self._seen
        self._hash, self._seen = hashlib.sha256(), {}
        self._add(item)
        digest, (self._hash, self._seen) = self._hash.hexdigest(), outer
        return digest

    # Objects.

    def _contents(self, thing: Any) -> Any:
        """Return plainer things that stand for an object."""
        if (members := self._members(thing)) is not None:
            return type(thing), list(members.items())
        if type(thing) is dict or isinstance(thing, types.MappingProxyType):
            return list(thing.keys()), list(thing.values())
        if isinstance(thing, enum.Enum):
            return type(thing).__name__, thing.name, thing.value
        if isinstance(thing, types.MethodType):
            return thing.__func__, thing.__self__
        if isinstance(thing, functools.partial):
            return thing.func, thing.args, thing.keywords
        if code := list(functions_in(thing)):
            return code, repr(hooks.declared_signatures(thing))
        if is_library(type(thing)) and hasattr(thing, "adj"):  # A graph caches views of itself.
            return thing.graph, list(thing.nodes(data=True)), list(thing.edges(data=True))
        if is_library(type(thing)) and hasattr(thing, "tocoo"):  # So does a sparse matrix.
            (entries := thing.tocoo(copy=True)).sum_duplicates()
            return entries.shape, entries.coords, entries.data
        try:
            recipe = thing.__reduce_ex__(4)  # As pickle takes it apart, which reaches C types too.
        except Exception:  # Each library refuses with an error of its own.
            if not _holds_no_data(thing):
                self.opaque.add(self._path)
            return type(thing)
        if isinstance(recipe, str):
            return recipe
        return type(thing), *recipe[1:3], *(items and list(items) for items in recipe[3:5])

    def _members(self, thing: object) -> dict[str, Any] | None:
        """Return by name what defines an instance, or None if its attributes may not be all."""
        cls = type(thing)
        if is_our_dataclass(thing):
            return given_fields(thing)
        if isinstance(thing, Space | Partition):
            return thing.identity()
        if isinstance(thing, Problem) and callable(identity := getattr(thing, "identity", None)):
            return {"identity()": identity(), **_added_attributes(thing)}
        is_plain = all(
            base in _NEUTRAL_BASES or is_ours(base) or self._follows(base) for base in cls.__mro__
        )
        return _attributes(thing) if is_plain and cls not in (object, Rng) else None

    # Code.

    def _follows(self, code: Any) -> bool:
        """Libraries are known by name, but not the package that the object itself is from."""
        if is_ours(code) or is_library(code):
            return False
        return not is_installed(code) or package_of(code) in self._packages

    def _add_code(self, code: Any) -> None:
        name = code.__name__
        self._note(name)
        if not self._follows(code):
            if wrapped := isinstance(code, types.FunctionType) and vars(code).get("__wrapped__"):
                self._add(wrapped)
        elif isinstance(code, types.ModuleType):
            for attribute in sorted(self._attributes & vars(code).keys()):
                self._queue(code, f"{name}.{attribute}", vars(code)[attribute], self._attributes)
        elif isinstance(code, type):
            self._add(code.__bases__)
            skipped = self._unused if isinstance(self._root, code) else ()
            for key, member in sorted(vars(code).items()):
                if not (
                    _BOOKKEEPING.fullmatch(key) or key in skipped or member is meets_constraints
                ):
                    self._queue(code, f"{name}.{key}", member, frozenset())
        else:
            self._add_function(code)

    def _add_function(self, function: types.FunctionType) -> None:
        self._has_code = True
        self._add(normal_form(function.__code__))
        attributes, outside = names_used(function.__code__)[1], outside_values(function)
        for module, names, level in imports(function.__code__):
            attributes |= {*names, *module.split(".")}
            with contextlib.suppress(ImportError):  # A run will meet the same error.
                found = importlib.__import__(module, function.__globals__, None, names, level)
                outside["." * level + module] = found
        if defaults := (function.__defaults__ or ()) + tuple(
            (function.__kwdefaults__ or {}).items()
        ):
            outside[f"the defaults of {function.__name__}"] = defaults
        outside |= {f"{function.__name__}.{key}": value for key, value in vars(function).items()}
        for name, value in outside.items():
            self._queue(function, name, value, attributes)

    def _queue(self, source: Any, path: str, value: object, attributes: frozenset[str]) -> None:
        key = id(source), path, attributes
        if key not in self._named:
            self._named[key] = path, source
            self._pending.append((path, value, attributes))


def given_fields(thing: Any) -> dict[str, Any]:
    """Return a dataclass's fields, less those at their default, which a later release may add."""
    values = {field: getattr(thing, field.name) for field in dataclasses.fields(thing)}
    return {
        field.name: float(value) if isinstance(value, int | float) else value
        for field, value in values.items()
        if field.default is dataclasses.MISSING or value != field.default
    }


def _packages(thing: Any) -> Iterator[str]:
    """Yield the packages that define a problem or a schedule, or the one that it wraps."""
    yield from map(package_of, (*functions_in(thing), *type(thing).__mro__))
    if is_our_dataclass(thing):
        for field in dataclasses.fields(thing):
            yield from _packages(getattr(thing, field.name))


def _unused_members(problem: Problem) -> set[str]:
    """Return what a problem's classes have that no run uses.

    That is data that the instance hides, and the methods that set it up or show a state.
    """
    members = [item for cls in type(problem).__mro__ for item in vars(cls).items()]
    hidden = {n for n, member in members if n in vars(problem) and not list(functions_in(member))}
    aside = {"__init__", "decode", "plot"}
    called = {*vars(problem), *(name for name, _ in members)} - aside
    return hidden | aside - reached(problem, called)


def _attributes(thing: object) -> dict[str, Any]:
    """Return an instance's attributes, with any that it would work out or load on first use."""
    classes = type(thing).__mro__
    slots = [n for cls in classes for n, m in vars(cls).items() if inspect.ismemberdescriptor(m)]
    found = {
        name: getattr(thing, name) for name in slots if name != "__dict__" and hasattr(thing, name)
    }
    found |= getattr(thing, "__dict__", {})
    for cls in classes:
        for name, member in vars(cls).items():
            if isinstance(member, functools.cached_property):
                found.pop(name, None)
                if not is_ours(cls):  # Ours follow from the data.
                    with contextlib.suppress(Exception):
                        found[name] = getattr(thing, name)
    return dict(sorted(found.items()))


def _added_attributes(problem: Problem) -> dict[str, Any]:
    """Return those that subclasses use, of which an inherited `identity` knows nothing."""
    author = owner(problem, "identity") or type(problem)
    later = [cls for cls in type(problem).__mro__ if cls not in author.__mro__ and not is_ours(cls)]
    roots = [name for cls in later for name in vars(cls)]
    roots += [name for name in vars(problem) if callable(getattr(type(problem), name, None))]
    used = reached(problem, roots, within=later)
    return {name: value for name, value in _attributes(problem).items() if name in used}


def _is_settings(value: Any) -> bool:
    is_small = type(value) is dict and len(value) <= _MOST_NAMED_KEYS
    return is_small and all(type(key) is str for key in value)


def _holds_no_data(thing: object) -> bool:
    """A lock, a descriptor, or a stream that is only written to."""
    if isinstance(thing, io.IOBase):
        return thing.closed or thing.writable()
    return type(thing).__module__ in ("_thread", "threading") or hasattr(type(thing), "__get__")
