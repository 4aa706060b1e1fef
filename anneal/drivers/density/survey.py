"""A first look at the energies, by population annealing. It gives bins, a rough ln g and starts."""

import math
from typing import Any, NamedTuple

import numpy as np

from anneal.drivers.density.binning import Binning, Extent
from anneal.drivers.density.walks import Visits, Walks
from anneal.errors import InputError, ProblemError
from anneal.kernels import Floats
from anneal.native import Rng
from anneal.search.resampling import resample

#: Of the budget: what the cooling should take, and where the walk at T = inf and the survey end.
_SHARE, _HOT_END, _END = 0.06, 0.04, 0.18
_SWEEPS_A_STAGE, _FEWEST_STEPS_A_STAGE = 32, 128
#: Each stage moves the mean energy by so much of its spread.
_STRIDE = 0.5
#: Across an interval, ln g changes by about so much.
_LOG_STEP = 0.25
_MOST_BINS, _FEWEST_BINS, _STEPS_A_BIN = 4096, 64, 1000
#: With no more levels than this up to the energies of T = inf, those above are covered too.
FEW_LEVELS = 256
_ROUNDING = 1e-10
#: The squares of energies must fit in a float, and so must their sums.
_SMALLEST, _LARGEST = 1e-140, 1e140


class Profile(NamedTuple):
    """A rough ln g at some rising energies, from d ln g / dE = β, which holds for large systems."""

    energies: Floats
    log_g: Floats
    #: How far ln g has risen and fallen up to each. Where it is flat, spreads are counted instead.
    lengths: Floats


class Overview(NamedTuple):
    binning: Binning
    profile: Profile
    #: The steps of each chain in a stage.
    stage: int
    #: About the fewest steps in which a chain could cross the range, at a spread in a sweep.
    passage: float
    #: The mean energy at T = inf.
    hot_energy: float
    #: The range leaves out energies that matter at high temperatures.
    is_cut: bool
    #: At T = inf the energy rose without end.
    is_unbounded: bool


def survey(
    walks: Walks, energy_range: tuple[float, float] | None, is_finite: bool, rng: Rng
) -> Overview:
    """Leave the chains spread over the range. The states are known to be finite if `is_finite`."""
    hot, is_rising = _walk_freely(walks)
    mean, spread = hot.mean_and_spread()
    low, high = energy_range or (-math.inf, math.inf)
    is_unbounded = is_rising and not is_finite
    high = mean if is_unbounded and high == math.inf else high
    size = np.abs(np.clip([hot.lowest, hot.highest], low, high)).max().item()
    extent = Extent(
        low,
        high,
        ceiling=high if energy_range or is_unbounded else hot.highest,
        tolerance=min(_ROUNDING * size, 1e-3 * spread or math.inf),
        most_bins=min(max(walks.steps_in(walks.chains / _STEPS_A_BIN), _FEWEST_BINS), _MOST_BINS),
    )
    path, melted = _Path(walks, extent, hot, rng), walks.kernel.get_states()
    if low < mean:
        path.follow(1)
    if (levels := path.binning.levels) is not None and len(levels) <= FEW_LEVELS:
        path.binning = Binning.of_levels(extent := extent._replace(ceiling=high), levels)
    if mean < high == extent.ceiling:
        walks.kernel.set_states(melted)
        path.follow(-1)
    walks.kernel.set_states(path.starts())
    is_cut = is_unbounded or high < hot.highest
    profile = path.profile()
    binning = _intervals(profile, extent) if path.binning.levels is None else path.binning
    passage = walks.sweep * (_STRIDE * len(path.out)) ** 2
    return Overview(binning, profile, _stage(walks), passage, mean, is_cut, is_unbounded)


def _stage(walks: Walks) -> int:
    """Return its steps. The length of a cooling, in spreads, grows as the root of the size."""
    stages = 60 + 6 * math.sqrt(walks.sweep)
    wanted = max(max(_SWEEPS_A_STAGE, walks.sweep // 2) * walks.sweep, _FEWEST_STEPS_A_STAGE)
    return max(4, min(wanted, walks.steps_in(_SHARE / stages)))


def _walk_freely(walks: Walks) -> tuple[Visits, bool]:
    """Walk at T = inf in rounds that double, and return one, and whether the energy still rises.

    If it does, the round is an early one, since the chains have strayed too far by the last.
    """
    kernel, steps = walks.kernel, 4
    while not (is_allowed := np.isfinite(kernel.energies)).all():
        if is_allowed.any() and steps > _stage(walks):
            kernel.copy_replicas(np.resize(np.flatnonzero(is_allowed), walks.chains))
        elif walks.used > _END and not is_allowed.any():
            raise InputError(
                f"no chain found a feasible state of finite energy in {walks.made:,} steps; give "
                "one as initial_state, such as the best_state of anneal.solve(problem)"
            )
        else:
            walks.run(steps, Binning(Extent(), np.empty(0), np.zeros(1)))
            steps = min(2 * steps, walks.steps_in(0.01) + _stage(walks))
    rounds: list[Visits] = []
    steps, early = 4, None
    while True:
        one_bin = Binning(Extent(), np.empty(0), kernel.energies[:1].copy())
        with np.errstate(over="ignore"):
            rounds.append(walks.run(steps, one_bin))
        kernel.fit_moves()
        _require_moderate(max(rounds[-1].lowest, rounds[-1].highest, key=abs))
        if len(rounds) > 3 and steps >= 2 * _stage(walks):
            (before, spread), (now, _) = (rounds[n].mean_and_spread() for n in (-4, -1))
            if now <= before + spread / 2:
                return rounds[-1], False
            early = early or (rounds[-1], kernel.get_states())
            if walks.used > _HOT_END:
                kernel.set_states(early[1])
                return early[0], True
        steps *= 2


def _require_moderate(energy: float) -> None:
    if energy and not _SMALLEST < abs(energy) < _LARGEST:
        raise ProblemError(
            f"density_of_states needs energies on a scale from {_SMALLEST:g} to {_LARGEST:g}, but "
            f"they reach {energy:g}; change their unit, and give a forbidden state math.inf"
        )


class _Path:
    """Stages at a fixed β each, which lead from T = inf to where the chains freeze, and back."""

    def __init__(self, walks: Walks, extent: Extent, hot: Visits, rng: Rng) -> None:
        self._walks, self._rng, self._beta = walks, rng, 0.0
        mean, self._spread = hot.mean_and_spread()
        self.binning = Binning.of_levels(extent, np.empty(0))
        #: The mean energy and the β of each stage, on the ways out and on the ways back.
        self.out, self._back = [(mean, 0.0)], [(mean, 0.0)]
        self._states: list[tuple[float, Any]] = []
        self._lowest, self._highest = math.inf, -math.inf
        self._note(hot)

    def follow(self, sign: int) -> None:
        """Cool, or with a `sign` of −1 go to negative temperatures, and then return."""
        walks, spread, first = self._walks, self._spread, len(self.out)
        frozen, self._beta = min(0.01, 0.1 / walks.sweep), 0.0
        while spread > self.binning.extent.tolerance and not (self._beta and walks.used > _END):
            rise = min(_STRIDE / spread, abs(self._beta) or math.inf)
            visits = self._stage_at(self._beta + sign * rise, self.out)
            spread = visits.mean_and_spread()[1]
            if visits.changes.sum() < frozen * visits.counts.sum():
                break
        self._back += self.out[first:][-1:]
        for _, beta in self.out[first:-1][::-1]:
            self._stage_at(beta, self._back)

    def _stage_at(self, beta: float, way: list[tuple[float, float]]) -> Visits:
        # Chains that were left to freeze high up would make ln g seem far too steep.
        resample(self._walks.kernel, math.inf, 1 / (beta - self._beta), self._rng)
        self._note(visits := self._walks.run(_stage(self._walks), self.binning, beta=beta))
        way.append((visits.mean_and_spread()[0], beta))
        self._beta = beta
        return visits

    def _note(self, visits: Visits) -> None:
        kernel, extent = self._walks.kernel, self.binning.extent
        self._lowest = min(self._lowest, visits.lowest)
        self._highest = max(self._highest, visits.highest)
        if len(within := np.flatnonzero(extent.holds(kernel.energies))):
            chain = within[len(self._states) % len(within)]
            self._states.append((kernel.energies[chain], kernel.state(chain)))
        if self.binning.levels is not None:
            self.binning = self.binning.refined(visits.sums)

    def starts(self) -> list[Any]:
        """Return a state for each chain, from all along the path."""
        if not self._states:
            low, high, *_ = self.binning.extent
            raise InputError(
                f"no state was found with an energy in the range from {low:g} to {high:g}; the "
                f"chains saw energies from {self._lowest:g} to {self._highest:g}"
            )
        ordered = sorted(self._states, key=lambda pair: pair[0])
        energies = np.array([energy for energy, _ in ordered])
        # Half by energy and half by stage, much as the visits will be.
        places = energies + np.linspace(0, np.ptp(energies), len(energies))
        picks = np.searchsorted(places, np.linspace(places[0], places[-1], self._walks.chains))
        return [ordered[pick][1] for pick in picks]

    def profile(self) -> Profile:
        extent = self.binning.extent
        low, high = max(self._lowest, extent.low), min(self._highest, extent.ceiling)
        ways = [np.array(way).T for way in (self.out, self._back)]
        means = np.concatenate([means for means, _ in ways])
        knots = np.unique(np.clip([low, *means, high], low, high))
        middles, gaps = (knots[:-1] + knots[1:]) / 2, np.diff(knots)
        # The chains lag behind the temperature, most of all at a first-order transition, but the
        # two ways lag to opposite sides.
        slopes = np.mean(
            [np.interp(middles, np.sort(e), np.sort(b)[::-1]) for e, b in ways], axis=0
        )
        paces = np.maximum(abs(slopes), 1 / (self._spread or 1.0))
        slopes[(middles < means.min()) | (middles > means.max())] = 0  # No stage tells of these.
        return Profile(knots, np.cumsum([0, *(gaps * slopes)]), np.cumsum([0, *(gaps * paces)]))


def _intervals(profile: Profile, extent: Extent) -> Binning:
    """Return bins of equal length along the profile."""
    whole = profile.lengths[-1]
    count = min(max(math.ceil(whole / _LOG_STEP), _FEWEST_BINS), extent.most_bins)
    edges = np.interp(np.linspace(0, whole, count + 1), profile.lengths, profile.energies)
    return Binning.of_intervals(extent, np.unique(edges[1:]))
