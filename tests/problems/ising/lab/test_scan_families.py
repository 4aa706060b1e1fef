"""Scans over a user's own disorder, and over the field."""

import csv
import functools
import json

import networkx as nx
import numpy as np
import pytest

import anneal
from anneal.plot.figures import TrueTypeFigure
from problems import Ising, MaxCut
from problems.ising import lab
from problems.ising.lab import LatticeIsing, exact
from problems.ising.lab.plot import panels, report


def ring(size, seed, negative=0.0, fields=None):
    rng = np.random.default_rng(seed)
    couplings = rng.uniform(0.2, 1.8, size) * np.where(rng.random(size) < negative, -1, 1)
    bonds = [(site, (site + 1) % size, one) for site, one in enumerate(couplings)]
    return Ising.from_edges(bonds, fields=fields)


def assert_exact(point, model, *names):
    expected = exact.enumeration(model, point.temperature)
    for name in ("energy", *names):
        assert abs(point[name].value - expected[name]) < 4.5 * point[name].error < 0.2


def test_a_function_of_size_and_seed_is_averaged(no_figures, tmp_path):
    options = {"sizes": [6, 8], "temperatures": [1, 2], "sweeps": 500, "output": tmp_path}
    lab.scan(ring, realizations=2, seed=0, **options)
    found = lab.scan(ring, realizations=3, **options)
    for point in lab.load_scan(tmp_path).points:
        for one in point.realizations:
            assert_exact(one, ring(point.size, one.seed), "magnetization")
        each = [one["energy"].value for one in point.realizations]
        assert point["energy"] == pytest.approx((np.mean(each), np.std(each, ddof=1) / 3**0.5))
    assert len({one.seed for point in found.points for one in point.realizations}) == 6
    assert found.exact == {6: {}, 8: {}}
    with (tmp_path / "realizations.csv").open() as file:
        row, one = next(csv.DictReader(file)), found.points[0].realizations[0]
    assert (int(row["seed"]), float(row["value"])) == (one.seed, one["energy"].value)
    with pytest.raises(anneal.InputError, match="function that makes the models has changed"):
        lab.scan(lambda size, seed: ring(size, seed, 1e-9), realizations=4, **options)


def test_the_seed_of_the_scan_fixes_the_disorder():
    def seeds(seed):
        found = lab.scan(ring, sizes=5, temperatures=3, sweeps=300, realizations=2, seed=seed)
        return {one.seed for one in found.points[0].realizations}

    assert seeds(1) == seeds(1)
    assert not seeds(1) & seeds(2)


def test_realizations_are_measured_alike_if_only_some_are_frustrated():
    make = functools.partial(ring, negative=0.15)
    (point,) = lab.scan(make, sizes=6, temperatures=1.5, sweeps=3000, realizations=8, seed=0).points
    assert len({(make(6, one.seed).quadratic > 0).sum() % 4 for one in point.realizations}) > 1
    for one in point.realizations:
        assert one.order == "overlap"
        assert_exact(one, make(6, one.seed))


def test_a_folder_refuses_a_realization_of_another_kind(no_figures, tmp_path):
    options = {"sizes": 4, "temperatures": 2, "sweeps": 300, "seed": 0}
    (point,) = lab.scan(ring, realizations=2, **options).points
    last = point.realizations[1].seed

    def make(size, seed):
        return ring(size, seed) if seed <= last else Ising(np.eye(4, k=1) + np.eye(4, k=2) * -1)

    lab.scan(make, realizations=2, output=tmp_path, **options)
    with pytest.raises(anneal.InputError, match="a new model of size 4 is frustrated"):
        lab.scan(make, realizations=3, output=tmp_path, **options)
    assert len(lab.scan(make, realizations=1, output=tmp_path, **options).points[0].records) == 2

    options |= {"output": tmp_path / "frustrated"}
    lab.scan(make, realizations=3, **options)
    found = lab.scan(make, realizations=1, **options | {"temperatures": 3})
    assert [point.order for point in found.points] == ["overlap"] * 2


def with_its_own_class(size, seed):
    weights = np.random.default_rng(seed).random(size)

    class Switches(anneal.Problem):
        def initial_state(self, rng):
            return np.zeros(size, int)

        def neighbour(self, state, rng):
            return state ^ (np.arange(size) == rng.integers(size))

        def energy(self, state):
            return weights @ state

    return Switches()


@pytest.mark.filterwarnings("ignore::anneal.AnnealWarning")
@pytest.mark.parametrize(
    ("model", "fields"),
    [
        (lambda size, s, /: ring(size, s), None),
        (with_its_own_class, None),
        (lambda size, seed: LatticeIsing("square", size + 2 * (seed % 2)), None),
        ({4: LatticeIsing("square", 4, dilution=0.2)}.__getitem__, None),
        (lambda size, field: LatticeIsing("square", size, dilution=field), [0, 0.2]),
        (lambda size, seed, field: ring(size, 0, fields=field * (1 + seed % 2)), [0, 1]),
    ],
)
def test_any_function_that_makes_disorder_is_averaged(model, fields):
    found = lab.scan(
        model, sizes=4, temperatures=3, fields=fields, sweeps=40, realizations=2, seed=0
    )
    for point in found.points:
        assert len(point.realizations) == 2
        assert ("binder" in point) == bool(point.order)
        assert not point.correlation or point.correlation.values[0] == pytest.approx(1, abs=0.3)


def test_a_seed_with_a_default_is_given_only_for_realizations():
    def make(size, seed=7):
        return ring(size, seed)

    options = {"sizes": 5, "temperatures": 2, "sweeps": 500, "seed": 0}
    assert_exact(lab.scan(make, **options).points[0], ring(5, 7))
    for one in lab.scan(make, realizations=2, **options).points[0].realizations:
        assert_exact(one, ring(5, one.seed))


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (lambda size, seed: ring(size, None), {}, "two different models"),
        (lambda size, seed: ring(size, 0), {}, "has none"),
        (lambda size: ring(size, 0), {"realizations": 2}, "has none"),
        (lambda size, seed: ring(size, seed) if seed % 2 else MaxCut(np.ones((4, 4))), {}, "kind"),
        (lambda size, seed, width: None, {}, r"it takes \(size, seed, width\)"),
        (lambda: None, {}, "must take a size"),
        (lambda size, field: None, {}, "needs a field"),
        (lambda size: MaxCut(np.ones((4, 4))), {"fields": [0, 1]}, "can't put a MaxCut in a field"),
        ("square", {"fields": []}, "1 to 500 fields"),
        ("square", {"fields": [np.inf]}, "finite"),
        ("square", {"fields": [0], "observables": {"field": sum}}, "another name"),
        ("square", {"checkpoint_interval": -1}, "checkpoint_interval"),
    ],
)
def test_a_bad_family_is_refused_before_any_work(model, options, message, tmp_path):
    with pytest.raises(anneal.InputError, match=message):
        lab.scan(model, sizes=4, temperatures=2, output=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


PATH = nx.path_graph(5)


@pytest.mark.parametrize(
    ("model", "sizes", "in_field"),
    [
        ("square", 4, lambda h: LatticeIsing("square", 4, field=h)),
        (LatticeIsing("square", 3, field=3), None, lambda h: LatticeIsing("square", 3, field=h)),
        (
            Ising.from_networkx(PATH, fields=1),
            None,
            lambda h: Ising.from_networkx(PATH, fields=1 + h),
        ),
        (
            lambda size, field: ring(size, 0, fields=2 * field),
            6,
            lambda h: ring(6, 0, fields=2 * h),
        ),
    ],
)
def test_a_scan_runs_over_the_field(model, sizes, in_field):
    fields = np.linspace(-0.3, 0.6, 4)
    found = lab.scan(model, sizes=sizes, temperatures=2.5, fields=fields, sweeps=1000, seed=0)
    assert found.fields == [-0.3, 0, 0.3, 0.6]
    for field in found.fields:
        point = found.point(found.sizes[0], 2.5, field)
        assert_exact(point, in_field(field), "magnetization")
        expected = exact.enumeration(in_field(field), 2.5).get("signed_magnetization", 0)
        assert abs(point["signed_magnetization"].value - expected) < 0.03


def test_each_field_has_its_own_curves_and_transition(no_figures, tmp_path):
    antiferromagnet = functools.partial(LatticeIsing, "square", coupling=-1)
    options = {"sizes": [4, 8], "temperatures": [1.5, 1.8, 2.1, 2.4], "sweeps": 1000}
    lab.scan(antiferromagnet, fields=[0], output=tmp_path, seed=0, **options)
    lab.scan(antiferromagnet, fields=[2], output=tmp_path, **options)
    found = lab.load_scan(tmp_path)
    free, pressed = (part.critical_temperature.value for part in found.by_field())
    # Müller-Hartmann and Zittartz's line, cosh(h/T) = sinh²(2/T), is good to about 1%.
    assert (free, pressed) == pytest.approx((2.269, 1.925), abs=0.08)
    assert f"At h = 2, Tc = {found.at_field(2).critical_temperature}" in repr(found)
    assert found.at_field(2).models[4].field == 2
    for ambiguous in (lambda: found.point(4, 1.5), lambda: found.between("energy", 4, 2)):
        with pytest.raises(anneal.InputError, match="several fields"):
            ambiguous()
    with pytest.raises(anneal.InputError, match="is over the field"):
        lab.scan(antiferromagnet, output=tmp_path, **options)


def test_a_function_may_use_the_field_for_another_option(no_figures, tmp_path):
    def make(size, field):
        return LatticeIsing("square", size, coupling=field)

    options = {"sizes": 4, "temperatures": 2, "sweeps": 300, "seed": 0, "output": tmp_path}
    lab.scan(make, fields=[1], **options)
    for point in lab.scan(make, fields=[0.5], **options).points:
        assert_exact(point, make(4, point.field))
    with pytest.raises(anneal.InputError, match="function that makes the models has changed"):
        lab.scan(lambda size, field: make(size, 2 * field), fields=[3], **options)


def test_the_command_scans_the_field(command, no_figures, tmp_path):
    options = "--sizes 4 --temperatures 2,3 --fields -1:1:3 --sweeps 300 --workers 1 --output out"
    ran = command("ising", *options.split(), "--json")
    assert [part["field"] for part in json.loads(ran.out)["fields"]] == [-1, 0, 1]
    with (tmp_path / "out" / "scan.csv").open() as file:
        assert next(csv.reader(file))[:4] == ["size", "temperature", "field", "observable"]


def test_a_second_field_replaces_the_figures(monkeypatch, tmp_path):
    monkeypatch.setattr(TrueTypeFigure, "savefig", lambda _, path, **options: path.touch())
    found = lab.scan("square", sizes=4, temperatures=3, fields=[0, 1], sweeps=300, seed=0)
    (tmp_path / "snapshots.png").touch()
    report.save_figures(found, tmp_path)
    names = {file.name for file in tmp_path.iterdir()}
    assert {"summary.png", "signed_magnetization.pdf"} <= names and "snapshots.png" not in names
    with pytest.raises(anneal.InputError, match="several fields"):
        panels.plot_correlation(found, None)


def test_an_observable_cannot_be_taken_for_a_built_in_one():
    options = {"temperatures": 3, "sweeps": 300, "seed": 0}
    glass = LatticeIsing("square", 4, disorder="bimodal", field=0.1)
    for name in lab.scan(glass, realizations=1, **options).points[0]:
        try:
            found = lab.scan(glass, realizations=2, observables={name: len}, **options)
        except anneal.InputError as error:
            assert "another name" in str(error)
        else:
            assert found.points[0][name].value == 16
