import math

import numpy as np
import pytest
from matplotlib.figure import Figure

import anneal
from anneal import InputError
from anneal.drivers.exact import explore
from problems import TSP
from tests.problems.tsp.cases import ENDS, random_matrix, routes_and_lengths, small_problem

KERNELS = ["metropolis", "large_step"]


@pytest.mark.parametrize("ends", ENDS)
@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("n", [2, 3, 4, 9])
def test_a_move_is_priced_as_a_recount_would(n, symmetric, ends):
    problem, rng = small_problem(n, n, symmetric, ends), anneal.Rng(0)
    state = problem.initial_state(rng)
    for kind in ["reverse", "shift"] * 100:
        if (move := getattr(problem, f"propose_{kind}")(state, rng)) is not None:
            expected = problem.energy(state) + getattr(problem, f"delta_{kind}")(state, move)
            getattr(problem, f"apply_{kind}")(state, move)
            assert problem.energy(state) == expected
    assert np.array_equal(problem.validate_state(state), state)


@pytest.mark.parametrize("ends", ENDS)
@pytest.mark.parametrize("n", [2, 3, 4, 5])
def test_the_chain_is_reversible_irreducible_and_aperiodic(n, ends):
    problem = small_problem(n, 0, False, ends)
    routes, lengths = routes_and_lengths(random_matrix(n, 0, False), **ENDS[ends])
    table = explore(problem)
    order = [table.index(route) for route in routes]
    assert len(table.states) == len(routes) == round(math.exp(problem.log_state_count))
    chances = table.transition_matrix(30.0).toarray()[np.ix_(order, order)]
    flow = np.exp(-lengths / 30)[:, None] * chances
    assert flow == pytest.approx(flow.T, rel=1e-12)
    assert (np.linalg.matrix_power(chances, 20) > 0).all()


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("ends", ENDS)
@pytest.mark.parametrize("symmetric", [True, False])
def test_few_cities_get_the_optimum(symmetric, ends, kernel):
    for n in range(2, 9):
        _, lengths = routes_and_lengths(random_matrix(n, n, symmetric), **ENDS[ends])
        problem = small_problem(n, n, symmetric, ends)
        result = anneal.solve(problem, kernel=kernel, seed=n, target=lengths.min())
        assert result.best_energy == lengths.min()
        assert np.array_equal(problem.validate_state(result.best_state), result.best_state)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize(
    ("points", "tour", "path"),
    [([], 0, 0), ([(3, 3)], 0, 0), ([(0, 0), (0, 1)], 2, 1), ([(0, 0), (3, 0), (0, 4)], 12, 7)],
)
def test_tiny_inputs(points, tour, path, closed, kernel):
    result = anneal.solve(TSP(points, closed=closed), kernel=kernel, steps=2000, seed=0)
    assert result.best_energy == (tour if closed else path)
    assert sorted(result.solution) == list(range(len(points)))


@pytest.mark.parametrize("kernel", KERNELS)
def test_one_way_distances_are_taken_forward(kernel):
    matrix = 10 - 9 * np.roll(np.eye(5), 1, axis=1)
    problem = TSP.from_matrix(matrix, labels="abcde", start="c", end="c")
    result = anneal.solve(problem, kernel=kernel, seed=0)
    assert (result.best_energy, result.solution) == (5, list("cdeab"))


@pytest.mark.parametrize(
    ("metric", "points", "length"),
    [
        ("ATT", [(0, 0), (30, 0), (0, 40)], 39),
        ("GEO", [(10.55, 20.30), (-5.45, 30.10), (0, -15.50)], 11495),
        ("EUC_2D", [(0, 0), (1, 1), (2.5, 1)], 1 + 2 + 3),
        ("CEIL_2D", [(0, 0), (1, 1)], 4),
        ("EUC_3D", [(0, 0, 0), (1, 2, 2)], 6),
        ("MAN_2D", [(0, 0), (3, -4)], 14),
        ("MAX_2D", [(0, 0), (3, -4)], 8),
        ("great_circle", [(0, 179), (0, -91), (90, 5)], 1.5 * math.pi * 6371.0088),
    ],
)
def test_metrics(metric, points, length):
    assert TSP(points, metric=metric).energy(range(len(points))) == pytest.approx(length)


def test_rounding_does_not_depend_on_where_a_tour_begins():
    problem, tour = TSP.random(300, 0), np.arange(300)
    assert len({problem.energy(np.roll(tour, shift)) for shift in range(300)}) == 1


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: TSP([(0, 0), (1, math.nan)]), "row 1, column 1 is nan"),
        (lambda: TSP([(0, 0), (1,)]), "rows of one length"),
        (lambda: TSP(np.zeros((5, 5))), "from_matrix"),
        (lambda: TSP([(0, 0)], metric="taxi"), "unknown metric 'taxi'"),
        (lambda: TSP([(120, 30)], metric="great_circle"), "row 0 has 120"),
        (lambda: TSP.from_matrix(np.zeros((2, 3))), "square"),
        (lambda: TSP.from_matrix([[0, math.inf], [1, 0]]), "large length"),
        (lambda: TSP.random(3, labels="ab"), "2 labels for 3"),
        (lambda: TSP.random(3, labels="aba"), "'a' is repeated"),
        (lambda: TSP.random(3, labels="abc", start="z"), "start='z' is not a city"),
        (lambda: TSP.random(3, start=0, end=1, closed=True), "the same city"),
        (lambda: TSP.random(3, start=0, end=0, closed=False), "different cities"),
        (lambda: TSP.random(3).encode([0, 1, 7]), "visits 7"),
    ],
)
def test_bad_input_is_refused_with_its_cause(build, message):
    with pytest.raises(InputError, match=message):
        build()


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ([0, 1, 1, 3], "repeats city 'b'"),
        ([0, 1, 2], "length is 4"),
        ([0, 1, 2, 4], "has 4"),
        ([0, 1.5, 2, 3], "has 1.5"),
        (list("abcd"), "encode"),
        ([1, 0, 2, 3], "start at 'a', not at 'b'"),
    ],
)
def test_a_start_that_is_no_route_is_refused(state, message):
    with pytest.raises(InputError, match=message):
        anneal.solve(TSP.random(4, 0, labels="abcd", start="a"), initial_state=state)


def test_the_energy_of_unknown_cities_is_an_error():
    with pytest.raises(IndexError):
        TSP.random(3, 0).energy([0, 1, 10**6])


class Urgent(TSP):
    def energy(self, state):
        return super().energy(state) + 10 * np.argmax(state == 3)


@anneal.compiled
class CompiledUrgent(Urgent):
    pass


@pytest.mark.parametrize("subclass", [Urgent, CompiledUrgent])
def test_a_subclass_has_its_own_energy_minimised(subclass):
    problem = subclass.random(6, 0, closed=False)
    routes, _ = routes_and_lengths(np.zeros((6, 6)))
    result = anneal.solve(problem, steps=5000, seed=0)
    assert result.solution[0] == 3
    assert result.best_energy == pytest.approx(min(map(problem.energy, routes)))


def test_a_matrix_is_drawn_to_scale_with_its_labels_as_text():
    points = np.random.default_rng(0).random((6, 2))
    matrix = np.linalg.norm(points[:, None] - points, axis=2)
    problem, figure = TSP.from_matrix(matrix, labels=[r"$\x$", *"bcdef"]), Figure()
    problem.plot(np.arange(6), ax := figure.subplots())
    figure.draw_without_rendering()
    drawn = np.linalg.norm(np.diff(ax.lines[0].get_xydata(), axis=0), axis=1)
    assert drawn == pytest.approx(problem.leg_lengths(np.arange(6)))


@pytest.mark.parametrize("n", [0, 1, 2])
def test_tiny_routes_are_drawn(n):
    for problem in TSP.random(n, 0), TSP.from_matrix(np.tri(n), closed=False):
        problem.plot(np.arange(n), ax := Figure().subplots())
        assert len(np.unique(ax.lines[0].get_xydata(), axis=0)) <= n
