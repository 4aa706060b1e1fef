import csv
import functools
import gc
import math
import os
import signal
import sys
from importlib import metadata
from typing import NamedTuple

import pytest
from hypothesis import settings

# Set before NumPy loads. The tests already fill the cores, and idle threads of BLAS spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# The tests start hundreds of processes, each of which would otherwise parse the packages again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

from anneal.cli import main  # noqa: E402
from anneal.garbage import without_collecting  # noqa: E402
from benchmarks.common import DATA  # noqa: E402

# Seeded, so that a pass or a failure repeats, and untimed, since a first call may compile.
settings.register_profile("anneal", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("anneal")

# A runner in the background starts with Ctrl-C ignored, and would hand that on to its children.
signal.signal(signal.SIGINT, signal.default_int_handler)

SHARED = DATA.parent


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Spare the collector from going through the modules' and pytest's objects again and again."""
    with without_collecting():
        collected = yield
    gc.freeze()
    return collected


@pytest.fixture(scope="session", autouse=True)
def formats_are_listed_once():
    """Each `anneal.read` would ask every installed package. A plug-in's test adds to the path."""
    listed = functools.cache(lambda group, _: metadata.entry_points(group=group))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "anneal.storage.formats.entry_points", lambda group: listed(group, tuple(sys.path))
        )
        yield


@pytest.fixture
def no_snapshots(monkeypatch):
    """A run copies itself only to save. Other copies, for after an exception, slow a short one."""
    monkeypatch.setattr("anneal.drivers.checkpoint._SNAPSHOT_SECONDS", -math.inf)


@pytest.fixture
def no_figures(monkeypatch):
    """The reports of `compare` and `tune` get no figures, which take seconds to draw."""
    monkeypatch.setattr("anneal.bench.reports.comparison._pictures", lambda *_: {})
    monkeypatch.setattr("anneal.bench.reports.tuning._pictures", lambda *_: [])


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
