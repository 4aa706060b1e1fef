"""The signs that a density of states lacks its lowest energies, or has too small errors."""

import math
from typing import NamedTuple

import numpy as np

from anneal.drivers.density.learning import FrozenWeights
from anneal.drivers.density.walks import Visits
from anneal.multicanonical import HIGHEST, LOWEST
from anneal.printing import figure

#: For each chain, on average. With fewer, the chains still remember where they began.
_FEWEST_ROUND_TRIPS = 2
#: Where the lowest energies are in doubt, so much of the bins count as the edge of the range.
_EDGE = 0.02
_MORE = "give more steps or time"


class Doubts(NamedTuple):
    sentences: list[str]
    #: An estimate that rests on energies up to the first, or from the second on, is in doubt too.
    cold_edge: float
    hot_edge: float


def find_doubts(visits: Visits, frozen: FrozenWeights, solved: float, is_cut: bool) -> Doubts:
    """`solved` is the lowest energy that a search found, and the range `is_cut` at its top."""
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
    trips, idle = visits.round_trips, int((visits.passages == 0).sum())
    if len(visited) > 1 and (trips < _FEWEST_ROUND_TRIPS * chains or idle):
        others.append(
            f"The chains made {trips:,} round trips of the range, and {idle} of the {chains} never "
            f"crossed it, so the errors may be too small; {_MORE}, or a narrower energy_range. If "
            "the moves conserve something, give an initial_state."
        )
    edge = math.ceil(_EDGE * len(visited))
    rare = int(np.argmax(2 * seen_by[visited] > chains))
    is_open = bool(cold) or solved < bottom - slack
    return Doubts(
        others,
        highest[visited[max(edge, rare) - 1]] + extent.tolerance if is_open else -math.inf,
        lowest[visited[-edge]] - extent.tolerance if is_cut else math.inf,
    )
