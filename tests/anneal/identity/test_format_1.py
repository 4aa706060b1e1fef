"""Checkpoints, stopped half way, and a folder that format 1's identities were stored in."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import anneal
from anneal.files import archive
from anneal.identity import identify
from tests.anneal.identity import released

STORED = Path(__file__).parents[2] / "stored" / "identities-1"


@pytest.mark.filterwarnings("ignore::anneal.AnnealWarning")
@pytest.mark.parametrize("name", ["own", "declared", "discounted", "biased", "globe", "ising"])
def test_a_checkpoint_resumes_and_gets_todays_identity(name, tmp_path):
    file, problems = shutil.copy(STORED / f"{name}.npz", tmp_path), released.things()[0]
    problem, seen = problems.pop(name), []
    for other in problems.values():
        with pytest.raises(anneal.InputError, match="another problem"):
            released.solve(other, file)
    result = released.solve(problem, file, callback=seen.append)
    assert 0 < len(seen) < len(result.trace) and result.stop_reason == "steps"
    assert result.best_energy == pytest.approx(problem.energy(result.best_state))
    assert archive.read(file, "checkpoint", 2)[1]["identity"]["problem"].startswith("#")
    assert released.solve(released.things()[0][name], file).best_energy == result.best_energy


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="format 1 knew code by its bytecode")
def test_a_folder_is_extended_and_still_refuses_an_edit(tmp_path, monkeypatch):
    monkeypatch.setattr("anneal.bench.reports.comparison.write", lambda *_: None)
    folder = shutil.copytree(STORED / "comparison", tmp_path / "comparison")
    before = [run.seconds for run in anneal.bench.load(folder).runs]
    with monkeypatch.context() as patch, pytest.raises(anneal.InputError, match="own has changed"):
        patch.setattr(released, "SOURCE", released.SOURCE.replace("SCALE = 3", "SCALE = 4"))
        released.compare(folder, runs=2)
    after = released.compare(folder, runs=2)
    assert [run.seconds for run in after.runs if run.run == 0] == before and len(after.runs) == 12


def test_todays_identities_of_our_own_things_stay_as_they_were_stored():
    """If this fails, work that is stored from now on would be refused by the next release."""
    problems = released.things()[0]
    things = [
        problems["globe"],
        problems["ising"],
        anneal.schedules.resolve("reheating(linear(2))"),
    ]
    stored = json.loads((STORED.parent / "identities.json").read_text())
    assert [identify(thing).changes_since(s) for thing, s in zip(things, stored, strict=True)] == [
        None
    ] * 3


def test_data_that_a_checkpoint_did_not_record_is_named(tmp_path):
    with pytest.warns(anneal.AnnealWarning, match="did not record: self.costs"):
        released.solve(released.things()[0]["own"], shutil.copy(STORED / "own.npz", tmp_path))
