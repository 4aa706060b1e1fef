"""The kernels that only the spin search builds: bundles, quick lanes, and both on a core."""

import math

import networkx as nx
import numpy as np
import pytest

import anneal
from anneal.native import streams
from anneal.search import Restarts
from problems import QUBO, Ising, MaxCut
from problems.ising.kernels import adders
from problems.ising.kernels.bundled import BundleKernel, bundled
from problems.ising.kernels.core import on_core
from problems.ising.kernels.direct import DirectKernel
from problems.ising.kernels.quick import QuickKernel
from problems.ising.lab import LatticeIsing
from tests.problems.ising.cases import sparse_model

CASES = {
    "bundles": lambda: (BundleKernel, 600, sparse_model(Ising, 300, 9, (-2, -1, 1), fields=0.5)),
    "bundles of bits": lambda: (BundleKernel, 300, sparse_model(QUBO, 300, 4, (-1, 1), fields=1)),
    "bundles on a core": lambda: (on_core(BundleKernel), 600, sparse_model(MaxCut, 900, 3, (1,))),
    "direct": lambda: (DirectKernel, 3, sparse_model(QUBO, 300, 4, None, fields=1)),
    "quick, whole": lambda: (QuickKernel, 70, sparse_model(MaxCut, 300, 9, (-3, 1, 2))),
    "quick, real": lambda: (QuickKernel, 70, sparse_model(Ising, 300, 9, None, fields=0.5)),
    "quick on a core": lambda: (on_core(QuickKernel), 70, sparse_model(QUBO, 900, 4, None)),
}


@pytest.fixture(params=CASES, scope="module")
def case(request):
    return CASES[request.param]()


def cooling(kernel):
    return [*np.geomspace(*kernel.end_points(), 4), 0.0]


def test_neither_slicing_nor_saving_changes_a_run(case):
    kind, replicas, model = case
    whole, cut = (kind(model, streams(0, replicas)) for _ in range(2))
    for temperature in cooling(whole):
        whole.advance(temperature, 1500)
        for steps in (1, 2, 298, 600, 599):
            saved, cut = cut.export(), kind(model, streams(steps, replicas))
            cut.restore(saved)
            cut.advance(temperature, steps)
        assert cut.summarise() == whole.summarise()
        np.testing.assert_equal(cut.export(), whole.export())


def test_energies_and_the_best_state_are_true_as_a_stage_ends(case):
    kind, replicas, model = case
    kernel, lowest = kind(model, streams(1, replicas)), math.inf
    sources = np.random.default_rng(0).integers(replicas, size=replicas)
    for temperature in cooling(kernel):
        kernel.advance(temperature, 2000)
        kernel.summarise()
        before, lowest = kernel.get_states(), min(lowest, kernel.energies.min())
        kernel.copy_replicas(sources)
        np.testing.assert_array_equal(kernel.get_states(), before[sources])
        energies = [model.energy(kernel.state(r)) for r in range(0, replicas, 7)]
        assert kernel.energies[::7] == pytest.approx(energies, abs=1e-4)
    best = kernel.best_replica()
    assert model.energy(kernel.best_state(best)) == pytest.approx(kernel.best_energies[best])
    assert kernel.best_energies[best] <= lowest + 1e-4
    kernel.set_states(before)
    np.testing.assert_array_equal(kernel.get_states(), before)


@pytest.mark.parametrize("degree", [*range(20), 31, 32, 33, 64, 129, 700])
@pytest.mark.parametrize("slack", [0, 1, 5, 7])
def test_the_adders_count_every_degree(degree, slack):
    """Spin 1 is the hub of a star. Only it is updated, and each replica has its own majority."""
    rng = np.random.default_rng(degree)
    negations = rng.integers(0, 2, degree).astype(np.uint8) * np.uint8(255)
    bonds = adders.UnitBonds(
        np.ones(degree, np.uint32), np.arange(2, degree + 2, dtype=np.uint32), negations
    )
    rows = adders.BondRows.of(bonds, degree + 2)
    broken = rng.random((degree, 512)) < rng.random(512)
    hub = rng.random(512) < 0.5
    bits = np.vstack([np.ones(512, bool), hub, broken ^ hub ^ (negations > 0)[:, None]])
    words = np.packbits(bits, axis=1, bitorder="little").view(np.uint64)
    np.testing.assert_array_equal(adders.broken_bonds(bonds, words.view(np.uint8)), broken.sum(0))

    tape = adders.slack_tape(1.0)
    tape.reshape(2, 3, -1)[:] = [[255 * (slack >> plane & 1)] for plane in range(3)]
    adders.sweep(rows, words, tape, streams(0, 1)[0], rows.spins.tolist().index(1), 1)
    flipped = np.unpackbits(words[1].view(np.uint8), bitorder="little") != hub
    np.testing.assert_array_equal(flipped, broken.sum(axis=0) + slack > degree / 2)


@pytest.mark.parametrize("kind", [BundleKernel, QuickKernel, DirectKernel])
@pytest.mark.parametrize("temperature", [1.5, 4.0])
def test_uphill_flips_are_made_at_the_metropolis_rate(kind, temperature):
    fields = np.resize([0, 1, 2, 3], 4000)
    model = Ising.from_edges([(4000, 4001)], range(4002), fields=[*fields, 0, 0])
    kernel = kind(model, streams(0, 64), [np.ones(4002, np.int8)] * 64)
    kernel.advance(temperature, 4002)
    for field in range(4):
        rate = (kernel.get_states()[:, field:4000:4] == -1).mean()
        exact = math.exp(-2 * field / temperature - 0.01)
        assert abs(rate - exact) <= 5 * math.sqrt(exact * (1 - exact) / 64_000)


def test_a_limit_too_short_for_a_set_up_gets_one_replica_and_a_local_minimum():
    model = LatticeIsing("square", 400, disorder="gaussian")
    result = anneal.solve(model, time_limit=0.05, seed=0)
    assert result.replicas == 1 and result.algorithms == ["annealing", "descent"]
    assert min(model.delta(result.best_state, site) for site in range(0, 400**2, 97)) >= 0


def test_copies_of_one_replica_part_ways():
    model = sparse_model(MaxCut, 300, 6, (1,))
    kernel = BundleKernel(model, streams(0, 512), [np.ones(300, np.int8)] * 512)
    kernel.advance(kernel.landscape.hot, 3000)
    assert len(np.unique(kernel.get_states(), axis=0)) == 512


def test_only_small_whole_weights_are_bundled():
    assert bundled(sparse_model(MaxCut, 300, 6, (0.1, -0.1)))
    assert not any(
        bundled(sparse_model(MaxCut, 300, 6, each)) for each in (None, (1, 50), (1, 0.3))
    )


@pytest.mark.parametrize("seed", range(3))
def test_rounded_weights_neither_hide_a_target_nor_feign_one(seed):
    model, options = sparse_model(Ising, 260, 16, None, seed), {"steps": 10**7, "seed": 0}
    best = anneal.solve(model, **options)
    for start in (None, best.best_state):
        met, missed = (
            anneal.solve(model, target=best.best_energy - gap, initial_state=start, **options)
            for gap in (0, 1e-6)
        )
        assert met.stop_reason == "target" and (start is None or met.steps == 0)
        assert missed.stop_reason == "steps" or missed.best_energy <= best.best_energy - 1e-6


def test_bundles_meet_a_target_that_their_own_sum_would_miss():
    edges = nx.random_regular_graph(8, 260, seed=0).edges
    signs = np.random.default_rng(0).choice([-1, 1], len(edges))
    options = {"steps": 3 * 10**7, "replicas": 512, "seed": 0}
    for unit in (0.1, 0.3, 0.7):
        bonds = dict(zip(edges, unit * signs, strict=True))
        best = anneal.solve(Ising.from_edges(bonds, range(260)), **options)
        model = Ising.from_edges(bonds, range(260), constant=-best.best_energy)
        result = anneal.solve(model, target=model.energy(best.best_state), **options)
        assert result.stop_reason == "target"


def test_the_lanes_of_many_workers_are_not_taken_for_a_block_of_bundles():
    model, kernels = sparse_model(MaxCut, 3000, 20, (1,)), []

    class Spy(Restarts):
        def start(self, search):
            super().start(search)
            kernels.append(self.kernel)

    anneal.solve(model, method=Spy("auto", 1), time_limit=0.01, workers=4)
    assert len(kernels[0].block_slices) == 4


def test_bundles_find_a_planted_state_whatever_the_workers():
    graph, hidden = nx.random_regular_graph(5, 300, seed=0), np.resize([1, -1, -1], 300)
    model = Ising.from_edges([(u, v, hidden[u] * hidden[v]) for u, v in graph.edges], range(300))
    one, two = (
        anneal.solve(model, steps=10**8, replicas=1024, seed=0, workers=count) for count in (1, 2)
    )
    assert one.best_energy == -750
    np.testing.assert_array_equal(one.final_states, two.final_states)


@pytest.mark.parametrize("replicas", [64, 512])
@pytest.mark.parametrize("graph", [nx.gnm_random_graph(600, 1200, 0), nx.grid_2d_graph(20, 20)])
def test_a_search_resumes_exactly(graph, replicas, tmp_path):
    signs = np.random.default_rng(0).choice([-1, 1], len(graph.edges))
    model = MaxCut.from_edges(dict(zip(graph.edges, signs, strict=True)))
    options = {"steps": 400 * 400 * replicas, "replicas": replicas, "seed": 0}
    whole, file = anneal.solve(model, **options), tmp_path / "run.npz"
    for share in (0.3, 0.93):
        part = anneal.solve(
            model, checkpoint=file, callback=lambda p, s=share: p.fraction > s, **options
        )
        assert part.steps < whole.steps
    resumed = anneal.solve(model, checkpoint=file, **options)
    assert not resumed.notes and {"elimination", "recombination"} & {*resumed.algorithms}
    np.testing.assert_array_equal(resumed.best_state, whole.best_state)
    np.testing.assert_array_equal(resumed.final_states, whole.final_states)
