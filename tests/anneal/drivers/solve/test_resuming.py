"""A checkpoint whose private part no longer fits, and one of format 1, which has none."""

import json
import shutil
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import anneal
from anneal.drivers.solve.notes import NOT_EXACT
from anneal.drivers.solve.run import Run
from anneal.files import archive
from anneal.kernels import Kernel, MetropolisKernel
from anneal.search import Annealing, Strategy
from anneal.search.registry import solver_version
from anneal.states import freeze
from problems import Coloring
from tests.anneal.drivers.solve.half_way import RUNS, Glass, facts, graph
from tests.anneal.drivers.solve.test_checkpoint import Tuned
from tests.toys import Parabola, course

pytestmark = [
    pytest.mark.filterwarnings("ignore::anneal.AnnealWarning"),
    pytest.mark.usefixtures("no_snapshots"),
]

STORED = Path(__file__).parents[3] / "stored" / "half-way-1"
RESULTS = json.loads((STORED / "results.json").read_text())
HALF_WAY = [name for name in RUNS if not name.startswith("finished")]


def solve(name, file, **more):
    make, options = RUNS[name]
    return anneal.solve(make(), **{"stages": 20, "seed": 7, "checkpoint": file, **options, **more})


def half(now):
    return now.fraction >= 0.5


def assert_goes_on(name, file, before, monkeypatch):
    def stop_at_once(run):
        run.supervisor._stop_reason = "callback"
        return True

    with monkeypatch.context() as patch:
        patch.setattr(Run, "_is_over", stop_at_once)
        taken = facts(solve(name, shutil.copy(file, f"{file}.copy")))
    for fact in ("best_energy", "final_states", "steps", "temperatures", "energies"):
        assert taken[fact] == before[fact], fact

    result, budget = solve(name, file), RUNS[name][1]["steps"]
    assert result.notes[-1] == NOT_EXACT and result.stop_reason == "steps"
    assert result.best_energy == result.problem.energy(result.best_state) <= before["best_energy"]
    assert budget - result.replicas < result.steps <= budget
    stages = len(before["energies"])
    assert result.trace.energy[:stages].tolist() == before["energies"]
    assert 0.4 < result.trace.progress[stages] < 0.7 and result.trace.progress[-1] == 1
    return result


@pytest.mark.parametrize("name", HALF_WAY)
def test_format_1_keeps_its_best_its_replicas_its_trace_and_its_budget(name, tmp_path, monkeypatch):
    file = shutil.copy(STORED / f"{name}.npz", tmp_path)
    result = assert_goes_on(name, file, RESULTS[name], monkeypatch)
    assert archive.read(file, "checkpoint", 2)[0] == 2
    assert course(solve(name, file)) == course(result)


@pytest.mark.parametrize("name", ["own", "refined", "adaptive"])
def test_format_1_goes_on_at_the_temperatures_of_an_unbroken_run(name, tmp_path):
    resumed = solve(name, shutil.copy(STORED / f"{name}.npz", tmp_path))
    known = len(RESULTS[name]["temperatures"]) + 1 if name == "adaptive" else None
    unbroken = solve(name, None).trace.temperature
    assert resumed.trace.temperature[:known] == pytest.approx(unbroken[:known])


@pytest.mark.parametrize("name", sorted(RUNS.keys() - HALF_WAY))
def test_a_finished_run_of_format_1_returns_its_result(name, tmp_path):
    file = shutil.copy(STORED / f"{name}.npz", tmp_path)
    for _ in range(2):  # The second time it is of format 2.
        result = solve(name, file)
        assert facts(result) == RESULTS[name] and NOT_EXACT not in result.notes


def test_stored_files_of_format_2_open(tmp_path):
    stored = shutil.copytree(STORED.with_name("half-way-2"), tmp_path / "stored")
    results = json.loads((stored / "results.json").read_text())
    name = "finished-tempering"
    assert facts(solve(name, stored / f"{name}.npz")) == results[name]
    result, before = solve("own", stored / "own.npz"), results["own"]
    assert result.trace.energy[: len(before["energies"])].tolist() == before["energies"]
    assert result.best_energy <= before["best_energy"] and result.steps == 3000


@pytest.mark.parametrize("changed", [Kernel, Strategy])
@pytest.mark.parametrize("name", HALF_WAY)
def test_a_new_version_goes_on_from_the_portable_part(name, changed, tmp_path, monkeypatch):
    before = facts(solve(name, tmp_path / "run", callback=half))
    for cls in (changed, *descendants(changed)):
        if "version" in vars(cls):
            monkeypatch.setattr(cls, "version", 99)
    assert_goes_on(name, tmp_path / "run", before, monkeypatch)


def descendants(cls):
    return {each for child in cls.__subclasses__() for each in (child, *descendants(child))}


def test_so_does_a_kernel_that_changed_and_kept_its_version(tmp_path, monkeypatch):
    before = facts(solve("own", tmp_path / "run", callback=half))
    monkeypatch.setattr(MetropolisKernel, "saved", (*MetropolisKernel.saved, "replicas"))
    assert_goes_on("own", tmp_path / "run", before, monkeypatch)


def test_a_finished_run_returns_its_result_under_any_version(tmp_path, monkeypatch):
    first = solve("finished-tempering", tmp_path / "run")
    monkeypatch.setattr(Kernel, "version", 99)
    again = solve("finished-tempering", tmp_path / "run")
    assert (facts(again), again.notes, again.algorithms) == (facts(first), [], ["tempering"])


def test_new_defaults_are_no_reason_to_refuse_a_file_or_to_change_its_run(tmp_path, monkeypatch):
    monkeypatch.setattr(Strategy, "default_steps", lambda *_: 2000)
    whole = anneal.solve(Glass(), seed=0)
    anneal.solve(Glass(), seed=0, checkpoint=tmp_path / "run", callback=half)
    monkeypatch.setattr(Strategy, "default_steps", lambda *_: 50)
    restarts = {"restarts": anneal.search.Restarts()}
    monkeypatch.setattr(anneal.Problem, "tuned_methods", lambda *_: restarts)
    assert anneal.solve(Glass(), seed=0).method == "restarts"
    assert course(anneal.solve(Glass(), checkpoint=tmp_path / "run")) == course(whole)


def test_a_timed_run_goes_on_at_the_same_share_of_its_time(tmp_path, monkeypatch):
    options = {"time_limit": 0.4, "seed": 0, "checkpoint": tmp_path / "run", "stages": 20}
    part = anneal.solve(Glass(), callback=half, **options)
    monkeypatch.setattr(Strategy, "version", 99)
    result = anneal.solve(Glass(), **options)
    assert result.stop_reason == "time_limit" and result.best_energy <= part.best_energy
    assert (np.diff(result.trace.progress) > 0).all() and result.trace.progress[-1] == 1
    assert result.trace.seconds[len(part.trace)] > part.seconds


def test_a_series_keeps_its_outcomes_and_says_that_its_part_was_not_exact(tmp_path, monkeypatch):
    options, seen = {"steps": 200_000, "seed": 0, "checkpoint": tmp_path / "run"}, []
    part = anneal.solve(Coloring(graph()), callback=half, **options)
    monkeypatch.setattr(Kernel, "version", 99)
    result = anneal.solve(Coloring(graph()), callback=lambda now: seen.append(now.steps), **options)
    assert result.notes == [NOT_EXACT] and result.steps == 200_000 and min(seen) > part.steps
    assert freeze(result.best_state) == freeze(part.best_state) and result.feasible
    assert anneal.solve(Coloring(graph()), **options).notes == [NOT_EXACT]


def test_the_note_outlasts_a_further_stop(tmp_path):
    file = shutil.copy(STORED / "own.npz", tmp_path)
    assert solve("own", file, callback=lambda now: now.fraction > 0.8).stop_reason == "callback"
    assert solve("own", file).notes.count(NOT_EXACT) == 1


def test_what_tune_has_learnt_is_learnt_again(tmp_path, monkeypatch):
    options = {"steps": 20_000, "seed": 0, "temperatures": (10, 1e-6)}
    whole = anneal.solve(Tuned(), **options).trace.acceptance
    anneal.solve(Tuned(), checkpoint=tmp_path / "run", callback=half, **options)
    monkeypatch.setattr(Kernel, "version", 99)
    resumed = anneal.solve(Tuned(), checkpoint=tmp_path / "run", **options).trace.acceptance
    assert resumed[100:110].mean() == pytest.approx(whole[100:110].mean(), abs=0.1)


def test_a_run_that_was_stopped_after_its_last_stage_gets_no_other(tmp_path, monkeypatch):
    part = solve("own", tmp_path / "run", callback=lambda now: now.fraction == 1)
    monkeypatch.setattr(Kernel, "version", 99)
    assert len(solve("own", tmp_path / "run").trace) == len(part.trace) == 20


def test_an_exact_energy_comes_back_exact(tmp_path):
    class Thirds(Parabola):
        def energy(self, x):
            return Fraction(x * x + 1, 3)

    for _ in range(2):
        result = anneal.solve(Thirds(), steps=500, seed=0, checkpoint=tmp_path / "run")
        assert result.best_energy == Fraction(1, 3) and (tmp_path / "run").exists()


def test_a_solver_s_version_follows_each_of_its_parts(monkeypatch):
    cases = [(Coloring(graph(), 3), None), (RUNS["qubo"][0](), None), (Glass(), "restarts")]
    before = [solver_version(problem, None, method) for problem, method in cases]
    monkeypatch.setattr(Annealing, "version", 2, raising=False)
    for (problem, method), text in zip(cases, before, strict=True):
        assert solver_version(problem, None, method) != text
