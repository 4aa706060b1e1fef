"""Finds a problem's kinds of move, in whichever form it wrote them."""

from collections.abc import Mapping
from typing import NamedTuple

from anneal.contract.members import defines, depth
from anneal.errors import ProblemError, real_number
from anneal.problem import Problem
from anneal.rules.reading import MOVE_FORMS, space_of


class MoveKind(NamedTuple):
    """One kind of move: its probability, and the names of its methods."""

    name: str
    probability: float
    propose: str
    apply: str | None  # None in the neighbour form, where the move is the candidate state
    delta: str | None
    log_proposal_ratio: str | None


def move_kinds(problem: Problem) -> list[MoveKind]:
    """Return the problem's kinds of move. Where forms are mixed, the latest subclass decides."""
    forms = [form for form in MOVE_FORMS if getattr(problem, form, None) is not None]
    if space_of(problem) is not None:
        if forms:
            raise ProblemError(
                f"{type(problem).__name__} has both a space, which supplies the moves, and its own "
                f"{forms[0]}; remove {forms[0]}, or remove self.space and write initial_state"
            )
        return [MoveKind("move", 1.0, "neighbour_in_space", None, None, None)]
    if not forms:
        hint = " (it has `neighbor`: mind the spelling)" if defines(problem, "neighbor") else ""
        raise ProblemError(
            f"{type(problem).__name__} has no move: define neighbour(self, state, rng), "
            f"or propose and apply{hint}; or set self.space to one of anneal.spaces"
        )
    form = min(forms, key=lambda name: depth(problem, name))
    if form == "neighbour":
        # Parts written for a parent's `propose` would be handed a state in place of a move.
        inherited = min(depth(problem, "propose"), depth(problem, "move_weights"))
        own = "log_proposal_ratio" if depth(problem, "log_proposal_ratio") < inherited else None
        return [MoveKind("move", 1.0, "neighbour", None, None, own)]
    if form == "propose":
        return [_in_place_kind(problem, "move", 1.0, suffix="")]
    return [
        _in_place_kind(problem, name, probability, suffix=f"_{name}")
        for name, probability in _probabilities(problem.move_weights).items()  # type: ignore[attr-defined]
    ]


def _probabilities(weights: object) -> dict[str, float]:
    if not isinstance(weights, Mapping):
        raise ProblemError('move_weights must map names to weights, as in {"swap": 3, "shift": 1}')
    checked = {name: real_number(f"move_weights[{name!r}]", weights[name], 0) for name in weights}
    total = sum(checked.values())
    if total == 0:
        raise ProblemError("move_weights needs at least one weight above zero")
    return {name: weight / total for name, weight in checked.items() if weight > 0}


def _in_place_kind(problem: Problem, name: str, probability: float, suffix: str) -> MoveKind:
    propose, apply, delta, ratio = (
        part + suffix for part in ("propose", "apply", "delta", "log_proposal_ratio")
    )
    for required in (propose, apply):
        if not defines(problem, required):
            raise ProblemError(f"{type(problem).__name__} needs a method {required}")
    return MoveKind(
        name,
        probability,
        propose,
        apply,
        delta if defines(problem, delta) else None,
        ratio if defines(problem, ratio) else None,
    )
