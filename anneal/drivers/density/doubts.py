"""The signs that a density of states lacks energies, is biased, or has too small errors."""

import math
from typing import NamedTuple

import numpy as np

from anneal.drivers.density.binning import Binning
from anneal.drivers.density.learning import FrozenWeights
from anneal.drivers.density.spectrum import Spectrum, grouped, normalised
from anneal.drivers.density.survey import Overview
from anneal.drivers.density.walks import Visits
from anneal.kernels import Floats
from anneal.multicanonical import HIGHEST, LOWEST
from anneal.printing import figure
from anneal.statistics import jackknife_error

#: For each chain, on average. With fewer, the chains still remember where they began.
_FEWEST_ROUND_TRIPS = 2
#: Where the lowest energies are in doubt, so much of the bins count as the edge of the range.
_EDGE = 0.02
#: So many errors may the chains be from random states, in the share of the states up to any bin.
_MOST_ERRORS = 5
#: A level that is wider than this share of its energy, or of 1, is more than rounding.
_WIDEST_LEVEL = 1e-6
_MORE = "give more steps or time"


class Doubts(NamedTuple):
    sentences: list[str]
    #: An estimate that rests on energies up to the first, or from the second on, is in doubt too.
    cold_edge: float
    hot_edge: float


def find_doubts(visits: Visits, overview: Overview, frozen: FrozenWeights, solved: float) -> Doubts:
    """`solved` is the lowest energy that a search found."""
    binning, extent = visits.binning, visits.binning.extent
    seen_by = (visits.counts > 0).sum(axis=0)
    visited, chains = np.flatnonzero(seen_by), len(visits.counts)
    lowest, highest = visits.sums[..., LOWEST].min(axis=0), visits.sums[..., HIGHEST].max(axis=0)
    slack = extent.tolerance
    if binning.levels is None:  # A continuous energy can always go a little lower.
        slack += float(np.diff(frozen.binning.edges[: visited[0] + 8]).max(initial=0))
    found, bottom = min(solved if solved >= extent.low else math.inf, frozen.lowest), visits.lowest
    cold, others = [], []
    if found < bottom - slack:
        cold.append(f"a search found {figure(found)}")
    if bottom < frozen.lowest - slack:
        cold.append("new lows were still turning up after the weights were frozen")
    if 2 * seen_by[visited[0]] <= chains:
        cold.append(f"only {seen_by[visited[0]]} of the {chains} chains came so low")
    if cold:
        others.append(
            f"The lowest energies may not have been reached: the measurement went down to "
            f"{figure(bottom)}, but {', and '.join(cold)}. For low temperatures, {_MORE}."
        )
    is_mixed = (highest - lowest > extent.tolerance) & (lowest <= extent.ceiling)
    if binning.levels is not None and is_mixed.any() and bottom >= frozen.lowest - slack:
        others.append(
            f"New levels were still turning up after the weights were frozen, so some may be "
            f"missing or run together; {_MORE}."
        )
    first = visited[0]
    low, high = float(lowest[first]), float(highest[first])
    if binning.levels is not None and _WIDEST_LEVEL * max(abs(low), 1) < high - low <= slack:
        others.append(
            f"The energies from {figure(low)} to {figure(high)} were taken for one level, since "
            "others are vastly larger; leave those out with energy_range, or make them math.inf."
        )
    trips, idle = visits.round_trips, int((visits.passages == 0).sum())
    if len(visited) > 1 and (trips < _FEWEST_ROUND_TRIPS * chains or idle):
        others.append(
            f"The chains made {trips:,} round trips of the range, and {idle} of the {chains} never "
            f"crossed it, so the errors may be too small; {_MORE}, or a narrower energy_range. If "
            "the moves conserve something, give an initial_state."
        )
    is_trapped = not overview.is_cut and visits.highest < overview.hot_energy - extent.tolerance
    if is_trapped:
        others.append(
            f"The chains were trapped at energies up to {figure(visits.highest)}, though the mean "
            f"at T = inf is {figure(overview.hot_energy)}, so ln g is too high; {_MORE}."
        )
    edge = math.ceil(_EDGE * len(visited))
    rare = int(np.argmax(2 * seen_by[visited] > chains))
    is_open = bool(cold) or solved < bottom - slack
    return Doubts(
        others,
        highest[visited[max(edge, rare) - 1]] + extent.tolerance if is_open else -math.inf,
        lowest[visited[-edge]] - extent.tolerance if overview.is_cut or is_trapped else math.inf,
    )


def compare_with_draws(spectrum: Spectrum, binning: Binning, drawn: Floats) -> list[str]:
    """Return a sentence if the energies of equally likely states don't follow the estimate of g."""
    if not len(drawn):
        return []
    ours = normalised(grouped(spectrum.log_g, spectrum.bins, len(binning))).cumsum(axis=1)
    theirs = np.bincount(binning.of(drawn), minlength=len(binning)).cumsum() / len(drawn)
    # A share of the draws has at most the variance 1 / 4n, whatever the true one is.
    errors = np.hypot(jackknife_error(ours), 0.5 / math.sqrt(len(drawn)))
    tails = 1 + (8 / (len(ours) - 1)) ** 2  # About Student's, for so many chains.
    if not (misses := abs(ours[0] - theirs) / errors).max() > _MOST_ERRORS * tails:
        return []
    worst = misses.argmax()
    return [
        f"The results are likely to be wrong: the chains put {ours[0, worst]:.1%} of the states at "
        f"energies up to about {figure(binning.origins[worst])}, but {theirs[worst]:.1%} of random "
        "states lie there. The moves must reach all states, and be symmetric or have a "
        "log_proposal_ratio, and the random states must be equally likely; try anneal.check."
    ]
