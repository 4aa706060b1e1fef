import itertools
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import anneal
from anneal.native import streams
from problems import Coloring
from problems.coloring.kernels import FocusedKernel, HybridKernel

pytestmark = pytest.mark.filterwarnings("ignore:no feasible state")

GRAPH = nx.gnp_random_graph(60, 0.5, seed=1)
TOO_FEW = Coloring(GRAPH, 8, fixed={0: 5, 7: 2})
TEMPERATURES = np.array([0.0, 0.3, math.inf])


def build(kernel, problem=TOO_FEW, seed=0):
    return kernel(problem, streams(seed, 3, 0))


def recount(state, graph=GRAPH):
    return sum(state[u] == state[v] for u, v in graph.edges)


@pytest.mark.parametrize("kernel", [FocusedKernel, HybridKernel])
def test_energies_stay_true_and_given_colours_stay_put(kernel):
    replicas = build(kernel)
    for sources in ([0, 1, 2], [2, 0, 0], [1, 1, 0]):
        before = [replicas.state(source) for source in sources]
        replicas.copy_replicas(np.array(sources))
        np.testing.assert_array_equal([replicas.state(r) for r in range(3)], before)
        replicas.advance(TEMPERATURES, 30_001)
        for r in range(3):
            state, best = replicas.state(r), replicas.best_state(r)
            assert (recount(state), recount(best)) == (
                replicas.energies[r],
                replicas.best_energies[r],
            )
            assert state[[0, 7]].tolist() == best[[0, 7]].tolist() == [5, 2]
    assert replicas.energies[2] > 1.5 * replicas.energies[1]


@pytest.mark.parametrize("seed", range(4))
def test_a_run_stops_at_the_same_step_however_it_is_sliced(seed):
    problem = Coloring(GRAPH, 11)
    whole, sliced = (HybridKernel(problem, streams(seed, 1, 0)) for _ in range(2))
    needed, made = whole.advance(math.inf, 10**7, stop_at=0), 0
    while not sliced.has_reached(0):
        made += sliced.advance(math.inf, 77, stop_at=0)
    assert 0 < made == needed < 10**7
    assert recount(whole.best_state(0)) == 0


def test_zero_temperature_never_climbs():
    start = np.zeros(60, int)
    result = anneal.solve(
        Coloring(GRAPH, 8), anneal.schedules.Constant(0), initial_state=start, steps=50_000, seed=0
    )
    assert (np.diff(result.trace.energy) <= 0).all()
    assert result.trace.energy[-1] < result.trace.energy[0]


@given(st.integers(0, 7), st.integers(1, 3), st.integers(0, 1000), st.booleans())
def test_every_kernel_finds_the_fewest_conflicts_of_a_tiny_graph(n, k, seed, pin):
    graph = nx.gnp_random_graph(n, 0.7, seed)
    fixed = dict(enumerate(range(min(n, k)))) if pin else {}
    choices = [[fixed[v]] if v in fixed else range(k) for v in graph]
    fewest = min(recount(state, graph) for state in itertools.product(*choices))
    for kernel in ("metropolis", "focused", "hybrid"):
        problem = Coloring(graph, k, fixed=fixed)
        result = anneal.solve(problem, kernel=kernel, steps=20_000, stages=10, seed=seed)
        assert result.best_energy == recount(result.best_state, graph) == fewest


def test_workers_do_not_change_the_result():
    one, two = (anneal.solve(TOO_FEW, steps=60_000, replicas=2, workers=w, seed=0) for w in (1, 2))
    np.testing.assert_array_equal(
        [one.best_state, *one.final_states], [two.best_state, *two.final_states]
    )


@pytest.mark.parametrize("kernel", ["focused", "hybrid"])
def test_sampling_refuses_the_tuned_kernels(kernel):
    with pytest.raises(anneal.InputError, match="Boltzmann"):
        anneal.sample(TOO_FEW, 1.0, kernel=kernel)
