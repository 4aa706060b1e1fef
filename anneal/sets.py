"""Sets that give their items in one order, whatever their history and in any process.

Python's own order follows both, so a move that picks from a set would not repeat with its seed.
"""

import copy
import dataclasses
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Set
from typing import Any, Self

import numpy as np

_OPERATIONS = (
    *("__and__", "__or__", "__sub__", "__xor__", "__rand__", "__ror__", "__rsub__", "__rxor__"),
    *("copy", "difference", "intersection", "symmetric_difference", "union"),
)
#: The parts of a long list are alike, so its first few show whether it holds sets.
_PARTS_INSPECTED = 16
#: Sets are looked for only so far down, since a state may be a long chain, or refer to itself.
_DEPTH = 4
#: Most states hold only these, so they are passed over without a closer look.
_LEAVES = frozenset({int, float, bool, str, np.ndarray})


def in_order(items: Iterable[Any]) -> list[Any]:
    """Return the items sorted, also where they are sets themselves or can't be compared."""
    listed = list(items)
    kinds = set(map(type, listed))
    return sorted(listed, key=None if kinds <= {int, float} or kinds == {str} else _rank)


def _rank(item: object) -> tuple[str, Any]:
    if isinstance(item, int | float) or hasattr(item, "__index__"):
        return "number", item
    if isinstance(item, Set | tuple):
        ranks = list(map(_rank, item))
        return ("tuple", ranks) if isinstance(item, tuple) else ("set", sorted(ranks))
    if type(item).__repr__ is object.__repr__:  # That would show only its address.
        return type(item).__name__, [_rank(part) for part in getattr(item, "__dict__", {}).items()]
    return type(item).__name__, item if isinstance(item, str) else repr(item)


def _members(items: Iterable[Any]) -> list[Any]:
    """Return a set's items in order, with any sets among them sorted too."""
    listed = in_order(items)
    is_flat = not listed or (type(listed[0]) in _LEAVES and type(listed[-1]) in _LEAVES)
    return listed if is_flat else list(map(with_sorted_sets, listed))


class SortedSet(set[Any]):
    def __iter__(self) -> Iterator[Any]:
        return iter(_members(super().__iter__()))

    def pop(self) -> Any:
        for item in self:
            self.remove(item)
            return item
        return super().pop()

    def __repr__(self) -> str:
        return repr(set(self))


class SortedFrozenSet(frozenset[Any]):
    __slots__ = ("_items",)
    _items: list[Any]

    def __new__(cls, items: Iterable[Any] = ()) -> Self:
        items = _members(items)
        made = super().__new__(cls, items)
        made._items = items
        return made

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)

    def __repr__(self) -> str:
        return repr(frozenset(self))


def _keeping_order(cls: type, name: str) -> Callable[..., Any]:
    operation = getattr(cls, name)

    def method(self: Any, *others: Any) -> Any:
        result = operation(self, *others)
        return result if result is NotImplemented else cls(result)

    return method


for _cls, _name in itertools.product((SortedSet, SortedFrozenSet), _OPERATIONS):
    setattr(_cls, _name, _keeping_order(_cls, _name))


_TO_SORTED = {set: lambda items: SortedSet(in_order(items)), frozenset: SortedFrozenSet}


def holds_sets(state: object, depth: int = _DEPTH) -> bool:
    """Return whether a state is a set, or tuples, lists, dicts and dataclasses that lead to one."""
    if isinstance(state, set | frozenset):
        return True
    parts = itertools.islice(_parts(state), _PARTS_INSPECTED if depth else 0)
    return any(holds_sets(part, depth - 1) for part in parts if type(part) not in _LEAVES)


def with_sorted_sets(state: Any) -> Any:
    return state if type(state) in (SortedSet, SortedFrozenSet) else _converted(state, _TO_SORTED)


def with_plain_sets(state: Any) -> Any:
    """Undo `with_sorted_sets`."""
    if type(state) in _LEAVES or not holds_sets(state):
        return state
    plain = {
        SortedSet: lambda items: set(map(with_plain_sets, items)),
        SortedFrozenSet: lambda items: frozenset(map(with_plain_sets, items)),
    }
    return _converted(state, plain)


def _parts(state: Any) -> Iterable[Any]:
    if type(state) in (tuple, list) or hasattr(type(state), "_make"):
        return state
    if dataclasses.is_dataclass(type(state)):
        return [getattr(state, field.name, None) for field in dataclasses.fields(state)]
    return state.values() if isinstance(state, dict) else ()


def _converted(state: Any, conversions: dict[Any, Any], depth: int = _DEPTH) -> Any:
    if convert := conversions.get(type(state)):
        return convert(state)
    parts = [_converted(part, conversions, depth - 1) for part in _parts(state) if depth]
    if all(map(operator.is_, parts, _parts(state))):
        return state
    if isinstance(state, tuple | list):
        return getattr(state, "_make", type(state))(parts)
    twin = copy.copy(state)
    if isinstance(twin, dict):
        dict.update(twin, zip(state, parts, strict=True))
    else:
        for field, part in zip(dataclasses.fields(twin), parts, strict=True):
            object.__setattr__(twin, field.name, part)  # It may be frozen.
    return twin
