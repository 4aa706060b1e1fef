import functools
import json
import math
from types import SimpleNamespace

import numpy as np
import pytest

import anneal
from anneal.plot.figures import TrueTypeFigure
from anneal.statistics import jackknife_error, leave_one_out
from anneal.storage import to_json
from problems.ising import lab
from problems.ising.lab import plot
from problems.ising.lab.scaling.crossings import NoTransition
from problems.ising.lab.scaling.curves import Curves, curves_through
from problems.ising.lab.scaling.fit import Assumptions, ScalingFit
from problems.ising.lab.scaling.transition import find_transition
from tests.pictures import hidden_by_legend

TC, LIMIT, PERIODIC = 2.0, 0.5, Assumptions(may_have_edges=False)
EXPONENTS = {"nu": 0.8, "beta_over_nu": 0.3, "gamma_over_nu": 1.4}


class Known(Curves):
    """Curves of a known form, which `parts` noisy measurements have each moved and tilted."""

    def __init__(self, size, rng, noise=1e-4, a=0.1, omega=1.0, parts=32, ends=(1.8, 2.2)):
        point = {"size": size, "sites": size**2, "order": "magnetization", "records": [{}]}
        point |= {"equilibrated": True, "has_two_peaks": False}
        super().__init__([SimpleNamespace(temperature=t, **point) for t in np.linspace(*ends, 5)])
        each = rng.normal(0, noise * math.sqrt(parts), (parts, 3))
        self.noise = leave_one_out(each) / leave_one_out(np.ones((parts, 1)))
        self.correction = a * size**-omega

    def _estimate(self, temperatures):
        shift, tilt, lift = self.noise.T[..., None]
        x = (temperatures - TC) * self.size ** (1 / EXPONENTS["nu"]) / 20 + shift
        moment = np.exp(-x + self.correction)
        return {
            "binder": LIMIT - np.tanh(x * (1 + 30 * tilt) + lift) / 2 + self.correction,
            "magnetization": moment * self.size ** -EXPONENTS["beta_over_nu"],
            "structure_factor": moment**2 * self.size ** EXPONENTS["gamma_over_nu"],
        }


def known(sizes, seed=0, **options):
    rng = np.random.default_rng(seed)
    return {size: Known(size, rng, **options) for size in sizes}


def assert_within(found, expected, largest_error):
    assert abs(found.value - expected) < 3.5 * found.error < 3.5 * largest_error


@pytest.mark.parametrize("omega", [0.6, 1.7])
def test_precise_sizes_give_every_parameter_of_a_known_form(omega):
    curves = known([4, 6, 8, 12, 16, 32], noise=1e-6, omega=omega)
    found = find_transition(curves, "binder", PERIODIC)
    assert_within(found.temperature, TC, 1e-5)
    assert abs(found.crossings[-1].temperature.value - TC) > 50 * found.temperature.error
    assert_within(found.omega, omega, 0.01)
    assert_within(found.limit, LIMIT, 1e-4)
    assert_within(found.amplitude, 0.1, 1e-3)
    for name, expected in EXPONENTS.items():
        assert_within(found.exponents[name], expected, 0.01)
    assert found.window == pytest.approx((1.9, 2.1))


@pytest.mark.parametrize("sizes", [[4, 8], [4, 8, 16], [4, 6, 8, 12, 16]])
def test_errors_and_p_values_mean_what_they_say(sizes):
    """The corrections are drawn as the manual says, and the sizes have unequal samples."""
    rng, pulls, chances = np.random.default_rng(0), [], []
    for _ in range(120):
        form = {"a": rng.normal(0, 0.15), "omega": 1.1 * math.exp(rng.normal(0, 0.5))}
        curves = [Known(size, rng, 2e-3, parts=640 // size, **form) for size in sizes]
        fit = ScalingFit(curves, "binder", TC + 0.01, PERIODIC)
        pulls.append((fit.temperature.value - TC) / fit.temperature.error)
        chances.append(fit.p_value)
    assert 0.55 < np.mean(np.abs(pulls) < 1) < 0.88
    assert np.isnan(chances).all() if len(sizes) == 2 else 0.4 < np.mean(chances) < 0.67


def test_three_sizes_leave_the_error_of_omega_unless_it_is_given():
    curves = known([4, 8, 16], noise=1e-6, omega=0.7)
    free = find_transition(curves, "binder", PERIODIC)
    assert free.temperature.error > 50 * free.statistical_error
    assert_within(free.temperature, TC, 0.01)
    fixed = find_transition(curves, "binder", PERIODIC._replace(omega=0.7))
    assert fixed.temperature.error == pytest.approx(fixed.statistical_error, rel=0.01)
    assert_within(fixed.temperature, TC, 2e-5)
    assert fixed.omega == pytest.approx((0.7, 0))


def test_a_small_size_that_misfits_is_left_out_or_else_widens_the_errors():
    curves = known([4, 6, 8, 12, 16, 32])
    curves[4].correction -= 0.01
    found = find_transition(curves, "binder", PERIODIC)
    assert found.sizes[0] > 4 and "leaves out the sizes below" in found.notes[0]
    assert_within(found.temperature, TC, 0.001)
    kept = find_transition(curves, "binder", PERIODIC, may_drop=False)
    assert kept.p_value < 1e-6 and "fit is bad" in kept.notes[0]
    assert kept.temperature.error > 5 * kept.statistical_error


def test_what_the_temperatures_do_not_reach_is_noted():
    curves = known([8, 16, 32]) | known([4], ends=(2.1, 2.2))
    assert "leaves out L = 4" in find_transition(curves, "binder", PERIODIC).notes[0]
    found = find_transition(known([4, 8, 16]), "binder", PERIODIC, wanted=[4, 8, 16, 32])
    assert "leaves out L = 32" in found.notes[0]
    found = find_transition(known([4, 8, 16], a=-0.2, ends=(2.005, 2.2)), "binder", PERIODIC)
    assert "outside the temperatures" in found.notes[-1]
    assert_within(found.temperature, TC, 0.02)


def test_a_fit_that_is_still_moving_in_its_last_round_gives_no_tc(monkeypatch):
    curves, assumed = known([4, 8, 16], noise=1e-6), PERIODIC._replace(omega=1.0)
    assert not find_transition(curves, "binder", assumed).notes
    monkeypatch.setattr("problems.ising.lab.scaling.fit._MOST_ROUNDS", 1)
    with pytest.raises(NoTransition, match="did not settle"):
        find_transition(curves, "binder", assumed)


def test_a_fit_warns_of_two_peaks_and_of_sizes_that_count_sites():
    curves = known([4, 8, 16])
    assert not find_transition(curves, "binder", PERIODIC).notes
    curves[16].points[2].has_two_peaks = True
    for one in curves.values():
        one.sites = one.size
    peaks, sites = find_transition(curves, "binder", PERIODIC).notes
    assert "first order" in peaks and "count sites" in sites


def test_a_faint_crossing_needs_many_realizations_and_is_noted():
    def fit(realizations, errors):
        curves = known([4, 8], noise=0.01, a=0, parts=100)
        for one in curves.values():
            one.noise -= one.noise[0]
            one.points[0].records = [{}] * realizations
        cold = [one.samples(np.array([1.8]))["binder"][:, 0] for one in curves.values()]
        apart = (cold[1][0] - cold[0][0]) / math.hypot(*map(jackknife_error, cold))
        for one in curves.values():
            one.noise, one._latest = one.noise * apart / errors, (b"", {})
        return find_transition(curves, "binder", PERIODIC)

    assert "faint" in fit(100, errors=3).notes[0]
    assert "faint" not in repr(fit(100, errors=6))
    for realizations, errors in (99, 3), (100, 1.5):
        with pytest.raises(NoTransition, match="no crossing"):
            fit(realizations, errors)


def test_poor_data_give_a_finite_answer_or_a_reason():
    rng, outcomes = np.random.default_rng(0), set()
    for seed in range(30):
        sizes = rng.choice(np.arange(1, 40), rng.integers(2, 6), replace=False).tolist()
        curves = known(sizes, seed, noise=10 ** rng.uniform(-9, -1), parts=8)
        for one in curves.values():
            one.correction = rng.normal(0, 0.1)
        try:
            found = find_transition(curves, "binder", PERIODIC)
        except NoTransition:
            outcomes.add("reason")
        else:
            outcomes.add("answer")
            assert np.isfinite(found.temperature).all() and found.temperature.error > 0
    assert outcomes == {"reason", "answer"}


@pytest.fixture(scope="module")
def square():
    return lab.scan("square", sizes=[4, 6, 8, 12], temperatures=[2.1, 2.4, 2.7], sweeps=800, seed=0)


def test_a_scan_reports_its_fit(square):
    fit = square.transition
    assert isinstance(fit, lab.Transition)
    assert (fit.sizes, fit.degrees_of_freedom, fit.observable) == ([4, 6, 8, 12], 2, "binder")
    assert_within(fit.temperature, 2.269185, 0.03)
    assert_within(fit.limit, 0.61069, 0.01)
    assert fit.ratios[8] == pytest.approx(square.between("binder", 8, fit.temperature.value), 1e-2)
    assert repr(fit) in repr(square) and f"p = {fit.p_value:.2g}" in repr(fit)
    stored = json.loads(to_json(square.as_json()))["transition"]
    assert stored["p_value"] == fit.p_value
    assert stored["crossings"][-1]["sizes"] == [6, 12]


def test_a_fit_takes_the_users_choices(square):
    fit = square.fit(sizes=[12, 4, 8], window=(2.05, 2.4), omega=1.75)
    assert (fit.sizes, fit.window) == ([4, 8, 12], (2.1, 2.4))
    assert fit.omega.value == pytest.approx(1.75)
    assert_within(fit.temperature, 2.269185, 0.03)
    assert "add a size" in square.fit(sizes=[6, 12]).notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sizes": [4, 5]}, r"two or more of \[4, 6, 8, 12\]"),
        ({"sizes": 4}, "two or more"),
        ({"window": 2.2}, "a low and a high"),
        ({"window": (2.4, 2.2)}, "a low and a high"),
        ({"window": (2.4, 2.7)}, "lower temperatures"),
        ({"window": (3, 4)}, "two equilibrated temperatures"),
        ({"omega": 0}, "omega must be"),
        ({"observable": "correlation_ratio"}, "binder"),
    ],
)
def test_bad_choices_are_refused(square, options, message):
    with pytest.raises(anneal.InputError, match=message):
        square.fit(**options)


def test_each_realization_is_reweighted_and_only_shared_ones_count():
    model = lab.LatticeIsing("square", 4, dilution=0.2, seed=1)
    scan = lab.scan(model, temperatures=[1.2, 2.4], realizations=3, sweeps=2000, seed=0)
    each = [lab.exact.enumeration(model.realization(n), 1.7) for n in range(3)]
    for name in "energy", "magnetization", "specific_heat":
        expected = np.mean([values[name] for values in each])
        assert scan.between(name, 4, 1.7).value == pytest.approx(expected, rel=0.015)
    cold, hot = scan.points
    curves = curves_through([cold, lab.Point(4, hot.records[2:])])
    found = curves.samples(np.array([1.7]))["energy"][0, 0]
    assert found == pytest.approx(each[2]["energy"], rel=0.01)

    def doubting(point, count):
        doubts = [["too short"] * (number < count) for number in range(30)]
        records = [point.records[0] | {"realization": n, "doubts": d} for n, d in enumerate(doubts)]
        return lab.Point(4, records)

    assert curves_through([doubting(cold, 1), doubting(hot, 0)])
    assert not curves_through([doubting(cold, 2), doubting(hot, 0)])


def test_a_glass_is_fitted_by_its_correlation_ratio():
    model = functools.partial(lab.LatticeIsing, "cubic", disorder="bimodal")
    scan = lab.scan(model, sizes=[3, 4], temperatures=[1.8, 2], realizations=8, sweeps=1000, seed=0)
    assert "ratios ξ/L of sizes 3 and 4" in scan.notes[-1]
    with pytest.raises(anneal.InputError, match="Binder cumulants"):
        scan.fit(observable="binder")
    found = scan.between("correlation_ratio", 4, 2)
    assert found == pytest.approx(scan.point(4, 2)["correlation_ratio"], rel=0.2)


def test_no_legend_covers_a_curve(square):
    figure = plot.summary_figure(square)
    for draw in plot.plot_fit, plot.plot_correlation:
        draw(square, ax := TrueTypeFigure((5, 3.7), layout="constrained").subplots())
        assert not hidden_by_legend(ax)
    assert not hidden_by_legend(*figure.axes)
