"""States that come from the user, checked and put in the form of the problem's own."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from anneal.contract import Description, overrides, validates_states
from anneal.errors import InputError
from anneal.problem import Problem
from anneal.rules import space_of
from anneal.states import copy_state


def checked_starts(problem: Problem, one: Any, each: Sequence[Any] | None) -> list[Any] | None:
    """Return the starts that were given as `initial_state` or as `initial_states`, if any."""
    if each is None:
        return None if one is None else [checked_start(problem, one)]
    if one is not None or not len(each):
        raise InputError("give initial_state or at least one of initial_states, not both")
    with Description.of(problem).shared():
        return [checked_start(problem, start) for start in each]


def repair_notes(problem: Problem, one: Any, each: Sequence[Any] | None) -> list[str]:
    """Return a note on the first of those starts that the space had to repair, if any."""
    if (space := space_of(problem)) is None or overrides(problem, "validate_state"):
        return []
    starts = [one] * (one is not None) if each is None else each
    notes = list(filter(None, map(space.repairs, starts)))
    others = f" In all, {len(notes)} of the starts were repaired." * (len(notes) > 1)
    return [note + others for note in notes[:1]]


def checked_start(problem: Problem, start: Any, name: str = "initial_state") -> Any:
    """Return a copy of a start that the user gave, in the form of the problem's own states."""
    if validates_states(problem):
        return problem.validate_state(copy_state(start))
    description = Description.of(problem)
    # A neighbour may change a state's length. A move in place never does.
    model, fixed_shape = description.model_state, description.in_place
    if not isinstance(model, np.ndarray):
        return copy_state(start)
    try:
        state = np.array(start, dtype=model.dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} should be an array of {model.dtype}: {error}") from None
    if state.ndim != model.ndim or (fixed_shape and state.shape != model.shape):
        raise InputError(f"{name} has shape {state.shape}, but states have {model.shape}")
    if model.dtype.kind in "iub" and not np.array_equal(state, start):
        raise InputError(f"{name} has values that an array of {model.dtype} can't hold")
    return state
