"""The chain under fixed weights, derived exactly from the loop's own code."""

import math

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csgraph

from anneal.contract import Description
from anneal.drivers.density.binning import Binning, Extent
from anneal.drivers.exact import explore, outcomes
from anneal.kernels import acceptance
from anneal.kernels.loop import ceilings_of
from anneal.kernels.weighted import InterpretedWeightedWalker, turns_of
from anneal.multicanonical import PLACE, bin_of
from anneal.states import copy_state
from problems import Ising
from tests.small_problems import CASES, Dials, Slope

BETA = 0.3


def chain_of(problem, low=-math.inf, high=math.inf):
    """Return the matrix of one step for each turn, and the distribution that they should keep."""
    found, description = (
        explore(problem, [0] if type(problem) is Slope else None),
        Description(problem),
    )
    kept = np.flatnonzero((low <= found.energies) & (found.energies <= high))
    kept = kept[np.isfinite(found.energies[kept])]
    energies, walker = found.energies[kept], InterpretedWeightedWalker(description)
    edges = np.linspace(energies.min(), energies.max(), 6)[1:-1] + 0.01
    binning = Binning.of_intervals(Extent(low, high), edges)
    log_weights = np.random.default_rng(0).normal(size=len(binning))
    turns, ceilings = turns_of(description), ceilings_of(walker.shares)

    def step(source, place, rng):
        table = binning.table(log_weights)._replace(beta=BETA)
        table.counts[PLACE] = place
        state, energy = copy_state(found.states[source]), float(found.energies[source])
        state, *_ = walker._loops[False](problem, state, energy, 0, table, ceilings, turns, rng, 1)
        return found.index(state)

    matrices = np.zeros((turns or 1, len(found), len(found)))
    for place, matrix in enumerate(matrices):
        for source in kept:
            for target, chance in outcomes(lambda rng, a=(source, place): step(*a, rng)).items():
                matrix[source, target] = chance
    weights = np.exp(log_weights[binning.of(energies)] - BETA * energies)
    return matrices[:, kept][:, :, kept], weights / weights.sum()


def faults(matrices, target):
    whole = np.linalg.multi_dot([np.eye(len(target)), *matrices])
    flows = target[:, None] * matrices
    checks = {
        "leaks": np.allclose(matrices.sum(axis=2), 1, rtol=0, atol=1e-12),
        "not stationary": np.allclose(target @ whole, target, rtol=1e-10, atol=0),
        "no detailed balance": np.allclose(flows, flows.transpose(0, 2, 1), rtol=1e-10, atol=0),
        "reducible": csgraph.connected_components(whole > 0, connection="strong")[0] == 1,
        "periodic": whole.trace() > 0,
    }
    return [name for name, holds in checks.items() if not holds]


@pytest.mark.parametrize("name", ["asymmetric", "several moves", "real ising"])
def test_the_chain_has_exactly_its_weights(name):
    problem, _ = CASES[name][0]()
    assert faults(*chain_of(problem)) == []


def test_walls_keep_the_chain_in_range():
    matrices, target = chain_of(Dials(), 0.5, 3)
    assert len(target) < 27
    assert faults(matrices, target) == []


def test_skipped_turns_keep_a_sweep_irreducible(monkeypatch):
    ring = Ising.from_networkx(nx.cycle_graph(4))
    assert faults(*chain_of(ring)) == []
    monkeypatch.setattr(InterpretedWeightedWalker, "_backend", _never_skipping)
    assert "reducible" in faults(*chain_of(ring))


def _never_skipping(walker, has_sets, backend=InterpretedWeightedWalker._backend):
    class Unlucky:
        def __init__(self, rng):
            self.random, self.integers = rng.random, lambda count: 1

    def prepare(function):
        if function.__name__ != "attempt":
            return function
        return lambda *given: function(*given[:-1], Unlucky(given[-1]))

    return backend(walker, has_sets)._replace(prepare=prepare)


def test_a_slightly_wrong_weight_fails(monkeypatch):
    right = acceptance.log_weight_lost
    monkeypatch.setattr(acceptance, "log_weight_lost", lambda *given: 1.001 * right(*given))
    assert faults(*chain_of(Slope())) == ["not stationary", "no detailed balance"]


def test_the_guide_finds_the_bin_that_bisection_would():
    rng = np.random.default_rng(0)
    edges = np.sort(rng.normal(size=50) ** 5)
    binning = Binning.of_intervals(Extent(), edges)
    table = binning.table(np.zeros(len(binning)))
    grid = table.guide_start + np.arange(len(table.guide)) / table.cells_per_energy
    energies = np.concatenate([edges, np.nextafter(edges, np.inf), grid, [-1e300, np.inf]])
    assert [bin_of(table, energy) for energy in energies] == binning.of(energies).tolist()
