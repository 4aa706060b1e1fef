"""Calls a problem's methods, and refuses what breaks the contract."""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from anneal.contract.members import overrides
from anneal.contract.moves import MoveKind, move_kinds
from anneal.errors import InputError, ProblemError
from anneal.native import Rng
from anneal.native.frames import python_method
from anneal.problem import Problem, State, meets_constraints
from anneal.rules import Rulebook, has_rules, space_of
from anneal.sets import with_plain_sets
from anneal.states import copy_state, like


def require_problem(problem: object) -> Problem:
    """Return `problem` if it is one, and otherwise say what to pass."""
    if isinstance(problem, type) and issubclass(problem, Problem):
        raise InputError(f"pass an instance, {problem.__name__}(...), and not the class itself")
    if not isinstance(problem, Problem):
        raise InputError(f"expected an anneal.Problem, not a {type(problem).__name__}")
    if (space := space_of(problem)) is not space_of(problem):
        raise ProblemError(
            f"{type(problem).__name__}.space makes a new space each time that it is read; "
            "set self.space in __init__"
        )
    if has_rules(problem):
        _require_rules_alone(problem)
    if space is not None:
        move_kinds(problem)  # It refuses a move of the problem's own.
    return problem


def _require_rules_alone(problem: Problem) -> None:
    rule = Rulebook(problem).rules[0]
    owners = (problem, *(cls for cls in type(problem).__mro__ if cls is not Problem))
    for name, decorator in (("energy", "cost"), ("is_feasible", "constraint")):
        if any(vars(owner).get(name) not in (None, meets_constraints) for owner in owners):
            raise ProblemError(
                f"{type(problem).__name__} has both rules, such as {rule}, and a method {name}, "
                f"which would follow from them; rewrite it under another name, with "
                f"@anneal.{decorator}"
            )


def require_one_chain(problem: object) -> Problem:
    """Refuse a series of problems, where one chain is needed."""
    problem = require_problem(problem)
    if problem.is_series:
        move_kinds(problem)  # The problem may have better advice than ours.
        raise InputError(
            f"this {type(problem).__name__} stands for a series of problems, and has no single "
            "chain; use one of them"
        )
    return problem


def checked_energy(energy: Any) -> float:
    """Return what `energy` returned as one of Python's numbers, which must be above -inf."""
    if type(energy) is float and energy > -math.inf:
        return energy
    if isinstance(energy, np.ndarray | np.generic) and energy.ndim == 0:
        energy = energy.item()
    if not hasattr(energy, "__float__") or isinstance(energy, np.ndarray):
        raise ProblemError(f"energy must return a number, not {energy!r:.80}")
    if isinstance(energy, int) and abs(energy) > sys.float_info.max:
        raise ProblemError("energy is too large for a float; scale it down, or use its logarithm")
    if not float(energy) > -math.inf:
        raise ProblemError(f"energy returned {energy}; only +inf may forbid a state")
    return energy


def drawn_start(problem: Problem[State], rng: Rng) -> State:
    """Return `initial_state(rng)` as a state. Beside a space, a problem's own may be a solution."""
    start = problem.initial_state(rng)
    is_own = overrides(problem, "initial_state") and space_of(problem) is not None
    return problem.validate_state(start) if is_own else start


def validates_states(problem: Problem) -> bool:
    """Return whether `validate_state` does more than hand its argument back."""
    return overrides(problem, "validate_state") or space_of(problem) is not None


def energy(problem: Problem[State], state: State) -> float:
    """Return Python's own evaluation of a state, checked."""
    return checked_energy(python_method(problem, "energy")(state))


def is_feasible(problem: Problem[State], state: State) -> bool:
    if not hasattr(problem, "is_feasible"):
        return True
    # Where the energy tells, no search calls it, so it is never compiled.
    look_up = getattr if problem.energy_is_penalty else python_method
    verdict = look_up(problem, "is_feasible")(state)
    if verdict is None:
        raise ProblemError("is_feasible returned None; it must return True or False")
    return bool(verdict)


def moved(problem: Problem[State], kind: MoveKind, state: State, rng: Rng) -> State:
    """Return the state after one move, calling all that a run would, and leave `state` alone."""
    trial = copy_state(state) if kind.apply else state
    if (move := python_method(problem, kind.propose)(trial, rng)) is None:
        return trial
    for price in filter(None, (kind.delta, kind.log_proposal_ratio)):
        python_method(problem, price)(trial, move)
    if kind.apply is None:
        return move
    python_method(problem, kind.apply)(trial, move)
    return trial


def to_data(problem: Problem[State], state: State) -> Any:
    """Return a copy of a state in the form that a checkpoint stores."""
    state = with_plain_sets(state)
    return copy_state(problem.state_to_data(state) if hasattr(problem, "state_to_data") else state)


def from_data(problem: Problem[State], data: Any, model: State) -> State:
    """Undo `to_data`. `model` is any state of the problem."""
    convert = getattr(problem, "state_from_data", None)
    return copy_state(convert(data)) if convert else like(copy_state(data), model)


def unbound(problem: Problem, name: str) -> Callable[..., Any]:
    """Return a method as a function whose first argument is the problem."""
    method = python_method(problem, name)
    if getattr(method, "__self__", None) is problem:
        return method.__func__
    return lambda _, *arguments: method(*arguments)
