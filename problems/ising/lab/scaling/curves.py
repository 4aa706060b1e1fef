"""Observables of one size between the temperatures that were run, as jackknife samples."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.statistics import leave_one_out
from problems.ising.lab.measurement import binder
from problems.ising.lab.scaling.least_squares import jackknife_shifts
from problems.ising.lab.scanning.points import Point, as_moments

#: Reweighting is believed where it rests on this many independent draws, which is more than the
#: jackknife has parts.
_FEWEST_DRAWS = 50
_MOST_ITERATIONS = 100
_STENCIL = np.array([-1, 0, 1])


class Expansion(NamedTuple):
    """An observable near one temperature."""

    #: Its value, and its first two derivatives.
    terms: Floats
    #: How far each independent source of error moves them, indexed [source, term]. The last
    #: source is the curve's bias, and the others are its noise.
    shifts: Floats

    def moved(self, away: float) -> "Expansion":
        """Return the same parabola, about a temperature that is `away` higher."""
        change = np.array([[1, 0, 0], [away, 1, 0], [away**2 / 2, away, 1]])
        return Expansion(self.terms @ change, self.shifts @ change)

    def descent(self) -> "Expansion":
        """Return minus the derivative, which has one term fewer."""
        return Expansion(-self.terms[1:], -self.shifts[:, 1:])


class Curves(ABC):
    has_correlation_ratio = False

    def __init__(self, points: Sequence[Point]) -> None:
        """`points` are of one size, in order of temperature."""
        self.points, self.size, self.sites = points, points[0].size, points[0].sites
        self.temperatures = np.array([point.temperature for point in points])
        self._latest: tuple[bytes, dict[str, Floats]] = b"", {}

    def samples(self, temperatures: Floats) -> dict[str, Floats]:
        """Return observables, indexed [sample, temperature]. Sample 0 is of all the data.

        They are NaN at a temperature that is out of reach.
        """
        key, found = self._latest  # Callers ask for one observable after another.
        if key != temperatures.tobytes():
            inside = temperatures == temperatures.clip(*self.temperatures[[0, -1]])
            found = self._estimate(temperatures)
            found = {name: np.where(inside, values, np.nan) for name, values in found.items()}
            self._latest = temperatures.tobytes(), found
        return found

    def expand(self, temperature: float, name: str) -> Expansion:
        """Return an observable's parabola, through three temperatures close to this one."""
        low, high = self.temperatures[[0, -1]]
        step = min(self._step(temperature), (high - low) / 2)
        nodes = (np.clip(temperature, low + step, high - step) + step * _STENCIL).clip(low, high)
        weights = np.linalg.inv(np.vander((nodes - temperature) / step, increasing=True)).T
        weights *= [1, 1 / step, 2 / step**2]
        samples = self.samples(nodes)[name]
        shifts = np.vstack([jackknife_shifts(samples), self._bias(nodes, name)])
        return Expansion(samples[0] @ weights, shifts @ weights)

    def reaches(self, temperature: float, name: str) -> bool:
        """Say whether an observable and its noise are known at a temperature."""
        if not self.temperatures[0] <= temperature <= self.temperatures[-1]:
            return False
        noise = np.linalg.norm(self.expand(temperature, name).shifts[:, 0])
        return bool(0 < noise < np.inf)

    def _step(self, temperature: float) -> float:
        """Return how far apart the temperatures are that give a derivative."""
        return 1e-4 * temperature

    def _bias(self, temperatures: Floats, name: str) -> Floats:
        """Return how far the curve may be off, beyond its noise."""
        return np.zeros(len(temperatures))

    @abstractmethod
    def _estimate(self, temperatures: Floats) -> dict[str, Floats]: ...

    def _observables(self, moments: Floats, temperatures: Floats) -> dict[str, Floats]:
        """Take `Point.moments`, indexed [sample, temperature, moment]."""
        energy, variance, order, square, fourth, signed = np.moveaxis(moments, 2, 0)
        found = {"energy": energy, "specific_heat": self.sites * variance / temperatures**2}
        if name := self.points[0].order:
            found |= {name: order, "order_squared": square, "binder": binder(square, fourth)}
            found["structure_factor"] = self.sites * square
        if name and name != "overlap":
            prefix = "staggered_" if name.startswith("staggered") else ""
            found[prefix + "susceptibility"] = self.sites * (square - signed**2) / temperatures
        return found


class Reweighted(Curves):
    """Joins neighbouring temperatures whose histograms overlap, and says nothing across a gap."""

    def __init__(self, points: Sequence[Point]) -> None:
        super().__init__(points)
        stretches, steps = [[points[0]]], [[0.0]]
        for colder, hotter in itertools.pairwise(points):
            step = _free_energy_step(colder, hotter)
            if step is None:
                stretches.append([])
                steps.append([])
            stretches[-1].append(hotter)
            steps[-1].append(step or 0.0)
        self._stretches = list(map(_MultipleHistograms, stretches, map(np.cumsum, steps)))

    def _estimate(self, temperatures: Floats) -> dict[str, Floats]:
        found, *others = (stretch.samples(temperatures) for stretch in self._stretches)
        for other in others:
            found = {name: np.where(np.isnan(v), other[name], v) for name, v in found.items()}
        return found


def _independent_sums(point: Point, origin: float) -> Floats:
    """Count energies from `origin`, and correlated draws for what they are worth."""
    (record,) = point.records
    sums, shift = leave_one_out(record["histogram"]), record["origin"] - origin
    sums[..., 2] += shift * (2 * sums[..., 1] + shift * sums[..., 0])
    sums[..., 1] += shift * sums[..., 0]
    draws = record["chains"] * point.sweeps / max(point["autocorrelation_time"].value, 1)
    return sums * min(draws / sums[0, :, 0].sum(), 1)


def _free_energy_step(colder: Point, hotter: Point) -> float | None:
    """Return the change in βF (Bennett, 1976), or None if too few draws could be of either."""
    from scipy.optimize import brentq
    from scipy.special import expit

    origin, change = colder["energy"].value, 1 / hotter.temperature - 1 / colder.temperature
    cold, hot = (_independent_sums(point, origin)[0] for point in (colder, hotter))
    counts, totals = np.concatenate([cold, hot]).T[:2]
    odds = np.log(hot[:, 0].sum() / cold[:, 0].sum()) - change * colder.sites * totals / counts
    step = brentq(
        lambda step: counts @ expit(odds + step) - hot[:, 0].sum(),
        -odds.max() - 50,
        -odds.min() + 50,
        maxiter=2000,
    )
    shares = expit(odds + step)
    if counts @ (shares * (1 - shares)) < _FEWEST_DRAWS:
        return None
    return step + change * colder.sites * origin


class _MultipleHistograms(Curves):
    """Ferrenberg and Swendsen's (1989) method. Each bin stands at its own mean energy."""

    def __init__(self, points: Sequence[Point], free: Floats) -> None:
        """`free` is a close guess at βF, up to a constant."""
        super().__init__(points)
        self._origin = points[len(points) // 2]["energy"].value
        parts = [_independent_sums(point, self._origin) for point in points]
        #: Indexed [sample, bin, sum], with the bins of all temperatures side by side.
        self._sums = np.concatenate(parts, axis=1)
        self._energies = self.sites * self._sums[0, :, 1] / self._sums[0, :, 0]
        draws = np.column_stack([part[:, :, 0].sum(axis=1) for part in parts])
        free, log_densities = free - self.sites * self._origin / self.temperatures, []
        for counts, total in zip(self._sums[:, :, 0], draws, strict=True):
            free, log_density = self._solve(free, counts, total)
            log_densities.append(log_density)
        self._log_densities = np.array(log_densities)

    def _solve(self, free: Floats, counts: Floats, draws: Floats) -> tuple[Floats, Floats]:
        """Find the free energies by Newton's method. Return them, and ln of the bins' density."""
        from scipy.special import logsumexp

        exponents = np.log(draws) - np.outer(self._energies, 1 / self.temperatures)
        for _ in range(_MOST_ITERATIONS):
            log_density = logsumexp(exponents + free, axis=1)
            shares = np.exp(exponents + free - log_density[:, None])
            expected = counts @ shares
            # The small ridge holds still the constant that all of them share.
            curvature = np.diag(expected + 1e-3) - shares.T @ (counts[:, None] * shares)
            step = np.linalg.solve(curvature, draws - expected)
            if np.abs(step).max() < 1e-6:
                break
            free = free + step / max(1, np.abs(step).max())
        return free, log_density

    def _estimate(self, temperatures: Floats) -> dict[str, Floats]:
        exponents = -np.outer(1 / temperatures, self._energies) - self._log_densities[0]
        weights = np.exp(exponents - exponents.max(axis=1, keepdims=True))
        corrections = np.exp(self._log_densities[0] - self._log_densities)
        counts = self._sums[0, :, 0]
        is_covered = (weights @ counts) ** 2 >= _FEWEST_DRAWS * (weights**2 @ counts)
        with np.errstate(invalid="ignore"):  # Far out, one group may hold all the weight.
            found = as_moments(weights @ (self._sums * corrections[..., None]), self._origin)
        return self._observables(np.where(is_covered[:, None], found, np.nan), temperatures)


class Averaged(Curves):
    """For disorder. Each realization is reweighted from the two temperatures on either side."""

    def __init__(self, points: Sequence[Point]) -> None:
        super().__init__(points)
        self._each = list(map(_SingleHistograms, points))

    def _estimate(self, temperatures: Floats) -> dict[str, Floats]:
        moments = np.stack(list(map(self._moments, temperatures)), axis=1)
        counts = leave_one_out(np.ones((len(moments), 1, 1)))
        return self._observables(leave_one_out(moments) / counts, temperatures)

    def _moments(self, temperature: float) -> Floats:
        colder = int(np.searchsorted(self.temperatures[1:-1], temperature))
        pair = slice(colder, colder + 2)
        (cold, cold_draws), (hot, hot_draws) = (one.at(temperature) for one in self._each[pair])
        if max(cold_draws, hot_draws) < _FEWEST_DRAWS:
            return np.full_like(cold, np.nan)
        # A side counts by its draws, and fades out towards the other so that the curve is smooth.
        share = np.interp(temperature, self.temperatures[pair], [0, 1])
        weight = share**2 * hot_draws / (share**2 * hot_draws + (1 - share) ** 2 * cold_draws)
        return cold + weight * (hot - cold)


class _SingleHistograms:
    """The histogram of each realization at one point, side by side."""

    def __init__(self, point: Point) -> None:
        parts = [record["histogram"].sum(axis=0) for record in point.records]
        sums, lengths = np.concatenate(parts), np.array(list(map(len, parts)))
        self._sums, self._starts, self._lengths = sums, lengths.cumsum() - lengths, lengths
        self._origins = np.array([record["origin"] for record in point.records])
        sites = np.repeat([record["sites"] for record in point.records], lengths)
        self._energies = sites * sums[:, 1] / sums[:, 0]
        self._temperature = point.temperature
        times = [record["values"]["autocorrelation_time"][0] for record in point.records]
        self._draws = point.records[0]["chains"] * point.sweeps / max(np.mean(times), 1)

    def at(self, temperature: float) -> tuple[Floats, float]:
        """Return each realization's moments, and on how many independent draws they rest."""
        exponents = (1 / self._temperature - 1 / temperature) * self._energies
        largest = np.maximum.reduceat(exponents, self._starts).repeat(self._lengths)
        weights, counts = np.exp(exponents - largest), self._sums[:, 0]
        sums = np.add.reduceat(weights[:, None] * self._sums, self._starts)
        squares, totals = np.add.reduceat([weights**2 * counts, counts], self._starts, axis=1)
        share = np.mean(sums[:, 0] ** 2 / (squares * totals))  # Kish's (1965) effective size.
        return as_moments(sums, self._origins), float(share * self._draws)


class Interpolated(Curves):
    """For overlaps, which depend on the energies of two replicas."""

    def __init__(self, points: Sequence[Point]) -> None:
        from scipy.interpolate import PchipInterpolator

        super().__init__(points)
        moments = np.stack([point.moments() for point in points], axis=1)
        found = self._observables(moments, self.temperatures)
        ratios = [point.correlation_ratios() for point in points]
        self.has_correlation_ratio = all(one is not None for one in ratios)
        if self.has_correlation_ratio:
            found["correlation_ratio"] = np.array(ratios).T
        self._run = {name: np.nan_to_num(values) for name, values in found.items()}
        # Unlike a spline, this cubic never swings past its points (Fritsch and Butland, 1984).
        self._cubics = {
            name: PchipInterpolator(self.temperatures, values, axis=1)
            for name, values in self._run.items()
        }

    def _estimate(self, temperatures: Floats) -> dict[str, Floats]:
        return {name: cubic(temperatures) for name, cubic in self._cubics.items()}

    def _step(self, temperature: float) -> float:
        """A cubic's own derivatives are noisy, and its second jumps at each point."""
        middles = (self.temperatures[1:] + self.temperatures[:-1]) / 2
        return float(np.interp(temperature, middles, np.diff(self.temperatures))) / 2

    def _bias(self, temperatures: Floats, name: str) -> Floats:
        """Against reweighting, the cubic is off by up to a fifth of what straight lines are."""
        lines = np.interp(temperatures, self.temperatures, self._run[name][0])
        return (self.samples(temperatures)[name][0] - lines) / 3


def _is_sound(point: Point) -> bool:
    """Among hundreds of realizations some are slow, but a few can't move the mean by its error.

    That error is s/√n, for a scatter s. If √n/5 of the n are each off by 5s, they just reach it.
    """
    doubted = sum(bool(record["doubts"]) for record in point.records)
    return doubted <= math.sqrt(len(point.records)) / 5


def curves_through(points: Sequence[Point]) -> Curves | None:
    """Return the curves of one size's points, or None if under two have equilibrated.

    Only the realizations count that all of them have.
    """
    points = [point for point in points if _is_sound(point)]
    if len(points) < 2:
        return None
    shared = set.intersection(*({one["realization"] for one in p.records} for p in points))
    if not shared:
        return None
    for index, point in enumerate(points):
        if len(point.records) > len(shared):
            records = [one for one in point.records if one["realization"] in shared]
            points[index] = Point(point.size, records)
    if points[0].order == "overlap":
        return Interpolated(points)
    return Averaged(points) if len(shared) > 1 else Reweighted(points)
