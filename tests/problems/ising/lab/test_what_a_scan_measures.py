import collections
import functools
import itertools
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import anneal
from problems import Ising, MaxCut
from problems.ising import lab
from problems.ising.lab import LatticeIsing, exact

STORED = Path(__file__).parents[3] / "stored"


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("problems.ising.lab.plot.report.save_figures", lambda *_: None)


def assert_near(measurement, expected):
    assert abs(measurement.value - expected) < 4 * measurement.error < 0.3 * abs(expected)


def moments(model, temperature, function):
    """Return the exact means of a function of the spins, of its square and of its fourth power."""
    states = np.array(list(itertools.product((-1, 1), repeat=model.sweep_size)))
    weights = np.exp([-model.energy(state.astype(np.int8)) / temperature for state in states])
    values = np.array([function(state) for state in states])
    return [np.average(values**power, weights=weights) for power in (1, 2, 4)]


# The number of sites.


class Free(anneal.Problem):
    """Sixteen spins in a field of 1, in any container."""

    def __init__(self, pack, unpack):
        self.pack, self.unpack = pack, unpack

    def initial_state(self, rng):
        return self.pack([1] * 16)

    def neighbour(self, state, rng):
        spins = list(self.unpack(state))
        spins[rng.integers(16)] = 2 * rng.integers(2) - 1
        return self.pack(spins)

    def energy(self, state):
        return -sum(self.unpack(state))


Tallied = collections.namedtuple("Tallied", "spins total")


@pytest.mark.parametrize(
    "pack",
    [
        lambda spins: (np.array(spins), sum(spins)),
        lambda spins: Tallied(spins, sum(spins)),
        lambda spins: {"spins": spins, "total": sum(spins)},
        lambda spins: np.append(spins, sum(spins)),
        lambda spins: np.column_stack([spins, spins]),
        lambda spins: 2**16 - 1,
        lambda spins: set(range(16)),
        lambda spins: np.ones((6, 6)),
        lambda spins: np.ones((5, 4)),
        lambda spins: np.ones(20),
    ],
)
def test_a_state_that_leaves_the_sites_in_doubt_is_asked_about(pack):
    with pytest.raises(anneal.InputError, match="give Free the attribute sweep_size"):
        lab.scan(lambda size: Free(pack, None), sizes=[4], temperatures=2)


@pytest.mark.parametrize(
    "state",
    [
        (1, 1, 1, 1, 1, -5.0),
        {"bits": 0, "total": -16},
        dict.fromkeys(["red", "green", "blue", "total", "energy"], 0),
        np.full((3, 3, 3), 3**-0.5),
    ],
)
def test_records_and_vectors_are_not_counted_as_sites(state):
    with pytest.raises(anneal.InputError, match="give Free the attribute sweep_size"):
        lab.scan(Free(lambda spins: state, None), temperatures=2)


@pytest.mark.parametrize("container", [tuple, list, np.array])
def test_a_mask_and_its_total_are_not_two_sites(container):
    def pack(spins):
        downs = [site for site, spin in enumerate(spins) if spin < 0]
        return container([sum(1 << site for site in downs), len(downs)])

    model = Free(pack, lambda state: [1 - 2 * (state[0] >> site & 1) for site in range(16)])
    with pytest.raises(anneal.InputError, match="give Free the attribute sweep_size"):
        lab.scan(model, temperatures=2)


@pytest.mark.parametrize(("shape", "size"), [(16, 16), (16, 4), ((4, 4), 4), ((4, 4), 16)])
def test_a_state_that_fits_its_size_needs_no_sweep_size(shape, size):
    model = Free(lambda spins: np.reshape(spins, shape), np.ravel)
    (point,) = lab.scan(lambda _: model, sizes=[size], temperatures=1, sweeps=700, seed=0).points
    assert point.sites == 16


def test_the_sites_are_the_sweep_size_or_the_entries_of_a_plain_state():
    tallied = Free(lambda spins: (spins, sum(spins)), lambda state: state[0])
    tallied.sweep_size = 16
    grid = Free(lambda spins: np.reshape(spins, (4, 4)), np.ravel)
    for model in (tallied, grid, Free(lambda spins: dict(enumerate(spins)), dict.values)):
        (point,) = lab.scan(model, temperatures=1, sweeps=700, seed=0).points
        assert point.sites == 16
        assert_near(point["energy"], -np.tanh(1))


# The user's order parameter.


def first_three(spins):
    return spins[:3].sum() / 3


def ordered(base):
    return type("Ordered", (base,), {"order_parameter": lambda self, spins: first_three(spins)})


@pytest.mark.parametrize(
    "model",
    [
        ordered(Ising).from_networkx(nx.cycle_graph(8), fields=0.1),
        ordered(MaxCut).from_networkx(nx.cycle_graph(8)),
        ordered(MaxCut).from_networkx(nx.petersen_graph()),
        ordered(LatticeIsing)("chain", 8),
    ],
    ids=repr,
)
def test_a_subclass_has_its_own_order_parameter_measured(model):
    found = lab.scan(model, temperatures=[1.8, 2.2], sweeps=3000, seed=0)
    for temperature in (1.8, 2):
        size, square, fourth = moments(model, temperature, lambda spins: abs(first_three(spins)))
        for name, expected in {
            "order_parameter": size,
            "susceptibility": model.sweep_size * (square - size**2) / temperature,
            "binder": 1 - fourth / (3 * square**2),
        }.items():
            assert exact.enumeration(model, temperature)[name] == pytest.approx(expected)
            assert_near(found.between(name, found.sizes[0], temperature), expected)
            if temperature == 1.8:
                assert_near(found.points[0][name], expected)


def test_an_order_parameter_is_measured_in_other_processes_too():
    options = {"temperatures": [2, 3], "sweeps": 500, "seed": 0}
    model = ordered(Ising).from_networkx(nx.cycle_graph(8))
    here, there = (lab.scan(model, workers=workers, **options) for workers in (1, 2))
    assert here.points == there.points and there.points[0].order == "order_parameter"


def test_an_order_parameter_does_not_overflow_on_int8_spins():
    class Squared(LatticeIsing):
        def order_parameter(self, spins):
            return spins @ spins / len(spins)

    (point,) = lab.scan(Squared("square", 16), temperatures=9, sweeps=400, seed=0).points
    assert point["order_parameter"].value == pytest.approx(1)


def test_a_folder_does_not_mix_order_parameters(tmp_path):
    class Other(Ising):
        def order_parameter(self, spins):
            return spins[0]

    def run(kind, folder):
        model = kind.from_networkx(nx.cycle_graph(4))
        lab.scan(model, temperatures=3, sweeps=1000, seed=0, output=tmp_path / folder)

    run(Ising, "plain")
    with pytest.raises(anneal.InputError, match="are of the magnetization"):
        run(Other, "plain")
    for _ in range(2):
        run(ordered(Ising), "own")
    with pytest.raises(anneal.InputError, match="order parameter of size 4 has changed"):
        run(Other, "own")


# Fields.


def chain_response(field, temperature):
    """dm/dh of an endless chain, where m = sinh(h/T) / √(sinh²(h/T) + e^(−4/T))."""
    gap, x = np.exp(-4 / temperature), field / temperature
    return np.cosh(x) * gap / (np.sinh(x) ** 2 + gap) ** 1.5 / temperature


@pytest.mark.parametrize("field", [0.02, -0.3])
def test_the_susceptibility_in_a_field_is_the_response_to_it(field):
    model = LatticeIsing("chain", 64, field=field)
    found = lab.scan(model, temperatures=[2.6, 3], sweeps=1000, seed=0)
    assert_near(found.point(64, 3)["susceptibility"], chain_response(field, 3))
    assert_near(found.between("susceptibility", 64, 2.8), chain_response(field, 2.8))


class Shifted(LatticeIsing):
    def energy(self, state):
        return super().energy(state) + 1


@pytest.mark.parametrize(
    "make",
    [
        functools.partial(LatticeIsing, "chain", 8, coupling=-1),
        functools.partial(LatticeIsing, "triangular", 3, coupling=-1),
        functools.partial(Shifted, "chain", 4),
        lambda field: Ising.from_networkx(nx.path_graph(6), fields=field + np.linspace(-1, 1, 6)),
    ],
)
def test_every_kind_of_magnet_responds_to_a_field(make):
    low, high = (moments(make(field=h), 3, np.mean)[0] for h in (0.0999, 0.1001))
    model, expected = make(field=0.1), (high - low) / 0.0002
    (point,) = lab.scan(model, temperatures=3, sweeps=3000, seed=0).points
    assert_near(point["susceptibility"], expected)
    if not isinstance(model, Shifted):
        assert exact.enumeration(model, 3)["susceptibility"] == pytest.approx(expected)


def test_a_stored_scan_in_a_field_gives_the_response_where_it_can(tmp_path):
    folder = shutil.copytree(STORED / "ising-scan-field", tmp_path / "scan")
    stored = lab.load_scan(folder)
    assert_near(stored.point(64, 3)["susceptibility"], chain_response(0.02, 3))
    with pytest.raises(anneal.InputError, match="readings don't give the susceptibility"):
        stored.between("susceptibility", 64, 2.8)
    model = LatticeIsing("chain", 64, field=0.02)
    extended = lab.scan(model, temperatures=[3.4], sweeps=500, output=folder)
    assert extended.points[:2] == stored.points
    assert_near(extended.between("energy", 64, 3.2), -np.tanh(1 / 3.2))
    assert "in a field has no transition" in stored.notes[-1]


def test_random_fields_leave_room_for_a_transition():
    def magnet(size):
        fields = np.random.default_rng(size).permutation(np.resize([-0.1, 0.1], size**3))
        return Ising.from_networkx(lab.Lattice("cubic", size).to_networkx(), fields=fields)

    found = lab.scan(magnet, sizes=[4, 6], temperatures=[4.1, 4.5, 4.9], sweeps=1000, seed=0)
    assert found.critical_temperature.value == pytest.approx(4.5, abs=0.2)
    assert "scatter between draws" in found.notes[-1]


def test_a_glass_is_told_to_take_more_realizations():
    glass = functools.partial(LatticeIsing, "square", disorder="gaussian")
    found = lab.scan(glass, sizes=[3, 4], temperatures=[1.5, 2], realizations=8, sweeps=800, seed=0)
    assert "more realizations" in found.notes[-1] and "sweeps" not in found.notes[-1]
