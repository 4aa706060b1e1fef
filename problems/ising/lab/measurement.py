"""A value with its error."""

import math
from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.statistics import Estimate


class Measurement(NamedTuple):
    value: float
    #: One standard error.
    error: float

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        if math.isnan(self.value):
            return "undetermined"
        return str(Estimate(self.value, self.error, math.inf, 1.0))


def leave_one_out(sums: Floats) -> Floats:
    """Return the total over the first axis, followed by the total without each of its rows."""
    total = sums.sum(axis=0, keepdims=True)
    return np.concatenate([total, total - sums])


def jackknife_error(samples: Floats) -> Floats:
    """Return the error of `samples[0]`, for anything computed from the rows of `leave_one_out`."""
    return np.sqrt((len(samples) - 2) * samples[1:].var(axis=0))


def jackknifed(samples: Floats) -> Measurement:
    return Measurement(float(samples[0]), float(jackknife_error(samples)))


def binder(square: Floats, fourth: Floats) -> Floats:
    with np.errstate(all="ignore"):  # An order parameter that is always zero has none.
        return 1 - fourth / (3 * square**2)
