"""The set-up of a large graph goes in slices, and can be cut short between them."""

import signal
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest

import anneal
from problems import Coloring
from problems.coloring import construct

pytestmark = pytest.mark.filterwarnings("ignore:no feasible state")
GRAPH = nx.gnp_random_graph(200, 0.1, seed=0)


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(construct, "_SLICE", 300)


@pytest.fixture
def ctrl_c_in_dsatur(monkeypatch):
    """Return the first turn of each slice that is made."""
    real, turns = construct._colour_by_saturation, []

    def interrupted(*arguments):
        turns.append(arguments[-2])
        if len(turns) == 10:
            signal.raise_signal(signal.SIGINT)
        return real(*arguments)

    monkeypatch.setattr(construct, "_colour_by_saturation", interrupted)
    return turns


def conflicts(colours):
    return sum(colours[u] == colours[v] for u, v in GRAPH.edges)


@pytest.mark.parametrize("size", [1, 50, 1000])
def test_slices_change_nothing(monkeypatch, size):
    def prepared():
        problem = Coloring(GRAPH, fixed={5: 2, 9: 0})
        return problem.greedy_state, *problem.peeling

    whole = prepared()
    monkeypatch.setattr(construct, "_SLICE", size)
    np.testing.assert_equal(prepared(), whole)


def test_with_no_time_the_answer_is_a_first_fit_and_stays_so_in_a_checkpoint(large, tmp_path):
    expected = nx.greedy_color(GRAPH, lambda graph, _: sorted(graph))
    for _ in range(2):
        problem = Coloring(GRAPH)
        result = anneal.solve(problem, time_limit=0, seed=0, checkpoint=tmp_path / "run")
        assert (result.solution, result.stop_reason) == (expected, "time_limit")
        assert result.algorithms == ["first fit"] and "peeling" not in vars(problem)


def test_with_no_time_a_start_is_still_repaired_and_given_colours_are_kept(large):
    start = Coloring(GRAPH).greedy_state.copy()
    start[1] = start[next(iter(GRAPH[1]))]
    fixed = {199: int(start[199])}
    result = anneal.solve(Coloring(GRAPH, fixed=fixed), time_limit=0, initial_state=start)
    assert conflicts(result.solution) == 0 and result.solution[199] == fixed[199]
    assert np.count_nonzero(result.best_state != start) <= conflicts(start)


def test_ctrl_c_ends_the_set_up_and_the_run_resumes_exactly(large, ctrl_c_in_dsatur, tmp_path):
    options = {"steps": 3000, "seed": 0}
    cut = anneal.solve(Coloring(GRAPH), checkpoint=tmp_path / "run", **options)
    assert (cut.stop_reason, len(ctrl_c_in_dsatur)) == ("interrupted", 10)
    assert conflicts(cut.solution) == 0
    resumed = anneal.solve(Coloring(GRAPH), checkpoint=tmp_path / "run", **options)
    assert resumed.solution == anneal.solve(Coloring(GRAPH), **options).solution
    assert resumed.best_energy < cut.best_energy


def test_a_run_whose_time_is_spent_sets_up_again_to_give_its_result(large, tmp_path):
    (problem := Coloring(GRAPH)).prepare_greedy_state(lambda: False)
    options = {"time_limit": 0.02, "seed": 0, "checkpoint": tmp_path / "run"}
    first, again = anneal.solve(problem, **options), anneal.solve(Coloring(GRAPH), **options)
    assert first.solution == again.solution and "DSatur" in again.algorithms


def test_with_k_what_dsatur_had_done_is_kept(large, ctrl_c_in_dsatur):
    cut = anneal.solve(Coloring(GRAPH, 6), steps=10**6, seed=0)
    assert (cut.stop_reason, cut.steps, len(ctrl_c_in_dsatur)) == ("interrupted", 0, 10)
    assert cut.best_energy == conflicts(cut.solution)
    agreeing = np.count_nonzero(cut.best_state == Coloring(GRAPH, 6).greedy_state)
    assert ctrl_c_in_dsatur[9] <= agreeing < len(GRAPH)


def test_the_rehearsals_compile_the_very_code_that_a_run_uses():
    script = """
import networkx as nx, anneal
from problems import Coloring
from problems.coloring.search import conflict_optimizer, focused, rehearsals, tabu

def signatures():
    functions = tabu._count, tabu._search, focused._anneal, conflict_optimizer._place_waiting
    return [len(function.signatures) for function in functions]

for rehearsal in rehearsals.rehearsals(Coloring):
    rehearsal()
assert signatures() == [1] * 4
assert len(anneal.solve(Coloring(nx.mycielski_graph(5)), steps=9000, seed=0).algorithms) == 5
assert signatures() == [1] * 4
"""
    subprocess.run([sys.executable, "-c", script], check=True)
