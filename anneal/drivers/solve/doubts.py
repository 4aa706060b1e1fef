"""What the course of a run says of its answer: the reasons to doubt it, and one to trust it."""

import math
from collections.abc import Sequence

import numpy as np

from anneal.search.settings import Settings
from anneal.search.trace import CoolingRecord, Trace

#: A difference is worth a note if it is this share of the size of the energy.
MATERIAL = 0.05
#: A cooling of fewer sweeps is a short one, in which any gain after this share of the run is late.
SHORT_SWEEPS, LATE = 1000, 1 / 3
#: Coolings are of like length if one has at least this share of the other's steps.
_ALIKE = 1 / 3
#: So many must agree before a result says so.
_MANY = 3
#: A stage is hot if more than this share of its uphill moves are accepted.
_HOT = 0.1
_ADVICE = "so a larger budget should find a better state. Try ten times the steps or the time."
_HELP = 'See "When the answer is poor" in the manual.'


def agreement(coolings: Sequence[CoolingRecord], best: float) -> tuple[int, int] | None:
    """Return how many separate coolings reached the best energy, and of how many, if many did."""
    separate = [cooling for cooling in coolings if cooling.is_separate]
    furthest = max((cooling.energy - best for cooling in separate if cooling.feasible), default=0)
    # A descent among real numbers stops a little short of its minimum.
    is_whole = all(float(cooling.energy).is_integer() for cooling in separate if cooling.feasible)
    rounding = 0 if is_whole else max(1e-12 * abs(best), 1e-6 * min(furthest, abs(best)), 1e-12)
    count = _count_within(separate, best + rounding)
    return (count, len(separate)) if count >= _MANY else None


def _count_within(coolings: Sequence[CoolingRecord], energy: float) -> int:
    return sum(each.is_separate and each.feasible and each.energy <= energy for each in coolings)


def set_up_notes(settings: Settings, seconds: float) -> list[str]:
    """`seconds` had gone when the first stage began."""
    if not settings.time_limit or seconds < settings.time_limit / 2:
        return []
    return [
        f"Set-up took {seconds:.2g} s of the time limit of {settings.time_limit:g} s, which left "
        "little for the search. Allow more time, or make the first state and its energy quicker "
        "to compute."
    ]


def course_notes(
    trace: Trace, coolings: Sequence[CoolingRecord], best: float, settings: Settings, sweep: int
) -> list[str]:
    """Say if a run that used its budget, and whose best is feasible, looks unfinished."""
    energies = trace.energy[np.isfinite(trace.energy)]
    if not len(energies):
        return []
    # An energy near zero is no measure of what a large difference is.
    material = MATERIAL * max(abs(best), 0.05 * (float(np.median(energies)) - best))
    spread = float(energies.max()) - best  # A large constant in the energy must not hide all.
    material = min(material, 4 * MATERIAL * spread)
    if _count_within(coolings, best + material / 100) > 1:
        return []
    note = (
        _hot_start(trace, coolings, best, material, settings)
        or _longer_was_better(coolings, best, material)
        or _far_apart(coolings, best, material)
        or _improved_late(trace, coolings, best, material, sweep)
    )
    return [f"{note} {_HELP}"] if note else []


def ended_below(trace: Trace, coolings: Sequence[CoolingRecord], best: float) -> bool:
    """Whether the last cooling ended lower than the best feasible state, and so was infeasible."""
    energies = trace.energy[_cooled_stages(trace, coolings)]
    return bool(len(energies) and energies[-1] < best - 1e-6 * abs(best) - 1e-9)


def _cooled_stages(trace: Trace, coolings: Sequence[CoolingRecord]) -> np.ndarray:
    """Leave out descents, which set out from the best state, and stages in which a start melts."""
    cooled = trace.temperature >= min((cooling.cold for cooling in coolings), default=0)
    cooled[1:] &= trace.temperature[1:] <= trace.temperature[:-1]
    cooled[0] = False
    return cooled


def _hot_start(
    trace: Trace,
    coolings: Sequence[CoolingRecord],
    best: float,
    material: float,
    settings: Settings,
) -> str | None:
    found = 1 + int(np.flatnonzero(trace.best != trace.best[-1]).max(initial=-1))
    if settings.refine or (found and not trace.uphill_acceptance[found] > _HOT):
        return None
    cooled = _cooled_stages(trace, coolings)
    if not cooled.any() or (trace.energy - 2 * trace.spread)[cooled].min() <= best + material / 10:
        return None
    if not found:
        return (
            "The best state dates from the hot start, and cooling led only to worse ones. To "
            "improve on a good start instead of melting it, add refine=True."
        )
    return (
        "The best state dates from the hot start, and cooling led only to worse ones. Allow more "
        "steps, and see that a move makes a small change and that any penalty is large enough."
    )


def _improved_late(
    trace: Trace, coolings: Sequence[CoolingRecord], best: float, material: float, sweep: int
) -> str | None:
    longest = max((cooling.steps for cooling in coolings), default=trace.steps[-1])
    is_short = longest < SHORT_SWEEPS * sweep
    if not is_short and len(coolings) > 1:  # Then their lengths have told more.
        return None
    since = (LATE if is_short else 0.75) * trace.steps[-1]
    gain = abs(trace.best[np.searchsorted(trace.steps, since)] - best)
    is_improving = gain > material / (10 if is_short else 4)
    return f"The best was still improving late in the run, {_ADVICE}" if is_improving else None


def _longer_was_better(
    coolings: Sequence[CoolingRecord], best: float, material: float
) -> str | None:
    longest = max((cooling.steps for cooling in coolings), default=0)
    shorter = [cooling for cooling in coolings if 0 < cooling.steps < _ALIKE * longest]
    if not shorter:
        return None
    runner_up = min(shorter, key=lambda cooling: (not cooling.feasible, cooling.energy))
    if not runner_up.feasible:
        return f"The best was still improving: only the longest coolings were feasible, {_ADVICE}"
    # What is left to gain tends to fall as the square root of a cooling's length.
    if (runner_up.energy - best) / (math.sqrt(longest / runner_up.steps) - 1) <= material:
        return None
    return (
        f"The best was still improving as coolings grew: one of {runner_up.steps:,} steps reached "
        f"{runner_up.energy:.6g} and those of up to {longest:,} reached {best:.6g}, {_ADVICE}"
    )


def _far_apart(coolings: Sequence[CoolingRecord], best: float, material: float) -> str | None:
    longest = max((cooling.steps for cooling in coolings), default=0)
    ends = sorted(
        cooling.energy
        for cooling in coolings
        if cooling.is_separate and cooling.feasible and cooling.steps >= _ALIKE * longest
    )
    if len(ends) < 2 or ends[1] - best <= material:
        return None
    return (
        f"Separate coolings ended far apart, from {ends[0]:.6g} to {ends[-1]:.6g}, so the best of "
        "them may be far from the optimum too. Allow a larger budget, or add a kind of move."
    )
