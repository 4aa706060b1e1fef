"""A choice of some of the items."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from anneal.errors import InputError
from anneal.spaces.arrays import Integers, is_sparse, listed
from anneal.spaces.assignment import Assignment
from anneal.spaces.axes import Axis, is_pandas
from anneal.spaces.members import require_counts
from anneal.spaces.restrictions import read_range
from anneal.spaces.totals import Totals, entries_of, row_labels


class Subset(Assignment):
    """Each item is chosen or not. The state holds 1 or 0 for each.

    `items` is a count or labels. `size` is how many are chosen: a number, or (least, most).
    `fixed` maps items to True or False.
    """

    def __init__(
        self, items: Any, size: Any = None, *, fixed: Any = None, near: Any = None
    ) -> None:
        self.items = Axis("item", items)
        count = self.items.count
        least, most = read_range("size", size, count)
        bounds = (count - most, least), (count - least, most)
        super().__init__(self.items, Axis("value", [False, True]), fixed, None, near, *bounds)
        left_out, chosen = (self.pins == 0).sum(), (self.pins == 1).sum()
        if chosen > most:
            raise InputError(f"fixed chooses {chosen} items, but size allows at most {most}")
        if count - left_out < least:
            raise InputError(
                f"fixed leaves {count - left_out} of {self.items} to choose from, "
                f"but size needs at least {least}"
            )

    def __repr__(self) -> str:
        return f"Subset({self.items})"

    def decode(self, state: Integers) -> list[Any]:
        return self.items.labels_of(np.flatnonzero(state))

    def encode(self, solution: Any) -> Integers:
        """Take the chosen items, or else True or False for each item."""
        if not (isinstance(solution, Mapping) or is_pandas(solution)):
            solution = listed("the solution", solution)
        if self._has_a_flag_for_each(solution):
            flags = self.items.one_each("the solution", solution, default=False)
            return self.values.numbers("the solution", flags)
        chosen = self.items.numbers("the solution", solution)
        require_counts("the solution, which lists the chosen items,", chosen, self.items, 0, 1)
        return np.bincount(chosen, minlength=self.size)

    def _has_a_flag_for_each(self, solution: Any) -> bool:
        if isinstance(solution, Mapping):
            return True
        first = solution[:1]
        is_flag = any(isinstance(entry, bool | np.bool_) for entry in first)
        return is_flag and not isinstance(self.items.label(0), bool)

    def totals(self, weights: Any) -> Totals:
        """Return sums over the chosen items, from totals x items, or from one weight for each."""
        if isinstance(weights, Mapping) and not is_sparse(weights):
            weights = self.items.one_each("weights", weights)
        elif is_pandas(weights):
            weights = self.items.aligned("weights", weights, weights.ndim - 1)
        entries = entries_of(weights)
        if entries.shape[1] != self.size or np.ndim(weights) > 2:
            raise InputError(
                f"weights has shape {np.shape(weights)}, but {self!r} needs totals x {self.size}"
                + "; pass its transpose" * (entries.shape[0] == self.size)
            )
        labels = row_labels(weights, entries)
        return Totals(self, labels, entries.weights, 2 * entries.columns + 1, entries.rows)

    def identity(self) -> dict[str, Any]:
        return {"space": "Subset", **super().identity()}
