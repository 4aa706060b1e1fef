"""Plain Python problems whose samplers learn something in the warm-up."""

from typing import NamedTuple

import anneal
from anneal.spaces import Subset


class Place(NamedTuple):
    x: float
    y: float


class Wells(anneal.Problem):
    def __init__(self, depth=1.0):
        self.depth, self.width = depth, 1.0

    def initial_state(self, rng):
        return Place(rng.random(), rng.random())

    def neighbour(self, state, rng):
        return Place(*(x + self.width * (rng.random() - 0.5) for x in state))

    def energy(self, state):
        return self.depth * (state.x**2 - 1) ** 2 + state.y**2

    def tune(self, temperature, acceptance):
        self.width *= 0.6 + acceptance


class Packing(anneal.Problem):
    def __init__(self):
        self.space = Subset(5)

    @anneal.cost(each="cell")
    def worth(self, chosen, item):
        return -0.7 * item * chosen

    @anneal.constraint
    def room(self, state):
        return state.sum() - 2
