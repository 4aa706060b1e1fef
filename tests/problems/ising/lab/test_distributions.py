import csv
import math
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.optimize import brentq
from scipy.special import softmax

import anneal
from problems.ising import lab
from problems.ising.lab import LatticeIsing
from problems.ising.lab.plot import plot_distribution
from tests.pictures import hidden_by_legend

STORED = Path(__file__).parents[3] / "stored"


def enumerated(model, temperature):
    """Return every state, its energy for one site, and its probability."""
    sites = model.lattice.sites
    spins = 1 - 2 * (np.arange(2**sites)[:, None] >> np.arange(sites) & 1).astype(np.int8)
    energies = np.array([model.energy(state) for state in spins])
    return spins, energies / sites, softmax(-energies / temperature)


def assert_follows(found, values, weights):
    near = abs(values.reshape(-1, 1) - found.values) < (found.width / 2 or 1e-9)
    expected = weights.ravel() @ near
    assert (expected > 0).all() and expected.sum() > 0.98
    common = expected > 0.005
    assert (abs(found.probabilities - expected) < 4.5 * found.errors)[common].all()
    assert (found.errors < 0.3 * expected)[common].all()
    assert found.probabilities.sum() == pytest.approx(1)


@pytest.fixture(scope="module")
def square():
    return lab.scan("square", sizes=[3, 4], temperatures=[1.2, 2.3, 3], sweeps=1000, seed=0)


@pytest.mark.parametrize("options", [{}, {"coupling": 0.3}, {"field": -0.13}])
def test_a_magnet_has_its_exact_levels(options):
    model, temperature = LatticeIsing("square", 3, **options), 2.5 * options.get("coupling", 1)
    (point,) = lab.scan(model, temperatures=temperature, sweeps=1000, seed=0).points
    spins, energies, weights = enumerated(model, temperature)
    for name, values in {"energy": energies, "magnetization": spins.mean(axis=1)}.items():
        assert point.distribution(name).width == 0
        assert_follows(point.distribution(name), values, weights)


def test_fewer_bins_hold_whole_levels(square):
    spins, _, weights = enumerated(square.models[3], 3)
    found = square.point(3, 3).distribution("magnetization", bins=6)
    assert found.values * 9 == pytest.approx([-9, -3, 3, 9])
    assert_follows(found, spins.mean(axis=1), weights)


def test_chains_that_never_change_sign_give_both_signs_their_due():
    found = lab.scan("square", sizes=[4], temperatures=0.6, kernel="heat-bath", sweeps=400, seed=0)
    m = found.points[0].distribution("magnetization")
    assert m.probabilities[m.values > 0].sum() == pytest.approx(0.5)


@pytest.mark.filterwarnings("ignore:.*did not equilibrate")
def test_a_staggered_order_in_a_field_keeps_its_sign_if_the_chains_change_it():
    model = LatticeIsing("square", 3, periodic=False, coupling=-1, field=0.5)
    scan = lab.scan(model, temperatures=[0.5, 2], kernel="heat-bath", sweeps=1000, seed=0)
    cold, hot = (point.distribution("staggered_magnetization") for point in scan.points)
    spins, _, weights = enumerated(model, 2)
    assert_follows(hot, spins @ model.ordered_state() / 9, weights)
    assert cold.is_absolute and cold.values[0] > 0 and cold.probabilities[-1] > 0.9
    plot_distribution(scan, "staggered_magnetization", ax := Figure().add_subplot())
    assert "|m_s|" in ax.get_xlabel() and np.nanmin(ax.lines[1].get_xdata()) > 0


@pytest.mark.parametrize("field", [0, 0.4])
def test_a_glass_has_each_realization_and_their_average(field):
    model = LatticeIsing("square", 3, disorder="gaussian", field=field, seed=2)
    (point,) = lab.scan(model, temperatures=1.5, realizations=3, sweeps=8000, seed=0).points
    average = point.distribution("overlap")
    for number, one in enumerate(point.realizations):
        spins, energies, weights = enumerated(model.realization(number), 1.5)
        own = one.distribution("overlap")
        assert_follows(own, spins @ spins.T / 9, np.outer(weights, weights))
        assert_follows(one.distribution("energy"), energies, weights)
        row = average.by_realization[number]
        assert row[row > 0] == pytest.approx(own.probabilities)
    assert average.probabilities == pytest.approx(average.by_realization.mean(axis=0))
    assert point.distribution("energy").width > 0
    assert point.records[0]["histogram"].nbytes < 2000


class TwoPhases(anneal.Problem):
    """A state is an energy level. The proposal ratio stands in for the number of states at it."""

    sweep_size = 1
    levels = np.arange(100)

    def __init__(self, reach=40, upper=65):
        humps = -((self.levels - 20) ** 2) / 60, 0.4 - (self.levels - upper) ** 2 / 120
        self.log_g, self.reach = (self.levels + np.logaddexp(*humps)).tolist(), reach

    def initial_state(self, rng):
        return [rng.integers(100)]

    def propose(self, state, rng):
        return (state[0] + rng.integers(-self.reach, self.reach + 1)) % 100

    def delta(self, state, level):
        return level - state[0]

    def log_proposal_ratio(self, state, level):
        return self.log_g[level] - self.log_g[state[0]]

    def apply(self, state, level):
        state[0] = level

    def energy(self, state):
        return state[0]

    def order_parameter(self, state):
        return state[0] / 50 - 1

    def weights(self, temperature):
        return softmax(self.log_g - self.levels / temperature)


@pytest.fixture(scope="module")
def first_order():
    return lab.scan(TwoPhases(), temperatures=[0.8, 0.99, 1.02, 1.3], sweeps=12_000, seed=0)


def test_a_problem_of_the_user_has_its_distributions(first_order):
    point, weights = first_order.points[1], TwoPhases().weights(0.99)
    assert_follows(point.distribution("energy"), TwoPhases.levels, weights)
    assert_follows(point.distribution("order_parameter"), TwoPhases.levels / 50 - 1, weights)
    with pytest.raises(anneal.InputError, match="choose from energy, order_parameter"):
        point.distribution("overlap")


@pytest.mark.parametrize("ratio", [1, 5])
def test_two_peaks_are_noted_and_balanced(first_order, ratio):
    assert [point.has_two_peaks for point in first_order.points] == [False, True, True, False]
    assert "equal weight at T = " in first_order.notes[0] and "Binder" in repr(first_order)
    exact = brentq(lambda t: TwoPhases().weights(t)[:39].sum() - ratio / (1 + ratio), 0.8, 1.2)
    value, error = first_order.equal_weight_temperature(1, ratio)
    assert abs(value - exact) < 4 * error < 0.005


def test_trapped_chains_give_no_temperature():
    with pytest.warns(anneal.AnnealWarning, match="did not equilibrate"):
        found = [
            lab.scan(TwoPhases(1, 90), temperatures=1, sweeps=2000, seed=seed) for seed in range(4)
        ]
    trapped = [scan for scan in found if scan.points[0].has_two_peaks]
    assert trapped and all("seldom passed" in scan.notes[1] for scan in trapped)
    with pytest.raises(anneal.InputError, match="no equilibrated point"):
        trapped[0].equal_weight_temperature(1)


def test_the_gap_above_the_ground_state_is_no_dip(square):
    p = square.point(4, 3).distribution("energy").probabilities
    assert p[2] < 0.7 * min(p[1], p[3])
    assert not any(point.has_two_peaks for point in square.points)
    with pytest.raises(anneal.InputError, match="no size 5"):
        square.equal_weight_temperature(5)


def test_a_folder_of_format_1_gives_its_energy_levels():
    point = lab.load_scan(STORED / "ising-scan").points[0]
    found = point.distribution("energy")
    assert found.probabilities @ found.values == pytest.approx(point["energy"].value)
    totals = found.values * point.sites
    assert totals == pytest.approx(totals.round())
    with pytest.raises(anneal.InputError, match="earlier release"):
        point.distribution("magnetization")


def test_a_folder_holds_the_table_and_the_figures(square, tmp_path, monkeypatch):
    monkeypatch.setattr("problems.ising.lab.plot.report._panels", lambda scan: {})
    monkeypatch.setattr("problems.ising.lab.plot.report.summary_figure", lambda scan: Figure())
    square.write(tmp_path)
    with (tmp_path / "distributions.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["observable"] == "energy"]
    assert math.fsum(float(row["probability"]) for row in rows) == pytest.approx(6)
    assert (tmp_path / "figures" / "distribution_magnetization.pdf").exists()
    monkeypatch.setattr("problems.ising.lab.scanning.tables._MOST_VALUES", 10)
    monkeypatch.setattr("problems.ising.lab.plot.report.save_figures", lambda *_: None)
    square.write(tmp_path)
    assert not (tmp_path / "distributions.csv").exists()


def test_the_plot_shows_what_it_is_given(square):
    plot_distribution(square.points[1::3], "magnetization", ax := Figure().add_subplot())
    assert [line.get_label() for line in ax.lines] == ["$L$ = 3", "$L$ = 4"]
    assert np.nansum(ax.lines[1].get_ydata()) * 2 / 16 == pytest.approx(1)
    assert not hidden_by_legend(ax)
    with pytest.raises(anneal.InputError, match="a scan, a point"):
        plot_distribution([], "energy", ax)
