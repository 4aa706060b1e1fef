"""Generalised assignment: give each job to one agent at the least cost, and overload nobody."""

import numpy as np

import anneal
from anneal.spaces import Groups


@anneal.compiled
class JobAssignment(anneal.Problem):
    """`price` and `hours` have a row for each job, and a column for each agent."""

    def __init__(self, jobs, agents, price, hours, capacity):
        self.price, self.capacity = np.array(price), np.array(capacity)
        self.space = Groups(jobs, agents)
        self.workload = self.space.totals(hours)

    @anneal.cost(each="cell")
    def fees(self, agent, job):
        return self.price[job, agent]

    @anneal.constraint(each="workload")
    def overtime(self, hours, agent):
        return hours - self.capacity[agent]


RATES = {"Ada": 90, "Ben": 60, "Cleo": 45}
HOURS = {  # What the job would take each of them.
    "audit": [10, 16, 24],
    "budget": [6, 8, 14],
    "contract": [8, 15, 15],
    "forecast": [12, 14, 20],
    "inventory": [9, 10, 11],
    "payroll": [5, 6, 7],
    "tax return": [7, 13, 22],
    "tender": [14, 18, 21],
}
hours = np.array(list(HOURS.values()))
problem = JobAssignment(list(HOURS), list(RATES), hours * list(RATES.values()), hours, [40, 30, 30])

if __name__ == "__main__":
    result = anneal.solve(problem, steps=20_000, seed=1)
    print(result)
    for agent, jobs in result.solution.items():
        print(f"{agent}: {', '.join(jobs)}")
