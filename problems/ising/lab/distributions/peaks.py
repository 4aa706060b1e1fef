"""Two peaks in P(E), the mark of a first-order transition, and where they weigh the same."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from anneal.errors import InputError
from anneal.kernels import Floats
from anneal.statistics import jackknife_error, leave_one_out
from problems.ising.lab.distributions.distribution import counts_in, samples_of
from problems.ising.lab.measurement import Measurement, jackknifed

if TYPE_CHECKING:
    from problems.ising.lab.scanning.points import Point

#: A dip counts if it falls to this share of the lower peak, lies so many errors below both peaks,
#: and has this much of the probability on either side.
_SHALLOWEST, _ERRORS, _LIGHTEST = 0.8, 3.0, 0.01
#: P(E) is looked at in so many places, and is blurred over at least a few of them.
_PLACES, _BLURRED_PLACES = 240, 6
#: Of an average over disorder, whose own peaks may be mere scatter, so many realizations vote.
_VOTERS = 8


class EnergyProfile:
    """The P(E) of one record, as jackknife samples at total energies."""

    def __init__(self, record: Mapping[str, Any]) -> None:
        kept, self.temperature = counts_in(record)["energy"], record["temperature"]
        self.energies = (kept["values"] - kept["values"][0]) * record["sites"]
        self.samples = samples_of(kept["counts"].astype(float))
        # An excitation that has N places to sit in appears once it costs about T ln N. Blurring by
        # half of that smooths away the comb of such excitations, but not a latent heat.
        self._blur = self.temperature * (2 + math.log(record["sites"])) / 2

    def dip(self) -> float | None:
        """Return the energy of a significant dip between two peaks, if there is one."""
        places, heights = self._blurred(self.samples)
        dip, peaks = _deepest(heights[0])
        depths = heights[:, peaks] - heights[:, [dip]]
        below = self.samples[0, self.energies < places[dip]].sum()
        is_deep = heights[0, dip] <= _SHALLOWEST * heights[0, peaks].min()
        is_sure = (depths[0] > _ERRORS * jackknife_error(depths)).all()
        return places[dip] if is_deep and is_sure and _LIGHTEST < below < 1 - _LIGHTEST else None

    def balance(self, dip: float, ratio: float) -> Floats:
        """Return samples of the 1/T at which the lower peak weighs `ratio` times the upper."""
        dips = np.full(len(self.samples), dip)
        # Where the peaks are unequal, the dip leans to the smaller. So it is found again.
        even = _reweighted(self.samples, self.energies, self._shifts(dips, 1.0))
        places, heights = self._blurred(even)
        deepest, peaks = _deepest(heights[0])
        if deepest not in peaks:  # Each sample has its own dip, whose scatter adds to the error.
            left, middle, right = heights[:, deepest - 1 : deepest + 2].T
            steps = (left - right) / max(2 * (left - 2 * middle + right)[0], 1e-12)
            dips = np.interp(deepest + steps, np.arange(_PLACES), places).clip(*places[peaks])
        return 1 / self.temperature + self._shifts(dips, ratio)

    def _shifts(self, dips: Floats, ratio: float) -> Floats:
        """Find the change of 1/T by Newton's method. The slope is the latent heat."""
        # A level that lies at the dip is shared.
        lower = np.clip((dips[:, None] - self.energies) / self._blur + 0.5, 0, 1)
        sides = np.array([lower, 1 - lower])
        shifts = np.zeros(len(self.samples))
        with np.errstate(divide="ignore", invalid="ignore"):  # One group may hold a whole peak.
            for _ in range(20):
                weights = sides * _reweighted(self.samples, self.energies, shifts)
                (low, high), (sum_low, sum_high) = weights.sum(axis=2), weights @ self.energies
                shifts += np.log(ratio * high / low) / (sum_high / high - sum_low / low)
        return shifts

    def _blurred(self, samples: Floats) -> tuple[Floats, Floats]:
        ends = np.searchsorted(np.cumsum(samples[0]), [_LIGHTEST / 10, 1 - _LIGHTEST / 10])
        low, high = self.energies[ends]
        places, step = np.linspace(low, high, _PLACES, retstep=True)
        distances = (self.energies[:, None] - places) / max(self._blur, _BLURRED_PLACES * step)
        return places, samples @ np.exp(-(np.clip(distances, -30, 30) ** 2) / 2)


def _deepest(heights: Floats) -> tuple[int, list[int]]:
    """Return the place that lies furthest below the highest on both sides, and those two."""
    rims = np.minimum(np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1])
    dip = int(np.argmax(rims - heights))
    return dip, [int(heights[: dip + 1].argmax()), dip + int(heights[dip:].argmax())]


def _reweighted(samples: Floats, energies: Floats, shifts: Floats) -> Floats:
    exponents = -np.outer(shifts, energies)
    weights = samples * np.exp(exponents - exponents.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def _dip_of(record: Mapping[str, Any]) -> float | None:
    return EnergyProfile(record).dip() if "energy" in counts_in(record) else None


def has_two_peaks(records: Sequence[Mapping[str, Any]]) -> bool:
    votes = [_dip_of(record) is not None for record in records[:_VOTERS]]
    return 2 * sum(votes) > len(votes)


def equal_weight_temperature(points: Sequence[Point], ratio: float) -> Measurement:
    """Reweight each equilibrated run that has two peaks, and average. `points` are of one size."""
    runs = defaultdict(list)
    for point in filter(lambda point: point.has_two_peaks, points):
        for number, record in enumerate(point.records):
            if not record["doubts"] and (dip := _dip_of(record)) is not None:
                profile = EnergyProfile(record)
                low = profile.samples[0, profile.energies < dip].sum()
                # A run is worth as much as it has passages between the phases.
                worth = record["sweeps"] * low * (1 - low)
                if np.isfinite(samples := profile.balance(dip, ratio)).all():
                    runs[number].append((samples, worth))
    if not runs:
        raise InputError(
            "no equilibrated point of this size has two peaks in P(E); if the transition is of "
            "first order, scan closer to it, with more sweeps"
        )
    each = [
        1 / np.average([samples for samples, _ in found], 0, [worth for _, worth in found])
        for found in runs.values()
    ]
    if len(each) == 1:
        return jackknifed(each[0])
    return jackknifed(leave_one_out(np.array(each)[:, 0]) / leave_one_out(np.ones(len(each))))


def remarks_on_peaks(points: Sequence[Point]) -> list[str]:
    """Return a note if some points have two peaks. It speaks of the largest such size."""
    peaked = [point for point in points if point.has_two_peaks]
    if not peaked:
        return []
    first = max(peaked, key=lambda point: (point.equilibrated, point.size))
    alike = [point for point in peaked if (point.size, point.field) == (first.size, first.field)]
    found = f"P(E) has two peaks at {first.label}"
    found += f", and at {len(peaked) - 1} more of the points" * (len(peaked) > 1)
    try:
        even = equal_weight_temperature(alike, 1.0)
    except InputError:
        return [
            f"{found}, but the chains seldom passed between them. Either the transition is of "
            "first order, or some chains are trapped; more sweeps or a smaller size will tell."
        ]
    return [
        f"{found}. They have equal weight at T = {even}. That suggests a transition of first "
        "order, if the dip deepens with the size. The Binder cumulant then has a minimum that "
        "deepens too, and its crossings give neither a critical point nor critical exponents."
    ]
