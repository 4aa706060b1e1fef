"""The chain under fixed weights, derived exactly from the loop's own code."""

import functools
import itertools
import math

import networkx as nx
import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csgraph

import anneal
from anneal.contract import Description
from anneal.drivers.density.binning import Binning, Extent
from anneal.drivers.exact import explore, outcomes
from anneal.kernels import acceptance
from anneal.kernels.incremental import WeightedCensoredKernel
from anneal.kernels.loop import ceilings_of
from anneal.kernels.weighted import InterpretedWeightedWalker
from anneal.multicanonical import LANES, PLACE, bin_of, stacked
from anneal.native import streams
from anneal.spaces import Subset
from anneal.states import copy_state
from problems import Ising
from problems.ising.weighted import RELUCTANCE
from tests.small_problems import CASES, Dials, Slope

BETA = 0.3


def setting(problem, low, high):
    """Return the states, those in range, a maker of tables, and the distribution to be kept."""
    found = explore(problem, [0] if type(problem) is Slope else None)
    kept = np.flatnonzero(Extent(low, high).holds(found.energies))
    energies = found.energies[kept]
    edges = np.linspace(energies.min(), energies.max(), 6)[1:-1] + 0.01
    binning = Binning.of_intervals(Extent(low, high), edges)
    log_weights = np.random.default_rng(0).normal(size=len(binning))
    weights = np.exp(log_weights[binning.of(energies)] - BETA * energies)
    return (
        found,
        kept,
        lambda: binning.table(log_weights)._replace(beta=BETA),
        weights / weights.sum(),
    )


def chain_of(problem, low=-math.inf, high=math.inf):
    """Run one step of the loop through every outcome of its draws."""
    found, kept, new_table, target = setting(problem, low, high)
    walker = InterpretedWeightedWalker(Description(problem))
    loop, ceilings = walker._loops[False], ceilings_of(walker.shares)

    def step(source, rng):
        state, energy = copy_state(found.states[source]), float(found.energies[source])
        return found.index(loop(problem, state, energy, 0, new_table(), ceilings, rng, 1)[0])

    matrix = np.zeros((len(found), len(found)))
    for source in kept:
        for end, chance in outcomes(functools.partial(step, source)).items():
            matrix[source, end] = chance
    return matrix[np.ix_(kept, kept)][None], target


def sweep_of(model, low=-math.inf, high=math.inf, reluctance=0.0):
    """Return a matrix for each site. Bisection finds the draw from which machine code flips it."""
    found, kept, new_table, target = setting(model, low, high)
    matrices = np.zeros((model.sweep_size, len(found), len(found)))
    for site, source in itertools.product(range(model.sweep_size), kept):
        least, most, end = 0.0, 64.0, source
        for _ in range(16):
            tables, draws = stacked([new_table()] * LANES), np.linspace(least, most, LANES + 1)
            tables.counts[:, PLACE], energies = site, np.full(LANES, found.energies[source])
            states = np.stack([found.states[source]] * LANES, axis=-1)
            model.weighted_sweep(states, energies, tables, draws[None, 1:] + reluctance)
            flipped = states[site] != found.states[source][site]
            if not flipped.any():
                break
            first, end = flipped.argmax(), found.index(states[:, -1].copy())
            least, most = draws[first : first + 2]
            assert energies[-1] == pytest.approx(found.energies[end])
        chance = math.exp(-most) if most > 1e-9 else 1.0
        matrices[site, source, end] += chance
        matrices[site, source, source] += 1 - chance
    return matrices[:, kept][:, :, kept], target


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


def test_a_sweep_of_spins_has_exactly_its_weights():
    model, _ = CASES["real ising"][0]()
    assert faults(*sweep_of(model)) == []
    assert faults(*sweep_of(model, -4, 2)) == []


def test_reluctance_keeps_a_sweep_irreducible():
    ring = Ising.from_networkx(nx.cycle_graph(4))
    assert faults(*sweep_of(ring)) == []
    assert "reducible" in faults(*sweep_of(ring, reluctance=RELUCTANCE))


class Knapsack(anneal.Problem):
    space = Subset(3)

    @anneal.cost(each="cell")
    def price(self, taken, item):
        return taken * 2**item

    @anneal.constraint
    def load(self, taken):
        return int(taken.sum() == 2)


def test_a_chain_on_rules_has_its_weights_on_the_feasible_states():
    """Its excursions are too many to enumerate, so visits far apart are counted instead."""
    levels, log_weights = np.array([0.0, 1, 2, 4, 7]), np.array([0, 0.8, -0.5, 0.3, 1])
    binning = Binning.of_intervals(Extent(), levels[:-1] + 0.5)
    kernel, seen = WeightedCensoredKernel(Knapsack(), streams(0, 8)), []
    kernel.tables = [binning.table(log_weights)._replace(beta=BETA) for _ in range(8)]
    for _ in range(151):
        kernel.advance(math.inf, 60)
        seen.append(kernel.energies.copy())
    counts = (np.ravel(seen[1:])[:, None] == levels).sum(axis=0)
    weights = np.exp(log_weights - BETA * levels)
    assert stats.chisquare(counts, 1200 * weights / weights.sum()).pvalue > 1e-3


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
