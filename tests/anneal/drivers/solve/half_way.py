"""The runs behind tests/stored/half-way-1. Their code and data must stay as they are.

Commit 8807550 made each with the seed 7 and, unless it says otherwise, 20 stages. A callback
stopped it at half of its steps, unless its name begins with "finished". results.json has what
those calls returned. half-way-2 has two of these runs in format 2, and a `sample` of `Glass`.
"""

import math

import numpy as np

import anneal
from anneal.kernels import Kernel
from problems import QUBO, TSP, Coloring, Ising
from problems.ising.lab import LatticeIsing


def noise(*shape):
    """Whole numbers from -9 to 9, the same on every machine."""
    return (np.arange(math.prod(shape)) ** 3 % 1009 % 19 - 9).reshape(shape)


class Glass(anneal.Problem):
    def __init__(self):
        self.couplings = np.triu(noise(40, 40), 1)

    def identity(self):
        return (self.couplings,)

    def initial_state(self, rng):
        return rng.choice((-1, 1), size=40)

    def neighbour(self, spins, rng):
        flipped = spins.copy()
        flipped[rng.integers(40)] *= -1
        return flipped

    def energy(self, spins):
        return int(spins @ self.couplings @ spins)


class Descent(Kernel):
    """A kernel of a third party, written for the first release."""

    boltzmann = compiled = False
    saved = ("states", "made")

    def __init__(self, problem, streams, starts=None):
        super().__init__(problem, streams)
        self.states, self.made = np.array(self.starting_states(starts)), np.zeros(len(streams), int)
        self.energies[:] = self.best_energies[:] = list(map(problem.energy, self.states))

    def end_points(self):
        return 2.0, 1.0

    def advance_block(self, block, temperatures, steps, stop_at):
        r = block.start
        for step in range(self.made[r], self.made[r] + steps):
            self.states[r, step % 40] *= -1
            if (energy := self.problem.energy(self.states[r])) < self.energies[r]:
                self.energies[r] = self.best_energies[r] = energy
            else:
                self.states[r, step % 40] *= -1
        self.made[r] += steps
        return steps

    def state(self, replica):
        return self.states[replica].copy()

    best_state = state

    def copy_replicas(self, sources):
        self.states[:], self.energies[:] = self.states[sources], self.energies[sources]


class Descended(Glass):
    def tuned_kernels(self):
        return {"descent": Descent}


def graph():
    return np.triu(noise(40, 40) > 0, 1)


def places(count):
    return (np.arange(2 * count) ** 3 % 1009).reshape(count, 2)


#: By name, the problem and the options of `solve`.
RUNS = {
    "own": (Glass, {"steps": 3000, "replicas": 2}),
    "refined": (Glass, {"steps": 3000, "refine": True, "initial_state": np.ones(40, int)}),
    "adaptive": (Glass, {"steps": 3000, "schedule": "huang"}),
    "tempering": (Glass, {"steps": 6000, "method": "tempering", "replicas": 3}),
    "third-party": (Descended, {"steps": 120, "kernel": "descent", "replicas": 2}),
    "tour": (lambda: TSP(places(40), metric="EUC_2D"), {"steps": 500, "stages": 10}),
    "path-with-twins": (
        lambda: TSP(np.tile(places(25), (2, 1)), metric="CEIL_2D", start=3, end=9),
        {"steps": 400, "stages": 10, "replicas": 2},
    ),
    "colouring": (lambda: Coloring(graph(), 5), {"steps": 40_000}),
    "focused": (lambda: Coloring(graph(), 5), {"steps": 4000, "kernel": "focused", "replicas": 2}),
    "qubo": (lambda: QUBO(noise(30, 30)), {"steps": 60_000, "replicas": 66}),
    "heat-bath": (lambda: Ising(np.triu(noise(30, 30), 1)), {"steps": 9000, "kernel": "heat-bath"}),
    "lattice": (lambda: LatticeIsing("square", 6, field=0.5), {"steps": 2000, "replicas": 2}),
    "finished-tempering": (Glass, {"steps": 3000, "method": "tempering", "replicas": 3}),
    "finished-at-target": (
        lambda: QUBO(noise(30, 30)),
        {"steps": 200_000, "replicas": 66, "target": -200},
    ),
    "finished-tour": (lambda: TSP(places(40), metric="EUC_2D"), {"steps": 300, "stages": 10}),
}


def facts(result):
    return {
        "best_state": result.best_state.tolist(),
        "best_energy": float(result.best_energy),
        "final_states": [state.tolist() for state in result.final_states],
        "steps": result.steps,
        "stop_reason": result.stop_reason,
        "temperatures": result.trace.temperature.tolist(),
        "energies": result.trace.energy.tolist(),
        "tempering": str(result.tempering),
    }
