"""Means, and functions of means, with errors that allow for autocorrelation."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from anneal.errors import InputError
from anneal.printing import fits_stdout
from anneal.statistics.diagnostics import (
    FEWEST_DRAWS,
    Floats,
    as_chains,
    effective_sample_size,
    r_hat,
    standardised,
)

#: The bounds on the effective sample size and on R-hat that Vehtari et al. (2021) advise.
ENOUGH_DRAWS = 400
MOST_R_HAT = 1.01

_BLOCKS, _FEWEST_BLOCKS_A_CHAIN = 1024, 32


@fits_stdout
@dataclass(frozen=True)
class Estimate:
    """A value, its standard error, and the evidence on whether to believe them."""

    value: float
    error: float
    #: The effective sample size.
    ess: float
    r_hat: float

    @property
    def doubt(self) -> str | None:
        """What speaks against the estimate. None means only that nothing was seen."""
        if self.r_hat > MOST_R_HAT and self.error < math.inf:
            return f"the chains disagree (R-hat {self.r_hat:.3f}, above {MOST_R_HAT})"
        if self.ess < ENOUGH_DRAWS or self.error == math.inf:
            return f"the run is too short ({self.ess:.0f} effective draws, under {ENOUGH_DRAWS})"
        return None

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """Return a confidence interval, by Student's t on the effective sample size."""
        from scipy.special import stdtrit

        if not 0 < confidence < 1:
            raise InputError(f"confidence must lie between 0 and 1, not {confidence!r}")
        reach = self.error * float(stdtrit(max(self.ess - 1, 1), (1 + confidence) / 2))
        return self.value - reach, self.value + reach

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        """Show two digits of the error, and the value as far as those."""
        if not 1e-9 < self.error < 1e9:
            return f"{self.value:.12g} ± {self.error:.2g}"
        places = max(0, 1 - math.floor(math.log10(self.error)))
        return f"{self.value:.{places}f} ± {self.error:.{places}f}"

    def __repr__(self) -> str:
        evidence = f"{self} (ESS {self.ess:,.0f}, R-hat {self.r_hat:.3f})"
        return f"{evidence}: {self.doubt}" if self.doubt else evidence


class Measurement(NamedTuple):
    """A value with its error."""

    value: float
    #: One standard error.
    error: float

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        if math.isnan(self.value):
            return "undetermined"
        return str(Estimate(self.value, self.error, math.inf, 1.0))

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ± {self.error:{spec}}" if spec else str(self)


def mean(series: ArrayLike) -> Estimate:
    """Return the mean over all chains and draws."""
    chains = as_chains(series)
    ess = effective_sample_size(chains)
    return Estimate(_average(chains), _error(chains, ess), ess, r_hat(chains))


def jackknife(function: Callable[..., float], *series: ArrayLike) -> Estimate:
    """Return `function` of the means of several series, which were measured on the same draws.

    A variance, for example, is `jackknife(lambda x, x2: x2 - x**2, draws, draws**2)`. The
    effective sample size and R-hat are those of the worst series.

    Leaving out a block of draws shows that block's influence on the result (Künsch, 1989). The
    influences form a series of their own, and its autocorrelation goes into the error, so the
    blocks need not be longer than the autocorrelation time.
    """
    found = plain_jackknife(
        lambda *means: [float(function(*row)) for row in zip(*means, strict=True)], *series
    )
    return Estimate(*found, min(map(effective_sample_size, series)), max(map(r_hat, series)))


def plain_mean(series: ArrayLike) -> Measurement:
    """Return what `mean` does but for the evidence, which takes most of its time."""
    chains = as_chains(series)
    return Measurement(_average(chains), _error(chains, effective_sample_size(chains)))


def plain_jackknife(function: Callable[..., ArrayLike], *series: ArrayLike) -> Measurement:
    """The same for `jackknife`. The function is given arrays of means, and returns an array."""
    columns = [as_chains(one) for one in series]
    if len({column.shape for column in columns}) != 1:
        shapes = [column.shape for column in columns]
        raise InputError(f"jackknife needs one or more series of one shape, not {shapes}")
    means = np.array([_average(column) for column in columns])
    value = _evaluate(function, means[None]).item()
    if not math.isfinite(value):
        raise InputError(
            f"the function is {value} at the means {means.tolist()}; it must be finite"
        )
    error = math.inf
    if columns[0].shape[1] >= FEWEST_DRAWS:
        influences = _influences(function, columns, means, value)
        if np.isfinite(influences).all():
            error = _error(influences, effective_sample_size(influences))
    return Measurement(value, error)


def leave_one_out(sums: Floats) -> Floats:
    """Return the total over the first axis, followed by the total without each of its rows.

    Whatever is computed from each row of the result is a jackknife sample.
    """
    total = sums.sum(axis=0, keepdims=True)
    return np.concatenate([total, total - sums])


def jackknife_error(samples: Floats) -> Floats:
    """Return the error of `samples[0]`, if the parts that the others leave out are independent."""
    return np.sqrt((len(samples) - 2) * samples[1:].var(axis=0))


def _influences(
    function: Callable[..., ArrayLike], columns: list[Floats], means: Floats, value: float
) -> Floats:
    count, draws = columns[0].shape
    blocks = min(draws, max(_BLOCKS // count, _FEWEST_BLOCKS_A_CHAIN))
    edges = np.arange(blocks + 1) * draws // blocks
    sums = [
        np.add.reduceat(column - centre, edges[:-1], axis=1).ravel()
        for column, centre in zip(columns, means, strict=True)
    ]
    rest = leave_one_out(np.column_stack([np.tile(np.diff(edges), count), *sums]))[1:]
    values = _evaluate(function, means + rest[:, 1:] / rest[:, :1])
    return ((value - values) * rest[:, 0] * (blocks / draws)).reshape(count, blocks)


def _evaluate(function: Callable[..., ArrayLike], rows: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.asarray(function(*rows.T), float)


def _average(chains: Floats) -> float:
    """Count from the first draw, so that a constant comes back exactly."""
    return float(chains.flat[0] + (chains - chains.flat[0]).mean())


def _error(chains: Floats, ess: float) -> float:
    if chains.shape[1] < FEWEST_DRAWS:
        return math.inf
    deviations, unit = standardised(chains)
    return unit * float(deviations.std(ddof=1)) / math.sqrt(ess)
