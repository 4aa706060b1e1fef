import itertools
import math

import numpy as np
import pytest

import anneal
from anneal.kernels import MetropolisKernel, build_kernel
from anneal.native import streams
from tests.toys import Bits, Parabola, Rugged


def test_the_best_is_the_lowest_state_visited():
    visited = []

    class Watched(Bits):
        def apply(self, bits, i):
            super().apply(bits, i)
            visited.append(self.energy(bits))

    result = anneal.solve(Watched(range(-8, 8)), "constant(20)", steps=500, seed=0)
    assert result.best_energy == min(visited) == Watched(range(-8, 8)).energy(result.best_state)
    assert result.best_energy < visited[-1]


def test_a_delta_that_returns_the_total_is_an_error():
    class Total(Bits):
        def delta(self, bits, i):
            return self.energy(bits) + super().delta(bits, i)

    for schedule in (None, "geometric(5, 0.1)"):
        with pytest.raises(anneal.ProblemError, match="delta disagrees"):
            anneal.solve(Total(), schedule, steps=1000, seed=0)


def test_a_small_drift_shows_beside_a_large_constant():
    class Off(Bits):
        def delta(self, bits, i):
            return super().delta(bits, i) + 0.01

    with pytest.raises(anneal.ProblemError, match="delta"):
        anneal.solve(Off(constant=1e8), steps=5000, seed=0)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_is_not_drift(dtype):
    weights = np.random.default_rng(0).normal(size=40).astype(dtype) * dtype(1e6)

    class Narrow(Bits):
        def energy(self, bits):
            return (self.weights * bits.astype(dtype)).sum()

    result = anneal.solve(Narrow(weights), steps=20_000, seed=0)
    assert result.best_energy == pytest.approx(weights[weights < 0].sum(), rel=1e-5)


def test_a_neighbour_that_edits_its_argument_is_an_error():
    class Shuffles(Rugged):
        def neighbour(self, spins, rng):
            rng.shuffle(spins)
            return spins

    class CopiesShallowly(anneal.Problem):
        def initial_state(self, rng):
            return [[0], [0]]

        def neighbour(self, state, rng):
            new = state.copy()
            new[0][0] += 1
            return new

        def energy(self, state):
            return state[0][0]

    for problem in (Shuffles(), CopiesShallowly()):
        with pytest.raises(anneal.ProblemError, match="neighbour edits"):
            anneal.solve(problem, steps=100, seed=0)


def test_a_subclass_with_another_energy_loses_the_old_delta_and_bound():
    class Bounded(Bits):
        lower_bound = 0

        def energy(self, bits):
            return super().energy(bits)

        def delta(self, bits, i):
            return super().delta(bits, i)

    class Rewarded(Bounded):
        def energy(self, bits):
            return super().energy(bits) - 5 * bits[0]

    assert anneal.solve(Bounded(), seed=0).stop_reason == "lower_bound"
    assert anneal.solve(Rewarded(), steps=3000, seed=0).best_energy == -4


class Walled(Parabola):
    def energy(self, x):
        return x * x if x <= 5 else math.inf


class WalledBits(Bits):
    def energy(self, bits):
        return super().energy(bits) if bits.sum() <= 2 else math.inf

    def delta(self, bits, i):
        return math.inf if bits.sum() == 2 and not bits[i] else super().delta(bits, i)


def test_a_forbidden_start_wanders_until_it_is_allowed():
    assert anneal.solve(Walled(), steps=3000, seed=0).best_energy == 0
    start = np.ones(6, int)
    result = anneal.solve(WalledBits([-1] * 6), steps=3000, initial_state=start, seed=0)
    assert result.best_energy == -2


@pytest.mark.parametrize(
    ("value", "message"), [(math.inf, r"\+inf"), (math.nan, "nan"), (None, "a number")]
)
def test_energies_that_give_nothing_to_go_on_are_errors(value, message):
    problem = Parabola()
    problem.energy = lambda x: value
    with pytest.raises(anneal.ProblemError, match=message):
        anneal.solve(problem, steps=100)


def test_nan_met_on_the_way_is_an_error():
    problem = Parabola()
    problem.energy = lambda x: x if x > 7 else math.nan
    with pytest.raises(anneal.ProblemError, match="NaN"):
        anneal.solve(problem, steps=1000, seed=0)


def test_the_best_is_the_best_feasible_state():
    class Even(Parabola):
        def is_feasible(self, x):
            return x in (-3, 4)

    result = anneal.solve(Even(), "constant(30)", steps=3000, seed=0)
    assert (result.best_state, result.feasible) == (-3, True)


def test_no_feasible_state_is_said():
    problem = Parabola()
    problem.is_feasible = lambda x: False
    with pytest.warns(anneal.AnnealWarning, match="no feasible"):
        result = anneal.solve(problem, steps=1000, target=0, seed=0)
    assert (result.best_energy, result.feasible, result.stop_reason) == (0, False, "steps")


def test_kinds_of_move_are_drawn_by_weight_and_traced():
    calls = []

    class Two(Bits):
        move_weights = {"stay": 3, "flip": 1, "unused": 0}
        apply_stay = apply_flip = Bits.apply

        def propose_stay(self, bits, rng):
            calls.append(1)

        def propose_flip(self, bits, rng):
            return self.propose(bits, rng)

    trace = anneal.solve(Two(), anneal.schedules.Constant(math.inf), steps=8000, seed=0).trace
    assert abs(len(calls) - 6000) < 5 * math.sqrt(8000 * 3 / 16)
    assert {name: set(rates) for name, rates in trace.acceptance_by_move.items()} == {
        "stay": {0},
        "flip": {1},
    }


def test_tune_works_on_a_copy():
    class Tuned(Parabola):
        def neighbour(self, x, rng):
            return x + self.width[0] * rng.normal()

        def tune(self, temperature, acceptance):
            self.width[0] *= math.exp(acceptance - 0.4)
            self.log.append(acceptance)

    problem = Tuned()
    problem.width, problem.log = [1.0], []
    runs = [anneal.solve(problem, steps=20_000, seed=0, method="annealing") for _ in range(2)]
    assert problem.width == [1] and problem.log and runs[0].best_state == runs[1].best_state
    assert 0.3 < runs[0].trace.acceptance[-50:].mean() < 0.5


@pytest.mark.parametrize(
    ("removed", "message"),
    [("neighbour", "no move"), ("energy", "needs a method energy"), ("initial_state", "initial")],
)
def test_a_missing_method_is_named(removed, message):
    kept = {name: item for name, item in vars(Parabola).items() if name != removed}
    with pytest.raises(anneal.ProblemError, match=message):
        anneal.solve(type("Mine", (anneal.Problem,), kept)(), steps=10)


def test_other_processes_give_the_same_result(monkeypatch):
    from anneal.kernels import processes

    sent = itertools.count()

    def wait_until_ready(pool):
        return pool.submit(int).result() == 0 and next(sent) >= 0

    monkeypatch.setattr(processes, "_START_AFTER_SECONDS", 0)
    monkeypatch.setattr(processes, "_WORTH_SENDING_SECONDS", -1)
    monkeypatch.setattr(processes.ProcessPool, "is_ready", wait_until_ready)
    from tests.toys import course

    one, two = (anneal.solve(Rugged(), steps=3000, replicas=3, seed=1, workers=w) for w in (1, 2))
    assert course(one) == course(two) and next(sent) > 10


def test_a_subclass_may_be_built_as_any_kernel_is():
    class Marked(MetropolisKernel):
        def __init__(self, problem, streams, starts=None):
            super().__init__(problem, streams, starts)
            self.is_marked = True

    assert build_kernel(Marked, Rugged(), streams(0, 2)).is_marked


def test_a_tuned_kernel_that_misreports_its_energy_does_not_meet_the_target():
    class Boasting(MetropolisKernel):
        textbook = False

        def advance_block(self, block, temperatures, steps, stop_at):
            self.best_energies[block] = -500
            return 1

        def recounted_best(self, replica):
            return self.best_state(replica), self.evaluate(self.best_state(replica))

        def verify(self):
            pass

    class Tuned(Bits):
        def tuned_kernels(self):
            return {"boasting": Boasting}

    with pytest.raises(anneal.ProblemError, match="gave an energy of -500"):
        anneal.solve(Tuned(), kernel="boasting", target=-1, steps=500, seed=0)
