import itertools
import math
import random

import networkx as nx
import numpy as np
import pytest

import anneal
from anneal.drivers.check import context
from benchmarks.checking import SOUND_PROBLEMS
from problems import Coloring
from tests.anneal.drivers.check import planted

SMALL, LARGE = 5, 24
AT_ANY_SIZE = [
    (planted.WholeTourReversed, "delta", "delta", "solving"),
    (planted.DeltaIsTheTotal, "delta", "delta", "solving"),
    (planted.AdjacentSwap, "delta", "delta", "solving"),
    (planted.OffTheEnd, "error", "delta", "solving"),
    (planted.DeltaForgetsToUndo, "mutation", "delta", "solving"),
    (planted.GlobalRandom, "global-random", "propose", "solving"),
    (planted.GlobalNumpyStart, "global-random", "initial_state", "solving"),
    (planted.OwnGenerator, "unrepeatable", "propose", "solving"),
    (planted.NeighbourEditsItsArgument, "mutation", "neighbour", "solving"),
    (planted.EnergySorts, "mutation", "energy", "solving"),
    (planted.EnergyAccumulates, "unrepeatable", "energy", "solving"),
    (planted.ApplyReturnsACopy, "frozen", "apply", "solving"),
    (planted.NeighbourReturnsNothing, "frozen", "neighbour", "solving"),
    (planted.BoundTooHigh, "lower-bound", "lower_bound", "solving"),
    (planted.SwapsKeepTheCount, "disconnected", "initial_state", "solving"),
    (planted.LastBitNeverFlips, "disconnected", "initial_state", "solving"),
    (planted.FirstCityStays, "disconnected", "initial_state", "sampling"),
    (planted.OnesFirst, "asymmetric", "neighbour", "sampling"),
    (planted.RatioUpsideDown, "ratio", "log_proposal_ratio", "sampling"),
    (planted.RatioWithoutLog, "ratio", "log_proposal_ratio", "sampling"),
    (planted.RotatesOneWay, "one-way", "neighbour", "sampling"),
    (planted.Bounces, "asymmetric", "neighbour", "sampling"),
]
PLANTED = [
    *((size, *row) for size in (SMALL, LARGE) for row in AT_ANY_SIZE),
    (SMALL, planted.RedrawsForEver, "endless", "neighbour", "solving"),
    (SMALL, planted.Flat, "periodic", "neighbour", "sampling"),
    (SMALL, planted.PairsKeepParity, "disconnected", "initial_state", "sampling"),
]


@pytest.fixture(autouse=True)
def counting_clock(monkeypatch):
    """Time passes by a fixed amount at each look, so that no result depends on speed."""
    ticks = itertools.count()
    monkeypatch.setattr(context, "working_time", lambda: next(ticks) * 1e-3)
    return ticks


def found(report):
    return [(fault.kind, fault.method, fault.spoils) for fault in report.faults]


@pytest.mark.parametrize(("size", "make", "kind", "method", "spoils"), PLANTED)
def test_a_planted_fault_is_found_and_nothing_else(size, make, kind, method, spoils):
    report = anneal.check(make(size), purpose="solve", time_limit=4)
    assert found(report) == [(kind, method, spoils)]
    assert report.ok == (spoils == "sampling")
    assert "To mend it" in str(report)


def test_the_witness_shows_the_fault():
    problem = planted.WholeTourReversed(500)
    (fault,) = anneal.check(problem, time_limit=4).faults
    assert fault.move == (0, 499)
    assert sorted(fault.state) == list(range(500))
    assert max(map(len, str(fault).splitlines())) <= 100


def test_enumeration_finds_what_one_state_alone_shows():
    class OneBadPrice(planted.Bits):
        def propose(self, bits, rng):
            return rng.integers(self.n)

        def apply(self, bits, place):
            bits[place] ^= 1

        def delta(self, bits, place):
            return (place - 2) * (1 - 2 * bits[place]) + (place == 3 and bits == [1, 0, 1] * 3)

    (fault,) = anneal.check(OneBadPrice(9), time_limit=100).faults
    assert (fault.kind, fault.state, fault.move) == ("delta", [1, 0, 1] * 3, 3)


@pytest.mark.filterwarnings("ignore:overflow")
def test_compiled_and_interpreted_code_are_compared():
    assert found(anneal.check(planted.NarrowSum(SMALL))) == [("compiled", "energy", "solving")]


@pytest.mark.parametrize(
    "make", [planted.Tour, planted.Bits, planted.OnesFirstCorrected, planted.Ladder]
)
def test_sound_problems_are_proved_if_small_and_spot_checked_if_large(make):
    small, large = (anneal.check(make(size), time_limit=20) for size in (SMALL, LARGE))
    assert small.ok and large.ok
    assert len(small.proved) >= 3 and not small.unchecked
    assert not large.proved
    assert any("can be undone" in line for line in large.spot_checked)
    assert any("reach each other" in line for line in large.unchecked)


# Each example of rules takes seconds to compile, so all but two are left to the benchmark.
LEFT_OUT = ("_shop", "assignment", "bin_packing", "set_cover", "seating", "curve_fit")


@pytest.mark.parametrize("name", [n for n in SOUND_PROBLEMS if not any(w in n for w in LEFT_OUT)])
def test_no_alarm_on_built_in_problems_and_examples(name):
    report = anneal.check(SOUND_PROBLEMS[name](), time_limit=0.6)
    assert report.ok, report
    assert report.spot_checked


def test_a_move_that_seldom_changes_the_state_is_not_frozen():
    class Needle(planted.Bits):
        def initial_state(self, rng):
            return [0] * self.n

        def neighbour(self, bits, rng):
            return self.flipped(bits, 0) if rng.integers(3000) == 1234 else bits

    assert found(anneal.check(Needle(1), time_limit=200)) == []


def test_a_huge_penalty_does_not_hide_a_small_error():
    class Penalised(planted.WholeTourReversed):
        def energy(self, tour):
            return super().energy(tour) + 1e10 * (tour[2] == 0)

        def delta(self, tour, move):
            after = tour.copy()
            self.apply(after, move)
            return super().delta(tour, move) + 1e10 * (int(after[2] == 0) - int(tour[2] == 0))

    (fault,) = anneal.check(Penalised(SMALL)).faults
    assert (fault.kind, fault.move) == ("delta", (0, SMALL - 1))


def test_rounding_is_no_fault():
    class Tenths(anneal.Problem):
        def initial_state(self, rng):
            return np.array([0.3, 0.7], np.float32)

        def energy(self, x):
            return (x**2).sum()

        def propose(self, x, rng):
            return rng.integers(2), rng.choice([-0.1, 0.1])

        def apply(self, x, move):
            x[move[0]] += move[1]

        def delta(self, x, move):
            before = self.energy(x)
            x[move[0]] += move[1]
            after = self.energy(x)
            x[move[0]] -= move[1]
            return after - before

    assert found(anneal.check(Tenths())) == []


def test_a_ratio_may_belong_to_one_move_of_several_between_two_states():
    class TwoDoors(anneal.Problem):
        CHANCES = [[0.2, 0.8], [0.6, 0.4]]

        def initial_state(self, rng):
            return [0]

        def energy(self, state):
            return state[0]

        def propose(self, state, rng):
            return rng.choice(2, p=self.CHANCES[state[0]])

        def apply(self, state, door):
            state[0] ^= 1

        def log_proposal_ratio(self, state, door):
            return math.log(self.CHANCES[1 - state[0]][door] / self.CHANCES[state[0]][door])

    assert anneal.check(TwoDoors()).ok
    chain = anneal.exact(TwoDoors(), 0.8)
    assert chain.stationary == pytest.approx(chain.boltzmann)


def test_continuous_moves_are_checked_as_far_as_they_can_be():
    class Scale(anneal.Problem):
        def initial_state(self, rng):
            return 1.0

        def energy(self, x):
            return x

        def neighbour(self, x, rng):
            return x * math.exp(rng.uniform(-0.1, 0.1))

        def log_proposal_ratio(self, x, y):
            return math.log(y / x)

    class WithoutLog(Scale):
        def log_proposal_ratio(self, x, y):
            return y / x

    report = anneal.check(Scale())
    assert report.ok and all("continuous" in line for line in report.unchecked)
    assert len(report.unchecked) == 2
    assert found(anneal.check(WithoutLog())) == [("ratio", "log_proposal_ratio", "sampling")]


def test_a_slow_problem_keeps_the_time_limit(counting_clock):
    class Slow(planted.Bits):
        def energy(self, bits):
            for _ in range(100):
                next(counting_clock)
            return sum(bits)

    report = anneal.check(Slow(10), time_limit=5)
    assert next(counting_clock) < 6000
    assert report.ok and any("time_limit" in line for line in report.unchecked)


def test_a_series_says_that_nothing_was_checked():
    report = anneal.check(Coloring(nx.cycle_graph(5)))
    assert report.ok and "nothing was checked" in str(report)
    assert "Coloring(graph, k)" in report.unchecked[0]


def test_a_check_repeats_and_leaves_global_generators_alone():
    before = random.getstate()
    assert str(anneal.check(planted.OnesFirst(LARGE))) == str(
        anneal.check(planted.OnesFirst(LARGE))
    )
    assert random.getstate() == before
    with pytest.raises(anneal.InputError, match="unknown purpose 'solving'"):
        anneal.check(planted.Bits(3), purpose="solving")
