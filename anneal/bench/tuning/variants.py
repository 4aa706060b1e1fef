"""The contestants that a tuning chooses among, and the default that the best must beat."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any

from anneal import schedules
from anneal.bench.racing.contestants import OPTIONS, Contestant, SolveOptions, Solver, as_contestant
from anneal.bench.tuning.ranges import Point, Ranges, values_at
from anneal.errors import InputError, can_take, look_up
from anneal.identity import Identity, identify


class Variants:
    """A function from parameters to a contestant, or a contestant whose parameters are replaced."""

    def __init__(self, given: Any, ranges: Ranges) -> None:
        self._given, self.ranges = given, ranges
        is_instance = dataclasses.is_dataclass(given) and not isinstance(given, type)
        self._model = as_contestant(given) if is_instance or not callable(given) else None
        blank, names = dict.fromkeys(ranges), ", ".join(ranges)
        if isinstance(self._model, SolveOptions):
            known = dict.fromkeys([*_fields(_schedule_in(self._model.given)), *OPTIONS])
            for name in ranges if "schedule" not in ranges else ():
                look_up("parameter", name, known)
        elif self._model and not can_take(self._model.function, None, None, None, **blank):
            raise InputError(f"the solver {self._model} must take {names} as keywords")
        elif not self._model and not can_take(given, **blank):
            if can_take(given, "problem", "budget", "seed", **blank):
                raise InputError(f"wrap an outside solver in anneal.bench.Solver, to tune {names}")
            raise InputError(
                f"{schedules.describe(given)} can't be called with the keywords {names}; give a "
                "function that takes just those, and returns a contestant"
            )

    def identity(self) -> Identity:
        return self._model.identity() if self._model else identify(self._given)

    def at(self, point: Point) -> Contestant:
        values = values_at(point, self.ranges)
        if self._model is None:
            return as_contestant(self._given(**values))
        if isinstance(model := self._model, Solver):
            return dataclasses.replace(model, function=functools.partial(model.function, **values))
        options = model.given | {name: values.pop(name) for name in OPTIONS if name in values}
        if values:  # The rest are fields of the schedule, which may itself be a parameter.
            schedule = _schedule_in(options)
            for name in values:
                look_up("parameter", name, dict.fromkeys([*_fields(schedule), *OPTIONS]))
            options["schedule"] = dataclasses.replace(schedule, **values)
        return as_contestant(options)

    def default(self, points: Sequence[Point]) -> Contestant:
        """Return what one would run without tuning: all that differs between points is left out."""
        if self._model:
            return self._model
        if can_take(self._given):
            return as_contestant(self._given())
        members = [self.at(point) for point in points]
        options = [each.given for each in members if isinstance(each, SolveOptions)]
        if len(options) < len(members):  # We know nothing of an outside solver's defaults.
            return self.at({name: each.middle for name, each in self.ranges.items()})
        shared = _shared(options)
        if "schedule" not in shared and all("schedule" in each for each in options):
            shared["schedule"] = _plain_schedule([each["schedule"] for each in options])
        return as_contestant(shared)


def _schedule_in(options: Mapping[str, Any]) -> Any:
    return schedules.resolve(options.get("schedule") or schedules.DEFAULT)


def _fields(schedule: Any) -> list[str]:
    is_data = dataclasses.is_dataclass(schedule)
    return [field.name for field in dataclasses.fields(schedule) if field.init] if is_data else []


def _shared(options: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return {
        name: value
        for name, value in options[0].items()
        if len({identify([each.get(name)]) for each in options}) == 1
    }


def _plain_schedule(variants: Sequence[Any]) -> schedules.Schedule:
    """Return the variants' class with its own defaults where they differ, or else geometric."""
    kind, names = type(variants[0]), _fields(variants[0])
    if names and all(type(each) is kind for each in variants):
        shared = _shared([{name: getattr(each, name) for name in names} for each in variants])
        if can_take(kind, **shared):
            return kind(**shared)
    return schedules.DEFAULT
