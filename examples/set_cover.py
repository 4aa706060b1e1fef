"""Set cover: build the cheapest fire stations that leave no village out of reach."""

import numpy as np

import anneal
from anneal.spaces import Subset


@anneal.compiled
class SetCover(anneal.Problem):
    """`covers`, dense or sparse, has a row for each thing to cover and a column for each set."""

    def __init__(self, sets, price, covers):
        self.price = np.array(price)
        self.space = Subset(sets)
        self.coverage = self.space.totals(covers)

    @anneal.cost(each="cell")
    def outlay(self, chosen, number):
        return chosen * self.price[number]

    @anneal.constraint(each="coverage")
    def uncovered(self, times_covered, row):
        return 1 - times_covered


rng = np.random.default_rng(0)
villages = rng.uniform(0, 50, size=(60, 2))  # In kilometres. Each could have a station.
in_reach = np.linalg.norm(villages[:, None] - villages, axis=2) <= 12
names = [f"village {number}" for number in range(len(villages))]
problem = SetCover(names, rng.integers(200, 500, len(villages)), in_reach.astype(int))

if __name__ == "__main__":
    result = anneal.solve(problem, steps=100_000, seed=1)
    print(result)
    print(result.solution)
