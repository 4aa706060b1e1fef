"""What `Choices`, `Groups` and `Subset` share: each cell takes one of a few values."""

from __future__ import annotations

import functools
import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anneal.spaces.arrays import Integers, frozen, numbers_below
from anneal.spaces.axes import Axis
from anneal.spaces.base import CellSpace, changes_to
from anneal.spaces.matching import matched, rebalanced
from anneal.spaces.near import nearest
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


class Assignment(CellSpace):
    """A value's number for each cell. Cells are numbered row by row."""

    def __init__(
        self,
        cells: Axis,
        values: Axis,
        fixed: Any,
        allowed: Any,
        near: Any,
        least: ArrayLike = 0,
        most: ArrayLike | None = None,
    ) -> None:
        super().__init__(cells)
        self.values, self.value_count = values, values.count
        #: Cells x values, without the pins, or None if it would rule nothing out.
        self.allowed = read_mask(allowed, cells, values)
        #: The value to which each cell is fixed, or -1.
        self.pins = read_pins(fixed, cells, values, self.allowed)
        #: Bounds on how many cells take each value.
        self.least = frozen(np.broadcast_to(least, values.count))
        self.most = frozen(np.broadcast_to(self.size if most is None else most, values.count))
        #: Each cell's nearest others, nearest first. It has no columns if none were given.
        self.near = nearest(near, cells)
        require_a_value_for_each(self.allowed, cells, values)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.cells}, {self.values})"

    @functools.cached_property
    def free_cells(self) -> Integers:
        """The cells that may take more than one value."""
        choices = self.value_count if self.allowed is None else self.allowed.sum(axis=1)
        return frozen(np.flatnonzero((self.pins < 0) & (choices > 1)))

    @property
    def is_bounded(self) -> bool:
        return bool(self.least.any() or (self.most < self.size).any())

    def _free_bounds(self) -> tuple[Integers, Integers]:
        """Return the bounds on the cells that are not pinned."""
        pinned = np.bincount(self.pins[self.pins >= 0], minlength=self.value_count)
        return (self.least - pinned).clip(0), self.most - pinned

    def _forced_counts(self) -> Integers | None:
        """Return how many free cells take each value, if that is all that limits them."""
        free_count = (self.pins < 0).sum()
        forced = (bound for bound in self._free_bounds() if bound.sum() == free_count)
        return next(forced, None) if self.allowed is None and self.is_bounded else None

    def random_state(self, rng: Rng) -> Integers:
        if (counts := self._forced_counts()) is not None:
            state = self.pins.copy()
            state[state < 0] = rng.permutation(np.repeat(np.arange(self.value_count), counts))
            return state
        state = draw_allowed(rng, self.pins, self.allowed, self.value_count)
        if not self._meets_bounds(state):
            # Otherwise the same cells would always be the ones to give way.
            state = self._repaired(state, first=rng.integers(self.size))
        return state.reshape(self.shape)

    @property
    def log_state_count(self) -> float | None:
        is_free = self.pins < 0
        if (counts := self._forced_counts()) is not None:
            return log_arrangements(counts)
        if self.is_bounded:
            return None
        if self.allowed is None:
            return int(is_free.sum()) * math.log(self.value_count)
        return math.fsum(np.log(self.allowed.sum(axis=1)[is_free]))

    def _checked(self, state: NDArray[Any]) -> Integers:
        return numbers_below("the state", state, self.value_count)

    def _filled(self, values: Integers) -> tuple[Integers, str]:
        """Return a state in which the cells of value -1 have one, and words for which they are."""
        lacking = fill_in(values, self.pins, self.allowed, self.least, self.most)
        return values.reshape(self.shape), changes_to(self.cells, lacking)

    def _meets_bounds(self, values: Integers) -> bool:
        counts = np.bincount(values[values >= 0], minlength=self.value_count)
        is_within = (self.least <= counts) & (counts <= self.most)
        return bool(is_within.all() and counts.sum() == self.size)

    def _repaired(self, state: Integers, first: int = 0) -> Integers:
        values = np.where(self.pins < 0, state.ravel(), self.pins)
        if self.allowed is not None:
            is_wrong = misplaced(values, self.pins, self.allowed)
            values[is_wrong] = -1 if self.is_bounded else self.allowed[is_wrong].argmax(axis=1)
        if not self._meets_bounds(values):
            free = np.roll(np.flatnonzero(self.pins < 0), -first)
            if self.allowed is None:
                values[free] = rebalanced(values[free], *self._free_bounds())
            else:
                values[free] = matched(values[free], self.allowed[free], *self._free_bounds())
        return values.reshape(self.shape)

    def identity(self) -> dict[str, Any]:
        return {
            "cells": self.cells.identity(),
            "values": self.values.identity(),
            "fixed": self.pins,
            "allowed": self.allowed,
            "least": self.least,
            "most": self.most,
        }


def log_arrangements(counts: Integers) -> float:
    """Return ln of the number of sequences that hold each thing so many times."""
    return math.lgamma(counts.sum() + 1) - math.fsum(math.lgamma(n + 1) for n in counts.tolist())
