"""Checked lists of weighted pairs, and how edge lists and graphs become one."""

import itertools
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anneal.errors import InputError, distinct_labels, real_number
from anneal.kernels import Floats
from problems.inputs import as_floats

#: Far enough from the ends of float64 that no sum, square or ratio of weights overflows.
LARGEST_WEIGHT = 1e100
MOST_VARIABLES = 2**31 - 1
#: Large inputs are worked on in bands of rows, so that the working arrays stay small.
ENTRIES_A_BAND = 2**16
#: A band of a list costs a pass over the whole list.
_MOST_BANDS = 16

Labels = Sequence[Hashable]


class Terms(NamedTuple):
    """Weighted pairs of variables, counted from 0. Each entry counts once, and repeats add up."""

    size: int
    rows: NDArray[np.int64]
    columns: NDArray[np.int64]
    weights: Floats

    @property
    def entry_count(self) -> int:
        return len(self.weights)

    def weight(self, row: int, column: int) -> float:
        return float(self.weights[(self.rows == row) & (self.columns == column)].sum())

    def select(self, which: np.ndarray) -> "Terms":
        return Terms(self.size, self.rows[which], self.columns[which], self.weights[which])

    def diagonal(self) -> Floats:
        loops = self.select(self.rows == self.columns)
        return sum_by(loops.rows, loops.weights, self.size)

    def off_diagonal(self) -> "Terms":
        return self.select(self.rows != self.columns)

    def transposed(self) -> "Terms":
        return Terms(self.size, self.columns, self.rows, self.weights)

    def scaled(self, above: float, below: float) -> "Terms":
        """Multiply the entries on each side of the diagonal by a factor."""
        weights = self.weights.astype(np.float64)
        np.multiply(weights, above, out=weights, where=self.rows < self.columns)
        np.multiply(weights, below, out=weights, where=self.rows > self.columns)
        return self._replace(weights=weights)._without_zeros()

    def merged(self) -> "Terms":
        """Return the entries in row order, with repeats added up and zeros left out."""
        keys, terms = self.rows * self.size + self.columns, self
        if (keys[1:] <= keys[:-1]).any():
            order = np.argsort(keys, kind="stable")  # So repeats add up in the order of the list.
            keys, weights = keys[order], self.weights[order]
            del order
            if not (is_new := np.append(True, keys[1:] != keys[:-1])).all():
                keys = keys[is_new]
                weights = sum_by(np.cumsum(is_new) - 1, weights, len(keys))
            terms = Terms(self.size, keys // self.size, keys % self.size, weights)
        return terms._without_zeros()

    def _without_zeros(self) -> "Terms":
        return self if self.weights.all() else self.select(np.flatnonzero(self.weights))

    def upper(self) -> "Terms":
        """Return each pair once, the lower index first."""
        ends = self.rows, self.columns
        return Terms(self.size, np.minimum(*ends), np.maximum(*ends), self.weights).merged()

    def bands(self) -> Iterator["Terms"]:
        """Yield the pairs in both orders, merged and without loops, some whole rows at a time."""
        ends = np.bincount(self.rows, minlength=self.size)
        ends += np.bincount(self.columns, minlength=self.size)
        count = min(2 * self.entry_count // ENTRIES_A_BAND + 1, _MOST_BANDS)
        cuts = np.searchsorted(ends.cumsum(), np.arange(1, count) * (2 * self.entry_count // count))
        for first, last in itertools.pairwise([0, *cuts.tolist(), self.size]):
            inside = [(first <= end) & (end < last) for end in (self.rows, self.columns)]
            near = np.flatnonzero(inside[0] | inside[1])
            pairs = self.select(near).off_diagonal()
            rows = np.column_stack([pairs.rows, pairs.columns]).ravel()
            columns = np.column_stack([pairs.columns, pairs.rows]).ravel()
            both = Terms(self.size, rows, columns, np.repeat(pairs.weights, 2))
            yield both.select(np.flatnonzero((first <= rows) & (rows < last))).merged()


def sum_by(groups: np.ndarray, values: np.ndarray, size: int) -> Floats:
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def real_array(name: str, values: Any) -> Floats:
    array = as_floats(name, values)
    if not -LARGEST_WEIGHT <= array.min(initial=0) <= array.max(initial=0) <= LARGEST_WEIGHT:
        wrong = array[~(np.abs(array) <= LARGEST_WEIGHT)][0]
        raise InputError(
            f"{name} must be finite and within ±{LARGEST_WEIGHT:g}, but one is {wrong}"
        )
    return array


def edge_terms(edges: Any, labels: Iterable[Hashable] | None) -> tuple[Terms, Labels]:
    """Number the ends of (u, v) or (u, v, weight) edges, or of a dict from (u, v) to weight."""
    known = [] if labels is None else distinct_labels(labels)
    index = {label: number for number, label in enumerate(known)}
    is_dict = isinstance(edges, dict)
    ends, weights = [], []
    for edge in edges.items() if is_dict else edges:
        try:
            u, v, *rest = (*edge[0], edge[1]) if is_dict else edge
            (weight,) = rest or [1]
            ends += [index.setdefault(u, len(index)), index.setdefault(v, len(index))]
        except (TypeError, ValueError):
            raise InputError(f"an edge must be (u, v) or (u, v, weight), not {edge!r}") from None
        if labels is not None and len(index) > len(known):
            raise InputError(f"the edge {edge!r} has an end that is not among the labels")
        is_plain = type(weight) in (int, float) and abs(weight) <= LARGEST_WEIGHT
        weights.append(weight if is_plain else real_number(f"the weight of {(u, v)!r}", weight))
    rows, columns = np.array(ends, np.int64).reshape(-1, 2).T
    return Terms(len(index), rows, columns, real_array("weights", weights)), list(index)
