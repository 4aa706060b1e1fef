"""The first tries against their scorers, and the sums behind the tables of the default plan."""

import itertools
import math

import numpy as np
import pytest

import anneal
from anneal.statistics import paired_test
from benchmarks import common
from benchmarks.families import gaps
from benchmarks.families.routes import RoutesCase
from benchmarks.planning import load
from benchmarks.planning.cases import KnapsackCase
from benchmarks.planning.doubts import Answer, shares_with_a_note
from benchmarks.planning.races import verdict

pytestmark = pytest.mark.usefixtures("data")

PRICED = ["bur26a", "lj13", "tour-a280", "cover-scp41", "assign-c10200"]


def walk(problem, steps):
    """Make random moves of each kind in turn. Yield the state, the old energy and any delta."""
    rng = anneal.Rng(0)
    state = problem.initial_state(rng)
    kinds = [f"_{kind}" for kind in getattr(problem, "move_weights", ())] or [""]
    for kind in itertools.islice(itertools.cycle(kinds), steps):
        if (move := getattr(problem, f"propose{kind}")(state, rng)) is not None:
            before, delta = problem.energy(state), getattr(problem, f"delta{kind}", None)
            price = delta and delta(state, move)
            getattr(problem, f"apply{kind}")(state, move)
            yield state, before, price


@pytest.mark.parametrize("name", PRICED)
def test_a_delta_is_the_change_in_energy(name):
    problem = load(name).problem
    for state, before, price in walk(problem, 100):
        after = problem.energy(state)
        assert price == pytest.approx(after - before, abs=1e-12 * (abs(before) + abs(after)))


@pytest.mark.parametrize("name", [*PRICED, "route-X-n101", "shop-ft10", "knapsack", "rastrigin"])
def test_a_feasible_energy_is_the_score(name):
    case = load(name)
    if name in ("assign-c10200", "route-X-n101"):  # Random plans must fit.
        case.capacity = 25 * case.capacity
    for state, _, _ in walk(case.problem, 30):
        score = case.score(case.problem.decode(state))
        assert case.problem.energy(state) == pytest.approx(score, abs=1e-4)


@pytest.mark.parametrize("name", ["route-X-n101", "assign-c10200"])
def test_an_overloaded_plan_is_infeasible_and_has_no_gap(name):
    case = load(name)
    state = case.problem.initial_state(anneal.Rng(0))
    assert not case.problem.is_feasible(state)
    assert case.gap_of(case.problem.decode(state)) == math.inf


def test_the_knapsacks_optimum_is_the_best_of_all_packings():
    case = KnapsackCase(items=10)
    found = [case.gap_of(np.array(packed)) for packed in itertools.product((0, 1), repeat=10)]
    assert (min(found), found[0], found[-1]) == (0, 100, math.inf)


@pytest.mark.parametrize(
    ("ours", "expected"),
    [([2] * 10 + [0] * 2, "worse"), ([2] * 9 + [0] * 3, "noise"), ([0] * 12, "better")],
)
def test_a_verdict_takes_ten_seeds_of_twelve(ours, expected):
    assert verdict(paired_test(ours, [1] * 12).difference) == expected


def test_notes_are_counted_by_how_a_run_ended():
    ends = [(math.inf, True), (6, False), (0, False)]
    answers = [Answer("case", 1, *end) for end in ends]
    assert shares_with_a_note(answers) == ["1 of 2 (50%)", "", "0 of 1 (0%)"]


def test_a_peer_that_is_left_out_keeps_its_figure(monkeypatch, tmp_path):
    rows = [["X-n101", "5.42", "0.10"], ["R101", "none", "0.20"]]
    table = common.Table("Routes", "", ["Instance", "OR-Tools", "PyVRP"], rows)
    (page := tmp_path / "page.md").write_text(table.markdown(), "utf-8")
    monkeypatch.setattr(common, "PAGE", page)
    monkeypatch.setattr(RoutesCase, "pyvrp", lambda case, seconds: None)
    monkeypatch.setenv("ANNEAL_PEERS", "pyvrp")
    assert gaps.peer_gap("or_tools", "Routes", "X-n101") == 5.42
    assert gaps.peer_gap("or_tools", "Routes", "R101") == math.inf
    assert gaps.peer_gap("pyvrp", "Routes", "X-n101") == math.inf
