"""What runs the loop on one replica, and the way to do so in the interpreter."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from anneal import contract
from anneal.contract import Description
from anneal.contract.adoption import Adopter
from anneal.contract.members import reached
from anneal.errors import ProblemError
from anneal.kernels.loop import Backend, Function, best_when_raised, build_loop, ceilings_of
from anneal.kernels.stretch import ONE_STAGE
from anneal.native import Rng, streams
from anneal.problem import Problem
from anneal.sets import holds_sets, with_plain_sets, with_sorted_sets
from anneal.states import copy_state, snapshot


@dataclass(slots=True)
class Chain:
    """One replica, whole, so that another process can take it further."""

    state: Any
    best: Any
    #: The energy, the best energy, whether the best is feasible, and the largest |energy| yet.
    ledger: tuple[float, float, bool, float]
    stream: np.ndarray
    moments: np.ndarray
    #: By kind of move, the proposals and the acceptances; then the steps taken uphill; then, by
    #: kind if there are several, the travel and the effective moves (see `StageSums`).
    counts: tuple[np.ndarray, ...]
    ceilings: tuple[float, ...]
    #: If not empty, it receives the energy step of each proposal.
    changes: np.ndarray
    #: The table of the stages that follow, if the walk is to go on through them.
    stretch: np.ndarray = field(default_factory=lambda: ONE_STAGE)
    made: int = 0

    @classmethod
    def at(
        cls, state: Any, energy: float, stream: np.ndarray, shares: Sequence[float], steps: int
    ) -> Self:
        """Return a chain that belongs to no run, and records the changes of so many `steps`."""
        proposed, accepted, effective = np.zeros((3, len(shares)), np.int64)
        counts = proposed, accepted, np.zeros(1, np.int64), np.zeros(len(shares)), effective
        ledger = (float(energy), float(energy), True, 0.0)
        states = copy_state(state), copy_state(state)
        ceilings, changes = ceilings_of(shares), np.zeros(steps)
        return cls(*states, ledger, stream.copy(), np.zeros(4), counts, ceilings, changes)

    def take_over(self, done: Self) -> None:
        """Become what another process has made of this chain."""
        self.state, self.best, self.ledger = done.state, done.best, done.ledger
        self.made, self.stream[:], self.moments[:] = done.made, done.stream, done.moments
        for mine, theirs in zip(self.counts, done.counts, strict=True):
            mine[:] = theirs


class Walker(ABC):
    def __init__(self, description: Description) -> None:
        self.problem, self.kinds = description.problem, description.moves
        self.in_place, self.constrained = description.in_place, description.constrained
        self.adopt = Adopter(description)
        self.move_names = tuple(kind.name for kind in self.kinds)
        self.shares = tuple(kind.probability for kind in self.kinds)

    def twin(self) -> Self:
        return self

    @abstractmethod
    def walk(self, chain: Chain, temperature: float, steps: int, stop_at: float) -> None:
        """Advance the chain in place."""

    @abstractmethod
    def raw_energy(self, state: Any) -> Any: ...

    def energy(self, state: Any) -> float:
        """Return a fresh energy, which is a number above -inf."""
        return contract.checked_energy(self.raw_energy(state))

    def confirm(self, state: Any, feasible: bool | None = None) -> float:
        """Return Python's own energy, or raise if the walk sees the state otherwise."""
        return self.energy(state)

    def copy(self, state: Any) -> Any:
        """Return a state that no walk will change, in the form that the user made it."""
        return with_plain_sets(copy_state(state) if self.in_place else state)

    def own(self, chain: Chain) -> None:  # noqa: B027
        """Make a chain's states safe to keep for longer than the walker."""

    def quench(self, state: Any, steps: int) -> Chain:
        """Walk at T = 0 from a copy of a state, with random numbers that belong to no run."""
        chain = Chain.at(state, self.energy(state), streams(0, 1)[0], self.shares, steps)
        self.walk(chain, 0.0, steps, -math.inf)
        self.own(chain)
        return chain

    def walk_watched(self, chain: Chain, temperature: float, steps: int, stop_at: float) -> None:
        """Walk a step at a time, and refuse a `neighbour` that edits its argument."""
        made, changes = 0, chain.changes
        for step in range(steps):
            argument, before = chain.state, snapshot(chain.state)
            chain.changes = changes[step:]
            self.walk(chain, temperature, 1, stop_at)
            made += chain.made
            if snapshot(argument) != before:
                raise ProblemError(EDITED_ARGUMENT)
        chain.made, chain.changes = made, changes


EDITED_ARGUMENT = (
    "neighbour edits the state that it is given, so a rejected move can't be taken back; copy "
    "the state first, nested parts too, or write propose and apply"
)


class InterpretedWalker(Walker):
    def __reduce__(self) -> tuple[Callable[..., Walker], tuple[type, Problem]]:
        return _interpreted, (type(self), self.problem)

    def _backend(self, has_sets: bool) -> Backend:
        def method(name: str) -> Function:
            own = contract.unbound(self.problem, name)
            sorts = has_sets and name == "neighbour"
            return (lambda *given: with_sorted_sets(own(*given))) if sorts else own

        save = (lambda _, state: copy_state(state)) if self.in_place else keep
        return Backend(lambda function: function, method, copy_state, save)

    @cached_property
    def _loops(self) -> dict[bool, Function]:
        """By whether the states hold sets."""
        return {
            has_sets: build_loop(self._backend(has_sets), self.kinds, self.constrained)
            for has_sets in (False, True)
        }

    def _sort_sets(self, chain: Chain) -> bool:
        """Give any sets in the chain's state a fixed order, and return whether there are any."""
        if has_sets := holds_sets(chain.state):
            chain.state = with_sorted_sets(chain.state)
        return has_sets

    @cached_property
    def _energy(self) -> Function:
        return contract.unbound(self.problem, "energy")

    def raw_energy(self, state: Any) -> Any:
        return self._energy(self.problem, with_sorted_sets(state) if holds_sets(state) else state)

    def walk(self, chain: Chain, temperature: float, steps: int, stop_at: float) -> None:
        rng, loop = Rng(chain.stream), self._loops[self._sort_sets(chain)]
        # Lists, because the interpreter takes several times longer over an array's elements.
        arrays = (chain.moments, *chain.counts)
        moments, *counts = lists = [array.tolist() for array in arrays]
        try:
            chain.made, chain.state, chain.best, chain.ledger = loop(
                self.problem, chain.state, chain.best, chain.ledger, moments, counts,
                chain.ceilings, chain.changes, chain.stretch, rng, temperature, steps, stop_at,
            )  # fmt: skip
        except BaseException as error:
            if (found := best_when_raised(error)) and self._is_whole(*found[:2]):
                chain.best, chain.ledger = found[0], (chain.ledger[0], *found[1:], chain.ledger[3])
            raise
        chain.stream[:] = rng.stream
        for array, values in zip(arrays, lists, strict=True):
            array[:] = values

    def _is_whole(self, state: Any, energy: float) -> bool:
        """A `delta` that edits the state may have raised before it put it back."""
        try:
            return math.isclose(self.energy(state), energy, rel_tol=1e-5, abs_tol=1e-9)
        except (Exception, SystemExit):  # Then it was `energy`, which edits nothing.
            return True


def _interpreted(walker: type[InterpretedWalker], problem: Problem) -> Walker:
    return walker(Description(problem))


def keep(best: Any, state: Any) -> Any:
    """A neighbour never changes a state, so a reference is as good as a copy."""
    return state


def tunable_copy(description: Description) -> Problem:
    """Return a copy that `tune` may change, so that the user's problem gives the same run again.

    Containers that the search reads are copied. Others, such as a log, stay shared.
    """
    problem = description.problem
    twin, read = copy.copy(problem), reached(problem, description.search_methods)
    for name, value in vars(problem).items():
        if isinstance(value, np.ndarray):
            vars(twin)[name] = value.copy("K") if value.flags.writeable else value
        elif name in read and isinstance(value, list | dict | set):
            vars(twin)[name] = copy.copy(value)
    return twin
