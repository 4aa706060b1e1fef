"""Machine code answers to Python, and keeps to memory that is its own."""

import math
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

import anneal
from anneal.kernels import MetropolisKernel
from anneal.native import streams
from tests.toys import Bits, course


@anneal.compiled
class Squared(Bits):
    """A partition whose square overflows whenever the heaps differ by more than 3e9."""

    lower_bound = 0

    def energy(self, bits):
        return int(((2 * bits - 1) * self.weights).sum()) ** 2


@pytest.mark.parametrize("seed", range(3))
def test_an_overflow_is_an_error_that_carries_a_true_best(seed):
    problem = Squared(np.random.default_rng(seed).integers(2.9e8, 3.1e8, 30))
    with pytest.raises(anneal.CompileError, match="Integers overflow") as caught:
        anneal.solve(problem, steps=100_000, seed=seed)
    error, true = caught.value, problem.energy(caught.value.state)
    shown = re.search(r"energy (-?\d+), but Python gives (\d+)", str(error))
    assert int(shown[1]) != int(shown[2]) == true
    assert error.result.stop_reason == "error"
    assert error.result.best_energy == problem.energy(error.result.best_state) <= true


@anneal.compiled
class Counted(Bits):
    """Python's sum is wrong only where both bits are set, which is far from the best state."""

    def energy(self, bits):
        return 100 * bits.sum() + int((bits[0] > 0) + (bits[1] > 0))


@anneal.compiled
class Halved(Bits):
    def energy(self, bits):
        total = 0.0
        for i in range(len(bits)):
            total += 2**-i * (1 - bits[i])
        return total + 1e3


@anneal.compiled
class Picky(Bits):
    def is_feasible(self, bits):
        return (bits[0] < 1) + (bits[1] < 1) == 2


@pytest.mark.parametrize(
    ("problem", "start", "words"),
    [
        (Counted(), 1, "energy 1002, but Python gives 1001.*booleans"),
        (Halved(), 0, "energy 1001.0, but Python gives 1001.99.*negative power"),
        (Picky(), 1, "feasibility True, but Python gives False"),
    ],
)
def test_other_disagreements_show_at_the_start_or_the_best(problem, start, words):
    with pytest.raises(anneal.CompileError, match=words):
        anneal.solve(problem, steps=3000, seed=0, initial_state=[start] * 10)


def test_every_driver_compares():
    with pytest.raises(anneal.CompileError, match="Python gives"):
        anneal.sample(Halved(), 1.0, draws=5, burn_in=0, seed=0)
    with pytest.raises(anneal.CompileError, match="Python gives"):
        anneal.population_annealing(Halved(), [9.0], replicas=4, seed=0)
    with pytest.raises(anneal.CompileError, match="Python gives"):
        anneal.compare(Halved(), "linear", runs=1, steps=100, workers=1, seed=0)


@anneal.compiled
class Cancelling(Bits):
    def energy(self, bits):
        return abs(((2 * bits - 1) * self.weights).sum())


def test_rounding_is_no_disagreement_and_pythons_value_is_reported():
    half = np.random.default_rng(0).uniform(1e8, 1e9, 200)
    problem, start = Cancelling(np.concatenate([half, half[::-1]])), [0] * 200 + [1] * 200
    compiled = MetropolisKernel(problem, streams(0, 1)).evaluate(np.array(start))
    result = anneal.solve(problem, steps=0, initial_state=start)
    assert result.best_energy == problem.energy(result.best_state) != compiled


@numba.njit("float64(float64)")
def square(x):
    return x * x


@numba.njit("int64(int64)")
def square_of_whole(x):
    return x * x


def test_a_helpers_signature_holds_and_is_part_of_the_code():
    def energy_with(helper, weight):
        @anneal.compiled
        class Helped(Bits):
            def energy(self, bits):
                return helper(self.weights[0])

        return anneal.solve(Helped([weight]), steps=0).best_energy

    assert energy_with(square, 10**10) == 1e20
    assert energy_with(square_of_whole, 10**10) == square_of_whole(10**10) != 1e20


@anneal.compiled
class Rows(anneal.Problem):
    def __init__(self):
        self.rows = [[float(row)] * 3000 for row in range(5)]

    def initial_state(self, rng):
        return np.full(3000, 9.0)

    def neighbour(self, state, rng):
        return self.rows[rng.integers(1, 5)]

    def energy(self, state):
        return state[0]


def test_a_row_of_a_list_on_self_is_returned_as_a_copy():
    result = anneal.solve(Rows(), steps=200, seed=0)
    assert result.best_state.flags.owndata and result.final_state.flags.owndata
    assert set(result.best_state) == {1}


@anneal.compiled
class Ragged(Bits):
    def initial_state(self, rng):
        return np.ones(rng.choice((2, 40)), np.int64)

    def energy(self, bits):
        return len(bits) - 2 * (bits == 0).sum()


class PlainRagged(Ragged):
    energy = lambda self, bits: Ragged.energy(self, bits)  # noqa: E731


def test_replicas_may_take_over_states_of_another_length():
    starts = [np.ones(2, np.int64), np.ones(40, np.int64)]
    kernels = [MetropolisKernel(cls(), streams(0, 2), starts) for cls in (Ragged, PlainRagged)]
    for kernel in kernels:
        kernel.copy_replicas(np.array([1, 0]))
        kernel.advance(0.0, 2000)
        assert [kernel.best_state(r).tolist() for r in (0, 1)] == [[0] * 40, [0] * 2]
    assert [kernel.compiled for kernel in kernels] == [True, False]


class Buffered(Bits):
    def __init__(self):
        super().__init__(np.sin(np.arange(300.0)))
        self.buffer = np.zeros(300)

    def energy(self, bits):
        for i in range(len(bits)):
            self.buffer[i] = self.weights[i] * bits[i]
        return math.floor(1000 * self.buffer[::2].sum()) + math.floor(1000 * self.buffer.max())


@anneal.compiled
class CompiledBuffered(Buffered):
    pass


def test_compiled_threads_have_buffers_of_their_own():
    one, two = (
        anneal.solve(CompiledBuffered(), steps=200_000, replicas=4, stages=10, seed=0, workers=n)
        for n in (1, 2)
    )
    assert course(one) == course(two)


def test_plain_python_stays_on_the_calling_thread(monkeypatch):
    monkeypatch.setattr("anneal.kernels.processes._START_AFTER_SECONDS", math.inf)
    threads = set()

    class Watched(Bits):
        def energy(self, bits):
            threads.add(threading.get_ident())
            return super().energy(bits)

    anneal.solve(Watched(), steps=2000, replicas=4, workers=4)
    assert threads == {threading.get_ident()}


def test_two_runs_at_once_do_not_share_a_problem():
    both, seen = threading.Barrier(2), set()

    class Watched(Bits):
        def propose(self, bits, rng):
            seen.add(id(self.weights))
            return super().propose(bits, rng)

    def run(seed):
        return anneal.solve(problem, steps=99, stages=1, callback=lambda _: both.wait(60) >= 0)

    problem = Watched()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run, range(2)))
    assert len(seen) == 2
