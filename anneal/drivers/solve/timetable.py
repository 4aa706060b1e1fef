"""Divides a budget into stages."""

import math
import sys
from dataclasses import dataclass, field

from anneal.search.settings import FEWEST_STAGE_STEPS, MOST_STAGES, Settings

#: Long enough that the work between stages takes a few percent.
_SHORTEST_STAGE_SECONDS = 0.004
#: About twice what a slice costs besides its steps.
_SLIVER_SECONDS = 1e-4


@dataclass
class Timetable:
    """Each stage has a slot, which ends at a count of steps or a time, whichever comes first."""

    slots: int
    #: The steps for each replica, or inf, and the replicas at the start. A strategy may go on with
    #: another number of them, which share the same steps.
    quota: float
    replicas: int
    #: When the first slot begins and the last ends, in seconds. The end may be inf.
    opens: float
    closes: float

    @classmethod
    def for_budget(
        cls,
        settings: Settings,
        most: int | None,
        sweep: int,
        steps: float,
        replicas: int,
        now: float,
    ) -> "Timetable":
        """`most` is the strategy's own number of stages. Given steps, the clock plays no part."""
        quota = steps if steps == math.inf else steps // replicas
        closes = _closing_time(settings)
        slots = settings.stages or most or MOST_STAGES
        if quota < math.inf:
            if not settings.stages:
                slots = min(slots, max(10, int(quota) // max(sweep, FEWEST_STAGE_STEPS)))
            slots = min(slots, int(quota))
        elif not (settings.stages or most):
            slots = min(slots, max(20, int(closes / _SHORTEST_STAGE_SECONDS)))
        return cls(slots if closes else 0, quota, replicas, now, closes)

    def end_at(self, slot: int, share: float) -> None:
        """Slots are equal, whatever a strategy would like."""

    def progress(self, slot: int) -> float:
        return slot / (self.slots - 1) if self.slots > 1 else 1.0

    def last_step(self, slot: int) -> float:
        """Return the steps that the replicas have made in all, when a slot ends."""
        if self.quota == math.inf:
            return math.inf
        return self.quota * (slot + 1) // self.slots * self.replicas

    def deadline(self, slot: int) -> float:
        return self.opens + (self.closes - self.opens) * (slot + 1) / self.slots

    def is_due(self, slot: int, now: float) -> bool:
        """A sliver of a slot is left to the next one, since a slice of its own would waste it."""
        return now + _SLIVER_SECONDS * (slot < self.slots - 1) >= self.deadline(slot)

    def after(self, slot: int, now: float) -> int:
        """A run that is late skips slots, but never the last, so that it still ends cold."""
        slot += 1
        while slot < self.slots - 1 and now >= self.deadline(slot):
            slot += 1
        return slot

    def rejoin(self, steps: int, now: float) -> int:
        """Return the slot in which a run goes on that has made so many steps."""
        slot = 0
        while slot < self.slots and self.last_step(slot) - steps < self.replicas:
            slot += 1
        return self.after(slot - 1, now)


@dataclass
class PacedTimetable(Timetable):
    """For a strategy that says where each stage ends as it begins. `quota` counts all replicas."""

    #: The shares of the budget at which the latest slot begins and ends.
    span: list[float] = field(default_factory=lambda: [0.0, 0.0])

    @classmethod
    def open(cls, settings: Settings, quota: float, now: float) -> "PacedTimetable":
        return cls(sys.maxsize, quota, 1, now, _closing_time(settings))

    def end_at(self, slot: int, share: float) -> None:
        self.span[1] = min(max(share, self.span[0]), 1.0)
        if self.span[1] == 1:
            self.slots = slot + 1

    def progress(self, slot: int) -> float:
        return self.span[0]

    def last_step(self, slot: int) -> float:
        return math.inf if self.quota == math.inf else int(self.quota * self.span[1])

    def deadline(self, slot: int) -> float:
        if self.closes == math.inf:
            return math.inf
        return self.opens + (self.closes - self.opens) * self.span[1]

    def after(self, slot: int, now: float) -> int:
        """A run that is late skips ahead, but its last slot still has to come."""
        by_time = (now - self.opens) / (self.closes - self.opens) if now < self.closes else 1.0
        self.span = [max(self.span[1], by_time)] * 2
        return slot + 1

    def rejoin(self, steps: int, now: float) -> int:
        self.span[1] = steps / self.quota
        return self.after(-1, now)


def _closing_time(settings: Settings) -> float:
    return math.inf if settings.time_limit is None else settings.time_limit
