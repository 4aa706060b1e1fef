"""A run on sets repeats with its seed, after a checkpoint and in any process."""

import collections
import dataclasses
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import anneal
from anneal.sets import in_order, with_plain_sets, with_sorted_sets
from tests.toys import course

ITEMS = st.recursive(
    st.integers() | st.text(max_size=2) | st.none() | st.floats(allow_nan=False),
    lambda items: st.frozensets(items, max_size=3) | st.tuples(items, items),
    max_leaves=4,
)


@given(st.lists(ITEMS, unique=True).flatmap(lambda x: st.tuples(st.just(x), st.permutations(x))))
def test_any_items_have_one_order(orders):
    assert in_order(orders[0]) == in_order(orders[1])


@pytest.mark.parametrize("kind", [set, frozenset])
def test_sorted_sets_act_as_pythons_do(kind):
    plain, other = kind("anneal"), kind("lead")
    ours = with_sorted_sets(plain)
    for operate in (lambda s: s ^ other, lambda s: other - s, lambda s: s.union("xy", "z")):
        assert list(operate(ours)) == sorted(operate(plain))
    back = with_plain_sets({"a": [(ours, 1)]})
    assert back == {"a": [(plain, 1)]} and type(back["a"][0][0]) is kind


def test_the_generator_picks_from_sets_and_views_as_from_their_sorted_lists():
    names = {"pear", "fig", "apple", "plum"}
    for items in (names, frozenset(names), dict.fromkeys(sorted(names)).keys()):
        for draw in (anneal.Rng.choice, lambda rng, x: list(rng.choice(x, 2, replace=False))):
            assert draw(anneal.Rng(1), items) == draw(anneal.Rng(1), sorted(names))
        assert list(anneal.Rng(1).permutation(items)) == list(
            anneal.Rng(1).permutation(sorted(names))
        )


class Team(anneal.Problem):
    def __init__(self, label=str):
        self.worth = {label(n * 37): (n * n % 17) / 7 for n in range(40)}

    def initial_state(self, rng):
        return set(list(self.worth)[:9])

    def neighbour(self, team, rng):
        return team - {rng.choice(list(team))} | {rng.choice(set(self.worth) - team)}

    def energy(self, team):
        return abs(sum(self.worth[member] for member in team) - 3.1415)


class TeamInPlace(Team):
    def initial_state(self, rng):
        return [super().initial_state(rng), set(list(self.worth)[9:])]

    def propose(self, sides, rng):
        return [tuple(side)[rng.integers(len(side))] for side in sides]

    def apply(self, sides, pair):
        for side in sides:
            side ^= set(pair)

    def energy(self, sides):
        return super().energy(sides[0])


@pytest.mark.parametrize("problem", [Team(), Team(int), TeamInPlace(int)])
def test_a_resumed_run_takes_the_same_path(problem, tmp_path):
    options = {"steps": 1000, "seed": 0, "checkpoint": tmp_path / "run"}
    anneal.solve(problem, callback=lambda now: now.fraction > 0.3, **options)
    resumed = anneal.solve(problem, **options)
    assert course(resumed) == course(anneal.solve(problem, steps=1000, seed=0))
    assert "Sorted" not in str([type(part) for part in (resumed.best_state, *resumed.best_state)])


def test_another_process_goes_on_as_this_one_would(tmp_path):
    options = {"steps": 1000, "seed": 0, "checkpoint": str(tmp_path / "run")}
    anneal.solve(Team(), callback=lambda now: now.fraction > 0.3, **options)
    code = (
        "import anneal; from tests.anneal.test_sets import Team\n"
        f"print(anneal.solve(Team(), **{options!r}).trace.energy.tolist())"
    )
    environment = os.environ | {"PYTHONHASHSEED": "12345"}
    printed = subprocess.check_output(
        [sys.executable, "-c", code], env=environment, cwd=Path(__file__).parents[2], text=True
    )
    assert printed.strip() == str(anneal.solve(Team(), steps=1000, seed=0).trace.energy.tolist())


def test_sets_are_sorted_within_sets_dicts_and_dataclasses():
    @dataclasses.dataclass(frozen=True)
    class State:
        groups: frozenset
        by_name: dict

    letters = frozenset("simulated annealing")
    plain = State(frozenset({letters}), collections.defaultdict(set, a=set(letters)))
    ours = with_sorted_sets(plain)
    assert list(next(iter(ours.groups))) == list(ours.by_name["a"]) == sorted(letters)
    back = with_plain_sets(ours)
    assert back == plain and type(next(iter(back.groups))) is frozenset
    assert back.by_name.default_factory is type(back.by_name["a"]) is set
