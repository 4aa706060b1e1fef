"""Race SciPy's `dual_annealing` on a cluster of 13 atoms, with the same function and time."""

import contextlib
import time

import numba
import numpy as np
import scipy
from scipy.optimize import dual_annealing

import anneal
from anneal.bench import Solver
from anneal.spaces import Box

ATOMS, LOWEST_ENERGY = 13, -44.32680142
BOUNDS = [(-1.5, 1.5)] * (3 * ATOMS)


def lennard_jones(x):
    total = 0.0
    for i in range(0, len(x), 3):
        for j in range(0, i, 3):
            squared = (x[i] - x[j]) ** 2 + (x[i + 1] - x[j + 1]) ** 2 + (x[i + 2] - x[j + 2]) ** 2
            attraction = 1 / max(squared, 1e-6) ** 3
            total += 4 * attraction * (attraction - 1)
    return total


@anneal.compiled
class Cluster(anneal.Problem):
    def __init__(self):
        self.space = Box(*np.transpose(BOUNDS))

    @anneal.cost
    def potential(self, x):
        return lennard_jones(x)


# SciPy gets machine code too, so that it is the searches that are compared.
fast_energy = numba.njit(lennard_jones)


def scipy_solver(problem, budget, seed):
    """SciPy has no time limit, so its function stops it, and keeps the best point meanwhile."""
    fast_energy(np.zeros(3))
    deadline, best = time.perf_counter() + budget.amount, [np.inf, None]

    def energy(x):
        if (value := fast_energy(x)) < best[0]:
            best[:] = value, x.copy()
        if time.perf_counter() > deadline:
            raise TimeoutError
        return value

    with contextlib.suppress(TimeoutError):
        dual_annealing(energy, BOUNDS, maxiter=10**9, rng=seed)
    return best[1]


if __name__ == "__main__":
    comparison = anneal.compare(
        Cluster(),
        {"anneal": {}, "SciPy": Solver(scipy_solver, scipy.__version__)},
        runs=10,
        time_limit=0.1,
        best_known=LOWEST_ENERGY,
        tolerance=1e-3,
        workers=1,
    )
    print(comparison)
