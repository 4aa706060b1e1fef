"""Points that are interrupted, lengthened or run again."""

import itertools
import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import anneal
from anneal.jobs import ResultFolder
from problems.ising import lab
from problems.ising.lab import LatticeIsing, exact
from problems.ising.lab.measuring.simulation import Simulation
from problems.ising.lab.scanning import job
from problems.ising.lab.scanning.goal import PointGoal

STORED = Path(__file__).parents[3] / "stored"
SQUARE = {"model": "square", "sizes": [4], "temperatures": [2.4], "seed": 0}
pytestmark = pytest.mark.usefixtures("no_figures")


class Dials(anneal.Problem):
    def initial_state(self, rng):
        return (0, 0, 0, 0, 0)

    def neighbour(self, state, rng):
        site = rng.integers(5)
        return (*state[:site], rng.integers(3), *state[site + 1 :])

    def energy(self, state):
        return sum(state)


class Killed(BaseException):
    pass


@pytest.fixture
def draws(monkeypatch):
    """Counts the draws that are made, and kills the scan when `draws.left` runs out."""
    read = Simulation.read

    def counted(simulation, count, thin):
        counted.left -= 1
        if counted.left < 0:
            raise Killed
        counted.made += count
        return read(simulation, count, thin)

    counted.made, counted.left = 0, np.inf
    monkeypatch.setattr(Simulation, "read", counted)
    return counted


@pytest.fixture
def legs_of(monkeypatch):
    """Make the clock tick a second at each look, so that a leg is so many pieces of work."""
    clock = itertools.count()
    monkeypatch.setattr(job, "time", type("Time", (), {"monotonic": clock.__next__}))
    return lambda pieces: {"checkpoint_interval": pieces}


def assert_same(one, other):
    assert one.as_json() == other.as_json()
    for ours, theirs in zip(one.points, other.points, strict=True):
        np.testing.assert_equal(ours.records, theirs.records)


@pytest.mark.filterwarnings("ignore::anneal.AnnealWarning")
@pytest.mark.parametrize(
    "options",
    [
        {"model": LatticeIsing("square", 6), "observables": {"first": lambda s: s[0]}},
        {"model": LatticeIsing("square", 6), "kernel": "wolff"},
        {"model": LatticeIsing("square", 4, disorder="bimodal"), "realizations": 2},
        {"model": Dials()},
    ],
    ids=["hybrid", "wolff", "glass", "own"],
)
def test_a_point_killed_at_random_moments_gives_the_unbroken_numbers(
    options, draws, legs_of, tmp_path
):
    options = options | {"temperatures": [1.9, 2.3], "sweeps": 500, "seed": 0}
    whole, needed = lab.scan(**options), draws.made
    rng, kills, draws.made = random.Random(0), 0, 0
    while True:
        draws.left = rng.randint(4, 16)
        try:
            resumed = lab.scan(**options, output=tmp_path, **legs_of(4))
            break
        except Killed:
            kills += 1
    assert_same(resumed, whole)
    assert kills > 3
    assert draws.made < 1.6 * needed


def test_legs_go_to_and_from_workers(tmp_path):
    options = SQUARE | {"temperatures": [2, 3], "sweeps": 200}
    with ThreadPoolExecutor(2) as threads:
        found = lab.scan(**options, output=tmp_path, checkpoint_interval=0.002, executor=threads)
    assert_same(found, lab.scan(**options))


def test_more_sweeps_go_on_from_the_finished_ones(draws, tmp_path):
    short = lab.scan(**SQUARE, sweeps=1024, output=tmp_path).points[0]
    draws.made = 0
    found = lab.scan(**SQUARE, sweeps=4096, output=tmp_path)
    assert draws.made == 4096 - 1024
    (long,), whole = found.points, lab.scan(**SQUARE, sweeps=4096).points[0]
    assert (long.sweeps, found.replaced) == (4096, [])
    # These are the very draws of one long run.
    assert long["energy"].value == pytest.approx(whole["energy"].value, rel=1e-12)
    assert long["binder"].error == pytest.approx(short["binder"].error / 2, rel=0.25)
    assert lab.scan(**SQUARE, sweeps=100, output=tmp_path).points == found.points
    assert lab.load_scan(tmp_path).points == found.points


def test_a_finer_precision_lengthens_a_point(tmp_path):
    lab.scan(**SQUARE, sweeps=500, output=tmp_path)
    (point,) = lab.scan(**SQUARE, precision=1.5e-3, output=tmp_path).points
    assert 1e-3 < point["energy"].error <= 1.5e-3
    assert abs(point["energy"].value - exact.square_torus(4, 2.4)["energy"]) < 6e-3


def test_a_point_whose_warm_up_was_too_short_is_measured_afresh(tmp_path):
    options = SQUARE | {"sizes": [16], "temperatures": [2.3], "kernel": "heat-bath"}
    with pytest.warns(anneal.AnnealWarning, match="did not equilibrate"):
        (short,) = lab.scan(**options, sweeps=32, output=tmp_path).points
    found = lab.scan(**options, sweeps=3000, output=tmp_path)
    assert found.points[0].equilibrated
    assert found.replaced == [short]
    value, error = found.points[0]["energy"]
    assert abs(value - exact.square_torus(16, 2.3)["energy"]) < 4 * error


def test_a_run_that_was_too_long_can_be_given_up(draws, legs_of, tmp_path):
    first = lab.scan(**SQUARE, sweeps=500, output=tmp_path)
    draws.left = 5
    with pytest.raises(Killed) as raised:
        lab.scan(**SQUARE, sweeps=10**12, output=tmp_path, **legs_of(2))
    assert raised.value.result.points == first.points
    draws.left = 100
    found = lab.scan(**SQUARE, sweeps=1024, output=tmp_path)
    assert (found.points[0].sweeps, found.replaced) == (1024, first.points)


@pytest.mark.parametrize("pieces", [3, 30], ids=["in the warm-up", "after it"])
def test_a_killed_call_does_not_limit_the_next_ones_warm_up(pieces, draws, legs_of, tmp_path):
    options = SQUARE | {"sizes": [16], "temperatures": [2.3], "kernel": "heat-bath"}
    draws.left = pieces
    with pytest.raises(Killed):
        lab.scan(**options, sweeps=100 if pieces > 3 else 300, output=tmp_path, **legs_of(8))
    draws.left = np.inf
    assert lab.scan(**options, sweeps=3000, output=tmp_path).points[0].equilibrated


def test_a_point_of_format_1_is_run_again_and_its_result_is_kept(tmp_path):
    folder = shutil.copytree(STORED / "ising-scan", tmp_path / "scan")
    old = lab.load_scan(folder)
    found = lab.scan("square", sizes=[4], temperatures=[2.4], sweeps=4096, output=folder)
    assert found.points[0] == old.points[0]
    assert found.points[1].sweeps == 4096
    assert lab.load_scan(folder).replaced == [old.points[1]]
    for file in (STORED / "ising-scan" / "results").iterdir():
        assert (folder / "results" / file.name).read_bytes() == file.read_bytes()
    assert json.loads((folder / "experiment.json").read_text())["format"] == 2


def test_a_stored_folder_of_format_2_opens_and_is_lengthened(tmp_path):
    folder = shutil.copytree(STORED / "ising-scan-2", tmp_path / "scan")
    (old,) = lab.load_scan(folder).points
    assert (old.sweeps, old["energy"].value) == (256, pytest.approx(-1.4636688232421875))
    found = lab.scan(**SQUARE, sweeps=512, output=folder)
    value, error = found.points[0]["energy"]
    assert found.points[0].sweeps == 512 and error < old["energy"].error
    assert abs(value - exact.square_torus(4, 2.4)["energy"]) < 4 * error


@pytest.mark.parametrize("mishap", ["version", "damage", "deletion"])
def test_a_point_that_cannot_go_on_is_run_again(mishap, monkeypatch, recwarn, tmp_path):
    old = lab.scan(**SQUARE, sweeps=500, output=tmp_path)
    (file,) = (tmp_path / "checkpoints").iterdir()
    if mishap == "version":
        monkeypatch.setattr(job, "VERSION", job.VERSION + 1)
    elif mishap == "damage":
        file.write_bytes(file.read_bytes()[:-100])
    else:
        shutil.rmtree(file.parent)
    found = lab.scan(**SQUARE, sweeps=1000, output=tmp_path)
    assert found.replaced == old.points
    assert found.points == lab.scan(**SQUARE, sweeps=1000).points
    assert sum("starts again" in str(one.message) for one in recwarn) == (mishap != "deletion")


def test_a_state_that_cannot_be_stored_costs_only_the_checkpoints(tmp_path):
    class Box:
        def __init__(self, value):
            self.value = value

    class Boxed(anneal.Problem):
        sweep_size = 1

        def initial_state(self, rng):
            return Box(0)

        def neighbour(self, state, rng):
            return Box(rng.integers(2))

        def energy(self, state):
            return state.value

    options = {"temperatures": 1, "sweeps": 1000, "seed": 0}
    with pytest.warns(anneal.AnnealWarning, match="only finished points are saved"):
        found = lab.scan(Boxed(), **options, output=tmp_path, checkpoint_interval=0)
    assert not (tmp_path / "checkpoints").exists()
    assert found.points == lab.scan(Boxed(), **options).points == lab.load_scan(tmp_path).points


def test_a_precision_is_spent_near_the_crossing_and_resumes_exactly(monkeypatch, tmp_path):
    monkeypatch.setattr(PointGoal, "first_try", property(lambda goal: max(goal.fewest, 1024)))
    options = {"sizes": [4, 8], "temperatures": [1.6, 2.2, 2.35, 3.2], "seed": 0}
    options |= {"model": "square", "kernel": "heat-bath"}
    plain = lab.scan(**options)
    wanted = plain.transition.statistical_error / 1.6
    whole = lab.scan(**options, precision=wanted)
    assert whole.transition.statistical_error <= wanted
    for size in (4, 8):
        far = max(whole.point(size, 1.6).sweeps, whole.point(size, 3.2).sweeps)
        assert whole.point(size, 2.2).sweeps > 1.5 * far

    save, saves = ResultFolder.save, itertools.count(1)

    def die_in_the_second_round(*arguments, **keywords):
        if next(saves) == 10:
            raise Killed
        save(*arguments, **keywords)

    monkeypatch.setattr(ResultFolder, "save", die_in_the_second_round)
    with pytest.raises(Killed):
        lab.scan(**options, precision=wanted, output=tmp_path)
    assert_same(lab.scan(**options, precision=wanted, output=tmp_path), whole)

    # No number of sweeps at one size would make up for the other.
    options |= {"sizes": [4], "temperatures": [3.2]}
    with pytest.warns(anneal.AnnealWarning, match="at all of its sizes"):
        found = lab.scan(**options, precision=wanted / 2, output=tmp_path)
    assert found.point(4, 2.2) == whole.point(4, 2.2)
