"""Observables of one size between the temperatures that were run, as jackknife samples."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from anneal.kernels import Floats
from problems.ising.lab.measurement import binder, leave_one_out
from problems.ising.lab.scanning.points import Point, as_moments

#: Reweighting is believed where it rests on this many independent draws.
_FEWEST_DRAWS = 50
_MOST_ITERATIONS = 100


class Curves(ABC):
    def __init__(self, points: Sequence[Point]) -> None:
        """`points` are of one size, in order of temperature."""
        self.points, self.size, self.sites = points, points[0].size, points[0].sites
        self.temperatures = np.array([point.temperature for point in points])

    def samples(self, temperatures: Floats) -> dict[str, Floats]:
        """Return observables, indexed [sample, temperature]. Sample 0 is of all the data.

        They are NaN at a temperature that is out of reach.
        """
        inside = (temperatures >= self.temperatures[0]) & (temperatures <= self.temperatures[-1])
        found = self._estimate(temperatures)
        return {name: np.where(inside, values, np.nan) for name, values in found.items()}

    @abstractmethod
    def _estimate(self, temperatures: Floats) -> dict[str, Floats]: ...

    def _observables(self, moments: Floats, temperatures: Floats) -> dict[str, Floats]:
        """Take `Point.moments`, indexed [sample, temperature, moment]."""
        energy, variance, order, square, fourth = np.moveaxis(moments, 2, 0)
        found = {"energy": energy, "specific_heat": self.sites * variance / temperatures**2}
        if name := self.points[0].order:
            found |= {name: order, "order_squared": square, "binder": binder(square, fourth)}
        if name and name != "overlap":
            prefix = "staggered_" if name.startswith("staggered") else ""
            found[prefix + "susceptibility"] = self.sites * (square - order**2) / temperatures
        return found


class Reweighted(Curves):
    """Ferrenberg and Swendsen's multiple histograms. Each bin stands at its own mean energy."""

    def __init__(self, points: Sequence[Point]) -> None:
        super().__init__(points)
        self._origin = points[len(points) // 2]["energy"].value
        parts = [self._independent_sums(point) for point in points]
        #: Indexed [sample, bin, sum], with the bins of all temperatures side by side.
        self._sums = np.concatenate(parts, axis=1)
        self._energies = self.sites * self._sums[0, :, 1] / self._sums[0, :, 0]
        draws = np.column_stack([part[:, :, 0].sum(axis=1) for part in parts])
        # Since d(βF)/dβ = E, the trapezium rule gives a close first guess.
        means = self.sites * np.array([point["energy"].value - self._origin for point in points])
        steps = np.diff(1 / self.temperatures) * (means[1:] + means[:-1]) / 2
        free, log_densities = np.append(0, np.cumsum(steps)), []
        for counts, total in zip(self._sums[:, :, 0], draws, strict=True):
            free, log_density = self._solve(free, counts, total)
            log_densities.append(log_density)
        self._log_densities = np.array(log_densities)

    def _independent_sums(self, point: Point) -> Floats:
        """Count energies from the common origin, and correlated draws for what they are worth."""
        (record,) = point.records
        sums, shift = leave_one_out(record["histogram"]), record["origin"] - self._origin
        sums[..., 2] += shift * (2 * sums[..., 1] + shift * sums[..., 0])
        sums[..., 1] += shift * sums[..., 0]
        draws = record["chains"] * point.sweeps / max(point["autocorrelation_time"].value, 1)
        return sums * min(draws / sums[0, :, 0].sum(), 1)

    def _solve(self, free: Floats, counts: Floats, draws: Floats) -> tuple[Floats, Floats]:
        """Find the free energies by Newton's method. Return them, and ln of the bins' density."""
        from scipy.special import logsumexp

        exponents = np.log(draws) - np.outer(self._energies, 1 / self.temperatures)
        for _ in range(_MOST_ITERATIONS):
            log_density = logsumexp(exponents + free, axis=1)
            shares = np.exp(exponents + free - log_density[:, None])
            expected = counts @ shares
            # The small ridge holds still the histograms that overlap with no other.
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


class Interpolated(Curves):
    """For overlaps, which depend on two energies, and for averages over disorder."""

    def __init__(self, points: Sequence[Point]) -> None:
        from scipy.interpolate import PchipInterpolator

        super().__init__(points)
        moments = np.stack([point.moments() for point in points], axis=1)
        # Unlike a spline, this cubic never swings past its points.
        self._cubics = {
            name: PchipInterpolator(self.temperatures, np.nan_to_num(values), axis=1)
            for name, values in self._observables(moments, self.temperatures).items()
        }

    def _estimate(self, temperatures: Floats) -> dict[str, Floats]:
        return {name: cubic(temperatures) for name, cubic in self._cubics.items()}
