"""Builds a replica from a problem's space and rules."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from anneal import contract
from anneal.contract import Description
from anneal.errors import ProblemError
from anneal.incremental import pricing
from anneal.incremental.ledger import COST, GUIDE, VIOLATION, Ledger
from anneal.incremental.moves import mover_for
from anneal.incremental.moves.base import Mover
from anneal.incremental.moves.own import OwnMover
from anneal.incremental.penalties import Penalties
from anneal.incremental.replica import Replica, SamplingReplica
from anneal.incremental.touched import ALWAYS, WHOLE, Touched
from anneal.incremental.trail import MOST_MOVES, NativeTrail, Trail
from anneal.native import Rng
from anneal.native.objects import ProblemMethod
from anneal.rules import Rulebook, RuleSpec
from anneal.sets import holds_sets, with_sorted_sets
from anneal.spaces import Box, Partition, Product, Totals
from anneal.spaces.partitions import UnassignedParts

#: What entering one changed term writes at most: its amount, two sums, and the broken list.
_WRITES_A_TERM = 8


class Blueprint:
    """What all replicas of a problem share. They are `guided` for solving, or else they sample."""

    def __init__(self, description: Description, replica_class: type[Replica], sweep: int) -> None:
        self.description, self._replica_class, self._sweep = description, replica_class, sweep
        self.guided = guided = not issubclass(replica_class, SamplingReplica)
        problem, self._book = description.problem, Rulebook(description.problem)
        #: The rules with their parts and their Python, costs first, as the ledger wants them.
        self.rules: list[tuple[RuleSpec, Partition | None, Callable[..., Any]]] = []
        if description.has_rules:
            for index, rule in enumerate(self._book.rules):
                if guided or not rule.guide:
                    call = functools.partial(self._amount, index)
                    self.rules.append((rule, self._book.partitions[index], call))
            self.rules.sort(key=lambda entry: entry[0].is_constraint)
        else:
            energy = functools.partial(contract.energy, problem)
            self.rules.append((RuleSpec("energy", False), None, energy))
            if description.constrained:
                verdict = functools.partial(contract.is_feasible, problem)
                self.rules.append((RuleSpec("is_feasible", True), None, verdict))
        if not self.rules:  # A sampler has no use for guides.
            raise ProblemError(f"{type(problem).__name__} has only guides, and nothing to sample")
        #: Rules with the same `each` share a partition, which has the number of its `each`.
        by_name = {rule.each: parts for rule, parts, _ in self.rules if parts is not None}
        self._numbers = {each: WHOLE + 1 + n for n, each in enumerate(by_name)} | {None: WHOLE}
        self._partitions = {self._numbers[each]: parts for each, parts in by_name.items()}

    def _amount(self, index: int, part: Any, number: int | None = None) -> float:
        if self._book.partitions[index] is None:
            return self._book.amounts(index, part)[0]
        part = part.item() if isinstance(part, np.generic) else part
        return self._book.amount(index, part if number is None else int(number), part)

    @property
    def is_continuous(self) -> bool:
        """Whether a state may hold real numbers that moves change by any amount."""
        space = self.description.space
        factors = space.factors.values() if isinstance(space, Product) else [space]
        return any(isinstance(each, Box) and not each.integer.all() for each in factors)

    def replica(self) -> Replica:
        description, specs = self.description, [rule for rule, _, _ in self.rules]
        ledger = Ledger(
            NativeTrail() if description.compiled else Trail(),
            Touched([parts.count for parts in self._partitions.values()]),
            [ALWAYS if _is_largest(rule) else self._numbers[rule.each] for rule in specs],
            [VIOLATION if rule.is_constraint else GUIDE if rule.guide else COST for rule in specs],
            [rule.tolerance if rule.is_constraint else -math.inf for rule in specs],
        )
        moves: Mover
        if description.space is None:
            moves = OwnMover(description.moves, ledger, self._move_method)
        else:
            is_shown = any(rule.each is None for rule in specs)
            moves = mover_for(description.space, ledger, self._partitions, self.guided, is_shown)
        ledger.rules = tuple(self._priced(*entry, moves) for entry in self.rules)
        on_totals = [r.is_constraint and isinstance(parts, Totals) for r, parts, _ in self.rules]
        is_enforced = description.has_rules and description.constrained
        may_grow = ledger.first_constraint > 0 or not self.guided
        penalties = Penalties(ledger, is_enforced, on_totals, may_grow)
        return self._replica_class(moves, ledger, penalties, self._sweep)

    def _move_method(self, name: str) -> ProblemMethod:
        problem = self.description.problem
        method = functools.partial(contract.unbound(problem, name), problem)
        if name == "neighbour" and holds_sets(contract.drawn_start(problem, Rng(0))):
            return ProblemMethod(name, lambda state, rng: with_sorted_sets(method(state, rng)))
        return ProblemMethod(name, method)

    def _priced(self, rule: RuleSpec, parts: Partition | None, call: Any, moves: Mover) -> Any:
        method, trail = ProblemMethod(rule.name, call), moves.trail
        if parts is None:
            trail.reserve(_WRITES_A_TERM * MOST_MOVES)
            is_verdict = rule.is_constraint and not self.description.has_rules
            return (pricing.OnVerdict if is_verdict else pricing.OnState)(method, moves)
        number = self._numbers[rule.each]
        tracker, writes = moves.tracker_of[number], _WRITES_A_TERM + parts.count.bit_length()
        trail.reserve(writes * min(MOST_MOVES * parts.count, moves.most_edits * tracker.fan_out))
        each = pricing.OnPart(method, tracker, parts.count)
        if isinstance(parts, UnassignedParts):
            absent = -math.inf if _is_largest(rule) else 0.0
            each = pricing.OnUnassigned(method, tracker, parts.count, absent)
        if _is_largest(rule):
            return pricing.LargestOf(each, trail, moves.ledger.touched, number)
        return each


def _is_largest(rule: RuleSpec) -> bool:
    return rule.combine == "max" and rule.each is not None
