import numpy as np
import pytest

import anneal
from problems import TSP


@pytest.mark.parametrize("ends", [{}, {"start": 7}, {"start": 7, "end": 107}, {"closed": False}])
def test_parcels_for_one_address_cost_nothing(ends):
    addresses = np.random.default_rng(0).random((100, 2))
    once = TSP(np.tile(addresses, (2, 1))[:108] if "end" in ends else addresses, **ends)
    parcels = TSP(np.tile(addresses, (10, 1)), **ends)
    first, second = (anneal.solve(problem, steps=20_000, seed=0) for problem in (once, parcels))
    assert second.best_energy == pytest.approx(first.best_energy, rel=2e-3)
    again = anneal.solve(parcels, steps=0, initial_state=second.best_state)
    assert again.best_energy == pytest.approx(second.best_energy)


def test_a_solution_with_integer_labels_is_a_start():
    problem = TSP.random(6, seed=0, labels=[3, 1, 5, 0, 2, 4])
    result = anneal.solve(problem, seed=0)
    again = anneal.solve(problem, steps=0, initial_state=result.solution)
    assert again.solution == result.solution
