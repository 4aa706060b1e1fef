import csv
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from anneal.cli import main

# Seeded, so that a pass or a failure repeats, and untimed, since a first call may compile.
settings.register_profile("anneal", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("anneal")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the published instances are not in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def data(shared):
    return shared / "data"


@pytest.fixture(scope="session")
def best_known(data):
    """The published value of each instance, by its path under `data`."""
    with (data / "best_known.csv").open() as file:
        return {row["file"]: float(row["value"]) for row in csv.DictReader(file)}


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run `anneal ...` in this process, in a scratch folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Ran(ended.value.code, *capsys.readouterr())

    return run
