"""The schedule that a search follows unless it is given one."""

from dataclasses import dataclass

import numpy as np

from anneal.schedules import Stage
from problems.ising.lanes.landscape import Landscape


@dataclass(frozen=True)
class CoolAndQuench:
    """Cools at a landscape's pace until it has settled and then quenches, `cycles` times over."""

    landscape: Landscape
    #: The share of each cycle that the quench takes.
    quench: float
    cycles: int

    def __call__(self, stage: Stage) -> float:
        if stage.progress == 1:
            return stage.end
        progress = stage.progress * self.cycles % 1
        heights = self.landscape.heights
        if progress < 1 - self.quench:
            height = np.interp(progress / (1 - self.quench), self.landscape.times, heights)
        else:
            height = heights[-1] * ((1 - progress) / self.quench) ** 4 / 2
        return stage.end * (stage.start / stage.end) ** float(height)
