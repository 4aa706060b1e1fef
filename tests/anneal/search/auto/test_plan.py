"""The plan's choices, given made-up coolings."""

import itertools
import math

import pytest

from anneal.search.auto.plan import OpenPlan, Plan


def follow(plan, reached, sweeps=1e7, temperature=1.0):
    """Return a plan's legs, if a cooling ends at `reached(its number, its share)`, or at None."""
    legs, progress = [], 0.0
    while progress < 1 - 1e-9 and not plan.has_converged:
        leg = plan.next_leg(progress, sweeps)
        energy = reached(len(legs), leg.share)
        plan.record(
            leg.method, [(True, 1.0, 0.0) if energy is None else (False, 0.0, energy)], temperature
        )
        legs.append(leg)
        progress += leg.share
        assert leg.share > 0 and progress < 1 + 1e-9 and len(legs) < 1000
    return legs


def scattered(number, share):
    return 100 + 10 * math.sin(2.4 * number)


def lower_if_longer(number, share):
    return 100 / math.sqrt(share) + 0.01 * math.sin(2.4 * number)


def no_lower_if_longer(number, share):
    return 90 if number == 0 else 100


def level(number, share):
    return 100


def never_feasible(number, share):
    return None


@pytest.mark.parametrize("reached", [scattered, lower_if_longer, level, never_feasible])
def test_the_legs_fill_the_budget_and_pilots_take_little_of_it(reached):
    for shortest, sweeps, replicas in itertools.product((0, 0.02, 0.3, 5), (10, 1e7), (None, 3)):
        legs = follow(Plan(shortest, False, replicas), reached, sweeps)
        assert sum(leg.share for leg in legs) == pytest.approx(1)
        assert sum(leg.share for leg in legs if leg.method == "pilot") < 0.25
        assert all(leg.share >= min(shortest, 1) for leg in legs if leg.method == "pilot")


@pytest.mark.parametrize("reached", [lower_if_longer, never_feasible])
def test_while_length_pays_one_cooling_has_most_of_the_budget(reached):
    assert max(leg.share for leg in follow(Plan(0, False, None), reached, 1e4)) > 0.9


@pytest.mark.parametrize(("handicap", "is_split"), [(5, False), (-5, True)])
def test_with_very_many_sweeps_tempering_is_tried_before_one_long_cooling(handicap, is_split):
    legs = follow(
        Plan(0, False, None),
        lambda n, share: 100 / share**0.5 + handicap * (n == 5),
        temperature=100,
    )
    assert legs[5].method == "tempering" and (legs[-1].share < 0.5) == is_split


def test_so_it_has_if_there_are_few_sweeps():
    assert max(leg.share for leg in follow(Plan(0, False, None), no_lower_if_longer, 50)) > 0.5


def test_if_length_does_not_pay_the_budget_is_split_between_methods():
    legs = follow(Plan(0, False, None), no_lower_if_longer)
    assert max(leg.share for leg in legs) < 0.5
    assert {leg.method for leg in legs} - {"pilot", "annealing"}


@pytest.mark.parametrize("replicas", [1, 3])
def test_the_users_number_of_replicas_rules_out_populations_and_ladders(replicas):
    methods = {leg.method for leg in follow(Plan(0, False, replicas), no_lower_if_longer)}
    assert not methods & {"population", "tempering"}


@pytest.mark.parametrize("least", [0.001, 0.1])
def test_an_open_plan_stops_once_coolings_agree_but_not_before_its_least_share(least):
    plan = OpenPlan(1e-5, False, least)
    assert least / 4 <= sum(leg.share for leg in follow(plan, level)) < 8 * least
    assert plan.has_converged


def test_an_open_plan_grows_to_its_cap_while_length_pays():
    plan = OpenPlan(1e-5, False, 0.01)
    shares = [leg.share for leg in follow(plan, lower_if_longer)]
    assert sum(shares) == pytest.approx(1) and not plan.has_converged
    assert shares == sorted(shares) and shares[-1] > 0.3


def test_among_real_numbers_a_gain_in_the_last_digits_is_no_reason_to_go_on():
    def polished(number, share):
        return 100 if number == 0 else 1 - 1e-8 * number

    assert sum(leg.share for leg in follow(OpenPlan(1e-5, True, 0.01), polished)) < 0.1


def test_a_few_ties_after_many_gains_do_not_end_an_open_plan():
    ends = [25, 20, 40, 14, 9, 6, 4, 2, 2, 2, 0]
    legs = follow(OpenPlan(1e-6, False, 1e-4), lambda number, _: ends[min(number, len(ends) - 1)])
    assert len(legs) > len(ends)
