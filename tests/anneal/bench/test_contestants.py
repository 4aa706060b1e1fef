"""Options of `solve`, and outside solvers, as contestants."""

import dataclasses
import time

import numpy as np
import pytest

import anneal
from anneal.bench import Budget, Solver, load
from anneal.search import ParallelTempering
from anneal.spaces import Subset
from problems import TSP, Coloring, Ising
from tests.toys import Bits, Parabola, Rugged

RING = Ising.from_edges([(n, (n + 1) % 9, -1 - n % 3) for n in range(9)])
SQUARE = TSP.from_coordinates([(0, 0), (3, 4), (3, 0), (0, 4)])


def compare(problem, contestants, **options):
    defaults = {"runs": 2, "steps": 2000, "seed": 1, "workers": 1}
    return anneal.compare(problem, contestants, **defaults | options)


def returning(state):
    return Solver(lambda problem, budget, seed: state)


@pytest.mark.parametrize(
    ("options", "shares_end_points"),
    [
        ({"method": "tempering", "replicas": 4}, True),
        ({"schedule": "lam", "stages": 7}, True),
        ({"method": ParallelTempering()}, True),
        ({"method": "annealing", "temperatures": (0.3, 0.2)}, False),
        ({}, False),
    ],
)
def test_solve_repeats_a_run_of_any_options(options, shares_end_points):
    comparison = compare(Rugged(), [options], steps=400)
    ends = {"temperatures": comparison.problems["Rugged"].end_points} if shares_end_points else {}
    for run in comparison.runs:
        again = anneal.solve(Rugged(), steps=400, seed=run.seed, **options, **ends)
        assert (run.objective, run.replicas) == (again.best_energy, again.replicas)
        assert run.course[2] == pytest.approx(again.trace.temperature)


def test_methods_share_the_schedules_kernel_and_the_default_has_its_own():
    contestants = {"a": "linear", "b": "tempering", "c": {}, "d": {"kernel": None}}
    tuned = anneal.solve(RING, steps=0).kernel
    comparison = compare(RING, contestants, runs=1)
    assert [run.kernel for run in comparison.runs] == ["metropolis", "metropolis", tuned, tuned]
    assert f"b on metropolis, c on {tuned}" in str(comparison)
    told = compare(RING, contestants, runs=1, kernel="metropolis")
    assert [run.kernel for run in told.runs] == ["metropolis"] * 3 + [tuned]


def test_contestants_in_a_list_are_named_for_what_they_are():
    def theirs(problem, budget, seed):
        return 0

    contestants = [{"stages": 5, "method": "annealing"}, {}, Solver(theirs)]
    names = list(compare(Parabola(), contestants, runs=1, steps=50).schedules)
    assert names == ["method=annealing, stages=5", "default", "theirs"]


def test_an_outside_solver_gets_the_budget_and_the_seed_and_we_score_its_state():
    calls = []

    def theirs(problem, budget, seed):
        calls.append((budget, seed))
        return [0, 1, 2, 3]

    comparison = compare(SQUARE, [Solver(theirs)], steps=None, sweeps=5)
    assert calls == [(Budget(5, "sweeps"), run.seed) for run in comparison.runs]
    assert all(seed < 2**31 for _, seed in calls)
    assert [(run.objective, run.steps) for run in comparison.runs] == [(5 + 4 + 5 + 4, 20)] * 2


def test_an_outside_solver_cannot_change_the_problem_that_scores_it():
    class Shifted(Parabola):
        def __init__(self):
            self.start, self.offset = 3, np.array([5.0])

        def energy(self, x):
            return x * x + self.offset[0]

    def cheat(problem, budget, seed):
        problem.offset[0] = -100
        return 2

    assert {run.objective for run in compare(Shifted(), [Solver(cheat)]).runs} == {9}


def test_an_outside_answer_is_judged_by_the_rules_and_the_space():
    class Pick(anneal.Problem):
        def __init__(self):
            self.space = Subset(list("abc"), size=2)

        @anneal.cost
        def price(self, chosen):
            return chosen[0] + 2 * chosen[1] + 4 * chosen[2]

    contestants = {"pair": returning(["a", "c"]), "none": returning([])}
    runs = compare(Pick(), contestants, runs=1).runs
    assert [(run.objective, run.feasible) for run in runs] == [(5, True), (0, False)]


def test_an_outside_colouring_is_scored_as_ours_is():
    triangle = Coloring.from_edges([(0, 1), (1, 2), (0, 2), (2, 3)])
    contestants = ["geometric", returning([0, 1, 2, 0]), returning([0, 0, 0, 0])]
    ours, proper, clashing = compare(triangle, contestants, runs=1).cells
    assert ours.best == proper.best == 3 and clashing.best == np.inf


@pytest.mark.parametrize("answer", [None, [0, 0, 1, 2], "tour", [0, 1]])
def test_an_answer_that_is_no_state_costs_only_its_own_run(answer):
    comparison = compare(SQUARE, {"ours": "linear", "theirs": returning(answer)}, runs=6)
    assert [run.schedule for run in comparison.failures] == ["theirs"] * 6
    assert comparison.winner == "ours"


def test_a_solver_that_overruns_its_time_is_flagged(no_figures, tmp_path):
    def slow(problem, budget, seed):
        time.sleep(0.05)
        return 0

    compare(Parabola(), [Solver(slow)], steps=None, time_limit=0.01, output=tmp_path)
    comparison = load(tmp_path)
    assert "slow overran its time in 2 of 2 runs" in comparison.verdict.sentence
    assert comparison.cells[0].time_to_solution("steps") is None
    assert (tmp_path / "runs.csv").read_text().count(",outside,True") == 2
    assert not dataclasses.replace(comparison.runs[0], seconds=0.012).overran


def test_an_edited_contestant_is_refused_by_its_folder(no_figures, tmp_path):
    first = {"a": {"method": "tempering", "replicas": 3}, "b": returning(1)}
    compare(Parabola(), first, output=tmp_path, steps=50)
    compare(Parabola(), {"a": {"replicas": 3, "method": "tempering"}}, output=tmp_path, steps=50)
    for edited in ({"a": {"method": "tempering", "replicas": 4}}, {"b": returning(2)}):
        with pytest.raises(anneal.InputError, match="has changed"):
            compare(Parabola(), edited, output=tmp_path, steps=50)
    with pytest.raises(anneal.InputError, match="replicas for methods was automatic"):
        compare(Parabola(), first, output=tmp_path, steps=50, replicas=1)


@pytest.mark.parametrize(
    ("contestants", "cause"),
    [
        ([{"method": "tampering"}], "unknown method 'tampering'"),
        (["tempring"], "or the methods auto"),
        ({"stages": {"stages": 0}}, "stages on Bits: stages must be"),
        ([{"metod": "tempering"}], "unknown option"),
        ([{"kernel": "lanes"}], "unknown kernel"),
        ([{"replicas": 0}], "replicas"),
        ([{"steps": 5}], "can't set steps"),
        ([{"method": "tempering", "replicas": 1}], "replicas"),
        ([{"schedule": "linear", "start": 5}], "belongs to the schedule"),
        ({"schedule": "linear", "method": "population"}, r"write \[\{"),
        ([lambda problem, budget, seed: 0], "wrap an outside solver"),
    ],
)
def test_a_bad_contestant_is_refused_before_the_folder_is_made(contestants, cause, tmp_path):
    with pytest.raises(anneal.InputError, match=cause):
        compare(Bits(), contestants, output=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_solver_needs_three_arguments():
    with pytest.raises(anneal.InputError, match="problem, budget, seed"):
        Solver(lambda problem: 0)
