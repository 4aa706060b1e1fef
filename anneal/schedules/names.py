"""Schedules by name, as in `geometric`, `geometric(start=10, end=0.1)` or `reheating(lam)`."""

import ast
import dataclasses
import inspect
from collections.abc import Callable, Iterable
from typing import Any

from anneal.errors import InputError, can_take, look_up
from anneal.schedules.adaptive import Huang, Lam, Thermodynamic
from anneal.schedules.fixed import Constant, Geometric, Linear, Logarithmic, LundyMees
from anneal.schedules.reheating import Reheating
from anneal.schedules.stage import Schedule

BY_NAME: dict[str, Callable[..., Schedule]] = {
    "geometric": Geometric,
    "linear": Linear,
    "lundy-mees": LundyMees,
    "logarithmic": Logarithmic,
    "constant": Constant,
    "huang": Huang,
    "thermodynamic": Thermodynamic,
    "lam": Lam,
    "reheating": Reheating,
}

DEFAULT: Schedule = Geometric()


def resolve(schedule: Schedule | str) -> Schedule:
    """Return the schedule that a name, a class or a callable stands for."""
    if isinstance(schedule, str):
        return _parse(schedule)
    if isinstance(schedule, type) and can_take(schedule):
        schedule = schedule()
    if isinstance(schedule, type) or not can_take(schedule, None):
        raise InputError(f"a schedule is a name or a callable that takes a Stage, not {schedule!r}")
    return schedule


def describe(schedule: Any) -> str:
    """Return a built-in schedule as `resolve` would read it, and any other by its own name."""
    name = next((name for name, kind in BY_NAME.items() if type(schedule) is kind), None)
    if name is None:
        return getattr(schedule, "__name__", type(schedule).__name__)
    given = [
        f"{field.name}={describe(value) if callable(value) else value}"
        for field in dataclasses.fields(schedule)
        if (value := getattr(schedule, field.name)) != field.default
    ]
    return f"{name}({', '.join(given)})".replace("(schedule=", "(") if given else name


def _parse(text: str) -> Schedule:
    name, bracket, rest = text.strip().partition("(")
    build = look_up("schedule", name.strip().lower().replace("_", "-"), BY_NAME)
    if not bracket:
        return build()
    try:
        call = ast.parse(f"schedule({rest}", mode="eval").body
        if not isinstance(call, ast.Call):
            raise SyntaxError("expected name(parameter=value, ...)")
        named = {str(keyword.arg): _argument(keyword.value) for keyword in call.keywords}
        _require_options(build, len(call.args), named)
        return build(*map(_argument, call.args), **named)
    except (SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"schedule {text!r}: {error}") from None


def _require_options(build: Callable[..., Schedule], unnamed: int, named: Iterable[str]) -> None:
    known = list(inspect.signature(build).parameters)
    options = f"its options are {', '.join(known)}"
    if unnamed > len(known):
        raise InputError(f"{unnamed} values are too many; {options}")
    for name in named:
        if name not in known:
            raise InputError(f"it has no option {name!r}; {options}")
        if name in known[:unnamed]:
            raise InputError(f"{name} is given twice; in order, {options}")


def _argument(node: ast.expr) -> Any:
    """Return a number, or the text of a schedule within a schedule."""
    try:
        return ast.literal_eval(node)
    except ValueError:
        return ast.unparse(node).replace(" - ", "-")
