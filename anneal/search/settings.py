"""What a run was asked to do."""

import math
from dataclasses import dataclass
from typing import Any

from anneal.schedules import Schedule
from anneal.search.strategy import Strategy

MOST_REPLICAS = 1_000_000
#: Unless the user or the strategy asks for more.
MOST_STAGES = 200
#: A stage of under a sweep, or of fewer steps than this, says little about itself.
FEWEST_STAGE_STEPS = 20

#: Each use of the seed has its own streams.
REPLICAS, CALIBRATION, METHOD, SERIES, PART, RENEWAL = range(6)


@dataclass(frozen=True)
class Settings:
    """Checked arguments of `solve`. None means that the problem or its strategy decides."""

    seed: int
    schedule: Schedule | None = None
    steps: int | None = None
    time_limit: float | None = None
    target: float = -math.inf
    starts: tuple[Any, ...] | None = None
    refine: bool = False
    temperatures: tuple[float, float] | None = None
    method: str | Strategy | type[Strategy] | None = None
    kernel: str | None = None
    replicas: int | None = None
    stages: int | None = None
    workers: int = 1
    #: No budget was given, so `steps` is only a cap.
    is_open_ended: bool = False

    def fraction_used(self, steps: int, seconds: float) -> float:
        pairs = ((steps, self.steps), (seconds, self.time_limit))
        shares = [used / limit if limit else 1.0 for used, limit in pairs if limit is not None]
        return min(1.0, max(shares))
