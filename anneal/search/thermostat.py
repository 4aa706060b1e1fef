"""Follows a schedule from stage to stage."""

import copy
import math
import numbers
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any, NamedTuple

from anneal.errors import InputError, real_number
from anneal.schedules import Schedule, Stage
from anneal.schedules.fixed import FIXED

EndPoints = tuple[float, float]


class PastStage(NamedTuple):
    """A finished stage. All but its progress are told to the schedule in the next `Stage`."""

    progress: float
    step: int
    temperature: float
    energy: float
    spread: float
    acceptance: float


class Thermostat:
    def __init__(self, schedule: Schedule, end_points: EndPoints) -> None:
        self._given, self._end_points = schedule, end_points
        #: Its temperatures don't depend on what happens in the stages.
        self.is_fixed = type(schedule) in FIXED
        self.reset([])

    def reset(self, history: list[PastStage]) -> None:
        """Go on from these stages. Asking the schedule for them rebuilds whatever it remembers."""
        self.history, self._schedule = history, copy.deepcopy(self._given)
        self._memory: dict[str, Any] = {}
        self._asked = 0

    def temperature(self, progress: float) -> float:
        """Return the temperature of the stage that follows the history."""
        if self.is_fixed:  # It remembers nothing, so it needn't hear of stages that it has missed.
            self._asked = len(self.history)
        while self._asked < len(self.history):
            self._ask(self.history[self._asked].progress)
        return self._ask(progress)

    def ahead(self, progresses: Iterable[float], steps: Iterable[int]) -> list[float]:
        """Return a fixed schedule's temperatures for stages that will begin at these points."""
        (start, end), schedule = self._end_points, self._schedule
        stage: Any = SimpleNamespace(start=start, end=end)  # A `Stage` for each is far slower.
        temperatures = []
        for progress, step in zip(progresses, steps, strict=True):
            stage.progress, stage.step = progress, step
            temperatures.append(float(schedule(stage)))
        return temperatures

    def require_same_temperatures(self) -> None:
        for progress, _, before, *_ in self.history:
            if not math.isclose(again := self._ask(progress), before):
                raise InputError(f"the schedule gave {before:g}, and now gives {again:g}")

    def _ask(self, progress: float) -> float:
        index, self._asked = self._asked, self._asked + 1
        known: tuple[Any, ...] = (index, *self.history[index - 1][1:]) if index else ()
        stage = Stage(progress, *self._end_points, *known, memory=self._memory)  # type: ignore[misc]
        return real_number("a schedule's temperature", self._schedule(stage), 0, finite=False)


def given_ends(schedule: Schedule | None) -> list[float | None]:
    """Return the schedule's own `start` and `end`, with None for one that it leaves out."""
    ends = (getattr(schedule, name, None) for name in ("start", "end"))
    return [float(end) if isinstance(end, numbers.Real) else None for end in ends]


def refined(ends: EndPoints) -> EndPoints:
    """Return the coldest third of a geometric fall, be it of temperatures or of rates."""
    hot, cold = ends
    return cold * (hot / cold) ** (1 / 3), cold


def settle_ends(given: list[float | None], found: EndPoints, refine: bool) -> EndPoints:
    """An end that was left out gives way to one that was given."""
    (start, end), (hot, cold) = given, found
    if refine:
        hot, cold = refined(found)
    if start is None:
        start = hot if end is None or hot > end else end * 10
    elif end is None and cold >= start:
        end = start / 10
    return start, cold if end is None else end
