"""A memetic algorithm (Moscato, 1989): build local optima, cross them, then anneal the best.

Crossing a population takes a known multiple of the time that building it took. So to build for a
set share of the budget fits the population to any budget, on any machine.
"""

import copy
import dataclasses
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from anneal.kernels import Summary
from anneal.native import compiling_ahead
from anneal.search import Annealing, Search
from problems.tsp import tuning
from problems.tsp.large_step import LargeStepKernel
from problems.tsp.large_step.moves import TOLERANCE
from problems.tsp.large_step.network import Network
from problems.tsp.large_step.tour import WAITING, Tour
from problems.tsp.memetic.crossover import CrossoverBuffers
from problems.tsp.memetic.population import TourPopulation, evolve
from problems.tsp.metrics import Cities

if TYPE_CHECKING:
    from problems.tsp.model import TSP

BUILDING, CROSSING, ANNEALING = "Lin-Kernighan descent", "edge assembly crossover", "annealing"


@dataclasses.dataclass
class Island:
    """The population behind one replica. The kernel holds the tour in hand, or the shortest."""

    phase: str
    built: list[Cities] = dataclasses.field(default_factory=list)
    population: TourPopulation | None = None
    #: The crossovers so far, and the one at which the population is spent.
    turn: int = 0
    deadline: int = 0
    #: Steps made beyond those asked for, since some work can't be left half way.
    ahead: int = 0


class Memetic(Annealing["TSP"]):
    """Each replica has a population of its own. The schedule governs only the last phase."""

    name = "memetic"
    version = 3
    kernel: LargeStepKernel

    def default_steps(self, problem: "TSP", sweep: int) -> int:
        # Steps slow down on large tours, but there must be enough to visit every city.
        n = problem.n + 1
        return max(2000, n // 2, min(250 * n, 250_000, int(15e6 / math.sqrt(n))))

    def start(self, search: Search) -> None:
        with compiling_ahead(_rehearse_crossing):
            super().start(search)
        if search.settings.steps is None and search.settings.time_limit:
            self.stages = tuning.stages_for(search.problem.n, search.settings.time_limit)
        self._begin_islands()
        #: By replica: the steps of crossover in this stage, the replacements, and the phases run.
        self._crossovers = np.zeros((self.kernel.replicas, 2), np.int64)
        self._phases = [set[str]() for _ in self._islands]
        self._buffers: list[CrossoverBuffers] = []

    def _begin_islands(self) -> None:
        phase = ANNEALING if self.search.settings.refine else BUILDING
        self._islands = [Island(phase) for _ in range(self.kernel.replicas)]
        self._first_progress: float | None = None

    def restart(self, states: Sequence[Any] | None) -> None:
        super().restart(states)
        self._begin_islands()

    def begin_stage(self, progress: float) -> None:
        super().begin_stage(progress)
        if self._first_progress is None:  # Above 0, if a run goes on without its populations.
            self._first_progress = progress
        left = 1 - self._first_progress
        self._used = (progress - self._first_progress) / left if left else 1.0

    def advance(self, steps: int) -> int:
        # The pace of the last call is a poor guide, since that of the next phase may be a tenth.
        most = int(min(max(self.kernel.space.steps / 40, 40), 4000))
        return self.search.advance_by(self.kernel, self._move, min(steps, most))

    def _move(self, block: slice, steps: int, stop_at: float) -> int:
        kernel, r = self.kernel, block.start
        island, made = self._islands[r], self._islands[r].ahead
        if kernel.has_one_tour:
            return steps
        while made < steps and kernel.best_energies[r] > stop_at:
            last = self._move_on(r, island)
            made += last
            self._phases[r].add(island.phase)
            if made < steps and kernel.best_energies[r] > stop_at:
                if island.population:
                    count, last = self._cross(r, island, island.population, steps - made)
                else:
                    kicks, last = island.phase == ANNEALING, 1
                    count = kernel.step(r, self.temperature, steps - made, stop_at, kicks)
                made += count
            if kernel.best_energies[r] <= stop_at:
                made -= last - 1  # It arrives at the first step of that work, in any slices.
        island.ahead = max(0, made - steps)
        kernel.publish(r)
        return min(made, steps)

    def _move_on(self, r: int, island: Island) -> int:
        """Begin the next tour or phase, if one is due. Return the steps that this took."""
        kernel = self.kernel
        if island.population and island.turn >= island.deadline:
            island.phase, island.population = ANNEALING, None
            kernel.place(r, Tour.of(kernel.bests[r]))
        elif island.phase == BUILDING and kernel.tours[r].tour.marks[WAITING] == 0:
            island.built.append(kernel.tours[r].tour.order)
            if self._has_room(len(island.built)):
                tour, steps = kernel.space.random_tour(kernel.streams[r])
                kernel.place(r, tour)
                return steps
            self._begin_crossing(r, island)
        return 0

    def _has_room(self, tours: int) -> bool:
        """Return whether a population of so many should get another."""
        space = self.kernel.space
        n, share = space.problem.n, tuning.building_share(space.problem.n)
        if share * space.steps <= tuning.LEAST_BUILDING * n:
            return False
        largest = min(n, tuning.LARGEST_POPULATION, tuning.MOST_CITIES // (n + 1))
        return tours < largest and self._used < share + space.prepared / space.steps

    def _begin_crossing(self, r: int, island: Island) -> None:
        orders, island.built = island.built, []
        if len(orders) == 1:
            island.phase = ANNEALING
            return
        lengths = np.array([self.kernel.space.length(order) for order in orders])
        island.phase, island.population = CROSSING, TourPopulation.of(np.array(orders), lengths)
        island.deadline = tuning.PATIENCE * len(orders)
        self.kernel.place(r, Tour.of(orders[lengths.argmin()]))

    def _cross(
        self, r: int, island: Island, population: TourPopulation, steps: int
    ) -> tuple[int, int]:
        """Evolve until there is a new shortest tour. Return the steps, and the last crossover's."""
        kernel, network = self.kernel, self.kernel.space.network
        to_beat = population.lengths.min() - TOLERANCE * network.unit
        try:  # There are only as many sets of buffers as there are threads.
            buffers = self._buffers.pop()
        except IndexError:
            buffers = CrossoverBuffers.empty(population.orders.shape[1])
        made, last, replaced, island.turn, island.deadline = evolve(
            network, population, buffers, kernel.streams[r], kernel.moments[r],
            island.turn, island.deadline, steps, to_beat,
        )  # fmt: skip
        self._buffers.append(buffers)
        self._crossovers[r] += made, replaced
        if population.lengths.min() < to_beat:
            kernel.place(r, Tour.of(population.orders[population.lengths.argmin()]))
        return made, last

    def summarise(self) -> Summary:
        among = self.search.contenders(self.kernel)
        tried, kept = self._crossovers[among].sum(axis=0).tolist()
        proposed = tried + int(self.kernel.proposed[among].sum())
        accepted = kept + int(self.kernel.accepted[among].sum())
        summary, self._crossovers[:] = super().summarise(), 0
        summary.acceptance_by_move["crossover"] = kept / tried if tried else math.nan
        return summary._replace(acceptance=accepted / max(1, proposed))

    def algorithms(self) -> list[str]:
        ran = set().union(*self._phases[self.search.contenders(self.kernel)])
        return [phase for phase in (BUILDING, CROSSING, ANNEALING) if phase in ran]

    def export(self) -> dict[str, Any]:
        islands = copy.deepcopy([vars(island) for island in self._islands])
        return super().export() | {"_islands": islands, "_buffers": []}

    def restore(self, data: dict[str, Any]) -> None:
        super().restore(data)
        self._islands = [Island(**fields) for fields in copy.deepcopy(data["_islands"])]
        for island in self._islands:
            island.population = island.population and TourPopulation(*island.population)


def _rehearse_crossing() -> None:
    population = TourPopulation.of(np.zeros((0, 0), np.uint32), np.zeros(0))
    evolve(
        Network.empty(), population, CrossoverBuffers.empty(0), np.zeros(4, np.uint64), np.zeros(4),
        turn=0, deadline=0, steps=0, record=0.0,
    )  # fmt: skip
