"""When a run is planned by `"auto"`, and how that goes with other settings."""

import pytest

import anneal
from anneal.search import Portfolio, Restarts
from problems import TSP, Coloring, Ising
from tests.anneal.search.auto.toys import TOYS, Glass
from tests.toys import Parabola, course

RING = [(i, (i + 1) % 9) for i in range(9)]
BUILT_IN = {
    "tsp": lambda: TSP.random(20, 0),
    "colouring": lambda: Coloring.from_edges([*RING, (0, 4)], 2),
    "fewest colours": lambda: Coloring.from_edges(RING),
    "ising": lambda: Ising([[0, 1, 1], [0, 0, -1], [0, 0, 0]]),
}


@pytest.mark.parametrize("name", TOYS)
def test_it_is_the_default_for_an_own_problem(name):
    result = anneal.solve(TOYS[name](), steps=1000, seed=0)
    assert result.method == "auto" and result.coolings and "descent" in result.algorithms
    assert course(result) == course(anneal.solve(TOYS[name](), steps=1000, seed=0, method="auto"))


@pytest.mark.parametrize("name", ["plain", "rules"])
@pytest.mark.parametrize(
    "given",
    [{"schedule": "linear"}, {"method": "annealing"}, {"temperatures": (9, 1)}, {"stages": 7}],
    ids=lambda given: next(iter(given)),
)
def test_any_plan_of_the_users_comes_first(name, given):
    result = anneal.solve(TOYS[name](), steps=1000, seed=0, **given)
    assert result.algorithms == [result.method] == ["annealing"]
    assert not result.coolings and result.agreement is None


@pytest.mark.filterwarnings("ignore:no feasible state")
@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_problem_keeps_its_default_which_auto_names(name):
    default = anneal.solve(BUILT_IN[name](), steps=500, seed=0)
    assert default.method != "auto" and not default.coolings
    assert course(anneal.solve(BUILT_IN[name](), steps=500, seed=0, method="auto")) == course(
        default
    )


@pytest.mark.parametrize(("given", "method"), [({}, "auto"), ({"stages": 9}, "annealing")])
def test_a_series_leaves_the_choice_to_each_part(given, method):
    class Twice(Parabola):
        is_series = True

        def solve_series(self, series):
            for share in (0.5, 1):
                series.offer(series.solve(Parabola(), share=share, **given).best_state)

    result = anneal.solve(Twice(), steps=1000, seed=0)
    assert (result.method, result.steps, result.best_energy) == (method, 1000, 0)


@pytest.mark.parametrize("stages", [1, 2, 7, 400])
def test_given_stages_are_kept(stages):
    result = anneal.solve(Glass(), method="auto", stages=stages, steps=8000, seed=0)
    assert len(result.trace) == stages and result.steps == 8000 and result.coolings


def test_a_schedule_is_followed_even_if_auto_is_named():
    result = anneal.solve(Glass(), "constant(7)", method="auto", steps=1000, seed=0)
    assert result.method == "annealing" and (result.trace.temperature == 7).all()


@pytest.mark.parametrize("name", TOYS)
@pytest.mark.parametrize(
    "method",
    [Restarts("auto", 3), Restarts("auto", 3, "best"), Portfolio(["auto", "annealing"])],
    ids=["restarts", "restarts from the best", "portfolio"],
)
def test_it_can_be_a_member_of_another_strategy(name, method, tmp_path):
    options = {"method": method, "steps": 3000, "seed": 0}
    result = anneal.solve(TOYS[name](), **options)
    assert result.steps == 3000 and "descent" in result.algorithms
    assert result.best_energy == pytest.approx(result.trace.best[-1])
    options["checkpoint"] = tmp_path / "run"
    anneal.solve(TOYS[name](), callback=lambda now: now.fraction > 0.5, **options)
    assert course(anneal.solve(TOYS[name](), **options)) == course(result)
