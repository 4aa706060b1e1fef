"""What a reader must know before quoting a comparison, in sentences."""

from __future__ import annotations

import collections
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from anneal.bench.findings.growth import Growth
from anneal.bench.findings.verdicts import overruns
from anneal.bench.findings.wording import counted, listed

if TYPE_CHECKING:
    from anneal.bench.findings.comparison import Comparison

_ENOUGH_INSTANCES = 5


def caveats(comparison: Comparison) -> list[str]:
    kinds = (failures, _superseded, _left_out, _late, fairness, _best_found, _lengths, _sizes)
    return [sentence for kind in kinds for sentence in kind(comparison)]


def failures(comparison: Comparison) -> Iterator[str]:
    if failed := comparison.failures:
        first, count = failed[0], f"{len(failed):,} of {len(comparison.runs):,} runs failed"
        yield f"In all, {count}. The first, of {first.schedule} on {first.problem}: {first.error}"


def _superseded(comparison: Comparison) -> Iterator[str]:
    counts = collections.Counter((r.problem, r.solver) for r in comparison.superseded)
    for (problem, solver), count in counts.items():
        yield (
            f"Left out on {problem}: {counted(count, 'run')} by another solver ({solver}). "
            "See superseded.csv."
        )


def _left_out(comparison: Comparison) -> Iterator[str]:
    names = dict.fromkeys(record.schedule for record in comparison.runs)
    ranked = {standing.contestant for standing in comparison.ranking}
    if len(names) > 1 and not ranked:
        yield "No two contestants have runs on every problem. The details have the single problems."
    elif ranked and comparison.verdict and (missing := [n for n in names if n not in ranked]):
        yield (
            f"The verdict leaves out {listed(missing)}, for want of runs to compare on every "
            f"problem at {comparison.verdict.budget}. The details have the single problems."
        )


def _late(comparison: Comparison) -> Iterator[str]:
    """The verdict speaks only of its own budget."""
    verdict = comparison.verdict
    if verdict and any(r.overran and r.budget != verdict.budget for r in comparison.runs):
        yield f"Over all budgets, {overruns(comparison.runs)}."


def fairness(comparison: Comparison) -> Iterator[str]:
    finished = [record for record in comparison.runs if record.error is None]
    outside = dict.fromkeys(r.schedule for r in finished if r.kernel is None)
    if outside and comparison.unit == "steps":
        yield (
            f"The budget of {listed(outside)} is taken on trust, since we can't count an outside "
            "solver's steps. A time limit would be checked."
        )
    kernels: dict[str, dict[str, str]] = collections.defaultdict(dict)
    for record in finished:
        if record.kernel is not None:
            kernels[record.problem][record.schedule] = record.kernel
    if mixed := next((each for each in kernels.values() if len(set(each.values())) > 1), None):
        which = listed(f"{name} on {kernel}" for name, kernel in mixed.items())
        steps = ", and their steps are not the same work" * (comparison.unit == "steps")
        yield f"The kernels differ ({which}), so more than the method is compared{steps}."


def _best_found(comparison: Comparison) -> Iterator[str]:
    if comparison.tolerance >= 1:
        yield f"The tolerance is a share, so any gap up to {comparison.tolerance:.0%} succeeds."
    reached: collections.Counter[str] = collections.Counter()
    for cell in comparison.cells:
        if cell.subject.best_known is None and cell.subject.reference is not None:
            reached[cell.problem] += len(cell.successes)
    if not reached:
        return
    sentence = (
        f"No best known value was given for {listed(reached)}, so gaps, success and time to "
        "solution refer to the best that any run found."
    )
    if once := [problem for problem, count in reached.items() if count == 1]:
        where = "" if len(reached) == 1 else f" on {listed(once)}"
        sentence += f" Only one run reached it{where}, so it may well not be the optimum."
    yield sentence


def _lengths(comparison: Comparison) -> Iterator[str]:
    """With a study of size, it is the best length for a size that matters."""
    if studies := _studies(comparison):
        solved = ((g, p) for g in studies for p in g.points if p.time.value < math.inf)
        bests = [(point.edge, growth.contestant, f"{point.size:g}") for growth, point in solved]
    else:
        bests = [(best.edge, best.contestant, best.problem) for best in comparison.best_lengths()]
    where = "at size" if studies else "on"
    for edge, cure in (("shortest", "shorter"), ("longest", "longer")):
        if found := [(name, place) for end, name, place in bests if end == edge]:
            names, places = map(dict.fromkeys, zip(*found, strict=True))
            cases = f"{listed(names)} {where} {listed(places, 'or')}"
            yield (
                f"The best run length is the {edge} that was tried for {cases}. "
                f"Add {cure} budgets, since the time to solution may be less there"
                + (", and grow at another rate." if studies else ".")
            )


def _sizes(comparison: Comparison) -> Iterator[str]:
    studies = _studies(comparison)
    if studies and len(comparison.budgets) == 1:
        yield "All sizes ran at one budget, which distorts the growth. Give several budgets."
    if any(p.instances < _ENOUGH_INSTANCES for growth in studies for p in growth.points):
        yield (
            f"Some sizes have fewer than {_ENOUGH_INSTANCES} instances, so the intervals by size "
            "say little of other instances."
        )
    for growth in studies:
        if unsure := [f"{p.size:g}" for p in growth.points if p.time.high == math.inf]:
            yield (
                f"The growth of {growth.contestant} leaves out size {listed(unsure)}, where too "
                f"few runs succeeded{'' if growth.law else ', so it has no fit'}."
            )


def _studies(comparison: Comparison) -> list[Growth]:
    return [growth for growth in comparison.growth() if growth.has_sizes_to_fit]
