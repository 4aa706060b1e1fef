"""Statistics of independent runs. None assumes a distribution, and every interval is at 95%.

They call `scipy.special` directly, since `scipy.stats` takes half a second to import.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anneal.errors import InputError, whole_number

#: The chance of a false claim that a test or an interval allows.
ALPHA = 0.05
#: Two values this close, relative to their size, differ only by rounding.
ROUNDING = 1e-12


class Interval(NamedTuple):
    """An estimate and its confidence interval. An end that the data leave open is infinite."""

    value: float
    low: float
    high: float


class PairedTest(NamedTuple):
    """Two series of values compared pair by pair. The first wins where it is lower."""

    wins: int
    ties: int
    losses: int
    #: The median of first minus second.
    difference: Interval
    #: The rank-biserial correlation: 1 if the first always wins, -1 if it always loses.
    effect: float
    #: Two-sided, from Wilcoxon's (1945) signed-rank test.
    p: float


def median(values: ArrayLike) -> Interval:
    """Return the median, between two order statistics. Under six values leave both ends open."""
    from scipy import special

    ordered = np.sort(np.asarray(values, float))
    if not len(ordered):
        return Interval(math.nan, -math.inf, math.inf)
    with np.errstate(invalid="ignore"):
        middle = float(np.median(ordered))
    outside = int((special.bdtr(np.arange(len(ordered)), len(ordered), 0.5) < ALPHA / 2).sum())
    if not outside:
        return Interval(middle, -math.inf, math.inf)
    return Interval(middle, float(ordered[outside - 1]), float(ordered[-outside]))


def success_rate(successes: int, runs: int) -> Interval:
    """Return the share of successes, with Clopper and Pearson's (1934) exact interval."""
    from scipy import special

    failures = whole_number("runs", runs, max(1, whole_number("successes", successes))) - successes
    low = special.betaincinv(successes, failures + 1, ALPHA / 2) if successes else 0
    high = special.betaincinv(successes + 1, failures, 1 - ALPHA / 2) if failures else 1
    return Interval(successes / runs, float(low), float(high))


def time_to_solution(rate: Interval, length: float) -> Interval:
    """Return TTS₉₉ = t · max(1, ln 0.01 / ln(1 − p)), in the units of a run's `length` t.

    With no success the value and the upper end are infinite, and only the lower bound is left.
    """
    value, high, low = (
        length * runs if runs < math.inf else runs for runs in runs_to_solution(rate).tolist()
    )
    return Interval(value, low, high)


def runs_to_solution(rates: ArrayLike) -> NDArray[np.float64]:
    """Return how many runs it takes to succeed with a chance of 99%, for each rate of success."""
    p = np.asarray(rates, float)
    with np.errstate(divide="ignore"):
        return np.where(p >= 0.99, 1, math.log(100) / np.abs(np.log1p(-p)))


def paired_differences(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    """Return first minus second, with zero where both are infinite or only rounding parts them."""
    one, other = np.asarray(first, float), np.asarray(second, float)
    if one.ndim != 1 or one.shape != other.shape or np.isnan([one, other]).any():
        raise InputError("paired values must be two series of numbers, of the same length")
    tied = np.isclose(one, other, rtol=ROUNDING, atol=0)
    return np.subtract(one, other, out=np.zeros(len(one)), where=~tied)


def paired_test(first: ArrayLike, second: ArrayLike) -> PairedTest:
    """Test whether one series tends to lie below the other. Infinity is the worst of values."""
    differences = paired_differences(first, second)
    untied = differences[differences != 0]
    wins, losses = int((untied < 0).sum()), int((untied > 0).sum())
    effect, p = 0.0, 1.0
    if len(untied):
        _, group, sizes = np.unique(np.abs(untied), return_inverse=True, return_counts=True)
        ranks = np.sign(untied) * (np.cumsum(sizes) - (sizes - 1) / 2)[group]
        effect = float(-ranks.sum() / np.abs(ranks).sum())
        p = _signed_rank_p(ranks)
    return PairedTest(wins, len(differences) - len(untied), losses, median(differences), effect, p)


def _signed_rank_p(ranks: NDArray[np.float64]) -> float:
    from scipy import special

    if len(ranks) > 50:
        return float(2 * special.ndtr(-abs(ranks.sum()) / np.linalg.norm(ranks)))
    # Exact, with tied ranks too: the law of twice the sum of the positive ranks, a rank at a time.
    doubled = np.rint(2 * np.abs(ranks)).astype(int)
    law = np.zeros(doubled.sum() + 1)
    law[0] = 1
    for rank in doubled:
        law = (law + np.roll(law, rank)) / 2
    smaller = min(doubled[ranks > 0].sum(), doubled[ranks < 0].sum())
    return min(1.0, 2 * float(law[: smaller + 1].sum()))


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Correct p-values so that α bounds the chance of any false claim among them (Holm, 1979)."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)
