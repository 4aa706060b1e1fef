import itertools

import numpy as np
import pytest

import anneal
from anneal.spaces import Box, Choices, Groups, Lists, Permutation, Product, Subset

SPACES = [
    Choices((2, 2), 2, fixed={(0, 0): 1}),
    Choices(40, 3, fixed={0: 1}),
    Groups(4, 2, sizes=2),
    Subset(1),
    Subset(3),
    Subset(3, size=3),
    Permutation(2),
    Permutation(2, repeats=2),
    Permutation(30),
    Lists(2, 2, optional=True),
    Box([0, -1], [1, 1]),
    Box([0], [3], integer=True),
    Product(order=Permutation(2), taken=Subset(2)),
]


class Sound(anneal.Problem):
    def __init__(self, space, slope):
        self.space, self.slope = space, slope

    @anneal.cost
    def height(self, state):
        return self.slope * self.first(state)

    @anneal.constraint
    def low(self, state):
        return self.slope * (self.first(state) - 0.5)

    def first(self, state):
        return (state[0] if isinstance(state, tuple) else state).flat[0]


@pytest.mark.parametrize("slope", [0, 1])
@pytest.mark.parametrize("space", SPACES, ids=repr)
def test_a_sound_problem_raises_no_alarm(space, slope):
    report = anneal.check(Sound(space, slope), time_limit=0.3)
    assert report.faults == []
    assert report.spot_checked


class Rows(anneal.Problem):
    def __init__(self):
        self.space = Choices((["Ann", "Bob"], 2), 3)
        self.calls, self.scratch = 0, np.zeros(2, int)


class Counting(Rows):
    @anneal.cost(each="row")
    def faulty(self, row, number):
        self.calls += 1
        return row.sum()


class Noisy(Rows):
    @anneal.constraint(each="row")
    def faulty(self, row, number, ticks=itertools.count()):  # noqa: B008
        return -1 - next(ticks)


class Remembering(Rows):
    @anneal.cost(each="row")
    def faulty(self, row, number):
        self.scratch[number] = row.sum()
        return self.scratch.max()


class Overhearing(Rows):
    @anneal.cost(each="row")
    def work(self, row, number):
        self.scratch[number] = row.sum()
        return 0

    @anneal.cost(each="row", guide=True)
    def faulty(self, row, number):
        return self.scratch[number]


class Raising(Rows):
    @anneal.constraint(each="row")
    def faulty(self, row, number):
        return [0][number]


@pytest.mark.parametrize(
    ("problem", "kind", "words"),
    [
        (Counting, "unrepeatable", "changes self.calls each time"),
        (Noisy, "unrepeatable", "for row 'Bob', is not repeatable"),
        (Remembering, "unrepeatable", "not repeatable"),
        (Overhearing, "unrepeatable", "not repeatable"),
        (Raising, "error", "in the constraint faulty, for row 'Bob'"),
    ],
)
def test_a_faulty_rule_is_named(problem, kind, words):
    (fault,) = anneal.check(problem()).faults
    assert (fault.kind, fault.method) == (kind, "faulty")
    assert words in fault.message


def test_scratch_space_is_no_fault():
    class Sorting(Rows):
        @anneal.cost(each="row")
        def spread(self, row, number):
            self.scratch[:] = np.sort(row) + 1
            return self.scratch[1] - self.scratch[0]

    report = anneal.check(Sorting(), time_limit=0.3)
    assert report.ok
    assert any("self.scratch" in line for line in report.unchecked)


@anneal.compiled
class Squares(anneal.Problem):
    def __init__(self, size):
        self.space, self.sizes = Subset(4), np.full(4, size, np.int8)

    @anneal.cost(each="cell")
    def area(self, taken, item):
        return self.sizes[item] * self.sizes[item] > taken


@pytest.mark.filterwarnings("ignore:overflow")
def test_machine_code_is_held_to_the_recount():
    assert "compiled and interpreted code agree" in str(anneal.check(Squares(2)))
    assert [fault.kind for fault in anneal.check(Squares(12)).faults] == ["compiled"]
