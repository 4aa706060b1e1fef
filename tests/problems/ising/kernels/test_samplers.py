import itertools

import networkx as nx
import numpy as np
import pytest
from scipy import special, stats

import anneal
from anneal.native import jit, load_rng, streams
from problems import QUBO, Ising, MaxCut
from problems.ising.kernels import SAMPLERS, tuning
from problems.ising.kernels.clusters import toss
from problems.ising.lab import LatticeIsing, evolve
from problems.ising.model import ordered_state
from tests.battery import assert_boltzmann

WEIGHTED = [(0, 1, 0.7), (1, 2, -1.3), (2, 3, -0.4), (0, 3, 1.1), (3, 4, 0.9)]
MODELS = {
    "double bonds": LatticeIsing("square", 2, coupling=0.5),
    "open antiferromagnet in a field": LatticeIsing(
        "chain", 5, periodic=False, coupling=-1, field=0.4
    ),
    "a bond that counts twice": LatticeIsing("honeycomb", 2, coupling=(-0.6, 0.3, 0.3)),
    "islands in random fields": LatticeIsing(
        "square", 3, periodic=False, coupling=(-1, 0.7), dilution=0.45, random_field=0.6
    ),
    "cut of a tree": MaxCut.from_edges([(0, 1), (1, 2), (1, 3), (3, 4)]),
    "equal bonds in unequal fields": Ising.from_networkx(nx.cycle_graph(4), fields=[1, 0, -2, 0]),
    "weighted graph": Ising.from_edges(WEIGHTED, fields=[0.5, 0, -0.8, 0.1, 0]),
}
every_kernel = pytest.mark.parametrize("kernel", SAMPLERS)


def every_state(model):
    return [np.array(s, np.int8) for s in itertools.product([-1, 1], repeat=model.sweep_size)]


@every_kernel
@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_a_kernel_samples_the_boltzmann_distribution(model, kernel):
    assert_boltzmann(model, every_state(model), kernel, [1.2, 4.0], sweeps=200)


@pytest.mark.parametrize("name", ["open antiferromagnet in a field", "weighted graph"])
def test_random_sites_are_right_one_replica_at_a_time(name, monkeypatch):
    monkeypatch.setattr(tuning, "MOST_REPLICAS_ONE_BY_ONE", 10**4)
    assert_boltzmann(MODELS[name], every_state(MODELS[name]), "metropolis-lanes", [1.2], sweeps=200)


@pytest.mark.parametrize("kernel", ["heat-bath", "metropolis-lanes"])
@pytest.mark.parametrize("disorder", ["bimodal", "gaussian"])
def test_a_glass_is_sampled_on_a_ladder(disorder, kernel):
    model = LatticeIsing("chain", 5, disorder=disorder, field=0.2)
    assert_boltzmann(model, every_state(model), kernel, [0.9, 1.5, 3], tempering=True, replicas=256)


@pytest.mark.parametrize("kernel", ["hybrid", "wolff", "swendsen-wang"])
def test_clusters_refuse_frustration(kernel):
    for model in (
        LatticeIsing("triangular", 4, coupling=-1),
        LatticeIsing("chain", 5, coupling=-1),
    ):
        with pytest.raises(anneal.InputError, match="frustrated"):
            anneal.sample(model, 1.0, kernel=kernel)


@every_kernel
@pytest.mark.parametrize("start", [[1] * 8, [1, -1] * 4, None])
def test_no_start_traps_the_ring(kernel, start):
    starts = start and [np.array(start, np.int8)] * 64
    replicas = SAMPLERS[kernel](LatticeIsing("chain", 8), streams(0, 64), starts)
    replicas.advance(2.0, 8 * 100)
    means = replicas.measure(2.0, 2000, replicas.problem.sweep_size)[0].mean(axis=1)
    assert abs(means.mean() + 3.72519) < 4 * means.std() / 8 < 0.1


@pytest.mark.parametrize("field", [0, -0.1])
def test_the_default_kernel_undoes_stripes_and_a_reversed_field(field):
    model = LatticeIsing("square", 32, field=field)
    stripes = np.repeat([1, -1], 512)
    for seed in range(10):
        (state,) = evolve(model, 0.5, [60], start=stripes, kernel="hybrid", seed=seed)
        assert model.energy(state) / 1024 == pytest.approx(-2 - abs(field), abs=0.01)
    assert model.default_kernel("sample") == "hybrid"


@pytest.mark.filterwarnings("ignore::anneal.AnnealWarning")
def test_a_ferromagnet_from_a_graph_is_sampled_without_stripes():
    torus = Ising.from_networkx(nx.grid_2d_graph(32, 32, periodic=True))
    samples = anneal.sample(torus, 0.5, draws=20, chains=10, seed=0)
    np.testing.assert_allclose(samples.energies.mean(axis=1) / 1024, -2, atol=5e-4)


@every_kernel
def test_a_power_of_two_changes_nothing(kernel):
    def run(scale):
        model = LatticeIsing("square", 6, coupling=scale, field=0.3 * scale)
        return next(evolve(model, 4 * scale, [30], kernel=kernel, seed=3))

    assert (run(1) == run(1024)).all()


@pytest.mark.parametrize("kernel", ["heat-bath", "metropolis-lanes"])
def test_lanes_are_independent(kernel):
    model = LatticeIsing("square", 8)
    replicas = SAMPLERS[kernel](model, streams(0, 64), [ordered_state(model)] * 64)
    replicas.advance(4.0, 64 * 50)
    series = replicas.measure(4.0, 4000, 10 * replicas.problem.sweep_size)[0]
    between = np.corrcoef(series)[np.triu_indices(64, 1)]
    assert abs(between.mean()) < 0.002
    assert np.abs(between).max() < 6 / 4000**0.5


def test_chances_finer_than_sixteen_bits_are_kept():
    model = LatticeIsing("square", 16, coupling=0, field=1)
    chance = 2.0**-18
    replicas = SAMPLERS["heat-bath"](model, streams(0, 64))
    downs = (256 - replicas.measure(2 / np.log(1 / chance), 8000, 256)[1]).sum() / 2
    expected = 64 * 256 * 8000 * chance
    assert abs(downs - expected) < 4 * expected**0.5


@every_kernel
@pytest.mark.parametrize("field", [0.3, 0])
def test_readings_are_those_of_the_states_at_any_interval(kernel, field):
    model = LatticeIsing("square", 6, coupling=-1, field=field)
    measured, stepped = (SAMPLERS[kernel](model, streams(0, 70)) for _ in range(2))
    temperatures = np.linspace(1, 5, 70)
    signs = (-1) ** np.indices((6, 6)).sum(axis=0)
    for readings in measured.measure(temperatures, 4, 50).transpose(2, 0, 1):
        stepped.advance(temperatures, 50)
        spins = np.reshape(stepped.get_states(), (70, 6, 6))
        energies = [model.energy(state.ravel()) for state in spins]
        expected = energies, spins.sum(axis=(1, 2)), (spins * signs).sum(axis=(1, 2))
        np.testing.assert_allclose(readings, expected, atol=1e-9)
    np.testing.assert_equal(measured.export(), stepped.export())


@pytest.mark.parametrize("model", [QUBO([[1, -3], [0, 1]], 2), QUBO([], 2)])
def test_bits_have_no_magnetisation_to_read(model):
    kernel = SAMPLERS["heat-bath"](model, streams(0, 3))
    (energies,) = kernel.measure(1.0, 5, 2)
    assert kernel.observables == ()
    assert energies[:, -1].tolist() == [model.energy(state) for state in kernel.get_states()]


@pytest.mark.parametrize("kernel", ["heat-bath", "metropolis-lanes", "hybrid"])
def test_a_dense_ferromagnet_has_its_mean_field_energy(kernel):
    size, temperature = 500, 750.0
    totals = np.arange(-size, size + 1, 2)
    energies = (size - totals**2) / 2
    weights = special.softmax(
        stats.binom.logpmf(range(size + 1), size, 0.5) - energies / temperature
    )
    replicas = SAMPLERS[kernel](Ising(1 - np.eye(size)), streams(0, 64))
    assert bool(replicas.fields.size) == (kernel != "hybrid")
    replicas.advance(temperature, 30 * size)
    means = replicas.measure(temperature, 100, size)[0].mean(axis=1)
    assert abs(means.mean() - weights @ energies) < 4 * means.std() / 8 < 150


def test_each_realization_is_sampled_with_its_own_bonds():
    model = LatticeIsing("square", 4, disorder="gaussian")
    for number in range(3):
        kernel = SAMPLERS["heat-bath"](one := model.realization(number), streams(0, 1))
        kernel.advance(1.0, 100)
        assert kernel.energies[0] == pytest.approx(one.energy(kernel.state(0)))


@pytest.mark.parametrize(("model", "low"), [(LatticeIsing("chain", 3), -1), (QUBO(np.eye(3)), 0)])
@pytest.mark.parametrize("stored_low", [-1, 0])
def test_format_1_is_read_with_best_states_as_spins_or_as_bits(model, low, stored_low):
    data = {
        "streams": streams(0, 2),
        "spins": np.array([[0b01, 0b10, 0b11]], np.uint64),
        "bests": np.array([[1, stored_low, stored_low]], np.int8),
    }
    states, bests = SAMPLERS["heat-bath"].from_format_1(model, data)
    np.testing.assert_equal((states, bests), ([[1, low, 1], [low, 1, 1]], [[1, low, low]]))


@jit
def tosses(stream, chance, count):
    rng, words = load_rng(stream), np.empty(count, np.uint64)
    for index in range(count):
        words[index] = toss(rng, chance)
    return words


@pytest.mark.parametrize("chance", [0.0, 0.001, 0.5, 0.586, 0.999, 1.0])
def test_the_coins_of_a_cluster_are_fair_and_independent(chance):
    heads = np.bitwise_count(tosses(streams(0, 1)[0], chance, 100_000)).astype(float)
    variance = 64 * chance * (1 - chance)
    assert abs(heads.mean() - 64 * chance) <= 4 * np.sqrt(variance / len(heads))
    assert heads.var() == pytest.approx(variance, rel=0.06)
