"""Who may race: a schedule, any options of `solve`, or an outside solver."""

import functools
import inspect
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from anneal import schedules
from anneal.bench.racing.design import Budget, Conditions, named, size_of
from anneal.bench.racing.versions import OUTSIDE
from anneal.drivers.solve import Result, Series
from anneal.drivers.solve.arguments import checked_settings
from anneal.drivers.solve.run import Run
from anneal.drivers.solve.supervisor import Supervisor
from anneal.errors import InputError, ProblemError, can_take, look_up
from anneal.identity import Identity, identify
from anneal.problem import Problem
from anneal.search import Strategy
from anneal.search.registry import Recipe, available_methods, general_methods
from anneal.search.settings import Settings
from anneal.search.strategy import describe

_SET_BY_THE_RACE = ("problem", "steps", "time_limit", "seed")
#: The options of `solve` that a contestant may set.
OPTIONS = [n for n in inspect.signature(checked_settings).parameters if n not in _SET_BY_THE_RACE]


class Entry(NamedTuple):
    """A contestant, made ready for one problem."""

    way: "Settings | Solver"
    version: str
    #: The steps in a sweep, if the budget is in sweeps.
    sweep: int = 1
    shares_end_points: bool = False


@dataclass(frozen=True)
class Solver:
    """An outside solver, as a contestant. We time it, and score the state that it returns.

    Args:
        function: Called as `function(problem, budget, seed)`, where the budget has an `amount` and
            a `unit`. It returns a state or a solution, in any form that `anneal.explain` takes.
        version: The version of the library behind it. A folder keeps other versions' runs apart.
    """

    function: Callable[[Any, Budget, int], Any]
    version: str = ""

    def __post_init__(self) -> None:
        if not can_take(self.function, "problem", "budget", "seed"):
            raise InputError(
                f"a Solver needs a function of (problem, budget, seed), not {self.function!r:.80}"
            )

    def as_given(self) -> "Solver":
        return self

    def __str__(self) -> str:
        if not isinstance(self.function, functools.partial):
            return schedules.describe(self.function)
        return f"{schedules.describe(self.function.func)}({spelt_out(self.function.keywords)})"

    def identity(self) -> Identity:
        return identify(self.function)

    def enter(self, problem: Problem, conditions: Conditions) -> Entry:
        return Entry(self, f"{OUTSIDE} {self.version}".strip(), size_of(problem) or 1)


@dataclass(frozen=True)
class SolveOptions:
    """A contestant that `solve` runs. A schedule is the one option `schedule`."""

    given: dict[str, Any]

    @property
    def is_schedule(self) -> bool:
        return list(self.given) == ["schedule"]

    def as_given(self) -> Any:
        """Return it as a user would write it: a schedule, or a dict of options."""
        return self.given["schedule"] if self.is_schedule else dict(self.given)

    def __str__(self) -> str:
        if self.is_schedule:
            return schedules.describe(self.given["schedule"])
        return spelt_out(self.given) or "default"

    def identity(self) -> Identity:
        return identify(self.as_given())

    def enter(self, problem: Problem, conditions: Conditions) -> Entry:
        method = self.given.get("method")
        has_plan = method != "auto" and (method is not None or "schedule" in self.given)
        is_general = not isinstance(method, str) or method in available_methods(
            problem, conditions.kernel
        )
        # Schedules and methods share a kernel, so that it is they that are measured.
        kernel = (
            conditions.kernel if conditions.is_kernel_given or (has_plan and is_general) else None
        )
        options: dict[str, Any] = {"kernel": kernel, "replicas": conditions.replicas} | self.given
        settings = checked_settings(problem, **options, steps=0, seed=0)
        recipe = Recipe.of(problem, settings)
        if not self.is_schedule:
            _try_out(problem, settings)
        in_sweeps = conditions.budgets[0].unit == "sweeps"
        sweep = recipe.kernel_class.sweep_size(problem) if in_sweeps else 1
        shares = has_plan and recipe.kernel_name == conditions.kernel and not settings.temperatures
        return Entry(settings, recipe.version, sweep, shares)


Contestant = SolveOptions | Solver


class Entrant(NamedTuple):
    """A contestant, and its entry for each problem."""

    contestant: Contestant
    entries: dict[str, Entry]

    @classmethod
    def of(cls, label: str, contestant: Contestant, conditions: Conditions) -> "Entrant":
        entries = {}
        for name, problem in conditions.copies.items():
            try:
                entries[name] = contestant.enter(problem, conditions)
            except InputError as error:
                error.args = (f"{label} on {name}: {error}",)
                raise
        return cls(contestant, entries)

    @property
    def is_schedule(self) -> bool:
        return isinstance(self.contestant, SolveOptions) and self.contestant.is_schedule


def as_contestant(given: Any) -> Contestant:
    if isinstance(given, Contestant):
        return given
    if isinstance(given, Strategy) or (isinstance(given, type) and issubclass(given, Strategy)):
        return SolveOptions({"method": given})
    if isinstance(given, str) and given.strip() in ("auto", *general_methods()):
        return SolveOptions({"method": given.strip()})
    if not isinstance(given, Mapping):
        try:
            return SolveOptions({"schedule": _schedule(given)})
        except InputError as error:
            if str(error).startswith("unknown schedule"):
                methods = ", ".join(("auto", *general_methods()))
                error.args = (
                    f"{error}, or the methods {methods}. Give any other as {{'method': ...}}",
                )
            raise
    for name in given:
        if name in (*_SET_BY_THE_RACE, "sweeps"):
            raise InputError(f"a contestant can't set {name}, which is the same for all")
        if name in ("start", "end"):
            raise InputError(f'{name} belongs to the schedule, as in "geometric({name}=1)"')
        look_up("option of a contestant", name, dict.fromkeys(OPTIONS))
    # Only for the kernel and the replicas does None say something: that `solve` is to choose.
    options = {k: v for k, v in given.items() if v is not None or k in ("kernel", "replicas")}
    if "schedule" in options:
        options["schedule"] = _schedule(options["schedule"])
    return SolveOptions({name: options[name] for name in OPTIONS if name in options})


def named_contestants(given: Any) -> dict[str, Contestant]:
    def name_of(each: Any) -> str:
        return each.strip() if isinstance(each, str) else str(as_contestant(each))

    is_options = isinstance(given, Mapping) and given and given.keys() <= set(OPTIONS)
    if is_options and not any(isinstance(each, Mapping | Solver) for each in given.values()):
        try:
            return named(given, "schedule", name_of, lambda each: as_contestant(_schedule(each)))
        except InputError:
            advice = f"for one contestant with these options, write [{given}]"
            raise InputError(f"a dict gives contestants by name; {advice}") from None
    return named(given, "schedule", name_of, as_contestant)


def named_schedules(given: Any) -> dict[str, schedules.Schedule]:
    found = {}
    for name, each in named_contestants(given).items():
        if not (isinstance(each, SolveOptions) and each.is_schedule):
            raise InputError(f"only schedules can be compared exactly, and {name} is not one")
        found[name] = each.given["schedule"]
    return found


def solve_quietly(problem: Problem, settings: Settings) -> Result:
    """As `solve`, but with no warning for an infeasible run, and no result for a broken-off one."""
    supervisor = Supervisor()
    result = (Series if problem.is_series else Run)(problem, settings, supervisor).execute()
    if supervisor.error:
        raise supervisor.error
    if result.stop_reason == "interrupted":
        raise KeyboardInterrupt
    return result


def _try_out(problem: Problem, settings: Settings) -> None:
    """Set a run up, since only its strategy knows which options go together."""
    try:
        solve_quietly(problem, settings)
    except Exception as error:  # A fault in the user's code is left for the runs to record.
        if isinstance(error, InputError) and not isinstance(error, ProblemError):
            raise


def _schedule(given: Any) -> schedules.Schedule:
    try:
        return schedules.resolve(given)
    except InputError as error:
        if can_take(given, "problem", "budget", "seed"):
            raise InputError(f"{error}; wrap an outside solver in anneal.bench.Solver") from None
        raise


def spelt_out(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={shown(value)}" for name, value in values.items())


def shown(value: Any) -> str:
    """Return the value of an option or a parameter, short enough to be part of a name."""
    text = value if isinstance(value, str) else describe(value)
    return textwrap.shorten(text, 60, placeholder="...") if len(text) > 60 else text
