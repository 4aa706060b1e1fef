"""Small problems in plain Python whose answers are known."""

import numpy as np

import anneal


class Parabola(anneal.Problem):
    """x² on the integers from -10 to 10."""

    def __init__(self, start=10):
        self.start = start

    def initial_state(self, rng):
        return self.start

    def neighbour(self, x, rng):
        y = x + rng.choice((-1, 1))
        return y if abs(y) <= 10 else None

    def energy(self, x):
        return x * x


class Bits(anneal.Problem):
    """The weight of the bits that are set, in the in-place form."""

    def __init__(self, weights=(1,) * 10, constant=0):
        self.weights, self.constant = np.array(weights), constant

    def initial_state(self, rng):
        return rng.integers(2, size=len(self.weights))

    def energy(self, bits):
        return self.constant + (self.weights * bits).sum()

    def propose(self, bits, rng):
        return rng.integers(len(bits))

    def delta(self, bits, i):
        return self.weights[i] * (1 - 2 * bits[i])

    def apply(self, bits, i):
        bits[i] ^= 1


class Rugged(anneal.Problem):
    """A list of bits with random couplings, which short runs end on in many different ways."""

    def __init__(self, n=24, seed=0):
        self.couplings = np.triu(np.random.default_rng(seed).normal(size=(n, n)), 1)

    def initial_state(self, rng):
        return rng.choice((-1, 1), size=len(self.couplings)).tolist()

    def neighbour(self, spins, rng):
        i = rng.integers(len(spins))
        return [*spins[:i], -spins[i], *spins[i + 1 :]]

    def energy(self, spins):
        return float(spins @ self.couplings @ spins)


def course(result):
    """All of a result that a seed and a number of steps must fix."""
    trace = result.trace
    return anneal.states.freeze(
        (result.best_state, result.best_energy, result.final_states, result.steps)
        + (trace.temperature, trace.energy, trace.spread, trace.best, trace.acceptance)
    )
