"""A scan's lengths, link overlap and patterns, and its random-field magnets, against exact sums."""

import functools
import itertools

import numpy as np
import pytest
from scipy.special import softmax

import anneal
from problems import Ising
from problems.ising import lab
from problems.ising.lab import LatticeIsing
from problems.ising.lab.measuring.patterns import weights_of

pytestmark = pytest.mark.filterwarnings("ignore::anneal.AnnealWarning")
STATES = np.array(list(itertools.product([-1, 1], repeat=12)))
X, Y = np.indices((4, 3)).reshape(2, -1)
PHASES = np.exp(2j * np.pi * X / 4)
STRIPES = (lambda x, y: (-1) ** x, lambda x, y: (-1) ** y)
small = functools.partial(LatticeIsing, "square", (4, 3))


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("problems.ising.lab.plot.report.save_figures", lambda *_: None)


def point_of(model, temperature, **options):
    options = {"sweeps": 8192, "realizations": 1, "seed": 0} | options
    return lab.scan(model, temperatures=[temperature], **options).points[0]


def chances(model, temperature):
    return softmax([-model.energy(state) / temperature for state in STATES.astype(np.int8)])


def assert_near(measurement, expected):
    assert abs(measurement.value - expected) < 4 * measurement.error < 0.25 * abs(expected)


def length(uniform, wave):
    return np.sqrt(uniform / wave - 1) / (2 * np.sin(np.pi / 4))


def glass_moments(model, temperature):
    """Return S(0), S(k) and the link overlap, which all follow from ⟨sᵢ sⱼ⟩²."""
    squares = (STATES.T * chances(model, temperature) @ STATES) ** 2
    links = squares[tuple(model.lattice.bonds.T)]
    return squares.sum(), (PHASES @ squares @ PHASES.conj()).real, links.mean()


def test_one_glass_has_the_exact_length_and_link_overlap():
    model = small(disorder="bimodal")
    point, (uniform, wave, link) = point_of(model, 1.5), glass_moments(model, 1.5)
    assert_near(point["link_overlap"], link)
    assert_near(point["correlation_length"], length(uniform, wave))
    assert_near(point["correlation_ratio"], length(uniform, wave) / 4)
    assert point.correlation_ratios()[0] == pytest.approx(point["correlation_ratio"].value)


def test_structure_factors_are_averaged_over_the_disorder_before_they_are_divided():
    model = small(disorder="gaussian")
    uniform, wave, _ = np.transpose([glass_moments(model.realization(n), 0.6) for n in range(5)])
    point, expected = point_of(model, 0.6, realizations=5), length(uniform.sum(), wave.sum())
    assert point["correlation_length"].value == pytest.approx(expected, rel=0.04)
    assert length(uniform, wave).mean() > 1.1 * expected
    left_out = length(uniform.sum() - uniform, wave.sum() - wave)
    np.testing.assert_allclose(point.correlation_ratios()[1:], left_out / 4, rtol=0.05)
    assert point["correlation_length"].error == pytest.approx(2 * left_out.std(), rel=0.3)


def test_energy_and_link_overlap_of_gaussian_bonds_obey_their_identity():
    """[E] = −bonds (1 − [q_l]) / T in equilibrium (Katzgraber, Palassini and Young, 2001)."""
    point = point_of(
        LatticeIsing("square", 12, disorder="gaussian"), 1.0, realizations=24, sweeps=512
    )
    gaps = [p["energy"].value + 2 * (1 - p["link_overlap"].value) for p in point.realizations]
    assert abs(np.mean(gaps)) < 4 * np.std(gaps, ddof=1) / np.sqrt(24) < 0.2


@pytest.mark.parametrize("kernel", [None, "heat-bath"])
def test_a_cold_random_field_magnet_is_tempered_and_ordered_by_its_magnetisation(kernel):
    """Two states share the weight, and any single flip from either costs over 14 T."""
    fields = np.random.default_rng(0).permutation(np.resize([0.42, -0.38], 12))
    model = Ising.from_networkx(small().lattice.to_networkx(), fields=fields)
    point, weights = point_of(model, 0.5, kernel=kernel), chances(model, 0.5)
    assert point.order == "magnetization" and "overlap" not in point and point.equilibrated
    assert 0.2 < abs(expected := weights @ STATES.mean(axis=1)) < 0.8
    assert_near(point["signed_magnetization"], expected)


class OwnMoves(LatticeIsing):
    def propose(self, state, rng):
        return rng.integers(len(state)) if rng.random() < 0.9 else None


@pytest.mark.parametrize(
    "model",
    [
        small(coupling=(-1, 0.5)),
        small(second_coupling=-0.7),
        OwnMoves("square", (4, 3), coupling=0),
    ],
    ids=["magnet", "frustrated", "own moves"],
)
def test_a_pattern_is_the_order_parameter(model):
    point = point_of(model, 2.0, pattern=STRIPES, sweeps=4096 if type(model) is OwnMoves else 8192)
    rows, weights = np.array([(-1) ** X, (-1) ** Y]) / 12, chances(model, 2.0)
    order = np.linalg.norm(STATES @ rows.T, axis=1)
    mean, square, fourth = (weights @ order**power for power in (1, 2, 4))
    assert point.order == "order_parameter"
    assert_near(point["order_parameter"], mean)
    assert_near(point["susceptibility"], 12 * (square - mean**2) / 2.0)
    assert_near(point["binder"], 1 - fourth / (3 * square**2))
    if type(model) is not OwnMoves:
        wave = weights @ np.linalg.norm(STATES @ (rows * PHASES).T, axis=1) ** 2
        assert_near(point["correlation_length"], length(square, wave))


@pytest.mark.parametrize(
    ("pattern", "rows"),
    [
        (lambda x, y: (-1) ** (x - y), [(-1) ** (X + Y)]),
        (lambda x, y: 1 if x else -0.5, [np.where(X, 1, -0.5)]),
        (lambda x, y: (x, 2), [X, 0 * X + 2]),
        (lambda x, y: (x if x else 7, y), [np.where(X, X, 7), Y]),
        (lambda x, y: x + 1j * y, [X, Y]),
        (lambda *place: place[1] > 0, [Y > 0]),
        ([X, lambda x, y: y], [X, Y]),
        (X.reshape(4, 3), [X]),
        ((X.tolist(), Y.tolist()), [X, Y]),
    ],
)
def test_a_pattern_may_take_many_forms(pattern, rows):
    np.testing.assert_equal(weights_of(pattern, small()), np.array(rows, float))
    diluted = small(dilution=0.25)
    occupied = diluted.decode(np.ones(9, np.int8)).ravel() != 0
    np.testing.assert_equal(weights_of(pattern, diluted), np.array(rows, float)[:, occupied])


@pytest.mark.parametrize(
    ("model", "pattern", "message"),
    [
        (small(), np.ones(11), r"each of the 12 spins or the shape \(4, 3\).* shape \(11,\)"),
        (small(), [], "each of the 12 spins"),
        (small(), np.zeros(12), "largest weight"),
        (small(), lambda x, y: np.where(x, 1, np.nan), "largest weight"),
        (small(), "stripes", "array of numbers, not 'stripes'"),
        (small(), lambda x, y: None, "array of numbers"),
        (small(), lambda x: x, "this lattice's 2 coordinates"),
        (small().to_ising(), STRIPES, "a graph has no coordinates"),
    ],
)
def test_a_bad_pattern_is_refused_before_a_folder_is_made(model, pattern, message, tmp_path):
    with pytest.raises(anneal.InputError, match=message):
        point_of(model, 2.0, pattern=pattern, output=tmp_path / "scan")
    assert not (tmp_path / "scan").exists()


def test_a_folder_holds_to_its_pattern(tmp_path):
    run = functools.partial(point_of, small(), 2.0, sweeps=64)
    first = run(pattern=STRIPES, output=tmp_path / "with")
    assert run(pattern=STRIPES, output=tmp_path / "with") == first
    run(output=tmp_path / "without")
    for pattern, folder, message in [
        (STRIPES[0], "with", "the pattern has changed"),
        (None, "with", "has a pattern; give it again"),
        (STRIPES, "without", "has no pattern; leave it out"),
    ]:
        with pytest.raises(anneal.InputError, match=message):
            run(pattern=pattern, output=tmp_path / folder)


@pytest.mark.parametrize("name", ["link_overlap", "correlation_ratio"])
def test_an_observable_of_ones_own_keeps_a_name_that_the_lab_also_has(name):
    point = point_of(
        small(disorder="bimodal"), 2.0, sweeps=64, realizations=2, observables={name: len}
    )
    assert point[name].value == 12


def test_realizations_of_unlike_sides_are_averaged_at_the_same_distances():
    def make(size, seed):
        return LatticeIsing("square", (2 + seed % 2, 140 + 100 * (seed % 2)))

    point = point_of(make, 2.0, sizes=[2], sweeps=64, realizations=2, kernel="heat-bath")
    each = [dict(zip(*one.correlation[:2], strict=True)) for one in point.realizations]
    for distance, value, _ in zip(*point.correlation, strict=True):
        assert value == pytest.approx((each[0][distance] + each[1][distance]) / 2)
    assert point.correlation_ratios() is None
