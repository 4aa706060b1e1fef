"""The set-up: its searches against brute force, and its obedience to limits."""

import itertools
import math

import numpy as np
import pytest

import anneal
from anneal.kernels import Allowance
from anneal.native import streams
from problems import TSP
from problems.tsp.large_step import LargeStepKernel, space
from problems.tsp.large_step.boxes import neighbours_in_space
from problems.tsp.large_step.construction import greedy_tour
from problems.tsp.large_step.curve import curve_order
from problems.tsp.large_step.neighbours import neighbour_lists
from problems.tsp.large_step.work import finish
from problems.tsp.metrics import full_matrix
from problems.tsp.tuning import NEAREST
from tests.problems.tsp.cases import random_matrix

RNG = np.random.default_rng(0)
CLUSTERS = 1000 * RNG.random((7, 1, 2)) * (2, 1) + RNG.random((7, 61, 2))
PROBLEMS = {
    "plane": TSP.random(400, 0),
    "path": TSP.random(400, 1, start=5, end=9),
    "twins": TSP(RNG.integers(0, 25, (900, 2)), start=0),
    "globe": TSP(RNG.uniform(-90, 90, (400, 2)) * (1, 2), metric="great_circle"),
    "matrix": TSP.from_matrix(random_matrix(60, 0, True)),
    "one-way": TSP.from_matrix(random_matrix(60, 0, False), end=3),
    "roads": TSP.from_matrix(20 * random_matrix(60, 0, True) + random_matrix(60, 1, False)),
    "barred": TSP.from_matrix(1e30 ** RNG.integers(0, 3, (30, 30)) + RNG.random((30, 30))),
}


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_the_curve_goes_through_a_grid_from_neighbour_to_neighbour(dimensions):
    grid = np.random.default_rng(0).permutation(
        np.indices((8,) * dimensions).reshape(dimensions, -1).T
    )
    order = curve_order(TSP(grid)._distances)
    assert (abs(np.diff(grid[order], axis=0)).sum(axis=1) == 1).all()


def test_a_far_point_does_not_blur_the_curve():
    line = np.append(np.random.default_rng(0).permutation(100), 1e15)
    assert (np.diff(line[curve_order(TSP(line[:, None])._distances)]) > 0).all()


@pytest.mark.parametrize(
    "points",
    [CLUSTERS.reshape(-1, 2), RNG.random((333, 3)) * (3, 2, 1), RNG.random((5, 2)) * (9, 1)],
)
def test_the_boxes_give_the_nearest_and_the_nearest_in_each_quadrant(points):
    table = TSP(points)._distances.table[curve_order(TSP(points)._distances)]
    for city, listed in enumerate(finish(neighbours_in_space(table))):
        offsets = table - table[city]
        others = np.argsort(np.square(offsets).sum(axis=1))[1:]
        quadrants = (offsets[others, :2] > 0) @ (1, 2)
        expected = {*others[:NEAREST], *others[np.unique(quadrants, return_index=True)[1]]}
        assert listed[: min(NEAREST, len(others))].tolist() == others[:NEAREST].tolist()
        assert sorted(listed[listed != city]) == sorted(expected)


def test_directions_in_a_matrix_link_up_clusters():
    distances = TSP.from_matrix(full_matrix(TSP(CLUSTERS.reshape(-1, 2))._distances))._distances
    for steps, clusters_linked in ((0, 0), (math.inf, 7)):
        lists = finish(neighbour_lists(distances, steps)) // 61
        leaves = lists != np.arange(len(lists))[:, None] // 61
        assert leaves.reshape(7, -1).any(axis=1).sum() == clusters_linked


def test_the_greedy_tour_is_the_one_from_every_pair_if_its_lists_are_long(monkeypatch):
    monkeypatch.setattr("problems.tsp.large_step.construction._GREEDY_WIDTH", 60)
    problem = TSP.random(60, 0)
    matrix, n = full_matrix(problem._distances), problem.n
    far_end, degrees, length = list(range(n)), [0] * n, 0.0
    for a, b in sorted(itertools.combinations(range(n), 2), key=matrix.__getitem__):
        if max(degrees[a], degrees[b]) < 2 and far_end[a] != b:
            first, last = far_end[a], far_end[b]
            far_end[first], far_end[last] = last, first
            degrees[a], degrees[b], length = degrees[a] + 1, degrees[b] + 1, length + matrix[a, b]
    lists = np.argsort(matrix)
    tour = problem.validate_state(finish(greedy_tour(problem._distances, lists, 2**-20)))
    assert problem.energy(tour) == pytest.approx(length + matrix[first, last])


def test_a_matrix_in_which_all_have_the_same_nearest_gets_a_tour():
    tolls = np.random.default_rng(0).random(300)
    result = anneal.solve(TSP.from_matrix(tolls + tolls[:, None]), steps=0)
    assert result.best_energy == pytest.approx(2 * tolls.sum())
    assert sorted(result.best_state) == list(range(300))


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_set_up_may_be_cut_short_after_any_piece(name, monkeypatch):
    monkeypatch.setattr(space, "_GRACE", -1)
    problem, lengths = PROBLEMS[name], []
    for pieces in (*range(12), 20, 40, 10**6):
        asked = itertools.count()
        allowance = Allowance(is_over=lambda: next(asked) >= pieces)  # noqa: B023
        kernel = LargeStepKernel(problem, streams(0, 1), None, allowance)
        assert next(asked) <= pieces + 3
        lengths.append(kernel.energies[0])
        for _ in range(3):
            kernel.advance(kernel.end_points()[0], 20)
            kernel.adapt(1.0, 0.5)
        assert kernel.energies[0] == problem.energy(problem.validate_state(kernel.state(0)))
    assert lengths[-1] < lengths[0]


def test_a_time_limit_ends_the_set_up_but_a_budget_of_steps_does_not(monkeypatch):
    monkeypatch.setattr(space, "_GRACE", -1)
    problem = TSP.random(2000, 0)
    rough, decent = (
        anneal.solve(problem, seed=0, **budget).best_energy / (0.7124 * math.sqrt(2000))
        for budget in ({"time_limit": 1e-9}, {"steps": 0})
    )
    assert decent < 1.08 < 1.3 < rough < 1.5


def test_few_cities_get_a_rough_tour_too(monkeypatch):
    monkeypatch.setattr(space, "_GRACE", -1)
    result = anneal.solve(TSP.random(300, 0), time_limit=1e-9, seed=0)
    assert result.best_energy < 1.5 * 0.7124 * math.sqrt(300)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("symmetric", [False, True])
def test_potentials_stay_finite_on_the_least_lengths(symmetric):
    problem = TSP.from_matrix(2.0**-1030 * random_matrix(20, 0, symmetric))
    kernel = LargeStepKernel(problem, streams(0, 1))
    kernel.space.prepare()
    potentials = kernel.space.network.potentials
    assert potentials.any() and np.isfinite(potentials).all()


@pytest.mark.parametrize("name", ["plane", "roads"])
def test_a_checkpoint_resumes_while_better_candidates_are_prepared(name, tmp_path, monkeypatch):
    monkeypatch.setattr(space, "_PORTION", 100)
    problem, prepared = PROBLEMS[name], []
    options = {"steps": 4000, "seed": 0, "stages": 40, "method": "annealing"}
    unbroken = anneal.solve(problem, **options)
    prepare = space.TourSpace.prepare
    monkeypatch.setattr(
        space.TourSpace, "prepare", lambda self: (prepare(self), prepared.append(self.prepared))
    )
    for steps in (300, 400, 1000, 5000):
        resumed = anneal.solve(
            problem,
            checkpoint=tmp_path / "run",
            callback=lambda progress, steps=steps: progress.steps >= steps,
            **options,
        )
    assert len(set(prepared)) > 3
    assert np.array_equal(resumed.trace.energy, unbroken.trace.energy)


def test_better_candidates_come_after_the_first_descent_and_only_with_time_for_them():
    for steps, is_improved in ((500, False), (math.inf, True)):
        kernel = LargeStepKernel(PROBLEMS["plane"], streams(0, 1), None, Allowance(steps))
        kernel.adapt(1.0, 0.5)
        assert kernel.space.prepared == 0
        kernel.advance(0.0, 200)
        for _ in range(3):
            kernel.adapt(1.0, 0.5)
        assert kernel.space.network.potentials.any() == is_improved
