"""Machine code takes the same steps as Python, within the room that its arrays have."""

import math

import numpy as np
import pytest

import anneal
from anneal.incremental import trail
from anneal.incremental.pool import ListPool
from anneal.kernels.incremental import CensoredKernel, GuidedKernel
from anneal.native import streams
from anneal.native.objects import reachable
from anneal.spaces import Box, Choices, Groups, Lists, Permutation, Product
from tests.ruled import (
    CompiledErrands,
    CompiledEverything,
    Errands,
    Everything,
    constraint,
    cost,
    noise,
    stated,
)
from tests.toys import course


@pytest.mark.parametrize(
    ("kernel", "classes"),
    [("guided", (Everything, CompiledEverything)), ("metropolis", (Errands, CompiledErrands))],
)
def test_plain_and_compiled_runs_are_the_same(kernel, classes):
    plain, compiled = (anneal.solve(make(), steps=4000, seed=0, kernel=kernel) for make in classes)
    assert compiled.compiled and not plain.compiled
    assert course(plain) == course(compiled)


@anneal.compiled
class Faulty(anneal.Problem):
    """It starts from a whole number, goes on in floats, and fails below `edge`."""

    def __init__(self, fault=0, edge=-math.inf):
        self.fault, self.edge = fault, edge

    def initial_state(self, rng):
        return 1000

    def neighbour(self, x, rng):
        return x + rng.random() - 0.5

    @anneal.cost
    def height(self, x):
        if x > self.edge:
            return abs(x - 0.25)
        if self.fault == 0:
            return math.nan
        if self.fault == 1:
            raise RuntimeError("too low")
        return None


def test_own_moves_compile_and_a_whole_start_goes_on_in_floats():
    result = anneal.solve(Faulty(), steps=50_000, seed=0, temperatures=(0.1, 0.001))
    assert result.compiled and result.best_state == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        (0, anneal.ProblemError, "returned NaN"),
        (1, RuntimeError, "too low"),
        (2, TypeError, "got None"),
    ],
)
def test_a_compiled_rule_that_fails_in_mid_run_is_named_and_the_best_is_kept(fault, error, words):
    with pytest.raises(error, match=f"(?s){words}.*arose in the cost height") as raised:
        anneal.solve(Faulty(fault, 500.0), steps=50_000, seed=0, temperatures=(0.1, 0.001))
    result = raised.value.result
    assert 500 < result.best_state < 1000 and result.best_energy == result.best_state - 0.25


def test_in_a_space_python_names_the_part_as_well(monkeypatch):
    monkeypatch.setattr("anneal.incremental.runner._SURVEY_MOVES", 0)  # It would fail there.
    start = {"Ann": [0, 1, 2], "Bob": [3, 4, 5, 6]}
    kernel = CensoredKernel(CompiledErrands(1), streams(0, 1), [Errands().space.encode(start)])
    with pytest.raises(anneal.ProblemError, match="walking, for list 'Bob', returned None"):
        kernel.advance(math.inf, 10_000)
    assert kernel.best_energies[0] == Errands().energy(kernel.best_state(0))


@pytest.mark.parametrize("size", [3, 99], ids=["at once", "on a rare path"])
def test_a_compiled_rule_may_not_write_to_its_part(size):
    @anneal.compiled
    class Writing(anneal.Problem):
        def __init__(self):
            self.space, self.size = Lists(3, 1), size

        @anneal.cost(each="list")
        def tidy(self, items, number):
            if len(items) == self.size:
                items[0] = 0
            return items[0]

    with pytest.raises(anneal.ProblemError, match="(?s)tidy.*(read-only|readonly)"):
        anneal.solve(Writing(), steps=100, seed=0)


class MeasuredTrail(trail.Trail):
    """Python's trail, held to the room that machine code's would have."""

    room = 0

    def reserve(self, writes):
        self.room += writes

    def write(self, array, index, value):
        assert self.size < self.room and index >= 0 and array.itemsize == 8
        super().write(array, index, value)


def crowded(space):
    """Every part changes with every edit, in floats that round, and is broken half of the time."""
    members = {}
    if hasattr(space, "cells"):
        members["rows"] = space.scopes([space.cells.labels_of(np.arange(space.size))] * 3)
    if isinstance(space, Choices):
        members["sums"] = space.totals(np.random.default_rng(0).random((3, space.size * 3)))
    for each in [*space.partitions(), *members]:
        members[f"most {each}"] = cost(noise, each=each, combine="max")
        members[f"limit {each}"] = constraint(lambda *part: noise(*part) - 0.5, each=each)
    return stated(space, **members)


@pytest.mark.parametrize(
    "space",
    [
        Choices((3, 8), 3),
        Groups(9, 9, sizes=(0, 9), allowed=~np.eye(9, dtype=bool)),
        Groups(30, 2),
        Permutation(40),
        Lists(20, 1),
        Lists(20, 6, optional=True),
        Box([0] * 12, 1),
        Product(order=Permutation(30), vans=Lists(4, 2)),
    ],
    ids=repr,
)
def test_the_longest_moves_and_excursions_fit_the_trail_and_the_pools(space, monkeypatch):
    monkeypatch.setattr("anneal.incremental.assembly.Trail", MeasuredTrail)
    monkeypatch.setattr("anneal.incremental.runner._SURVEY_MOVES", 8)
    GuidedKernel(crowded(space), streams(0, 1)).advance(math.inf, 150)
    replica, rng = CensoredKernel(crowded(space), streams(0, 1))._replicas[0], anneal.Rng(0)
    replica.ledger.weights[:] = 0
    for _ in range(3):
        replica.moves.tune()
        moves = 0
        while moves < trail.MOST_MOVES:
            moves += replica.attempt(rng, 1.0)
        replica.commit()
    for pool in (each for each in reachable(replica) if isinstance(each, ListPool)):
        # The most that the trail allows: the longest list, written anew twice for every edit.
        pool.load(
            np.arange(pool.item_count), np.eye(len(pool.sizes), dtype=int)[0] * pool.item_count
        )
        for splices in (2, 2 * trail.MOST_EDITS):
            for _ in range(splices):
                pool.splice(0, 0, 0, 0, 0, 1)
                replica.trail.size = 0
            pool.compact()
        assert pool.part(0).tolist() == list(range(pool.item_count))
