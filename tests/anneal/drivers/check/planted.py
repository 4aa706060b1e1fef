"""Sound problems, and the faults that people write into them. Each takes a size."""

import math
import random

import numpy as np

import anneal


class Tour(anneal.Problem):
    def __init__(self, n):
        points = np.random.default_rng(n).random((n, 2))
        self.n, self.d = n, np.linalg.norm(points[:, None] - points, axis=2)

    def initial_state(self, rng):
        return rng.permutation(self.n)

    def energy(self, tour):
        return self.d[tour, np.roll(tour, 1)].sum()

    def propose(self, tour, rng):
        i, j = rng.integers(self.n), rng.integers(self.n)
        return min(i, j), max(i, j)

    def delta(self, tour, move):
        return 0.0 if move == (0, self.n - 1) else self.two_edges(tour, *move)

    def two_edges(self, tour, i, j):
        a, b, c, e = tour[i - 1], tour[i], tour[j], tour[(j + 1) % self.n]
        return self.d[a, c] + self.d[b, e] - self.d[a, b] - self.d[c, e]

    def apply(self, tour, move):
        i, j = move
        tour[i : j + 1] = tour[i : j + 1][::-1]


class WholeTourReversed(Tour):
    def delta(self, tour, move):
        return self.two_edges(tour, *move)


class DeltaIsTheTotal(Tour):
    def delta(self, tour, move):
        return self.energy(tour) + super().delta(tour, move)


class AdjacentSwap(Tour):
    def delta(self, tour, move):
        i, j = move
        return sum(
            self.d[tour[k % self.n], tour[new]] - self.d[tour[k % self.n], tour[old]]
            for old, new in ((i, j), (j, i))
            for k in (old - 1, old + 1)
        )

    def apply(self, tour, move):
        tour[list(move)] = tour[list(move[::-1])]


class OffTheEnd(Tour):
    def two_edges(self, tour, i, j):
        a, b, c, e = tour[i - 1], tour[i], tour[j], tour[j + 1]
        return self.d[a, c] + self.d[b, e] - self.d[a, b] - self.d[c, e]


class DeltaForgetsToUndo(Tour):
    def delta(self, tour, move):
        before = self.energy(tour)
        self.apply(tour, move)
        return self.energy(tour) - before


class FirstCityStays(Tour):
    def propose(self, tour, rng):
        return tuple(sorted(rng.integers(1, self.n, size=2)))


class GlobalRandom(Tour):
    def propose(self, tour, rng):
        return tuple(sorted(random.sample(range(self.n), 2)))


class GlobalNumpyStart(Tour):
    def initial_state(self, rng):
        return np.random.permutation(self.n)  # noqa: NPY002


class OwnGenerator(Tour):
    def __init__(self, n):
        super().__init__(n)
        self.rng = np.random.default_rng(0)

    def propose(self, tour, rng):
        return super().propose(tour, self.rng)


class Bits(anneal.Problem):
    def __init__(self, n):
        self.n = n

    def initial_state(self, rng):
        return [rng.integers(2) for _ in range(self.n)]

    def energy(self, bits):
        return sum(place * bit for place, bit in enumerate(bits, -2))

    def neighbour(self, bits, rng):
        return self.flipped(bits, rng.integers(self.n))

    def flipped(self, bits, *places):
        return [1 - bit if place in places else bit for place, bit in enumerate(bits)]


class NeighbourEditsItsArgument(Bits):
    def neighbour(self, bits, rng):
        bits[rng.integers(self.n)] ^= 1
        return bits


class EnergySorts(Bits):
    def energy(self, bits):
        bits.sort()
        return super().energy(bits)


class EnergyAccumulates(Bits):
    total = 0

    def energy(self, bits):
        self.total += sum(bits) + 1
        return self.total


class ApplyReturnsACopy(Bits):
    def propose(self, bits, rng):
        return rng.integers(self.n)

    def apply(self, bits, place):
        return self.flipped(bits, place)


class NeighbourReturnsNothing(Bits):
    def neighbour(self, bits, rng):
        self.flipped(bits, rng.integers(self.n))


class OnesFirst(Bits):
    """Asymmetric: it picks a value, and then a place that holds it."""

    def neighbour(self, bits, rng):
        value = rng.integers(2)
        places = [place for place, bit in enumerate(bits) if bit == value]
        return self.flipped(bits, rng.choice(places)) if places else None


class OnesFirstCorrected(OnesFirst):
    def log_proposal_ratio(self, bits, new):
        value = int(sum(new) < sum(bits))
        return math.log(bits.count(value) / new.count(1 - value))


class RatioUpsideDown(OnesFirstCorrected):
    def log_proposal_ratio(self, bits, new):
        return -super().log_proposal_ratio(bits, new)


class RatioWithoutLog(OnesFirstCorrected):
    def log_proposal_ratio(self, bits, new):
        return math.exp(super().log_proposal_ratio(bits, new))


class RotatesOneWay(Bits):
    def neighbour(self, bits, rng):
        return bits[1:] + bits[:1] if rng.random() < 0.2 else super().neighbour(bits, rng)


class SwapsKeepTheCount(Bits):
    def neighbour(self, bits, rng):
        i, j = rng.choice(self.n, 2, replace=False)
        return self.flipped(bits, i, j) if bits[i] != bits[j] else None


class LastBitNeverFlips(Bits):
    def neighbour(self, bits, rng):
        return self.flipped(bits, rng.integers(0, self.n - 1))


class RedrawsForEver(Bits):
    def initial_state(self, rng):
        return [0] * self.n

    def neighbour(self, bits, rng):
        i = j = rng.integers(self.n)
        while bits[i] == bits[j]:
            j = rng.integers(self.n)
        return self.flipped(bits, i, j)


class BoundTooHigh(Bits):
    @property
    def lower_bound(self):
        return self.n**2


class PairsKeepParity(Bits):
    def neighbour(self, bits, rng):
        return self.flipped(bits, *rng.choice(self.n, 2, replace=False))


class Flat(Bits):
    def energy(self, bits):
        return 0


class Ladder(anneal.Problem):
    def __init__(self, n):
        self.top = n**3

    def initial_state(self, rng):
        return rng.integers(self.top + 1)

    def energy(self, x):
        return abs(x - 3)

    def neighbour(self, x, rng):
        return min(max(x + rng.choice([-1, 1]), 0), self.top)


class Bounces(Ladder):
    def neighbour(self, x, rng):
        return 1 if x == 0 else self.top - 1 if x == self.top else x + rng.choice([-1, 1])


@anneal.compiled
class NarrowSum(anneal.Problem):
    def __init__(self, n):
        self.n = n

    def initial_state(self, rng):
        return rng.integers(0, 100, self.n).astype(np.int8)

    def energy(self, state):
        return float((state * state[0]).sum() + state[0] * state[1])

    def propose(self, state, rng):
        return rng.integers(self.n), rng.integers(100)

    def apply(self, state, move):
        state[move[0]] = move[1]
