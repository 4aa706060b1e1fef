"""How the time to solution grows with the size of a problem.

For each size, a quantile over its instances is taken at each budget, and then the least over the
budgets. So one run length serves all instances of a size, as it must for a new one.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from anneal.bench.findings.cells import Cell
from anneal.bench.findings.lengths import edge_of
from anneal.bench.racing.design import Budget
from anneal.kernels import Floats
from anneal.printing import fits_stdout
from anneal.statistics import Interval, success_rate
from anneal.statistics.comparisons import ALPHA, runs_to_solution

#: Resamples are drawn in rounds, which bounds their memory.
_ROUNDS, _RESAMPLES = 10, 100
_FEWEST_SIZES = 3
_TINY = 1e-9


@fits_stdout
class AtSize(NamedTuple):
    """A quantile of the time to solution over the instances of one size, at the best budget."""

    size: float
    instances: int
    #: Infinite if too few instances were ever solved. Only its lower bound is then known.
    time: Interval
    budget: Budget
    #: "shortest" or "longest" if the budget is that of those tried.
    edge: str | None


class GrowthFit(NamedTuple):
    """A straight line through ln TTS, against ln N for a power law and N for an exponential."""

    #: k in a·Nᵏ, or b in a·exp(bN).
    slope: Interval
    prefactor: float
    #: The root mean square of the residuals in ln TTS.
    misfit: float


@fits_stdout
@dataclass(frozen=True)
class Growth:
    """One contestant's time to solution against size."""

    contestant: str
    unit: str
    quantile: float
    points: list[AtSize]
    #: They go through the points whose intervals are closed, and are None with under three.
    power: GrowthFit | None
    exponential: GrowthFit | None

    @property
    def has_sizes_to_fit(self) -> bool:
        return len(self.points) >= _FEWEST_SIZES

    @property
    def law(self) -> str | None:
        """The fit that lies closer to the points: "power" or "exponential"."""
        if self.power is None or self.exponential is None:
            return None
        return "power" if self.power.misfit <= self.exponential.misfit else "exponential"

    def at(self, size: float | Floats) -> Floats:
        """Return the time to solution by the closer fit, or NaN if there is none."""
        sizes = np.asarray(size, float)
        fit, x = (self.power, np.log(sizes)) if self.law == "power" else (self.exponential, sizes)
        return fit.prefactor * np.exp(fit.slope.value * x) if fit else sizes * math.nan


def growth_of(
    by_size: Mapping[float, Sequence[Sequence[Cell]]], unit: str, quantile: float
) -> Growth | None:
    """Study one contestant, whose cells are given by size, by instance and by rising budget."""
    cells = [cell for instances in by_size.values() for own in instances for cell in own]
    if not any(cell.run_length(unit) for cell in cells):
        return None
    groups = {size: _SizeGroup(by_size[size], unit, quantile) for size in sorted(by_size)}
    groups = {size: group for size, group in groups.items() if group.budgets}
    if not groups:
        return None
    rng, seeds = np.random.default_rng(0), max(g.succeeded.shape[0] for g in groups.values())
    rounds = []
    for _ in range(_ROUNDS):
        # Instances share their seeds, so a seed has the same weight in all of them.
        weights = rng.exponential(size=(_RESAMPLES, seeds))
        rounds.append([group.resampled(weights, rng) for group in groups.values()])
    resamples = np.concatenate(rounds, axis=1)
    points = [g.point(size, row) for (size, g), row in zip(groups.items(), resamples, strict=True)]
    is_closed = np.array([point.time.high < math.inf for point in points])
    power = exponential = None
    if is_closed.sum() >= _FEWEST_SIZES:
        sizes, times = np.array([(p.size, p.time.value) for p in points])[is_closed].T
        power, exponential = (_fit(x, times, resamples[is_closed]) for x in (np.log(sizes), sizes))
    return Growth(cells[0].schedule, unit, quantile, points, power, exponential)


class _SizeGroup:
    """The instances of one size, at the budgets that all of them have."""

    def __init__(self, instances: Sequence[Sequence[Cell]], unit: str, quantile: float) -> None:
        found = [{c.budget: c for c in cells} for cells in instances]
        self.budgets = [budget for budget in found[0] if all(budget in each for each in found)]
        self.cells = [[each[budget] for budget in self.budgets] for each in found]
        self.quantile = quantile
        # A cell with no length had no success, and is the slowest however short its runs were.
        self.lengths = np.array([[c.run_length(unit) or _TINY for c in row] for row in self.cells])
        seeds = 1 + max((max(cell.scores) for row in self.cells for cell in row), default=0)
        #: By seed, instance and budget.
        self.succeeded, self.made = np.zeros((2, seeds, *self.lengths.shape))
        for instance, budget in np.ndindex(self.lengths.shape):
            cell = self.cells[instance][budget]
            self.made[list(cell.scores), instance, budget] = 1
            self.succeeded[cell.successes, instance, budget] = 1

    def resampled(self, weights: Floats, rng: np.random.Generator) -> Floats:
        """Return the best budget's quantile for each row of weights, with instances drawn anew."""
        weights = weights[:, : len(self.made)]
        successes, runs = (np.tensordot(weights, x, 1) for x in (self.succeeded, self.made))
        # Half a run more of each kind (Jeffreys' prior), so that a rate of 1 is not taken as sure.
        lucky, unlucky = rng.gamma(0.5, size=(2, *runs.shape))
        rates = (successes + lucky * (successes > 0)) / (runs + lucky + unlucky)
        drawn = rng.integers(len(self.cells), size=(len(weights), len(self.cells), 1))
        times = np.take_along_axis(self.lengths * runs_to_solution(rates), drawn, axis=1)
        return self._quantiles(times).min(axis=-1)

    def point(self, size: float, resamples: Floats) -> AtSize:
        times = self._quantiles(
            self.lengths * runs_to_solution(self.succeeded.sum(0) / self.made.sum(0))
        )
        value, (low, high) = float(times.min()), _ends(resamples, resamples)
        best = self.budgets[times.argmin() if value < math.inf else -1]
        if value == math.inf:
            rates = np.array(
                [
                    [success_rate(len(c.successes), len(c.scores)).high for c in row]
                    for row in self.cells
                ]
            )
            low = min(low, float(self._quantiles(self.lengths * runs_to_solution(rates)).min()))
            low = 0.0 if (self.lengths == _TINY).any() else low
        time = Interval(value, min(low, value), max(high, value))
        return AtSize(size, len(self.cells), time, best, edge_of(best, self.budgets))

    def _quantiles(self, times: Floats) -> Floats:
        """Over the instances, interpolated in the logarithm, in a way that allows for infinity."""
        ordered, place = np.sort(times, axis=-2), self.quantile * (times.shape[-2] - 1)
        below, above = ordered[..., math.floor(place), :], ordered[..., math.ceil(place), :]
        return below ** (1 - place % 1) * above ** (place % 1)


def _fit(x: Floats, times: Floats, resamples: Floats) -> GrowthFit:
    logs, centred = np.log(times), x - x.mean()
    leverage = centred / (centred @ centred)
    slope = float(leverage @ logs)
    is_finite = np.isfinite(resamples).all(axis=0)
    slopes = leverage @ np.log(np.where(is_finite, resamples, 1))
    # A resample in which some size is never solved could have any slope.
    low, high = _ends(np.where(is_finite, slopes, -math.inf), np.where(is_finite, slopes, math.inf))
    return GrowthFit(
        Interval(slope, min(low, slope), max(high, slope)),
        float(np.exp(logs.mean() - slope * x.mean())),
        float(np.std(logs - slope * x)),
    )


def _ends(lows: Floats, highs: Floats) -> tuple[float, float]:
    low = np.quantile(lows, ALPHA / 2, method="lower")
    return float(low), float(np.quantile(highs, 1 - ALPHA / 2, method="higher"))
