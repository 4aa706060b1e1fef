"""What was amiss with a run's set-up, numbers, temperatures or constraints, for `result.notes`."""

import itertools
from typing import Any

from anneal import contract
from anneal.contract import Description
from anneal.contract.description import LARGEST_EXACT
from anneal.errors import ProblemError
from anneal.native import Rng
from anneal.problem import Problem
from anneal.rules import has_rules
from anneal.search import Search, calibration
from anneal.search.best import Best
from anneal.search.trace import Trace

NOT_EXACT = (
    "The checkpoint was written by another version of this solver. The run went on from its "
    "states, its best and its share of the budget, so it may have ended otherwise than an "
    "unbroken one."
)
_UNSAVED = (
    "The checkpoint could not hold {}, so the run went on without it and may have ended otherwise "
    "than an unbroken one. Extend the strategy's export and restore to keep it."
)
_NEVER_CHANGED = (
    "The energy never changed. If it should have, a move is doing nothing: anneal.check(problem) "
    "says why."
)
_ALL_ALIKE = (
    "The energy never changed: every state that the run saw had the same. If it should differ, "
    "compare two plans with anneal.explain(problem, plan), and see that the space has more than "
    "one state."
)
_ENDED_INFEASIBLE = (
    "The chain ended infeasible, so the best state is only one that it passed on its way. Raise "
    "the penalty, or state the constraint as a rule, whose weight sets itself."
)
_TRIAL_MOVES = 32
_ADVICE = "Subtract a constant from the energy, or scale it down."


def resumption_note(unsaved: list[str]) -> str:
    return _UNSAVED.format(" and ".join(unsaved)) if unsaved else NOT_EXACT


def precision_notes(description: Description, state: Any, energy: float) -> list[str]:
    """Say if an exact energy is too large for a float, and raise if that hid a difference."""
    if isinstance(energy, float) or abs(energy) < LARGEST_EXACT:
        return []
    limit = "The search compares energies as floats, whose precision ends at 2**53"
    problem, rng = description.problem, Rng(0)
    for kind in itertools.islice(itertools.cycle(description.moves), _TRIAL_MOVES):
        other = contract.energy(problem, contract.moved(problem, kind, state, rng))
        if float(other) == float(energy) and other != energy:
            raise ProblemError(f"{limit}, so it can't tell {energy} from {other}. {_ADVICE}")
    return [f"{limit}, so the last digits of this energy were not minimised. {_ADVICE}"]


def set_up_notes(time_limit: float | None, seconds: float) -> list[str]:
    """`seconds` had gone when the first stage began."""
    if not time_limit or seconds < time_limit / 2:
        return []
    return [
        f"Set-up took {seconds:.2g} s of the time limit of {time_limit:g} s, which left little for "
        "the search. Allow more time or, in a problem of your own, make the first state and its "
        "energy quicker to compute."
    ]


def feasibility_notes(
    description: Description, best: Best, last_state: Any, is_below: bool
) -> list[str]:
    """The chain `is_below` if it ended at a lower energy than the best.

    Rules have weights that keep a chain on the edge of the feasible states, by design.
    """
    if not best.feasible:
        return [f"No feasible state was found. {way_to_feasibility(description.problem)}."]
    if description.has_rules or not description.constrained:
        return []
    is_outside = is_below or not contract.is_feasible(description.problem, last_state)
    return [_ENDED_INFEASIBLE] * is_outside


def way_to_feasibility(problem: Problem) -> str:
    is_penalised = not (has_rules(problem) or problem.energy_is_penalty)
    return (
        f"Allow more steps, or {'raise the penalty' if is_penalised else 'loosen the constraints'}"
    )


def temperature_notes(
    search: Search, trace: Trace, natural: tuple[float, float] | None
) -> list[str]:
    """Say if a finished run ended hot, or started frozen without being asked to `refine`.

    `natural` is the kernel's own range.
    """
    if (
        search.steps > _TRIAL_MOVES
        and len(trace) > 1
        and search.calibrated == calibration.FLAT
        and not trace.spread.any()
    ):
        return [_NEVER_CHANGED if search.description.space is None else _ALL_ALIKE]
    if not (len(trace) and search.follows_schedule):
        return []
    first, last = trace.temperature[[0, -1]]
    if natural:
        hot, cold = natural
        frozen, molten = first <= cold < hot, last > cold * (hot / cold) ** 0.75
    else:
        early = trace.uphill_acceptance[: max(1, len(trace) // 20)]
        frozen = (early < 0.005).all() and (trace.acceptance[0] > 0 or trace.spread[0] == 0)
        # A tuned move is accepted often at any temperature, so the energy must fluctuate too.
        fluctuating = trace.spread[-1] > 0.02 * trace.spread[len(trace) // 10 :].max()
        molten = trace.uphill_acceptance[-1] > 0.1 and fluctuating
    notes = []
    if frozen and not search.settings.refine:
        notes.append(
            f"The run started frozen: at T = {first:.4g} it could hardly move uphill, so it may "
            "have stopped in the nearest minimum. Start hotter, or let the temperatures be found."
        )
    if molten:
        notes.append(
            f"The run ended hot: at T = {last:.4g} it was still moving uphill freely, so it never "
            "settled. End colder, or let the temperatures be found."
        )
    return notes
