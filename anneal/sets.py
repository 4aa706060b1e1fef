"""Sets that give their items in one order, whatever their history and in any process.

Python's own order follows both, so a move that picks from a set would not repeat with its seed.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Set
from typing import Any, Self

_OPERATIONS = (
    *("__and__", "__or__", "__sub__", "__xor__", "__rand__", "__ror__", "__rsub__", "__rxor__"),
    *("copy", "difference", "intersection", "symmetric_difference", "union"),
)
#: The parts of a long list are alike, so its first few show whether it holds sets.
_PARTS_INSPECTED = 16


def in_order(items: Iterable[Any]) -> list[Any]:
    """Return the items sorted, also where they are sets themselves or can't be compared."""
    listed = list(items)
    kinds = set(map(type, listed))
    return sorted(listed, key=None if kinds <= {int, float} or kinds == {str} else _rank)


def _rank(item: Any) -> tuple[str, Any]:
    if isinstance(item, int | float) or hasattr(item, "__index__"):
        return "number", item
    if isinstance(item, Set | tuple):
        ranks = list(map(_rank, item))
        return ("tuple", ranks) if isinstance(item, tuple) else ("set", sorted(ranks))
    if type(item).__repr__ is object.__repr__:  # That would show only its address.
        return type(item).__name__, [_rank(part) for part in getattr(item, "__dict__", {}).items()]
    return type(item).__name__, item if isinstance(item, str) else repr(item)


class SortedSet(set[Any]):
    def __iter__(self) -> Iterator[Any]:
        return iter(in_order(super().__iter__()))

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
        items = in_order(items)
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


def holds_sets(state: Any) -> bool:
    """Return whether a state is a set, or tuples, lists and dicts that lead to one."""
    if not _is_container(state):
        return isinstance(state, set | frozenset)
    parts = state.values() if isinstance(state, dict) else state
    return any(map(holds_sets, itertools.islice(parts, _PARTS_INSPECTED)))


def with_sorted_sets(state: Any) -> Any:
    return _converted(state, {set: lambda s: SortedSet(in_order(s)), frozenset: SortedFrozenSet})


def with_plain_sets(state: Any) -> Any:
    """Undo `with_sorted_sets`."""
    plain = {SortedSet: set, SortedFrozenSet: frozenset}
    return _converted(state, plain) if holds_sets(state) else state


def _converted(state: Any, conversions: dict[Any, Any]) -> Any:
    if convert := conversions.get(type(state)):
        return convert(state)
    if not _is_container(state):
        return state
    if isinstance(state, dict):
        return {key: _converted(part, conversions) for key, part in state.items()}
    return getattr(state, "_make", type(state))(_converted(part, conversions) for part in state)


def _is_container(state: Any) -> bool:
    return type(state) in (tuple, list, dict) or hasattr(type(state), "_make")
