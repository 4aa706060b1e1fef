import csv
import functools
import json
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import anneal
from problems import Ising
from problems.ising import lab
from problems.ising.lab import LatticeIsing, exact
from tests.pictures import assert_truetype

STORED = Path(__file__).parents[3] / "stored" / "ising-scan"


def assert_near(measurement, expected):
    assert abs(measurement.value - expected) < 4 * measurement.error < 0.2 * abs(expected)


def assert_exact(point, model, *names):
    expected = exact.enumeration(model, point.temperature)
    for name in ("energy", "specific_heat", "magnetization", "susceptibility", *names):
        assert_near(point[name], expected[name])


@pytest.fixture(scope="module")
def square():
    temperatures = [2.15, 2.25, 2.35]
    return lab.scan("square", sizes=[4, 8, 16], temperatures=temperatures, sweeps=4000, seed=0)


def test_points_and_curves_agree_with_the_exact_answers(square):
    assert_exact(square.point(4, 2.25), square.models[4], "binder")
    for name in ("energy", "specific_heat"):
        assert_near(square.point(16, 2.35)[name], exact.square_torus(16, 2.35)[name])
        assert_near(square.between(name, 16, 2.3), exact.square_torus(16, 2.3)[name])
    assert_near(
        square.between("binder", 4, 2.2), exact.enumeration(square.models[4], 2.2)["binder"]
    )
    with pytest.raises(anneal.InputError, match="outside the scan"):
        square.between("energy", 16, 2.5)


def test_the_critical_point_is_found_and_its_error_holds_the_drift(square):
    assert_near(square.critical_temperature, exact.CRITICAL_TEMPERATURES["square"])
    fit = square.transition
    assert fit.temperature.error > fit.statistical_error > fit.crossings[-1].temperature.error
    for name, expected in {"nu": 1, "beta_over_nu": 0.125, "gamma_over_nu": 1.75}.items():
        assert abs(square.exponents[name].value - expected) < 2 * square.exponents[name].error
        assert square.exponents[name].value == pytest.approx(expected, rel=0.15)


@pytest.mark.parametrize(
    ("model", "temperatures", "reason"),
    [
        ("square", [1.8, 2.0], "higher temperatures"),
        ("square", [2.6, 2.8], "lower temperatures"),
        ("square", [1.6, 9], "too far apart"),
        ("chain", [0.5, 1, 1.5], "if the model orders at all"),
        (functools.partial(LatticeIsing, "square", field=0.01), [2.2, 2.3], "in a field"),
    ],
)
def test_without_a_crossing_there_is_no_critical_temperature(model, temperatures, reason):
    found = lab.scan(model, sizes=[8, 16], temperatures=temperatures, sweeps=1000, seed=0)
    assert found.critical_temperature is None
    assert reason in found.notes[-1]


def test_an_antiferromagnet_orders_in_the_staggered_magnetization():
    model = LatticeIsing("square", 4, coupling=-1, field=0.5)
    (point,) = lab.scan(model, temperatures=2.2, sweeps=2000, seed=0).points
    assert_exact(point, model, "staggered_magnetization", "binder")


@pytest.mark.parametrize("graph", [nx.petersen_graph(), nx.star_graph(14)])
@pytest.mark.parametrize("coupling", [1, -1])
def test_any_graph_is_scanned(graph, coupling):
    model = Ising.from_edges([(u, v, coupling) for u, v in graph.edges], fields=0.2)
    (point,) = lab.scan(model, temperatures=[1.7], sweeps=8000, seed=0).points
    assert (point.order == "overlap") == (coupling < 0 and not nx.is_bipartite(graph))
    assert_exact(point, model)


def test_the_ring_has_its_correlation_function_and_length():
    def product(spins):
        return (spins * np.roll(spins, 3)).mean()

    found = lab.scan("chain", sizes=[64], temperatures=2, observables={"g3": product}, seed=0)
    (point,), t = found.points, np.tanh(0.5)
    for distance, *measurement in list(zip(*point.correlation, strict=True))[1:3]:
        assert_near(lab.Measurement(*measurement), t**distance)
    assert_near(point["g3"], t**3)
    length = point["correlation_length"]
    assert abs(length.value - t**0.5 / (1 - t)) < 4 * length.error < 0.8


def test_the_autocorrelation_time_of_free_spins_is_known():
    """Metropolis keeps a magnetisation's memory as exp(−(1 + e^(−2h/T)) t)."""
    model = LatticeIsing("square", 16, coupling=0, field=1)
    (point,) = lab.scan(model, temperatures=2, kernel="metropolis", sweeps=2000, seed=0).points
    kept = np.exp(-1 - np.exp(-1))
    assert point["autocorrelation_time"].value == pytest.approx((1 + kept) / (1 - kept), rel=0.2)


def test_a_glass_is_averaged_over_its_disorder():
    model = LatticeIsing("square", 3, disorder="gaussian", seed=2)
    found = lab.scan(model, temperatures=[0.8, 1.6], realizations=3, sweeps=2000, seed=0)
    spins = 1 - 2 * (np.arange(512)[:, None] >> np.arange(9) & 1).astype(np.int8)
    overlaps = np.abs(spins @ spins.T) / 9
    for point in found.points:
        for number, record in enumerate(point.records):
            energies = np.array([model.realization(number).energy(s) for s in spins])
            weights = np.exp(-energies / point.temperature)
            weights /= weights.sum()
            assert_near(lab.Measurement(*record["values"]["overlap"]), weights @ overlaps @ weights)
            assert_near(lab.Measurement(*record["values"]["energy"]), weights @ energies / 9)
        low, high = sorted(point["binder"].value for point in found.points)
        assert low < found.between("binder", 3, 1.2).value < high
        each = [record["values"]["energy"][0] for record in point.records]
        assert point["energy"] == pytest.approx((np.mean(each), np.std(each, ddof=1) / 3**0.5))


class Bits(anneal.Problem):
    def initial_state(self, rng):
        return (0, 0, 0)

    def neighbour(self, state, rng):
        return tuple(rng.integers(2) for _ in state)

    def energy(self, state):
        return sum(state)

    def order_parameter(self, state):
        return state[0]


def test_a_problem_of_the_user_is_scanned():
    (point,) = lab.scan(Bits(), temperatures=1, sweeps=16_000, seed=0).points
    assert_near(point["order_parameter"], 1 / (1 + np.e))
    assert_near(point["energy"], 1 / (1 + np.e))


def test_a_problem_that_stays_forbidden_is_an_error():
    class Forbidden(Bits):
        def energy(self, state):
            return np.inf

    with pytest.raises(anneal.InputError, match="not finite"):
        lab.scan(Forbidden(), temperatures=1, seed=0)


def test_frozen_stripes_are_avoided_or_else_marked():
    for seed in range(10):
        (point,) = lab.scan("square", sizes=32, temperatures=0.5, sweeps=64, seed=seed).points
        assert round(point["energy"].value, 3) == -2
    with pytest.warns(anneal.AnnealWarning, match="1 of 1 points did not equilibrate"):
        found = lab.scan(
            "square", sizes=32, temperatures=0.5, sweeps=500, kernel="heat-bath", seed=0
        )
    assert not found.points[0].equilibrated
    assert found.points[0]["energy"].error > 0.002


def test_a_precision_is_reached_or_else_reported():
    options = {"sizes": [4], "temperatures": [2.5], "seed": 0, "kernel": "heat-bath"}
    (point,) = lab.scan("square", precision=7e-4, **options).points
    assert 3e-4 < point["energy"].error <= 7e-4
    with pytest.warns(anneal.AnnealWarning, match="need more sweeps"):
        assert lab.scan("square", precision=1e-6, sweeps=1000, **options).points[0].sweeps == 1000


def test_memory_does_not_grow_with_the_sweeps():
    def peak(sweeps):
        tracemalloc.start()
        lab.scan("square", sizes=[4], temperatures=[3], sweeps=sweeps, kernel="heat-bath", seed=0)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(64)  # It imports and loads what a scan needs.
    assert peak(65_536) < 1.5 * peak(8192)


def test_a_scan_resumes_and_extends_to_the_same_points(tmp_path, no_figures):
    def interrupt(done, total):
        raise KeyboardInterrupt

    options, counts = {"temperatures": [2, 3], "sweeps": 500}, []
    with pytest.raises(KeyboardInterrupt):
        lab.scan("square", sizes=[4], output=tmp_path, callback=interrupt, **options)
    resumed = lab.scan(
        "square", sizes=[4, 6], output=tmp_path, callback=lambda *n: counts.append(n), **options
    )
    with ThreadPoolExecutor(2) as threads:
        whole = lab.scan("square", sizes=[6, 4], seed=resumed.seed, executor=threads, **options)
    assert counts[-1] == (3, 3)
    assert resumed.as_json() == whole.as_json() == lab.load_scan(tmp_path).as_json()
    with pytest.raises(anneal.InputError, match="the model was"):
        lab.scan("triangular", sizes=[8], output=tmp_path, **options)


@pytest.mark.parametrize("has_folder", [False, True])
@pytest.mark.parametrize("in_a_job", [False, True])
@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_finished_points_survive_a_late_exception(error, in_a_job, has_folder, tmp_path):
    def first(spins):
        if len(spins) == 16:
            raise error
        return spins[0]

    def tell(done, total):
        if done == 2 and not in_a_job:
            raise error

    options = {"temperatures": [2, 3], "sweeps": 500, "seed": 0, "observables": {"first": first}}
    output = tmp_path if has_folder else None
    with pytest.raises((error, anneal.InputError)) as raised:
        lab.scan("square", sizes=[4, 6], output=output, callback=tell, **options)
    assert raised.value.result.as_json() == lab.scan("square", sizes=[6], **options).as_json()


def test_a_scan_survives_tables_that_cannot_be_written(tmp_path):
    def block(done, total):
        (tmp_path / "figures").touch()

    with pytest.raises(anneal.InputError, match="can't write here") as raised:
        lab.scan("square", sizes=4, temperatures=3, seed=0, output=tmp_path, callback=block)
    assert_exact(raised.value.result.point(4, 3), LatticeIsing("square", 4))


def test_a_stored_scan_opens_and_extends(tmp_path, no_figures):
    folder = shutil.copytree(STORED, tmp_path / "scan")
    stored = lab.load_scan(folder)
    assert_exact(stored.point(4, 2.4), stored.models[4], "binder")
    assert_near(stored.between("energy", 4, 2.3), exact.square_torus(4, 2.3)["energy"])
    extended = lab.scan("square", sizes=[4], temperatures=[2.4, 2.6], sweeps=1000, output=folder)
    assert [point.temperature for point in extended.points] == [2.2, 2.4, 2.6]
    assert extended.points[:2] == stored.points


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"temperatures": [2, 0]}, "above zero"),
        ({"temperatures": [np.nan]}, "finite"),
        ({"temperatures": []}, "1 to 500"),
        ({"sizes": None}, "one or more sizes"),
        ({"sizes": [8, 10**6]}, "not fit in memory"),
        ({"sizes": range(2, 60), "temperatures": np.arange(1, 500)}, "not fit in memory"),
        ({"sweeps": 0}, "at least 1"),
        ({"precision": 0}, "precision"),
        ({"kernel": "glauber"}, "choose from"),
        ({"realizations": 4}, "has none"),
        ({"observables": {"energy": sum}}, "another name"),
    ],
)
def test_bad_input_is_refused_before_any_work(options, message, tmp_path):
    with pytest.raises(anneal.InputError, match=message):
        lab.scan("square", output=tmp_path / "out", **{"sizes": [4], "temperatures": [2]} | options)
    assert not (tmp_path / "out").exists()


def test_the_command_writes_json_tables_and_figures(command, tmp_path):
    options = "--sizes 4,8 --temperatures 2:2.4:3 --sweeps 1e3 --seed 0 --workers 1 --output out"
    ran = command("ising", *options.split(), "--json")
    found = json.loads(ran.out)
    assert ran.status == 0
    assert [(p["size"], p["temperature"]) for p in found["points"]][2:4] == [(4, 2.4), (8, 2.0)]
    critical = found["critical_temperature"]
    assert abs(critical["value"] - 2.269185) < 3 * critical["error"]
    with (tmp_path / "out" / "scan.csv").open() as file:
        first = next(csv.DictReader(file))
    assert (first["observable"], float(first["value"])) == (
        "energy",
        found["points"][0]["energy"]["value"],
    )
    figures = {path.name for path in (tmp_path / "out" / "figures").iterdir()}
    assert figures >= {"summary.png", "snapshots.png", "binder.pdf", "collapse.pdf", "fit.pdf"}
    assert_truetype((tmp_path / "out" / "figures" / "binder.pdf").read_bytes())


def test_the_command_builds_a_lattice_from_every_option(command, tmp_path, monkeypatch):
    monkeypatch.setattr("problems.ising.lab.Scan.write", lambda *_: None)
    options = "--lattice kagome --sizes 3x2 --coupling 1,0.7,0.2 --second-coupling 0.1"
    options += " --dilution 0.1 --random-field 0.5 --field-disorder bimodal --disorder-seed 3"
    rest = "--realizations 1 --temperatures 3 --sweeps 64 --workers 1 --output out"
    assert command("ising", *options.split(), *rest.split()).status == 0
    assert repr(lab.load_scan(tmp_path / "out").models[3]) == (
        "LatticeIsing('kagome', (3, 2), periodic=True, coupling=[1.0, 0.7, 0.2], field=0.0, "
        "disorder=None, seed=3, second_coupling=0.1, dilution=0.1, random_field=0.5, "
        "field_disorder='bimodal')"
    )


@pytest.mark.parametrize("options", ["", "--coupling -1", "--disorder bimodal --realizations 2"])
def test_a_frozen_model_gives_strict_json(command, options):
    common = "--sizes 4 --temperatures 0.05 --sweeps 300 --seed 0 --workers 1 --json"
    ran = command("ising", *common.split(), *options.split())
    found = json.loads(ran.out, parse_constant=pytest.fail)
    assert found["points"][0]["specific_heat"] == {"value": 0, "error": 0}
    assert found["critical_temperature"] is None
    assert "No critical temperature" in ran.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--temperatures 0:2:3", "above zero"),
        ("--temperatures -1", "above zero"),
        ("--temperatures 2:3", "ranges such as"),
        ("--temperatures 2:3:99999999999", "count from 2"),
        ("--temperatures 2 --sizes 8,x", "whole numbers"),
        ("--temperatures 2 --sizes 8x4,8x6", "first side"),
        ("--temperatures 2 --coupling 1,a", "one for each direction"),
        ("--temperatures 2 --disorder-seed 1", "needs --disorder"),
        ("--temperatures 2 --sizes 7 --lattice honeycomb", "even size"),
        ("--temperatures 2 --sizes 100000", "not fit in memory"),
        ("--temperatures 2 --disorder bimodal --kernel wolff", "frustrated"),
    ],
)
def test_the_command_refuses_bad_input(command, options, message):
    ran = command("ising", *options.split())
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err


@pytest.mark.parametrize(
    ("temperatures", "between"),
    [([0.05, 2, 2.5], 2), ([0.05, 2, 2.5], 2.25), ([1, 2, 3, 50], 5), ([0.05, 2, 1000], 5)],
)
def test_a_far_point_does_not_spoil_reweighting(temperatures, between):
    scan = lab.scan("square", sizes=[8], temperatures=temperatures, seed=0)
    value, error = scan.between("energy", 8, between)
    assert abs(value - lab.exact.square_torus(8, between)["energy"]) < 4 * error < 0.02


def test_nothing_is_reweighted_across_a_gap():
    scan = lab.scan("square", sizes=[16], temperatures=[2, 1000], sweeps=2000, seed=0)
    with pytest.raises(anneal.InputError, match="too far"):
        scan.between("energy", 16, 5)


def test_cumulants_that_cross_in_a_paramagnet_give_no_critical_temperature():
    def polarised(size):
        return lab.LatticeIsing("square", size, coupling=-1, field=5)

    temperatures = [0.3, 0.975, 1.65, 2.325, 3]
    scan = lab.scan(polarised, sizes=[4, 8, 16], temperatures=temperatures, sweeps=1000, seed=1)
    assert scan.critical_temperature is None


def test_an_observable_does_not_overflow_on_int8_spins():
    observables = {"square": lambda spins: spins @ spins}
    scan = lab.scan("square", sizes=[16], temperatures=[1], sweeps=200, observables=observables)
    samples = anneal.sample(lab.LatticeIsing("square", 16), 5, draws=500, observables=observables)
    assert scan.points[0]["square"].value == pytest.approx(256)
    assert samples.mean("square").value == samples.mean(observables["square"]).value == 256


@pytest.mark.parametrize(
    ("sizes", "message"),
    [([(8, 4)], "unequal sides"), (np.array([[8, 4]]), "unequal sides"), ("4,8", "not '4,8'")],
)
def test_sizes_of_the_wrong_form_are_explained(sizes, message):
    with pytest.raises(anneal.InputError, match=message):
        lab.scan("square", sizes=sizes, temperatures=[2.5])


def test_a_missing_point_is_answered_with_what_the_scan_has():
    scan = lab.scan("square", sizes=[4], temperatures=[7 / 3, 3], sweeps=256, seed=0)
    with pytest.raises(anneal.InputError, match=r"nearest is at T = 2\.33333") as caught:
        scan.point(4, 2.33)
    assert scan.point(4, float(str(caught.value).split()[-1])) is scan.points[0]
    with pytest.raises(anneal.InputError, match=r"its sizes are \[4\]"):
        scan.point(8, 3)
    with pytest.raises(anneal.InputError, match="not over the field"):
        scan.at_field(0.1)


def test_a_format_applies_to_a_value_and_to_its_error():
    found = anneal.statistics.Measurement(2.26918, 0.0123)
    assert (f"{found:.2f}", f"{found}") == ("2.27 ± 0.01", str(found))
