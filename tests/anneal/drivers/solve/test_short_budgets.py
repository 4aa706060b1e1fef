"""What a run spends besides its steps, in calls of a problem's methods and on a mock clock."""

import signal
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

import anneal
from anneal.incremental.runner import CompiledRunner, Runner
from anneal.kernels import metropolis
from anneal.kernels.compiled_walker import CompiledWalker
from anneal.native import stopwatch
from anneal.search import Restarts
from tests.anneal.kernels.test_shares import CompiledIdling
from tests.ruled import Nearest
from tests.toys import Bits, Rugged, course


class Slow(anneal.Problem):
    """Only the `slow` method takes time, a second a call. Its third call may bring a Ctrl-C."""

    def __init__(self, clock, slow, interrupts=False):
        self.clock, self.slow, self.interrupts, self.calls = clock, slow, interrupts, Counter()

    def spend(self, name):
        self.calls[name] += 1
        self.clock.now += 1.0 if name == self.slow else 1e-3
        if self.interrupts and name == self.slow and self.calls[name] == 3:
            signal.raise_signal(signal.SIGINT)

    def initial_state(self, rng):
        self.spend("start")
        return rng.integers(0, 2, 30)

    def propose(self, bits, rng):
        self.spend("propose")
        return rng.integers(30)

    def apply(self, bits, i):
        bits[i] = 1 - bits[i]


class Priced(Slow):
    def energy(self, bits):
        self.spend("energy")
        return int(bits.sum())

    def delta(self, bits, i):
        return 1 - 2 * int(bits[i])


class Ruled(Slow):
    @anneal.cost
    def ones(self, bits):
        self.spend("energy")
        return int(bits.sum())

    @anneal.constraint
    def few(self, bits):
        return bits.sum() - 29


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, perf_counter=lambda: clock.now)
    monkeypatch.setattr(stopwatch, "time", clock)
    return clock


@pytest.mark.parametrize("interrupts", [False, True])
@pytest.mark.parametrize("slow", ["start", "energy"])
@pytest.mark.parametrize("cls", [Priced, Ruled])
def test_set_up_ends_with_the_time_or_at_ctrl_c(cls, slow, interrupts, clock):
    problem = cls(clock, slow, interrupts)
    result = anneal.solve(problem, time_limit=500 if interrupts else 3, replicas=40, seed=0)
    assert result.stop_reason == ("interrupted" if interrupts else "time_limit")
    assert clock.now < 16 and result.replicas == len(result.final_states) == 40
    assert result.best_energy == result.best_state.sum() == result.final_state.sum()
    assert len({id(state) for state in result.final_states}) == 40


def test_no_given_start_is_passed_over_for_lack_of_time():
    starts = [[1] * 10, [1] * 10, [0] * 10]
    assert anneal.solve(Bits(), time_limit=0, initial_states=starts).best_energy == 0


@pytest.mark.parametrize("method", ["auto", "annealing"])
def test_a_start_is_drawn_for_each_replica_and_one_to_show_their_form(method, clock):
    problem = Priced(clock, None)
    anneal.solve(problem, steps=900, replicas=5, method=method, seed=0)
    assert problem.calls["start"] == 6


def test_slow_recounts_take_little_of_a_time_limit(clock):
    problem = Priced(clock, "energy")
    result = anneal.solve(problem, time_limit=30, method="annealing", seed=0)
    assert len(result.trace) > 100 and problem.calls["energy"] <= 12


@pytest.mark.parametrize(("seconds", "checks"), [(0, 7), (1, 2)])
def test_slow_comparisons_with_python_are_few(seconds, checks, clock, monkeypatch):
    confirmed, confirm = [], CompiledWalker.confirm

    def slowly(*given):
        confirmed.append(1)
        clock.now += seconds
        return confirm(*given)

    monkeypatch.setattr(metropolis, "time", clock)
    monkeypatch.setattr(CompiledWalker, "confirm", slowly)
    anneal.solve(CompiledIdling(), "geometric", steps=9000, seed=0)
    assert len(confirmed) == checks


def test_a_nested_auto_gives_way_to_a_schedule():
    result = anneal.solve(Rugged(), "constant(7)", method=Restarts("auto", 2), steps=1000, seed=0)
    assert (result.trace.temperature == 7).all()


class Narrowing(Nearest):
    def __init__(self):
        self.width, self.scales = 4.0, np.ones(2)

    def initial_state(self, rng):
        return np.full(2, 9.0)

    def neighbour(self, point, rng):
        return point + self.width * self.scales * (rng.random(2) - 0.5)

    def tune(self, temperature, acceptance):
        self.width *= 0.6 + acceptance
        self.scales[0] *= 0.99


@anneal.compiled
class CompiledNarrowing(Narrowing):
    pass


@pytest.mark.parametrize("cls", [Narrowing, CompiledNarrowing])
def test_tuned_numbers_need_no_new_replicas(cls, monkeypatch):
    rebuilt, rebuild = [], Runner.rebuilt
    monkeypatch.setattr(Runner, "rebuilt", lambda *given: rebuilt.append(1) or rebuild(*given))
    options = {"steps": 2000, "seed": 0, "stages": 20}
    quick = anneal.solve(cls(), **options)
    assert not rebuilt
    for runner in (Runner, CompiledRunner):
        monkeypatch.setattr(runner, "refresh", lambda _: False)
    assert course(anneal.solve(cls(), **options)) == course(quick) and rebuilt
