"""What all replicas share, and the way between a problem's routes and the search's tours."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from anneal.native import Streams
from problems.tsp.large_step.barriers import with_low_barriers
from problems.tsp.large_step.construction import walking_tour
from problems.tsp.large_step.network import OUT, build_network
from problems.tsp.large_step.steps import take_steps
from problems.tsp.large_step.survey import survey
from problems.tsp.large_step.tour import Tour
from problems.tsp.metrics import Cities, route_length

if TYPE_CHECKING:
    from problems.tsp.model import TSP

#: The chance that a fresh tour passes over a likely leg.
_WHIM = 0.2


class Terrain:
    def __init__(self, problem: TSP) -> None:
        self.problem = problem
        distances = with_low_barriers(problem._distances)
        #: Some lengths that the search sees are lower in size than the problem's own.
        self.is_lowered = distances is not problem._distances
        self.survey = survey(distances, problem.symmetric)
        self.network = build_network(problem, self.survey)
        self.hot, self.cold = 2 * self.survey.slack, self.survey.slack / 8
        two_way = self.survey.two_way
        self._two_way = two_way and build_network(problem, two_way)
        self._guide = two_way or self.survey
        n = problem.n
        self.largest_pool = max(1, min(n, 400, 2**23 // (n + 1)))
        #: Crossing takes longer against gathering as tours grow, and both must fit the budget.
        self.gathering_share = 0.8 / (1.6 + min(n / 1500, 6))

    def coolness(self, temperature: float) -> float:
        """Return 0 at the hot end point and above, rising to 1 at the cold one and below."""
        clipped = min(max(temperature, self.cold), self.hot)
        return math.log(self.hot / clipped) / math.log(self.hot / self.cold)

    def first_tour(self) -> Tour:
        return self._straightened(self.tour_of(self._guide.tour))[0]

    def fresh_tour(self, stream: Streams, index: int) -> tuple[Tour, int]:
        """Return a random tour along likely legs for a pool, and the steps that went into it."""
        tour = self.tour_of(walking_tour(self._guide.candidates[OUT], stream, _WHIM))
        # Small tours all straighten alike, so some are left as they are for variety.
        return (tour, 0) if index % 3 == 2 else self._straightened(tour)

    def _straightened(self, tour: Tour) -> tuple[Tour, int]:
        """Descend on the means of road-like distances, where moves may reverse stretches."""
        if self._two_way is None:
            return tour, 0
        # A descent draws no random numbers, and its lengths are of no use here.
        steps, *_ = take_steps(
            self._two_way, tour, tour.order.copy(), np.zeros(4, np.uint64), np.zeros(4),
            length=0.0, record=-math.inf, temperature=0.0, steps=10 * len(tour.order),
            stop_at=-math.inf, kicks=False,
        )  # fmt: skip
        route = self.route_of(tour.order)
        if self.problem.closed or self.problem.first_city == self.problem.last_city:  # It may turn.
            route = min(route, route[::-1].copy(), key=self._route_length)
        return self.tour_of(route), steps

    def tour_of(self, cities: Cities) -> Tour:
        """Return a tour of the cities in their order, but with any fixed ends at the gate."""
        problem = self.problem
        if problem.closed:
            return Tour.of(cities)
        first, last = problem.first_city, problem.last_city
        if max(first, last) >= 0:
            cities = np.roll(cities, -np.argmax(cities == max(first, last)))
        between = cities[(cities != first) & (cities != last)]
        order = np.concatenate(([first], between, [last, problem.n]))
        return Tour.of(order[order >= 0])

    def route_of(self, order: Cities) -> Cities:
        problem, route = self.problem, order.astype(np.int64)
        if problem.closed:
            fixed = problem.first_city >= 0
            return np.roll(route, -np.argmax(route == problem.first_city)) if fixed else route
        gate = np.argmax(route == problem.n)
        route = np.concatenate((route[gate + 1 :], route[:gate]))
        backward = problem.first_city in route[-1:] or problem.last_city in route[:1]
        return route[::-1].copy() if backward else route

    def length(self, order: Cities) -> float:
        """Return a tour's length as the search sees it."""
        return self._route_length(self.route_of(order))

    def true_length(self, order: Cities) -> float:
        return route_length(self.problem._distances, self.route_of(order), self.problem.closed)

    def _route_length(self, route: Cities) -> float:
        return route_length(self.survey.distances, route, self.problem.closed)
