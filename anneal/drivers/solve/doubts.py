"""What the course of a run says of its answer: the reasons to doubt it, and one to trust it."""

import math
from collections.abc import Sequence

import numpy as np

from anneal.search.settings import Settings
from anneal.search.trace import CoolingRecord, Trace

#: A difference is material if it is this share of the size of the energy. One that is a tenth of
#: that is noticeable, and two coolings within a hundredth confirm each other.
MATERIAL = 0.05
#: A cooling of fewer sweeps is a short one, in which any gain after this share of the run is late.
SHORT_SWEEPS, LATE = 1000, 1 / 3
#: Coolings are of like length if one has at least this share of the other's steps.
_ALIKE = 1 / 3
#: So many must agree before a result says so, and they must be half of all.
_MANY = 3
#: A stage is hot if more than this share of its uphill moves are accepted.
_HOT = 0.1


class Evidence:
    """A finished run's trace and coolings, beside the energy of its best state."""

    def __init__(self, trace: Trace, coolings: Sequence[CoolingRecord], best: float) -> None:
        self._trace, self._coolings, self._best = trace, coolings, best
        self._separate = [cooling for cooling in coolings if cooling.is_separate]
        self._longest = max((cooling.steps for cooling in coolings), default=0)
        heights = trace.energy[np.isfinite(trace.energy)] - best
        self._typical_height = abs(float(np.median(heights))) if len(heights) else 0.0
        # An energy near zero is no measure of a large difference, and nor is a huge constant.
        size = min(max(abs(best), 0.05 * self._typical_height), 4 * heights.max(initial=0))
        self._material = MATERIAL * size

    def agreement(self) -> tuple[int, int] | None:
        """Return how many separate coolings reached the best, and of how many, if many did."""
        ends = [float(cooling.energy) for cooling in self._separate if cooling.feasible]
        # A descent among real numbers stops a little short of its minimum.
        rounding = 1e-6 * self._typical_height + 4 * math.ulp(self._best)
        count = self._count_within(0 if all(map(float.is_integer, ends)) else rounding)
        return (
            (count, len(self._separate)) if count >= max(_MANY, len(self._separate) / 2) else None
        )

    def _count_within(self, margin: float) -> int:
        return sum(each.feasible and each.energy <= self._best + margin for each in self._separate)

    def ended_below(self) -> bool:
        """Whether the last cooling ended lower than the best, and so must have been infeasible."""
        energies = self._trace.energy[self._cooled_stages()]
        return bool(len(energies) and energies[-1] < self._best - 1e-6 * abs(self._best) - 1e-9)

    def _cooled_stages(self) -> np.ndarray:
        """Leave out descents, which set out from the best, and the stages in which starts melt."""
        temperatures = self._trace.temperature
        is_cooled = temperatures >= min((cooling.cold for cooling in self._coolings), default=0)
        return 1 + np.flatnonzero(is_cooled[1:] & (temperatures[1:] <= temperatures[:-1]))

    def doubts(self, settings: Settings, sweep: int) -> list[str]:
        """Say why a run looks unfinished, if it does. It used its budget, and is feasible."""
        is_at_floor = self._best == 0 and not (self._trace.energy < 0).any()  # As counts end.
        if is_at_floor or not self._material or self._count_within(self._material / 100) > 1:
            return []
        more = f"steps={10 * int(self._trace.steps[-1]):_}"
        if settings.time_limit and self._trace.seconds[-1] > 0.9 * settings.time_limit:
            more = f"time_limit={10 * settings.time_limit:g}"
        note = None if settings.refine else self._hot_start()
        note = note or self._far_apart(more)
        if not note and (how := self._gain_from_length(settings) or self._late_gain(sweep)):
            note = f"The best was still improving {how}. Try {more}, which may do better."
        return [f'{note} See "When the answer is poor" in the manual.'] if note else []

    def _hot_start(self) -> str | None:
        trace, cooled = self._trace, self._cooled_stages()
        found = 1 + int(np.flatnonzero(trace.best != trace.best[-1]).max(initial=-1))
        if not len(cooled) or (found and not trace.uphill_acceptance[found] > _HOT):
            return None
        lowest = cooled[trace.energy[cooled].argmin()]
        if trace.energy[lowest] - trace.spread[lowest] <= self._best + self._material / 10:
            return None
        advice = "Allow more steps, and see that moves are small and any penalty is large enough."
        if not found:
            advice = "To improve on a good start instead of melting it, add refine=True."
        return f"The best state dates from the hot start, and cooling led to worse ones. {advice}"

    def _gain_from_length(self, settings: Settings) -> str | None:
        shorter = [each for each in self._coolings if 0 < each.steps < _ALIKE * self._longest]
        longer = [each for each in self._coolings if each.steps >= _ALIKE * self._longest]
        if not shorter:
            return None
        short, long = (min(group, key=_rank) for group in (shorter, longer))
        if not short.feasible:
            return "as coolings grew: only the longest were feasible"
        # What is left to gain tends to fall as the square root of a cooling's length.
        left = (short.energy - long.energy) / (math.sqrt(self._longest / short.steps) - 1)
        is_capped = settings.is_open_ended and self._trace.steps[-1] == settings.steps
        if not long.feasible or left <= self._material / (10 if is_capped else 1):
            return None
        return (
            f"as coolings grew: one of {short.steps:,} steps reached {short.energy:.6g}, and one "
            f"of {long.steps:,} reached {long.energy:.6g}"
        )

    def _late_gain(self, sweep: int) -> str | None:
        trace = self._trace
        is_short = (self._longest or trace.steps[-1]) < SHORT_SWEEPS * sweep
        if not is_short and len(self._coolings) > 1:  # Then their lengths have told more.
            return None
        since = (LATE if is_short else 0.75) * trace.steps[-1]
        gain = abs(trace.best[np.searchsorted(trace.steps, since)] - self._best)
        return "late in the run" if gain > self._material / (10 if is_short else 4) else None

    def _far_apart(self, more: str) -> str | None:
        alike = [each for each in self._separate if each.steps >= _ALIKE * self._longest]
        ends = sorted(cooling.energy for cooling in alike if cooling.feasible)
        if len(ends) < 2 or ends[1] - self._best <= self._material:
            return None
        return (
            f"Separate coolings ended far apart, from {ends[0]:.6g} to {ends[-1]:.6g}, so the best "
            f"may be far from the optimum too. Try {more}, or add a kind of move."
        )


def _rank(cooling: CoolingRecord) -> tuple[bool, float]:
    return not cooling.feasible, cooling.energy
