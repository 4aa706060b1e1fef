import json
import warnings

import pytest

import anneal
from anneal.search import Annealing
from anneal.spaces import Groups


class Tables(anneal.Problem):
    def __init__(self, seats=1):
        self.space = Groups(
            ["Ann", "Bob", "Cy"], ["top", "low"], fixed={"Ann": "top", "Bob": "top"}
        )
        self.seats = seats

    @anneal.cost(each="cell")
    def distance(self, table, guest):
        return 10 * table

    @anneal.cost
    def hire(self, state):
        return 2.5

    @anneal.constraint(each="group")
    def crowding(self, guests, table):
        return len(guests) - self.seats


def test_an_infeasible_result_says_what_is_broken_whatever_becomes_of_the_problem():
    with pytest.warns(anneal.AnnealWarning, match="loosen the constraints.*breaks crowding"):
        result = anneal.solve(problem := Tables(), steps=0, initial_state=[["Ann", "Bob"], ["Cy"]])
    problem.seats = 9
    assert result.costs == {"distance": 10, "hire": 2.5}
    assert result.violations == [anneal.Violation("crowding", "top", 1)]
    assert "distance 10, hire 2.5" in str(result)
    assert "crowding at top by 1" in str(result)


def test_the_command_says_what_is_broken(command):
    run = ("solve", "tests.anneal.rules.test_results:Tables", "--steps", 200, "--seed", 0)
    assert "crowding at top by" in command(*run).out
    report = json.loads(command(*run, "--json").out)
    assert sum(report["costs"].values()) == report["objective"]
    amount = 2 - report["costs"]["distance"] // 10
    assert report["violations"] == [{"rule": "crowding", "where": "top", "amount": amount}]


@pytest.mark.parametrize(("top", "noted"), [(["Ann"], True), (["Ann", "Bob"], False)])
def test_a_repaired_start_is_noted(top, noted):
    start = {"top": top, "low": [guest for guest in ["Bob", "Cy"] if guest not in top]}
    result = anneal.solve(Tables(3), steps=0, initial_state=start)
    with warnings.catch_warnings(action="ignore"):
        samples = anneal.sample(
            Tables(3), 5, draws=5, burn_in=5, seed=0, initial_states=[start] * 2
        )
    assert result.solution == {"top": ["Ann", "Bob"], "low": ["Cy"]}
    for notes in (result.notes, samples.notes):
        assert any("repaired" in note and "'Bob'" in note for note in notes) == noted


def test_a_start_of_the_problems_own_may_be_a_solution(tmp_path):
    class Started(Tables):
        def initial_state(self, rng):
            return {"top": ["Ann", "Bob"], "low": ["Cy"]}

    assert anneal.solve(Started(3), steps=0).best_energy == 12.5
    assert anneal.solve(Started(3), steps=200, seed=0, checkpoint=tmp_path / "a").best_energy == 2.5
    assert len(anneal.exact(Started(3), 1)) == 2


def test_rules_work_with_a_problems_own_moves_and_no_space():
    class Number(anneal.Problem):
        def initial_state(self, rng):
            return 9

        def neighbour(self, x, rng):
            return x + rng.choice([-1, 1])

        @anneal.cost
        def size(self, x):
            return x * x

        @anneal.constraint
        def at_least_three(self, x):
            return 3 - x

    result = anneal.solve(Number(), steps=2000, seed=0)
    assert (result.solution, result.costs, result.violations) == (3, {"size": 9}, [])
    assert "costs" not in str(result)


@pytest.mark.parametrize(
    "call",
    [
        lambda: anneal.solve(Tables(), steps=10),
        lambda: anneal.sample(Tables(seats=3), 10, draws=8, seed=0),
    ],
)
def test_a_warning_points_at_the_users_line(call):
    with pytest.warns(anneal.AnnealWarning) as caught:
        call()
    assert {(w.filename, w.lineno) for w in caught} == {(__file__, call.__code__.co_firstlineno)}


def test_a_strategy_is_given_states_where_the_problem_starts_from_a_solution():
    drawn = []

    class Seated(Tables):
        def initial_state(self, rng):
            return {"top": ["Ann", "Bob"], "low": ["Cy"]}

    class Drawing(Annealing):
        def start(self, search):
            drawn.extend(search.new_states(1))
            return super().start(search)

    anneal.solve(Seated(seats=2), method=Drawing(), steps=10, seed=0)
    assert drawn[0].tolist() == [0, 0, 1]


def test_a_space_that_is_made_anew_each_time_is_refused():
    class Fresh(anneal.Problem):
        space = property(lambda self: Groups(3, 2))

        @anneal.cost(each="cell")
        def distance(self, table, guest):
            return table

    with pytest.raises(anneal.ProblemError, match="set self.space in __init__"):
        anneal.solve(Fresh(), steps=10)
