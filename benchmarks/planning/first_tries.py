"""Problems with their own moves and energy, each in its first natural version.

They are left untuned on purpose: moves are blind, and penalties are big round numbers.
"""

import math
from typing import NamedTuple

import numpy as np

import anneal
from anneal.spaces import Box


class Ordering(anneal.Problem):
    """The moves on a sequence of length `n`. Each takes two places."""

    def propose_swap(self, order, rng):
        return rng.integers(self.n), rng.integers(self.n)

    propose_shift = propose_reverse = propose_swap

    def apply_swap(self, order, move):
        i, j = move
        order[i], order[j] = order[j], order[i]

    def apply_shift(self, order, move):
        i, j = move
        item, way = order[i], 1 if i < j else -1
        for k in range(i, j, way):
            order[k] = order[k + way]
        order[j] = item

    def apply_reverse(self, order, move):
        reverse(order, min(move), max(move))


def reverse(order, i, j):
    while i < j:
        order[i], order[j] = order[j], order[i]
        i, j = i + 1, j - 1


@anneal.compiled
class GiantTour(Ordering):
    """All routes in one sequence, in which each 0 is a return to the depot."""

    move_weights = {"swap": 1, "shift": 1, "reverse": 1}  # noqa: RUF012
    PENALTY = 1000

    def __init__(self, distance, demand, capacity, vans):
        self.distance, self.demand, self.capacity = distance, demand, capacity
        self.stops = np.r_[np.arange(1, len(demand)), np.zeros(vans - 1, np.int64)]
        self.n = len(self.stops)

    def initial_state(self, rng):
        return rng.permutation(self.stops)

    def length_and_overload(self, tour):
        length = overload = load = at = 0
        for stop in tour:
            length, load, at = length + self.distance[at, stop], load + self.demand[stop], stop
            if stop == 0:
                overload, load = overload + max(load - self.capacity, 0), 0
        return length + self.distance[at, 0], overload + max(load - self.capacity, 0)

    def energy(self, tour):
        length, overload = self.length_and_overload(tour)
        return length + self.PENALTY * overload

    def is_feasible(self, tour):
        return self.length_and_overload(tour)[1] == 0

    def decode(self, tour):
        return [(part[part > 0] - 1).tolist() for part in np.split(tour, np.flatnonzero(tour == 0))]


@anneal.compiled
class OperationOrder(Ordering):
    """A job shop. Each mention of a job starts its next operation as early as it can."""

    move_weights = {"swap": 1, "shift": 1}  # noqa: RUF012

    def __init__(self, machine, duration):
        self.machine, self.duration, self.n = machine, duration, machine.size
        self.jobs, self.machines = machine.shape

    def initial_state(self, rng):
        return rng.permutation(np.repeat(np.arange(self.jobs), self.machines))

    def energy(self, order):
        done, ready = np.zeros(self.jobs, np.int64), np.zeros(self.jobs, np.int64)
        free = np.zeros(self.machines, np.int64)
        for job in order:
            machine = self.machine[job, done[job]]
            end = max(ready[job], free[machine]) + self.duration[job, done[job]]
            ready[job], free[machine], done[job] = end, end, done[job] + 1
        return ready.max()


@anneal.compiled
class TwoOptTour(anneal.Problem):
    def __init__(self, distance):
        self.distance, self.n = distance, len(distance)

    def initial_state(self, rng):
        return rng.permutation(self.n)

    def energy(self, tour):
        length = 0
        for i in range(self.n):
            length += self.distance[tour[i - 1], tour[i]]
        return length

    def propose(self, tour, rng):
        i, j = rng.integers(1, self.n), rng.integers(1, self.n)
        return min(i, j), max(i, j)

    def delta(self, tour, move):
        i, j = move
        d, a, b, c, e = self.distance, tour[i - 1], tour[i], tour[j], tour[(j + 1) % self.n]
        return d[a, c] + d[b, e] - d[a, b] - d[c, e]

    def apply(self, tour, move):
        reverse(tour, move[0], move[1])


class Cover(NamedTuple):
    chosen: np.ndarray
    times_covered: np.ndarray


@anneal.compiled
class PenalisedCover(anneal.Problem):
    """`covers` has a 1 where a column, its first index, covers a row."""

    PENALTY = 100

    def __init__(self, cost, covers):
        self.cost, self.covers, self.sweep_size = cost, covers, len(cost)
        self.rows, self.starts = np.nonzero(covers)[1].copy(), np.cumsum([0, *covers.sum(axis=1)])

    def initial_state(self, rng):
        chosen = rng.integers(2, size=len(self.cost))
        return Cover(chosen, chosen @ self.covers)

    def energy(self, cover):
        return (self.cost * cover.chosen).sum() + self.PENALTY * (cover.times_covered == 0).sum()

    def is_feasible(self, cover):
        return cover.times_covered.min() > 0

    def propose(self, cover, rng):
        return rng.integers(len(self.cost))

    def delta(self, cover, column):
        change = self.cost[column]
        for k in range(self.starts[column], self.starts[column + 1]):
            if cover.times_covered[self.rows[k]] == cover.chosen[column]:
                change -= self.PENALTY
        return -change if cover.chosen[column] else change

    def apply(self, cover, column):
        change = 1 - 2 * cover.chosen[column]
        cover.chosen[column] += change
        for k in range(self.starts[column], self.starts[column + 1]):
            cover.times_covered[self.rows[k]] += change

    def decode(self, cover):
        return np.flatnonzero(cover.chosen).tolist()


class Workloads(NamedTuple):
    agent: np.ndarray
    load: np.ndarray


@anneal.compiled
class PenalisedAssignment(anneal.Problem):
    """`cost` and `use` have a row for each agent."""

    move_weights = {"give": 1, "swap": 1}  # noqa: RUF012
    PENALTY = 100

    def __init__(self, cost, use, capacity):
        self.cost, self.use, self.capacity = cost, use, capacity
        self.agents, self.jobs = cost.shape
        self.sweep_size = self.jobs

    def initial_state(self, rng):
        agent = rng.integers(self.agents, size=self.jobs)
        load = [self.use[a, agent == a].sum() for a in range(self.agents)]
        return Workloads(agent, np.array(load))

    def energy(self, plan):
        total = self.PENALTY * np.maximum(plan.load - self.capacity, 0).sum()
        for job in range(self.jobs):
            total += self.cost[plan.agent[job], job]
        return total

    def is_feasible(self, plan):
        return (plan.load <= self.capacity).all()

    def penalty_for_adding(self, plan, agent, use):
        excess = plan.load[agent] - self.capacity[agent]
        return self.PENALTY * (max(excess + use, 0) - max(excess, 0))

    def propose_give(self, plan, rng):
        job, agent = rng.integers(self.jobs), rng.integers(self.agents)
        return None if agent == plan.agent[job] else (job, agent)

    def delta_give(self, plan, move):
        job, new = move
        old = plan.agent[job]
        change = self.cost[new, job] - self.cost[old, job]
        change += self.penalty_for_adding(plan, old, -self.use[old, job])
        return change + self.penalty_for_adding(plan, new, self.use[new, job])

    def apply_give(self, plan, move):
        job, new = move
        plan.load[plan.agent[job]] -= self.use[plan.agent[job], job]
        plan.load[new] += self.use[new, job]
        plan.agent[job] = new

    def propose_swap(self, plan, rng):
        i, j = rng.integers(self.jobs), rng.integers(self.jobs)
        return None if plan.agent[i] == plan.agent[j] else (i, j)

    def delta_swap(self, plan, move):
        i, j = move
        a, b = plan.agent[i], plan.agent[j]
        change = self.cost[a, j] + self.cost[b, i] - self.cost[a, i] - self.cost[b, j]
        change += self.penalty_for_adding(plan, a, self.use[a, j] - self.use[a, i])
        return change + self.penalty_for_adding(plan, b, self.use[b, i] - self.use[b, j])

    def apply_swap(self, plan, move):
        i, j = move
        a, b = plan.agent[i], plan.agent[j]
        self.apply_give(plan, (i, b))
        self.apply_give(plan, (j, a))

    def decode(self, plan):
        return [np.flatnonzero(plan.agent == agent).tolist() for agent in range(self.agents)]


@anneal.compiled
class Knapsack(anneal.Problem):
    def __init__(self, value, weight, capacity):
        self.value, self.weight, self.capacity = value, weight, capacity

    def initial_state(self, rng):
        return np.zeros(len(self.value), np.int64)

    def energy(self, packed):
        if (self.weight * packed).sum() > self.capacity:
            return math.inf
        return -float((self.value * packed).sum())

    def propose(self, packed, rng):
        return rng.integers(len(packed))

    def apply(self, packed, item):
        packed[item] = 1 - packed[item]


@anneal.compiled
class Atoms(anneal.Problem):
    """Lennard-Jones atoms in a cube. One at a time takes a normal step."""

    def __init__(self, n, side):
        self.n, self.side, self.width = n, side, 0.15

    def initial_state(self, rng):
        return rng.uniform(0, self.side, size=(self.n, 3))

    def energy_at(self, atoms, i, x, y, z):
        total = 0.0
        for j in range(self.n):
            if j != i:
                square = (atoms[j, 0] - x) ** 2 + (atoms[j, 1] - y) ** 2 + (atoms[j, 2] - z) ** 2
                attraction = 1 / square**3
                total += 4 * attraction * (attraction - 1)
        return total

    def energy_of(self, atoms, i):
        return self.energy_at(atoms, i, atoms[i, 0], atoms[i, 1], atoms[i, 2])

    def energy(self, atoms):
        total = 0.0
        for i in range(self.n):
            total += self.energy_of(atoms, i)
        return total / 2

    def propose(self, atoms, rng):
        i = rng.integers(self.n)
        x = rng.normal(atoms[i, 0], self.width)
        y = rng.normal(atoms[i, 1], self.width)
        z = rng.normal(atoms[i, 2], self.width)
        return (i, x, y, z) if min(x, y, z) >= 0 and max(x, y, z) <= self.side else None

    def delta(self, atoms, move):
        i, x, y, z = move
        return self.energy_at(atoms, i, x, y, z) - self.energy_of(atoms, i)

    def apply(self, atoms, move):
        i, x, y, z = move
        atoms[i, 0], atoms[i, 1], atoms[i, 2] = x, y, z


@anneal.compiled
class TunedAtoms(Atoms):
    def tune(self, temperature, acceptance):
        self.width *= math.exp(acceptance - 0.3)


@anneal.compiled
class Rastrigin(anneal.Problem):
    """Rastrigin's function plus 10, so that a gap in per cent is defined."""

    def __init__(self, n):
        self.n, self.width = n, 1.0

    def initial_state(self, rng):
        return rng.uniform(-5.12, 5.12, size=self.n)

    def energy(self, point):
        return 10 + (point**2 + 10 - 10 * np.cos(2 * np.pi * point)).sum()

    def propose(self, point, rng):
        i = rng.integers(self.n)
        x = rng.normal(point[i], self.width)
        return (i, x) if abs(x) <= 5.12 else None

    def apply(self, point, move):
        point[move[0]] = move[1]

    def tune(self, temperature, acceptance):
        self.width *= math.exp(acceptance - 0.3)


@anneal.compiled
class SignedCut(anneal.Problem):
    """The largest cut of a graph, whose rows are as in a CSR matrix."""

    def __init__(self, starts, others, weights):
        self.starts, self.others, self.weights = starts, others, weights

    def initial_state(self, rng):
        return 2 * rng.integers(2, size=len(self.starts) - 1) - 1

    def energy(self, side):
        cut = 0
        for node in range(len(side)):
            for k in range(self.starts[node], self.starts[node + 1]):
                cut += self.weights[k] * (side[node] > side[self.others[k]])
        return -cut

    def propose(self, side, rng):
        return rng.integers(len(side))

    def delta(self, side, node):
        pull = 0
        for k in range(self.starts[node], self.starts[node + 1]):
            pull += self.weights[k] * side[self.others[k]]
        return -side[node] * pull

    def apply(self, side, node):
        side[node] = -side[node]


@anneal.compiled
class AtomsInABox(anneal.Problem):
    """The same atoms, with a space in place of moves."""

    def __init__(self, n, side):
        self.n, self.space = n, Box(np.zeros(3 * n), np.full(3 * n, side))

    def energy(self, point):
        total = 0.0
        for i in range(0, len(point), 3):
            for j in range(0, i, 3):
                square = 1e-12  # Two atoms may meet in a corner.
                for axis in range(3):
                    square += (point[i + axis] - point[j + axis]) ** 2
                total += 4 * (1 / square**6 - 1 / square**3)
        return total

    def decode(self, point):
        return point.reshape(self.n, 3)
