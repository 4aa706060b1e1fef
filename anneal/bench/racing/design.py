"""The conditions of a race: its problems, its budgets and its kernel, from checked arguments."""

import collections
import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from anneal import contract
from anneal.copies import private_copy
from anneal.errors import InputError, look_up, real_number, whole_number
from anneal.identity.origins import is_ours
from anneal.kernels import choose_kernel
from anneal.problem import Problem
from anneal.storage import Instance, read

T = TypeVar("T")


class Budget(NamedTuple):
    amount: float
    #: "steps", "sweeps" or "seconds".
    unit: str

    def __str__(self) -> str:
        return f"{self.amount:,.12g} {self.unit}"


@dataclass(frozen=True)
class Conditions:
    """What every contestant is given."""

    instances: dict[str, Instance]
    budgets: list[Budget]
    #: The kernel on which schedules and methods are compared.
    kernel: str
    #: If the user chose it, it also holds for a contestant that leaves the search to `solve`.
    is_kernel_given: bool
    replicas: int | None

    @classmethod
    def checked(
        cls, problems: Any, budgets: list[Budget], kernel: str | None, replicas: int | None
    ) -> Self:
        instances = named_problems(problems)
        replicas = None if replicas is None else whole_number("replicas", replicas, 1)
        has_rules = (contract.Description(i.problem).is_incremental for i in instances.values())
        usual = kernel if kernel is not None else "guided" if all(has_rules) else "metropolis"
        for instance in instances.values():
            choose_kernel(instance.problem, usual, "solve")
            if not instance.problem.is_series:
                contract.move_kinds(instance.problem)
        return cls(instances, budgets, usual, kernel is not None, replicas)

    @cached_property
    def copies(self) -> dict[str, Problem]:
        """A user's problem may fill caches as it runs, and would then pass for an edited one."""
        return {
            name: each.problem if is_ours(type(each.problem)) else private_copy(each.problem)
            for name, each in self.instances.items()
        }

    def only(self, names: Iterable[str]) -> Self:
        return dataclasses.replace(self, instances={name: self.instances[name] for name in names})

    def by_problem(self, option: str, given: Any) -> dict[str, float]:
        """Return an option that holds a number for some of the problems, by their names."""
        if given is None:
            return {}
        if not isinstance(given, Mapping):
            if len(self.instances) > 1:
                names = ", ".join(self.instances)
                raise InputError(f"give {option} by problem, as a dict with {names}")
            given = dict.fromkeys(self.instances, given)
        values = {printable_name(name): value for name, value in given.items()}
        for name in values:
            look_up(f"problem in {option}", name, self.instances)
        return {name: real_number(f"{option} for {name}", value) for name, value in values.items()}


def budgets_from(steps: Any, sweeps: Any, time_limit: Any) -> list[Budget]:
    """Return the budgets in rising order. One of the three holds a number or several."""
    options = {"steps": steps, "sweeps": sweeps, "time_limit": time_limit}
    given = {name: value for name, value in options.items() if value is not None}
    if len(given) != 1:
        raise InputError("give a budget in one unit: steps, sweeps or a time limit")
    ((name, value),) = given.items()
    values = as_list(value, f"value for {name}")
    if name != "time_limit":
        return sorted({Budget(whole_number(name, amount, 1), name) for amount in values})
    if 0 in (seconds := {real_number(name, amount, 0) for amount in values}):
        raise InputError("time_limit must be above zero")
    return sorted(Budget(amount, "seconds") for amount in seconds)


def named_problems(problems: Any) -> dict[str, Instance]:
    """Take a problem, an `Instance` or a file; or several, in a list or by name."""

    def as_instance(problem: Any) -> Instance:
        if isinstance(problem, str | os.PathLike):
            return read(problem)
        if isinstance(problem, Instance):
            return problem
        name = type(contract.require_problem(problem)).__name__
        return Instance(problem, name, f"the problem {name}", "energy")

    def name_of(problem: Any) -> str:
        if isinstance(problem, str | os.PathLike):
            return Path(problem).name
        return problem.kind if isinstance(problem, Instance) else type(problem).__name__

    return named(
        [problems] if isinstance(problems, Problem) else problems, "problem", name_of, as_instance
    )


def size_of(problem: Problem) -> int | None:
    """Return the number of parts of a state, such as cities or spins, if it can be told."""
    try:
        return choose_kernel(problem, "metropolis", "solve")[1].sweep_size(problem)
    except Exception:  # The runs that meet the same error will record it.
        return None


def numbered(names: Iterable[str]) -> list[str]:
    """Tell equal names apart: "a", "a #2"."""
    taken: dict[str, None] = {}
    counts: collections.Counter[str] = collections.Counter()
    for name in names:
        candidate = name
        while candidate in taken:
            counts[name] += 1
            candidate = f"{name} #{counts[name] + 1}"
        taken[candidate] = None
    return list(taken)


def printable_name(name: Any) -> str:
    """Spell out control characters, which would break a table or a picture."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(name))


def named(
    given: Any, what: str, name_of: Callable[[Any], str], build: Callable[[Any], T]
) -> dict[str, T]:
    """Take one thing; or several, in a list or by names of the user's choice."""
    items = as_list(given.values() if isinstance(given, Mapping) else given, what)
    names = given if isinstance(given, Mapping) else map(name_of, items)
    return dict(zip(numbered(map(printable_name, names)), map(build, items), strict=True))


def as_list(value: Any, what: str) -> list[Any]:
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not items:
        raise InputError(f"give at least one {what}")
    return items
