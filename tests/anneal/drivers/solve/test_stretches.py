"""A run that passes many stages in one slice must be the run that passes them one by one."""

import dataclasses
import math

import numpy as np
import pytest

import anneal
from anneal.kernels import MetropolisKernel
from anneal.schedules import Linear
from anneal.search import Annealing
from tests.toys import Bits, Parabola, course


@anneal.compiled
class Weights(Bits):
    """Its running energy rounds, so it shows when that is recounted."""

    def __init__(self, bound=None):
        super().__init__(np.random.default_rng(0).normal(size=60))
        self.lower_bound = bound


@anneal.compiled
class Walk(Parabola):
    """It has two kinds of move, one of them rare, and it begins where it is not allowed."""

    move_weights = {"step": 30, "mirror": 1}
    neighbour = None

    def initial_state(self, rng):
        return np.array([40])

    def energy(self, x):
        return 0.1 * abs(x[0])

    def is_feasible(self, x):
        return 3 <= x[0] <= 30

    def propose_step(self, x, rng):
        return 2 * rng.integers(2) - 1

    def apply_step(self, x, step):
        x[0] += step

    def propose_mirror(self, x, rng):
        return -1

    def apply_mirror(self, x, sign):
        x[0] *= sign


@anneal.compiled
class Neighbours(Parabola):
    def neighbour(self, x, rng):
        return x + 2 * rng.integers(2) - 1


@pytest.fixture
def stretched(monkeypatch):
    """Collect the number of stages that each stretch has passed."""
    passed, stretch = [], MetropolisKernel.stretch

    def counting(*arguments):
        done = stretch(*arguments)
        passed.append(len(done.summaries))
        return done

    monkeypatch.setattr(MetropolisKernel, "stretch", counting)
    return passed


def solved_both_ways(problem, *arguments, **options):
    heard = []
    quick = anneal.solve(problem, *arguments, **options)
    slow = anneal.solve(problem, *arguments, callback=heard.append, **options)
    assert len(heard) >= len(slow.trace)
    assert course(quick) == course(slow)
    assert (quick.stop_reason, quick.notes) == (slow.stop_reason, slow.notes)
    traces = [dataclasses.asdict(each.trace) | {"seconds": None} for each in (quick, slow)]
    np.testing.assert_equal(*traces)
    assert (np.diff([0, *quick.trace.seconds, quick.seconds]) >= 0).all()
    return quick


@pytest.mark.parametrize("problem", [Weights(), Walk(), Neighbours()])
@pytest.mark.parametrize(
    "schedule",
    ["geometric", "linear(2, 0)", "lundy-mees", "logarithmic(c=3)", "constant(1)", "logarithmic"],
)
def test_fixed_schedules(problem, schedule, stretched):
    assert len(solved_both_ways(problem, schedule, steps=15_001, seed=1).trace) == 200
    assert sum(stretched) > 100


def test_a_target_is_met_at_any_step_of_a_stage(stretched):
    options = {"steps": 600, "stages": 200, "temperatures": (3, 0.01), "seed": 2}
    places = set()
    for target in np.unique(anneal.solve(Weights(), **options).trace.best):
        result = solved_both_ways(Weights(), target=target + 1e-9, **options)
        assert result.stop_reason == "target"
        places.add(result.steps % 3)
    assert places == {0, 1, 2} and sum(stretched)


def test_a_wrong_bound_is_given_up_within_a_stretch(stretched):
    for bound in range(-18, -10):
        result = solved_both_ways(Weights(bound), temperatures=(3, 0.01), steps=15_000, seed=3)
        assert result.best_energy < bound and "bound is wrong" in result.notes[0]
    assert sum(stretched)


@pytest.mark.parametrize(
    "options",
    [
        {"replicas": 3},
        {"replicas": 3, "workers": 2, "target": -18},
        {"method": "population", "replicas": 1},
        {"method": "restarts"},
        {"schedule": "lam"},
        {"schedule": "reheating"},
        {"time_limit": 1000, "method": "annealing"},
    ],
)
def test_other_runs_go_stage_by_stage(options, stretched):
    solved_both_ways(Weights(), **{"schedule": "linear", **options}, steps=5000, seed=4)
    assert not stretched


def test_subclasses_hear_of_every_stage():
    heard = []

    class Listening(Linear):
        def __call__(self, stage):
            heard.append(stage.energy)
            return super().__call__(stage)

    class Beginning(Annealing):
        def begin_stage(self, progress):
            heard.append(progress)
            super().begin_stage(progress)

    @anneal.compiled
    class Tuned(Weights):
        def tune(self, temperature, acceptance):
            heard.append(acceptance)

    anneal.solve(Weights(), Listening(), steps=1000, stages=50, seed=0)
    anneal.solve(Weights(), method=Beginning(), steps=1000, stages=50, seed=0)
    anneal.solve(Tuned(), steps=1000, stages=50, seed=0)
    assert len(heard) == 50 + 50 + 49


def test_a_resumed_run_is_the_one_without_a_checkpoint(tmp_path, stretched):
    options = {"schedule": "linear", "steps": 3000, "seed": 5}
    file = tmp_path / "run.ckpt"
    anneal.solve(Weights(), checkpoint=file, callback=lambda now: now.steps > 1000, **options)
    resumed = anneal.solve(Weights(), checkpoint=file, **options)
    assert course(resumed) == course(anneal.solve(Weights(), **options)) and sum(stretched)


def test_a_stretch_is_no_longer_than_a_slice(monkeypatch, stretched):
    monkeypatch.setattr("anneal.search.slices.Slicer.room", lambda self, seconds=math.inf: 35)
    solved_both_ways(Weights(), temperatures=(3, 0.1), steps=1000, stages=100, seed=6)
    assert max(stretched) == 2


def test_the_default_schedule_runs_as_it_does_by_name():
    unnamed = anneal.solve(Weights(), method="annealing", steps=15_000, seed=7)
    assert course(unnamed) == course(anneal.solve(Weights(), "geometric", steps=15_000, seed=7))
