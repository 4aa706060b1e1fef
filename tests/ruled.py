"""Small problems with spaces and rules, and their states by brute force."""

import itertools
import math

import numpy as np

import anneal
from anneal.spaces import Box, Choices, Groups, Lists, Permutation, Product, Subset


def stated(space, **members):
    """Return a problem with these rules, methods and attributes."""
    methods = {name: member for name, member in members.items() if callable(member)}
    problem = type("Stated", (anneal.Problem,), methods)()
    vars(problem).update({name: members[name] for name in members.keys() - methods}, space=space)
    return problem


def cost(function, **options):
    return anneal.cost(**options)(_as_method(function))


def constraint(function, **options):
    return anneal.constraint(**options)(_as_method(function))


def _as_method(function):
    def rule(self, *part):
        return function(*part)

    return rule


def every_state(space):
    """It shares no code with the spaces' moves or draws."""
    match space:
        case Product():
            factors = map(every_state, space.factors.values())
            return list(map(space.state_of, itertools.product(*factors)))
        case Permutation():
            items = np.repeat(range(len(space.repeats)), space.repeats).tolist()
            return list(map(np.array, sorted(set(itertools.permutations(items)))))
        case Box():
            sides = map(range, space.low.astype(int), space.high.astype(int) + 1)
            return list(map(np.array, itertools.product(*sides)))
        case Lists():
            states = []
            for owners in _choices(space, range(-space.optional, space.list_count)):
                members = (np.flatnonzero(owners == k) for k in range(space.list_count))
                orders = itertools.product(*map(itertools.permutations, members))
                states += map(space.from_lists, orders)
            return states
    return [
        values.reshape(space.shape)
        for values in _choices(space, range(space.value_count))
        if (space.least <= (counts := np.bincount(values, minlength=space.value_count))).all()
        and (counts <= space.most).all()
    ]


def _choices(space, values):
    def options(cell, pin):
        is_free = space.allowed is None
        return (
            [pin] if pin >= 0 else [v for v in values if v < 0 or is_free or space.allowed[cell, v]]
        )

    return map(np.array, itertools.product(*itertools.starmap(options, enumerate(space.pins))))


def feasible_states(problem):
    return [state for state in every_state(problem.space) if problem.is_feasible(state)]


def noise(*parts):
    """Return a number from 0 to 1 that is fixed by the parts, and has no other pattern."""
    total = 0.0
    for part in parts:
        for number in part.ravel().tolist() if isinstance(part, np.ndarray) else [part]:
            total = (total * 1.618 + number + 1.3) % 97
    return math.sin(total * total) ** 2


class Nearest(anneal.Problem):
    """The point nearest the origin, beyond x = 1. A subclass gives the moves."""

    @anneal.cost
    def distance(self, point):
        return point[0] ** 2 + point[1] ** 2

    @anneal.constraint
    def beyond(self, point):
        return 1 - point[0]


class Everything(anneal.Problem):
    """Every space and every kind of part, in whole numbers. It compiles, and starts feasible."""

    def __init__(self, cost_unit=1, load_unit=1):
        rng, self.cost_unit, self.load_unit = np.random.default_rng(0), cost_unit, load_unit
        self.prices = rng.integers(0, 9, (9, 9))
        near = rng.random((5, 5))
        self.space = space = Product(
            grid=Choices((3, 4), 3, fixed={(0, 0): 1}),
            teams=Groups(5, 3, sizes=(1, 3), allowed=np.arange(15).reshape(5, 3) != 4, near=near),
            bag=Subset(4, size=(1, 3)),
            order=Permutation(3, repeats=2),
            vans=Lists(5, 2, optional=True, fixed={4: 1}, near=near),
            point=Box([0, 0], [3, 4], integer=True),
        )
        # No rule looks at a part of the bag.
        self.pairs = space.order.scopes([(0, 1), (2, 4, 5)])
        self.sides = space.point.scopes([(0, 1)])
        self.loads = space.teams.totals([1.5, 0.25, 2, 1, 0.5])
        self.worth = space.grid.totals(rng.integers(-2, 3, (2, 36)))

    def initial_state(self, rng):
        state = self.space.random_state(rng)
        state.grid[-1], state.teams[:] = 0, (0, 0, 1, 1, 2)
        return state

    @anneal.cost(each="grid.row")
    def rows(self, values, row):
        return self.cost_unit * self.prices[values[0] + values[1] + row, values[-1] + values[2]]

    @anneal.constraint(each="grid.column")
    def columns(self, values, column):
        return values[0] + values[1] + values[-1] - 5

    @anneal.cost(each="teams.group", combine="max")
    def dearest_team(self, members, team):
        return self.cost_unit * self.prices[members[0] + team, members[-1]]

    @anneal.constraint(each="loads")
    def load(self, total, team):
        return self.load_unit * (total - 3)

    @anneal.cost(each="worth")
    def balance(self, total, number):
        return self.cost_unit * abs(total - 3)

    @anneal.cost(each="pairs")
    def order(self, values, number):
        return self.cost_unit * self.prices[values[0] + number, values[-1]]

    @anneal.cost(each="vans.list")
    def driving(self, stops, van):
        length, at = 0, 8
        for stop in stops:
            length, at = length + self.prices[at, stop], stop
        return self.cost_unit * length

    @anneal.cost(each="vans.unassigned")
    def missed(self, item):
        return self.cost_unit * (2 + item)

    @anneal.cost(each="sides")
    def corner(self, point, number):
        return self.cost_unit * abs(point[0] - point[1] + 1)

    @anneal.cost
    def whole(self, state):
        return self.cost_unit * abs(state.point[-1] - state.vans.sizes[0] - state.bag[-1])


@anneal.compiled
class CompiledEverything(Everything):
    pass


class Errands(anneal.Problem):
    """Quick to compile. Its cost fails for a list of `gap` items."""

    def __init__(self, gap=-1):
        self.space, self.gap = Lists(7, ["Ann", "Bob"]), gap

    @anneal.cost(each="list")
    def walking(self, stops, runner):
        length, at = 0, runner
        for stop in stops:
            length, at = length + (stop * stop + 3 * at) % 11, stop
        return None if runner and len(stops) == self.gap else length

    @anneal.constraint(each="list")
    def load(self, stops, runner):
        return len(stops) - 4


@anneal.compiled
class CompiledErrands(Errands):
    pass
