"""The large-step Markov chain of Martin, Otto and Felten (1991)."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from anneal.kernels import Allowance, Floats, Kernel
from anneal.native import Streams
from problems.tsp import tuning
from problems.tsp.large_step.sites import Sites
from problems.tsp.large_step.space import TourSpace, route_of
from problems.tsp.large_step.steps import take_steps
from problems.tsp.large_step.tour import WAITING, Tour
from problems.tsp.metrics import Cities

if TYPE_CHECKING:
    from problems.tsp.model import TSP


class TrackedTour(NamedTuple):
    """Lengths here are running sums, as the search sees them. The kernel reports fresh ones."""

    tour: Tour
    length: float
    #: The shortest order since the tour was placed, and its length.
    lowest: Cities
    record: float


class LargeStepKernel(Kernel["TSP"]):
    """A step kicks a tour, repairs it by Lin-Kernighan moves, and applies the Metropolis rule.

    It moves between local optima, so it solves but can't sample.
    """

    boltzmann = False
    move_names = ("lin_kernighan",)
    saved = ("bests", "_records", "_has_descended")
    version = 5

    def __init__(
        self,
        problem: TSP,
        streams: Streams,
        starts: Sequence[Cities] | None = None,
        allowance: Allowance | None = None,
    ) -> None:
        super().__init__(problem, streams, starts)
        self._sites = Sites(problem)
        self.space = TourSpace(self._sites.problem, allowance or Allowance())
        tours = [self._tour_of(start) for start in starts or ()]
        if not tours:
            first = self.space.first_tour()
            tours = [first, *(copy.deepcopy(first) for _ in range(self.replicas - 1))]
        self.has_one_tour = len(tours[0].order) < 3
        #: Some tour has ended its descent, and so many portions of preparation have followed.
        self._has_descended, self._portions = False, 0
        #: Each replica's best order, and its length as the search sees it.
        self.bests, self._records = np.array([t.order for t in tours]), self.energies.copy()
        self.tours = [TrackedTour(tour, 0.0, tour.order, 0.0) for tour in tours]
        for r, tour in enumerate(tours):
            self.place(r, tour)
            self.publish(r)

    @classmethod
    def with_allowance(
        cls, problem: TSP, streams: Streams, starts: Sequence[Any] | None, allowance: Allowance
    ) -> Self:
        return cls(problem, streams, starts, allowance)

    def _tour_of(self, route: Cities) -> Tour:
        return self.space.tour_of(self._sites.of_route(route))

    @classmethod
    def sweep_size(cls, problem: TSP) -> int:
        return 1 + problem.n // tuning.REACH

    def end_points(self) -> tuple[float, float]:
        return tuning.HOT * self.space.slack, tuning.COLD * self.space.slack

    def adapt(self, temperature: float, acceptance: float) -> None:
        """A decent tour comes first, and then better candidates."""
        if self._has_descended:
            self._prepare()

    def _prepare(self) -> None:
        self.space.prepare()
        self._portions += 1

    def advance_block(self, block: slice, temperatures: Floats, steps: int, stop_at: float) -> int:
        r, made = block.start, 0
        if self.has_one_tour:
            return steps
        while made < steps and self.best_energies[r] > stop_at:
            made += self.step(r, temperatures[r], steps - made, stop_at, kicks=True)
        self.publish(r)
        return made

    def step(self, r: int, temperature: float, steps: int, stop_at: float, kicks: bool) -> int:
        """Go on with a replica's descent, or after it make any `kicks`. It may stop short."""
        tour, length, lowest, before = self.tours[r]
        kicks = kicks and not tour.marks[WAITING]
        # A lowered length can't be held against a target, so each new best is recounted.
        pause_at = self._records[r] if self.space.is_lowered else stop_at
        made, accepted, length, record = take_steps(
            self.space.network, tour, lowest, self.streams[r], self.moments[r],
            length, before, temperature, steps, pause_at, kicks,
        )  # fmt: skip
        if record < before and not kicks:
            lowest[:] = tour.order
        if not tour.marks[WAITING]:
            self._has_descended = True
        self.tours[r] = TrackedTour(tour, length, lowest, record)
        self.proposed[r] += made
        self.accepted[r] += accepted
        # A running sum is exact enough to rule a tour out, but a reported length is a recount.
        if record < self._records[r]:
            self._keep_if_best(r, lowest, self.space.length(lowest))
        return made

    def place(self, r: int, tour: Tour) -> None:
        """Put a replica on a tour, which it takes over."""
        length = self.space.length(tour.order)
        self.tours[r] = TrackedTour(tour, length, tour.order.copy(), length)
        self._keep_if_best(r, tour.order, length)

    def _keep_if_best(self, r: int, order: Cities, length: float) -> None:
        if length < self._records[r]:
            true = self.space.true_length(order) if self.space.is_lowered else length
            if true <= self.best_energies[r]:
                self.bests[r], self.best_energies[r], self._records[r] = order, true, length

    def publish(self, r: int) -> None:
        """Bring a replica's energy up to date, after calls to `step` and `place`."""
        self.energies[r] = self.space.true_length(self.tours[r].tour.order)
        if self.space.is_lowered:
            self.moments[r] = 0  # The trace shows true lengths.

    def state(self, replica: int) -> Cities:
        return _route(self._sites, self.tours[replica].tour.order)

    def best_state(self, replica: int) -> Cities:
        return _route(self._sites, self.bests[replica])

    def set_states(self, states: Sequence[Cities]) -> None:
        for r, route in enumerate(self.checked_states(states)):
            self.place(r, self._tour_of(route))
            self.publish(r)

    def copy_replicas(self, sources: NDArray[np.intp]) -> None:
        """A copy is spared the descent that a tour gets when it is set."""
        self.tours = [
            self.tours[r] if r == source else copy.deepcopy(self.tours[source])
            for r, source in enumerate(sources)
        ]
        self.energies[:] = self.energies[sources]

    def export(self) -> dict[str, Any]:
        return super().export() | {
            "tours": copy.deepcopy(self.tours),
            "portions": self._portions,
        }

    def restore(self, data: dict[str, Any]) -> None:
        super().restore(data)
        while self._portions < data["portions"]:
            self._prepare()
        tours = copy.deepcopy(data["tours"])
        self.tours = [TrackedTour(Tour(*tour), *rest) for tour, *rest in tours]

    @classmethod
    def from_format_1(cls, problem: TSP, data: dict[str, Any]) -> tuple[list[Any], list[Any]]:
        """A replica had a tour, whose first array was its order, and maybe orders and lengths."""
        sites = Sites(problem, along_curve=False)
        orders = [
            pool[0][pool[1].argmin()] if (pool := replica["pool"]) else replica["tour"][0]
            for replica in data["replicas"]
        ]
        return [_route(sites, o) for o in orders], [_route(sites, o) for o in data["_bests"]]


def _route(sites: Sites, order: Cities) -> Cities:
    return sites.route(route_of(sites.problem, order))
