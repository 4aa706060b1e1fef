"""What the guided moves among lists learn, and what they refuse."""

import itertools

import numpy as np
import pytest

import anneal
from anneal.spaces import Lists


class Vans(anneal.Problem):
    def __init__(self, fees):
        self.fees, self.space = fees, Lists(9, len(fees))

    @anneal.cost(each="list")
    def fee(self, stops, van):
        return self.fees[van] * len(stops) ** 2


@pytest.mark.parametrize(("fees", "is_traded"), [([2, 2, 2], False), ([1, 2, 3], True)])
def test_lists_trade_places_only_if_they_differ(fees, is_traded):
    result = anneal.solve(Vans(fees), "constant(100)", steps=8000, stages=1, seed=0)
    assert (result.trace.acceptance_by_move["trade lists"][0] > 0) == is_traded


class Misleading(anneal.Problem):
    """An item costs least behind the one before it, which `near` never names."""

    def __init__(self, n=12):
        self.space = Lists(n, 2, near=(np.arange(n)[:, None] + [5, 6, 7]) % n)

    @anneal.cost(each="list")
    def breaks(self, items, number):
        return sum(b != a + 1 for a, b in itertools.pairwise(items))


def test_items_that_are_not_near_still_come_together():
    assert all(anneal.solve(Misleading(), steps=20_000, seed=s).best_energy == 0 for s in range(2))
