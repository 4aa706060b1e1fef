"""A problem's class is read by what its search calls, and a result says what was dropped."""

import numpy as np
import pytest

import anneal
from anneal.contract import Description
from problems import QUBO, TSP, Coloring, Ising, MaxCut
from problems.ising.lab import LatticeIsing
from tests.toys import Bits, Parabola

TRIANGLE = [(0, 1), (1, 2), (2, 0)]


@pytest.mark.parametrize(
    "problem",
    [
        *(cls.from_edges(TRIANGLE) for cls in (Ising, QUBO, MaxCut)),
        TSP.random(5, seed=0),
        Coloring.from_edges(TRIANGLE, 3),
        LatticeIsing("chain", 4),
    ],
    ids=lambda problem: type(problem).__name__,
)
def test_every_built_in_problem_is_compiled_on_the_textbook_kernel(problem):
    result = anneal.solve(problem, kernel="metropolis", steps=200, seed=0)
    assert result.compiled and not result.dropped and "(compiled)" in str(result)


@pytest.mark.parametrize(
    "name", ["apply_discount", "identity", "delta_report", "neighbourhood", "leg_lengths", "apply"]
)
def test_a_method_that_the_search_never_calls_changes_nothing(name):
    description = Description(type("Mine", (TSP,), {name: lambda self: 1}).random(5))
    assert description.compiled and "large_step" in description.tuned_kernels
    assert description.dropped(textbook=True) == []


@pytest.mark.parametrize("name", ["energy", "distance", "_city_at", "is_feasible", "neighbour"])
def test_one_that_it_calls_drops_what_would_ignore_it(name):
    description = Description(type("Mine", (TSP,), {name: lambda self: 1}).random(5))
    assert not description.compiled and not description.tuned_kernels
    said = " ".join(description.dropped(textbook=True))
    assert f"tuned kernels, since Mine has its own {name}" in said
    assert f"machine code, since Mine has its own {name}" in said


def test_a_rule_from_a_later_base_class_is_kept():
    class Rule:
        def is_feasible(self, route):
            return route[0] == 3

    result = anneal.solve(type("Mine", (TSP, Rule), {}).random(6, seed=0), steps=2000, seed=0)
    assert result.feasible and result.best_state[0] == 3


def test_other_weights_for_the_same_moves_stay_compiled():
    description = Description(type("Mine", (TSP,), {"move_weights": {"shift": 1}}).random(5))
    assert description.compiled and not description.tuned_kernels


def test_results_and_the_command_say_what_was_dropped(command, tmp_path):
    source = (
        "from problems import TSP\n"
        "class Tolled(TSP):\n"
        "    def energy(self, route): return super().energy(route) + route[0]\n"
        "problem = Tolled.random(5, seed=0)\n"
    )
    (tmp_path / "tolled.py").write_text(source)
    exec(source, space := {})
    texts = [
        command("solve", "tolled.py:problem", "--steps", 100).out,
        str(anneal.solve(space["problem"], steps=100)),
        str(anneal.sample(space["problem"], 5.0, draws=300, seed=0)),
    ]
    assert all("(plain Python)" in text for text in texts)
    texts.append(str(anneal.compare(space["problem"], "linear", runs=1, steps=50, workers=1)))
    texts.append(command("solve", "tolled.py:problem", "--steps", 100, "--json").out)
    for text in texts:
        assert "delta_reverse and delta_shift" in text and "@anneal.compiled on Tolled" in text


def test_a_delta_beside_a_neighbour_is_said_to_be_unused():
    problem = type("Mine", (Parabola,), {"delta": lambda self, x, move: 0})()
    assert "belongs with propose" in str(anneal.solve(problem, steps=10))


class Bounded(Bits):
    def __init__(self):
        super().__init__()
        self.lower_bound = 0

    def offset(self):
        return 0

    def energy(self, bits):
        return super().energy(bits) + self.offset()


@pytest.mark.parametrize("name", ["energy", "offset"])
def test_a_bound_for_another_energy_is_dropped_even_where_the_start_meets_it(name):
    inherited = getattr(Bounded, name)
    shifted = type("Mine", (Bounded,), {name: lambda *given: inherited(*given) - 10})
    result = anneal.solve(shifted(), steps=2000, seed=0, initial_state=np.ones(10, int))
    assert (result.best_energy, result.stop_reason) == (-10, "steps")
    assert f"its lower_bound, since Mine has its own {name}" in result.dropped


def test_a_bound_that_the_user_gave_afterwards_holds():
    problem = type("Mine", (Bits,), {"energy": lambda self, bits: bits.sum() - 10})()
    problem.lower_bound = -10
    assert anneal.solve(problem, seed=0).stop_reason == "lower_bound"


def test_a_property_or_a_method_that_a_helper_object_calls_counts_as_the_energys_code():
    class Helper:
        def total(self, problem):
            return problem.bonus() + problem.shift

    class Base(Bits):
        lower_bound, helper, shift = 0, Helper(), property(lambda self: 0)

        def bonus(self):
            return 0

        def energy(self, bits):
            return bits.sum() + self.helper.total(self)

    assert Description(Base()).lower_bound == 0
    for member in ({"bonus": lambda self: -100}, {"shift": property(lambda self: -100)}):
        assert Description(type("Mine", (Base,), member)()).lower_bound == -np.inf


def test_a_drift_names_the_method_that_a_subclass_replaced():
    doubled = type("Mine", (TSP,), {"distance": lambda *given: 2 * TSP.distance(*given)})
    with pytest.raises(anneal.ProblemError, match="Mine replaced distance"):
        anneal.solve(doubled.random(8, seed=0), steps=500, seed=0)
