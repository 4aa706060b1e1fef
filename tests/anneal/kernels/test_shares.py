import time

import numpy as np
import pytest

import anneal
from anneal.kernels import MetropolisKernel, processes, shares
from anneal.kernels.incremental import GuidedKernel
from anneal.kernels.shares import Shares, StageSums
from anneal.native import streams
from tests.ruled import Errands


class Idling(anneal.Problem):
    """Nearly all of its weight is on a move that does nothing."""

    def __init__(self, scale=1.0, idle=99):
        self.scale, self.move_weights = scale, {"idle": idle, "flip": 1, "unused": 0}

    def initial_state(self, rng):
        return np.ones(16, np.int64)

    def energy(self, bits):
        return self.scale * (0.3 * bits.sum() + bits[0])

    def propose_idle(self, bits, rng):
        return 0

    def apply_idle(self, bits, i):
        pass

    def propose_flip(self, bits, rng):
        return rng.integers(16)

    def apply_flip(self, bits, i):
        bits[i] = 1 - bits[i]


@anneal.compiled
class CompiledIdling(Idling):
    pass


class Retuned(Idling):
    def __init__(self, later):
        super().__init__()
        self.later = later

    def tune(self, temperature, acceptance):
        self.move_weights = self.later


both_kernels = pytest.mark.parametrize("kernel_class", [MetropolisKernel, GuidedKernel])


def run(kernel, stages=4, slices=(300,), temperature=1.0, learns=True):
    for _ in range(stages):
        for steps in slices:
            kernel.advance(temperature, steps)
        if learns:
            kernel.learn_shares()
        kernel.adapt(temperature, kernel.summarise().acceptance)
    return kernel


def share_of_flips(kernel):
    kernel.advance(1.0, 1000)
    sums = kernel._stage_sums()
    return sums.proposed[:, 1].sum() / sums.proposed.sum()


def learned(start, travel, steps, proposed=None, effective=10**9, stages=200):
    rule = Shares(start)
    for _ in range(stages):
        rule.learn(StageSums(*np.array([[travel], [[effective, 0]], [steps], [proposed or steps]])))
    return rule.probabilities()


def test_the_shares_of_the_steps_follow_the_rule(monkeypatch):
    monkeypatch.setattr(shares, "FLOOR", 0.2)
    # The second kind takes 4 steps a move, so each starts with half the steps. Its yield is 3-fold.
    first, second = learned((0.8, 0.2), travel=[10, 60], steps=[100, 200], proposed=[100, 50])
    assert 4 * second / (first + 4 * second) == pytest.approx(0.8 * 0.75 + 0.2 / 2)


def test_a_few_lucky_moves_say_little_and_none_say_nothing():
    few, many = (learned((0.5, 0.5), [9, 0], [50, 50], effective=n, stages=1) for n in (1, 1000))
    assert 0.5 < few[0] < 0.51 < 0.55 < many[0]
    assert learned((0.99, 0.01), [0, 0], [50, 50], effective=0) == (0.99, 0.01)


@both_kernels
def test_a_useful_move_takes_over_only_if_asked(kernel_class):
    fixed, learning = (
        run(kernel_class(Idling(), streams(0, 1)), 30, learns=learns) for learns in (False, True)
    )
    assert fixed.move_names == ("idle", "flip")
    assert share_of_flips(fixed) < 0.03
    assert 0.6 < share_of_flips(learning) < 0.99


@both_kernels
def test_the_scale_of_the_energy_changes_nothing(kernel_class):
    small, large = (
        run(kernel_class(Idling(scale), streams(0, 2)), temperature=scale).export()
        for scale in (1.0, 2.0**40)
    )
    assert small["shares"].any()
    np.testing.assert_equal(*([each["shares"], each["streams"]] for each in (small, large)))


@pytest.mark.parametrize(
    ("kernel_class", "make"),
    [
        (MetropolisKernel, Idling),
        (MetropolisKernel, lambda: Retuned({"idle": 1, "flip": 2})),
        (MetropolisKernel, lambda: Retuned({"flip": 1})),
        (GuidedKernel, lambda: Retuned({"idle": 1, "flip": 2})),
        (GuidedKernel, Errands),
    ],
)
def test_slicing_and_saving_change_nothing(kernel_class, make):
    whole, first, second = (kernel_class(make(), streams(seed, 2)) for seed in (0, 0, 1))
    run(whole)
    run(first, 2, (1, 170, 129)).advance(1.0, 200)
    second.restore(first.export())
    run(run(second, 1, (100,)), 1)
    np.testing.assert_equal(second.export(), whole.export())


@both_kernels
def test_machine_code_on_threads_learns_the_same(kernel_class):
    plain, compiled = (kernel_class(make(), streams(0, 2)) for make in (Idling, CompiledIdling))
    with compiled.spread_over(2):
        np.testing.assert_equal(run(compiled).export(), run(plain).export())


@both_kernels
def test_other_processes_learn_the_same(kernel_class, monkeypatch):
    monkeypatch.setattr(processes, "_START_AFTER_SECONDS", 0)
    monkeypatch.setattr(processes, "_WORTH_SENDING_SECONDS", -1)
    here, spread = (run(kernel_class(Idling(), streams(0, 2)), 1) for _ in range(2))
    with spread.spread_over(2):
        while not spread._pool._ready_pool():
            time.sleep(0.05)
        np.testing.assert_equal(run(spread).export(), run(here).export())


def test_other_weights_need_no_other_machine_code():
    rare, common = (MetropolisKernel(CompiledIdling(idle=w), streams(0, 1)) for w in (99, 0.1))
    assert share_of_flips(rare) < 0.03 < 0.8 < share_of_flips(common)
    assert rare._walker._walk is common._walker._walk
    assert len(run(rare)._walker._walk.signatures) == 1


@both_kernels
def test_tune_sets_the_starting_shares(kernel_class):
    kernel = kernel_class(Retuned({"idle": 1, "flip": 9}), streams(0, 1))
    assert 0.85 < share_of_flips(run(kernel, 1, learns=False)) < 0.95


@both_kernels
def test_tune_may_not_add_a_kind(kernel_class):
    problem = Retuned({"idle": 1, "flip": 1})
    problem.move_weights = {"idle": 0, "flip": 1}
    with pytest.raises(anneal.ProblemError, match="weight above zero"):
        run(kernel_class(problem, streams(0, 1)))
