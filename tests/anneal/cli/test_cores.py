import threading
from pathlib import Path

import pytest

import anneal
from anneal.cli.cores import default_workers
from tests.toys import Parabola

CITIES = Path(__file__).parents[3] / "examples" / "data" / "cities.tsp"


@pytest.fixture(autouse=True)
def six_cores(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 6)


@pytest.mark.parametrize(
    ("options", "workers"),
    [
        (["--time", 0], 6),
        (["--time", 60, "--steps", 0], 6),
        (["--time", 0, "--workers", 1], 1),
        (["--steps", 0], 1),
    ],
)
def test_a_time_limit_takes_every_core_unless_told(command, monkeypatch, options, workers):
    given, solve = {}, anneal.solve
    monkeypatch.setattr(anneal, "solve", lambda p, **rest: given.update(rest) or solve(p, **rest))
    assert command("solve", CITIES, *options).status == 0
    assert given["workers"] == workers


def test_plain_python_gets_processes_only_for_a_long_run():
    assert default_workers(Parabola(), None, 60, None) == 6
    assert default_workers(Parabola(), None, 1, None) == 1
    assert default_workers(Parabola(), None, 60, 1000) == 1


class FailsToLoad:
    def __reduce__(self):
        return int, ("no number",)


@pytest.mark.parametrize("held", [threading.Lock(), FailsToLoad()])
def test_a_problem_that_cannot_travel_gets_one_worker(held):
    problem = Parabola()
    problem.held = held
    assert default_workers(problem, None, 60, None) == 1


def test_a_state_that_cannot_travel_gets_one_worker():
    class Locked(Parabola):
        def initial_state(self, rng):
            return [threading.Lock()]

    assert default_workers(Locked(), None, 60, None) == 1


@pytest.mark.parametrize("cores", [1, 8])
def test_a_checkpoint_resumes_on_other_cores(command, monkeypatch, cores):
    def stop(now):
        return now.steps > 0

    options = {"time_limit": 0.2, "checkpoint": "run", "kernel": "metropolis"}
    first = anneal.solve(anneal.read(CITIES).problem, workers=3, callback=stop, **options)
    assert (first.stop_reason, first.replicas) == ("callback", 3)
    monkeypatch.setattr("loky.cpu_count", lambda: cores)
    ran = command("solve", CITIES, "--time", 0.2, "--checkpoint", "run", "--kernel", "metropolis")
    assert ran.status == 0
    assert "3 replicas" in ran.out and "used its time" in ran.out
    assert "another version" not in ran.out + ran.err
