"""One proposal as the Metropolis loop sees it, up to the point of accepting or rejecting it."""

import math
from collections.abc import Hashable
from typing import Any, Generic

from anneal import contract
from anneal.contract import MoveKind
from anneal.drivers.exact.errors import NotEnumerableError
from anneal.errors import ProblemError
from anneal.kernels.walkers import InterpretedWalker
from anneal.native import Rng
from anneal.native.frames import python_method
from anneal.problem import Problem, State
from anneal.rules import Rulebook
from anneal.states import copy_state, state_key


def key_of(state: object) -> Hashable:
    """Return `state_key(state)`, without which states can't be enumerated."""
    try:
        return state_key(state)
    except (TypeError, RecursionError) as error:
        raise NotEnumerableError(
            f"{error}; make the state of numbers, arrays, lists, tuples, sets or dicts"
        ) from None


class Moves(Generic[State]):
    """A problem's moves, in whichever form it wrote them, run in the interpreter."""

    def __init__(self, problem: Problem[State]) -> None:
        self.problem = problem
        walker = InterpretedWalker(description := contract.Description(problem))
        self.kinds = walker.kinds
        self.adopt, self._energy = walker.adopt, walker.energy
        self.rulebook = Rulebook(problem) if description.has_rules else None
        names = (name for kind in self.kinds for name in kind[2:] if name)
        self._methods = {name: python_method(problem, name) for name in names}

    def initial_state(self, rng: Rng) -> State:
        return self.adopt(contract.drawn_start(self.problem, rng))

    def energy(self, state: State) -> float:
        """Return +inf for a state that is forbidden, by its energy or by a constraint."""
        if self.rulebook is None:
            return float(self._energy(state))
        is_forbidden = self.rulebook.excess(state) == math.inf
        return math.inf if is_forbidden else float(self.rulebook.energy(state))

    def propose(self, kind: MoveKind, state: State, rng: Rng) -> Any:
        return self._methods[kind.propose](state, rng)

    def delta(self, kind: MoveKind, state: State, move: Any) -> float | None:
        """Return the price that the problem puts on a move, if it has a `delta`."""
        if kind.delta is None:
            return None
        return self._number(kind.delta, state, move, refused=-math.inf)

    def log_proposal_ratio(self, kind: MoveKind, state: State, move: Any) -> float:
        if kind.log_proposal_ratio is None:
            return 0.0
        return self._number(kind.log_proposal_ratio, state, move)

    def is_refused(self, kind: MoveKind, state: State, move: Any) -> bool:
        """Return whether no temperature accepts a move, which then need not be possible."""
        return (
            self.delta(kind, state, move) == math.inf
            or self.log_proposal_ratio(kind, state, move) == -math.inf
        )

    def after(self, kind: MoveKind, state: State, move: Any) -> State:
        """Return the state that a move leads to, and leave `state` alone."""
        if kind.apply is None:
            return move
        trial = copy_state(state)
        self._methods[kind.apply](trial, move)
        return trial

    def _number(self, method: str, state: State, move: Any, refused: float = math.nan) -> float:
        value = self._methods[method](state, move)
        if value is None or math.isnan(number := float(value)) or number == refused:
            raise ProblemError(f"{method} returned {value}, but must return a number or +inf")
        return number
