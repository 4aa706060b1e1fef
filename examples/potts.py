"""A problem of your own in the Ising lab: the critical point of the three-state Potts model."""

import math

import numpy as np
from matplotlib.figure import Figure

import anneal
from problems.ising import lab
from problems.ising.lab.plot import plot_observable


@anneal.compiled
class Potts(anneal.Problem):
    """Each site has one of three colours, and each bond between equal colours has energy −1."""

    def __init__(self, size):
        self.neighbours = lab.Lattice("square", size).neighbours

    def initial_state(self, rng):
        return rng.integers(0, 3, len(self.neighbours))

    def matches(self, state, site, colour):
        count = 0
        for other in self.neighbours[site]:
            count += state[other] == colour
        return count

    def energy(self, state):
        return -sum([self.matches(state, site, state[site]) for site in range(len(state))]) / 2

    def propose(self, state, rng):
        site = rng.integers(len(state))
        return site, (state[site] + rng.integers(1, 3)) % 3

    def delta(self, state, move):
        site, colour = move
        return self.matches(state, site, state[site]) - self.matches(state, site, colour)

    def apply(self, state, move):
        site, colour = move
        state[site] = colour

    def order_parameter(self, state):
        """1 if one colour has every site, and 0 if the three have equal shares."""
        counts = np.bincount(state, minlength=3)
        return math.sqrt(max(1.5 * (counts @ counts) / len(state) ** 2 - 0.5, 0))


if __name__ == "__main__":
    scan = lab.scan(Potts, sizes=[4, 6, 12], temperatures=[0.95, 1.0, 1.06], sweeps=40_000, seed=0)
    print(scan)
    print(f"Exact: Tc = 1 / ln(1 + √3) = {1 / math.log(1 + math.sqrt(3)):.5f}")
    figure = Figure(layout="constrained")
    plot_observable(scan, "binder", figure.add_subplot(title="Three-state Potts model"))
    figure.savefig("potts.png")
