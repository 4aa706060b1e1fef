"""Objects whose methods run alike in the interpreter and as machine code.

A `NativeObject` has numbers, arrays and other such objects as attributes. For machine code, a root
and all that it leads to are laid out in one block of words. Every attribute then has a fixed place
and every method is known, so a call costs no more than between plain functions.
"""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from anneal.native.fingerprint import fingerprint
from anneal.states import like


class NativeObject:
    """Methods may assign to attributes that are numbers, and take only positional arguments.

    They may index a tuple of such objects, of any classes, and call a method that all of them have.
    Such a tuple is never empty. No index may be negative. Once it is laid out, no array or
    object may be replaced by another.
    """

    #: The attributes that hold any other kind of value, which methods may replace.
    held: ClassVar[tuple[str, ...]] = ()
    #: The numbers and arrays that `export_objects` copies.
    saved: ClassVar[tuple[str, ...]] = ()


@dataclass(frozen=True)
class ProblemMethod:
    """As an attribute: in machine code the problem's method of this name, and else `function`."""

    name: str
    function: Callable[..., Any]

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


def reachable(root: NativeObject) -> list[NativeObject]:
    """Return a root and the objects that it leads to, in an order that its shape fixes."""
    found = [root]
    for owner in found:
        for value in vars(owner).values():
            for each in value if type(value) is tuple else (value,):
                if isinstance(each, NativeObject) and each not in found:
                    found.append(each)
    return found


def export_objects(root: NativeObject) -> list[np.ndarray]:
    return [np.array(getattr(each, name)) for each in reachable(root) for name in each.saved]


def restore_objects(root: NativeObject, values: list[np.ndarray]) -> None:
    places = ((each, name) for each in reachable(root) for name in each.saved)
    for (owner, name), value in zip(places, values, strict=True):
        if isinstance(current := getattr(owner, name), np.ndarray):
            current[...] = value
        else:
            setattr(owner, name, value.item())


class Slot(NamedTuple):
    """What an attribute is, and where: a word of the block, an object's number or a held value."""

    kind: str
    place: Any
    detail: Any = None


_NUMBERS = {bool: "bool", int: "int", float: "float"}


class MemoryImage:
    """The block of words for a root object. `plan` is the same for all roots of one shape."""

    def __init__(self, root: NativeObject) -> None:
        self._objects = reachable(root)
        self._words: list[int] = []
        self._numbers: list[tuple[NativeObject, str, Slot]] = []
        self._held: list[tuple[NativeObject, str]] = []
        #: Each object's class and slots.
        self.plan: Any = tuple((type(each), tuple(self._slots(each))) for each in self._objects)
        self.words = np.array(self._words, np.int64)
        whole, real = self.words.data, self.words.view(np.float64).data
        self._views: dict[str, Any] = {"bool": whole, "int": whole, "float": real}

    def _slots(self, owner: NativeObject) -> Iterator[tuple[str, Slot]]:
        for name, value in vars(owner).items():
            if name in owner.held:
                self._held.append((owner, name))
                yield name, Slot("held", len(self._held) - 1)
            elif slot := self._slot(owner, name, value):
                yield name, slot

    def _slot(self, owner: NativeObject, name: str, value: Any) -> Slot | None:
        """Return None for what only Python reads."""
        place = len(self._words)
        if type(value) in _NUMBERS:
            self._words.append(0)
            self._numbers.append((owner, name, slot := Slot(_NUMBERS[type(value)], place)))
            return slot
        if isinstance(value, np.ndarray):
            assert value.flags.c_contiguous, name
            self._words += [value.__array_interface__["data"][0], *value.shape]
            return Slot("array", place, (value.dtype.type, value.ndim, value.flags.writeable))
        if isinstance(value, NativeObject):
            return Slot("object", (self._objects.index(value),))
        if isinstance(value, ProblemMethod):
            return Slot("call", value.name)
        if not isinstance(value, tuple):
            return None
        if any(type(part) in _NUMBERS for part in value):
            return None
        parts: list[Any] = [self._slot(owner, name, part) for part in value]
        if all(isinstance(part, NativeObject) for part in value):
            return Slot("objects", tuple(part.place[0] for part in parts))
        return Slot("tuple", tuple(parts), getattr(value, "_fields", None)) if all(parts) else None

    def write(self) -> tuple[Any, ...]:
        """Copy the objects' numbers into the block, and return the held values."""
        for owner, name, slot in self._numbers:
            self._views[slot.kind][slot.place] = getattr(owner, name)
        return tuple(getattr(owner, name) for owner, name in self._held)

    def read(self, held: tuple[Any, ...] = ()) -> None:
        """Give the objects what machine code has made of their numbers and held values."""
        for owner, name, slot in self._numbers:
            value = self._views[slot.kind][slot.place]
            setattr(owner, name, bool(value) if slot.kind == "bool" else value)
        for (owner, name), value in zip(self._held, held, strict=False):
            setattr(owner, name, like(value, getattr(owner, name)))


@functools.cache
def plan_digest(plan: Any) -> str:
    """Return a digest of a plan. It knows the classes by name, and not by their code."""
    return fingerprint(repr(plan))


def read_only(array: np.ndarray) -> np.ndarray:
    """Return a view that neither Python nor machine code will write through."""
    view = array.view()
    view.flags.writeable = False
    return view
