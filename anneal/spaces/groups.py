"""Items shared out among groups, in which their order doesn't matter."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from anneal.errors import InputError
from anneal.spaces.arrays import Integers, is_many, is_sparse
from anneal.spaces.assignment import Assignment
from anneal.spaces.axes import Axis, some
from anneal.spaces.base import is_state_array
from anneal.spaces.matching import matched
from anneal.spaces.members import read_members, require_counts
from anneal.spaces.partitions import GroupParts, Partition
from anneal.spaces.restrictions import read_range
from anneal.spaces.totals import Totals, entries_of, finite_weights


class Groups(Assignment):
    """Each item is in one group. The state holds a group's number for each item.

    `items` and `groups` are each a count or labels. `sizes` is a number or a tuple (least, most)
    for all groups, or a list or dict with one of those for each. `fixed` maps items to groups,
    and `allowed` is a mask of items x groups.
    """

    def __init__(
        self,
        items: Any,
        groups: Any,
        sizes: Any = None,
        *,
        fixed: Any = None,
        allowed: Any = None,
        near: Any = None,
    ) -> None:
        self.items, self.groups = Axis("item", items), Axis("group", groups)
        super().__init__(self.items, self.groups, fixed, allowed, near, *self._read_sizes(sizes))
        self._require_a_state()

    def _read_sizes(self, sizes: Any) -> Integers:
        count = self.items.count
        is_range = isinstance(sizes, tuple) and len(sizes) == 2
        if not is_many(sizes) or (is_range and not any(map(np.ndim, sizes))):
            return np.array(read_range("sizes", sizes, count))
        each = enumerate(self.groups.one_each("sizes", sizes, default=(None, None)))
        ranges = [read_range(f"the size of {self.groups.name(n)}", x, count) for n, x in each]
        return np.array(ranges).T

    def _require_a_state(self) -> None:
        if not self.least.sum() <= self.size <= self.most.sum():
            is_short = self.most.sum() < self.size
            total = f"most {self.most.sum()}" if is_short else f"least {self.least.sum()}"
            raise InputError(
                f"sizes add up to at {total}, but there are {self.items}; "
                "a size may be a range, (least, most)"
            )
        (least, most), is_free = self._free_bounds(), self.pins < 0
        for group in np.flatnonzero(most < 0)[:1]:
            raise InputError(
                f"fixed puts {self.most[group] - most[group]} items in {self.groups.name(group)}, "
                f"but sizes allows at most {self.most[group]}"
            )
        if least.sum() > is_free.sum():
            raise InputError(
                f"sizes need {least.sum()} items besides those in fixed, "
                f"but only {is_free.sum()} are free"
            )
        if self.allowed is None or not self.is_bounded:
            return
        groups = matched(self.pins[is_free], self.allowed[is_free], least, most)
        clash = f"no grouping meets {'' if is_free.all() else 'fixed, '}sizes and allowed"
        if len(homeless := np.flatnonzero(is_free)[groups < 0]):
            raise InputError(
                f"{clash}: at best there is no room for {len(homeless)} of the items, "
                f"such as {some(self.items.labels_of(homeless))}"
            )
        for group in np.flatnonzero(np.bincount(groups, minlength=len(least)) < least)[:1]:
            raise InputError(f"{clash}: too few items are left to fill {self.groups.name(group)}")

    def decode(self, state: Integers) -> Any:
        members = GroupParts(self, self.groups).parts(state)
        return self.groups.keyed([self.items.labels_of(items) for _, items in members])

    def encode(self, solution: Any) -> Integers:
        return self._group_of_each(solution, least=1)

    def _complete(self, given: Any) -> tuple[Integers, str]:
        if is_state_array(given):
            return super()._complete(given)
        return self._filled(self._group_of_each(given, least=0))

    def _group_of_each(self, solution: Any, least: int) -> Integers:
        members = read_members(solution, self.groups, self.items)
        placed = np.concatenate(members)
        require_counts("the solution", placed, self.items, least, 1)
        state = np.full(self.size, -1)
        state[placed] = np.repeat(np.arange(self.value_count), list(map(len, members)))
        return state

    def partitions(self) -> dict[str, Partition]:
        return {**super().partitions(), "group": GroupParts(self, self.groups)}

    def totals(self, weights: Any) -> Totals:
        """Return a total for each group, from a weight for each item, or from items x groups."""
        if isinstance(weights, Mapping) and not is_sparse(weights):
            weights = self.items.one_each("weights", weights)
        weights = self.groups.aligned("weights", self.items.aligned("weights", weights), 1)
        if not is_sparse(weights) or weights.ndim == 1:
            weights = finite_weights(weights.toarray() if is_sparse(weights) else weights)
        if weights.shape == self.shape:
            return Totals(self, self.groups.labels, weights)
        if weights.shape != (self.size, self.value_count):
            raise InputError(
                f"weights has shape {weights.shape}, but {self!r} needs {self.shape} "
                f"or {self.size, self.value_count}"
            )
        _, items, groups, weights = entries_of(weights)
        return Totals(self, self.groups.labels, weights, items * self.value_count + groups, groups)

    def identity(self) -> dict[str, Any]:
        return {"space": "Groups", **super().identity()}
