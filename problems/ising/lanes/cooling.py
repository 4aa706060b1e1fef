"""The schedule that a search follows unless it is given one."""

from dataclasses import dataclass

import numpy as np

from anneal.schedules import Stage
from problems.ising.lanes.landscape import Landscape

FEWEST_STAGES = 16
_MOST_CYCLES = 200


def cycles_for(steps: float, shortest: float) -> int:
    """Share a replica's steps between more cycles and longer ones."""
    return min(max(int((steps / shortest) ** 0.7), 1), _MOST_CYCLES)


@dataclass(frozen=True)
class CoolAndQuench:
    """Cools at a landscape's pace and then quenches, as often as the budget allows."""

    landscape: Landscape
    #: The share of each cycle that the quench takes.
    quench: float
    #: The fewest steps of each replica that make a cycle worth repeating.
    shortest: float

    def __call__(self, stage: Stage) -> float:
        if stage.progress in (0, 1):
            return stage.end if stage.progress else stage.start
        # The first stage shows how many steps and stages there really are.
        cycles = stage.memory.setdefault(
            "cycles",
            min(
                cycles_for(stage.step / stage.progress, self.shortest),
                max(int(1 / stage.progress) // FEWEST_STAGES, 1),
            ),
        )
        progress, heights = stage.progress * cycles % 1, self.landscape.heights
        if progress < 1 - self.quench:
            height = np.interp(progress / (1 - self.quench), self.landscape.times, heights)
        else:
            height = heights[-1] * ((1 - progress) / self.quench) ** 4 / 2
        return stage.end * (stage.start / stage.end) ** float(height)
