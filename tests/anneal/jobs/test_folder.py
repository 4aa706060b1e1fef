import numpy as np
import pytest

import anneal
from anneal.bench import ResultFolder


def contents(path):
    files = [file for file in path.rglob("*") if file.is_file() and file.name != ".anneal-lock"]
    return {file: file.read_bytes() for file in files}


@pytest.fixture
def started(tmp_path):
    with ResultFolder(tmp_path, "scan") as folder:
        folder.notes["unit"] = "K"
        folder.agree({"seed": 1, "sizes": (8, 16), "model": "#abc"})
        folder.save(("a/..", 2.5), {"series": np.arange(3)})
    return tmp_path


def test_it_resumes_and_extends(started):
    with ResultFolder(started, "scan") as folder:
        folder.agree({"sizes": (8, 16), "field": 0.5})
        assert folder["a/..", 2.5]["series"].tolist() == [0, 1, 2] and ("b", 2.5) not in folder
    again = ResultFolder(started, "scan").read()
    assert again.settings.keys() == {"seed", "sizes", "model", "field"}
    assert again.notes == {"unit": "K"}


@pytest.mark.parametrize(
    ("kind", "settings", "cause"),
    [
        ("scan", {"new": 1, "seed": 2}, "seed was 1 and is now 2"),
        ("scan", {"model": "#abd"}, "model has changed"),
        ("race", {}, "holds a scan"),
    ],
)
def test_other_settings_are_refused_with_nothing_overwritten(started, kind, settings, cause):
    before = contents(started)
    with pytest.raises(anneal.InputError, match=cause), ResultFolder(started, kind) as folder:
        folder.agree(settings)
    assert contents(started) == before


@pytest.mark.parametrize("name", ["scan.csv", "experiment.json", "results"])
def test_the_users_own_files_are_safe(tmp_path, name):
    (tmp_path / name).write_text("[1]")
    with pytest.raises(anneal.InputError, match=name), ResultFolder(tmp_path, "scan", ["scan.csv"]):
        pass
    assert contents(tmp_path) == {tmp_path / name: b"[1]"}


def test_one_holder_at_a_time(started):
    with ResultFolder(started, "scan"), pytest.raises(anneal.InputError, match="another process"):
        ResultFolder(started, "scan").__enter__()


def test_a_damaged_result_counts_as_missing(started):
    (file,) = started.glob("results/*.npz")
    file.write_bytes(file.read_bytes()[:100])
    with pytest.warns(anneal.AnnealWarning, match=file.name):
        assert not ResultFolder(started, "scan").read()


def test_a_later_format_is_refused(started):
    manifest = started / "experiment.json"
    manifest.write_text(manifest.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(anneal.InputError, match="upgrade"):
        ResultFolder(started, "scan").read()


def test_checkpoints_leave_a_users_own_alone(tmp_path):
    (tmp_path / "checkpoints").mkdir()
    (tmp_path / "checkpoints" / "mine.npz").write_text("mine")
    with ResultFolder(tmp_path, "scan") as folder:
        folder.save_checkpoint((1,), {"steps": 5})
        with pytest.warns(anneal.AnnealWarning, match="only finished results are saved"):
            folder.save_checkpoint((2,), odd := object())
        assert [folder.checkpoint((key,)) for key in (1, 2, 3)] == [{"steps": 5}, odd, None]
    assert (tmp_path / "checkpoints" / "mine.npz").read_text() == "mine"
