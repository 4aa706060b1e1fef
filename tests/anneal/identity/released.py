"""The problems behind tests/stored/identities-1. Their code and data must stay as they are."""

import anneal
from problems import TSP, Ising

SOURCE = """
import dataclasses
import anneal, numba, numpy as np, problems

SCALE = 3

@numba.njit("float64(float64)", fastmath=True)
def cube(x):
    return x**3

@dataclasses.dataclass
class Costs:
    table: list

class Own(anneal.Problem):
    def __init__(self):
        self.weights, self.costs, self.calls = np.arange(-4, 5), Costs([1, 2]), 0
    def initial_state(self, rng):
        return rng.integers(2, size=9)
    def propose(self, bits, rng):
        return rng.integers(9)
    def apply(self, bits, i):
        bits[i] ^= 1
    def energy(self, bits):
        self.calls += 1
        return SCALE * cube(float(bits @ self.weights)) + self.costs.table[bits[0]]

class Declared(Own):
    def identity(self):
        return self.weights

class Discounted(problems.TSP):
    def apply_discount(self):
        pass

class Biased(problems.Ising):
    def energy(self, spins):
        return super().energy(spins) + self.bias * spins[0]

def square(stage):
    return stage.end + stage.start * (1 - stage.progress) ** 2
"""
PLACES = [[n * n % 13 * 4, n * 7 % 11 * 9] for n in range(12)]
EDGES = [(n, (n + 1) % 7, (-1) ** n) for n in range(7)]


def things():
    exec(SOURCE, space := {"__name__": "script"})
    biased = space["Biased"].from_edges(EDGES)
    biased.bias = 2
    problems = {
        "own": space["Own"](),
        "declared": space["Declared"](),
        "discounted": space["Discounted"](PLACES),
        "biased": biased,
        "globe": TSP(PLACES, metric="great_circle"),
        "ising": Ising.from_edges(EDGES, fields=0.5),
    }
    return problems, {"square": space["square"]}


def solve(problem, file, **options):
    return anneal.solve(problem, steps=400, seed=7, stages=6, checkpoint=file, **options)


def compare(folder, runs):
    return anneal.compare(*things(), runs=runs, steps=40, seed=7, workers=1, output=folder)
