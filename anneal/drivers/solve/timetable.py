"""Divides a budget into stages."""

import math
from dataclasses import dataclass

from anneal.search.settings import MOST_STAGES, Settings

#: Long enough that the work between stages takes a few percent.
_SHORTEST_STAGE_SECONDS = 0.004
#: About twice what a slice costs besides its steps.
_SLIVER_SECONDS = 1e-4


@dataclass
class Timetable:
    """Each stage has a slot, which ends at a count of steps or a time, whichever comes first."""

    slots: int
    #: The steps for each replica, or inf.
    quota: float
    #: When the first slot begins and the last ends, in seconds. The end may be inf.
    opens: float
    closes: float

    @classmethod
    def for_budget(
        cls, settings: Settings, most: int | None, sweep: int, quota: float, now: float
    ) -> "Timetable":
        """`most` is the strategy's own number of stages. Given steps, the clock plays no part."""
        closes = math.inf if settings.time_limit is None else settings.time_limit
        slots = settings.stages or most or MOST_STAGES
        if quota < math.inf:
            if not settings.stages:
                # A stage of under a sweep, or of a handful of steps, says little about itself.
                slots = min(slots, max(10, int(quota) // max(sweep, 20)))
            slots = min(slots, int(quota))
        elif not (settings.stages or most):
            slots = min(slots, max(20, int(closes / _SHORTEST_STAGE_SECONDS)))
        return cls(slots if closes else 0, quota, now, closes)

    def progress(self, slot: int) -> float:
        return slot / (self.slots - 1) if self.slots > 1 else 1.0

    def last_step(self, slot: int) -> float:
        return self.quota if self.quota == math.inf else self.quota * (slot + 1) // self.slots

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
