import itertools
import random
from functools import partial

import networkx as nx
import numpy as np
import pytest
from networkx.algorithms.approximation import traveling_salesman_problem

import anneal
from problems.tsp import TSP, networkx_method


def test_a_missing_edge_costs_the_shortest_way_round():
    graph = nx.Graph([("a", "b", {"km": 0}), ("b", "c", {"km": 2}), ("c", "d", {"km": 1})])
    graph.add_edge("b", "d", km=9)
    problem = TSP.from_networkx(graph, "km")
    assert [problem.distance(0, 3), problem.distance(1, 3)] == [3, 9]
    assert problem.symmetric


def test_directed_and_parallel_edges():
    graph = nx.MultiDiGraph(nx.cycle_graph("abcd", nx.DiGraph))
    graph.add_edge("a", "b", weight=5)
    result = anneal.solve(TSP.from_networkx(graph, start="b", closed=True), seed=0)
    assert (result.best_energy, result.solution) == (4, list("bcda"))


@pytest.mark.parametrize(
    ("graph", "weight", "message"),
    [
        (nx.complete_graph(3), "distance", "'distance'"),
        (nx.path_graph(3, nx.DiGraph), "weight", "no path leads from 1 to 0"),
        (nx.Graph([(0, 1, {"weight": "far"})]), "weight", r"edge \(0, 1\).*'far'"),
        (nx.Graph([(0, 1, {"weight": -1}), (1, 2)]), "weight", "negative"),
        (nx.empty_graph(10_001), "weight", "limit of 10,000"),
        ([(0, 1)], "weight", "NetworkX graph"),
    ],
)
def test_bad_graphs_are_refused(graph, weight, message):
    with pytest.raises(anneal.InputError, match=message):
        TSP.from_networkx(graph, weight)


def test_networkx_takes_it_as_a_method():
    grid = nx.grid_2d_graph(4, 5)
    cycle = traveling_salesman_problem(grid, method=partial(networkx_method, seed=1))
    assert len(cycle) == 21 and set(cycle) == set(grid) and nx.is_path(grid, cycle)
    assert cycle[0] == cycle[-1]
    path = traveling_salesman_problem(grid, cycle=False, method=networkx_method, seed=1)
    assert len(path) == 20


def test_networkx_passes_its_own_name_for_the_weight():
    graph = nx.complete_graph(6)
    nx.set_edge_attributes(graph, 2, "km")
    nx.add_cycle(graph, [0, 2, 4, 1, 5, 3], km=1)
    cycle = traveling_salesman_problem(graph, "km", method=networkx_method, source=4, seed=0)
    assert cycle[0] == 4 and nx.path_weight(graph, cycle, "km") == 6


@pytest.mark.parametrize("kind", [nx.DiGraph, nx.Graph])
@pytest.mark.parametrize("source", [None, 0, 2])
def test_a_source_only_says_where_the_shortest_cycle_begins(kind, source):
    graph = nx.complete_graph(4, kind)
    nx.set_edge_attributes(graph, 2, "weight")
    graph.add_weighted_edges_from([(0, 1, 1), (1, 2, 1), (2, 3, 1), (3, 0, 100)])
    cycles = ([*order, order[0]] for order in itertools.permutations(graph))
    shortest = min(nx.path_weight(graph, cycle, "weight") for cycle in cycles)
    cycle = networkx_method(graph, source=source, seed=0)
    assert nx.path_weight(graph, cycle, "weight") == shortest
    assert cycle[0] == cycle[-1] and source in (None, cycle[0])


@pytest.mark.parametrize("generator", [random.Random, np.random.RandomState, np.random.default_rng])
def test_a_seed_may_be_a_generator_as_in_networkx(generator):
    graph = nx.complete_graph(12)
    options = {"kernel": "metropolis", "steps": 0}
    first, again, other = (networkx_method(graph, seed=generator(s), **options) for s in (1, 1, 2))
    assert first == again != other
