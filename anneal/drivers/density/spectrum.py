"""Turns the visits under frozen weights into numbers of states, and those into thermodynamics."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from anneal.drivers.density.walks import Visits
from anneal.kernels import Floats
from anneal.multicanonical import HIGHEST, LOWEST, OFFSETS, SQUARES, VISITS
from anneal.statistics import leave_one_out

#: Fewer visits than this to a line come from rounding.
_FEWEST_VISITS = 0.01
_DRIFT = 1e-13


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Lines of energy that stand for all the states.

    A bin of one level is one line. Any other is three, at its lowest, mean and highest energy, with
    shares that keep its mean and variance. So an interval's width tells only in the third order.
    """

    energies: Floats
    #: Indexed [jackknife sample, line].
    log_g: Floats
    #: By line: its bin, and how far the energies in that bin are apart.
    bins: NDArray[np.intp]
    widths: Floats
    #: Whether each bin was meant to hold one level.
    has_levels: bool

    @classmethod
    def of(cls, visits: Visits, log_weights: Floats, log_totals: Floats) -> "Spectrum":
        """`log_totals` has ln of the number of all states, for each jackknife sample."""
        bins = np.flatnonzero(visits.counts.any(axis=0))
        sums, tolerance = visits.sums[:, bins], visits.binning.extent.tolerance
        origins = visits.binning.origins[bins]
        lowest, highest = sums[..., LOWEST].min(axis=0), sums[..., HIGHEST].max(axis=0)
        count, first, second = (leave_one_out(sums[..., k]) for k in (VISITS, OFFSETS, SQUARES))
        a, m, b = lowest - origins, first[0] / count[0], highest - origins
        is_wide = (b - a > tolerance) & (a < m) & (m < b)
        with np.errstate(all="ignore"):
            at_a = np.where(is_wide, (second - (m + b) * first + m * b * count) / (m - a), 0.0)
            at_b = np.where(is_wide, (second - (m + a) * first + m * a * count) / (b - m), 0.0)
            at_a, at_b = (x / np.where(is_wide, b - a, 1.0) for x in (at_a, at_b))
            shares = np.stack([at_a, count - at_a - at_b, at_b], axis=-1).reshape(len(count), -1)
            shares[shares < _FEWEST_VISITS] = 0
            kept, of_line = shares[0] > 0, bins.repeat(3)
            log_g = np.log(shares[:, kept]) - log_weights[of_line[kept]]
        energies = np.stack([lowest, origins + m, highest], axis=-1).ravel()[kept]
        widths = (highest - lowest).repeat(3)[kept]
        if tolerance:  # This takes off the drift of sums, but must not move an exact level.
            rounded = energies.round(-math.floor(math.log10(tolerance))) + 0.0
            drift = np.maximum(widths, _DRIFT * abs(energies))
            energies = np.where(abs(rounded - energies) <= drift, rounded, energies)
        log_g += (log_totals - log_sum(log_g))[:, None]
        return cls(energies, log_g, of_line[kept], widths, visits.binning.levels is not None)

    def log_weights(self, temperature: float) -> Floats:
        """Return ln[g exp(−(E − E₀) / T)], where E₀ is the lowest energy."""
        above = self.energies - self.energies[0]
        with np.errstate(all="ignore"):
            return self.log_g - np.where(above > 0, above / temperature, 0.0)


def log_sum(logs: Floats) -> Floats:
    return np.logaddexp.reduce(logs, axis=-1)


def normalised(logs: Floats) -> Floats:
    """A jackknife sample that lacks all the lines that matter comes out as NaN."""
    with np.errstate(invalid="ignore"):
        return np.exp(logs - log_sum(logs)[..., None])


def grouped(logs: Floats, groups: NDArray[np.intp], count: int) -> Floats:
    """Add up the lines of each group, in logarithms. Those of any other group are left out."""
    totals, inside = np.full((count, len(logs)), -math.inf), (groups >= 0) & (groups < count)
    np.logaddexp.at(totals, groups[inside], logs.T[inside])
    return totals.T
