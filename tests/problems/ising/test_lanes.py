import itertools
import math
import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

import anneal
from anneal.native import streams
from problems import QUBO, Ising, MaxCut
from problems.ising.kernels import SearchKernel, SpinKernel
from problems.ising.kernels.lanes import landscape_of, search_layout, search_updater
from problems.ising.kernels.layout import Layout
from problems.ising.kernels.samplers import HeatBathKernel
from tests.problems.ising.cases import RANGES, choose, glass, plane_glass, random_matrix


def on_layout(model, generators, starts=None, layout=None):
    return SpinKernel(model, generators, starts, search_updater(layout or Layout.of(model)))


def all_energies(model):
    states = itertools.product((model.low, 1), repeat=model.size)
    return np.array([model.energy(np.array(state, np.int8)) for state in states])


@pytest.mark.parametrize("dtype", RANGES)
def test_each_weight_type_finds_the_enumerated_optimum(dtype):
    matrix = random_matrix(12, RANGES[dtype])
    for model in (glass(12, RANGES[dtype]), QUBO(matrix), MaxCut(matrix)):
        assert Layout.of(model).rows.weights.dtype == dtype
        assert anneal.solve(model, seed=1).best_energy == all_energies(model).min()


@pytest.mark.parametrize(
    "weights", [[127, 1], [128, 1], [126, 1], [32767, 1], [2**30, 1], [2**45, 1]]
)
def test_weights_at_the_edge_of_a_type_stay_exact(weights):
    model = MaxCut.from_edges([(0, 1, weights[0]), (1, 2, weights[1]), (2, 3, -weights[0])])
    kernel = on_layout(model, streams(0, 5))
    for temperature in (math.inf, weights[0], 1, 0):
        kernel.advance(temperature, 41)
        assert kernel.energies.tolist() == [model.energy(kernel.state(r)) for r in range(5)]


def test_kept_fields_give_the_same_run_as_sums():
    model = glass(300, None)
    layout = search_layout(model)
    assert layout.is_dense and 0 < layout.error < 1e-2
    runs = [
        on_layout(model, streams(1, 70), None, each) for each in (layout, layout.without_matrix())
    ]
    for kernel in runs:
        kernel.advance(5.0, 1000)
        kernel.copy_replicas(np.arange(70)[::-1] // 2)
        kernel.advance(2.0, 1000)
    np.testing.assert_array_equal(runs[0].spins, runs[1].spins)


def test_weights_are_not_rounded_if_small_steps_would_be_lost():
    matrix = random_matrix(130, None)
    matrix[0, 1] = 1e12
    assert search_layout(QUBO(matrix)).is_float


@pytest.mark.parametrize("field", [1e-4, 1e-5, 1e-7, 1e-10])
def test_a_rare_small_weight_still_breaks_a_tie(field):
    rng, size = np.random.default_rng(0), 3000
    ends = rng.integers(size, size=(2, 9000))
    bonds = {(u, v): rng.normal() for u, v in ends.T.tolist() if u != v}
    fields = dict.fromkeys(range(size, size + 8), field)
    model = Ising.from_edges(bonds, labels=range(size + 8), fields=fields)
    for seed in range(8):
        assert (anneal.solve(model, steps=size * 64 * 300, seed=seed).best_state[size:] == 1).all()


@given(st.integers(0, 10**6), st.sampled_from([Ising, QUBO]), st.sampled_from([3, None]))
def test_no_flip_improves_the_result_of_a_short_hot_run(seed, view, largest):
    model = view(np.triu(random_matrix(30, largest, seed), view is Ising))
    result = anneal.solve(model, anneal.schedules.Constant(100), steps=90, seed=seed)
    flipped = np.where(np.eye(30, dtype=bool), 1 + model.low - result.best_state, result.best_state)
    assert min(map(model.energy, flipped)) >= result.best_energy == model.energy(result.best_state)


def test_a_target_is_met_when_the_common_weight_is_not_a_binary_fraction():
    model = Ising(0.1 * np.sign(np.triu(random_matrix(12, 3), 1)), constant=0.3)
    result = anneal.solve(model, steps=10**9, target=all_energies(model).min(), seed=0)
    assert result.stop_reason == "target"


def test_a_long_budget_is_cooled_in_cycles_unless_stages_are_few():
    def reheatings(**options):
        trace = anneal.solve(glass(13), steps=13 * 128 * 400_000, seed=0, **options).trace
        assert trace.temperature[-1] == trace.temperature.min()
        return (np.diff(trace.temperature) > 0).sum()

    assert reheatings() >= 1 and reheatings(stages=10) == 0


def test_a_replica_does_not_depend_on_its_company():
    few, many = (SearchKernel(plane_glass(12), streams(3, count)) for count in (2, 100))
    for temperature in (1.0, 0.0):
        for kernel in (few, many):
            kernel.advance(temperature, 1000)
    np.testing.assert_array_equal(few.state(1), many.state(1))
    assert len({many.state(r).tobytes() for r in range(100)}) == 100


@pytest.mark.parametrize("largest", [3, None])
def test_the_heat_bath_reaches_boltzmann_at_each_lanes_own_temperature(largest):
    model, count = glass(4, largest, seed=2), 12_000
    kernel = HeatBathKernel(model, streams(0, 2 * count), [np.ones(4, np.int8)] * 2 * count)
    kernel.advance(np.tile([2.5, 6.0], count), 4 * 200)
    codes = np.array([kernel.state(r) == 1 for r in range(2 * count)]) @ [8, 4, 2, 1]

    def fit(codes, temperature):
        weights = np.exp(-all_energies(model) / temperature)
        return stats.chisquare(np.bincount(codes, minlength=16), count * weights / weights.sum())[1]

    assert fit(codes[::2], 2.5) > 1e-4 and fit(codes[1::2], 6.0) > 1e-4
    assert fit(codes[::2], 2.5 * 1.2) < 1e-4


@pytest.mark.parametrize("other_field", [1, 1000, math.pi])
@pytest.mark.parametrize("exponent", [0, 0.3, 1, 4, math.inf])
def test_search_accepts_uphill_flips_at_the_metropolis_rate(other_field, exponent):
    size = 2000
    model = Ising(sparse.coo_array((size + 1, size + 1)), [3] * size + [other_field])
    kernel = SearchKernel(model, streams(0, 64), [np.ones(size + 1, np.int8)] * 64)
    kernel.advance(6 / exponent if exponent else math.inf, size + 1)
    rate, exact = np.mean([kernel.state(r)[:size] == -1 for r in range(64)]), math.exp(-exponent)
    assert abs(rate - exact) <= 0.012 * exact + 4 * math.sqrt(exact * (1 - exact) / (64 * size))


def test_hops_cross_walls_that_single_flips_cannot():
    model = choose(6, 14)
    assert landscape_of(model).is_walled and not landscape_of(glass(40)).is_walled
    result = anneal.solve(model, temperatures=(10, 0.1), replicas=4, steps=10**6, seed=0)
    assert result.best_energy == all_energies(model).min()


def test_only_lattice_like_graphs_count_as_local():
    cube, tangle = nx.grid_graph([8] * 3, periodic=True), nx.random_regular_graph(3, 2000, seed=0)
    assert landscape_of(plane_glass(20)).is_local
    assert not any(landscape_of(MaxCut.from_networkx(graph)).is_local for graph in (cube, tangle))


@pytest.mark.parametrize("method", ["annealing", "population", "tempering"])
def test_workers_do_not_change_the_result(method):
    model = glass(60)
    one, two = (
        anneal.solve(model, steps=10**6, replicas=130, method=method, seed=4, workers=workers)
        for workers in (1, 2)
    )
    np.testing.assert_array_equal(one.final_states, two.final_states)
    np.testing.assert_array_equal(one.best_state, two.best_state)


@pytest.mark.parametrize("largest", [3, 300, None])
@pytest.mark.parametrize("factor", [1024, 2.0**-200])
def test_temperatures_follow_the_scale(largest, factor):
    matrix = random_matrix(60, largest)
    plain, scaled = (anneal.solve(QUBO(matrix * k), steps=10**5, seed=2) for k in (1, factor))
    np.testing.assert_array_equal(plain.final_states, scaled.final_states)
    np.testing.assert_array_equal(plain.trace.temperature * factor, scaled.trace.temperature)


@pytest.mark.parametrize("kernel", ["lanes", "heat-bath", "metropolis"])
@pytest.mark.parametrize(
    ("model", "lowest"),
    [
        (QUBO([]), 0),
        (QUBO([[-2]]), -2),
        (QUBO(np.zeros((4, 4))), 0),
        (Ising(np.zeros((3, 3)), constant=7), 7),
        (Ising([[0, 1], [1, 0]]), -1),
    ],
)
def test_tiny_and_flat_models(kernel, model, lowest):
    result = anneal.solve(model, kernel=kernel, seed=0)
    assert result.best_energy == lowest and len(result.solution) == model.size


@pytest.mark.parametrize("method", [None, "tempering"])
def test_an_empty_model_lasts_out_a_time_limit(method):
    assert anneal.solve(QUBO([]), time_limit=0.1, method=method).best_energy == 0


def test_the_cold_end_follows_the_size():
    model = Ising(sparse.coo_array((10_000, 10_000)), fields=1)
    result = anneal.solve(model, steps=10**6, seed=0)
    assert model.energy(result.final_state) == result.best_energy == -10_000
    assert result.replicas == 1


def test_domain_walls_on_a_ring_meet():
    ring = Ising.from_networkx(nx.cycle_graph(40))
    assert anneal.solve(ring, anneal.schedules.Constant(0), replicas=1, seed=0).best_energy == -40


@pytest.mark.parametrize("penalty", [2, 1e6])
def test_a_penalty_does_not_hide_the_objective(penalty):
    graph = nx.gnp_random_graph(90, 0.3, seed=1)
    model = QUBO(penalty * np.triu(nx.to_numpy_array(graph)) - np.eye(90))
    largest_independent_set = nx.max_weight_clique(nx.complement(graph), None)[1]
    assert anneal.solve(model, seed=0).best_energy == -largest_independent_set


@pytest.mark.parametrize("penalty", [20, 20 * 10**6])
def test_a_knapsack_whose_penalty_swamps_its_values(penalty):
    values, sizes = np.random.default_rng(0).integers(1, 20, (2, 20))
    capacity, best = 63, np.zeros(64)
    for value, size in zip(values, sizes, strict=True):
        best[size:] = np.maximum(best[size:], best[:-size] + value)
    load = np.append(sizes, 2 ** np.arange(6))  # The rest is slack.
    matrix = penalty * (np.outer(load, load) - 2 * capacity * np.diag(load))
    model = QUBO(matrix - np.diag(np.pad(values, (0, 6))), penalty * capacity**2)
    assert anneal.solve(model, seed=0).best_energy == -best[capacity]


@pytest.mark.parametrize("size", [12, 300])
def test_a_target_stops_the_run_even_with_real_weights(size):
    model = glass(size, None)
    target = anneal.solve(model, steps=10**6, seed=1).best_energy
    result = anneal.solve(model, steps=10**10, target=target, seed=0)
    assert result.stop_reason == "target" and result.best_energy <= target and result.steps < 10**9


@pytest.mark.parametrize("field", [127, 2**15 - 1, 2**26, 2**30])
def test_a_sweep_of_the_largest_changes_does_not_overflow(field):
    """Every site falls by the most that its type holds, bar one that fixes the unit."""
    model = QUBO(sparse.diags_array([1.0] + [float(field)] * 70_000))
    kernel = on_layout(model, streams(0, 1), [np.ones(model.size, np.int8)])
    kernel.advance(0.0, model.size)
    assert kernel.energies.tolist() == [0]


def test_a_run_is_the_same_on_a_processor_without_wide_vectors(capsys):
    program = (
        "import numpy as np, anneal, problems\n"
        "weights = np.triu(np.random.default_rng(0).integers(-1, 2, (60, 60)), 1)\n"
        "result = anneal.solve(problems.MaxCut(weights), steps=10**6, seed=0)\n"
        "print(result.best_state.tolist(), result.trace.energy.tolist())"
    )
    settings = os.environ | {"NUMBA_CPU_NAME": "generic"}
    generic = subprocess.check_output([sys.executable, "-c", program], env=settings, text=True)
    exec(program, {})
    assert capsys.readouterr().out == generic


def test_restarts_that_are_asked_for_are_made():
    result = anneal.solve(glass(13), method="restarts", steps=200_000, seed=0)
    assert "restarts" in result.algorithms and (np.diff(result.trace.temperature) > 0).any()
