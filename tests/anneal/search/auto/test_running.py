"""How a run of `"auto"` spends its budget and ends."""

import dataclasses
import math

import numpy as np
import pytest

import anneal
from anneal.search import Restarts, Search, Strategy
from anneal.search.auto import Auto
from anneal.search.auto.plan import Leg, OpenPlan, Plan
from anneal.states import is_mostly_fractions
from tests.anneal.search.auto.toys import TOYS, AdaptiveBowl, Bowl, Glass, Kinds, Timed
from tests.toys import Parabola

pytestmark = pytest.mark.filterwarnings("ignore:no feasible state")


@pytest.mark.parametrize("name", TOYS)
@pytest.mark.parametrize("steps", [0, 1, 2, 3, 10, 49, 1001])
def test_it_makes_exactly_its_steps(name, steps):
    result = anneal.solve(TOYS[name](), steps=steps, seed=0)
    assert (result.steps, result.stop_reason) == (steps, "steps") and str(result)


@pytest.mark.parametrize("given", [{}, {"stages": 400}, {"method": Restarts("auto", 2)}])
@pytest.mark.parametrize("steps", [5, 30, 200, 4999])
def test_so_it_does_with_legs_of_many_replicas(steps, given, every_leg):
    class Counted(Glass):
        def propose(self, spins, rng):
            proposals.append(1)
            return super().propose(spins, rng)

    proposals = []
    result = anneal.solve(Counted(), **{"method": "auto", **given}, steps=steps, seed=0)
    assert steps - result.replicas < result.steps == len(proposals) <= steps
    assert (
        all(cooling.steps < 0.3 * steps for cooling in result.coolings)
        or steps < 1000
        or "method" in given
    )


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("steps", [None, 10**9])
@pytest.mark.parametrize(
    ("limit", "step"), [(0, 0.01), (1e-9, 1e-5), (0.002, 1e-5), (1, 0.02), (1, 3), (2, 1e-4)]
)
def test_it_ends_on_time(limit, step, steps, workers, monkeypatch):
    problem = Timed(monkeypatch, step)
    result = anneal.solve(problem, time_limit=limit, steps=steps, workers=workers, seed=0)
    assert 0.95 * limit <= problem.now <= 1.02 * limit + 4 * workers * step
    assert result.stop_reason == "time_limit"
    if limit > 10 * step:
        assert result.trace.temperature[-1] < 1e-3 * result.trace.temperature[0]


@pytest.mark.parametrize("workers", [1, 3])
def test_every_leg_ends_on_time(workers, every_leg, monkeypatch):
    problem = Timed(monkeypatch, 1e-3)
    result = anneal.solve(problem, time_limit=5, workers=workers, seed=0)
    assert 4.9 < problem.now < 5.1
    assert {cooling.method for cooling in result.coolings} == set(every_leg)


def test_a_run_that_is_held_up_may_miss_the_descent_of_a_ladder(monkeypatch):
    def next_leg(plan, progress, *_):
        return Leg("tempering" if 0 < progress < 0.4 else "annealing", min(0.25, 1 - progress))

    def hold_up(now):
        if 0.4 < now.fraction < 0.6:
            problem.now = 0.6

    monkeypatch.setattr(Plan, "next_leg", next_leg)
    problem = Timed(monkeypatch, 1e-3)
    result = anneal.solve(problem, time_limit=1, callback=hold_up, seed=0)
    assert [cooling.method for cooling in result.coolings[1:3]] == ["tempering", "annealing"]


@pytest.mark.parametrize("steps", [900, 40_000])
def test_replicas_that_were_asked_for_keep_their_count(steps):
    result = anneal.solve(Glass(8), replicas=3, steps=steps, seed=0)
    assert result.replicas == len(result.final_states) == 3 and steps - 3 < result.steps <= steps


@pytest.mark.parametrize("steps", [900, 40_000, None])
def test_and_never_take_each_others_states(steps, monkeypatch):
    class Islands(Parabola):
        """No move leads from one island to another, and the first lies lowest."""

        def neighbour(self, state, rng):
            return state[0], super().neighbour(state[1], rng) or 0

        def energy(self, state):
            return 1000 * state[0] + state[1] ** 2

    monkeypatch.setattr(Strategy, "default_steps", lambda *_: 4000)
    result = anneal.solve(Islands(), initial_states=[(2, 9), (0, 9), (1, 9)], steps=steps, seed=0)
    assert result.final_states == [(2, 0), (0, 0), (1, 0)]


def test_refine_stays_near_its_start():
    problem = Glass(400)
    start = anneal.solve(problem, steps=12_000, seed=0)
    kept, melted = (
        anneal.solve(problem, steps=6000, seed=1, initial_state=start.best_state, refine=refine)
        for refine in (True, False)
    )
    assert kept.best_energy <= start.best_energy and not kept.notes
    assert kept.trace.energy.max() < 0.8 * start.best_energy < melted.trace.energy.max()


class Trapdoor(Glass):
    """A step that the test chooses leads far below any other state, or raises."""

    def __init__(self, step, error=None):
        super().__init__()
        self.left, self.error = step, error

    def initial_state(self, rng):
        return super().initial_state(rng) + [1]

    def energy(self, spins):
        return super().energy(spins[:-1]) + 1e6 * (spins[-1] - 1)

    def propose(self, spins, rng):
        self.left -= 1
        if self.left == 0 and self.error:
            raise self.error
        return -1 if self.left == 0 else super().propose(spins[:-1], rng)

    def delta(self, spins, i):
        return -2e6 * spins[i] if i < 0 else super().delta(spins, i)


def steps_in_each_leg(legs):
    """Return one step in the midst of each leg of 3,500 steps, and one in each descent."""
    trace = anneal.solve(Trapdoor(0), steps=3500, seed=0).trace
    ends = [*trace.steps[:-1][trace.temperature[1:] > 1000 * trace.temperature[:-1]], 3500]
    assert len(ends) == len(legs)
    return [int(end) - early for end in ends for early in (200, 1)]


def test_a_target_stops_any_leg(every_leg):
    for step in steps_in_each_leg(every_leg):
        result = anneal.solve(Trapdoor(step), steps=3500, target=-1e6, seed=0)
        assert result.stop_reason == "target" and result.best_state[-1] == -1
        assert result.final_state == result.best_state and abs(result.steps - step) < 200


def test_an_interrupt_or_an_exception_keeps_the_best_of_all_legs(every_leg):
    trace = anneal.solve(Trapdoor(0), steps=3500, seed=0).trace
    for step in steps_in_each_leg(every_leg)[::3]:
        known = trace.best[trace.steps < step][-1]
        result = anneal.solve(Trapdoor(step, KeyboardInterrupt()), steps=3500, seed=0)
        assert result.stop_reason == "interrupted" and result.best_energy <= known
        with pytest.raises(ZeroDivisionError) as raised:
            anneal.solve(Trapdoor(step, ZeroDivisionError()), steps=3500, seed=0)
        result = raised.value.result
        assert result.best_energy == result.problem.energy(result.best_state) <= known


def test_tune_is_given_real_temperatures_in_every_leg(every_leg):
    assert anneal.solve(Bowl(), steps=5000, seed=0).steps == 5000  # Its `tune` asserts that.


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("bowl", [Bowl, AdaptiveBowl])
def test_the_descent_reaches_a_smooth_minimum(bowl, seed):
    assert anneal.solve(bowl(), steps=10_000, seed=seed).best_energy - 1 < 1e-7


def test_a_long_hot_plateau_is_passed_quickly():
    problem, options = Glass(), {"steps": 60_000, "temperatures": (1e13, 5), "seed": 0}
    trace = anneal.solve(problem, method="auto", **options).trace
    lengths = np.diff(trace.steps, prepend=0)
    # A geometric cooling would spend four fifths of its steps up there.
    assert lengths[trace.temperature > 2000].sum() < 0.4 * lengths.sum()


def test_a_useless_move_loses_its_weight():
    class Counted(Kinds):
        def propose_flip(self, spins, rng):
            flips.append(1)
            return super().propose_flip(spins, rng)

    flips = []
    assert anneal.solve(Counted(), steps=20_000, seed=0).steps < 10 * len(flips)
    flips.clear()
    assert anneal.solve(Counted(), steps=5000, seed=0, method="annealing").steps > 50 * len(flips)


def test_with_no_budget_an_easy_problem_stops_early_and_a_hard_one_late(monkeypatch):
    monkeypatch.setattr(Strategy, "default_steps", lambda *_: 4000)
    cap = 100_000
    monkeypatch.setattr(Auto, "default_steps", lambda *_: cap)
    easy, hard = anneal.solve(Parabola(), seed=0), anneal.solve(Glass(200), seed=0)
    assert easy.stop_reason == "converged" and easy.best_energy == 0 and not easy.notes
    assert 2 * easy.steps < hard.steps <= cap


def test_only_states_that_are_mostly_real_numbers_count_as_continuous():
    @dataclasses.dataclass(slots=True)
    class Node:
        value: float
        other: object = None

    ring = Node(0.5)
    ring.other = Node(1.5, ring)
    assert all(map(is_mostly_fractions, [0.5, ring, np.full((9, 3), 0.1), {"x": [0.1, 0.2]}]))
    discrete = [3, np.zeros(4), ([1, 2, 3], 12.5), [1, math.inf], "text", {1, 2}]
    assert not any(map(is_mostly_fractions, discrete))


def test_with_no_budget_a_best_that_no_cooling_found_gets_a_descent_too(monkeypatch):
    class Well(anneal.Problem):
        """Only calibration will find its far, narrow well."""

        def initial_state(self, rng):
            return 0.5

        def neighbour(self, x, rng):
            return rng.normal(x, 0.01) if rng.random() < 0.5 else rng.normal(0, 1)

        def energy(self, x):
            return (x - 100) ** 2 - 0.01 if x > 99 else x * x

    monkeypatch.setattr(Search, "_calibrate", lambda search, _: search.offer(100.05) or (1, 0.01))
    monkeypatch.setattr(OpenPlan, "has_converged", property(lambda plan: len(plan._legs) > 4))
    assert anneal.solve(Well(), seed=0).best_energy == pytest.approx(-0.01, abs=1e-5)
