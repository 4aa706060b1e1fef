"""Items in an order."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from anneal.errors import InputError, whole_number
from anneal.spaces.arrays import Integers, frozen, is_many, numbers_below
from anneal.spaces.assignment import log_arrangements
from anneal.spaces.axes import Axis
from anneal.spaces.base import CellSpace, changes_to, is_state_array
from anneal.spaces.members import require_counts
from anneal.spaces.near import nearest

if TYPE_CHECKING:
    from anneal.native import Rng


class Permutation(CellSpace):
    """The items' numbers in order. Its cells are the positions.

    `items` is a count or labels. `repeats` is how often each appears: one number, or one for each.
    """

    def __init__(self, items: Any, repeats: Any = 1, *, near: Any = None) -> None:
        self.items = Axis("item", items)
        if is_many(repeats):
            each = enumerate(self.items.one_each("repeats", repeats))
            counts = [whole_number(f"the repeats of {self.items.name(n)}", x) for n, x in each]
        else:
            counts = [whole_number("repeats", repeats, 1)] * self.items.count
        if not any(counts):
            raise InputError("repeats are all 0, which leaves nothing to put in order")
        super().__init__(Axis("position", sum(counts)))
        self.repeats = frozen(counts)
        #: Each item's nearest others, nearest first. It has no columns if none were given.
        self.near = nearest(near, self.items)

    def __repr__(self) -> str:
        return f"Permutation({self.items}{f', {self.cells}' * (self.size != self.items.count)})"

    def random_state(self, rng: Rng) -> Integers:
        return rng.permutation(np.repeat(np.arange(self.items.count), self.repeats))

    @property
    def log_state_count(self) -> float:
        return log_arrangements(self.repeats)

    def decode(self, state: Integers) -> list[Any]:
        return self.items.labels_of(state)

    def encode(self, solution: Any) -> Integers:
        order = self.items.numbers("the solution", solution)
        require_counts("the solution", order, self.items, self.repeats, self.repeats)
        return order

    def _complete(self, given: Any) -> tuple[Integers, str]:
        """Put what is lacking at the end."""
        if is_state_array(given):
            return super()._complete(given)
        order = self.items.numbers("the solution", given)
        lacking = self.repeats - np.bincount(order, minlength=self.items.count)
        order = np.concatenate([order, np.repeat(np.arange(len(lacking)), lacking.clip(0))])
        require_counts("the solution", order, self.items, self.repeats, self.repeats)
        return order, changes_to(self.items, np.flatnonzero(lacking))

    def _checked(self, state: NDArray[Any]) -> Integers:
        order = numbers_below("the state", state, self.items.count)
        require_counts("the state", order, self.items, self.repeats, self.repeats)
        return order

    def identity(self) -> dict[str, Any]:
        return {"space": "Permutation", "items": self.items.identity(), "repeats": self.repeats}
