import itertools
import math
import shutil
from pathlib import Path
from typing import NamedTuple
from unittest.mock import Mock

import numpy as np
import pytest

import anneal
from anneal.files import archive
from problems import TSP, Coloring, Ising
from tests.toys import Bits, Parabola, Rugged, course

STORED = Path(__file__).parents[3] / "stored"


def stop_after(calls):
    count = itertools.count(1)
    return lambda _: next(count) >= calls


def ring(n):
    return [(i, (i + step) % n) for i in range(n) for step in (1, 3, 4)]


def glass():
    return Ising(np.triu(np.sin(np.arange(900.0) ** 2).reshape(30, 30), 1))


def tour():
    return TSP(np.sin(np.arange(120.0) ** 2).reshape(60, 2))


BUILT_IN = {
    "tsp": tour,
    "coloring": lambda: Coloring.from_edges(ring(31), 3),
    "fewest colours": lambda: Coloring.from_edges(ring(31)),
    "ising": glass,
}


class Tuned(Parabola):
    width = 1.0

    def neighbour(self, x, rng):
        return x + self.width * rng.normal()

    def tune(self, temperature, acceptance):
        self.width *= math.exp(acceptance - 0.4)


class Remembering:
    temperature = 50.0

    def __call__(self, stage):
        self.temperature *= 0.9 + (stage.acceptance or 0) / 10
        return self.temperature


def test_a_stop_within_a_stage_keeps_tuning_and_a_schedules_memory(tmp_path, monkeypatch):
    whole = anneal.solve(Tuned(), Remembering(), steps=2000, seed=2)
    monkeypatch.setattr("anneal.search.slices.SLICE_SECONDS", 1e-9)
    monkeypatch.setattr("anneal.drivers.solve.supervisor._CALLBACK_SECONDS", 0)
    options = {"steps": 2000, "checkpoint": tmp_path / "run"}
    part = anneal.solve(Tuned(), Remembering(), seed=2, callback=stop_after(333), **options)
    assert part.steps > part.trace.steps[-1]
    assert course(anneal.solve(Tuned(), Remembering(), **options)) == course(whole)


def test_a_crash_loses_only_the_work_since_the_last_save(tmp_path):
    def crash(now):
        if now.fraction > 0.5:
            raise RuntimeError

    options = {"steps": 3000, "seed": 0, "checkpoint": tmp_path / "run", "checkpoint_interval": 0}
    with pytest.raises(RuntimeError):
        anneal.solve(Rugged(), callback=crash, **options)
    seen = []
    resumed = anneal.solve(Rugged(), callback=lambda now: seen.append(now.fraction), **options)
    assert seen[0] > 0.45 and course(resumed) == course(anneal.solve(Rugged(), steps=3000, seed=0))


class Pair(NamedTuple):
    name: str
    parts: dict


class Mixed(anneal.Problem):
    def initial_state(self, rng):
        return Pair("é", {(1, 2): [np.int8(3), None, {4}], "x": np.zeros(2)})

    def neighbour(self, state, rng):
        return Pair(state.name, state.parts | {"x": state.parts["x"] + rng.normal(size=2)})

    def energy(self, state):
        return ((state.parts["x"] - 1) ** 2).sum()


class Box:
    def __init__(self, x):
        self.x = x


class Boxed(anneal.Problem):
    def initial_state(self, rng):
        return Box(5)

    def neighbour(self, box, rng):
        return Box(box.x + rng.normal())

    def energy(self, box):
        return box.x**2


class Converted(Boxed):
    def state_to_data(self, box):
        return box.x

    def state_from_data(self, x):
        return Box(x)


@pytest.mark.parametrize("problem", [Mixed(), Converted()])
def test_other_states(problem, tmp_path):
    options = {"steps": 600, "seed": 0, "checkpoint": tmp_path / "run"}
    anneal.solve(problem, callback=stop_after(4), **options)
    assert course(anneal.solve(problem, **options)) == course(
        anneal.solve(problem, steps=600, seed=0)
    )


def test_a_state_that_needs_conversion_is_refused_before_the_run(tmp_path):
    with pytest.raises(anneal.InputError, match="Box.*state_to_data"):
        anneal.solve(Boxed(), steps=10**12, checkpoint=tmp_path / "run")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "word"),
    [
        ({"problem": Bits([1] * 9 + [2])}, "problem"),
        ({"problem": Bits(constant=1)}, "problem"),
        ({"steps": 999}, "steps"),
        ({"seed": 1}, "seed"),
        ({"schedule": "linear"}, "schedule"),
        ({"initial_state": [1] * 10}, "initial_state"),
    ],
)
def test_another_run_is_refused_and_the_file_is_unchanged(change, word, tmp_path):
    file = tmp_path / "run"
    options = {"problem": Bits(), "steps": 1000, "seed": 0, "checkpoint": file}
    anneal.solve(callback=stop_after(2), **options)
    before = file.read_bytes()
    with pytest.raises(anneal.InputError, match=f"another (number of )?{word};"):
        anneal.solve(**options | change)
    assert file.read_bytes() == before


def test_a_problem_with_a_fixed_start_is_known_by_its_data_and_its_behaviour(tmp_path):
    class Shifted(Parabola):
        def __init__(self, far):
            super().__init__(0)
            self.far, self.calls = far, 0

        def energy(self, x):
            self.calls += 1
            return slope * x + self.far[0] * (x == 10)

    options, slope, problem = {"steps": 500, "checkpoint": tmp_path / "run"}, 1, Shifted([1])
    for _ in range(2):
        anneal.solve(problem, **options)
    for slope, other in [(1, Shifted([-99])), (2, problem)]:  # noqa: B007
        with pytest.raises(anneal.InputError, match="another problem"):
            anneal.solve(other, **options)


def test_damage_is_refused_or_harmless(tmp_path):
    file = tmp_path / "run"
    options = {"steps": 300, "seed": 0, "checkpoint": file}
    expected = course(anneal.solve(Bits(), steps=300, seed=0))
    anneal.solve(Bits(), callback=stop_after(2), **options)
    whole, rng = file.read_bytes(), np.random.default_rng(0)
    flipped = [
        whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :] for i in rng.choice(len(whole), 40)
    ]
    for damaged in [b"", b"my notes", whole[: len(whole) // 2], *flipped]:
        file.write_bytes(damaged)
        try:
            assert course(anneal.solve(Bits(), **options)) == expected and damaged in flipped
        except anneal.InputError as error:
            assert str(file) in str(error) and file.read_bytes() == damaged


def test_a_later_format_is_refused_by_name(tmp_path):
    archive.write(tmp_path / "run", "checkpoint", 99, {})
    with pytest.raises(anneal.InputError, match="format 99"):
        anneal.solve(Bits(), checkpoint=tmp_path / "run")


def stored_runs():
    """The calls behind the files in tests/stored, each of which was stopped at its third stage."""
    yield "own", Rugged(6), {"method": "tempering", "replicas": 2}
    for name, make in BUILT_IN.items():
        yield name.replace(" ", "-"), make(), {}


@pytest.mark.filterwarnings("ignore::anneal.AnnealWarning")
@pytest.mark.parametrize(("name", "problem", "options"), list(stored_runs()))
def test_checkpoints_of_format_1_still_resume(name, problem, options, tmp_path):
    file = shutil.copy(STORED / f"checkpoint-1-{name}.npz", tmp_path)
    seen = []
    result = anneal.solve(problem, steps=6000, checkpoint=file, callback=seen.append, **options)
    assert (result.seed, result.stop_reason) == (7, "steps")
    assert len(seen) < len(result.trace)
    assert result.best_energy == problem.energy(result.best_state) <= result.trace.best[0]


def test_a_schedule_that_gives_other_temperatures_is_refused(tmp_path):
    options = {"steps": 500, "checkpoint": tmp_path / "run"}
    anneal.solve(Bits(), lambda stage: 1.0, callback=stop_after(2), **options)
    with pytest.raises(anneal.InputError, match="schedule gave 1, and now gives 99"):
        anneal.solve(Bits(), lambda stage: 99.0, **options)


class Restarts(Converted):
    is_series = True

    def solve_series(self, series):
        while not series.is_over:
            series.offer(series.solve(Converted(), steps=200).best_state)


def test_a_series_converts_its_states_and_keeps_its_save_when_torn(tmp_path, monkeypatch):
    file, whole = tmp_path / "run", anneal.solve(Restarts(), steps=600, seed=0)
    anneal.solve(Restarts(), steps=600, seed=0, checkpoint=file, callback=stop_after(14))
    before = file.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr("anneal.search.slices.Slicer.run", Mock(side_effect=KeyboardInterrupt))
        assert anneal.solve(Restarts(), steps=600, checkpoint=file).stop_reason == "interrupted"
    assert file.read_bytes() == before
    assert course(anneal.solve(Restarts(), steps=600, checkpoint=file)) == course(whole)


def test_a_full_disk_does_not_cost_the_result(tmp_path, monkeypatch):
    monkeypatch.setattr(np, "savez", Mock(side_effect=OSError(28, "No space left on device")))
    with pytest.warns(anneal.AnnealWarning, match="No space"):
        assert anneal.solve(Bits(), steps=2000, checkpoint=tmp_path / "run").best_energy == 0
    assert not list(tmp_path.iterdir())
