"""What fixes a run of `"auto"`, and its checkpoints."""

import shutil

import numpy as np
import pytest

import anneal
from anneal.drivers.solve.notes import NOT_EXACT
from anneal.search import Restarts, Strategy
from anneal.search.auto import Auto
from tests.anneal.search.auto.toys import TOYS, Glass, whole
from tests.ruled import CompiledErrands, Errands

STEPS = 5000


@pytest.fixture
def low_cap(monkeypatch):
    """A run that has no budget is short."""
    monkeypatch.setattr(Strategy, "default_steps", lambda *_: 4000)
    monkeypatch.setattr(Auto, "default_steps", lambda *_: 16_000)


def stop_at(steps):
    return lambda now: now.steps >= steps


@pytest.mark.parametrize("name", TOYS)
def test_neither_the_clock_nor_the_workers_change_any_leg(name, every_leg, cut_finely):
    first = anneal.solve(TOYS[name](), steps=STEPS, seed=1)
    assert {cooling.method for cooling in first.coolings} == set(every_leg)
    cut_finely(5)
    again = anneal.solve(TOYS[name](), steps=STEPS, seed=1, workers=3, time_limit=1e6)
    assert whole(again) == whole(first)


@pytest.mark.parametrize("steps", [30_000, None])
def test_nor_the_plan_with_a_budget_or_without(steps, low_cap, cut_finely):
    first = anneal.solve(Glass(12), steps=steps, seed=1)
    assert len(first.coolings) > 2
    cut_finely(37)
    assert whole(anneal.solve(Glass(12), steps=steps, seed=1, workers=2)) == whole(first)


@pytest.mark.parametrize("steps", [STEPS, None])
def test_nor_does_compilation(steps, every_leg, low_cap):
    plain = anneal.solve(Errands(), steps=steps, seed=1)
    compiled = anneal.solve(CompiledErrands(), steps=steps, seed=1, workers=2)
    assert compiled.compiled and not plain.compiled and whole(compiled) == whole(plain)


@pytest.mark.parametrize("changed", [{"unit": 2**20}, {"unit": 2**-20}, {"constant": 10**6}])
def test_nor_do_the_unit_and_the_origin_of_energy(changed, every_leg):
    usual, other = (anneal.solve(p, steps=STEPS, seed=1) for p in (Glass(), Glass(**changed)))
    unit, constant = changed.get("unit", 1), changed.get("constant", 0)
    assert (other.best_state, other.final_states) == (usual.best_state, usual.final_states)
    assert (other.trace.best == unit * usual.trace.best + constant).all()
    assert other.trace.temperature == pytest.approx(unit * usual.trace.temperature, rel=1e-6, abs=0)


@pytest.mark.parametrize("changed", [{"unit": 2**-40}, {"constant": 10**6}])
def test_they_do_not_change_when_a_run_stops_either(changed, low_cap):
    usual, other = (anneal.solve(p, seed=1) for p in (Glass(12), Glass(12, **changed)))
    assert (other.steps, other.final_states) == (usual.steps, usual.final_states)
    assert other.agreement == usual.agreement


def cuts_in(result):
    """Return steps in the midst of each leg, in its descent and at its end."""
    steps, heat = result.trace.steps, result.trace.temperature
    ends = [*np.flatnonzero(heat[1:] > 1000 * heat[:-1]), len(steps) - 1]
    assert len(ends) >= len(result.coolings) - 1
    cuts = []
    for first, last in zip([0, *ends], ends, strict=False):
        cuts += [steps[(first + last) // 2] + 1, steps[last - 1] + 1, steps[last]]
    return cuts[:-1]


@pytest.mark.parametrize(("name", "steps"), [*((name, STEPS) for name in TOYS), ("kinds", None)])
def test_a_run_resumes_exactly_in_every_leg(name, steps, every_leg, low_cap, cut_finely, tmp_path):
    unbroken = anneal.solve(TOYS[name](), steps=steps, seed=2)
    options = {"steps": steps, "seed": 2, "checkpoint": tmp_path / "run"}
    cut_finely(5 if steps else 20)
    for cut in cuts_in(unbroken):
        anneal.solve(TOYS[name](), callback=stop_at(cut), **options)
    for _ in range(2):  # The second time it has ended already.
        resumed = anneal.solve(TOYS[name](), **options)
        assert whole(resumed) == whole(unbroken) and resumed.stop_reason == unbroken.stop_reason


@pytest.mark.parametrize(
    "given", [{"method": "auto", "stages": 400}, {"method": Restarts("auto", 2)}]
)
def test_one_whose_stages_are_not_its_own_keeps_the_usual_budget(given, low_cap, tmp_path):
    unbroken = anneal.solve(Glass(8), seed=2, **given)
    options = {"seed": 2, "checkpoint": tmp_path / "run", **given}
    anneal.solve(Glass(8), callback=stop_at(500), **options)
    assert whole(anneal.solve(Glass(8), **options)) == whole(unbroken) and unbroken.steps == 4000


@pytest.mark.parametrize(("name", "steps"), [("tuned", STEPS), ("rules", 2000), ("plain", None)])
def test_a_run_goes_on_from_the_portable_part(
    name, steps, every_leg, low_cap, tmp_path, monkeypatch
):
    options = {"steps": steps, "seed": 2}
    cuts = cuts_in(anneal.solve(TOYS[name](), **options))
    file, copy = tmp_path / "run", tmp_path / "copy"
    for cut in cuts[-7:-1:2]:
        part = anneal.solve(TOYS[name](), callback=stop_at(cut), checkpoint=file, **options)
        with monkeypatch.context() as patch:
            patch.setattr(Auto, "version", 99)
            result = anneal.solve(TOYS[name](), checkpoint=shutil.copy(file, copy), **options)
        assert result.notes[-1] == NOT_EXACT and result.best_energy <= part.best_energy
        assert result.trace.steps[: len(part.trace)].tolist() == part.trace.steps.tolist()
        assert result.steps == steps if steps else part.steps < result.steps <= 16_000


def test_a_finished_checkpoint_keeps_its_coolings_and_notes(tmp_path):
    options = {"steps": 1500, "seed": 0, "checkpoint": tmp_path / "run"}
    first, again = (anneal.solve(Glass(1000), **options) for _ in range(2))
    assert first.notes and whole(again) == whole(first)
    assert again.coolings[0].method == first.coolings[0].method
