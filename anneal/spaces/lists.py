"""Items shared out among lists, in which their order matters."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from anneal.errors import InputError
from anneal.spaces.arrays import Integers, numbers_below, numeric
from anneal.spaces.axes import Axis
from anneal.spaces.base import Space, changes_to
from anneal.spaces.members import read_members, require_counts
from anneal.spaces.near import nearest
from anneal.spaces.partitions import ListParts, Partition, UnassignedParts
from anneal.spaces.restrictions import (
    draw_allowed,
    fill_in,
    misplaced,
    read_mask,
    read_pins,
    require_a_value_for_each,
)

if TYPE_CHECKING:
    from anneal.native import Rng


class ListsState(NamedTuple):
    """List k is `items[k, :sizes[k]]`.

    `items` is padded with -1 to the longest list, so that equal states are equal arrays.
    """

    items: Integers
    sizes: Integers

    def placed(self) -> Integers:
        """Return the lists laid end to end."""
        return self.items[np.arange(self.items.shape[1]) < self.sizes[:, None]]

    def list_of_each(self, item_count: int) -> Integers:
        """Return the list that each item is in, or -1."""
        list_of = np.full(item_count, -1)
        list_of[self.placed()] = np.repeat(np.arange(len(self.sizes)), self.sizes)
        return list_of


class Lists(Space):
    """Each item is at one place in one list, or if `optional`, perhaps in none.

    `items` and `lists` are each a count or labels. `fixed` maps items to lists, and such an item
    is never left out. `allowed` is a mask of items x lists.
    """

    def __init__(
        self,
        items: Any,
        lists: Any,
        optional: bool = False,
        *,
        fixed: Any = None,
        allowed: Any = None,
        near: Any = None,
    ) -> None:
        self.items, self.lists = Axis("item", items), Axis("list", lists)
        self.size = self.item_count = self.items.count
        self.list_count = self.lists.count
        if not isinstance(optional, bool | np.bool_):
            raise InputError(f"optional must be True or False, for all items, not {optional!r:.60}")
        self.optional = bool(optional)
        #: Items x lists, without the pins, or None if it would rule nothing out.
        self.allowed = read_mask(allowed, self.items, self.lists)
        #: The list to which each item is fixed, or -1.
        self.pins = read_pins(fixed, self.items, self.lists, self.allowed)
        #: Each item's nearest others, nearest first. It has no columns if none were given.
        self.near = nearest(near, self.items)
        if not optional:
            hint = "; with optional=True it would be left out"
            require_a_value_for_each(self.allowed, self.items, self.lists, hint)

    def __repr__(self) -> str:
        return f"Lists({self.items}, {self.lists}{', optional' * self.optional})"

    def from_lists(self, lists: Sequence[ArrayLike]) -> ListsState:
        """Return the state that has these numbers of items in its lists. Nothing is checked."""
        rows = [np.asarray(row, np.int64) for row in lists]
        return _packed(np.concatenate(rows), np.array([len(row) for row in rows]))

    def _arranged(self, order: Integers, list_of: Integers) -> ListsState:
        """Put the items in their lists, in this order. An item of list -1 is left out."""
        order = order[list_of[order] >= 0]
        sizes = np.bincount(list_of[order], minlength=self.list_count)
        return _packed(order[list_of[order].argsort(kind="stable")], sizes)

    @property
    def _is_unrestricted(self) -> bool:
        return not self.optional and self.allowed is None and bool((self.pins < 0).all())

    def random_state(self, rng: Rng) -> ListsState:
        if self._is_unrestricted:
            # The numbers beyond the items' are dividers between one list and the next.
            order = rng.permutation(self.size + self.list_count - 1)
            dividers = np.flatnonzero(order >= self.size)
            sizes = np.diff(dividers, prepend=-1, append=len(order)) - 1
            return _packed(order[order < self.size], sizes)
        mask = self.allowed
        if self.optional and mask is not None:
            mask = np.column_stack([mask, np.ones(self.size, bool)])
        list_of = draw_allowed(rng, self.pins, mask, self.list_count + self.optional)
        list_of[list_of == self.list_count] = -1
        return self._arranged(rng.permutation(self.size), list_of)

    @property
    def log_state_count(self) -> float | None:
        if not self._is_unrestricted:
            return None
        return math.lgamma(self.size + self.list_count) - math.lgamma(self.list_count)

    def decode(self, state: ListsState) -> Any:
        rows = zip(*state, strict=True)
        return self.lists.keyed([self.items.labels_of(row[:size]) for row, size in rows])

    def encode(self, solution: Any) -> ListsState:
        state = self.from_lists(read_members(solution, self.lists, self.items))
        require_counts("the solution", state.placed(), self.items, not self.optional, 1)
        return state

    def as_state(self, given: Any) -> ListsState:
        if not _is_state(given):
            return self.encode(given)
        items, sizes = numeric("the state's items", given[0]), numeric("its sizes", given[1])
        if items.ndim != 2 or not items.shape[:1] == sizes.shape == self.lists.shape:
            raise InputError(
                f"a state of {self!r} has a row of items and a size for each list, "
                f"not the shapes {items.shape} and {sizes.shape}"
            )
        sizes = numbers_below("the state's sizes", sizes, items.shape[1] + 1)
        placed = numbers_below("the state's lists", ListsState(items, sizes).placed(), self.size)
        require_counts("the state", placed, self.items, not self.optional, 1)
        return _packed(placed, sizes)

    def _complete(self, given: Any) -> tuple[ListsState, str]:
        if self.optional or _is_state(given):
            return super()._complete(given)
        state = self.from_lists(read_members(given, self.lists, self.items))
        require_counts("the solution", placed := state.placed(), self.items, 0, 1)
        lacking = self._fill_in(list_of := state.list_of_each(self.size))
        order = np.concatenate([placed, lacking])
        return self._arranged(order, list_of), changes_to(self.items, lacking)

    def _fill_in(self, list_of: Integers) -> Integers:
        none = np.zeros(self.list_count, np.int64)
        return fill_in(list_of, self.pins, self.allowed, none, none + self.size)

    def _repair(self, state: ListsState) -> tuple[ListsState, str]:
        """Send each misplaced item to the end of its pinned list or the shortest that it may."""
        list_of, placed = state.list_of_each(self.size), state.placed()
        is_wrong = misplaced(list_of, self.pins, self.allowed)
        wrong = np.flatnonzero(is_wrong)
        list_of[wrong] = self.pins[wrong]
        if not self.optional:
            self._fill_in(list_of)
        order = np.concatenate([placed[~is_wrong[placed]], wrong])
        return self._arranged(order, list_of), changes_to(self.items, wrong)

    def partitions(self) -> dict[str, Partition]:
        offered: dict[str, Partition] = {"list": ListParts(self, self.lists)}
        if self.optional:
            offered["unassigned"] = UnassignedParts(self, self.items)
        return offered

    def identity(self) -> dict[str, Any]:
        return {
            "space": "Lists",
            "items": self.items.identity(),
            "lists": self.lists.identity(),
            "optional": self.optional,
            "fixed": self.pins,
            "allowed": self.allowed,
        }


def _is_state(given: Any) -> bool:
    # A file keeps a state as a plain tuple.
    is_pair = isinstance(given, tuple) and len(given) == 2
    return isinstance(given, ListsState) or (is_pair and getattr(given[0], "ndim", 0) == 2)


def _packed(placed: Integers, sizes: Integers) -> ListsState:
    items = np.full((len(sizes), max(1, sizes.max())), -1)
    items[np.arange(items.shape[1]) < sizes[:, None]] = placed
    return ListsState(items, sizes)
