"""The fit of all sizes together, with a correction to scaling.

A ratio R, such as Binder's cumulant, is f(x) + L^−ω g(x) with x = (T − Tc) L^(1/ν). So at Tc,

    R(L, Tc) = R* + a L^−ω.

Each size's own curve gives R at a trial Tc, so f and g need no polynomial and ν plays no part.
A fit of their shapes would need further corrections for each derivative, which pull ω astray.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.statistics import Measurement
from problems.ising.lab.scaling.curves import Curves, Expansion
from problems.ising.lab.scaling.least_squares import solve

#: The prior of ω is log-normal: its median, and the deviation of its logarithm. One deviation
#: spans the Ising model's ω in three dimensions, 0.83, and that of its cumulant in two, 1.75.
_OMEGA, _OMEGA_SPREAD = 1.1, 0.5
#: The deviations of the priors of a, and of b and c in `power`. They are empirical, and take in
#: the corrections on the lab's lattices. Open edges add a surface's, and multiply them.
_RATIO_CORRECTION, _POWER_CORRECTIONS, _OPEN_EDGES = 0.15, (0.6, 1.5), 3
#: A deviation that says nothing of a ratio, an exponent or a logarithm.
_WIDE = 30
#: Each round is a step of Newton's method, from a crossing that is already close.
_MOST_ROUNDS = 6


class Assumptions(NamedTuple):
    may_have_edges: bool
    #: None, unless the user has fixed it.
    omega: float | None = None


class ScalingFit:
    """Fits the ratio `name` of some sizes, in rising order, from a guess at Tc."""

    def __init__(
        self, curves: Sequence[Curves], name: str, guess: float, assumed: Assumptions
    ) -> None:
        self.curves, self.name, self.sizes = curves, name, [one.size for one in curves]
        #: Each size is a datum, and so is each of two priors. There are four parameters.
        self.degrees_of_freedom = len(curves) - 2
        self._logs = np.log(self.sizes)
        self._allowance = _OPEN_EDGES if assumed.may_have_edges else 1
        self._log_omega = math.log(assumed.omega or _OMEGA), 0 if assumed.omega else _OMEGA_SPREAD
        #: The curves are expanded about a centre, which follows Tc as far as they reach.
        self._centre = self._critical = guess
        for _ in range(_MOST_ROUNDS):
            self._improve()
            centre = self._critical
            for one in curves:
                centre = float(np.clip(centre, *one.temperatures[[0, -1]]))
            if abs(self.last_step) < self.temperature.error / 20:
                break
            if all(one.reaches(centre, name) for one in curves):
                self._centre = centre

    def _improve(self) -> None:
        """Take the ratios for straight lines near the present Tc, and solve for the step in it."""
        expansions = self._at_critical(self.name)
        ratios, slopes, _ = np.array([one.terms for one in expansions]).T

        def design(log_omega: float) -> Floats:
            return np.column_stack([-slopes, np.ones(len(slopes)), self._decay(log_omega)])

        amplitude = 0, _RATIO_CORRECTION * self._allowance
        priors = [(0, self._centre), (ratios[-1], _WIDE), amplitude, self._log_omega]
        self.solution = solve(design, priors, ratios, [one.shifts[:, 0] for one in expansions])
        self._critical += self.last_step
        noise = [math.hypot(*one.shifts[:-1, 0]) for one in expansions]
        self.statistical_error = math.hypot(*self.solution.response[0] * noise)

    def _at_critical(self, name: str) -> list[Expansion]:
        away = self._critical - self._centre
        return [one.expand(self._centre, name).moved(away) for one in self.curves]

    def _decay(self, log_omega: float) -> Floats:
        return np.exp(-math.exp(log_omega) * self._logs)

    @property
    def temperature(self) -> Measurement:
        return Measurement(self._critical, self.solution.parameter(0).error)

    @property
    def last_step(self) -> float:
        """How far the last round moved Tc."""
        return float(self.solution.values[0])

    @property
    def omega(self) -> Measurement:
        logarithm, error = self.solution.parameter(-1)
        return Measurement(math.exp(logarithm), math.exp(logarithm) * error)

    @property
    def limit(self) -> Measurement:
        """R*, the ratio of an infinite lattice at Tc."""
        return self.solution.parameter(1)

    @property
    def amplitude(self) -> Measurement:
        return self.solution.parameter(2)

    @property
    def p_value(self) -> float:
        """The chance of a larger χ², if the form and the priors are right. Two sizes have none."""
        from scipy.special import chdtrc

        if not self.degrees_of_freedom:
            return math.nan
        return float(chdtrc(self.degrees_of_freedom, self.solution.chi_squared))

    @property
    def ratios(self) -> dict[int, Measurement]:
        """R at Tc for each size, with the error that the fit gave it."""
        found = self._at_critical(self.name)
        return {
            size: Measurement(float(one.terms[0]), math.hypot(*one.shifts[:, 0]))
            for size, one in zip(self.sizes, found, strict=True)
        }

    def power(self, name: str, of_slope: bool = False) -> Measurement:
        """Fit ln O = A + p ln L + b L^−ω + c L^−2ω, and return p.

        O is an observable at Tc, or minus its slope. Its ω is its own, since other corrections than
        R's may lead. The error takes in Tc's, and that the two come from the same runs.
        """
        expansions = [one.descent() if of_slope else one for one in self._at_critical(name)]
        values, slopes = np.array([one.terms[:2] for one in expansions]).T
        if not (values > 0).all():
            return Measurement(math.nan, math.nan)

        def design(log_omega: float) -> Floats:
            return np.column_stack([self._logs, np.vander(self._decay(log_omega), 3, True)])

        corrections = [(0, width * self._allowance) for width in _POWER_CORRECTIONS]
        priors = [(0, _WIDE), (math.log(values[0]), _WIDE), *corrections, self._log_omega]
        shifts = [one.shifts[:, 0] / one.terms[0] for one in expansions]
        own = solve(design, priors, np.log(values), shifts)
        by_temperature = own.response[0] @ (slopes / values)
        shared = own.from_data[:, 0] + by_temperature * self.solution.from_data[:, 0]
        assumed = *own.from_priors[:, 0], *by_temperature * self.solution.from_priors[:, 0]
        return Measurement(float(own.values[0]), math.hypot(*shared, *assumed))
