"""The benchmarks' scorers against published plans, and the examples' rules against the scorers."""

import dataclasses
import math
import re

import numpy as np
import pytest

import anneal
from benchmarks.families import load
from benchmarks.families.by_hand import RosterAsRules
from benchmarks.families.case import Infeasible
from benchmarks.families.larger import DeliveriesWithoutMatrix
from examples import roster_by_hand

pytestmark = pytest.mark.usefixtures("data")

ROUTES = ["X-n101", "X-n251", "X-n502", "X-n1001", "C101", "R101", "RC208", "R1_2_1", "R1_10_1"]


def published_plan(case):
    routes = re.findall(r"Route #\d+:(.*)", case.path.with_suffix(".sol").read_text())
    plan = [[int(customer) - 1 for customer in route.split()] for route in routes]
    return plan + [[] for _ in range(case.vans - len(plan))]


def energy_if_feasible(problem, plan):
    explanation = anneal.explain(problem, plan)
    return None if explanation.violations else sum(explanation.costs.values())


def score_if_feasible(case, plan):
    try:
        return case.score(plan)
    except Infeasible:
        return None


@pytest.mark.parametrize("name", ROUTES)
def test_a_published_plan_scores_its_value_with_the_scorer_and_the_example(name):
    case = load(name)
    plan, tenths = published_plan(case), 1 if case.windows is None else 10
    assert case.gap_of(plan) == 0
    assert energy_if_feasible(case.problem, plan) == round(tenths * case.best_known)


def test_routes_without_a_matrix_have_the_same_rules():
    case = load("R101")
    plan = [route[::-1] for route in published_plan(case)]
    ours, theirs = (anneal.explain(p, plan) for p in (DeliveriesWithoutMatrix(case), case.problem))
    assert (ours.costs, ours.violations) == (theirs.costs, theirs.violations)
    assert ours.violations


@pytest.mark.parametrize(
    ("name", "spoil", "rule"),
    [
        ("X-n101", lambda plan: plan[1:], "once"),
        ("X-n101", lambda plan: [*plan, [0]], "once"),
        ("X-n101", lambda plan: [plan[0] + plan[1], *plan[2:]], "capacity"),
        ("R101", lambda plan: [plan[0][::-1], *plan[1:]], "windows"),
        ("R101", lambda plan: [[stop] for stop in range(100)], "fleet"),
    ],
)
def test_the_scorer_refuses_broken_routes(name, spoil, rule):
    case = load(name)
    plan = spoil(published_plan(case))
    assert case.gap_of(plan) == math.inf
    with pytest.raises(Infeasible, match=rule):
        case.score(plan)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("ft10", {}),
        ("tai50_20", {}),
        ("c10200", {"capacity": np.full(10, 400)}),
        ("scp41", {"rows": [[0, 1], [1, 2, 3], [4, 999]]}),
        ("t60", {"capacity": 3000}),
    ],
)
def test_an_example_and_its_scorer_agree_on_random_plans(name, changes):
    """The changes loosen the constraints, until random plans fall on both sides of them."""
    case = load(name)
    case, rng = dataclasses.replace(case, **changes), np.random.default_rng(0)
    plans = [case.problem.decode(case.problem.initial_state(rng)) for _ in range(30)]
    scores = [score_if_feasible(case, plan) for plan in plans]
    assert [energy_if_feasible(case.problem, plan) for plan in plans] == scores
    assert any(scores) and (None in scores) == bool(changes)


def test_seating_and_its_scorer_agree_on_random_plans():
    case, rng = load("seating"), np.random.default_rng(0)
    case = dataclasses.replace(case, couples=[], feuds=case.feuds[:10])
    plans = [rng.permutation(120).reshape(15, 8).tolist() for _ in range(20)]
    apart = [energy_if_feasible(case.problem, plan) for plan in plans]
    together = [score_if_feasible(case, plan) for plan in plans]
    assert [count and len(case.friends) - count for count in apart] == together
    assert any(together) and None in together


def test_the_curve_and_its_scorer_agree():
    case = load("curve")
    assert round(case.problem.energy(np.array(case.TRUE))) == case.score(case.TRUE)
    assert 0 < case.gap_of(case.TRUE) < 10


@pytest.mark.parametrize(
    ("weeks", "broken"),
    [
        ("EEDDN.. DDDD... DDNN... EEEE...", []),
        ("D..DDD. .DDDD.. DDDD... DDDD..D", []),
        (".DDDD.. DDDDD.. DDDD... .DDDDD.", []),
        ("DEDDD.. DDDD... DDDD... DDDD...", ["short_rests"]),
        ("DDDDDD. .DDD... DDDD... DDDD...", ["long_runs"]),
        ("DDDD... DDDD... DDDD... DDDD...", ["working_time"]),
        ("DDDDD.. DDDDD.. DDDDD.. DDDD...", ["working_time"]),
        ("DDDDD.. DDDDD.. DDDDD.. D..D...", ["short_runs"]),
        ("DD.DDD. .DDDD.. DDDD... DDDD...", ["short_breaks"]),
        ("..DDDDD ..DDDDD ..DDDD. .DDD...", ["weekends"]),
        ("NNNNN.. DDDD... DDDD... DDDD...", ["too_many_of_a_kind"]),
    ],
)
def test_the_roster_and_its_scorer_agree_on_one_nurse(weeks, broken):
    """Her contract is 17 or 18 shifts in runs of 2 to 5, with at most 4 nights and 2 weekends."""
    case = load("Instance8")
    case = dataclasses.replace(case, staff=[case.staff[1]._replace(days_off=[])])
    plan = np.array([[".EDLN".index(shift) for shift in weeks.replace(" ", "")]])
    assert [found.rule for found in anneal.explain(case.problem, plan).violations] == broken
    assert energy_if_feasible(case.problem, plan) == score_if_feasible(case, plan)


def test_the_roster_as_rules_is_the_roster_by_hand():
    ward, rng = roster_by_hand.problem, np.random.default_rng(0)
    for _ in range(10):
        plan = ward.initial_state(rng)
        found = anneal.explain(RosterAsRules(ward), plan)
        penalty = ward.HARD * sum(violation.amount for violation in found.violations)
        assert found.costs["discomfort"] + penalty == ward.energy(plan)
