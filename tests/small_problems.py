"""Problems whose states can be listed, for testing samplers."""

import itertools
import math

import networkx as nx
import numpy as np

import anneal
from problems import TSP, Coloring, Ising


class Slope(anneal.Problem):
    """A walk on 0..7 that proposes to go up twice as often as down."""

    log_state_count = math.log(10)

    def initial_state(self, rng):
        return rng.integers(-1, 9)

    def neighbour(self, state, rng):
        return state + 1 if rng.random() < 2 / 3 else state - 1

    def log_proposal_ratio(self, state, candidate):
        return math.log(2) * (state - candidate)

    def energy(self, state):
        if state < 0 or state > 7:
            return math.inf
        return 0.5 * state + state % 2


SLOPE_STATES = list(range(-1, 9))


class Dials(anneal.Problem):
    """Three dials with three settings, and three kinds of move, of which one is asymmetric."""

    move_weights = {"set": 1, "swap": 2, "turn": 3}

    def initial_state(self, rng):
        return rng.integers(3, size=3).tolist()

    def energy(self, state):
        return state[0] + 0.5 * state[1] * state[2] + (state[0] == state[2])

    def propose_set(self, state, rng):
        return rng.integers(3), rng.integers(3)

    def apply_set(self, state, move):
        state[move[0]] = move[1]

    def propose_swap(self, state, rng):
        return rng.integers(2)

    def apply_swap(self, state, i):
        state[i], state[i + 1] = state[i + 1], state[i]

    def propose_turn(self, state, rng):
        return rng.integers(3), 1 if rng.random() < 0.8 else -1

    def apply_turn(self, state, move):
        state[move[0]] = (state[move[0]] + move[1]) % 3

    def log_proposal_ratio_turn(self, state, move):
        return -move[1] * math.log(4)


def every(values, size, dtype):
    return list(np.array(list(itertools.product(values, repeat=size)), dtype))


def spins(size):
    return every([-1, 1], size, np.int8)


def tours(size):
    return list(np.array(list(itertools.permutations(range(size)))))


def frustrated(couplings, fields):
    """Five spins on two triangles, each with an odd number of negative bonds."""
    edges = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (2, 4)]
    return Ising.from_edges(dict(zip(edges, couplings, strict=True)), fields=fields), spins(5)


def ring():
    return Ising.from_networkx(nx.cycle_graph(8))


#: By name: a function for the problem and its states, and temperatures from cold to hot.
CASES = {
    "tsp": (lambda: (TSP([(0, 0), (3, 0), (4, 2), (1, 3), (1, 1)]), tours(5)), (0.7, 2, 8)),
    "one-way tsp": (
        lambda: (TSP.from_matrix(np.random.default_rng(0).integers(1, 9, (5, 5))), tours(5)),
        (1.5, 3, 12),
    ),
    "colouring": (
        lambda: (Coloring(nx.lollipop_graph(3, 1), 3), every(range(3), 4, np.int32)),
        (0.5, 1, 4),
    ),
    "integer ising": (lambda: frustrated([1, 2, -1, -1, -2, -1], [1, 0, -1, 0, 2]), (1.5, 3, 10)),
    "real ising": (
        lambda: frustrated([0.9, 1.3, -0.7, -1.1, -0.4, -0.8], [0.3, 0, -0.6, 0.2, 0.5]),
        (1, 2, 8),
    ),
    "asymmetric": (lambda: (Slope(), SLOPE_STATES), (0.8, 3)),
    "several moves": (lambda: (Dials(), [s.tolist() for s in every(range(3), 3, int)]), (0.6, 2)),
}
