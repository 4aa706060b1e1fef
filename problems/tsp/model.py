"""The travelling salesman problem and its textbook moves."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

import anneal
from anneal import InputError, Rng
from anneal.errors import look_up, whole_number
from anneal.kernels import Floats, Kernel
from anneal.native import resolve_seed
from anneal.search import Strategy
from problems.fixed import FixedProblem
from problems.inputs import checked_labels
from problems.tsp import inputs, metrics
from problems.tsp.large_step import LargeStepKernel
from problems.tsp.memetic import Memetic
from problems.tsp.metrics import Cities, distance, route_length

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes

#: The most cities that a shift carries.
LONGEST_SHIFT = 3
#: The city beyond either end of an open path, which is no distance from any other.
NOWHERE = -1


class Route(list[Hashable]):
    """Labels in the order of visiting. Its type tells integer labels from a state's numbers."""


@anneal.compiled
class TSP(FixedProblem):
    """The shortest route that visits every city once.

    A state is an integer array that lists the cities, numbered from 0, in the order of visiting.

    Args:
        coordinates: A row for each city, or with `metric="matrix"` its distances to the others.
        metric: `"euclidean"`, `"great_circle"` (km, from latitude and longitude in degrees),
            `"matrix"`, or a TSPLIB type such as `"EUC_2D"`.
        labels: The cities' names, in which `result.solution`, `start` and `end` are given.
        start: The city to begin at.
        end: The city to finish at.
        closed: Whether the route returns to its first city. By default it does if `start` and
            `end` are the same or are both left out.
    """

    move_weights = {"reverse": 1, "shift": 1}
    _fixed = ("metric", "closed", "first_city", "last_city")

    def __init__(
        self,
        coordinates: ArrayLike,
        *,
        metric: str = "euclidean",
        labels: Iterable[Hashable] | None = None,
        start: Hashable | None = None,
        end: Hashable | None = None,
        closed: bool | None = None,
    ) -> None:
        code = look_up("metric", metric, {**metrics.METRICS, "matrix": metrics.MATRIX})
        self.metric = metric
        #: Where the cities are drawn. For a matrix it is None, unless someone sets it.
        self.coordinates: Floats | None
        if code == metrics.MATRIX:
            self.coordinates = None
            matrix = inputs.checked_matrix(coordinates)
            self._distances = metrics.Distances(code, matrix)
            self.symmetric = bool(np.array_equal(matrix, matrix.T))
        else:
            self.coordinates = inputs.checked_coordinates(coordinates, code)
            self._distances = metrics.from_points(self.coordinates, code)
            self.symmetric = True
        self.n = len(self._distances.table)
        self.labels = checked_labels(labels, self.n, "cities")
        self._fix_ends(start, end, closed)

    def _is_fixed(self, name: str) -> bool:
        is_measured = vars(self).get("metric", "matrix") != "matrix"
        return is_measured if name == "coordinates" else super()._is_fixed(name)

    def _fix_ends(self, start: Hashable | None, end: Hashable | None, closed: bool | None) -> None:
        first = inputs.city_of("start", start, self.labels)
        last = inputs.city_of("end", end, self.labels)
        self.closed = first == last if closed is None else bool(closed)
        if NOWHERE not in (first, last) and self.closed != (first == last):
            need = "the same city" if self.closed else "different cities"
            raise InputError(
                f"with closed={closed}, start and end must be {need}, not {start!r} and {end!r}"
            )
        #: The cities that every state begins and ends with, or -1.
        self.first_city, self.last_city = (
            (max(first, last), NOWHERE) if self.closed else (first, last)
        )
        # Moves rearrange the places from `_low` up to, but not including, `_high`.
        self._low = int(self.first_city != NOWHERE)
        self._high = self.n - int(self.last_city != NOWHERE)
        self.sweep_size = self.n
        self.log_state_count = math.lgamma(self._high - self._low + 1)

    @classmethod
    def from_coordinates(cls, coordinates: ArrayLike, **options: Any) -> Self:
        """Build from a row of coordinates for each city. The options are those of `TSP`."""
        return cls(coordinates, **options)

    @classmethod
    def from_matrix(cls, distances: ArrayLike, **options: Any) -> Self:
        """Build from `distances[a][b]`, the length from a to b. The diagonal is ignored."""
        return cls(distances, metric="matrix", **options)

    @classmethod
    def from_networkx(cls, graph: nx.Graph, weight: str | None = "weight", **options: Any) -> Self:
        """Build from a graph, directed or not. A missing edge costs the shortest way round."""
        return cls.from_matrix(inputs.distance_matrix(graph, weight), labels=list(graph), **options)

    @classmethod
    def random(cls, n: int, seed: int | None = None, **options: Any) -> Self:
        """Scatter `n` cities evenly over the unit square."""
        rng = np.random.default_rng(resolve_seed(seed))
        return cls(rng.random((whole_number("n", n), 2)), **options)

    def __repr__(self) -> str:
        route = "closed tour" if self.closed else "open path"
        return f"<{type(self).__name__}: {self.n:,} cities, {self.metric}, {route}>"

    # States.

    def initial_state(self, rng: Rng) -> Cities:
        route = rng.permutation(self.n)
        for city, place in ((self.first_city, 0), (self.last_city, self.n - 1)):
            if city != NOWHERE:
                route[np.argmax(route == city)] = route[place]
                route[place] = city
        return route

    def energy(self, state: Cities) -> float:
        return route_length(self._distances, np.asarray(state), self.closed)

    def distance(self, a: int, b: int) -> float:
        """Return the distance from city `a` to city `b`, both numbered as in a state."""
        if a == b or min(a, b) == NOWHERE:
            return 0.0
        return distance(self._distances, a, b)

    def validate_state(self, state: Any) -> Cities:
        if isinstance(state, Route):
            return self.encode(state)
        need = f"a route lists each of the cities 0 to {self.n - 1} once"
        try:
            route = np.asarray(state)
        except ValueError:
            raise InputError(f"{need}, in one flat sequence") from None
        if route.shape != (self.n,):
            raise InputError(f"{need}, so its length is {self.n}, but this has shape {route.shape}")
        if route.dtype.kind not in "iuf":
            raise InputError(f"{need}, by number; `encode` makes one from labels")
        if len(strays := route[~np.isin(route, np.arange(self.n))]):
            raise InputError(f"{need}, but this has {strays[0]}; `encode` makes one from labels")
        route = route.astype(np.int64)
        if len(repeats := np.flatnonzero(np.bincount(route) > 1)):
            raise InputError(f"{need}, but this repeats city {self.labels[repeats[0]]!r}")
        if self.closed and self.first_city != NOWHERE:
            route = np.roll(route, -np.argmax(route == self.first_city))
        for verb, city, place in (("start", self.first_city, 0), ("end", self.last_city, -1)):
            if city != NOWHERE and route[place] != city:
                wanted, found = self.labels[city], self.labels[route[place]]
                raise InputError(f"the route must {verb} at {wanted!r}, not at {found!r}")
        return route

    def decode(self, state: Cities) -> list[Hashable]:
        """Return the labels in the order of visiting. A tour's first is not repeated at its end."""
        return Route(self.labels[city] for city in np.asarray(state).tolist())

    def encode(self, route: Iterable[Hashable]) -> Cities:
        """Return the state that visits these labels in order: the inverse of `decode`."""
        cities = {label: city for city, label in enumerate(self.labels)}
        try:
            state = [cities[label] for label in route]
        except KeyError as error:
            raise InputError(f"the route visits {error}, which is not a city's label") from None
        if len(state) < self.n:
            left_out = min(set(range(self.n)).difference(state))
            raise InputError(f"the route leaves out {self.labels[left_out]!r}")
        return self.validate_state(state)

    def leg_lengths(self, state: Cities) -> Floats:
        """Return the length of each leg in turn. A closed tour's last leads back to its start."""
        route = np.ascontiguousarray(state, np.int64)
        legs = metrics.leg_lengths(self._distances, route, np.roll(route, -1))
        return legs if self.closed else legs[:-1]

    def identity(self) -> tuple[Any, ...]:
        metric, table, *ends = self.identity_in_format_1()
        # The sines of latitudes differ in their last bits from one maths library to another.
        return metric, self.coordinates if metric in metrics.ON_SPHERE else table, *ends

    def identity_in_format_1(self) -> tuple[Any, ...]:
        return (*self._distances, self.closed, self.first_city, self.last_city)

    def plot(self, state: Cities, ax: Axes) -> None:
        from problems.tsp.plot import plot_route

        plot_route(self, state, ax)

    def tuned_kernels(self) -> Mapping[str, type[Kernel]]:
        return {"large_step": LargeStepKernel}

    def default_kernel(self, purpose: str) -> str:
        return "large_step" if purpose == "solve" else "metropolis"

    def tuned_methods(self, kernel: str) -> Mapping[str, Strategy]:
        return {"memetic": Memetic()} if kernel == "large_step" else {}

    def _among(self, cities: Cities, start: int | None, end: int | None) -> TSP:
        """Return the problem on some of the coordinates, which are numbered afresh."""
        points = np.asarray(self.coordinates)[cities]
        return TSP(points, metric=self.metric, start=start, end=end, closed=self.closed)

    # Moves. Each is as likely as its inverse, and may stay put, so the chain is aperiodic.

    def propose_reverse(self, state: Cities, rng: Rng) -> tuple[int, int] | None:
        """Choose the first and last place of a stretch to turn round."""
        if self._high - self._low < 2:
            return None
        i, j = rng.integers(self._low, self._high), rng.integers(self._low, self._high)
        if i == j:
            return None
        return min(i, j), max(i, j)

    def delta_reverse(self, state: Cities, move: tuple[int, int]) -> float:
        i, j = move
        before, after = self._city_at(state, i - 1), self._city_at(state, j + 1)
        first, last = state[i], state[j]
        if before == last:  # The whole of a closed tour.
            change = self.distance(first, last) - self.distance(last, first)
        else:
            change = self.distance(before, last) - self.distance(before, first)
            change += self.distance(first, after) - self.distance(last, after)
        if not self.symmetric:
            for place in range(i, j):
                a, b = state[place], state[place + 1]
                change += self.distance(b, a) - self.distance(a, b)
        return change

    def apply_reverse(self, state: Cities, move: tuple[int, int]) -> None:
        _reverse(state, move[0], move[1])

    def propose_shift(self, state: Cities, rng: Rng) -> tuple[int, int, int] | None:
        """Carry a few cities elsewhere, which swaps the stretches `[i:j]` and `[j:k]`."""
        length = rng.integers(1, LONGEST_SHIFT + 1)
        stop = self._high - length + 1
        if stop - self._low < 2:
            return None
        source, target = rng.integers(self._low, stop), rng.integers(self._low, stop)
        if source == target:
            return None
        if source < target:
            return source, source + length, target + length
        return target, source, source + length

    def delta_shift(self, state: Cities, move: tuple[int, int, int]) -> float:
        i, j, k = move
        if self.closed and k - i == self.n:  # The same tour, begun elsewhere.
            return 0.0
        before, after = self._city_at(state, i - 1), self._city_at(state, k)
        change = self.distance(before, state[j]) - self.distance(before, state[i])
        change += self.distance(state[k - 1], state[i]) - self.distance(state[j - 1], state[j])
        return change + self.distance(state[j - 1], after) - self.distance(state[k - 1], after)

    def apply_shift(self, state: Cities, move: tuple[int, int, int]) -> None:
        i, j, k = move
        _reverse(state, i, j - 1)
        _reverse(state, j, k - 1)
        _reverse(state, i, k - 1)

    def _city_at(self, state: Cities, place: int) -> int:
        if 0 <= place < self.n:
            return state[place]
        return state[place % self.n] if self.closed else NOWHERE


def _reverse(route: Cities, first: int, last: int) -> None:
    while first < last:
        route[first], route[last] = route[last], route[first]
        first, last = first + 1, last - 1
