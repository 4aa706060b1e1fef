"""What is to be compared: named problems, named schedules and budgets, from checked arguments."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from anneal import contract, schedules
from anneal.errors import InputError, real_number, whole_number
from anneal.problem import Problem
from anneal.storage import Instance, read

T = TypeVar("T")


class Budget(NamedTuple):
    amount: float
    #: "steps", "sweeps" or "seconds".
    unit: str

    def __str__(self) -> str:
        return f"{self.amount:,.12g} {self.unit}"


def budgets_from(steps: Any, sweeps: Any, time_limit: Any) -> list[Budget]:
    """Return the budgets in rising order. One of the three holds a number or several."""
    options = {"steps": steps, "sweeps": sweeps, "time_limit": time_limit}
    given = {name: value for name, value in options.items() if value is not None}
    if len(given) != 1:
        raise InputError("give a budget in one unit: steps, sweeps or a time limit")
    ((name, value),) = given.items()
    values = _as_list(value, f"value for {name}")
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

    return _named(
        [problems] if isinstance(problems, Problem) else problems, "problem", name_of, as_instance
    )


def named_schedules(given: Any) -> dict[str, schedules.Schedule]:
    """Take a schedule or its name; or several, in a list or by names of the user's choice."""

    def name_of(schedule: Any) -> str:
        if isinstance(schedule, str):
            return schedule.strip()
        return schedules.describe(schedules.resolve(schedule))

    return _named(given, "schedule", name_of, schedules.resolve)


def numbered(names: Iterable[str]) -> list[str]:
    """Tell equal names apart: "a", "a #2"."""
    taken: list[str] = []
    for name in names:
        candidates = (f"{name} #{n}" if n > 1 else name for n in range(1, len(taken) + 2))
        taken.append(next(candidate for candidate in candidates if candidate not in taken))
    return taken


def printable_name(name: Any) -> str:
    """Spell out control characters, which would break a table or a picture."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(name))


def _named(
    given: Any, what: str, name_of: Callable[[Any], str], build: Callable[[Any], T]
) -> dict[str, T]:
    items = _as_list(given.values() if isinstance(given, Mapping) else given, what)
    names = given if isinstance(given, Mapping) else map(name_of, items)
    return dict(zip(numbered(map(printable_name, names)), map(build, items), strict=True))


def _as_list(value: Any, what: str) -> list[Any]:
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not items:
        raise InputError(f"give at least one {what}")
    return items
