import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import anneal
from problems import Coloring

GRAPH = nx.gnp_random_graph(60, 0.5, seed=1)


def assert_proper(result, graph):
    colours = result.solution
    assert result.feasible
    assert list(colours) == list(graph)
    assert all(colours[u] != colours[v] for u, v in graph.edges)
    assert result.best_energy == len(set(colours.values()))


def can_complete(graph, colours, k):
    vertex = next((v for v in graph if v not in colours), None)
    return vertex is None or any(
        can_complete(graph, {**colours, vertex: colour}, k)
        for colour in set(range(k)) - {colours.get(other) for other in graph[vertex]}
    )


@given(st.integers(0, 10), st.floats(0.1, 0.7), st.integers(0, 1000), st.integers(0, 3))
def test_the_chromatic_number_of_a_tiny_graph(n, density, seed, pinned):
    graph = nx.gnp_random_graph(n, density, seed)
    fixed = {v: v for v in range(min(n, pinned))}
    fewest = next(k for k in range(len(fixed), n + 1) if can_complete(graph, fixed, k))
    problem = Coloring(graph, fixed={v: 10 + 2 * colour for v, colour in fixed.items()})
    result = anneal.solve(problem, steps=10_000, seed=seed)
    assert_proper(result, graph)
    assert problem.lower_bound() <= result.best_energy == fewest
    assert all(result.solution[v] == 10 + 2 * colour for v, colour in fixed.items())


@pytest.mark.parametrize(
    ("graph", "colours"),
    [
        (nx.Graph(), 0),
        (nx.empty_graph(3), 1),
        (nx.grid_2d_graph(30, 30), 2),
        (nx.cycle_graph(101), 3),
        (nx.complete_graph(9), 9),
    ],
)
def test_a_bound_that_is_met_ends_the_run_at_once(graph, colours):
    result = anneal.solve(Coloring(graph), steps=10**12)
    assert_proper(result, graph)
    assert (result.best_energy, result.stop_reason, result.steps) == (colours, "lower_bound", 0)


def test_easy_vertices_and_given_colours_fit_around_the_core():
    graph = nx.compose(GRAPH, nx.barabasi_albert_graph(400, 3, seed=0))
    graph.remove_edges_from(set(graph.subgraph(GRAPH).edges) - set(GRAPH.edges))
    problem = Coloring(graph, fixed={399: "late", 3: "early"})
    result = anneal.solve(problem, steps=50_000, seed=0)
    assert_proper(result, graph)
    assert result.best_energy < problem.energy(problem.greedy_state)
    assert (result.solution[399], result.solution[3]) == ("late", "early")
    assert set(result.solution.values()) == {"late", "early", *range(result.best_energy - 2)}


@pytest.mark.parametrize("k", [None, 12])
@pytest.mark.parametrize(
    "options",
    [
        {"kernel": "metropolis"},
        {"kernel": "focused"},
        {"schedule": lambda stage: 0.5 - 0.4 * stage.progress},
        {"method": "population"},
        {"method": "tempering"},
        {"initial_state": np.zeros(60, int)},
    ],
)
def test_the_options_of_solve_work(k, options):
    result = anneal.solve(Coloring(GRAPH, k), steps=200_000, seed=0, **options)
    assert result.feasible
    assert len(set(result.solution.values())) <= 12
    assert result.steps <= 200_000
    assert all(
        getattr(result, name) == options[name] for name in options.keys() & {"kernel", "method"}
    )


@pytest.mark.parametrize("start", [None, np.zeros(60, int)])
def test_with_no_budget_at_all_the_colouring_is_still_proper(start):
    assert_proper(anneal.solve(Coloring(GRAPH), steps=0, initial_state=start), GRAPH)


def test_a_good_start_is_kept_and_a_flawed_one_mended():
    good = anneal.solve(Coloring(GRAPH), target=11, seed=0)
    assert (good.best_energy, good.stop_reason) == (11, "target")
    kept = anneal.solve(Coloring(GRAPH), initial_state=good.solution, steps=0)
    assert kept.solution == good.solution
    flawed = {**good.solution, 0: good.solution[next(iter(GRAPH[0]))]}
    mended = anneal.solve(Coloring(GRAPH), initial_state=flawed, steps=0)
    assert_proper(mended, GRAPH)
    assert mended.best_energy == 11


@pytest.mark.filterwarnings("ignore:no feasible state")
@pytest.mark.parametrize("k", [None, 9])
@pytest.mark.parametrize("kernel", [None, "metropolis"])
def test_a_resumed_run_ends_as_an_unbroken_one(k, kernel, tmp_path):
    options = {"steps": 150_000, "seed": 3, "kernel": kernel}
    unbroken = anneal.solve(Coloring(GRAPH, k), **options)
    options["checkpoint"] = tmp_path / "run"
    for pause in (100, 40_000, 110_000):
        stop = lambda progress: progress.steps > pause  # noqa: B023, E731
        assert anneal.solve(Coloring(GRAPH, k), callback=stop, **options).stop_reason == "callback"
    resumed = anneal.solve(Coloring(GRAPH, k), **options)
    assert (resumed.solution, resumed.steps) == (unbroken.solution, unbroken.steps)
    np.testing.assert_array_equal(resumed.trace.energy, unbroken.trace.energy)


@pytest.mark.parametrize(
    "name",
    ["myciel5", "queen8_8", "DSJC125.5", "homer", "school1", "le450_15a", "le450_15c", "r250.5",
     "DSJC250.5"],
)  # fmt: skip
def test_published_graphs_reach_their_best_known_values(name, data, best_known):
    file = f"coloring/{name}.col"
    problem = anneal.read(data / file).problem
    result = anneal.solve(problem, steps=30_000_000, target=best_known[file], seed=1)
    assert result.feasible
    assert result.best_energy == result.best_state.max() + 1 == best_known[file]
