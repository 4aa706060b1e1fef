"""How long a run's pilots and stages can be, in shares of its budget."""

import math

from anneal.search.settings import FEWEST_STAGE_STEPS, Settings

#: The stages of a pilot, and of a cooling that has the whole budget.
PILOT_STAGES, STAGES = 20, 160
#: A pilot has at least so many sweeps, and so many steps.
PILOT_SWEEPS, PILOT_STEPS = 20, 1000
#: The least length of a stage in seconds: with one worker, with threads, and with processes.
_STAGE_SECONDS = 0.0005, 0.002, 0.025
#: A cooling has more stages than a pilot only while they are so many times that long.
_EASE = 4


class Pacing:
    """`rate` is the steps a second, as far as they are known yet."""

    def __init__(self, settings: Settings, sweep: int, is_compiled: bool, rate: float) -> None:
        #: Over all replicas. Under a time limit it is an estimate.
        self.steps: float = settings.steps or rate * (settings.time_limit or 1)
        self._sweep, self._is_open_ended = sweep, settings.is_open_ended
        is_shared = settings.workers > 1 and settings.steps is None
        seconds = _STAGE_SECONDS[is_shared * (1 if is_compiled else 2)]
        self._shortest_stage = seconds / (settings.time_limit or math.inf)

    def revise(self, steps: int, progress: float) -> None:
        """So many steps have taken this share of the budget."""
        if steps and progress:
            self.steps = steps / progress

    def shortest_pilot(self, replicas: int) -> float:
        steps = max(PILOT_SWEEPS * self._sweep, PILOT_STEPS) * replicas
        return max(steps / self.steps, PILOT_STAGES / 2 * self._shortest_stage)

    def stages(self, share: float, replicas: int) -> int:
        """Return the stages of a cooling. Four times the length gets twice as many."""
        steps = share * self.steps / replicas
        room = steps / max(self._sweep, FEWEST_STAGE_STEPS)
        wanted = 3 * math.sqrt(room) if self._is_open_ended else STAGES * math.sqrt(share)
        if self._shortest_stage:
            room = min(room, share / self._shortest_stage)
            wanted = min(wanted, share / self._shortest_stage / _EASE)
        wanted = min(max(wanted, PILOT_STAGES), STAGES, room)
        return int(max(wanted, min(PILOT_STAGES / 2, steps), 1))
