"""Turns matrices, edge lists and graphs into checked lists of weighted pairs."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anneal.errors import InputError, distinct_labels, real_number
from anneal.kernels import Floats
from problems.inputs import as_floats

#: Far enough from the ends of float64 that no sum, square or ratio of weights overflows.
LARGEST_WEIGHT = 1e100
MOST_VARIABLES = 2**31 - 1

Labels = Sequence[Hashable]


class Terms(NamedTuple):
    """Weighted pairs of variables, counted from 0. Each entry counts once, and repeats add up."""

    size: int
    rows: NDArray[np.int64]
    columns: NDArray[np.int64]
    weights: Floats

    def select(self, which: np.ndarray) -> "Terms":
        return Terms(self.size, self.rows[which], self.columns[which], self.weights[which])

    def diagonal(self) -> Floats:
        loops = self.select(self.rows == self.columns)
        return sum_by(loops.rows, loops.weights, self.size)

    def off_diagonal(self) -> "Terms":
        return self.select(self.rows != self.columns)

    def transposed(self) -> "Terms":
        return Terms(self.size, self.columns, self.rows, self.weights)

    def merged(self) -> "Terms":
        """Return the entries in row order, with repeats added up and zeros left out."""
        keys, group = np.unique(self.rows * self.size + self.columns, return_inverse=True)
        weights = sum_by(group, self.weights, len(keys))
        rows, columns = np.divmod(keys, max(self.size, 1))
        return Terms(self.size, rows, columns, weights).select(weights != 0)

    def upper(self) -> "Terms":
        """Return each pair once, the lower index first."""
        ends = self.rows, self.columns
        return Terms(self.size, np.minimum(*ends), np.maximum(*ends), self.weights).merged()


def sum_by(groups: np.ndarray, values: np.ndarray, size: int) -> Floats:
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def real_array(name: str, values: Any) -> Floats:
    array = as_floats(name, values)
    wrong = ~(np.abs(array) <= LARGEST_WEIGHT)
    if wrong.any():
        raise InputError(
            f"{name} must be finite and within ±{LARGEST_WEIGHT:g}, but one is {array[wrong][0]}"
        )
    return array


def matrix_terms(name: str, matrix: Any) -> Terms:
    """Return the entries of a square matrix, dense or sparse."""
    if isinstance(matrix, Terms):
        return matrix._replace(weights=real_array(name, matrix.weights))
    if hasattr(matrix, "edges") or isinstance(matrix, dict):
        raise InputError(
            f"{name} must be a matrix, not a {type(matrix).__name__}; "
            "use from_networkx for a graph, or from_edges for a dict of pairs"
        )
    is_sparse = hasattr(matrix, "tocoo")
    matrix = matrix.tocoo() if is_sparse else real_array(name, matrix)
    shape = (0, 0) if matrix.shape == (0,) else matrix.shape
    if len(shape) != 2 or shape[0] != shape[1] or shape[0] > MOST_VARIABLES:
        raise InputError(
            f"{name} must be a square matrix of at most {MOST_VARIABLES:,} rows, "
            f"not of shape {shape}"
        )
    if is_sparse:
        rows, columns, weights = matrix.row, matrix.col, real_array(name, matrix.data)
    else:
        rows, columns = np.nonzero(matrix.reshape(shape))
        weights = matrix[matrix != 0]
    return Terms(shape[0], rows.astype(np.int64), columns.astype(np.int64), weights)


def undirected_terms(name: str, matrix: Any) -> Terms:
    """Return each pair once, from a matrix that is symmetric or gives each pair on one side."""
    terms = matrix_terms(name, matrix)
    if isinstance(matrix, Terms):
        return terms
    terms = terms.merged()
    above = terms.select(terms.rows < terms.columns)
    below = terms.select(terms.rows > terms.columns).transposed()
    keys = np.concatenate([side.rows * terms.size + side.columns for side in (above, below)])
    pairs, pair = np.unique(keys, return_inverse=True)
    if len(pairs) == len(keys):
        return terms
    ours = sum_by(pair[: len(above.rows)], above.weights, len(pairs))
    theirs = sum_by(pair[len(above.rows) :], below.weights, len(pairs))
    # Products such as A @ D @ A.T are symmetric only to rounding.
    unequal = np.flatnonzero(np.abs(ours - theirs) > 1e-13 * np.abs(ours).max())
    if len(unequal):
        first = unequal[0]
        i, j = divmod(int(pairs[first]), terms.size)
        raise InputError(
            f"{name} must be symmetric or triangular, but [{i}, {j}] is {ours[first]} and "
            f"[{j}, {i}] is {theirs[first]}; pass np.triu(M + M.T, 1) to add the two sides"
        )
    return terms.select(terms.rows <= terms.columns)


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
