"""A job shop: each job visits the machines in its own order. It draws a Gantt chart."""

import numpy as np
from matplotlib.figure import Figure

import anneal
from anneal.spaces import Permutation


@anneal.compiled
class JobShop(anneal.Problem):
    """`machine` and `duration` have a row for each job, and a column for each operation.

    An order names a job once for each of its operations. Each mention starts the job's next
    operation as early as it can, so every order is a schedule and no constraint is needed.
    """

    def __init__(self, jobs, machine, duration):
        self.machine, self.duration = np.array(machine), np.array(duration)
        self.machines = self.machine.max() + 1
        self.space = Permutation(jobs, repeats=self.machine.shape[1])

    def end_times(self, order):
        ends = np.zeros_like(self.duration)
        done = np.zeros(len(ends), np.int64)
        free = np.zeros(self.machines, ends.dtype)
        for job in order:
            operation = done[job]
            machine = self.machine[job, operation]
            ready = ends[job, operation - 1] if operation else 0
            free[machine] = max(ready, free[machine]) + self.duration[job, operation]
            ends[job, operation], done[job] = free[machine], operation + 1
        return ends

    @anneal.cost
    def makespan(self, order):
        return self.end_times(order)[:, -1].max()


MACHINES = SAW, LATHE, MILL, DRILL = range(4)
JOBS = {
    "axle": [(SAW, 10), (LATHE, 45), (MILL, 20), (DRILL, 15)],
    "bracket": [(SAW, 15), (MILL, 35), (DRILL, 30), (LATHE, 10)],
    "flange": [(LATHE, 30), (DRILL, 40), (SAW, 10), (MILL, 15)],
    "gear": [(SAW, 20), (LATHE, 25), (DRILL, 10), (MILL, 50)],
    "housing": [(MILL, 40), (DRILL, 25), (LATHE, 20), (SAW, 30)],
    "pulley": [(DRILL, 15), (SAW, 35), (LATHE, 35), (MILL, 10)],
}
machine, duration = np.transpose(list(JOBS.values()), (2, 0, 1))
problem = JobShop(list(JOBS), machine, duration)

if __name__ == "__main__":
    result = anneal.solve(problem, steps=50_000, seed=1)
    print(result)
    starts = problem.end_times(result.best_state) - duration
    ax = Figure(figsize=(9, 3), layout="constrained").subplots()
    for job, name in enumerate(JOBS):
        ax.barh(machine[job], duration[job], left=starts[job], edgecolor="white", label=name)
    ax.set_yticks(MACHINES, ["saw", "lathe", "mill", "drill"])
    ax.set_xlabel("minutes")
    ax.figure.legend(loc="outside right")
    ax.figure.savefig("job_shop.png")
