"""A folder keeps the runs of each version of a solver apart."""

import csv
import json
import shutil
import warnings
from pathlib import Path
from unittest.mock import Mock

import pytest

import anneal
from anneal import Rng
from anneal.bench import Solver, load
from anneal.bench.racing import runs
from anneal.bench.racing.versions import FORMAT_1_SOLVER
from anneal.kernels import MetropolisKernel
from anneal.search import ParallelTempering
from problems import Ising
from tests.toys import Rugged

STORED = Path(__file__).parents[2] / "stored"
pytestmark = pytest.mark.usefixtures("no_figures")


def compare(folder, schedules=("geometric", "linear"), problem=None, **options):
    defaults = {"runs": 2, "steps": 300, "seed": 1, "workers": 1, "output": folder}
    return anneal.compare(problem or Rugged(), schedules, **defaults | options)


def facts(records):
    """No run that is made again takes exactly as long."""
    return [(r.problem, r.schedule, r.run, r.objective, r.seconds, r.solver) for r in records]


def files(folder):
    return {file.name: file.read_bytes() for file in (folder / "results").iterdir()}


def test_a_new_version_runs_again_and_the_old_runs_count_again_under_theirs(tmp_path, monkeypatch):
    old, before = compare(tmp_path), files(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(MetropolisKernel, "version", 99)
        patch.setattr("anneal.bench.racing.manifest.find_end_points", lambda *_: (7.0, 0.5))
        with pytest.warns(anneal.AnnealWarning, match=r"Rugged \(2 of geometric, 2 of linear\)"):
            new = compare(tmp_path, "linear", runs=3)
        with warnings.catch_warnings(action="error"):
            assert facts(compare(tmp_path, "linear").runs) == facts(new.runs)
    (cell,) = new.cells
    assert [r.solver.split(",")[0] for r in cell.records] == ["metropolis 99.1"] * 3
    assert cell.records[0].course[2, 0] == 7
    assert facts(load(tmp_path).superseded) == facts(old.runs)
    assert before.items() < files(tmp_path).items()
    assert "4 runs by another solver" in str(new)
    assert "4 runs by another solver" in (tmp_path / "report.html").read_text("utf-8")
    with (tmp_path / "superseded.csv").open(encoding="utf-8-sig") as table:
        assert [row["solver"] for row in csv.DictReader(table)] == [FORMAT_1_SOLVER] * 4

    with pytest.warns(anneal.AnnealWarning, match="3 of linear"):
        back = compare(tmp_path)
    assert facts(back.runs) == facts(old.runs) and facts(back.superseded) == facts(new.runs)
    assert tuple(back.problems["Rugged"].end_points) == old.problems["Rugged"].end_points


def test_a_contestants_own_version_sets_only_its_own_runs_aside(tmp_path, monkeypatch):
    def race(version):
        theirs = Solver(lambda problem, budget, seed: problem.initial_state(Rng(seed)), version)
        return compare(tmp_path, {"a": "linear", "b": {"method": "tempering"}, "c": theirs})

    old = race("1.0")
    with pytest.warns(anneal.AnnealWarning, match=r"\(2 of c\).*outside 1.0, not outside 2.0"):
        new = race("2.0")
    assert facts(new.runs[:4]) == facts(old.runs[:4])
    assert facts(new.superseded) == facts(old.runs[4:])
    monkeypatch.setattr(ParallelTempering, "version", 99)
    with pytest.warns(anneal.AnnealWarning, match=r"\(2 of b\)"):
        assert facts(race("2.0").runs[:2]) == facts(old.runs[:2])


def test_a_new_kernel_sets_aside_the_methods_that_the_call_does_not_name(tmp_path, monkeypatch):
    old = compare(tmp_path, {"a": "linear", "b": {"method": "tempering"}})
    with monkeypatch.context() as patch, pytest.warns(anneal.AnnealWarning, match="2 of a, 2 of b"):
        patch.setattr(MetropolisKernel, "version", 99)
        assert facts(compare(tmp_path, {"a": "linear"}).superseded) == facts(old.runs)
    with pytest.warns(anneal.AnnealWarning):
        assert facts(compare(tmp_path, {"a": "linear"}).runs) == facts(old.runs)


def test_unversioned_runs_of_the_textbook_kernel_are_extended(tmp_path):
    folder = shutil.copytree(STORED / "comparison-1", tmp_path / "old")
    old = load(folder)
    with warnings.catch_warnings(action="error"):
        new = compare(folder, "geometric", Ising.from_edges([(0, 1, 1), (1, 2, -2)]))
    assert set(facts(old.runs)) < set(facts(new.runs)) and len(new.runs) == len(old.runs) + 1
    assert {run.solver for run in new.runs} == {FORMAT_1_SOLVER} and not new.superseded


def test_unversioned_runs_of_a_tuned_kernel_load_whole_and_are_made_again(tmp_path):
    folder = shutil.copytree(STORED / "comparison-1-tuned", tmp_path / "old")
    kernel = json.loads((folder / "experiment.json").read_text())["settings"]["kernel"]
    old, before = load(folder), files(folder)
    assert len(old.runs) == 2 and not old.superseded
    with pytest.warns(anneal.AnnealWarning, match="2 of geometric.*unrecorded"):
        new = compare(folder, "geometric", Ising.from_edges([(0, 1, 1), (1, 2, -2)]), kernel=kernel)
    assert facts(new.superseded) == facts(old.runs) and before.items() < files(folder).items()
    assert [run.solver.split()[0] for run in new.runs] == [kernel] * 2 and not new.failures


def test_a_stored_folder_of_format_2_opens_and_extends(tmp_path):
    folder = shutil.copytree(STORED / "comparison-2", tmp_path / "old")
    old = load(folder)
    assert [(run.schedule, run.objective) for run in old.runs] == [
        ("linear", -3),
        ("tempering", -3),
    ]
    new = compare(folder, "tempering", Ising.from_edges([(0, 1, 1), (1, 2, -2)]), steps=60)
    assert set(facts(old.runs)) < set(facts(new.runs + new.superseded)) and not new.failures


def test_a_worker_with_another_version_makes_no_run(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(runs, "Recipe", Mock(of=lambda *_: Mock(version="metropolis 0")))
        failures = compare(tmp_path).failures
    assert ["solver is metropolis 0" in run.error for run in failures] == [True] * 4
    assert not compare(tmp_path).failures
