"""Each reason to doubt an answer, on a problem that is built to give it."""

import pytest

import anneal
from anneal.search.auto.plan import Leg, Plan
from tests.anneal.search.auto.toys import Bowl, Glass, Timed
from tests.ruled import Errands
from tests.toys import Bits, Parabola


def notes(problem, **options):
    return " ".join(anneal.solve(problem, seed=0, **options).notes)


@pytest.mark.parametrize("method", ["auto", "annealing"])
@pytest.mark.parametrize("easy", [Parabola, Bits, Bowl, Errands])
def test_an_easy_problem_has_none(easy, method):
    assert notes(easy(), steps=5000, method=method) == ""


@pytest.mark.parametrize("method", ["auto", "annealing"])
def test_still_improving(method):
    assert "still improving" in notes(Glass(2000), steps=3000, method=method)


class Islands(Parabola):
    """A start fixes the island, and they lie at very different heights."""

    def initial_state(self, rng):
        return 10 ** rng.uniform(2, 8), 10

    def neighbour(self, state, rng):
        return state[0], super().neighbour(state[1], rng) or 0

    def energy(self, state):
        return state[0] + state[1] ** 2


@pytest.fixture
def restarts(monkeypatch):
    monkeypatch.setattr(Plan, "next_leg", lambda *_: Leg("restarts", 0.25))


def test_coolings_that_end_far_apart(restarts):
    assert "far apart" in notes(Islands(), steps=4000, method="auto", temperatures=(50, 0.1))


@pytest.mark.parametrize("method", ["auto", "annealing"])
def test_a_good_start_that_was_melted(method):
    problem = Glass(1000)
    good = anneal.solve(problem, steps=40_000, seed=1).best_state
    assert "refine=True" in notes(problem, steps=3000, method=method, initial_state=good)
    problem.initial_state = lambda rng: list(good)
    assert "hot start" in notes(problem, steps=3000, method=method)


@pytest.mark.parametrize("method", ["auto", "annealing"])
def test_a_chain_that_ends_infeasible(method):
    class Unpunished(Parabola):
        def is_feasible(self, x):
            return x >= 3

    assert "ended infeasible" in notes(Unpunished(), steps=3000, method=method)


@pytest.mark.parametrize(("seconds", "is_noted"), [(0.8, True), (0.001, False)])
def test_set_up_that_takes_the_budget(seconds, is_noted, monkeypatch):
    class SlowToStart(Timed):
        def initial_state(self, rng):
            self.now = max(self.now, seconds)
            return super().initial_state(rng)

    assert ("Set-up took" in notes(SlowToStart(monkeypatch, 1e-3), time_limit=1)) == is_noted


def test_separate_coolings_that_agree_are_counted(restarts):
    result = anneal.solve(Parabola(), steps=4000, seed=0)
    assert result.agreement == (4, 4) and "4 of 4 separate coolings" in str(result)
    apart = anneal.solve(Islands(), steps=4000, seed=0)
    assert apart.agreement is None and "agreement" not in str(apart)


@pytest.mark.parametrize("given", [{"initial_state": 7, "refine": True}, {"initial_state": 0}])
def test_coolings_that_keep_or_refine_a_start_are_not_separate(given, restarts):
    result = anneal.solve(Parabola(), steps=4000, seed=0, **given)
    assert result.best_energy == 0 and len(result.coolings) >= 4 and result.agreement is None


def test_a_problems_own_start_that_no_cooling_beats_is_no_agreement(restarts):
    problem = Glass(1000)
    good = anneal.solve(problem, steps=40_000, seed=1).best_state
    problem.initial_state = lambda rng: list(good)
    result = anneal.solve(problem, steps=8000, seed=0)
    kept = [cooling for cooling in result.coolings if cooling.energy == problem.energy(good)]
    assert kept and not any(cooling.is_separate for cooling in kept) and result.agreement is None


def test_a_large_constant_in_the_energy_is_no_agreement(restarts):
    class Raised(Glass):
        def energy(self, spins):
            return super().energy(spins) + 10**13

    result = anneal.solve(Raised(300), steps=8000, seed=0)
    assert len({cooling.energy for cooling in result.coolings}) > 2 and result.agreement is None


def test_a_descent_from_the_best_does_not_hide_that_the_chain_was_infeasible():
    class Tempted(Parabola):
        def energy(self, x):
            return x * x - 25 * (x == 10)  # The one feasible state is a valley of its own.

        def is_feasible(self, x):
            return x == 10

    assert "ended infeasible" in notes(Tempted(), steps=5000)
