"""Schedules by name, as in `geometric` or `geometric(start=10, end=0.1)`."""

import ast
from collections.abc import Callable

from anneal.errors import InputError, look_up
from anneal.schedules.fixed import Constant, Geometric, Linear, Logarithmic, LundyMees
from anneal.schedules.stage import Schedule

BY_NAME: dict[str, Callable[..., Schedule]] = {
    "geometric": Geometric,
    "linear": Linear,
    "lundy-mees": LundyMees,
    "logarithmic": Logarithmic,
    "constant": Constant,
}

DEFAULT: Schedule = Geometric()


def resolve(schedule: Schedule | str) -> Schedule:
    """Return the schedule that a name, a class or a callable stands for."""
    if isinstance(schedule, str):
        return _parse(schedule)
    if isinstance(schedule, type):
        return schedule()
    if not callable(schedule):
        raise InputError(f"a schedule is a name or a callable that takes a Stage, not {schedule!r}")
    return schedule


def _parse(text: str) -> Schedule:
    name, bracket, rest = text.strip().partition("(")
    build = look_up("schedule", name.strip().lower().replace("_", "-"), BY_NAME)
    try:
        call = ast.parse(f"schedule({rest if bracket else ')'}", mode="eval").body
        if not isinstance(call, ast.Call):
            raise SyntaxError("expected name(parameter=value, ...)")
        named = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
        return build(*map(ast.literal_eval, call.args), **named)
    except (SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"schedule {text!r}: {error}") from None
