"""The heat bath on bits, in both of its layouts."""

import collections
import itertools

import networkx as nx
import numpy as np
import pytest
from scipy import special

from anneal.native import Rng, streams
from anneal.sampling import TemperedChains
from anneal.search.ladder import Ladder
from problems import MaxCut
from problems.ising.kernels import SAMPLERS, samplers
from problems.ising.kernels.colouring import DEGREE, EARLIER, ROTATIONS, Bundles, strip_length
from problems.ising.kernels.counting import binary_sum
from problems.ising.kernels.heat_bath import BitTerms
from problems.ising.kernels.uniform import uniform_bonds
from problems.ising.lab import LatticeIsing, evolve, exact
from problems.ising.lab.lattice import CELLS
from problems.ising.lab.measuring.ladders import SpinLadders
from problems.ising.model import stencil_of
from tests.battery import assert_boltzmann
from tests.problems.ising.kernels.test_samplers import every_state


@pytest.fixture
def strips(monkeypatch):
    monkeypatch.setattr(samplers, "_suits_strips", lambda model, replicas: True)


def read_back(bundles, strip, size):
    """Return each site's bundle, and the site, neighbour, sign and earliness of every bond."""
    turns, bonds = {}, []
    for turn, (words, pattern) in enumerate(zip(bundles.words, bundles.patterns, strict=True)):
        masks, shape = bundles.masks[pattern].tolist(), bundles.shapes[pattern].tolist()
        for row, bit in itertools.product(range(8), range(64 if strip else 1)):
            if masks[0][row] >> bit & 1:
                site = bit * strip + int(words[0, row])
                assert site < size and turns.setdefault(site, (turn, row)) == (turn, row)
                for k in range(shape[DEGREE]):
                    other = (bit + shape[ROTATIONS + k]) % 64 * strip + int(words[1 + k, row])
                    bonds.append((site, other, masks[1 + k][row] >> bit & 1, k < shape[EARLIER]))
    return {site: turn for site, (turn, _) in turns.items()}, bonds


@pytest.mark.parametrize("in_strips", [False, True])
@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("name", CELLS)
def test_bundles_hold_every_bond_and_no_two_neighbours(name, periodic, in_strips):
    sizes = {"chain": (2, 3, 128, 129, 700), "cubic": (2, 3, 6)}.get(name, (2, 3, 4, 7, 10))
    for size, disorder in itertools.product(sizes, (None, "bimodal")):
        size += size % 2 * (name == "honeycomb" and periodic)
        model = LatticeIsing(name, size, periodic=periodic, coupling=-1, disorder=disorder)
        stencil, strip = stencil_of(model), strip_length(model) * in_strips
        turns, bonds = read_back(Bundles.of(stencil, strip), strip, stencil.size)
        _, rows, columns, weights = stencil.pairs()
        assert len(turns) == stencil.size
        assert collections.Counter(bond[:3] for bond in bonds) == collections.Counter(
            zip(rows, columns, weights > 0, strict=True)
        )
        for site, other, _, is_earlier in bonds:
            assert turns[other] < turns[site] if is_earlier else turns[other] > turns[site]


@pytest.mark.parametrize("in_strips", [False, True])
@pytest.mark.parametrize("sides", [(3, 8), (130, 3)])
def test_bundles_hold_a_stronger_bond_as_several(sides, in_strips):
    model = LatticeIsing("square", sides, coupling=(1, -0.5), second_coupling=0.5)
    strip, size = strip_length(model) * in_strips, model.sweep_size
    _, bonds = read_back(Bundles.of(uniform_bonds(model).stencil, strip), strip, size)
    found, true = np.zeros((2, size, size))
    for site, other, is_negative, _ in bonds:
        found[site, other] += 0.5 if is_negative else -0.5
    _, rows, columns, weights = stencil_of(model).pairs()
    np.add.at(true, (rows, columns), weights)
    np.testing.assert_array_equal(found, true)


def test_a_diluted_ferromagnet_runs_on_bits_and_clusters():
    model = LatticeIsing("square", 64, dilution=0.2)
    updater = SAMPLERS["heat-bath"]._updater(model, 1)
    assert isinstance(updater.terms, BitTerms) and not updater.strip
    assert model.default_kernel("sample") == "hybrid"


@pytest.mark.parametrize("count", range(1, 13))
def test_wires_add_up_in_binary(count):
    lanes = np.arange(2**count)
    digits = binary_sum([lanes >> place & 1 for place in range(count)])
    total = sum(digit << place for place, digit in enumerate(digits))
    np.testing.assert_array_equal(total, np.bitwise_count(lanes))


def assert_kaufman(size, replicas, sweeps, kernel="heat-bath"):
    """Odd replicas are hotter, and each is held to its own temperature."""
    model, temperatures = LatticeIsing("square", size), np.resize([2.0, 2.9], replicas)
    chains = SAMPLERS[kernel](model, streams(0, replicas), [model.ordered_state()] * replicas)
    chains.advance(temperatures, 200 * size**2)
    series = chains.measure(temperatures, sweeps, size**2)[0] / size**2
    assert chains.energies.tolist() == [model.energy(state) for state in chains.get_states()]
    for first, temperature in enumerate(temperatures[:2]):
        true, own = exact.square_torus(size, temperature), series[first::2]
        heats = (own - own.mean()) ** 2 * (size / temperature) ** 2
        for name, values, most in ("energy", own, 0.005), ("specific_heat", heats, 0.03):
            means = values.reshape(32, -1).mean(axis=1)
            assert abs(means.mean() - true[name]) < 4 * means.std() / 31**0.5 < 4 * most
    return chains


@pytest.mark.parametrize("size", [6, 7, 32])
def test_replicas_in_the_bits_have_kaufmans_values(size):
    assert not assert_kaufman(size, 64, 8000).updater.strip


@pytest.mark.parametrize(("size", "sweeps"), [(6, 10**5), (7, 10**5), (128, 16_000), (131, 16_000)])
def test_strips_have_kaufmans_values(size, sweeps, strips):
    assert assert_kaufman(size, 2, sweeps).updater.strip


@pytest.mark.parametrize(("size", "sweeps"), [(6, 10**5), (40, 25_600)])
def test_random_sites_of_a_few_replicas_have_kaufmans_values(size, sweeps):
    chains = assert_kaufman(size, 2, sweeps, "metropolis-lanes")
    assert (chains.updater.terms.usual >= 0) == (size == 40)


@pytest.mark.parametrize(("kernel", "disorder"), [("heat-bath", "bimodal"), ("hybrid", None)])
def test_strips_sample_the_boltzmann_distribution(kernel, disorder, strips):
    model = LatticeIsing("square", 3, periodic=False, coupling=-1, field=0.4, disorder=disorder)
    assert_boltzmann(model, every_state(model), kernel, [2.0], sweeps=100)


@pytest.mark.parametrize("size", [5, 150])
def test_strips_are_read_as_their_states_are(size, strips):
    model = LatticeIsing("square", size, periodic=False, coupling=-1, field=0.3)
    chains = SAMPLERS["heat-bath"](model, streams(0, 2))
    readings = chains.measure(2.0, 3, size**2)[:, :, -1]
    states = chains.get_states()
    expected = (
        list(map(model.energy, states)),
        states.sum(axis=1),
        states @ model.ordered_state().astype(int),
    )
    np.testing.assert_allclose(readings, expected, atol=1e-8)


def test_one_large_lattice_lies_in_strips_and_many_small_ones_do_not():
    def strip(size, replicas):
        return SAMPLERS["heat-bath"](
            LatticeIsing("square", size), streams(0, replicas)
        ).updater.strip

    assert (strip(256, 1), strip(64, 64), strip(4, 1)) == (4 * 256, 0, 0)
    model = LatticeIsing("square", 256)
    (state,) = evolve(model, 3.0, [50], kernel="heat-bath", seed=0)
    assert model.energy(state) / 256**2 == pytest.approx(-0.8173, abs=0.03)


def test_replicas_that_take_turns_are_copied_once_a_sweep():
    """With a copy for each slice, the slices of a large lattice would shrink to single steps."""
    chains = SAMPLERS["metropolis-lanes"](LatticeIsing("square", 8), streams(0, 1))
    start = chains.state(0)
    chains.advance(np.inf, 63)
    assert (chains.state(0) == start).all()
    chains.advance(np.inf, 1)
    assert (chains.state(0) != start).any()


@pytest.mark.parametrize("chance", [0.3, 2.0**-9, 2.0**-14 / 3])
def test_no_two_sites_or_replicas_share_a_random_bit(chance):
    """Free spins in a field. The rarer chances are settled only by a spare."""
    model, draws = LatticeIsing("square", 16, coupling=0, field=-1), 20_000
    chains = SAMPLERS["heat-bath"](model, streams(0, 64))
    ups = (chains.measure(-2 / special.logit(chance), draws, 256)[1].sum(axis=0) + 2**14) / 2
    variance = 2**14 * chance * (1 - chance)
    assert abs(ups.mean() - 2**14 * chance) < 4 * (variance / draws) ** 0.5
    assert ups.var() == pytest.approx(variance, rel=4 * ((2 + 1 / variance) / draws) ** 0.5)


def test_rare_flips_have_the_chance_of_their_own_degree():
    model, draws = LatticeIsing("square", 3, periodic=False, coupling=0.5, field=2.5), 40_000
    states = np.array(every_state(model))
    weights = special.softmax([-model.energy(state) for state in states])
    expected = weights @ (states < 0).sum(axis=1) * 64 * draws
    chains = SAMPLERS["heat-bath"](model, streams(0, 64), [model.ordered_state()] * 64)
    downs = (9 - chains.measure(1.0, draws, 9)[1]).sum() / 2
    assert abs(downs - expected) < 4 * expected**0.5


@pytest.mark.parametrize(
    "model",
    [
        LatticeIsing("square", 8, disorder="bimodal"),
        LatticeIsing("square", 8, disorder="gaussian"),
        MaxCut.from_networkx(nx.gnm_random_graph(64, 110, seed=0)),
    ],
    ids=["bits", "rows", "table"],
)
def test_swaps_in_machine_code_are_those_of_a_ladder(model):
    drawn = np.array([0, 3])

    def start(chains, *paired):
        kernel = SAMPLERS["heat-bath"](model, streams(0, 4 * 7))
        sampler = chains(Ladder(kernel, 1.0, 2.5, Rng(1), 4, 2 * 64), drawn, *paired)
        sampler.advance(1000)
        return sampler

    plain, compiled = start(TemperedChains), start(SpinLadders, False)
    expected = plain.read(70, 6 * 64)["energy"]
    np.testing.assert_equal(compiled.record(70, 6 * 64)[1], expected)
    np.testing.assert_equal(compiled.kernel.export(), plain.kernel.export())
    for name, value in plain.ladder.export().items():
        np.testing.assert_allclose(compiled.ladder.export()[name], value, err_msg=name)
    assert compiled.steps == plain.steps and plain.ladder.round_trips > 0
