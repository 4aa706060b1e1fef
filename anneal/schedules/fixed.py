"""Schedules that depend on the budget alone. With u the progress, T goes from T₀ to T₁."""

import math
from dataclasses import dataclass
from typing import ClassVar

from anneal.errors import InputError, real_number
from anneal.schedules.stage import Stage


@dataclass(frozen=True)
class Cooling:
    """A schedule between two end points. One that is left out is found from the problem.

    Each built-in subclass is a dataclass again, so that Python's errors give that class's name.
    """

    start: float | None = None
    end: float | None = None

    #: Whether the formula holds at a temperature of zero.
    allows_zero: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for name, value in (("start", self.start), ("end", self.end)):
            if value is not None and real_number(name, value, 0) == 0 and not self.allows_zero:
                raise InputError(
                    f"{type(self).__name__} never reaches zero, so its {name} must be above it; "
                    "Linear and Constant can"
                )
        if self.start is not None and self.end is not None and self.end > self.start:
            raise InputError(f"a schedule cools, but end={self.end} is above start={self.start}")

    def end_points(self, stage: Stage) -> tuple[float, float]:
        return (
            stage.start if self.start is None else self.start,
            stage.end if self.end is None else self.end,
        )


@dataclass(frozen=True)
class Geometric(Cooling):
    """T = T₀ (T₁/T₀)^u: equal time for each factor in temperature."""

    def __call__(self, stage: Stage) -> float:
        start, end = self.end_points(stage)
        return end if stage.progress == 1 else start * (end / start) ** stage.progress


@dataclass(frozen=True)
class Linear(Cooling):
    """T = T₀ + (T₁ − T₀) u."""

    allows_zero = True

    def __call__(self, stage: Stage) -> float:
        start, end = self.end_points(stage)
        return start * (1 - stage.progress) + end * stage.progress


@dataclass(frozen=True)
class LundyMees(Cooling):
    """1/T is linear in u, so most of the run is spent cold."""

    def __call__(self, stage: Stage) -> float:
        start, end = self.end_points(stage)
        return end if stage.progress == 1 else start / (1 + (start / end - 1) * stage.progress)


@dataclass(frozen=True)
class Logarithmic(Cooling):
    """T = c / ln(k + 2) at step k, if `c` is given: Hajek's schedule, which ignores the budget.

    Without `c`, the same shape over a million steps is stretched to join the end points.
    """

    c: float | None = None

    allows_zero = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.c is not None:
            real_number("c", self.c, 0)
            if self.start is not None or self.end is not None:
                raise InputError("Logarithmic takes either c or end points, not both")

    def __call__(self, stage: Stage) -> float:
        if self.c is not None:
            return self.c / math.log(stage.step + 2)
        start, end = self.end_points(stage)
        first, now, last = (1 / math.log(2 + 1e6 * u) for u in (0, stage.progress, 1))
        return end + (start - end) * (now - last) / (first - last)


@dataclass(frozen=True)
class Constant:
    """One temperature throughout: the cold end point if none is given. 0 is greedy descent."""

    temperature: float | None = None

    def __post_init__(self) -> None:
        if self.temperature is not None:
            real_number("temperature", self.temperature, 0, finite=False)

    @property
    def start(self) -> float | None:
        return self.temperature

    end = start

    def __call__(self, stage: Stage) -> float:
        return stage.end if self.temperature is None else self.temperature


#: Of a stage, they read only its progress, its step and the end points. A subclass may read more.
FIXED = (Geometric, Linear, LundyMees, Logarithmic, Constant)
