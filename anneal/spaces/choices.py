"""A value for each cell of a row or a grid."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from anneal.errors import InputError
from anneal.spaces.arrays import Integers, is_sparse
from anneal.spaces.assignment import Assignment
from anneal.spaces.axes import Axis, Grid, cells_from, is_pandas
from anneal.spaces.partitions import ColumnParts, Partition, RowParts
from anneal.spaces.totals import Totals, entries_of, row_labels


class Choices(Assignment):
    """Each cell takes one of the values. The state holds their numbers.

    `cells` and `values` are each a count or labels. A tuple of numbers or sequences is a grid,
    (rows, columns), so labels that are numbers or tuples must come in a list. `fixed` maps cells
    to values, and `allowed` is a mask of cells x values, or of rows x columns x values.
    """

    def __init__(
        self, cells: Any, values: Any, *, fixed: Any = None, allowed: Any = None, near: Any = None
    ) -> None:
        super().__init__(cells_from(cells), Axis("value", values), fixed, allowed, near)

    def decode(self, state: Integers) -> Any:
        return self.cells.keyed(self.values.labels_of(state.ravel()))

    def encode(self, solution: Any) -> Integers:
        labels = self.cells.one_each("the solution", solution)
        return self.values.numbers("the solution", labels).reshape(self.shape)

    def _complete(self, given: Any) -> tuple[Integers, str]:
        """Only a solution that names its cells can show which of them it lacks."""
        if is_pandas(given) and self._names_too_few(given):
            given = given.to_dict("index") if given.ndim == 2 else given.to_dict()
        if not isinstance(given, Mapping):
            return super()._complete(given)
        lacking = object()
        labels = self.cells.one_each("the solution", given, lacking)
        values = [-1 if x is lacking else self.values.number("the solution", x) for x in labels]
        return self._filled(np.array(values, np.int64))

    def _names_too_few(self, table: Any) -> bool:
        axes = self.cells.sides if table.ndim == 2 else [self.cells]
        if table.size >= self.size or table.ndim != len(axes):
            return False
        return all(
            axis.is_labelled and index.is_unique and all(label in axis for label in index)
            for axis, index in zip(axes, table.axes, strict=True)
        )

    def partitions(self) -> dict[str, Partition]:
        offered = super().partitions()
        if isinstance(self.cells, Grid):
            offered["row"] = RowParts(self, self.cells.rows)
            offered["column"] = ColumnParts(self, self.cells.columns)
        return offered

    def totals(self, weights: Any) -> Totals:
        """Return a total for each row of weights, whose columns are `cell * values + value`.

        Dense weights may also have the shape (totals, *state's shape, values). A DataFrame's
        columns may be labelled (cell, value), or (row, column, value).
        """
        if is_pandas(weights) and weights.axes[-1].nlevels > 1:
            weights = self._choices().aligned("weights", weights, weights.ndim - 1)
        entries = entries_of(weights)
        by_cell = (*self.shape, self.value_count), (self.size, self.value_count)
        shape = weights.shape if is_sparse(weights) else np.shape(weights)
        if entries.shape[1] != self.size * self.value_count or (
            len(shape) > 2 and shape[1:] not in by_cell
        ):
            raise InputError(
                f"weights has shape {shape}, but {self!r} needs totals x "
                f"{self.size * self.value_count}, or totals x {' x '.join(map(str, by_cell[0]))}"
                + "; for one total, pass [weights]"
                * (shape in by_cell)
            )
        labels = row_labels(weights, entries)
        return Totals(self, labels, entries.weights, entries.columns, entries.rows)

    def _choices(self) -> Axis:
        axes = *self.cells.sides, self.values
        return Axis("choice", itertools.product(*(axis.labels for axis in axes)))

    def identity(self) -> dict[str, Any]:
        return {"space": "Choices", **super().identity()}
