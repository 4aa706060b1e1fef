"""What every space offers, and what those share whose state is one array of cells."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from anneal.errors import InputError, look_up
from anneal.spaces.arrays import HoldsFrozenArrays, numeric
from anneal.spaces.axes import Axis, UnknownLabel, some
from anneal.spaces.partitions import CellParts, Partition, Scopes

if TYPE_CHECKING:
    from anneal.native import Rng
    from anneal.spaces.totals import Totals

#: What to do about a label in a start that the space doesn't have. It may be a slip, so we ask.
IF_GONE = "If it no longer exists, take it out of the plan; what a start lacks is filled in"


class Space(HoldsFrozenArrays, ABC):
    """A set of states. A state holds numbers, and its solution says the same in labels."""

    #: How many cells, items or coordinates a state has. So many steps make a sweep.
    size: int

    @abstractmethod
    def random_state(self, rng: Rng) -> Any:
        """Return a state that keeps `fixed`, `allowed` and the sizes."""

    @property
    @abstractmethod
    def log_state_count(self) -> float | None:
        """ln of the number of states, or None unless `random_state` is uniform over them."""

    @abstractmethod
    def decode(self, state: Any) -> Any:
        """Return the solution that a state stands for."""

    @abstractmethod
    def encode(self, solution: Any) -> Any:
        """Return the state that stands for a solution, even one that `validate` would repair."""

    @abstractmethod
    def as_state(self, given: Any) -> Any:
        """Return a checked copy of a state, or the state of a solution, without any repair.

        An array of numbers or the space's NamedTuple is a state, and anything else a solution.
        """

    def validate(self, given: Any) -> Any:
        """As `completed`, but make a few changes if it breaks `fixed`, `allowed` or a bound."""
        return self._repair(self.completed(given)[0])[0]

    def repairs(self, given: Any) -> str | None:
        """Return a note on what `validate` has to change, or None if nothing."""
        state, added = self.completed(given)
        if not ((changed := self.changes_needed(state)) or added):
            return None
        deeds = [f"filling in {added}"] * bool(added) + [f"changing {changed}"] * bool(changed)
        fault = "incomplete" if added else "outside the space"
        return f"The start was {fault}, and was repaired by {' and '.join(deeds)}."

    def completed(self, given: Any) -> tuple[Any, str]:
        """As `as_state`, but fill in what a solution lacks, and also return words for that."""
        try:
            return self._complete(given)
        except UnknownLabel as error:
            raise InputError(f"{error}. {IF_GONE}") from None

    def _complete(self, given: Any) -> tuple[Any, str]:
        return self.as_state(given), ""

    def changes_needed(self, state: Any) -> str:
        """Return words for what a repair would change, which are empty if nothing."""
        return self._repair(state)[1]

    @abstractmethod
    def _repair(self, state: Any) -> tuple[Any, str]:
        """Return a state of the space that is close to this one, and words for what changed."""

    def neighbour(self, state: Any, rng: Rng) -> Any:
        """Return the state after one of the symmetric moves, or None if the move was void."""
        from anneal.incremental.moves import neighbour

        return neighbour(self, state, rng)

    def partition(self, each: str) -> Partition:
        """Return the parts that a rule's `each` names."""
        return look_up(f"part of a {type(self).__name__}:", each, self.partitions())

    @abstractmethod
    def partitions(self) -> dict[str, Partition]:
        """Return the kinds of part that are on offer, by the name that `each` takes."""

    def scopes(self, rows: Any) -> Scopes:
        """Return parts that are rows of cells, by label. A dict of rows gives each a name."""
        raise InputError(f"{type(self).__name__} has no cells, and so no scopes")

    def totals(self, weights: Any) -> Totals:
        """Return parts that are running totals of dense or sparse weights."""
        raise InputError(f"{type(self).__name__} has no totals; Choices, Groups and Subset do")

    def state_of_factor(self, state: Any, factor: Space) -> Any:
        """Return the part of a state that belongs to `factor`, such as a partition's space."""
        if factor is not self:
            raise InputError(f"{factor!r} is another space than the problem's own")
        return state

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """Return plain data by which stored work knows the space, and which must never change.

        `near` is left out, since it changes neither the states nor their meaning.
        """


class CellSpace(Space):
    """A space whose state is one array, with a number in each cell."""

    def __init__(self, cells: Axis) -> None:
        self.cells = cells
        self.size, self.shape = cells.count, cells.shape

    def as_state(self, given: Any) -> NDArray[Any]:
        if not is_state_array(given):
            return self.encode(given)
        if given.shape != self.shape:
            raise InputError(
                f"a state of {self!r} has shape {self.shape}, not {given.shape}; "
                "an array is taken for a state, so give a solution as a list"
            )
        return self._checked(numeric("the state", given))

    @abstractmethod
    def _checked(self, state: NDArray[Any]) -> NDArray[Any]:
        """Return a copy of an array of the right shape, if its numbers make a state."""

    def _repair(self, state: NDArray[Any]) -> tuple[NDArray[Any], str]:
        repaired = self._repaired(state)
        return repaired, changes_to(self.cells, np.flatnonzero(repaired != state))

    def _repaired(self, state: NDArray[Any]) -> NDArray[Any]:
        return state

    def partitions(self) -> dict[str, Partition]:
        return {"cell": CellParts(self)}

    def scopes(self, rows: Any) -> Scopes:
        return Scopes(self, rows)


def is_state_array(given: Any) -> bool:
    return isinstance(given, np.ndarray) and given.dtype.kind in "biuf"


def changes_to(axis: Axis, changed: NDArray[Any]) -> str:
    """Return such as "2 of 9 items ('Ann', 'Bob')", or nothing if none has changed."""
    return f"{len(changed)} of {axis} ({some(map(axis.label, changed))})" if len(changed) else ""
