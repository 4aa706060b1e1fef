"""A flow shop: all jobs pass through the same machines in turn. Which order finishes soonest?"""

import numpy as np

import anneal
from anneal.spaces import Permutation


@anneal.compiled
class FlowShop(anneal.Problem):
    """`duration` has a row for each job, and a column for each machine."""

    def __init__(self, jobs, duration):
        self.duration = np.array(duration)
        self.space = Permutation(jobs)

    @anneal.cost
    def makespan(self, order):
        free = np.zeros(self.duration.shape[1], self.duration.dtype)
        for job in order:
            clock = 0
            for machine in range(len(free)):
                clock = max(clock, free[machine]) + self.duration[job, machine]
                free[machine] = clock
        return free[-1]


MINUTES = {  # To print, fold, bind and pack.
    "atlas": [50, 20, 45, 15],
    "brochure": [15, 30, 5, 10],
    "calendar": [25, 5, 35, 20],
    "catalogue": [60, 40, 30, 25],
    "diary": [10, 25, 55, 15],
    "manual": [35, 35, 20, 5],
    "novel": [30, 45, 40, 30],
    "poster": [20, 5, 5, 35],
}
problem = FlowShop(list(MINUTES), list(MINUTES.values()))

if __name__ == "__main__":
    result = anneal.solve(problem, steps=20_000, seed=1)
    print(result)
    print(result.solution)
