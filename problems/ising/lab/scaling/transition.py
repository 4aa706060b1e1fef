"""The critical point of a scan: which sizes are fitted, what is reported, and what is doubted."""

import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from anneal.printing import fits_stdout
from anneal.statistics import Measurement
from problems.ising.lab.scaling.crossings import Crossing, NoTransition, find_crossings
from problems.ising.lab.scaling.curves import Curves
from problems.ising.lab.scaling.fit import Assumptions, ScalingFit

SYMBOLS = {"binder": "U", "correlation_ratio": "ξ/L"}
#: A fit with a smaller p-value is bad. So one sound fit in a hundred loses a size.
_LEAST_P = 0.01
#: Fewer sizes measure no correction.
_FEWEST_SIZES = 3
#: N m² grows as L^(γ/ν) at a transition, and not at all in a paramagnet.
#: The least γ/ν of a usual transition is a third, for a mean-field glass by its number of sites.
_LEAST_GROWTH = 0.3


@fits_stdout
class Transition(NamedTuple):
    #: Its error includes what is not known of the correction to scaling.
    temperature: Measurement
    crossings: list[Crossing]
    #: "nu", "beta_over_nu" and "gamma_over_nu".
    exponents: dict[str, Measurement]
    #: The part of Tc's error that more sweeps, or more realizations, would shrink.
    statistical_error: float
    #: The temperatures that were run nearest to Tc, beyond its statistical error on either side.
    window: tuple[float, float]
    #: The ratio that was fitted, "binder" or "correlation_ratio", and at which sizes.
    observable: str
    sizes: list[int]
    #: Its values at Tc by size, to which limit + amplitude × L^−omega was fitted.
    ratios: dict[int, Measurement]
    limit: Measurement
    amplitude: Measurement
    omega: Measurement
    chi_squared: float
    degrees_of_freedom: int
    #: NaN for two sizes, which leave nothing to test.
    p_value: float
    notes: list[str]

    def as_json(self) -> dict[str, Any]:
        return {name: _plain(value) for name, value in self._asdict().items()}

    def __repr__(self) -> str:
        return "\n".join(self.summary() + self.notes)

    def summary(self) -> list[str]:
        symbol, (low, high) = SYMBOLS[self.observable], self.window
        fit = f"Fit of {symbol} for L = {_listed(self.sizes)}, between T = {low:g} and {high:g}"
        if self.degrees_of_freedom:
            fit += f": χ²/dof = {self.chi_squared:.1f}/{self.degrees_of_freedom}"
            fit += f", p = {self.p_value:.2g}"
        return [
            *("Sizes {} and {} cross at {}".format(*sizes, at) for sizes, at in self.crossings),
            fit,
            f"Tc = {self.temperature}",
            *(f"{name.replace('_over_', '/')} = {v}" for name, v in self.exponents.items()),
            f"omega = {self.omega}",
            f"{symbol}* = {self.limit}",
        ]


def find_transition(
    by_size: Mapping[int, Curves],
    name: str,
    assumed: Assumptions,
    may_drop: bool = True,
    wanted: Collection[int] = (),
) -> Transition:
    """Fit the ratio `name`. While the fit is bad, leave out the smallest size if `may_drop`.

    A note names any of the `wanted` sizes that has no curves.
    """
    if len(by_size) < 2:
        raise NoTransition("it needs two sizes, each with two equilibrated temperatures or more")
    crossings, notes = find_crossings(by_size, name)
    guess = crossings[-1].temperature.value
    curves = [by_size[size] for size in sorted(by_size) if by_size[size].reaches(guess, name)]
    if len(curves) < 2:
        raise NoTransition(f"the curves cross near {guess:.4g}; add temperatures there")
    if absent := sorted({*by_size, *wanted} - {one.size for one in curves}):
        notes.append(
            f"The fit leaves out L = {_listed(absent)}, for want of equilibrated points near Tc."
        )
    fit = whole = ScalingFit(curves, name, guess, assumed)
    while may_drop and fit.p_value < _LEAST_P and len(fit.curves) > _FEWEST_SIZES:
        fit = ScalingFit(fit.curves[1:], name, guess, assumed)
    if fit is not whole:
        notes.append(
            f"The fit leaves out the sizes below {fit.sizes[0]}; with them, p = "
            f"{whole.p_value:.1g}."
        )
    if abs(fit.last_step) > fit.temperature.error / 2:
        raise NoTransition(
            f"the curves cross near {guess:.4g}, but the fit did not settle; the smallest size may "
            "be too small, so leave it out with scan.fit, or add larger ones"
        )
    found = _report(fit, crossings, notes + _doubts(fit))
    if not (found.temperature.value > 0 and found.exponents["gamma_over_nu"].value > _LEAST_GROWTH):
        raise NoTransition(
            f"the curves cross near {guess:.3g}, but no order that grows with size is seen there"
        )
    return found


def _inflation(fit: ScalingFit) -> float:
    """Return the factor by which the errors of a bad fit must grow, to explain its χ²."""
    is_bad = fit.p_value < _LEAST_P
    return math.sqrt(fit.solution.chi_squared / fit.degrees_of_freedom) if is_bad else 1.0


def _doubts(fit: ScalingFit) -> list[str]:
    found, points = [], [point for one in fit.curves for point in one.points]
    if any(point.has_two_peaks for point in points):
        found.append(
            "The fit assumes a continuous transition, but P(E) has two peaks. If it is of first "
            "order, the errors and exponents mean nothing; use equal_weight_temperature."
        )
    if all(one.size == one.sites for one in fit.curves):
        found.append(
            "The fit takes the sizes for lengths, but they count sites. Unless the model is a "
            "chain, Tc's error may be too small; scan by length, or give omega to scan.fit."
        )
    if len(fit.sizes) < _FEWEST_SIZES:
        found.append(
            "Two sizes show no correction to scaling, so Tc's error is mostly assumed; add a size."
        )
    if (factor := _inflation(fit)) > 1:
        found.append(
            f"The fit is bad, so its errors are multiplied by {factor:.2g}. The sizes may be too "
            "small, or the transition of first order."
        )
    if not all(point.equilibrated for point in points):
        found.append("The fit includes points at which a few realizations did not equilibrate.")
    critical = fit.temperature.value
    if not all(one.temperatures[0] <= critical <= one.temperatures[-1] for one in fit.curves):
        found.append("Tc lies outside the temperatures that were run; add some around it.")
    return found


def _report(fit: ScalingFit, crossings: list[Crossing], notes: list[str]) -> Transition:
    factor = _inflation(fit)

    def widened(found: Measurement) -> Measurement:
        return Measurement(found.value, factor * found.error)

    order = fit.power(str(fit.curves[0].points[0].order))
    slope = fit.power(fit.name, of_slope=True)
    growth = slope.value if slope.value > 0 else math.nan  # Slopes that don't grow give no ν.
    exponents = {
        "nu": Measurement(1 / growth, slope.error / growth**2),
        "beta_over_nu": Measurement(-order.value, order.error),
        "gamma_over_nu": fit.power("structure_factor"),
    }
    return Transition(
        temperature=widened(fit.temperature),
        crossings=crossings,
        exponents={name: widened(value) for name, value in exponents.items()},
        statistical_error=fit.statistical_error,
        window=_window(fit),
        observable=fit.name,
        sizes=fit.sizes,
        ratios=fit.ratios,
        limit=widened(fit.limit),
        amplitude=widened(fit.amplitude),
        omega=widened(fit.omega),
        chi_squared=fit.solution.chi_squared,
        degrees_of_freedom=fit.degrees_of_freedom,
        p_value=fit.p_value,
        notes=notes,
    )


def _window(fit: ScalingFit) -> tuple[float, float]:
    runs, reach = [one.temperatures for one in fit.curves], fit.statistical_error
    low, high = fit.temperature.value - reach, fit.temperature.value + reach
    return (
        float(min(run[:-1][run[:-1] <= low].max(initial=run[0]) for run in runs)),
        float(max(run[1:][run[1:] >= high].min(initial=run[-1]) for run in runs)),
    )


def _listed(sizes: list[int]) -> str:
    return ", ".join(map(str, sizes))


def _plain(value: Any) -> Any:
    if isinstance(value, Measurement | Crossing):
        value = value._asdict()
    if isinstance(value, dict):
        return {str(name): _plain(part) for name, part in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value
