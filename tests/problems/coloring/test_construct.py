import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from problems import Coloring
from problems.coloring.construct import colour_in_order

graphs = st.builds(nx.gnp_random_graph, st.integers(1, 30), st.floats(0, 1), st.integers(0, 1000))


@given(graphs)
def test_peeling_finds_the_core_numbers_and_an_order_that_needs_one_colour_more(graph):
    problem = Coloring(graph)
    order, cores = problem.peeling
    assert dict(enumerate(cores)) == nx.core_number(graph)
    colours = colour_in_order(problem.graph, problem.given, cores.max() + 1, order)
    assert all(colours[u] != colours[v] for u, v in graph.edges)


@given(graphs)
def test_the_clique_is_real_and_nearly_the_largest(graph):
    largest = max(map(len, nx.find_cliques(graph)))
    assert largest - 1 <= Coloring(graph).clique_size <= largest


@given(graphs)
def test_the_greedy_colouring_is_proper(graph):
    colours = Coloring(graph).greedy_state
    assert colours.min() == 0
    assert all(colours[u] != colours[v] for u, v in graph.edges)


@given(st.integers(0, 1000), st.floats(0.02, 0.5))
def test_the_greedy_colouring_of_a_bipartite_graph_has_two_colours(seed, density):
    """The lower bound of three relies on it."""
    edges = np.array(nx.bipartite.random_graph(30, 30, density, seed).edges)
    shuffled = np.random.default_rng(seed).permutation(60)[edges]
    assert Coloring.from_edges(shuffled).greedy_state.max() == 1
