"""Finds every state that a problem's moves can reach, and every proposal between them."""

import functools
import math
from array import array
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Generic

import numpy as np

from anneal import contract
from anneal.contract import MoveKind
from anneal.drivers.exact.censoring import Censor
from anneal.drivers.exact.errors import (
    NotEnumerableError,
    StateChangedError,
    TooLargeError,
    TooManyStatesError,
)
from anneal.drivers.exact.moves import Moves, key_of
from anneal.drivers.exact.outcomes import MAX_OUTCOMES, R, outcomes
from anneal.drivers.exact.table import ProposalTable
from anneal.errors import InputError, whole_number
from anneal.kernels import checked_start
from anneal.native import Rng
from anneal.problem import Problem, State
from anneal.states import copy_state, state_size

MAX_STATES = 2**17
#: For each state that the limit allows, so many proposals, and so many numbers held in states.
_PROPOSALS_PER_STATE, _PARTS_PER_STATE = 64, 128


def explore(
    problem: Problem[State], starts: Iterable[Any] | None = None, *, max_states: int = MAX_STATES
) -> ProposalTable[State]:
    """Run the problem's moves through every outcome of every draw, from every state they reach.

    The search begins at every outcome of `initial_state`, or at the states in `starts`. With
    constraints among its rules, only the feasible states are kept: see `Censor`.
    """
    description = contract.Description(contract.require_one_chain(problem))
    max_states = whole_number("max_states", max_states, 1)
    try:
        if not (description.has_rules and description.constrained):
            return Explorer(problem, max_states).table(starts)
        censor = Censor(problem, _most_proposals(max_states))
        if starts is None:
            censor.refuse_by_estimate()
        return censor.censored(Explorer(problem, max_states, on_state=censor.note).table(starts))
    except TooLargeError as error:
        raise TooLargeError(
            f"{type(problem).__name__} is too large for exact analysis: {error}. Study a smaller "
            "instance, or use anneal.check, which takes any size"
        ) from None


def _most_proposals(max_states: int) -> int:
    return max(4096, max_states * _PROPOSALS_PER_STATE)


class Explorer(Generic[State]):
    """`on_attempt` is called before each run of the problem's code, and may raise to stop.

    So may `on_state`, which is given each new state and its energy.
    """

    def __init__(
        self,
        problem: Problem[State],
        max_states: int,
        on_attempt: Callable[[], None] = lambda: None,
        on_state: Callable[[State, float], None] = lambda state, energy: None,
    ) -> None:
        self._on_state = on_state
        self._moves, self._max_states, self._on_attempt = Moves(problem), max_states, on_attempt
        self._max_outcomes = max(4096, MAX_OUTCOMES * max_states // MAX_STATES)
        self._states: list[State] = []
        self._energies: list[float] = []
        self._numbers: dict[Hashable, int] = {}
        self._capacity = max_states

    def table(self, starts: Iterable[Any] | None) -> ProposalTable[State]:
        shares = self._initial_states() if starts is None else self._given_states(starts)
        rows = array("d")
        for source, original in enumerate(self._states):  # The list grows as we go.
            state = copy_state(original)
            for index, kind in enumerate(self._moves.kinds):
                attempt = functools.partial(self._attempt, kind, source, state)
                for (target, *price), chance in self._outcomes(kind.propose, attempt).items():
                    rows.extend((source, target, index, kind.probability * chance, *price))
            if self._numbers.get(key_of(state)) != source:
                raise StateChangedError(original, state)
            expected = len(rows) / 6 * len(self._states) / max(source + 1, 16)
            if expected > (most := _most_proposals(self._max_states)):
                raise TooLargeError(f"it is on course for more than {most:,} proposals")
        columns = np.frombuffer(rows).reshape(-1, 6).T
        start = np.zeros(len(self._states))
        start[list(shares)] = list(shares.values())
        return ProposalTable(
            self._states,
            np.array(self._energies),
            start,
            *columns[:3].astype(np.intp, order="C"),
            *columns[3:].copy(),
            _numbers=self._numbers,
        )

    def _attempt(
        self, kind: MoveKind, source: int, state: State, rng: Rng
    ) -> tuple[int, float, float]:
        """Return the target, the energy step and the Hastings term, as the loop would find them."""
        self._on_attempt()
        moves, energy = self._moves, self._energies[source]
        stay = source, 0.0, 0.0
        move = moves.propose(kind, state, rng)
        if move is None:
            return stay
        if energy == math.inf:  # From a forbidden state, every proposal is accepted.
            return self._number(moves.after(kind, state, move)), 0.0, 0.0
        change = moves.delta(kind, state, move)
        ratio = moves.log_proposal_ratio(kind, state, move)
        if change == math.inf or ratio == -math.inf:
            return stay
        # What lies beyond a forbidden state is never reached, and may have no end.
        target = self._number(moves.after(kind, state, move), if_allowed=change is None)
        if target < 0:
            return stay
        change = self._energies[target] - energy if change is None else change
        return stay if change == math.inf else (target, change, ratio)

    def _number(self, state: State, if_allowed: bool = False) -> int:
        """Return a state's number, which is new if need be; -1 for one that had to be allowed."""
        key = key_of(state)
        if (number := self._numbers.get(key)) is not None:
            return number
        energy = self._moves.energy(copy_state(state))
        if if_allowed and energy == math.inf:
            return -1
        room = max(2**20, self._max_states * _PARTS_PER_STATE)
        self._capacity = min(self._capacity, room // state_size(state))
        if len(self._states) >= self._capacity:
            raise self._too_many()
        self._on_state(state, energy)
        self._numbers[key] = len(self._states)
        self._states.append(copy_state(state))
        self._energies.append(energy)
        return len(self._states) - 1

    def _given_states(self, starts: Iterable[Any]) -> dict[int, float]:
        if not isinstance(starts, Iterable):
            raise InputError(f"starts must be a list of states, not {starts!r:.80}")
        problem, adopt = self._moves.problem, self._moves.adopt
        numbers = [self._number(adopt(checked_start(problem, start))) for start in starts]
        if not numbers:
            raise InputError("starts is empty; give at least one state, or leave it out")
        return dict(enumerate(np.bincount(numbers) / len(numbers)))

    def _initial_states(self) -> dict[int, float]:
        def start(rng: Rng) -> int:
            self._on_attempt()
            return self._number(self._moves.initial_state(rng))

        try:
            return self._outcomes("initial_state", start, limit=1024)
        except TooLargeError:
            pass
        # Among n states, two of 6√n draws are the same but for a chance of e^-18. That refuses
        # a huge problem long before the limit is reached.
        rng, seen = Rng(0), set[int]()
        while (number := start(rng)) not in seen:
            seen.add(number)
            if len(seen) > 6 * math.sqrt(self._capacity):
                raise self._too_many()
        return self._outcomes("initial_state", start)

    def _outcomes(
        self, method: str, function: Callable[[Rng], R], limit: int | None = None
    ) -> dict[R, float]:
        try:
            return outcomes(function, limit or self._max_outcomes)
        except TooManyStatesError:
            raise
        except NotEnumerableError as error:
            way_out = "; or pass starts=[...]" if method == "initial_state" else ""
            raise type(error)(f"in {method}, {error}{way_out}") from error.__cause__

    def _too_many(self) -> TooLargeError:
        reason = ", the limit for states so big" if self._capacity < self._max_states else ""
        return TooManyStatesError(f"it has more than {self._capacity:,} states{reason}")
