"""A model as the lanes read it: over bits, in the narrowest type that holds it exactly."""

import math
from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats
from problems.ising.model import SpinModel
from problems.ising.terms import sum_by


class Rows(NamedTuple):
    """Row k says what raising `sites[k]` costs: its bias, and a weight for each high neighbour."""

    sites: np.ndarray
    starts: np.ndarray
    neighbours: np.ndarray
    weights: np.ndarray
    biases: np.ndarray


class Layout(NamedTuple):
    rows: Rows
    #: The energy of a weight of 1.
    unit: float
    #: The energy with every variable low.
    origin: float
    #: The type in which a sweep's changes of energy add up without overflow.
    total_type: type

    @classmethod
    def of(cls, model: SpinModel) -> "Layout":
        pairs, span = model.pairs, 1 - model.low
        weights = span**2 * pairs.weights
        biases = span * (model.linear + model.low * sum_by(pairs.rows, pairs.weights, model.size))
        unit, is_whole = _unit(np.concatenate([weights, biases]))
        weights, biases = weights / unit, biases / unit
        highest = biases + sum_by(pairs.rows, np.maximum(weights, 0), model.size)
        lowest = biases + sum_by(pairs.rows, np.minimum(weights, 0), model.size)
        reach = np.maximum(highest, -lowest)
        narrow = [
            t for t in (np.int8, np.int16, np.int32) if reach.max(initial=0) <= np.iinfo(t).max
        ]
        if is_whole and narrow and reach.sum() < 2**31:
            weight_type, total_type = narrow[0], np.int32
        elif is_whole and narrow:
            weight_type, total_type = np.int32, np.float64
        else:
            weight_type, total_type = np.float64, np.float64
        if weight_type is not np.float64:
            weights = weights.astype(np.int64)  # One may not fit. It wraps, and sums come right.

        # Rows of one length in a run make the inner loop predictable. Even sites go before odd
        # ones, so that on a lattice no update has to wait for the one before.
        degrees = np.diff(model.row_starts)
        sites = np.argsort(2 * degrees + np.arange(model.size) % 2, kind="stable")
        starts = np.append(0, np.cumsum(degrees[sites]))
        entries = entries_of(model, sites)
        rows = Rows(
            sites.astype(np.uint32),
            starts.astype(np.uint64),
            model.neighbours[entries],
            weights[entries].astype(weight_type),
            biases[sites].astype(weight_type),
        )
        return cls(rows, unit, model.energy(np.full(model.size, model.low, np.int8)), total_type)


def entries_of(model: SpinModel, sites: np.ndarray) -> np.ndarray:
    """Return where the model stores the neighbours of each of the sites in turn."""
    ends = model.row_starts[1:][sites]
    degrees = ends - model.row_starts[sites]
    return np.repeat(ends - np.cumsum(degrees), degrees) + np.arange(degrees.sum())


def _unit(values: Floats) -> tuple[float, bool]:
    """Return the values' greatest common divisor if they have one, or else their scale."""
    largest = float(np.abs(values).max(initial=0))
    if largest == 0:
        return 1.0, True
    exponent = math.frexp(largest)[1]
    scaled = np.ldexp(values, 53 - exponent)
    if (scaled == np.rint(scaled)).all():
        divisor = math.ldexp(np.gcd.reduce(scaled.astype(np.int64)), exponent - 53)
        if largest <= divisor * 2**32:
            return divisor, True
    return math.ldexp(1, exponent - 1), False
