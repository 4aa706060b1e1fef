"""The critical temperature, where the sizes' cumulants cross (Binder, 1981), and the exponents."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.statistics import jackknife_error
from problems.ising.lab.measurement import Measurement, jackknifed
from problems.ising.lab.scaling.curves import Curves

#: Two cumulants differ if they are this many errors apart.
_SIGNIFICANT = 4
_GRID = 241
#: A crossing nears Tc as L^−(1/ν + ω). For the usual models, that power lies in this range.
_SLOWEST_DRIFT, _FASTEST_DRIFT = 1.5, 3.0
#: With two sizes no drift can be seen, so the smaller one's cumulant may be off by this over L.
#: An open edge shifts it further.
_UNSEEN_CORRECTION, _UNSEEN_OPEN_CORRECTION = 0.05, 0.25
#: N m² grows as L^(γ/ν) at a transition, and not at all in a paramagnet.
_LEAST_GROWTH = 0.3


class NoTransition(Exception):
    """The data show no critical temperature. The message says why."""


class Crossing(NamedTuple):
    sizes: tuple[int, int]
    temperature: Measurement


class Transition(NamedTuple):
    #: Its error includes the drift of the crossings with size.
    temperature: Measurement
    crossings: list[Crossing]
    #: "nu", "beta_over_nu" and "gamma_over_nu".
    exponents: dict[str, Measurement]
    #: The part of Tc's error that more sweeps would shrink.
    statistical_error: float
    #: The lowest and highest temperature whose data it rests on.
    window: tuple[float, float]


def find_transition(by_size: Mapping[int, Curves], open_edges: bool) -> Transition:
    """Use the largest size, and two more that each come nearest to half of the one before."""
    if len(by_size) < 2:
        raise NoTransition("it needs two sizes, each with two equilibrated temperatures or more")
    sizes = sorted(by_size)
    chosen = [sizes.pop()]
    for kept in (1, 0) if len(sizes) > 1 else (0,):
        smaller = [size for size in sizes[kept:] if size < chosen[0]]
        chosen.insert(0, min(smaller, key=lambda size: abs(math.log(2 * size / chosen[0]))))
    curves = [by_size[size] for size in chosen]
    roots = {tuple(chosen[-2:]): _cross(*curves[-2:])}
    if len(curves) == 3:
        try:
            roots = {tuple(chosen[:2]): _cross(*curves[:2]), **roots}
        except NoTransition:  # It has drifted out of the scan.
            curves = curves[1:]
    samples, drift = _extrapolate(curves, list(roots.values()), open_edges)
    value, error = jackknifed(samples)
    crossings = [Crossing((a, b), jackknifed(root)) for (a, b), root in roots.items()]
    temperature = Measurement(value, math.hypot(error, drift))
    exponents = _exponents(curves, samples, drift)
    if not (exponents["gamma_over_nu"].value > _LEAST_GROWTH and math.isfinite(temperature.error)):
        raise NoTransition(
            f"the cumulants cross near {value:.3g}, but no order that grows with size is seen there"
        )
    used = [value, *(root[0] for root in roots.values())]
    run = curves[-1].temperatures
    low = run[run <= min(used)].max(initial=run[0])
    high = run[run >= max(used)].min(initial=run[-1])
    return Transition(temperature, crossings, exponents, error, (float(low), float(high)))


def _cross(small: Curves, large: Curves) -> Floats:
    """Return jackknife samples of where the larger size's cumulant falls below the smaller's."""
    pair = f"the Binder cumulants of sizes {small.size} and {large.size}"
    grid = np.unique(np.concatenate([small.temperatures, large.temperatures]))
    grid = np.interp(np.linspace(0, len(grid) - 1, _GRID), np.arange(len(grid)), grid)

    def gaps(temperatures: Floats) -> Floats:
        return large.samples(temperatures)["binder"] - small.samples(temperatures)["binder"]

    gap = gaps(grid)
    # With disorder the errors are the scatter between realizations, which sweeps hardly lessen.
    more = "more realizations" if len(large.points[0].records) > 1 else "more sweeps"
    scores = np.nan_to_num(gap[0] / (jackknife_error(gap) + 1e-9))
    ordered = np.flatnonzero(scores[: scores.argmin()] > _SIGNIFICANT)
    if not len(ordered) or scores.min() > -_SIGNIFICANT:
        if np.isnan(gap[0, scores.argmax() :]).any() and scores.min() >= -_SIGNIFICANT:
            hint = "the temperatures are too far apart to reweight, so add some between them"
        elif scores.max() > _SIGNIFICANT >= -scores.min():
            hint = "try higher temperatures"
        elif scores.min() < -_SIGNIFICANT:
            hint = f"try lower temperatures or {more}, if the model orders at all"
        else:
            hint = f"they agree within their errors; try other temperatures or {more}"
        raise NoTransition(f"the scan brackets no crossing of {pair}; {hint}")
    first = ordered[-1]
    last = first + int(np.argmax(scores[first:] < -_SIGNIFICANT))
    fine = np.linspace(grid[first], grid[last], 33)
    gap = gaps(fine)
    if np.isnan(gap).any():
        raise NoTransition(
            f"{pair} cross between {fine[0]:.4g} and {fine[-1]:.4g}, where the temperatures are "
            "too far apart to reweight; add some there"
        )
    # The length over which the gap is positive is the root, and is stable if noise makes several.
    left, right = gap[:, :-1], gap[:, 1:]
    positive = (left.clip(min=0) + right.clip(min=0)) / (np.abs(left) + np.abs(right))
    return fine[0] + (fine[1] - fine[0]) * positive.sum(axis=1)


def _extrapolate(
    curves: Sequence[Curves], roots: list[Floats], open_edges: bool
) -> tuple[Floats, float]:
    """Return samples of Tc after the least drift that is left, and how much more there may be."""
    if len(roots) == 1:
        small, large = (_local(one, roots[0][0])[1][0, 0] for one in curves)
        unseen = _UNSEEN_OPEN_CORRECTION if open_edges else _UNSEEN_CORRECTION
        return roots[0], float(unseen / curves[0].size / abs(large - small))
    ratio, step = math.sqrt(curves[2].size / curves[0].size), roots[1] - roots[0]
    least, most = (1 / (ratio**power - 1) for power in (_FASTEST_DRIFT, _SLOWEST_DRIFT))
    return roots[1] + least * step, (most - least) * math.hypot(*jackknifed(step))


def _local(curves: Curves, temperature: float) -> tuple[Floats, Floats, Floats]:
    """Return U, |m| and N m² with their first two derivatives, each [quantity, sample]."""
    low, high = curves.temperatures[[0, -1]]
    step = min(1e-3 * temperature, (high - low) / 4)
    centre = min(max(temperature, low + 1.001 * step), high - 1.001 * step)
    found = curves.samples(centre + step * np.array([-1, 0, 1]))
    rows = found["binder"], found[str(curves.points[0].order)], found["order_squared"]
    before, at, after = np.moveaxis(np.array(rows), 2, 0) * np.array([[1], [1], [curves.sites]])
    slope, bend = (after - before) / (2 * step), (after - 2 * at + before) / step**2
    return at + slope * (temperature - centre), slope + bend * (temperature - centre), bend


def _exponents(curves: Sequence[Curves], samples: Floats, drift: float) -> dict[str, Measurement]:
    """At Tc, dU/dT grows as L^(1/ν), |m| as L^(−β/ν) and N m² as L^(γ/ν).

    The errors take in that of Tc, and the change in each power from one pair of sizes to the next.
    """
    expansions = [_local(one, samples[0]) for one in curves]
    logs = np.log([one.size for one in curves])

    def powers(shift: Floats | float, among: slice = slice(None)) -> Floats:
        scaling = [
            [-(slope + bend * shift)[0], *(at + slope * shift)[1:]]
            for at, slope, bend in expansions[among]
        ]
        centred = logs[among] - logs[among].mean()
        with np.errstate(all="ignore"):  # Noise may give a slope the wrong sign.
            fit = np.tensordot(centred / (centred @ centred), np.log(scaling), 1)
            return np.array([1 / fit[0], -fit[1], fit[2]])

    found = powers(samples - samples[0])
    from_drift = (powers(drift / 100) - powers(0.0))[:, 0] * 100
    pairs = [powers(0.0, slice(i, i + 2))[:, 0] for i in range(len(curves) - 1)]
    from_size = sum((b - a for a, b in itertools.pairwise(pairs)), np.zeros(3))
    errors = np.sqrt(jackknife_error(found.T) ** 2 + from_drift**2 + from_size**2)
    return {
        name: Measurement(float(value), float(error))
        for name, value, error in zip(
            ("nu", "beta_over_nu", "gamma_over_nu"), found[:, 0], errors, strict=True
        )
    }
