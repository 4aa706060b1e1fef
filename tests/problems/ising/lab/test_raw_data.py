from functools import partial

import numpy as np
import pytest

import anneal
from problems.ising import lab
from problems.ising.lab import LatticeIsing

pytestmark = pytest.mark.filterwarnings("ignore:.*did not equilibrate")


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("problems.ising.lab.plot.report.save_figures", lambda *_: None)


class Walk(anneal.Problem):
    """Its energies drift, so an extra recount would show in their last bits."""

    def initial_state(self, rng):
        return [0.0, 0.0]

    def propose(self, state, rng):
        return rng.integers(2), rng.normal()

    def delta(self, state, move):
        return move[1] ** 2 - state[move[0]] ** 2

    def apply(self, state, move):
        state[move[0]] = move[1]

    def energy(self, state):
        return sum(x * x for x in state)


GLASS = LatticeIsing("square", 3, disorder="gaussian")


@pytest.mark.parametrize(
    ("model", "options"),
    [(LatticeIsing("square", (3, 4)), {}), (GLASS, {"realizations": 2}), (Walk(), {})],
)
def test_the_draws_are_those_of_an_unchanged_run(model, options):
    scan = partial(lab.scan, model, temperatures=[2, 3], sweeps=1500, seed=0, **options)
    plain, kept = scan(), scan(series=13, configurations=13)
    assert kept.as_json() == plain.as_json()
    for number, one in enumerate(kept.points[1].realizations):
        gap = one.series.sweeps[0]
        assert one.series.sweeps.tolist() == list(range(gap, 14 * gap, gap))
        assert 0.9 * one.sweeps < 13 * gap <= one.sweeps
        assert (one.configuration_sweeps == one.series.sweeps).all()
        states = np.array(one.configurations)
        flat = states.reshape(*states.shape[:2], -1)
        energy = (model.realization(number) if number else model).energy
        assert np.apply_along_axis(energy, 2, flat) / one.sites == pytest.approx(
            one.series["energy"]
        )
        if isinstance(model, LatticeIsing):
            assert states.shape[2:] == model.lattice.shape
            assert flat.mean(axis=2) == pytest.approx(one.series["magnetization"])


def test_a_series_of_every_reading_gives_the_averages():
    scan = lab.scan("square", sizes=[3], temperatures=2.5, sweeps=320, series=10**12, seed=0)
    (point,) = scan.points
    assert point.series.sweeps.tolist() == list(range(1, 321))
    assert point.series["energy"].mean() == pytest.approx(point["energy"].value)
    assert abs(point.series["magnetization"]).mean() == pytest.approx(point["magnetization"].value)


def test_a_lengthened_point_keeps_its_draws_even(tmp_path):
    scan = partial(lab.scan, "square", sizes=[3], temperatures=2.5, seed=0)
    for sweeps in (320, 500, 1900):
        scan(sweeps=sweeps, series=10, configurations=10, output=tmp_path / "few")
        (every,) = scan(sweeps=sweeps, series=10**9, output=tmp_path / "all").points
        (point,) = lab.load_scan(tmp_path / "few").points
        at = point.series.sweeps
        assert len(at) == 10 and len(set(np.diff(at))) == 1 and np.ptp(at) > 0.4 * sweeps
        m = every.series["magnetization"][:, at - 1]
        assert (point.series["magnetization"] == m).all()
        assert point.configurations.mean(axis=(2, 3)) == pytest.approx(m)
        assert point.distribution("energy").probabilities == pytest.approx(
            np.unique(every.series["energy"], return_counts=True)[1] / every.series["energy"].size
        )


@pytest.mark.parametrize("model", [GLASS.realization(0), Walk()])
def test_a_run_that_is_saved_at_every_turn_keeps_the_same(model, tmp_path):
    options = {"realizations": 1} if isinstance(model, LatticeIsing) else {}
    scan = partial(lab.scan, model, temperatures=2, sweeps=96, seed=0, **options)
    (whole,) = scan(series=5, configurations=4).points
    scan(series=5, configurations=4, output=tmp_path, checkpoint_interval=0)
    (cut,) = lab.load_scan(tmp_path).points
    np.testing.assert_equal(dict(cut.series), dict(whole.series))
    np.testing.assert_equal(cut.configurations, whole.configurations)
    np.testing.assert_equal(vars(cut.distribution("energy")), vars(whole.distribution("energy")))


class Boxed(Walk):
    sweep_size = 2

    def initial_state(self, rng):
        return bytearray(2)


def test_what_cannot_be_kept_is_refused_before_any_sweep(tmp_path):
    scan = partial(lab.scan, "square", sizes=[3], temperatures=2, seed=0)
    for request in ({"series": 10**9}, {"configurations": 10**6}):
        with pytest.raises(anneal.InputError, match="would not fit in memory"):
            scan(**request)
    with pytest.raises(anneal.InputError, match="series must be a whole number"):
        scan(series=True)
    with pytest.raises(anneal.InputError, match="state_to_data"):
        lab.scan(Boxed(), temperatures=1, configurations=1, output=tmp_path)
    (point,) = scan(sweeps=64, output=tmp_path).points
    with pytest.raises(anneal.InputError, match="run with series=0 .* asks for series=5"):
        scan(sweeps=64, series=5, output=tmp_path)
    with pytest.raises(anneal.InputError, match="kept no configurations"):
        _ = point.configurations


def test_a_data_frame_has_a_row_for_each_point_or_realization():
    pytest.importorskip("pandas")
    scan = lab.scan(GLASS, temperatures=[1, 2], realizations=3, sweeps=200, series=1, seed=0)
    frame, each = scan.to_dataframe(), scan.to_dataframe(realizations=True)
    assert list(frame)[:4] == ["size", "temperature", "energy", "energy_error"]
    assert list(frame)[-3:] == ["equilibrated", "sweeps", "realizations"]
    assert tuple(frame.loc[1, ["binder", "binder_error"]]) == scan.points[1]["binder"]
    assert each["realization"].tolist() == [0, 1, 2] * 2
    assert each.groupby("temperature")["energy"].sem().tolist() == pytest.approx(frame.energy_error)
    with pytest.raises(anneal.InputError, match="each realization has its own"):
        _ = scan.points[0].series


def test_a_column_is_never_overwritten():
    pytest.importorskip("pandas")
    scan = lab.scan(Walk(), temperatures=1, sweeps=64, observables={"energy_error": sum}, seed=0)
    with pytest.raises(anneal.InputError, match="two columns"):
        scan.to_dataframe()
