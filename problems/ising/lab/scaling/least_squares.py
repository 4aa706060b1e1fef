"""Least squares with a prior on every parameter, and errors that keep their sources apart."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.statistics import Measurement

#: In deviations of its prior: where the best value of the nonlinear parameter is looked for.
_TRIALS = np.linspace(-6, 6, 25)


class Solution(NamedTuple):
    values: Floats
    #: How far each independent source of error moves the values, indexed [source, parameter].
    from_data: Floats
    from_priors: Floats
    #: The derivative of each parameter by each datum.
    response: Floats
    #: Of the data and the priors together.
    chi_squared: float

    def parameter(self, index: int) -> Measurement:
        error = math.hypot(*self.from_data[:, index], *self.from_priors[:, index])
        return Measurement(float(self.values[index]), error)


def jackknife_shifts(samples: Floats) -> Floats:
    """Return rows whose squares sum to the jackknife's variance, and products to its covariance."""
    return (samples[1:] - samples[1:].mean(axis=0)) * math.sqrt(1 - 1 / (len(samples) - 1))


def solve(
    design: Callable[[float], Floats],
    priors: Sequence[tuple[float, float]],
    data: Floats,
    shifts: Sequence[Floats],
) -> Solution:
    """Fit design(last parameter) @ the other parameters to independent data.

    A prior is a mean and a standard deviation, and a deviation of zero fixes its parameter.
    `shifts` says, for each datum, how far each of its sources of error moves it.
    """
    from scipy.linalg import block_diag
    from scipy.optimize import minimize_scalar

    (means, widths), errors = np.array(priors).T, np.array(list(map(np.linalg.norm, shifts)))
    count = len(means) - 1

    def scaled(pull: float) -> Floats:
        return design(means[-1] + widths[-1] * pull) / errors[:, None]

    def best(pull: float) -> tuple[float, Floats]:
        """Return χ² and the linear parameters. A pull is in deviations from the prior's mean."""
        rows = scaled(pull)
        matrix = np.vstack([rows * widths[:-1], np.eye(count)])
        target = np.concatenate([data / errors - rows @ means[:-1], np.zeros(count)])
        pulls = np.linalg.lstsq(matrix, target)[0]
        misses = matrix @ pulls - target
        return misses @ misses + pull**2, means[:-1] + widths[:-1] * pulls

    # With the other parameters solved exactly, no data are too poor or too precise to converge.
    start = min(_TRIALS, key=lambda pull: best(pull)[0])
    pull = minimize_scalar(lambda pull: best(pull)[0], bounds=(start - 0.5, start + 0.5)).x
    chi_squared, linear = best(pull)
    by_pull = (scaled(pull + 1e-4) - scaled(pull - 1e-4)) @ linear / 2e-4
    jacobian = np.vstack(
        [np.column_stack([scaled(pull) * widths[:-1], by_pull]), np.eye(count + 1)]
    )
    by_data, by_priors = np.hsplit(widths[:, None] * np.linalg.pinv(jacobian), [len(data)])
    return Solution(
        np.append(linear, means[-1] + widths[-1] * pull),
        (by_data / errors @ block_diag(*shifts)).T,
        by_priors.T,
        by_data / errors,
        float(chi_squared),
    )
