"""What all replicas share, and the way between a problem's routes and the search's tours."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from anneal.kernels import Allowance
from anneal.native import Streams, compiling_ahead, working_time
from problems.tsp import tuning
from problems.tsp.large_step.barriers import with_low_barriers
from problems.tsp.large_step.candidates import CandidateSets, better_sets, first_sets, no_sets
from problems.tsp.large_step.construction import walking_tour
from problems.tsp.large_step.network import OUT, Network, build_network
from problems.tsp.large_step.steps import take_steps
from problems.tsp.large_step.tour import IS_ROUGH, WAITING, Tour
from problems.tsp.large_step.work import Work, finish
from problems.tsp.metrics import Cities, route_length

if TYPE_CHECKING:
    from problems.tsp.model import TSP

#: A set-up of up to so many seconds is finished in any case, since it gains so much.
_GRACE = 0.02
#: The steps' worth of preparation between two stages.
_PORTION = 2000
#: Up to so many cities, the full descent is over in a few steps.
_QUICK_DESCENT = 32


class TourSpace:
    """It starts with candidates that are quick to find, and `prepare` gets better ones."""

    def __init__(self, problem: TSP, allowance: Allowance) -> None:
        self.problem, began = problem, working_time()
        self._is_over = lambda: working_time() > began + _GRACE and allowance.is_over()
        #: About how many steps each replica will get. No clock has a part in it.
        self.steps = min(allowance.steps, allowance.seconds / tuning.STEP_SECONDS)
        with compiling_ahead(_rehearse_steps):
            sets = finish(self._first_sets(), self._is_over)
            finish(self._take_up(sets or no_sets(problem._distances, problem.symmetric)))
        #: Some lengths that the search sees are lower in size than the problem's own.
        self.is_lowered = self.network.distances.table is not problem._distances.table
        #: The steps' worth of work that `prepare` has done.
        self.prepared, self._preparation = 0.0, self._improve()

    def _first_sets(self) -> Work[CandidateSets]:
        distances = yield from with_low_barriers(self.problem._distances)
        steps = tuning.OPTIONAL_SHARE * self.steps
        return (yield from first_sets(distances, self.problem.symmetric, steps))

    def _improve(self) -> Work[None]:
        sets = yield from better_sets(self._sets, tuning.ASCENT_SHARE * self.steps)
        if sets is not self._sets:
            yield from self._take_up(sets)

    def _take_up(self, sets: CandidateSets) -> Work[None]:
        guide = sets.means if sets.means and sets.is_road_like else sets
        network, two_way = (yield from build_network(self.problem, sets)), None
        if guide is not sets:
            two_way = yield from build_network(self.problem, guide)
        self.network: Network = network
        self._sets, self._guide, self._two_way, self.slack = sets, guide, two_way, sets.slack

    def prepare(self) -> None:
        """Do a portion of the work toward better candidates, if any is left."""
        enough = self.prepared + _PORTION
        for steps in self._preparation:
            self.prepared += steps
            if self.prepared >= enough:
                break

    def first_tour(self) -> Tour:
        """Return a tour after a rough descent, which gains most of what a full one would."""
        tour = self._straightened(self.tour_of(self._guide.tour), self._is_over)[0]
        if len(tour.order) > _QUICK_DESCENT:
            tour.marks[IS_ROUGH] = True
            _descend(self.network, tour, self._is_over)
        return Tour.of(tour.order)

    def random_tour(self, stream: Streams) -> tuple[Tour, int]:
        """Return a random tour along likely legs, and the steps that went into it."""
        cities = walking_tour(self._guide.candidates[OUT], stream, tuning.SKIP_CHANCE)
        return self._straightened(self.tour_of(cities), lambda: False)

    def _straightened(self, tour: Tour, is_over: Callable[[], bool]) -> tuple[Tour, int]:
        """Descend on the means of road-like distances, where moves may reverse stretches."""
        if self._two_way is None:
            return tour, 0
        steps = _descend(self._two_way, tour, is_over)
        route = route_of(self.problem, tour.order)
        if self.problem.closed or self.problem.first_city == self.problem.last_city:  # It may turn.
            route = min(route, route[::-1].copy(), key=self._route_length)
        return self.tour_of(route), steps

    def tour_of(self, cities: Cities) -> Tour:
        """Return a tour of the cities in their order, but with any fixed ends at the dummy city."""
        problem = self.problem
        if problem.closed:
            return Tour.of(cities)
        first, last = problem.first_city, problem.last_city
        if max(first, last) >= 0:
            cities = np.roll(cities, -np.argmax(cities == max(first, last)))
        between = cities[(cities != first) & (cities != last)]
        order = np.concatenate(([first], between, [last, problem.n]))
        return Tour.of(order[order >= 0])

    def length(self, order: Cities) -> float:
        """Return a tour's length as the search sees it."""
        return self._route_length(route_of(self.problem, order))

    def true_length(self, order: Cities) -> float:
        return route_length(
            self.problem._distances, route_of(self.problem, order), self.problem.closed
        )

    def _route_length(self, route: Cities) -> float:
        return route_length(self.network.distances, route, self.problem.closed)


def _descend(network: Network, tour: Tour, is_over: Callable[[], bool]) -> int:
    steps = 0
    while tour.marks[WAITING] and steps < 10 * len(tour.order) and not is_over():
        steps += _descend_by(network, tour, 200)
    return steps


def _descend_by(network: Network, tour: Tour, steps: int) -> int:
    # A descent draws no random numbers, and its lengths are of no use here.
    return take_steps(
        network, tour, tour.order, np.zeros(4, np.uint64), np.zeros(4),
        length=0.0, record=-math.inf, temperature=0.0, steps=steps, stop_at=-math.inf, kicks=False,
    )[0]  # fmt: skip


def _rehearse_steps() -> None:
    _descend_by(Network.empty(), Tour.of(np.arange(0)), 0)


def route_of(problem: TSP, order: Cities) -> Cities:
    """Undo `TourSpace.tour_of`."""
    route = order.astype(np.int64)
    if problem.closed:
        fixed = problem.first_city >= 0
        return np.roll(route, -np.argmax(route == problem.first_city)) if fixed else route
    dummy = np.argmax(route == problem.n)
    route = np.concatenate((route[dummy + 1 :], route[:dummy]))
    backward = problem.first_city in route[-1:] or problem.last_city in route[:1]
    return route[::-1].copy() if backward else route
