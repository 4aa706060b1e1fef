import itertools
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import sparse

import anneal
from anneal import InputError
from problems import QUBO, Ising, MaxCut

UPPER = np.array([[0, 1, -2.5], [0, 0, 4], [0, 0, 0]])


def energies(model):
    states = itertools.product((model.low, 1), repeat=model.size)
    return [model.energy(np.array(state, np.int8)) for state in states]


@given(st.integers(0, 7), st.integers(0, 2**32))
def test_each_view_has_its_textbook_energy_and_prices_its_flips(size, seed):
    rng = np.random.default_rng(seed)
    matrix, fields = (
        rng.normal(size=(size, size)) * (rng.random((size, size)) < 0.6),
        rng.normal(size=size),
    )
    upper, x = np.triu(matrix, 1), rng.integers(0, 2, size).astype(np.int8)
    s = 2 * x - 1
    for model, state, expected in [
        (Ising(upper, fields, 3), s, 3 - s @ upper @ s - fields @ s),
        (QUBO(matrix, 3), x, x @ matrix @ x + 3),
        (QUBO(matrix, 3, maximize=True), x, -(x @ matrix @ x + 3)),
        (MaxCut(upper), s, -upper[s[:, None] != s].sum()),
    ]:
        assert model.energy(state) == pytest.approx(expected)
        for site in range(size):
            flipped = state.copy()
            model.apply(flipped, site)
            assert model.energy(flipped) == pytest.approx(expected + model.delta(state, site))


@pytest.mark.parametrize("view", [Ising, MaxCut])
def test_every_way_to_give_the_pairs_counts_each_once(view):
    edges = [(0, 1, 1), (2, 0, -2.5), (1, 2, 3), (2, 1, 1)]
    mixed = np.array([[0, 1, 0], [0, 0, 4], [-2.5, 0, 0]])
    matrices = [UPPER.T, UPPER + UPPER.T, UPPER + UPPER.T * (1 + 1e-15), mixed, UPPER.tolist()]
    models = [
        *map(view, [*matrices, sparse.csr_array(UPPER + UPPER.T), sparse.coo_matrix(UPPER)]),
        view.from_edges(edges),
        view.from_edges({(0, 1): 1, (0, 2): -2.5, (1, 2): 4}),
        view.from_networkx(nx.MultiGraph([(u, v, {"w": w}) for u, v, w in edges]), weight="w"),
    ]
    assert all(energies(model) == energies(view(UPPER)) for model in models)


def test_labels_and_lone_vertices_come_back():
    graph = nx.Graph([("a", (1, 2))])
    graph.add_node("alone")
    model = Ising.from_networkx(graph, fields={"a": -1, "alone": 2})
    result = anneal.solve(model, seed=0)
    assert result.solution == {"a": -1, (1, 2): -1, "alone": 1}
    assert anneal.solve(model, initial_state=result.solution, steps=0).best_energy == -4
    assert model.log_state_count == pytest.approx(math.log(8))


def test_loops_are_linear_in_a_qubo_and_never_cut():
    assert energies(QUBO.from_edges([("x", "x", 5)])) == [0, 5]
    assert energies(MaxCut([[9, 1], [1, 0]])) == [0, -1, -1, 0]


def test_huge_weights_that_cancel_leave_small_ones_whole():
    assert QUBO(np.diag([2.0**80, 1, -(2.0**80)])).energy(np.ones(3, np.int8)) == 1
    path = MaxCut.from_edges([(0, 1, 2.0**70), (1, 2, 3)])
    assert path.energy(np.array([1, 1, -1], np.int8)) == -3


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Ising([[0, 1], [2, 0]]), r"\[0, 1\] is 1.0 and \[1, 0\] is 2.0"),
        (lambda: MaxCut([[0, 1, 1], [1, 0, 0], [0, 0, 0]]), "symmetric or triangular"),
        (lambda: Ising([[1, 0], [0, 0]]), "coupled to itself"),
        (lambda: QUBO([[1, 2, 3]]), "square"),
        (lambda: QUBO([[1, 2], [3]]), "real numbers"),
        (lambda: QUBO([[1j]]), "complex"),
        (lambda: QUBO(sparse.csr_array([[np.nan]])), "nan"),
        (lambda: QUBO({(0, 0): 1}), "from_edges"),
        (lambda: MaxCut(nx.path_graph(2)), "from_networkx"),
        (lambda: QUBO([[1]], constant=math.inf), "constant"),
        (lambda: Ising(UPPER, [1, 2]), "fields needs"),
        (lambda: Ising(UPPER, {"z": 1}), "'z'"),
        (lambda: Ising(UPPER, labels="ab"), "2 labels for 3"),
        (lambda: Ising(UPPER, labels="aba"), "'a' is repeated"),
        (lambda: MaxCut.from_edges([(1, 2, "3")]), r"weight of \(1, 2\)"),
        (lambda: MaxCut.from_edges([(1,)]), "an edge must be"),
        (lambda: MaxCut.from_edges([(1, 2)], labels=[1]), "not among the labels"),
        (lambda: MaxCut.from_networkx(nx.path_graph(3), weight="distance"), "distance"),
        (lambda: MaxCut.from_networkx(nx.DiGraph([(0, 1)])), "directed"),
        (lambda: Ising(UPPER).validate_state([1, 0, 1]), "-1 or 1, not 0"),
        (lambda: QUBO(UPPER).validate_state([1, 0]), "3 values"),
        (lambda: QUBO(UPPER).validate_state({0: 1, 1: 1}), "no value for 2"),
        (lambda: QUBO(UPPER).energy(np.ones(2, np.int8)), "each variable"),
    ],
)
def test_bad_input_is_refused_with_the_cause(build, message):
    with pytest.raises(InputError, match=message):
        build()


@pytest.mark.parametrize("model", [Ising(UPPER, [1, 0, -1]), QUBO(UPPER), Ising(np.zeros((3, 3)))])
def test_the_textbook_chain_is_reversible_irreducible_and_aperiodic(model):
    chain = anneal.exact(model, 1.5)
    matrix = sparse.csr_array(chain.transition_matrix).toarray()
    flow = chain.boltzmann[:, None] * matrix
    np.testing.assert_allclose(flow, flow.T, atol=1e-15)
    assert (np.linalg.matrix_power(matrix, 3) > 0).all()


@pytest.mark.parametrize("size", [0, 5, 401])
def test_a_state_can_be_drawn(size):
    model = MaxCut.from_networkx(nx.relabel_nodes(nx.path_graph(size), {0: r"$\oops$"}))
    figure = Figure()
    ax = figure.add_subplot()
    model.plot(np.ones(size, np.int8), ax)
    figure.draw_without_rendering()
    assert f"{size} at 1" in [text.get_text() for text in ax.get_legend().texts]
