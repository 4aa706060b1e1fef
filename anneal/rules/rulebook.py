"""The recount: a plain evaluation of every rule on a whole state, with nothing kept between.

Every reported figure comes from here, and none from a kernel's running sums.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from anneal.errors import ProblemError
from anneal.native.frames import python_methods
from anneal.rules import labels, reading
from anneal.rules.amounts import added_up, checked_amount, for_part
from anneal.rules.decorators import RuleSpec
from anneal.rules.explanation import Explanation, Violation
from anneal.spaces.partitions import UnassignedParts
from anneal.states import copy_state, like, snapshot


class Rulebook:
    """A problem's rules. Making one refuses any that is ill-formed."""

    def __init__(self, problem: Any) -> None:
        self.problem, self.space = problem, reading.space_of(problem)
        self.rules = reading.rules_of(type(problem))
        for rule in self.rules:
            reading.require_method(problem, rule)
        #: For each rule, its parts, or None for the whole state.
        self.partitions = [reading.partition_for(problem, self.space, rule) for rule in self.rules]
        #: For each rule, the bound method that Python should call.
        self.methods = python_methods(problem, [rule.name for rule in self.rules])
        for method, rule, partition in zip(self.methods, self.rules, self.partitions, strict=True):
            count = reading.require_arguments(method, rule, partition)
            if self.space is not None:
                labels.refuse_comparing_labels(method, rule, self.space, count)

    def energy(self, state: Any) -> float:
        return added_up(
            [
                _combined(rule, self.amounts(index, state))
                for index, rule in enumerate(self.rules)
                if rule.is_energy
            ]
        )

    def excess(self, state: Any) -> float:
        """Return the largest amount by which a constraint is broken, or 0 if all of them hold."""
        broken = (
            amount
            for index, rule in enumerate(self.rules)
            if rule.is_constraint
            for _, amount in _broken(rule, self.amounts(index, state))
        )
        return max(broken, default=0)

    def explain(self, state: Any) -> Explanation:
        costs, violations = {}, []
        for index, (rule, partition) in enumerate(zip(self.rules, self.partitions, strict=True)):
            if rule.guide:
                continue
            amounts = self.amounts(index, state)
            if rule.is_energy:
                costs[rule.name] = _combined(rule, amounts)
            violations += [
                Violation(rule.name, None if partition is None else partition.label(number), amount)
                for number, amount in _broken(rule, amounts)
            ]
        return Explanation(added_up(costs.values()), costs, violations)

    def amounts(self, index: int, state: Any) -> dict[int, float]:
        """Return what a rule gives for each part, by number. The whole state is part 0."""
        return {number: self.amount(index, number, x) for number, x in self.parts(index, state)}

    def try_out(self, state: Any, parts: int) -> None:
        """Raise if a rule is at fault on one of its first few parts."""
        for index in range(len(self.rules)):
            for number, part in itertools.islice(self.parts(index, state), parts):
                self.amount(index, number, part)

    def parts(self, index: int, state: Any) -> Iterator[tuple[int, Any]]:
        """Yield the number of each of a rule's parts, and the part, which it can only read."""
        partition = self.partitions[index]
        if partition is not None and self.space is not None:
            yield from partition.parts(self.space.state_of_factor(state, partition.space))
        elif (view := _read_only(state)) is not None:
            yield 0, view
        else:  # A list or a set can't be locked, so the rule gets a copy, which must not change.
            yield 0, (trial := copy_state(state))
            if snapshot(trial) != snapshot(state) == snapshot(copy_state(state)):
                raise _writing(str(self.rules[index]), "the state")

    def amount(self, index: int, number: int, part: Any) -> float:
        """Return what a rule gives for one read-only part, and say where if it raises."""
        rule, partition = self.rules[index], self.partitions[index]
        is_alone = partition is None or isinstance(partition, UnassignedParts)
        rest = () if is_alone else (number,)
        try:
            amount = self.methods[index](part, *rest)
        except Exception as error:
            where = f"{rule}{for_part(rule, partition, number)}"
            if _is_about_writing(error) and self._works_on_a_copy(index, part, rest):
                raise _writing(where, "the state" if partition is None else "its part") from error
            if cause := labels.cause_of(error, self.methods[index], self.space):
                raise ProblemError(f"{where} raised {error!r}. {cause}") from error
            error.add_note(f"This arose in {where.rstrip(',')}.")
            raise
        return checked_amount(amount, rule, partition, number)

    def _works_on_a_copy(self, index: int, part: Any, rest: tuple[int, ...]) -> bool:
        """If not, the rule wrote to some other read-only array."""
        try:
            self.methods[index](copy_state(part), *rest)
        except Exception as error:
            return not _is_about_writing(error)
        return True


def _combined(rule: RuleSpec, amounts: dict[int, float]) -> float:
    values = amounts.values()
    return added_up(values) if rule.combine == "sum" else max(values, default=0)


def _broken(rule: RuleSpec, amounts: dict[int, float]) -> Iterator[tuple[int, float]]:
    for number, amount in amounts.items():
        if amount == math.inf or (rule.is_constraint and amount > rule.tolerance):
            yield number, amount


def _read_only(state: Any) -> Any:
    """Return a view that nothing can write through, or None for a state that has none."""
    if isinstance(state, np.ndarray) and not state.dtype.hasobject:
        (view := state.view()).flags.writeable = False
        return view
    if isinstance(state, tuple):
        views = tuple(map(_read_only, state))
        return None if any(view is None for view in views) else like(views, state)
    return state if isinstance(state, int | float | str | np.number) else None


def _is_about_writing(error: Exception) -> bool:
    return "readonly" in str(error).replace("-", "")  # As NumPy and Numba each spell it.


def _writing(where: str, what: str) -> ProblemError:
    return ProblemError(f"{where} writes to {what}, which is read-only; work on a copy")
