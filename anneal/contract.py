"""Reads a problem's class: which moves it has, and which inherited parts still fit."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from anneal.errors import InputError, ProblemError, real_number
from anneal.problem import Problem
from anneal.states import copy_state, like

_SEARCH_PREFIXES = ("neighbour", "propose", "apply", "delta", "log_proposal_ratio")
_SEARCH_NAMES = ("energy", "is_feasible", "move_weights", "tune")
#: Overriding these leaves the chain as it was.
_BYSTANDERS = frozenset(
    {"initial_state", "decode", "validate_state", "plot", "default_kernel", "lower_bound"}
)


class MoveKind(NamedTuple):
    """One kind of move: its probability, and the names of its methods."""

    name: str
    probability: float
    propose: str
    apply: str | None  # None in the neighbour form, where the move is the candidate state
    delta: str | None
    log_proposal_ratio: str | None


def require_problem(problem: Any) -> Problem:
    """Return `problem` if it is one, and otherwise say what to pass."""
    if isinstance(problem, type) and issubclass(problem, Problem):
        raise InputError(f"pass an instance, {problem.__name__}(...), and not the class itself")
    if not isinstance(problem, Problem):
        raise InputError(f"expected an anneal.Problem, not a {type(problem).__name__}")
    return problem


def require_one_chain(problem: Any) -> Problem:
    """Refuse a series of problems, where one chain is needed."""
    if require_problem(problem).is_series:
        move_kinds(problem)  # The problem may have better advice than ours.
        raise InputError(
            f"this {type(problem).__name__} stands for a series of problems, and has no single "
            "chain; use one of them"
        )
    return problem


def defines(problem: Problem, method: str) -> bool:
    return callable(getattr(problem, method, None))


def depth(problem: Problem, name: str) -> float:
    """Return how many classes up `name` is defined: -1 on the instance, inf if nowhere."""
    if name in vars(problem):
        return -1
    classes = type(problem).__mro__
    return next((level for level, cls in enumerate(classes) if name in vars(cls)), math.inf)


def move_kinds(problem: Problem) -> list[MoveKind]:
    """Return the problem's kinds of move. Where forms are mixed, the latest subclass decides."""
    forms = [
        form
        for form in ("move_weights", "propose", "neighbour")
        if getattr(problem, form, None) is not None
    ]
    if not forms:
        hint = " (it has `neighbor`: mind the spelling)" if defines(problem, "neighbor") else ""
        raise ProblemError(
            f"{type(problem).__name__} has no move: define neighbour(self, state, rng), "
            f"or propose and apply{hint}"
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


def _probabilities(weights: Any) -> dict[str, float]:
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
        delta if defines(problem, delta) and _fits_energy(problem, delta) else None,
        ratio if defines(problem, ratio) else None,
    )


def _fits_energy(problem: Problem, name: str) -> bool:
    """Return False if `name` was written for an `energy` that a subclass has since replaced."""
    level = depth(problem, name)
    if level <= depth(problem, "energy") or level < 0:
        return True
    owner = type(problem).__mro__[int(level)]
    return getattr(owner, "energy", Problem.energy) is Problem.energy


def lower_bound(problem: Problem) -> float:
    """Return the energy below which no state lies, or -inf if the problem doesn't say."""
    bound = getattr(problem, "lower_bound", None)
    if bound is None or not _fits_energy(problem, "lower_bound"):
        return -math.inf
    if depth(problem, "lower_bound") < 0 and changes_search(problem, _kernel_owner(problem)):
        return -math.inf
    bound = bound() if callable(bound) else bound
    return -math.inf if bound is None else real_number("lower_bound", bound, finite=False)


def is_feasible(problem: Problem, state: Any) -> bool:
    verdict = problem.is_feasible(state) if hasattr(problem, "is_feasible") else True
    if verdict is None:
        raise ProblemError("is_feasible returned None; it must return True or False")
    return bool(verdict)


def is_constrained(problem: Problem) -> bool:
    """Return whether a search must ask `is_feasible` before it calls a state the best."""
    if not defines(problem, "is_feasible"):
        return False
    declared = depth(problem, "energy_is_penalty")
    still_true = declared <= min(depth(problem, "energy"), depth(problem, "is_feasible"))
    return not (problem.energy_is_penalty and still_true)


def changes_search(problem: Problem, base: type | None) -> bool:
    """Return whether the problem replaces any of the code by which `base` searches."""
    if base is None:
        return False
    classes = type(problem).__mro__
    added = {name for cls in classes[: classes.index(base)] for name in vars(cls)}
    added |= {name for name, value in vars(problem).items() if callable(value)}
    return any(
        name in _SEARCH_NAMES
        or name.startswith(_SEARCH_PREFIXES)
        or callable(getattr(base, name, None))
        for name in added - _BYSTANDERS
        if not name.startswith("__")
    )


def _kernel_owner(problem: Problem) -> type | None:
    owner = next(cls for cls in type(problem).__mro__ if "tuned_kernels" in vars(cls))
    return None if owner is Problem else owner


def keeps_tuned_kernels(problem: Problem) -> bool:
    """Return False for a subclass whose energy or moves the tuned kernels would ignore."""
    return not changes_search(problem, _kernel_owner(problem))


def is_compiled(problem: Problem) -> bool:
    """Return whether the problem runs as machine code. A subclass that changes it must ask anew."""
    marked = next((cls for cls in type(problem).__mro__ if "__compiled__" in vars(cls)), None)
    return marked is not None and not changes_search(problem, marked)


def to_data(problem: Problem, state: Any) -> Any:
    """Return a copy of a state in the form that a checkpoint stores."""
    return getattr(problem, "state_to_data", copy_state)(state)


def from_data(problem: Problem, data: Any, model: Any) -> Any:
    """Undo `to_data`. `model` is any state of the problem."""
    convert = getattr(problem, "state_from_data", None)
    return convert(data) if convert else like(copy_state(data), model)


def unbound(problem: Problem, name: str) -> Callable[..., Any]:
    """Return a method as a function whose first argument is the problem."""
    method = getattr(problem, name)
    if getattr(method, "__self__", None) is problem:
        return method.__func__
    return lambda _, *arguments: method(*arguments)
