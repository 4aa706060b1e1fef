"""The parts of a state on which a rule can be stated."""

from __future__ import annotations

import functools
import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from anneal.spaces.arrays import HoldsFrozenArrays, Integers, frozen, listed, starts_of, transposed
from anneal.spaces.axes import Axis, is_pandas

if TYPE_CHECKING:
    from anneal.spaces.base import CellSpace, Space
    from anneal.spaces.lists import ListsState

NumberedParts = Iterable[tuple[int, Any]]


class Partition(HoldsFrozenArrays, ABC):
    """The parts of one kind that the states of a space have. They may overlap."""

    #: The space that it is of. In a `Product`, that is one of the factors.
    space: Space
    count: int

    @abstractmethod
    def label(self, number: int) -> Any:
        """Return a part's name in the user's labels."""

    @abstractmethod
    def parts(self, state: Any) -> NumberedParts:
        """Return each part's number and the part: a read-only array, or a Python number."""

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """Return plain data by which stored work knows the parts, and which must never change."""


class AxisParts(Partition):
    """One part for each label of an axis."""

    def __init__(self, space: Space, axis: Axis) -> None:
        self.space, self.axis, self.count = space, axis, axis.count

    def label(self, number: int) -> Any:
        return self.axis.label(number)

    def identity(self) -> dict[str, Any]:
        return {"each": self.axis.noun}


class CellParts(AxisParts):
    def __init__(self, space: CellSpace) -> None:
        super().__init__(space, space.cells)

    def parts(self, state: NDArray[Any]) -> NumberedParts:
        return enumerate(state.ravel().tolist())


class RowParts(AxisParts):
    def parts(self, state: Integers) -> NumberedParts:
        return enumerate(frozen(state))


class ColumnParts(AxisParts):
    def parts(self, state: Integers) -> NumberedParts:
        return enumerate(frozen(state.T))


class GroupParts(AxisParts):
    """Each group's members, in rising order."""

    def parts(self, state: Integers) -> NumberedParts:
        sizes = np.bincount(state, minlength=self.count)
        return _runs(state.argsort(kind="stable"), starts_of(sizes))


class ListParts(AxisParts):
    def parts(self, state: ListsState) -> NumberedParts:
        return _runs(state.placed(), starts_of(state.sizes))


class UnassignedParts(AxisParts):
    """Only the items that are in no list. Each is its own number and its own part."""

    def parts(self, state: ListsState) -> NumberedParts:
        left_out = np.flatnonzero(state.list_of_each(self.count) < 0)
        return ((item, item) for item in left_out.tolist())


class Scopes(Partition):
    """Rows of cells. Scope s holds the values of `cells[starts[s] : starts[s + 1]]`.

    A scope's label is the tuple of its cells' labels, or its key if the rows were a dict.
    """

    space: CellSpace

    def __init__(self, space: CellSpace, rows: Any) -> None:
        self.space = space
        # Not any mapping: a NetworkX graph's edges are one, from each edge to its attributes.
        self.names = list(rows) if isinstance(rows, dict) else None
        if self.names is not None:
            rows = rows.values()
        elif is_pandas(rows):
            rows = np.asarray(rows, object)
        labels: Iterable[Any]
        if isinstance(rows, np.ndarray) and rows.ndim == 1 + len(space.shape) == 2:
            lengths, labels = [rows.shape[1]] * len(rows), rows.ravel()
        else:
            members = [listed("each row of scopes", row) for row in listed("scopes", rows)]
            lengths, labels = list(map(len, members)), itertools.chain.from_iterable(members)
        self.count, self.starts = len(lengths), frozen(starts_of(lengths))
        self.cells = frozen(space.cells.numbers("scopes", labels))

    def __repr__(self) -> str:
        return f"Scopes({self.count} of {self.space!r})"

    def label(self, number: int) -> Any:
        if self.names is not None:
            return self.names[number]
        start, stop = self.starts[number : number + 2]
        return tuple(self.space.cells.labels_of(self.cells[start:stop]))

    def parts(self, state: NDArray[Any]) -> NumberedParts:
        return _runs(state.ravel()[self.cells], self.starts)

    @functools.cached_property
    def by_cell(self) -> tuple[Integers, Integers]:
        """Where each cell's scopes start, and the scopes."""
        return transposed(self.starts, self.cells, self.space.size)

    def identity(self) -> dict[str, Any]:
        return {"scopes": self.starts, "cells": self.cells, "names": self.names}


def _runs(values: NDArray[Any], starts: Integers) -> NumberedParts:
    values = frozen(values, values.dtype)
    return enumerate(values[start:stop] for start, stop in itertools.pairwise(starts.tolist()))
