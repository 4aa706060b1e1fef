"""Where the curves of two sizes cross (Binder, 1981), which shows that there is a transition."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.statistics import Measurement, jackknife_error
from problems.ising.lab.scaling.curves import Curves

#: The observables that are the same for every size at Tc, and what a message calls them.
RATIOS = {"binder": "Binder cumulants", "correlation_ratio": "ratios ξ/L"}
#: Two curves differ if they are so many errors apart, which chance does at no temperature.
_CLEAR = 4
#: A glass's curves would need thousands of realizations for that. So where there are enough for
#: the errors to be well known, a faint crossing counts too, with a warning.
_FAINT, _MANY_REALIZATIONS = 2, 100
#: The temperatures at which a crossing is looked for, and those that then locate it.
_GRID, _FINE_GRID = 121, 33


class NoTransition(Exception):
    """The data show no critical temperature. The message says why."""


class Crossing(NamedTuple):
    sizes: tuple[int, int]
    temperature: Measurement


def find_crossings(by_size: Mapping[int, Curves], name: str) -> tuple[list[Crossing], list[str]]:
    """Return the crossings, and a note if they may be chance."""
    try:
        return _crossings(by_size, name, _CLEAR), []
    except NoTransition:
        if _realizations(*by_size.values()) < _MANY_REALIZATIONS:
            raise
    return _crossings(by_size, name, _FAINT), [
        f"The crossing is faint: on one side the curves are under {_CLEAR} errors apart. Curves "
        "that merely merge do that in about one scan of 20, so confirm it with more realizations "
        "or lower temperatures."
    ]


def _realizations(*curves: Curves) -> int:
    return min(len(one.points[0].records) for one in curves)


def _crossings(by_size: Mapping[int, Curves], name: str, errors: int) -> list[Crossing]:
    """Cross each size with the one nearest to half of it, or failing that, with one between them.

    The largest size must have a crossing. That of a smaller one may have drifted out of the scan.
    """
    sizes, found = sorted(by_size), []
    for place, size in enumerate(sizes[1:], 1):
        half = min(range(place), key=lambda index: abs(math.log(2 * sizes[index] / size)))
        reasons = []
        # Each further partner would be another chance for noise to make a faint crossing.
        for partner in sizes[half : place if errors == _CLEAR else half + 1]:
            try:
                temperature = _cross(by_size[partner], by_size[size], name, errors)
            except NoTransition as reason:
                reasons.append(reason)
            else:
                found.append(Crossing((partner, size), temperature))
                break
    if not found or found[-1].sizes[1] != sizes[-1]:
        raise reasons[0]
    return found


def _cross(small: Curves, large: Curves, name: str, errors: int) -> Measurement:
    """Return where the larger size's curve falls below the smaller's."""
    pair = f"the {RATIOS[name]} of sizes {small.size} and {large.size}"
    grid = np.unique(np.concatenate([small.temperatures, large.temperatures]))
    grid = np.interp(np.linspace(0, len(grid) - 1, _GRID), np.arange(len(grid)), grid)
    below, above = (curves.samples(grid)[name] for curves in (small, large))
    gap = above[0] - below[0]
    margin = errors * np.hypot(jackknife_error(below), jackknife_error(above))
    scores = np.nan_to_num(gap / (margin + 1e-9))  # Beyond ±1, the curves differ.
    ordered = np.flatnonzero(scores[: scores.argmin()] > 1)
    if not len(ordered) or scores.min() > -1:
        hint = _hint(gap, scores, _realizations(small, large) > 1)
        raise NoTransition(f"the scan brackets no crossing of {pair}; {hint}")
    first = ordered[-1]
    last = first + int(np.argmax(scores[first:] < -1))
    fine = np.linspace(grid[first], grid[last], _FINE_GRID)
    below, above = (curves.samples(fine)[name] for curves in (small, large))
    if not (np.isfinite(below).all() and np.isfinite(above).all()):
        raise NoTransition(
            f"{pair} cross between {fine[0]:.4g} and {fine[-1]:.4g}, where the temperatures are "
            "too far apart to reweight; add some there"
        )
    roots = _roots(fine, above - below[0]), _roots(fine, above[0] - below)
    return Measurement(float(roots[0][0]), math.hypot(*map(jackknife_error, roots)))


def _hint(gap: Floats, scores: Floats, has_disorder: bool) -> str:
    # With disorder the errors are the scatter between realizations, which sweeps hardly lessen.
    more = "more realizations" if has_disorder else "more sweeps"
    if np.isnan(gap[scores.argmax() :]).any() and scores.min() >= -1:
        return "the temperatures are too far apart to reweight, so add some between them"
    if scores.max() > 1 >= -scores.min():
        return "try higher temperatures"
    if scores.min() < -1:
        return f"try lower temperatures or {more}, if the model orders at all"
    return f"they agree within their errors; try other temperatures or {more}"


def _roots(grid: Floats, gaps: Floats) -> Floats:
    """The length over which a gap is positive gives its root, even if noise makes several."""
    left, right = gaps[:, :-1], gaps[:, 1:]
    positive = (left.clip(min=0) + right.clip(min=0)) / (np.abs(left) + np.abs(right) + 1e-300)
    return grid[0] + (grid[1] - grid[0]) * positive.sum(axis=1)
