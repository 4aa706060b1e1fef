import csv
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest

import anneal
from anneal.cli import load_problem

MINE = """
import os, time
import anneal

class Ridges(anneal.Problem):
    def initial_state(self, rng):
        return rng.integers(1000)
    def neighbour(self, x, rng):
        return (x + rng.integers(-9, 10)) % 1000
    def energy(self, x):
        return x * x % 997

class Tiny(Ridges):
    def initial_state(self, rng):
        return 3
    def neighbour(self, x, rng):
        return rng.integers(4)

def patient(stage):
    "While the test wants it, hang in a run that begins after a few others have been saved."
    while not stage.index and os.path.exists("hold") and len(os.listdir("out/results")) >= 3:
        open(f"waiting-{os.getpid()}", "w").close()
        time.sleep(0.01)
    return stage.start * (1 - stage.progress)

def broken(stage):
    return 1 / 0
"""
RACE = ["bench", "mine.py:Ridges", "--schedules", "lam,mine.py:patient", "--runs", 6]
RACE += ["--steps", 500, "--seed", 4]


@pytest.fixture(autouse=True)
def mine(command):
    Path("mine.py").write_text(MINE)


def rows(folder):
    with Path(folder, "runs.csv").open() as file:
        return [{**row, "seconds": None} for row in csv.DictReader(file)]


def hanging_process():
    deadline = time.monotonic() + 120
    while not (signs := list(Path().glob("waiting-*"))):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return int(signs[0].name.removeprefix("waiting-"))


@pytest.fixture(scope="module")
def references():
    return []


@pytest.fixture
def reference(command, references, no_figures):
    if not references:
        assert command(*RACE, "--workers", 1, "--output", "reference").status == 0
        references += rows("reference")
    return references


@pytest.mark.skipif(os.name != "posix", reason="it signals a process group")
@pytest.mark.parametrize(("number", "workers"), [("SIGKILL", 2), ("SIGINT", 2), ("SIGINT", 1)])
def test_a_stopped_command_resumes_to_the_same_table(command, reference, number, workers):
    arguments = [*map(str, RACE), "--workers", str(workers), "--output", "out"]
    Path("hold").touch()
    with subprocess.Popen(
        [sys.executable, "-m", "anneal", *arguments], stderr=subprocess.PIPE, start_new_session=True
    ) as process:
        try:
            hanging_process()
            assert "another process" in command(*arguments).err
        finally:
            # A terminal sends Ctrl-C to the workers too. A kill leaves them orphans.
            send = os.killpg if number == "SIGINT" else os.kill
            send(process.pid, getattr(signal, number))
        message = process.communicate(timeout=120)[1].decode()  # It ends when every worker has.
    if number == "SIGINT":
        assert process.returncode == 130 and "resumes" in message and "Traceback" not in message
    saved = {file: file.stat().st_mtime_ns for file in Path("out/results").glob("[0-9a-f]*")}
    assert 2 <= len(saved) < 12
    Path("hold").unlink()
    assert command(*RACE, "--workers", 1, "--output", "out").status == 0
    assert rows("out") == reference
    assert all(file.stat().st_mtime_ns == written for file, written in saved.items())


def kill_a_worker():
    try:
        os.kill(hanging_process(), signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
    finally:
        Path("hold").unlink()


def test_dask_gives_the_same_table_though_a_worker_is_killed(command, reference):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        assert command(*RACE, "--runs", 2, "--workers", 1, "--output", "out").status == 0
        Path("hold").touch()
        with ThreadPoolExecutor(1) as aside:
            killed = aside.submit(kill_a_worker)
            ran = command(*RACE, "--scheduler", cluster.scheduler_address, "--output", "out")
        assert (ran.status, killed.exception()) == (0, None)
    assert rows("out") == reference


def test_the_standard_executor_carries_the_users_classes(reference):
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        options = {"runs": 6, "steps": 500, "seed": 4, "executor": executor}
        comparison = anneal.compare(load_problem("mine.py:Ridges"), "lam", **options)
    assert [r.objective for r in comparison.runs] == [int(r["objective"]) for r in reference[:6]]


def test_files_best_known_values_and_failures(command):
    Path("ring.txt").write_text("4 4\n1 2 1\n2 3 1\n3 4 1\n4 1 2\n")
    Path("known.csv").write_text("Instance;Best known\nother;7\nring;5\n")
    schedules = "geometric(start=2, end=0.1), mine.py:broken"
    options = [
        "--problem",
        "maxcut",
        "--sweeps",
        50,
        "--runs",
        2,
        "--workers",
        1,
        "--output",
        "out",
    ]
    ran = command(
        "bench", "ring.txt", "--schedules", schedules, "--best-known", "known.csv", *options
    )
    assert ran.status == 0 and "2 of 4 runs failed" in ran.err
    assert (
        "cut weight, higher is better, best known 5" in ran.out and "100% (16% to 100%)" in ran.out
    )
    good, _, bad, _ = rows("out")
    assert (good["problem"], good["objective"], good["steps"]) == ("ring.txt", "5", "200")
    assert (bad["objective"], bad["error"]) == ("", "ZeroDivisionError: division by zero")


def test_exact(command):
    ran = command("bench", "mine.py:Tiny", "--schedules", "constant(0)", "--steps", 2, "--exact")
    assert ran.out.split()[-2:] == [f"{1 - 0.75**2:.6f}"] * 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--schedules", "lam,fast"], "unknown schedule 'fast'"),
        (["--schedules", "lam(1"], "lam(1"),
        (["missing.tsp"], "missing.tsp"),
        (["--output", "mine.py/out"], "can't write"),
        (["--output", "mine.py"], "this is a file"),
        (["--steps", "10,000"], "10,000"),
        (["--steps", "nan"], "nan"),
        (["--time", 1], "one of --steps"),
        (["--best-known", "1,2"], "2 values for 1"),
        (["--best-known", "mine.py"], "mine.py"),
        (["--scheduler", "nonsense://127.0.0.1"], "Dask"),
    ],
)
def test_bad_input_is_refused_before_any_run(command, arguments, cause):
    ran = command(*RACE, "--output", "out", *arguments)
    assert ran.status == 2 and cause in ran.err and not Path("out").exists()
