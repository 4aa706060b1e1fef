"""Reads a square matrix of weights, dense or sparse, without copying it whole."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from anneal.errors import InputError
from anneal.kernels import Floats
from problems.ising.terms import ENTRIES_A_BAND, MOST_VARIABLES, Terms, real_array


class DenseTerms(NamedTuple):
    """Answers as `Terms` would, from the caller's own array of any real type."""

    matrix: np.ndarray
    above: float = 1
    below: float = 1

    @property
    def size(self) -> int:
        return len(self.matrix)

    @property
    def entry_count(self) -> int:
        return sum(int(np.count_nonzero(self._floats(rows))) for rows in _bands(self.matrix))

    def weight(self, row: int, column: int) -> float:
        return float(self.matrix[row, column]) + 0

    def diagonal(self) -> Floats:
        return self.matrix.diagonal().astype(np.float64) + 0  # The sum turns −0 into 0.

    def merged(self) -> "DenseTerms":
        return self

    def scaled(self, above: float, below: float) -> "DenseTerms":
        return DenseTerms(self.matrix, self.above * above, self.below * below)

    def bands(self) -> Iterator[Terms]:
        for rows in _bands(self.matrix):
            ours, theirs = self._floats(rows), self._floats((slice(None), rows)).T
            ahead = np.arange(self.size) > np.arange(self.size)[rows, None]
            sums = self.above * np.where(ahead, ours, theirs)
            sums += self.below * np.where(ahead, theirs, ours)
            np.fill_diagonal(sums[:, rows], 0)
            kept = sums != 0
            sites, neighbours = np.nonzero(kept)
            yield Terms(self.size, sites + rows.start, neighbours, sums[kept])

    def _floats(self, part: Any) -> Floats:
        return self.matrix[part].astype(np.float64, copy=False)


def _bands(matrix: np.ndarray) -> Iterator[slice]:
    height = ENTRIES_A_BAND // (matrix.shape[1] + 1) + 1
    return (slice(first, first + height) for first in range(0, len(matrix), height))


def matrix_terms(name: str, matrix: Any) -> Terms | DenseTerms:
    """Return the entries of a square matrix, dense or sparse."""
    if isinstance(matrix, Terms):
        return matrix._replace(weights=real_array(name, matrix.weights))
    if hasattr(matrix, "edges") or isinstance(matrix, dict):
        raise InputError(
            f"{name} must be a matrix, not a {type(matrix).__name__}; "
            "use from_networkx for a graph, or from_edges for a dict of pairs"
        )
    is_sparse = hasattr(matrix, "tocoo")
    matrix = matrix.tocoo() if is_sparse else _dense(name, matrix)
    shape = (0, 0) if matrix.shape == (0,) else matrix.shape
    if len(shape) != 2 or shape[0] != shape[1] or shape[0] > MOST_VARIABLES:
        raise InputError(
            f"{name} must be a square matrix of at most {MOST_VARIABLES:,} rows, "
            f"not of shape {shape}"
        )
    if not is_sparse:
        return DenseTerms(matrix.reshape(shape))
    weights = real_array(name, matrix.data)
    return Terms(shape[0], matrix.row.astype(np.int64), matrix.col.astype(np.int64), weights)


def _dense(name: str, matrix: Any) -> np.ndarray:
    """Return a checked array. One of numbers keeps its type, since floats may take more room."""
    array = np.asarray(matrix) if hasattr(matrix, "__array__") else None
    if array is None or array.ndim != 2 or array.dtype.kind not in "biuf":
        return real_array(name, matrix)
    for rows in _bands(array):
        real_array(name, array[rows])
    return array


def undirected_terms(name: str, matrix: Any, factor: float) -> Terms | DenseTerms:
    """Return each pair once, times `factor`, from a symmetric matrix or one with no pair twice.

    The diagonal is left as it is.
    """
    terms = matrix_terms(name, matrix)
    if isinstance(matrix, Terms):
        return terms.scaled(factor, factor)
    terms = terms.merged()
    unequal, largest_gap = _extent(terms.scaled(1, -1))
    if unequal == terms.entry_count - np.count_nonzero(terms.diagonal()):
        return terms.scaled(factor, factor)  # No two entries were of one pair.
    # Products such as A @ D @ A.T are symmetric only to rounding.
    if unequal and largest_gap > (rounding := 1e-13 * _extent(terms.scaled(1, 0))[1]):
        gaps = (band.select(abs(band.weights) > rounding) for band in terms.scaled(1, -1).bands())
        i, j = next((int(gap.rows[0]), int(gap.columns[0])) for gap in gaps if gap.entry_count)
        raise InputError(
            f"{name} must be symmetric or triangular, but [{i}, {j}] is {terms.weight(i, j)} and "
            f"[{j}, {i}] is {terms.weight(j, i)}; pass np.triu(M + M.T, 1) to add the two sides"
        )
    return terms.scaled(factor, 0)


def _extent(terms: Terms | DenseTerms) -> tuple[int, float]:
    """Return the number of pairs that weigh anything, and the size of the heaviest."""
    count, largest = 0, 0.0
    for band in terms.bands():
        count, largest = count + band.entry_count, abs(band.weights).max(initial=largest)
    return count // 2, largest
