"""Bin packing: cut pieces from as few bars as possible. A guide shows the search the way."""

import math

import anneal
from anneal.spaces import Groups


@anneal.compiled
class BinPacking(anneal.Problem):
    """`bins` is the most that may be used."""

    def __init__(self, sizes, capacity, bins):
        self.capacity = capacity
        self.space = Groups(len(sizes), bins)
        self.fills = self.space.totals(sizes)
        self.lower_bound = math.ceil(sum(sizes) / capacity)  # A run that gets there stops.

    @anneal.cost(each="fills")
    def bins_used(self, fill, number):
        return int(fill > 0)

    @anneal.cost(each="fills", guide=True)
    def unevenness(self, fill, number):
        """Few moves change the count of bins. This favours those that help to empty one."""
        return -(min(fill / self.capacity, 1.0) ** 2)

    @anneal.constraint(each="fills")
    def overflow(self, fill, number):
        return fill - self.capacity


LENGTHS = [310, 290, 275, 260, 245, 230, 220, 205, 190, 185, 170, 160, 150, 135, 120, 110, 95, 80]
LENGTHS += [330, 265, 215, 180, 145, 125, 70]
problem = BinPacking(LENGTHS, capacity=600, bins=12)

if __name__ == "__main__":
    result = anneal.solve(problem, steps=100_000, seed=1)
    print(result)
    for pieces in filter(None, result.solution):
        lengths = [LENGTHS[piece] for piece in pieces]
        print(f"{sum(lengths)} cm: {lengths}")
