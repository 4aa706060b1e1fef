import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import anneal
from problems import QUBO, Ising, MaxCut
from problems.ising.lab import Lattice, LatticeIsing, scan
from problems.ising.lab.lattice import CELLS
from problems.ising.model import is_frustrated, ordered_state


@pytest.mark.parametrize(
    ("name", "degree", "girth"),
    [("chain", 2, 8), ("square", 4, 4), ("triangular", 6, 3), ("honeycomb", 3, 6), ("cubic", 6, 4)],
)
def test_a_lattice_has_its_degree_and_shortest_loop(name, degree, girth):
    lattice = Lattice(name, 8)
    graph = nx.Graph(lattice.to_networkx())
    assert {count for _, count in graph.degree} == {degree}
    assert nx.girth(graph) == girth
    assert [sorted(row) for row in lattice.neighbours.tolist()] == [sorted(graph[n]) for n in graph]


def test_an_open_lattice_is_a_grid():
    lattice = Lattice("square", 3, periodic=False)
    assert nx.is_isomorphic(nx.Graph(lattice.to_networkx()), nx.grid_2d_graph(3, 3))
    assert lattice.neighbours[0].tolist() == [1, 3, -1, -1]


@pytest.mark.parametrize(("size", "energy"), [(4, -32), (2, -8)])
def test_each_bond_of_a_torus_counts_once(size, energy):
    model, up = LatticeIsing("square", size), np.ones(size * size, np.int8)
    assert model.energy(up) == model.to_ising().energy(up) == energy


@given(
    name=st.sampled_from(list(CELLS)),
    size=st.integers(2, 7),
    periodic=st.booleans(),
    coupling=st.sampled_from([1, -0.5, 0]),
    field=st.sampled_from([0, 0.25]),
)
def test_implicit_neighbours_agree_with_the_list_of_bonds(name, size, periodic, coupling, field):
    size += size % 2 * (name == "honeycomb" and periodic)
    model = LatticeIsing(name, size, periodic=periodic, coupling=coupling, field=field)
    spins, bonds = model.initial_state(anneal.Rng(size)), model.lattice.bonds
    expected = -coupling * spins[bonds].prod(axis=1).sum() - field * spins.sum()
    assert model.energy(spins) == model.to_ising().energy(spins) == expected
    if not model.is_frustrated:
        assert (coupling * model.ordered_state()[bonds].prod(axis=1) == abs(coupling)).all()


@pytest.mark.parametrize("disorder", ["bimodal", "gaussian"])
def test_disorder_is_symmetric_and_follows_its_seed(disorder):
    def couplings(model):
        return model.to_ising().quadratic

    model = LatticeIsing("square", 40, disorder=disorder, coupling=2, seed=5)
    spins = model.initial_state(anneal.Rng(0))
    assert model.energy(spins) == pytest.approx(model.to_ising().energy(spins))
    assert couplings(model).mean() == pytest.approx(0, abs=4 * 2 / 3200**0.5)
    assert couplings(model).std() == pytest.approx(2, rel=0.05)
    same = LatticeIsing("square", 40, disorder=disorder, coupling=2, seed=5)
    assert (couplings(same) == couplings(model)).all()
    assert (couplings(model.realization(1)) != couplings(model)).any()


def test_a_graph_knows_its_order_and_its_frustration():
    triangle = [(0, 1, -1), (1, 2, -2), (0, 2, 3)]
    system = Ising.from_edges(triangle, fields=0.5, constant=7)
    assert not is_frustrated(system)
    assert ordered_state(system).tolist() == [1, -1, 1]
    assert system.energy(ordered_state(system)) == 0.5
    cut = MaxCut.from_networkx(nx.cycle_graph(3))
    assert is_frustrated(cut)
    assert cut.energy(np.array([1, 1, -1], np.int8)) == -2
    with pytest.raises(anneal.InputError, match="spins of −1 and 1"):
        scan(QUBO([[1]]), temperatures=1)


def test_a_lattice_is_summed_in_twice_the_precision():
    model = LatticeIsing("chain", 4, coupling=2.0**80, field=1)
    assert model.energy(np.array([1, 1, 1, -1], np.int8)) == -2


@given(st.integers(1, 7), st.integers(0, 2**32))
def test_a_graph_is_frustrated_just_if_no_state_satisfies_every_bond(size, seed):
    couplings = np.triu(np.random.default_rng(seed).choice([-2, 0, 0, 1], (size, size)), 1)
    model, satisfied = Ising(couplings), -abs(couplings).sum()
    lowest = min(s @ -couplings @ s for s in map(np.array, itertools.product([-1, 1], repeat=size)))
    assert is_frustrated(model) == (lowest > satisfied)
    assert is_frustrated(model) or model.energy(ordered_state(model)) == satisfied


def test_the_drivers_take_a_lattice():
    model = LatticeIsing("honeycomb", 2, field=0.3)
    assert anneal.check(model).ok
    chain = anneal.exact(model, 1.5)
    np.testing.assert_allclose(chain.stationary, chain.boltzmann, atol=1e-12)
    result = anneal.solve(LatticeIsing("square", 12, coupling=-1), seed=0)
    assert (result.best_energy, result.solution.shape) == (-288, (12, 12))


@pytest.mark.parametrize("periodic", [True, False])
def test_correlation_is_the_mean_product(periodic):
    lattice = Lattice("square", 6, periodic)
    spins = np.random.default_rng(0).choice([-1, 1], (11, 6, 6))
    products = [spins * np.roll(spins, -r, 2) for r in range(4)]
    expected = [p[..., : 6 if periodic else 6 - r].mean() for r, p in enumerate(products)]
    np.testing.assert_allclose(lattice.correlation(spins.reshape(11, -1)), expected)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("dice", 4), {}, "choose from chain"),
        (("square", 1), {}, "at least 2"),
        (("square", 4.5), {}, "whole number"),
        (("honeycomb", 5), {}, "even size"),
        (("cubic", 10**6), {}, "not fit in memory"),
        (("cubic", 400), {"disorder": "bimodal"}, "not fit in memory"),
        (("square", 4), {"disorder": "pm"}, "choose from bimodal"),
        (("square", 4), {"field": np.nan}, "finite"),
    ],
)
def test_a_model_that_cannot_be_is_refused(arguments, options, message):
    with pytest.raises(anneal.InputError, match=message):
        LatticeIsing(*arguments, **options)


def test_a_correlation_that_skips_lines_favours_none():
    states = np.ones((64, 128, 128), np.int8)
    states[:, ::4, ::2] = -1
    found = Lattice("square", 128).correlation(states.reshape(64, -1))
    assert found[1] == pytest.approx(0.5, abs=0.01)
