import dataclasses
import math

import numpy as np
import pytest

import anneal
from anneal.schedules import (
    Geometric,
    Huang,
    Lam,
    Linear,
    LundyMees,
    Reheating,
    Stage,
    Thermodynamic,
    describe,
    resolve,
)
from tests.toys import Bits, course

NAMES = ["huang", "thermodynamic", "lam", "reheating", "reheating(huang, cycles=2)"]


def follow(schedule, spread=lambda t: 1.0, acceptance=lambda t: 0.5, stages=1001):
    """Return the temperatures from 100 to 1 for a system that is always in equilibrium."""
    stage, path = Stage(0.0, 100.0, 1.0), []
    for index in range(1, stages + 1):
        path.append(t := schedule(stage))
        figures = {"temperature": t, "spread": spread(t), "acceptance": acceptance(t)}
        place = {"progress": index / (stages - 1), "index": index, "step": 10**6 * index}
        stage = dataclasses.replace(stage, **place, **figures)
    return np.array(path)


def test_huang_keeps_lambda_constant():
    path = follow(Huang(), spread=math.sqrt)[100:]
    rates = -np.log(path[1:] / path[:-1]) * np.sqrt(path[:-1]) / path[:-1]
    assert (path[0], path[-1]) == (100, 1)
    assert rates == pytest.approx(np.median(rates), rel=0.2)  # 5% of the time is spread evenly.


def test_thermodynamic_keeps_its_speed_constant():
    path = follow(Thermodynamic(), spread=lambda t: t, acceptance=lambda t: math.sqrt(t / 100))[
        100:
    ]
    hot = path[:-1]
    speeds = -np.diff(path) * hot / np.sqrt(hot / 100) / hot**2
    assert speeds == pytest.approx(np.median(speeds), rel=0.2)


def test_lam_follows_its_target():
    assert [Lam.target(u) for u in (0, 0.15, 0.5, 1)] == pytest.approx([1, 0.44, 0.44, 0.001])
    rates = np.exp(-10 / follow(Lam(), acceptance=lambda t: math.exp(-10 / t), stages=201))
    assert rates[20:185] == pytest.approx([Lam.target(n / 200) for n in range(20, 185)], rel=0.15)


def test_reheating_repeats_a_schedule_from_lower_down():
    for inner in (Geometric(), Geometric(100, 1)):
        path = follow(Reheating(inner, cycles=2), stages=9)
        assert np.log10(path) == pytest.approx([2, 1.5, 1, 0.5, 1, 0.75, 0.5, 0.25, 0])
    assert follow(Reheating(Linear(8, 0), cycles=2), stages=5).tolist() == [8, 4, 4, 2, 0]


def test_reheating_starts_any_schedule_afresh():
    def halving(stage):
        return stage.start if stage.temperature is None else stage.temperature / 2

    assert follow(Reheating(halving, 2, height=1), stages=5).tolist() == [100, 50, 100, 50, 25]


@pytest.mark.parametrize("name", NAMES)
def test_the_scale_of_the_energy_plays_no_part(name):
    small, large = (
        anneal.solve(Bits(scale * np.arange(1, 30), constant), name, steps=6000, seed=1).trace
        for scale, constant in [(1, 0), (1024, 2**20)]
    )
    assert (large.temperature == 1024 * small.temperature).all()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("weights", [range(30), [0] * 5])
@pytest.mark.parametrize("steps", [1, 7, 3000])
def test_each_ends_cold_on_its_budget(name, weights, steps):
    result = anneal.solve(Bits(weights), name, steps=steps, temperatures=(9, 0.01), seed=0)
    path = result.trace.temperature
    assert (result.steps, path[-1]) == (steps, 0.01) and path.max() <= 9


@pytest.mark.parametrize("name", NAMES)
def test_each_resumes_from_a_checkpoint(name, tmp_path):
    options = {"steps": 4000, "seed": 2, "checkpoint": tmp_path / "run.npz"}
    anneal.solve(Bits(range(30)), name, callback=lambda now: now.fraction > 0.6, **options)
    resumed = anneal.solve(Bits(range(30)), name, **options)
    assert course(resumed) == course(anneal.solve(Bits(range(30)), name, steps=4000, seed=2))


def test_names_within_names():
    assert resolve("reheating(lundy-mees, cycles=4)") == Reheating(LundyMees(), 4)
    for schedule in (Huang(pilot=0.2), Reheating(LundyMees(3, 0.5), height=0.3), Lam()):
        assert resolve(describe(schedule)) == schedule


@pytest.mark.parametrize(
    "text", ["huang(pilot=1)", "reheating(fast)", "reheating(cycles=0)", "reheating(height=2)"]
)
def test_bad_parameters_are_refused(text):
    with pytest.raises(
        anneal.InputError, match="pilot must|unknown schedule|cycles must|height must"
    ):
        resolve(text)
