"""A problem of your own in the Ising lab: Potts models, with two kinds of transition."""

import math

import numpy as np
from matplotlib.figure import Figure

import anneal
from problems.ising import lab
from problems.ising.lab.plot import plot_distribution, plot_observable


@anneal.compiled
class Potts(anneal.Problem):
    """Each site has one of q colours, and each bond between equal colours has energy −1."""

    def __init__(self, size, q=3):
        self.neighbours, self.q = lab.Lattice("square", size).neighbours, q

    def initial_state(self, rng):
        return rng.integers(0, self.q, len(self.neighbours))

    def matches(self, state, site, colour):
        count = 0
        for other in self.neighbours[site]:
            count += state[other] == colour
        return count

    def energy(self, state):
        return -sum([self.matches(state, site, state[site]) for site in range(len(state))]) / 2

    def propose(self, state, rng):
        site = rng.integers(len(state))
        return site, (state[site] + rng.integers(1, self.q)) % self.q

    def delta(self, state, move):
        site, colour = move
        return self.matches(state, site, state[site]) - self.matches(state, site, colour)

    def apply(self, state, move):
        site, colour = move
        state[site] = colour

    def order_parameter(self, state):
        """1 if one colour has every site, and 0 if all have equal shares."""
        counts = np.bincount(state, minlength=self.q)
        excess = self.q * (counts * counts).sum() / len(state) ** 2 - 1
        return math.sqrt(max(excess, 0) / (self.q - 1))


if __name__ == "__main__":
    scan = lab.scan(Potts, sizes=[4, 6, 12], temperatures=[0.95, 1.0, 1.06], sweeps=40_000, seed=0)
    print(scan)
    print(f"Exact: Tc = 1 / ln(1 + √3) = {1 / math.log(1 + math.sqrt(3)):.5f}")

    # With ten colours, the transition is of first order: ten ordered phases meet a disordered one.
    ten = lab.scan(
        lambda size: Potts(size, q=10),
        sizes=[8],
        temperatures=[0.70, 0.72, 0.74],
        sweeps=50_000,
        seed=0,
    )
    print(ten.notes[0])
    print(f"Tc = {ten.equal_weight_temperature(8, ratio=10)}")
    print(f"Exact: Tc = 1 / ln(1 + √10) = {1 / math.log(1 + math.sqrt(10)):.5f}")

    figure = Figure((10, 4), layout="constrained")
    plot_observable(scan, "binder", figure.add_subplot(121, title="Three colours"))
    plot_distribution(ten, "energy", figure.add_subplot(122, title="Ten colours"))
    figure.savefig("potts.png")
