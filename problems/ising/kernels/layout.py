"""A model as the lanes read it: over bits, in the narrowest type that holds it."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats
from problems.ising.kernels import tuning
from problems.ising.model import SpinModel, stencil_of
from problems.ising.stencil import Stencil
from problems.ising.terms import sum_by

#: Working on a weight takes many bytes, so a large model is laid out in parts.
_ENTRIES_A_PART = 2**16


class SparseRows(NamedTuple):
    """Row k says what raising `sites[k]` costs: its bias, and a weight for each high neighbour."""

    sites: np.ndarray
    starts: np.ndarray
    neighbours: np.ndarray
    weights: np.ndarray
    biases: np.ndarray
    #: The weights again, by site and site, if it pays to keep each replica's fields. Else empty.
    matrix: np.ndarray
    #: The energy of a weight of 1, and the energy with every variable low.
    unit: float
    origin: float
    #: So many rows' changes of energy add up without overflow.
    stretch: int


class Rounding(NamedTuple):
    unit: float
    #: Safe bounds on what it does to an energy, and to the cost of one flip.
    error: float
    step_error: float


def _rounding(largest: float, bits: int, starts: np.ndarray) -> Rounding:
    unit = math.ldexp(1, math.frexp(1.01 * largest)[1] - bits)
    terms, in_a_row = int(starts[-1]) + len(starts) - 1, np.diff(starts).max(initial=0) + 1
    return Rounding(unit, 2 * unit * math.sqrt(terms), unit * math.sqrt(in_a_row))


class Layout(NamedTuple):
    rows: SparseRows
    #: The type in which the changes of energy add up. Narrower is faster.
    total_type: type
    #: A safe bound on the error in a running energy.
    error: float
    #: The most that a flip can cost.
    largest: float

    @classmethod
    def of(
        cls, model: SpinModel, bits: int | None = None, sites: np.ndarray | None = None
    ) -> "Layout":
        """With `bits`, the weights are rounded so that a flip's cost has no more than that.

        `sites` is the order of a sweep. By default it is the quickest.
        """
        stencil = stencil_of(model)
        size, degrees = stencil.size, stencil.degrees
        sites = quickest_order(degrees) if sites is None else sites
        starts = np.append(0, np.cumsum(degrees[sites]))
        neighbours, weights, biases, reach = _over_bits(stencil, sites, starts)
        unit, is_whole = common_unit([biases, *np.array_split(weights, _part_count(starts))])
        largest = float(reach.max(initial=0))
        weight_type = _weight_type(largest / unit) if is_whole else np.float64
        error = 1e-14 * float(reach.sum()) if weight_type is np.float64 else unit / 1000
        if bits:
            unit, error, _ = _rounding(largest, bits, starts)
            weight_type = _weight_type(largest / unit)
        weights, biases = _cast(weights, unit, weight_type), _cast(biases, unit, weight_type)

        # Kept fields must not drift, so they are whole. A flip then costs a row of the matrix.
        dense_row = tuning.DENSE_BYTES + tuning.DENSE_SHARE * size * weights.itemsize
        is_dense = weight_type is not np.float64 and weights.nbytes > size * dense_row
        is_dense &= not stencil.is_lattice  # The matrix has no room for a double bond.
        matrix: np.ndarray = np.zeros((size * is_dense,) * 2, weight_type)
        if is_dense:
            for site, first, last in zip(sites, starts, starts[1:], strict=False):
                matrix[site, neighbours[first:last]] = weights[first:last]

        total_type, stretch = _total(weight_type, 1.005 * largest / unit)
        origin = model.energy(np.full(size, stencil.low, np.int8))
        arrays = sites.astype(np.uint32), starts.astype(np.uint64), neighbours, weights
        rows = SparseRows(*arrays, biases[sites], matrix, unit, origin, stretch)
        return cls(rows, total_type, error, largest)

    @property
    def unit(self) -> float:
        return self.rows.unit

    def rounding(self, bits: int) -> Rounding:
        return _rounding(self.largest, bits, self.rows.starts)

    @property
    def is_dense(self) -> bool:
        return self.rows.matrix.size > 0

    @property
    def is_float(self) -> bool:
        return bool(self.rows.weights.dtype == np.float64)

    def without_matrix(self) -> "Layout":
        return self._replace(rows=self.rows._replace(matrix=self.rows.matrix[:0]))


def quickest_order(degrees: np.ndarray) -> np.ndarray:
    """Return the sites in the order for a sweep.

    Rows of one length in a run make the inner loop predictable. Even sites go before odd ones, so
    that on a lattice no update has to wait for the one before.
    """
    return np.argsort(2 * degrees + np.arange(len(degrees)) % 2, kind="stable")


def _part_count(starts: np.ndarray) -> int:
    return int(starts[-1]) // _ENTRIES_A_PART + 1


def _over_bits(stencil: Stencil, sites: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the rows' neighbours and weights, and by site its bias and its flip's largest cost."""
    span = 1 - stencil.low
    neighbours, weights = np.empty(starts[-1], np.uint32), np.empty(starts[-1])
    biases, reach = np.empty(len(sites)), np.empty(len(sites))
    bounds = np.linspace(0, len(sites), _part_count(starts) + 1).round().astype(int)
    for first, last in itertools.pairwise(bounds):
        part, among, count = sites[first:last], slice(starts[first], starts[last]), last - first
        pairs, linear = stencil.pairs(part), stencil.linear[stencil.kinds[part]]
        neighbours[among], weights[among] = pairs.columns, span**2 * pairs.weights
        rows = np.repeat(np.arange(count), np.diff(starts[first : last + 1]))
        biases[part] = bias = span * (linear + stencil.low * sum_by(rows, pairs.weights, count))
        highest = bias + sum_by(rows, np.maximum(weights[among], 0), count)
        lowest = bias + sum_by(rows, np.minimum(weights[among], 0), count)
        reach[part] = np.maximum(highest, -lowest)
    return neighbours, weights, biases, reach


def common_unit(parts: list[Floats]) -> tuple[float, bool]:
    """Return the values' greatest common divisor if they have one, or else their scale."""
    largest = max(float(np.abs(values).max(initial=0)) for values in parts)
    if largest == 0:
        return 1.0, True
    exponent, common = math.frexp(largest)[1], 0
    for values in parts:
        scaled = np.ldexp(values, 53 - exponent)
        common = math.gcd(common, np.gcd.reduce(scaled.astype(np.int64)))
        divisor = math.ldexp(common, exponent - 53)
        if (scaled != np.rint(scaled)).any() or 0 < divisor * 2**32 < largest:
            return math.ldexp(1, exponent - 1), False
    return divisor, True


def _weight_type(largest: float) -> type:
    """Return the narrowest exact type for whole costs up to `largest`."""
    whole = (np.int8, np.int16, np.int32)
    return next((each for each in whole if largest <= np.iinfo(each).max), np.float64)


def _total(weight_type: type, largest: float) -> tuple[type, int]:
    """Return a type for sums of costs up to `largest`, and how many of them it holds."""
    whole = np.int16 if weight_type is np.int8 else np.int32
    stretch = int(np.iinfo(whole).max / max(largest, 1))
    if weight_type is np.float64 or stretch < tuning.SHORTEST_STRETCH:
        return np.float64, 2**62
    return whole, stretch


def _cast(values: Floats, unit: float, dtype: type) -> np.ndarray:
    """Return the values in this unit and type. They are overwritten, which spares a copy."""
    values /= unit
    # A weight may not fit where every cost does. It wraps round, and the sums come out right.
    if dtype is np.float64:
        return values
    return np.rint(values, out=values).astype(np.int64).astype(dtype)
