"""Several coolings in one run."""

import copy
import dataclasses
from typing import Any

from anneal.errors import InputError, real_number, whole_number
from anneal.schedules.fixed import Cooling, Geometric
from anneal.schedules.stage import Schedule, Stage


@dataclasses.dataclass(frozen=True, repr=False)
class Reheating:
    """Run a schedule `cycles` times, afresh each time, on equal shares of the budget.

    Each cycle after the first is told a lower hot end point: `height` of the way up from the cold
    one, in ln T. The state carries over.
    """

    schedule: Schedule = Geometric()
    cycles: int = 3
    height: float = 0.5

    def __post_init__(self) -> None:
        from anneal.schedules.names import resolve  # Which in turn names this class.

        object.__setattr__(self, "schedule", resolve(self.schedule))
        object.__setattr__(self, "cycles", whole_number("cycles", self.cycles, 1))
        if not 0 < real_number("height", self.height) <= 1:
            raise InputError(f"height must be above 0 and at most 1, not {self.height!r}")

    @property
    def start(self) -> Any:
        return getattr(self.schedule, "start", None)

    @property
    def end(self) -> Any:
        return getattr(self.schedule, "end", None)

    def __call__(self, stage: Stage) -> float:
        cycle = min(int(stage.progress * self.cycles), self.cycles - 1)
        begun = stage.memory.setdefault("cycles", {})
        if cycle not in begun:
            begun[cycle] = self._fresh_schedule(), stage, {}
        schedule, first, memory = begun[cycle]
        start, end = stage.start, stage.end
        if isinstance(self.schedule, Cooling):
            start, end = self.schedule.end_points(stage)
        if cycle:
            start = end * (start / end) ** self.height if end else start * self.height
        progress = stage.progress * self.cycles - cycle
        if stage is first:
            return schedule(Stage(progress, start, end, memory=memory))
        since = {"index": stage.index - first.index, "step": stage.step - first.step}
        return schedule(
            dataclasses.replace(
                stage, progress=progress, start=start, end=end, memory=memory, **since
            )
        )

    def _fresh_schedule(self) -> Schedule:
        schedule = copy.deepcopy(self.schedule)
        if isinstance(schedule, Cooling):  # Its own end points would overrule the cycle's.
            object.__setattr__(schedule, "start", None)
            object.__setattr__(schedule, "end", None)
        return schedule
