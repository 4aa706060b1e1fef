"""What a schedule is told, and what a schedule is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Stage:
    """What is known when a stage begins. Before the first, the last stage's figures are None."""

    #: The fraction of the budget used: 0 at the first stage and 1 at the last.
    progress: float
    #: The hot end point.
    start: float
    #: The cold end point.
    end: float
    #: The number of stages before this one.
    index: int = 0
    #: The steps that each replica has made in them.
    step: int = 0
    #: The last stage's temperature.
    temperature: float | None = None
    #: Its mean energy.
    energy: float | None = None
    #: Its standard deviation of the energy.
    spread: float | None = None
    #: Its share of proposals accepted.
    acceptance: float | None = None
    #: A place for a schedule's notes. It is new for each run.
    memory: dict[str, Any] = field(default_factory=dict)


#: A schedule is any callable that returns the stage's temperature, from 0 to inf.
Schedule = Callable[[Stage], float]
