"""Each space's states, against enumeration."""

import copy
import itertools
import math
import pickle
import tracemalloc

import numpy as np
import pytest

from anneal import InputError, Rng
from anneal.drivers.exact.outcomes import outcomes
from anneal.spaces import Box, Choices, Groups, Lists, ListsState, Permutation, Product, Subset
from anneal.states import freeze

MASK = np.array([[1, 1, 0], [0, 1, 1], [1, 1, 1], [1, 0, 1]], bool)


def assignments(cells, values, holds=lambda state: True):
    return {state for state in itertools.product(range(values), repeat=cells) if holds(state)}


def is_allowed(state, mask=MASK):
    return all(mask[cell, value] for cell, value in enumerate(state))


def arrangements(items, lists, holds=lambda list_of: True, optional=False):
    """List number `lists` stands for being left out."""
    return {
        tuple(tuple(item for item in order if list_of[item] == k) for k in range(lists))
        for list_of in assignments(items, lists + optional, holds)
        for order in itertools.permutations(range(items))
    }


def flat(state):
    if isinstance(state, ListsState):
        return tuple(tuple(row[:size].tolist()) for row, size in zip(*state, strict=True))
    return tuple(map(flat, state)) if isinstance(state, tuple) else tuple(state.ravel().tolist())


CASES = {
    "choices": (Choices("abc", "xy"), assignments(3, 2)),
    "grid": (
        Choices((["p", "q"], 2), 3, fixed={("q", 0): 1}, allowed=MASK.reshape(2, 2, 3)),
        assignments(4, 3, lambda s: is_allowed(s) and s[2] == 1),
    ),
    "all pinned": (Choices(2, 2, fixed={0: 1, 1: 0}), {(1, 0)}),
    "groups": (
        Groups(5, "gh", [2, 3], fixed={4: "g"}),
        assignments(5, 2, lambda s: sum(s) == 3 and s[4] == 0),
    ),
    "ranges": (Groups(4, 3, (1, 2)), assignments(4, 3, lambda s: len(set(s)) == 3)),
    "matching": (
        Groups(4, 3, {0: 2, 1: (1, None)}, allowed=MASK),
        assignments(4, 3, lambda s: is_allowed(s) and s.count(0) == 2 and 1 in s),
    ),
    "subset": (Subset("abcd", fixed={"b": False}), assignments(4, 2, lambda s: not s[1])),
    "so many": (Subset(5, 2), assignments(5, 2, lambda s: sum(s) == 2)),
    "so few": (Subset(5, (1, 2)), assignments(5, 2, lambda s: 1 <= sum(s) <= 2)),
    "order": (Permutation([7, 8, 9], [2, 1, 1]), set(itertools.permutations([0, 0, 1, 2]))),
    "lists": (Lists("abc", ["v", "w", "x"]), arrangements(3, 3)),
    "restricted lists": (
        Lists(4, 3, fixed={2: 0}, allowed=MASK),
        arrangements(4, 3, lambda s: is_allowed(s) and s[2] == 0),
    ),
    "optional": (
        Lists(3, 2, True, fixed={0: 1}, allowed=[[1, 1], [0, 0], [1, 1]]),
        arrangements(3, 2, lambda s: s[:2] == (1, 2), optional=True),
    ),
    "box": (Box({"a": -0.5, "b": 0}, [2.5, 1], True), set(itertools.product(range(3), range(2)))),
    "product": (
        Product(pick=Subset(2), vans=Lists(2, 2)),
        set(itertools.product(assignments(2, 2), arrangements(2, 2))),
    ),
}
NOT_UNIFORM = {"ranges", "matching", "so few", "restricted lists", "optional"}


@pytest.mark.parametrize("name", CASES)
def test_random_states_are_just_those_of_the_space(name):
    space, states = CASES[name]
    chances = outcomes(lambda rng: flat(space.random_state(rng)))
    assert set(chances) == states
    if name in NOT_UNIFORM:
        assert space.log_state_count is None
    else:
        assert space.log_state_count == pytest.approx(math.log(len(states)))
        assert list(chances.values()) == pytest.approx([1 / len(states)] * len(states))


@pytest.mark.parametrize("name", CASES)
def test_a_state_comes_back_from_its_solution_and_from_a_pickle(name):
    space, rng = CASES[name][0], Rng(0)
    for _ in range(10):
        state = space.random_state(rng)
        solution = space.decode(state)
        backs = space.encode(solution), space.validate(solution), space.validate(state)
        for back in *backs, pickle.loads(pickle.dumps(state)):
            assert freeze(back) == freeze(state) and type(back) is type(state)
        assert space.repairs(solution) is None


def test_solutions_are_in_labels_or_else_lists():
    square = np.array([[0, 1], [1, 1]])
    assert Choices((2, 2), "xy").decode(square) == [["x", "y"], ["y", "y"]]
    assert Choices((["a"], 2), 2).decode(square[:1]) == {("a", 0): 0, ("a", 1): 1}
    assert Choices(("Ann", "Bob"), 2).decode(square[0]) == {"Ann": 0, "Bob": 1}
    assert Choices([3, 4], range(5, 7)).decode(square[0]) == {3: 5, 4: 6}
    assert Groups("abc", 3).decode(np.array([2, 0, 2])) == [["b"], [], ["a", "c"]]
    assert Groups(2, np.array(["g", "h"])).decode(square[1]) == {"g": [], "h": [0, 1]}
    assert Subset({"c", "a", "b"}).decode(np.array([1, 0, 1])) == ["a", "c"]
    point = Box({"n": 0, "rate": 0}, 9, {"n": True}).decode(np.array([2.0, 3.0]))
    assert repr(point) == "{'n': 2, 'rate': 3.0}"
    both = Product(order=Permutation("ab"), count=Box(0, 5, True))
    solution = both.decode(both.encode({"count": 4, "order": ["b", "a"]}))
    assert (solution.order, solution.count, both.size) == (["b", "a"], [4], 3)


def test_a_grid_takes_its_solution_by_cell_or_by_row():
    space = Choices((["a", "b"], ["x", "y"]), [None, "on"])
    by_cell = {("b", "y"): None, ("b", "x"): "on", ("a", "x"): None, ("a", "y"): None}
    for solution in by_cell, {"b": {"y": None, "x": "on"}, "a": [None, None]}:
        assert space.encode(solution).tolist() == [[0, 0], [1, 0]]


def test_an_array_is_a_state_and_a_list_is_a_solution():
    space = Permutation([2, 0, 1])
    assert space.validate(np.array([0.0, 1, 2])).tolist() == [0, 1, 2]
    assert space.validate([0, 1, 2]).tolist() == [1, 2, 0]
    assert Subset("abc").validate([True, False, True]).tolist() == [1, 0, 1]
    state = np.arange(3)
    assert not np.shares_memory(space.validate(state), state)


def test_lists_of_any_width_and_padding_become_one_state():
    wide = np.array([[2, 0, 7, 7], [9, 9, 9, 9], [1, 1, 1, 1]]), np.array([2, 0, 1])
    state = Lists(3, 3).validate(wide)
    assert state.items.tolist() == [[2, 0], [-1, -1], [1, -1]]
    assert Lists(3, 2, optional=True).encode({}).items.tolist() == [[-1], [-1]]


def test_groups_are_refused_only_without_a_state_and_else_repaired_with_few_changes():
    rng, refused, excess = np.random.default_rng(0), 0, []
    every = np.array(sorted(assignments(6, 3)))
    counts = (every[:, :, None] == np.arange(3)).sum(axis=1)
    for trial in range(300):
        mask = rng.random((6, 3)) < (0.7 if trial % 3 else 1)
        least = rng.integers(3, size=3)
        most = least + rng.integers(4, size=3)
        fixed = {int(rng.integers(6)): int(rng.integers(3)) for _ in range(rng.integers(3))}
        holds = mask[np.arange(6), every].all(1) & ((least <= counts) & (counts <= most)).all(1)
        holds &= (every[:, list(fixed)] == list(fixed.values())).all(1)
        arguments = {"sizes": np.c_[least, most], "fixed": fixed, "allowed": mask}
        if not holds.any():
            refused += 1
            with pytest.raises(InputError):
                Groups(6, 3, **arguments)
            continue
        space, start = Groups(6, 3, **arguments), rng.integers(3, size=6)
        repaired = space.validate(start)
        for state in repaired, space.random_state(Rng(trial)):
            assert (every[holds] == state).all(1).any()
        fewest = (every[holds] != start).sum(1).min()
        assert (space.repairs(start) is None) == (fewest == 0)
        excess.append((repaired != start).sum() - fewest)
        assert excess[-1] == 0 or not mask.all()
    assert 50 < refused < 250
    assert np.mean(excess) < 0.1


def test_a_repair_changes_only_what_it_must_and_says_what():
    mask = np.array([[1, 1, 1], [0, 1, 1], [1, 1, 1], [1, 1, 1]], bool)
    lists = Lists("abcd", 3, allowed=mask, fixed={"a": 1})
    start = [["d", "a", "b"], ["c"], []]
    assert lists.decode(lists.validate(start)) == [["d"], ["c", "a"], ["b"]]
    assert "2 of 4 items ('a', 'b')" in lists.repairs(start)
    assert lists.decode(lists.encode(start)) == start
    optional = Lists("abcd", 3, True, allowed=mask, fixed={"a": 1})
    assert optional.decode(optional.validate([["b", "d"], [], []])) == [["d"], ["a"], []]
    assert Choices(4, 3, allowed=mask, fixed={3: 2}).validate([0] * 4).tolist() == [0, 1, 0, 2]
    both = Product(x=Box([0, 0], 1), pick=Subset(3, 1))
    assert both.validate(([0.5, 7], [2])).x.tolist() == [0.5, 1]
    assert "1 of 2 coordinates (1) of x." in both.repairs(([0.5, 7], [2]))


def test_a_continuous_box_is_filled_evenly():
    space, rng = Box([-1, 3, 5], [1, 6, 5], [False, True, False]), Rng(0)
    points = np.array([space.random_state(rng) for _ in range(1000)])
    assert set(points[:, 1]) == {3, 4, 5, 6} and set(points[:, 2]) == {5}
    assert abs(np.sort(points[:, 0]) - np.linspace(-1, 1, 1000)).max() < 0.15
    assert space.log_state_count == pytest.approx(math.log(2 * 4))


@pytest.mark.parametrize(
    "twin", [lambda x: x, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_arrays_stay_read_only(twin):
    space = Groups(4, 3, (0, 2), fixed={0: 1}, allowed=MASK, near=np.eye(4))
    assert space.free_cells.tolist() == [1, 2, 3]
    for thing in twin([space, space.totals(np.ones((4, 3))), space.scopes([[0, 1]])]):
        arrays = [value for value in vars(thing).values() if isinstance(value, np.ndarray)]
        assert arrays and all(a.flags.c_contiguous and not a.flags.writeable for a in arrays)


def test_memory_does_not_grow_as_items_times_groups():
    items, holders, rng = 10_000, 4_000, Rng(0)
    tracemalloc.start()
    try:
        groups = Groups(items, holders, (2, 3), fixed={0: 1})
        list(groups.totals(np.ones(items)).parts(groups.validate(np.zeros(items))))
        for space in groups, Lists(items, holders, fixed={0: 1}), Lists(items, holders):
            space.validate(space.random_state(rng))
            space.identity()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < items * holders / 4
