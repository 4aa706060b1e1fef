"""Stored work knows a space by what the user gave, and by nothing that a release may change."""

import json
import pickle

import numpy as np
import pytest
from scipy import sparse

import anneal
from anneal.identity import identify
from anneal.identity.probes import probe_states
from anneal.spaces import Box, Choices, Groups, Lists, Permutation, Product, Subset

MASK = np.array([[1, 1, 0], [0, 1, 1], [1, 1, 1], [1, 0, 1]], bool)


def every_space():
    return Product(
        grid=Choices((["a", "b"], 2), "xyz", fixed={("b", 0): "y"}, allowed=MASK),
        groups=Groups(9, 3, [(1, 2), (0, 9), 3], fixed={0: 1}),
        pick=Subset(6, (2, 4)),
        order=Permutation(4, [1, 2, 1, 1]),
        vans=Lists(4, 3, True, fixed={2: 0}, allowed=MASK),
        point=Box([0, -3], [1, 3], [False, True]),
    )


class Everything(anneal.Problem):
    def __init__(self):
        self.space = every_space()
        self.pairs = self.space.order.scopes([[0, 1], [4]])
        self.loads = self.space.groups.totals(np.arange(9))
        self.sums = self.space.pick.totals(np.eye(2, 6) / 2)

    @anneal.cost
    def fingerprint(self, state):
        arrays = *state[:4], *state.vans, state.point
        return sum(float(array.ravel() @ np.arange(1, array.size + 1) ** 2) for array in arrays)

    @anneal.constraint(each="loads")
    def load(self, total, group):
        return total * group - 100


class Holder(anneal.Problem):
    def __init__(self, space, parts=None):
        self.space, self.parts = space, parts and parts(space)

    def energy(self, state):
        return 0


def changes(one, other):
    return identify(one).changes_since(identify(other))


def test_what_is_stored_never_changes():
    parts = json.loads(identify(Everything()).partition(" ")[2])["parts"]
    assert parts.pop("the energy along a seeded walk") == "313.550463 266 496.570461 255"
    data = {path: digest for path, digest in parts.items() if ":" not in digest}
    assert identify(data)[:13] == "#2fb9e76f582e"


def test_our_moves_starts_and_caches_play_no_part(monkeypatch):
    before, problem = identify(Everything()), pickle.loads(pickle.dumps(Everything()))
    problem.decode(problem.initial_state(anneal.Rng(0)))
    assert len(problem.space.grid.free_cells) == 3
    problem.space.table = problem.pairs.table = problem.loads.table = [1]
    for name in "random_state", "neighbour":
        monkeypatch.setattr(Product, name, None, raising=False)
    assert identify(problem) == before


@pytest.mark.parametrize(
    ("one", "other", "path"),
    [
        (Choices("ab", 2), Choices("ba", 2), "cells"),
        (Choices((2, 3), 2), Choices((3, 2), 2), "cells"),
        (Choices(4, 3, allowed=MASK), Choices(4, 3), "allowed"),
        (Groups(4, 2, fixed={0: 1}), Groups(4, 2, fixed={0: 0}), "fixed"),
        (Subset(4, (0, 2)), Subset(4, (0, 3)), "least"),
        (Permutation(2, [1, 2]), Permutation(2, [2, 1]), "repeats"),
        (Lists(4, 2), Lists(4, 2, True), "optional"),
        (Box(0, 1), Box(0, 1, True), "integer"),
        (Product(a=Subset(2)), Product(b=Subset(2)), "factors"),
    ],
)
def test_a_change_to_a_space_is_named(one, other, path):
    assert changes(Holder(one), Holder(other)).startswith(f"self.space.{path}")


def test_parts_are_known_by_their_meaning():
    def holding(parts):
        return Holder(Subset(3), parts)

    weights = np.array([[1, 0, 2], [0, 3, 0]])
    dense = holding(lambda space: space.totals(weights))
    assert changes(dense, holding(lambda s: s.totals(sparse.csc_array(weights * 1.0)))) is None
    assert "self.parts" in changes(dense, holding(lambda s: s.totals(weights[::-1])))
    scopes = holding(lambda space: space.scopes([[0, 1], [2]]))
    assert "self.parts" in changes(scopes, holding(lambda s: s.scopes([[0], [1, 2]])))
    assert changes(Holder(Subset(3, near=np.eye(3))), Holder(Subset(3))) is None


def test_the_walk_sees_what_a_constraint_reads_from_outside(monkeypatch):
    class Limited(anneal.Problem):
        space = Subset(3)

        @anneal.constraint
        def limit(self, state):
            import os

            return state.sum() - int(os.getenv("LIMIT"))

    monkeypatch.setenv("LIMIT", "5")
    before = identify(Limited())
    monkeypatch.setenv("LIMIT", "6")
    assert identify(Limited()).changes_since(before) == "the energy along a seeded walk"


def test_probes_are_states_of_the_space():
    assert len(probe_states(every_space(), 30, anneal.Rng(0))) == 30
    states = probe_states(Groups(4, 3, (1, 2), allowed=MASK), 30, anneal.Rng(0))
    assert states and all(MASK[np.arange(4), state].all() for state in states)
