import csv
import signal
from typing import NamedTuple

import pytest
from hypothesis import settings

from anneal.cli import main
from benchmarks.common import DATA

# Seeded, so that a pass or a failure repeats, and untimed, since a first call may compile.
settings.register_profile("anneal", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("anneal")

# A runner in the background starts with Ctrl-C ignored, and would hand that on to its children.
signal.signal(signal.SIGINT, signal.default_int_handler)

SHARED = DATA.parent


@pytest.fixture(scope="session")
def shared():
    if not DATA.is_dir():
        pytest.skip("the published instances are not in ../shared/data or ANNEAL_DATA")
    return SHARED


@pytest.fixture(scope="session")
def data(shared):
    return DATA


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
