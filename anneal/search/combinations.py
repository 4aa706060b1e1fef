"""Strategies that are built of others."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from anneal.errors import InputError, real_number, whole_number
from anneal.kernels import Summary
from anneal.problem import ProblemT
from anneal.search.ladder import TemperingReport
from anneal.search.search import Search
from anneal.search.settings import MOST_STAGES
from anneal.search.strategy import Strategy
from anneal.search.trace import CoolingRecord

Method = str | Strategy | type[Strategy]

_STAGES_A_COOLING, _FEWEST_STAGES_A_COOLING = 25, 4
_FEWEST_STAGES = 10
#: A turn of this many steps hides the cost of a call. A long stage has this many turns.
_SHORTEST_TURN, _TURNS_A_STAGE = 2000, 32


class Combination(Strategy[ProblemT]):
    """Starts, restarts and finishes its members, and passes each stage on to the first."""

    methods: Sequence[Method]

    def __init__(self, *methods: Method) -> None:
        self.methods = methods

    def start(self, search: Search) -> None:
        self.adopt(search, [search.strategy(method) for method in self.methods])

    def adopt(self, search: Search, members: list[Strategy]) -> None:
        """Start these as the members."""
        self.search, self.members = search, members
        for member in self.members:
            member.start(search)
        self.kernel, self.stages = self.members[0].kernel, self.members[0].stages
        self.temperature = self.members[0].temperature

    def begin_stage(self, progress: float) -> None:
        self.members[0].begin_stage(progress)
        self.temperature = self.members[0].temperature

    def advancing(self) -> int:
        return self.members[0].advancing()

    def advance(self, steps: int) -> int:
        return self.members[0].advance(steps)

    def end_stage(self) -> Summary:
        return self.members[0].end_stage()

    def restart(self, states: Sequence[Any] | None) -> None:
        for member in self.members:
            member.restart(states)

    def finish(self) -> None:
        for member in self.members:
            member.finish()

    def algorithms(self) -> list[str]:
        return self.members[0].algorithms()

    def coolings(self) -> list[CoolingRecord]:
        return self.members[0].coolings()

    def tempering(self) -> TemperingReport | None:
        return self.members[0].tempering()


class Restarts(Combination):
    """Runs a method `count` times, on equal shares of the budget.

    Each run after the first begins at `start`: from "new" states, from the "best" state so far, or
    from the "current" ones. A start that was given to `solve` stands in for new states.
    """

    name = "restarts"

    def __init__(self, method: Method = "annealing", count: int = 8, start: str = "new") -> None:
        super().__init__(method)
        self.count = whole_number("count", count, 1)
        if start not in ("new", "best", "current"):
            raise InputError(f"unknown start {start!r}; choose from new, best, current")
        self._start = start

    def start(self, search: Search) -> None:
        super().start(search)
        self.stages = self.count * _STAGES_A_COOLING
        self._run: int | None = None

    def begin_stage(self, progress: float) -> None:
        count = min(self.count, max(1, self.search.stages // _FEWEST_STAGES_A_COOLING))
        run = min(int(progress * count), count - 1)
        if self._run is not None and run != self._run:
            super().restart(self._states())
        self._run = run
        super().begin_stage(progress * count - run)

    def _states(self) -> Sequence[Any] | None:
        if self._start == "new":
            return self.search.new_states(self.kernel.replicas)
        return [self.search.best_state] if self._start == "best" else None

    def restart(self, states: Sequence[Any] | None) -> None:
        super().restart(states)
        self._run = None

    def algorithms(self) -> list[str]:
        return [*super().algorithms(), *["restarts"] * bool(self._run)]


class Portfolio(Combination[ProblemT]):
    """Several methods take turns, each on its own replicas (Gomes and Selman, 2001).

    Each gets its entry of `shares` of the steps. By default they are equal.
    """

    name = "portfolio"

    def __init__(self, methods: Sequence[Method], shares: Sequence[float] | None = None) -> None:
        if isinstance(methods, str) or not isinstance(methods, Sequence) or not methods:
            raise InputError(f"a Portfolio needs a list of methods, not {methods!r:.80}")
        super().__init__(*methods)
        shares = [1] * len(methods) if shares is None else shares
        if not isinstance(shares, Sequence | np.ndarray) or len(shares) != len(methods):
            raise InputError(f"give a share for each of {len(methods)} methods, not {shares!r:.80}")
        self.shares = [real_number("a method's share", share, 1e-6) for share in shares]

    def start(self, search: Search[ProblemT]) -> None:
        super().start(search)
        self._spent = [0] * len(self.members)
        #: The members that have had a turn in this stage. The others are not told of it.
        self._begun: list[int] = []
        #: The steps in the last stage, and in this one so far.
        self._stage_steps = [0, 0]
        self.stages = max(member.stages or 0 for member in self.members) or None
        if (steps := search.settings.steps) is not None:
            rounds = int(steps * self.shares[0] / sum(self.shares) / _SHORTEST_TURN)
            self.stages = self.stages or min(max(rounds, _FEWEST_STAGES), MOST_STAGES)
            self._stage_steps = [0, steps // self.stages]

    def begin_stage(self, progress: float) -> None:
        """The trace shows the first member, so it begins every stage."""
        self._progress, self._begun, self._stage_steps = progress, [], [self._stage_steps[1], 0]
        self._give_turn(0)
        self._join_stage()

    def _give_turn(self, member: int) -> None:
        stage = max(self._stage_steps)
        share = int(stage * self.shares[member] / sum(self.shares))
        turn = min(max(_SHORTEST_TURN, stage // _TURNS_A_STAGE), share)
        #: Whose turn it is, and the steps that each of its replicas has left.
        self._member, self._left = member, max(1, turn // self.members[member].advancing())

    def _join_stage(self) -> None:
        if self._member not in self._begun:
            self._begun.append(self._member)
            self.members[self._member].begin_stage(self._progress)
            self.temperature = self.members[0].temperature

    def advancing(self) -> int:
        return self.members[self._member].advancing() if self._begun else self.kernel.replicas

    def advance(self, steps: int) -> int:
        made, replicas = 0, self.advancing()
        while made < steps and self.advancing() == replicas and not self.search.winner:
            self._join_stage()
            count = self.members[self._member].advance(min(steps - made, self._left))
            made, self._left = made + count, self._left - count
            self._spent[self._member] += count * replicas
            self._stage_steps[1] += count * replicas
            if not self._left:  # The member that is furthest behind its share goes next.
                used = [
                    spent / share for spent, share in zip(self._spent, self.shares, strict=True)
                ]
                self._give_turn(used.index(min(used)))
            elif not count:
                break
        return made

    def end_stage(self) -> Summary:
        first, *_ = (self.members[member].end_stage() for member in self._begun)
        return first

    def algorithms(self) -> list[str]:
        ran = [member for member, spent in zip(self.members, self._spent, strict=True) if spent]
        return [name for member in ran for name in member.algorithms()]
