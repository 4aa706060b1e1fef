import itertools
import math
import random
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import anneal
from anneal.native import stopwatch
from tests.toys import Bits, Parabola, Rugged, course

METHODS = ["annealing", "population", "tempering"]


@pytest.mark.parametrize("method", METHODS)
def test_each_method_finds_the_enumerated_optimum(method):
    problem = Rugged(10)
    optimum = min(problem.energy(list(s)) for s in itertools.product((-1, 1), repeat=10))
    assert anneal.solve(problem, method=method, steps=20_000, seed=0).best_energy == optimum


def test_seeds():
    first = anneal.solve(Rugged(), steps=500)
    assert course(anneal.solve(Rugged(), steps=500, seed=first.seed)) == course(first)
    zero, again = (anneal.solve(Rugged(), steps=200, replicas=4, seed=0) for _ in range(2))
    assert zero.seed == 0 and course(zero) == course(again)
    assert len({tuple(state) for state in zero.final_states}) == 4


def test_global_random_state_is_left_alone():
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    anneal.solve(Bits(), steps=500)
    assert before == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002


@pytest.mark.parametrize("method", METHODS)
def test_temperatures_follow_the_scale_and_ignore_a_constant(method):
    weights = np.arange(-20, 20) * 3
    one, scaled, shifted = (
        anneal.solve(problem, method=method, steps=4000, seed=1)
        for problem in (Bits(weights), Bits(1024 * weights), Bits(weights, constant=10**9))
    )
    assert (scaled.trace.temperature == 1024 * one.trace.temperature).all()
    assert (shifted.trace.temperature == one.trace.temperature).all()
    assert (one.final_state == scaled.final_state).all()
    assert (one.final_state == shifted.final_state).all()


def test_the_cold_end_follows_the_size():
    result = anneal.solve(Bits([1] * 1000), steps=60_000, seed=0)
    assert result.final_state.sum() == 0


def test_a_flat_energy():
    result = anneal.solve(Bits([0] * 5, constant=7), steps=1000)
    assert result.best_energy == 7 and "never changed" in str(result)
    assert np.isfinite(result.trace.temperature).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_huge_penalty_does_not_swamp_the_objective(seed):
    values, weights = np.random.default_rng(seed).integers(5, 60, (2, 20)).tolist()
    capacity = sum(weights) // 2
    most = [0] * (capacity + 1)
    for value, weight in zip(values, weights, strict=True):
        most = [max(m, value + most[c - weight] if c >= weight else 0) for c, m in enumerate(most)]

    class Knapsack(anneal.Problem):
        def initial_state(self, rng):
            return [0] * 20

        def neighbour(self, taken, rng):
            i = rng.integers(20)
            return [*taken[:i], 1 - taken[i], *taken[i + 1 :]]

        def energy(self, taken):
            over = max(0, sum(itertools.compress(weights, taken)) - capacity)
            return 10**6 * max(values) * over - sum(itertools.compress(values, taken))

    assert anneal.solve(Knapsack(), seed=seed, target=-most[-1]).best_energy == -most[-1]


@pytest.mark.parametrize("seed", range(3))
def test_an_energy_without_bounds_still_cools(seed):
    class Decay(anneal.Problem):
        def initial_state(self, rng):
            return 1.0, 1.0

        def neighbour(self, fit, rng):
            return fit[0] + rng.normal(0, 0.3), fit[1] + rng.normal(0, 0.3)

        def energy(self, fit):
            size, rate = fit
            curve = (size * math.exp(min(-rate * t, 300)) for t in range(10))
            return sum((y - 3 * math.exp(-0.5 * t)) ** 2 for t, y in enumerate(curve))

    result = anneal.solve(Decay(), steps=20_000, seed=seed)
    assert result.final_state == pytest.approx((3, 0.5), abs=0.15)


class Slow(Parabola):
    """Each energy takes 20 ms on a clock of its own."""

    def __init__(self, monkeypatch):
        super().__init__()
        self.now = 0.0
        monkeypatch.setattr(stopwatch, "time", self)

    def perf_counter(self):
        return self.now

    def energy(self, x):
        self.now += 0.02
        return x * x


@pytest.mark.parametrize("steps", [None, 10**9])
def test_a_slow_energy_ends_on_time_and_cold(steps, monkeypatch):
    problem, stages = Slow(monkeypatch), []

    def watched(stage):
        stages.append(stage)
        return anneal.schedules.Geometric()(stage)

    result = anneal.solve(problem, watched, time_limit=1, steps=steps, seed=0)
    assert 0.95 < problem.now < 1.1 and result.stop_reason == "time_limit"
    assert result.trace.temperature[-1] == stages[-1].end < stages[-1].start


def test_steps_count_every_proposal_and_calibration_takes_a_tenth():
    proposals = []

    class Counted(Parabola):
        def neighbour(self, x, rng):
            proposals.append(x)
            return super().neighbour(x, rng)

    at_first_stage = []
    result = anneal.solve(
        Counted(), lambda _: at_first_stage.append(len(proposals)) or 1, steps=500
    )
    assert result.steps == len(proposals) == 500 and at_first_stage[0] == 50


@pytest.mark.parametrize("steps", [1, 2, 3, 9, 11])
@pytest.mark.parametrize("method", METHODS)
def test_tiny_budgets(steps, method):
    assert anneal.solve(Bits(), steps=steps, method=method).steps <= steps


@pytest.mark.parametrize("budget", [{"steps": 0}, {"time_limit": 0}])
def test_an_empty_budget_gives_the_start(budget):
    result = anneal.solve(Parabola(), **budget)
    assert (result.best_state, result.best_energy, result.steps) == (10, 100, 0)
    assert result.stop_reason in budget and "best energy" in str(result)


@pytest.mark.parametrize("start", [10, 0])
def test_a_target_stops_the_run(start):
    result = anneal.solve(Parabola(start), target=0, steps=10**9, seed=0)
    assert (result.best_energy, result.stop_reason) == (0, "target")
    assert result.steps < 10_000 if start else result.steps == 0


def test_a_callback_sees_progress_and_stops_the_run():
    seen = []

    def watch(now):
        seen.append(now.fraction)
        assert Rugged().energy(now.best_state) == now.best_energy
        return now.fraction > 0.5

    result = anneal.solve(Rugged(), steps=5000, callback=watch)
    assert result.stop_reason == "callback" and seen == sorted(seen) and result.steps < 2700


class Interrupted(Bits):
    def __init__(self, action):
        super().__init__(range(-30, 30))
        self.action, self.calls = action, itertools.count()

    def propose(self, bits, rng):
        if next(self.calls) == 3000:
            self.action()
        return super().propose(bits, rng)


def throw(error):
    raise error


@pytest.fixture
def default_handler():
    yield
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.mark.parametrize(
    "action", [lambda: signal.raise_signal(signal.SIGINT), lambda: throw(KeyboardInterrupt)]
)
def test_ctrl_c_returns_the_best_so_far(action, default_handler):
    problem = Interrupted(action)
    result = anneal.solve(problem, steps=10**9, seed=0)
    assert result.stop_reason == "interrupted"
    assert result.best_energy == problem.energy(result.best_state) < -400
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_the_programs_own_handler_stays(default_handler):
    caught = []

    def mine(*_):
        caught.append(1)

    signal.signal(signal.SIGINT, mine)
    result = anneal.solve(Interrupted(lambda: signal.raise_signal(signal.SIGINT)), steps=4000)
    assert caught and result.stop_reason == "steps"
    with pytest.raises(ZeroDivisionError):
        anneal.solve(Interrupted(lambda: throw(ZeroDivisionError)), steps=4000)
    assert signal.getsignal(signal.SIGINT) is mine


def test_it_works_in_any_thread_and_prints_nothing(capsys):
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(anneal.solve, Bits(), steps=2000).result().best_energy == 0
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        ("geometric", []),
        ("geometric(1e-4, 1e-5)", ["started frozen"]),
        ("constant(50)", ["ended hot"]),
    ],
)
def test_unsuitable_temperatures_are_said(schedule, words):
    result = anneal.solve(Rugged(), schedule, steps=10_000, seed=0)
    assert [word for word in ("started frozen", "ended hot") if word in str(result)] == words


def test_a_start_is_used_and_left_unchanged():
    start = np.ones(10, int)
    assert anneal.solve(Bits(), steps=0, initial_state=start.tolist()).best_energy == 10
    assert anneal.solve(Bits(), steps=1000, initial_state=start).best_energy == 0
    assert start.all()


def test_refining_begins_cooler():
    hot, cool = (anneal.solve(Rugged(), steps=999, seed=0, refine=r).trace for r in (False, True))
    assert cool.temperature[0] < hot.temperature[0] and cool.temperature[-1] == hot.temperature[-1]


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"steps": -1}, "steps"),
        ({"steps": 1.5}, "steps"),
        ({"time_limit": math.nan}, "time_limit"),
        ({"target": math.nan}, "target"),
        ({"seed": -1}, "seed"),
        ({"workers": 0}, "workers"),
        ({"replicas": 10**12}, "replicas"),
        ({"method": "quantum"}, "quantum"),
        ({"kernel": "lanes"}, "lanes"),
        ({"temperatures": (1, 2)}, "hot, cold"),
        ({"initial_state": [1, 0]}, "shape"),
        ({"initial_state": [0.5] * 10}, "can't hold"),
        ({"method": "tempering", "replicas": 1}, "two replicas"),
    ],
)
def test_bad_arguments_are_named(options, word):
    with pytest.raises(anneal.InputError, match=word):
        anneal.solve(Bits(), **options)


def test_other_slips_are_named():
    with pytest.raises(TypeError, match="num_sweeps"):
        anneal.solve(Bits(), num_sweeps=10)
    with pytest.raises(anneal.InputError, match="instance"):
        anneal.solve(Bits)


def test_a_name_stays_text_in_a_notebook():
    result = anneal.solve(type("<b>", (Bits,), {})(), steps=10)
    assert "<b>" not in result._repr_html_() and "&lt;b&gt;" in result._repr_html_()
