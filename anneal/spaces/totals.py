"""Running totals: sums of the weights of the choices that a state has made."""

from __future__ import annotations

import functools
import itertools
import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anneal.errors import InputError
from anneal.spaces.arrays import (
    Integers,
    frozen,
    is_sparse,
    numeric,
    require,
    starts_of,
    transposed,
)
from anneal.spaces.axes import is_pandas
from anneal.spaces.partitions import NumberedParts, Partition

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from anneal.spaces.assignment import Assignment


class Totals(Partition):
    """Sums of weights. A choice, `cell * value_count + value`, adds to some of the totals.

    For each i in `range(starts[choice], starts[choice + 1])`, it adds `weights[i]` to total
    `totals[i]`. No weight is zero, and no choice has a total twice.

    If `by_group`, there is a total for each group, and an item adds `weights[item]`, which may be
    zero, to that of whichever group it is in. `starts` and `totals` are then empty.

    Weights are int64 if all are whole. Otherwise they are float64, and a total is their `fsum`.
    """

    space: Assignment

    def __init__(
        self,
        space: Assignment,
        labels: Sequence[Any],
        weights: NDArray[Any],
        choices: Integers | None = None,
        totals: Integers | None = None,
    ) -> None:
        self.space, self.labels, self.count = space, labels, len(labels)
        self.by_group = choices is None
        if choices is None or totals is None:
            self.starts = self.totals = frozen([])
        else:
            order = np.lexsort((totals, choices))
            choice_count = space.size * space.value_count
            self.starts = frozen(starts_of(np.bincount(choices, minlength=choice_count)))
            self.totals, weights = frozen(totals[order]), weights[order]
        # Whole numbers whose sum could overflow are safer as floats.
        is_whole = weights.dtype.kind != "f" or (weights == np.floor(weights)).all()
        is_small = np.abs(weights.astype(float)).sum() < 2**62
        self.weights = frozen(weights, np.int64 if is_whole and is_small else np.float64)

    def __repr__(self) -> str:
        return f"Totals({self.count} of {self.space!r})"

    def label(self, number: int) -> Any:
        return self.labels[number]

    def parts(self, state: Integers) -> NumberedParts:
        add: Any = sum if self.weights.dtype.kind == "i" else math.fsum
        return enumerate(map(add, self.terms(state)))

    def terms(self, state: Integers) -> Iterator[list[float]]:
        """Yield the weights that each total is the sum of."""
        totals, weights = self._terms(state.ravel())
        terms = weights[totals.argsort()].tolist()
        starts = starts_of(np.bincount(totals, minlength=self.count)).tolist()
        return (terms[start:stop] for start, stop in itertools.pairwise(starts))

    @functools.cached_property
    def by_total(self) -> tuple[Integers, Integers]:
        """Where each total's choices start, and the choices. Both are of no use if `by_group`."""
        return transposed(self.starts, self.totals, self.count)

    def _terms(self, values: Integers) -> tuple[Integers, NDArray[Any]]:
        if self.by_group:
            return values, self.weights
        choices = np.arange(len(values)) * self.space.value_count + values
        lengths = self.starts[choices + 1] - self.starts[choices]
        offsets = np.repeat(self.starts[choices] - starts_of(lengths)[:-1], lengths)
        made = offsets + np.arange(len(offsets))
        return self.totals[made], self.weights[made]

    def identity(self) -> dict[str, Any]:
        choices = np.repeat(np.arange(len(self.starts[1:])), np.diff(self.starts))
        return {
            "totals": list(self.labels),
            "choice": choices,
            "total": self.totals,
            "weight": self.weights,
        }


class Entries(NamedTuple):
    """The entries of a matrix that are not zero."""

    shape: tuple[int, ...]
    rows: Integers
    columns: Integers
    weights: NDArray[Any]


def finite_weights(given: Any) -> NDArray[Any]:
    weights = numeric("weights", given)
    require("weights", weights, np.isfinite(weights), "finite numbers")
    return weights


def entries_of(given: Any) -> Entries:
    """Read dense or sparse weights. One row may stand alone, and further axes count as one."""
    if not is_sparse(given):
        dense = np.atleast_2d(finite_weights(given))
        dense = dense.reshape(len(dense), math.prod(dense.shape[1:]))
        shape, (rows, columns) = dense.shape, np.nonzero(dense)
        return Entries(shape, rows, columns, dense[rows, columns])
    # Repeated entries are added up, which a narrow type could not hold.
    matrix = given.tocoo(copy=True)
    matrix.data = matrix.data.astype(np.result_type(numeric("weights", matrix.data), np.int64))
    matrix = matrix.reshape(1 if matrix.ndim == 1 else matrix.shape[0], -1)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    for at in np.flatnonzero(~np.isfinite(matrix.data))[:1]:
        raise InputError(
            f"weights must hold finite numbers, but has {matrix.data[at]} "
            f"at [{matrix.row[at]}, {matrix.col[at]}]"
        )
    rows, columns = (index.astype(np.int64) for index in matrix.coords)
    return Entries(matrix.shape, rows, columns, matrix.data)


def row_labels(given: Any, entries: Entries) -> Sequence[Any]:
    """Return the labels of totals that are a matrix's rows: a DataFrame's index, or numbers."""
    is_frame = is_pandas(given) and given.ndim == 2
    return given.index.tolist() if is_frame else range(entries.shape[0])
