"""Problems that are quick in plain Python, one for each part of a run that `"auto"` must keep."""

import math

import numpy as np

import anneal
from anneal.native import stopwatch
from tests.ruled import Errands
from tests.toys import course


class Glass(anneal.Problem):
    """Spins on a ring, with whole couplings at four distances. Short coolings end far apart."""

    def __init__(self, n=40, unit=1, constant=0):
        couplings = np.random.default_rng(0).integers(-50, 51, (n, 4)).tolist()
        self.constant, self.bonds = constant, [[] for _ in range(n)]
        for i, row in enumerate(couplings):
            for distance, coupling in zip((1, 3, 7, 11), row, strict=True):
                self.bonds[i].append(((i + distance) % n, unit * coupling))
                self.bonds[(i + distance) % n].append((i, unit * coupling))

    def initial_state(self, rng):
        return [2 * rng.integers(2) - 1 for _ in self.bonds]

    def energy(self, spins):
        return self.constant - sum(Glass.delta(self, spins, i) for i in range(len(spins))) / 4

    def propose(self, spins, rng):
        return rng.integers(len(spins))

    def delta(self, spins, i):
        return -2 * spins[i] * sum([coupling * spins[j] for j, coupling in self.bonds[i]])

    def apply(self, spins, i):
        spins[i] = -spins[i]


class Kinds(anneal.Problem):
    """The same, with a second kind of move, which does nothing and has most of the weight."""

    __init__, initial_state, energy = Glass.__init__, Glass.initial_state, Glass.energy
    propose_flip, delta_flip, apply_flip = Glass.propose, Glass.delta, Glass.apply
    move_weights = {"flip": 1, "idle": 99}

    def propose_idle(self, spins, rng):
        return 0

    def delta_idle(self, spins, move):
        return 0

    def apply_idle(self, spins, move):
        pass


class Timed(Glass):
    """Each step takes so many seconds on a clock of its own."""

    def __init__(self, monkeypatch, seconds, n=12):
        super().__init__(n)
        self.now, self.seconds = 0.0, seconds
        monkeypatch.setattr(stopwatch, "time", self)

    def perf_counter(self):
        return self.now

    def propose(self, spins, rng):
        self.now += self.seconds
        return super().propose(spins, rng)


class Bowl(anneal.Problem):
    """A smooth function, which is 1 at its minimum (1, -2). Its moves follow `tune`."""

    width = 1.0

    def initial_state(self, rng):
        return 5 * rng.normal(), 5 * rng.normal()

    def neighbour(self, point, rng):
        return point[0] + self.width * rng.normal(), point[1] + self.width * rng.normal()

    def energy(self, point):
        return math.hypot(1, point[0] - 1) + 2 * (point[1] + 2) ** 2

    def tune(self, temperature, acceptance):
        assert 0 < temperature < math.inf and 0 <= acceptance <= 1
        self.width = min(math.sqrt(temperature), 10)


class AdaptiveBowl(Bowl):
    """Its width depends on every call to `tune` so far."""

    def tune(self, temperature, acceptance):
        self.width *= math.exp(2 * (acceptance - 0.4))


TOYS = {"plain": Glass, "tuned": AdaptiveBowl, "kinds": Kinds, "rules": Errands}


def whole(result):
    """All that two runs of `"auto"` must have in common, if they are the same."""
    return course(result), list(result.coolings), result.algorithms, result.notes
