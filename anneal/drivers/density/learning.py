"""Learns weights under which all energies are visited. Nothing of it counts toward an estimate.

Each chain lowers the weight of the bin that it is in (Wang and Landau, 2001), by a gain that falls
as 1/t (Belardinelli and Pereyra, 2007). Between rounds, the chains' weights are averaged.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from anneal.drivers.density.binning import Binning
from anneal.drivers.density.survey import Overview, Profile
from anneal.drivers.density.walks import Walks
from anneal.kernels import Floats

#: It ends after so many round trips with no new bin, or at this share of the budget.
_ROUND_TRIPS, _END = 100, 0.3
#: The gain is this multiple of 1 / (t + delay).
_PACE = 2.0
#: The delay is the time of a passage, since weights that change sooner than the chains can follow
#: swing wildly. It is at most this share of the budget.
_LONGEST_DELAY = 0.03
#: One step takes no more than this from a log weight.
_LARGEST_UPDATE = 0.5
#: A round lasts for this share of the steps so far.
_ROUND = 0.05
#: Of the visits, the shares that are even in the bins, in the energy and in the profile's length.
_MIXTURE = (0.2, 0.4, 0.4)
#: A round trip ends within this share of the visits from each end of the range.
_END_ZONE = 0.02


class FrozenWeights(NamedTuple):
    binning: Binning
    log_weights: Floats
    #: An energy in each of the two bins at which round trips turn.
    ends: Floats
    #: The extremes of all the energies that were seen.
    lowest: float
    highest: float

    def divided(self, edges: Floats) -> "FrozenWeights":
        """Return the same weights on intervals that have these edges too."""
        finer = Binning.of_intervals(self.binning.extent, np.union1d(self.binning.edges, edges))
        parents = self.binning.of(np.append(finer.edges, np.inf))
        return self._replace(binning=finer, log_weights=self.log_weights[parents])


def learn(walks: Walks, overview: Overview) -> FrozenWeights:
    binning, profile = overview.binning, overview.profile
    log_g = np.interp(binning.origins, profile.energies, profile.log_g)
    last_visit, lowest, highest = np.zeros(len(binning)), profile.energies[0], profile.energies[-1]
    delay = min(overview.passage, walks.steps_in(_LONGEST_DELAY))
    time = trips = 0
    while not time or (trips < _ROUND_TRIPS and walks.used < _END):
        steps = min(max(overview.stage, round(_ROUND * time)), walks.steps_in(0.02))
        shares = _shares(binning, profile, last_visit > 0)
        time += steps
        gain = min(_PACE / (time + delay), _LARGEST_UPDATE * shares.min())
        bottom, top = _ends(shares * (last_visit > 0) if time > steps else shares)
        visits = walks.run(
            steps, binning, np.log(shares) - log_g, gain=gain, shares=shares, bottom=bottom, top=top
        )
        walks.kernel.fit_moves()
        log_g = np.log(shares) - walks.log_weights.mean(axis=0)
        last_visit[visits.counts.any(axis=0)] = time
        lowest, highest = min(lowest, visits.lowest), max(highest, visits.highest)
        trips += visits.round_trips if bottom < top else 1
        if (refined := binning.refined(visits.sums)) is not binning:
            parents, trips = binning.of(refined.origins), 0
            log_g, last_visit = log_g[parents], last_visit[parents]
        binning = refined
    # The weight of a bin that is out of reach has only ever risen, and would trap a chain.
    recent, origins = last_visit > time / 4, binning.origins
    shares = _shares(binning, profile, last_visit > 0)
    log_weights = np.log(shares) - log_g
    log_weights = np.minimum(log_weights, np.interp(origins, origins[recent], log_weights[recent]))
    ends = np.append(binning.edges, np.inf)[_ends(shares * recent)]
    return FrozenWeights(binning, log_weights, ends, lowest, highest)


def _shares(binning: Binning, profile: Profile, is_seen: NDArray[np.bool_]) -> Floats:
    """Return the share of the visits that each bin should get.

    Even shares would starve the lowest levels, which are often far apart, but matter most. So a bin
    also gets the shares of any gap or empty bins beside it.
    """
    shares = np.full(len(binning), _MIXTURE[0] / len(binning))
    if binning.levels is not None:
        is_seen = is_seen | np.isin(binning.origins, binning.levels)
    if len(seen := np.flatnonzero(is_seen)) > 1:
        energies = binning.origins[seen]
        lengths = np.interp(energies, profile.energies, profile.lengths)
        for part, scale in zip(_MIXTURE[1:], (energies, lengths), strict=True):
            reach = np.gradient(scale)
            shares[seen] += part * reach / (reach.sum() or 1.0)
    return shares / shares.sum()


def _ends(shares: Floats) -> list[int]:
    totals = np.cumsum(shares) / shares.sum()
    return np.searchsorted(totals, [_END_ZONE, 1 - _END_ZONE]).tolist()
