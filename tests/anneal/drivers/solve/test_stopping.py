"""A run stops early only for a true reason, and keeps its answer however it ends."""

import dataclasses
import itertools
import multiprocessing
import os
import pickle
import signal
import sys
from decimal import Decimal

import numpy as np
import pytest

import anneal
from anneal.search import slices
from tests.toys import Bits, Parabola, Rugged, course


@pytest.mark.parametrize("method", ["annealing", "population", "tempering"])
@pytest.mark.parametrize("schedule", [None, "geometric(30, 0.1)"])
@pytest.mark.parametrize("bound", [1000.5, -5.5, -30.5])
def test_a_disproved_bound_leaves_the_run_as_it_is_with_none(bound, schedule, method, monkeypatch):
    options = {"schedule": schedule, "steps": 3000, "replicas": 3, "seed": 0, "method": method}
    unbounded, problem = anneal.solve(Rugged(), **options), Rugged()
    problem.lower_bound = bound
    for seconds in (1e-5, 1):
        monkeypatch.setattr(slices, "SLICE_SECONDS", seconds)
        result = anneal.solve(problem, **options)
        assert course(result) == course(unbounded) and result.stop_reason == "steps"
        assert "bound is wrong" in result.notes[0]


def test_a_series_gives_up_a_disproved_bound_too():
    class Restarts(Bits):
        is_series, lower_bound = True, 50

        def solve_series(self, series):
            series.offer(np.ones(10, int))
            while not series.is_over:
                series.offer(series.solve(Bits(), steps=500).best_state)

    result = anneal.solve(Restarts(), steps=1000, seed=0)
    assert (result.best_energy, result.stop_reason) == (0, "steps")


class Line(anneal.Problem):
    def __init__(self, constant, top, unit=1):
        self.constant, self.top, self.unit = constant, top, unit

    def initial_state(self, rng):
        return self.top

    def neighbour(self, x, rng):
        y = x + rng.choice((-1, 1))
        return y if 0 <= y <= self.top else None

    def energy(self, x):
        return self.constant + self.unit * x


@pytest.mark.parametrize(("constant", "unit"), [(10**15, 1), (-(10**15), 1), (1e12, 0.01)])
@pytest.mark.parametrize("reason", ["lower_bound", "target"])
def test_a_large_constant_does_not_make_a_near_miss_a_hit(constant, unit, reason):
    problem, target = Line(constant, 60, unit), constant if reason == "target" else None
    problem.lower_bound = None if target else constant
    result = anneal.solve(problem, steps=20_000, seed=0, target=target)
    assert (result.best_state, result.stop_reason) == (0, reason)


def test_a_sum_that_misses_the_target_by_rounding_meets_it():
    assert anneal.solve(Line(0.1 + 0.2, 3), target=0.3, seed=0).stop_reason == "target"


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("schedule", [None, "geometric(3, 0.1)"])
def test_a_running_energy_that_rounds_to_the_bound_is_recounted(seed, schedule):
    problem = Bits([1e17] + [1.0] * 7)
    problem.lower_bound = 0
    result = anneal.solve(problem, schedule, steps=5000, seed=seed, initial_state=[1] * 8)
    assert (result.best_energy, result.stop_reason) == (0, "lower_bound")


def test_rounding_cannot_lose_the_start():
    start = [0] + [1] + [0] * 38
    for seed in range(5):
        options = {"steps": 300, "seed": seed, "initial_state": start}
        result = anneal.solve(Bits([1e17] + [1.0] * 39), "constant(1e17)", **options)
        assert result.best_energy <= 1


@pytest.mark.parametrize("bound", [None, 2**53])
def test_integers_that_floats_cannot_tell_apart_are_an_error(bound):
    problem = Line(2**53, 1)
    problem.lower_bound = bound
    with pytest.raises(anneal.ProblemError, match="precision.*9007199254740993") as caught:
        anneal.solve(problem, steps=200, seed=0)
    assert caught.value.result.best_energy in (2**53, 2**53 + 1)


def test_large_integers_whose_differences_show_are_solved():
    result = anneal.solve(Line(10**30, 5, 10**28), steps=2000, seed=0)
    assert result.best_energy == 10**30 and "precision" in result.notes[0]


def test_refining_is_not_told_that_it_began_frozen():
    start = anneal.solve(Rugged(), steps=5000, seed=0).best_state
    options = {"steps": 5000, "seed": 0, "initial_state": start, "temperatures": (0.05, 0.01)}
    assert "frozen" in str(anneal.solve(Rugged(), **options))
    assert anneal.solve(Rugged(), refine=True, **options).notes == []


def test_a_callback_gets_the_public_progress():
    seen = []
    anneal.solve(Bits(), steps=100, callback=seen.append)
    assert type(seen[0]) is anneal.Progress


def failing(base, method, calls, action):
    """Return a class whose method takes an action from some call on, and the energies it saw."""
    count, energies, inherited = itertools.count(1), [], getattr(base, method)

    def fail(*arguments):
        if next(count) >= calls:
            action()
        value = inherited(*arguments)
        energies.append(value)
        return value

    return type("Failing", (base,), {method: fail}), energies


def throw():
    raise OSError("the simulator is down")


@pytest.mark.parametrize("calls", [40, 700, 2900])
def test_a_late_exception_carries_the_lowest_state_that_was_seen(calls):
    cls, energies = failing(Rugged, "energy", calls, throw)
    with pytest.raises(OSError, match="simulator") as caught:
        anneal.solve(cls(200), steps=3000, seed=0)
    result = caught.value.result
    assert result.best_energy == min(energies) == Rugged(200).energy(result.best_state)
    assert result.stop_reason == "error" and "`result`" in caught.value.__notes__[0]


@pytest.mark.parametrize("method", ["propose", "delta", "apply"])
def test_a_state_that_is_changed_in_place_survives_too(method):
    cls, _ = failing(Bits, method, 300, throw)
    with pytest.raises(OSError) as caught:
        anneal.solve(cls([1] * 5000), "constant(0)", steps=3000, seed=0, initial_state=[1] * 5000)
    result = caught.value.result
    assert result.best_energy == result.best_state.sum() <= (4990 if method == "apply" else 4730)


def test_a_checkpoint_is_saved_at_an_exception_and_resumes_exactly_once_it_is_mended(tmp_path):
    options = {"steps": 3000, "seed": 0, "checkpoint": tmp_path / "run"}
    with pytest.raises(OSError):
        anneal.solve(failing(Rugged, "energy", 2900, throw)[0](), **options)
    mended, seen = type("Failing", (Rugged,), {})(), []
    with pytest.warns(anneal.AnnealWarning, match="edited after the run raised"):
        result = anneal.solve(mended, callback=lambda now: seen.append(now.steps), **options)
    assert seen[0] > 300 and course(result) == course(anneal.solve(Rugged(), steps=3000, seed=0))


def test_an_exception_keeps_an_attribute_of_its_own():
    @dataclasses.dataclass
    class Failed(Exception):
        result: str

    def fail(now):
        raise Failed("theirs")

    with pytest.raises(Failed) as caught:
        anneal.solve(Parabola(), steps=2000, seed=0, callback=fail)
    assert caught.value.result == "theirs" and caught.value.anneal_result.best_energy < 100


def test_a_series_is_offered_the_best_of_a_part_that_raised():
    cls, energies = failing(Rugged, "energy", 500, throw)

    class Whole(Rugged):
        is_series = True

        def solve_series(self, series):
            while not series.is_over:
                series.offer(series.solve(cls()).best_state)

    with pytest.raises(OSError) as caught:
        anneal.solve(Whole(), steps=3000, seed=0)
    assert caught.value.result.best_energy == min(energies)


def test_draws_and_finished_runs_survive_an_exception():
    calls = itertools.count()
    with pytest.raises(ZeroDivisionError) as caught:
        anneal.sample(Bits(), 1.0, chains=1, observables={"x": lambda _: 1 / (50 - next(calls))})
    assert caught.value.result.energies.shape == (1, 50)
    with pytest.raises(ZeroDivisionError) as caught:
        anneal.compare(Bits(), "linear", steps=50, workers=1, callback=lambda n, _: 1 / (3 - n))
    assert len(caught.value.result.runs) == 3


@pytest.mark.skipif(os.name != "posix", reason="it needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_the_system_may_stop_a_run_that_has_no_checkpoint(name, monkeypatch):
    monkeypatch.setattr(multiprocessing, "parent_process", lambda: None)
    number = signal.Signals[name]

    def stop():
        assert signal.getsignal(number) != signal.SIG_DFL
        signal.raise_signal(number)

    before = signal.signal(number, signal.SIG_DFL)
    try:
        with pytest.raises(anneal.Terminated) as solving:
            anneal.solve(failing(Bits, "propose", 3000, stop)[0](), steps=10**9, seed=0)
        with pytest.raises(anneal.Terminated) as sampling:
            anneal.sample(failing(Bits, "propose", 9000, stop)[0](), 1.0, burn_in=10, thin=10)
        assert signal.getsignal(number) == signal.SIG_DFL
    finally:
        signal.signal(number, before)
    assert solving.value.code == sampling.value.code == 128 + number
    assert (solving.value.result.best_energy, solving.value.result.stop_reason) == (
        0,
        "interrupted",
    )
    assert sampling.value.result.energies.shape[1] > 100


def test_a_second_run_on_one_checkpoint_is_refused(tmp_path):
    options = {"steps": 500, "seed": 0, "checkpoint": tmp_path / "run"}

    def second(now):
        with pytest.raises(anneal.InputError, match="another process"):
            anneal.solve(Bits(), **options)
        return True

    assert anneal.solve(Bits(), callback=second, **options).stop_reason == "callback"
    assert anneal.solve(Bits(), **options).stop_reason == "steps"
    assert [file.name for file in tmp_path.iterdir()] == ["run"]


@pytest.mark.parametrize("start", [0, 5])
def test_a_wrong_bound_that_is_met_exactly_is_not_called_optimal(start):
    problem = Bits(constant=-5)
    problem.lower_bound = 0
    result = anneal.solve(
        problem, steps=2000, seed=0, initial_state=[1] * (10 - start) + [0] * start
    )
    assert (result.best_energy, result.stop_reason) == (-5, "steps")


def test_terms_that_cancel_to_just_below_a_bound_of_zero_meet_it():
    problem = Line(0.3 - (0.1 + 0.2), 5)
    problem.lower_bound = 0
    result = anneal.solve(problem, seed=0)
    assert result.best_energy < 0 and (result.stop_reason, result.notes) == ("lower_bound", [])


def test_an_exception_still_travels_if_its_result_cannot():
    for cls, has_result in ((Bits, True), (type("Local", (Bits,), {}), False)):
        with pytest.raises(OSError) as caught:
            anneal.solve(cls(), steps=100, callback=lambda _: throw())
        sent = pickle.loads(pickle.dumps(caught.value))
        assert "simulator" in str(sent) and hasattr(sent, "result") == has_result


def test_a_save_after_an_exception_holds_no_view_of_a_live_state(tmp_path):
    class Viewed(Bits):
        def state_to_data(self, bits):
            return bits

        def state_from_data(self, data):
            return data

    cls, options = failing(Viewed, "delta", 1512, throw)[0], {"steps": 3000, "seed": 0, "stages": 5}
    with pytest.raises(OSError):
        anneal.solve(cls(range(-99, 99)), checkpoint=tmp_path / "run", **options)
    mended = type("Failing", (Viewed,), {})(range(-99, 99))
    with pytest.warns(anneal.AnnealWarning):
        resumed = anneal.solve(mended, checkpoint=tmp_path / "run", **options)
    assert course(resumed) == course(anneal.solve(mended, **options))


def test_a_problem_that_exits_keeps_its_answer_too():
    cls, energies = failing(Rugged, "energy", 900, lambda: sys.exit("enough"))
    with pytest.raises(SystemExit, match="enough") as caught:
        anneal.solve(cls(), steps=3000, seed=0)
    assert caught.value.result.best_energy == min(energies)


@pytest.mark.parametrize(
    ("constant", "word"), [(10**400, "too large"), (Decimal(10**20), "precision")]
)
def test_other_energies_beyond_a_float_are_explained(constant, word):
    with pytest.raises(anneal.ProblemError, match=word):
        anneal.solve(Line(constant, 3), steps=200, seed=0)


def test_a_series_traces_an_offer_at_the_end_of_the_part_that_found_it():
    offered = {}

    class Steps(Bits):
        is_series = True

        def solve_series(self, series):
            for ones in (2, 1, 0):
                series.solve(Bits(), steps=100)
                series.offer((np.arange(10) < ones).astype(int))
                offered[100 * (3 - ones)] = series.best_energy

    trace = anneal.solve(Steps(), steps=300, seed=0).trace
    best_at = dict(zip(trace.steps.tolist(), trace.best.tolist(), strict=True))
    assert len(set(offered.values())) == 3 and offered.items() <= best_at.items()
