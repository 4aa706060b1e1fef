"""Elimination, and the recombination that is built on it."""

import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import anneal
from problems import QUBO, Ising, MaxCut
from problems.ising.elimination import Elimination, bonds_of
from problems.ising.kernels import tuning
from problems.ising.kernels.core import core_of
from problems.ising.lab import LatticeIsing
from problems.ising.search.recombination import recombined
from problems.ising.terms import Terms
from tests.problems.ising.cases import lowest_energy, plane_glass, sparse_model

models = st.builds(
    sparse_model,
    view=st.sampled_from([Ising, QUBO, MaxCut]),
    size=st.just(12),
    degree=st.sampled_from([1, 2, 3, 4, 6]),
    weights=st.sampled_from([(1,), (-1, 1), (-7, -2, 1, 3), None]),
    seed=st.integers(0, 10**6),
    fields=st.sampled_from([0, 0.3, 1]),
)


def all_states(size):
    return np.array(list(itertools.product((-1, 1), repeat=size)), np.int8).reshape(2**size, size)


@given(models)
def test_a_core_has_the_lowest_energy_and_each_state_keeps_its_own(model):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tuning, "FEWEST_SITES_TO_FIT", 0)
        patch.setattr(tuning, "LEAST_ELIMINATED", 0)
        core = core_of(model)
    states = all_states(len(core.elimination.staying) - 1)
    energies = [core.model.energy(state) for state in states]
    assert min(energies) == pytest.approx(lowest_energy(model))
    assert list(map(model.energy, core.extend(states[:50]))) == pytest.approx(energies[:50])


@given(st.integers(0, 10**6))
def test_bonds_may_repeat_and_cancel(seed):
    rng = np.random.default_rng(seed)
    bonds = Terms(9, *rng.integers(9, size=(2, 30)), rng.choice([-1.0, 1.0], 30)).off_diagonal()

    def energies(spins):
        return bonds.weights @ (spins[bonds.rows] * spins[bonds.columns])

    found = Elimination.of(bonds)
    lowest = energies(found.extend(all_states(found.core.size).T)).min()
    assert lowest == energies(all_states(9).T).min()


def test_a_grain_keeps_the_stars_that_would_halve_it():
    bonds = bonds_of(MaxCut.from_networkx(nx.random_regular_graph(3, 100, seed=0)))
    assert not len(Elimination.of(bonds, 0.5).followers)
    finer = Elimination.of(bonds, 0.25)
    assert len(finer.followers) > 30 and not (finer.core.weights % 0.25).any()


def test_a_chain_in_a_field_is_solved_outright():
    rng = np.random.default_rng(0)
    couplings, fields = rng.normal(size=(2, 3000))
    model = Ising.from_edges([(i, i + 1, couplings[i]) for i in range(2999)], fields=fields)
    spins = np.array([-1, 1])
    lowest = -fields[0] * spins
    for coupling, field in zip(couplings, fields[1:], strict=False):
        lowest = (lowest[:, None] - coupling * np.outer(spins, spins)).min(axis=0) - field * spins
    result = anneal.solve(model, steps=10**4, seed=0)
    assert result.best_energy == pytest.approx(lowest.min(), rel=1e-12)
    assert result.algorithms[0] == "elimination" and result.steps == 10**4


@pytest.mark.parametrize(
    "options",
    [
        {"schedule": "linear"},
        {"temperatures": (2, 0.1)},
        {"method": "annealing"},
        {"refine": True},
        {"stages": 5},
    ],
)
def test_a_plan_of_the_users_runs_on_the_whole_model(options):
    model, start = sparse_model(MaxCut, 300, 3, (1,)), np.ones(300, np.int8)
    assert "elimination" in anneal.solve(model, steps=10**5, seed=0).algorithms
    result = anneal.solve(model, steps=10**5, initial_state=start, seed=0, **options)
    assert "elimination" not in result.algorithms


@given(models, st.integers(1, 64), st.integers(0, 10**6))
def test_a_recombined_state_is_no_worse_than_its_base(model, count, seed):
    rng = anneal.Rng(seed)
    base, *parents = (model.initial_state(rng) for _ in range(1 + count))
    child = model.validate_state(recombined(model, base, parents, rng))
    assert model.energy(child) <= model.energy(base) + 1e-12


@given(st.integers(0, 10**6))
def test_on_a_chain_two_parents_give_a_child_as_good_as_either(seed):
    rng, model = anneal.Rng(seed), LatticeIsing("chain", 40, periodic=False, disorder="gaussian")
    parents = [model.initial_state(rng) for _ in range(2)]
    child = recombined(model, parents[0], parents[1:], rng)
    assert model.energy(child) <= min(map(model.energy, parents))


def strip_ground_state(model, width):
    """The lowest energy of an open square lattice, by a transfer matrix over its sites."""
    _, rows, columns, weights = model.to_ising().pairs
    weight = dict(zip(zip(rows.tolist(), columns.tolist(), strict=True), weights, strict=True))
    spins, lowest = np.array([-1, 1]), np.zeros(2**width)
    for site in range(width**2):
        up, left = weight.get((site, site - width), 0), weight.get((site, site - 1), 0)
        table = lowest.reshape(2, -1, 2, 1)  # The site above, those between, the last, this one.
        table = table + up * spins[:, None, None, None] * spins + left * spins[:, None] * spins
        lowest = table.min(axis=0).ravel()
    return lowest.min()


@pytest.mark.parametrize("disorder", ["bimodal", "gaussian"])
def test_solve_finds_the_ground_state_of_a_plane_glass(disorder):
    for seed in range(3):
        model = LatticeIsing("square", 16, periodic=False, disorder=disorder, seed=seed)
        result = anneal.solve(model, steps=64 * 500 * 256, seed=seed)
        assert (result.kernel, result.method) == ("lanes", "recombination")
        assert result.best_energy == pytest.approx(strip_ground_state(model, 16))
        assert result.solution.shape == (16, 16)


def test_on_a_plane_the_best_state_beats_every_lane():
    model = plane_glass(70)
    result = anneal.solve(model, steps=64 * 300 * model.size, seed=0)
    assert result.best_energy <= model.energy(result.final_state) - 8


def test_a_lattice_with_an_order_is_solved_by_clusters():
    assert anneal.solve(LatticeIsing("cubic", 6), seed=0).best_energy == -3 * 6**3
    assert LatticeIsing("cubic", 6).default_kernel("solve") == "hybrid"
    assert LatticeIsing("square", 6, coupling=-1, field=3).default_kernel("solve") == "lanes"
