"""A search's coolings, and the schedule that they follow unless it is given one."""

from dataclasses import dataclass

import numpy as np

from anneal.kernels import Kernel
from anneal.schedules import Schedule, Stage
from anneal.search import Annealing, PopulationAnnealing, Restarts, Search
from problems.ising.kernels.direct import DirectKernel
from problems.ising.kernels.landscape import Landscape
from problems.ising.search import tuning
from problems.ising.search.fleet import Fleet


@dataclass(frozen=True)
class CoolAndQuench:
    """Cools at a landscape's pace, and then quenches."""

    landscape: Landscape
    #: The share of the cooling that the quench takes.
    quench: float

    def __call__(self, stage: Stage) -> float:
        progress, heights = stage.progress, self.landscape.heights
        if progress in (0, 1):
            return stage.end if progress else stage.start
        if progress < 1 - self.quench:
            height = np.interp(progress / (1 - self.quench), self.landscape.times, heights)
        else:
            height = heights[-1] * ((1 - progress) / self.quench) ** 4 / 2
        return stage.end * (stage.start / stage.end) ** float(height)

    def __deepcopy__(self, memo: object) -> "CoolAndQuench":
        return self  # It remembers nothing, and each restart would copy its arrays.


class FleetCooling(PopulationAnnealing):
    """Cools a fleet. With no `selection`, its replicas are independent."""

    def __init__(self, fleet: Fleet, schedule: Schedule, selection: float) -> None:
        super().__init__(schedule)
        self.kernel_class, self.replicas = fleet.kernel_class, fleet.replicas
        self.name, self.selection = "population" if selection else "annealing", selection

    def new_kernel(self, search: Search) -> Kernel:
        return search.new_kernel(self.replicas, self.kernel_class)


class HurriedCooling(Annealing):
    """One replica cools evenly, with no set-up."""

    name = "annealing"
    stages = tuning.HURRIED_STAGES

    def new_kernel(self, search: Search) -> Kernel:
        return search.new_kernel(1, DirectKernel)


class ShortThenLong(Restarts):
    """Gives half of the budget to its last cooling, which is a hedge.

    Many short coolings find a rare valley sooner, but only if a short one gets to the bottom. They
    are resampled gently, since a rare valley may not be among the lowest while it is warm.
    """

    members: list[FleetCooling]

    def begin_stage(self, progress: float) -> None:
        is_short = self.count > 1 and progress < 0.5
        self.members[0].selection = tuning.GENTLE_SELECTION if is_short else 1.0
        shorts = (self.count - 1) / self.count
        super().begin_stage(
            float(np.interp(progress, [0, 0.5 if shorts else 0, 1], [0, shorts, 1]))
        )
