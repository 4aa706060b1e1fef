import numpy as np
import pytest

import anneal
from problems import QUBO, Ising, MaxCut

N = 14
BITS = (np.arange(2**N)[:, None] >> np.arange(N) & 1).astype(np.int8)


def with_one_weight(kind, huge, seed):
    rng = np.random.default_rng(seed)
    pairs, singles = np.triu(rng.normal(size=(N, N)), 1), rng.normal(size=N)
    if kind == "field":
        singles[3] = huge
        return Ising(pairs, singles, constant=huge)
    pairs[2, 7] = -huge if kind == "uncut" else huge
    if kind == "bond":
        return Ising(pairs, singles)
    return MaxCut(pairs) if kind == "uncut" else QUBO(pairs + np.diag(singles))


def lowest(model):
    return min(map(model.energy, BITS * (1 - model.low) + model.low))


@pytest.mark.parametrize("kind", ["field", "bond", "uncut", "penalty"])
@pytest.mark.parametrize("huge", [1e18, 1e100])
def test_one_huge_weight_does_not_blur_the_rest(kind, huge):
    for seed in range(4):
        model, modest = (with_one_weight(kind, weight, seed) for weight in (huge, 1000))
        result = anneal.solve(model, seed=seed, steps=200_000)
        assert modest.energy(result.best_state) == pytest.approx(lowest(modest), abs=1e-4)
        assert result.best_energy == model.energy(result.best_state)


@pytest.mark.parametrize("kind", ["field", "bond"])
def test_a_target_is_a_true_energy(kind):
    model = with_one_weight(kind, 1e12, 0)
    result = anneal.solve(model, seed=0, target=lowest(model))
    assert (result.stop_reason, result.best_energy) == ("target", lowest(model))
