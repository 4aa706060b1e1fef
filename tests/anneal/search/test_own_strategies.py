"""What each strategy does, and what a user's own one is owed. See also tests/conformance."""

import collections
import dataclasses
import itertools

import numpy as np
import pytest

import anneal
from anneal.schedules import Constant, Geometric
from anneal.search import Annealing, ParallelTempering, Portfolio, Restarts, Strategy
from problems import TSP
from tests.toys import Bits, Parabola, Rugged, course


class Reheater(Strategy):
    """Quenches, and heats whenever a stage has found nothing new."""

    def __init__(self, heat=2.0):
        self.heat, self.records, self.heatings = heat, [], 0

    def begin_stage(self, progress):
        is_stuck = self.records[-1:] == [self.search.best_energy]
        self.heatings += is_stuck
        self.temperature = is_stuck * self.heat * self.search.rng.random() * self.heatings
        self.records.append(self.search.best_energy)


OWN = {
    "own": Reheater(),
    "class": Reheater,
    "from the best": Restarts(Annealing("huang"), 3, start="best"),
    "nested": Restarts(
        Portfolio([Reheater(), "tempering", Restarts("population", 2)], [1, 2, 1]), 2
    ),
}


@pytest.mark.parametrize("make", [Rugged, lambda: TSP.random(30, 0)], ids=["own", "tsp"])
@pytest.mark.parametrize("method", OWN.values(), ids=OWN)
def test_a_strategy_is_copied_sliced_and_resumed_without_change(
    make, method, no_snapshots, tmp_path, monkeypatch
):
    def solve(**options):
        return anneal.solve(make(), method=method, steps=9000, stages=30, seed=0, **options)

    whole = solve()
    assert 9000 - 32 < whole.steps <= 9000
    monkeypatch.setattr("anneal.search.slices.SLICE_SECONDS", 1e-4)
    monkeypatch.setattr("anneal.drivers.solve.supervisor._CALLBACK_SECONDS", 0)
    for fraction in (0.3, 0.7):
        solve(checkpoint=tmp_path / "run", callback=lambda now: now.fraction > fraction)  # noqa: B023
    resumed = solve(checkpoint=tmp_path / "run")
    assert (course(resumed), resumed.notes) == (course(whole), whole.notes)
    assert (resumed.method, resumed.algorithms) == (whole.method, whole.algorithms)


def test_the_result_names_a_users_strategy_and_a_checkpoint_knows_its_options(tmp_path):
    options = {"steps": 500, "checkpoint": tmp_path / "run"}
    result = anneal.solve(Bits(), method=Restarts(Reheater(2), 2), **options)
    assert (result.method, result.algorithms) == ("restarts", ["Reheater", "restarts"])
    assert "Reheater, restarts" in str(result)
    for other in (Restarts(Reheater(3), 2), Restarts(Reheater(2), 3), "restarts"):
        with pytest.raises(anneal.InputError, match="another method"):
            anneal.solve(Bits(), method=other, **options)


def test_a_problem_can_name_its_own_default():
    class Planned(Bits):
        def tuned_methods(self, kernel):
            return {"reheat": Reheater()}

    assert anneal.solve(Planned(), steps=200).method == "reheat"
    assert anneal.solve(Planned(), steps=200, method="annealing").method == "annealing"


class Guesser(Strategy):
    """It has no temperature, and never moves its kernel."""

    def advance(self, steps):
        self.search.offer(self.search.problem.initial_state(self.search.rng))
        return 1


def test_a_strategy_may_offer_states_of_its_own():
    result = anneal.solve(Bits([1] * 6), method=Guesser, steps=5000, target=0, seed=0)
    assert (result.stop_reason, result.best_state.tolist()) == ("target", [0] * 6)
    assert result.steps < 5000 and "temperature" not in str(result)
    pytest.importorskip("anneal.plot.run").plot_run(result)


@pytest.mark.parametrize(("start", "stuck"), [("new", False), ("best", True), ("current", True)])
def test_restarts_begin_where_they_are_told(start, stuck):
    quenches = Restarts(Annealing(Constant(0)), 10, start)
    trace = anneal.solve(Rugged(), method=quenches, steps=20_000, stages=100, seed=0).trace
    assert (len(set(trace.energy[9::10].round(9))) == 1) == stuck


def test_each_restart_is_a_whole_cooling_from_a_start_that_was_given():
    options = {"method": Restarts(count=4), "steps": 4000, "stages": 41, "seed": 0}
    trace = anneal.solve(Bits(), Geometric(8, 1), **options).trace
    one = 8 ** (1 - np.arange(10) / 10)
    assert trace.temperature == pytest.approx([*np.tile(one, 4), 1])
    trace = anneal.solve(Parabola(0), Constant(0), initial_state=10, **options).trace
    assert np.flatnonzero(trace.energy).tolist() == [0, 10, 20, 30]


def test_a_portfolio_keeps_to_its_shares_and_returns_the_best_of_any_member():
    spent = {}

    class Counted(Annealing):
        def advance(self, steps):
            spent[self.temperature] = spent.get(self.temperature, 0) + steps
            return super().advance(steps)

    members = [Counted(Constant(1e9)), Counted(Constant(0))], [3, 1]
    result = anneal.solve(Bits([1] * 60), method=Portfolio(*members), steps=40_000, seed=0)
    assert spent[1e9] + spent[0] == result.steps and spent[0] == pytest.approx(10_000, abs=1000)
    assert result.best_energy == 0 < 10 < result.problem.energy(result.final_state)


def test_members_of_a_portfolio_have_their_own_replicas_and_random_numbers():
    kernels = []

    class Seen(Portfolio):
        def finish(self):
            kernels.extend(self.search.kernels)

    anneal.solve(Rugged(), method=Seen(["annealing"] * 2 + [ParallelTempering]), steps=900, seed=0)
    assert [kernel.replicas > 1 for kernel in kernels] == [False, False, True]
    for one, other in itertools.combinations(kernels, 2):
        assert one.state(0) != other.state(0)


def test_every_stage_of_a_portfolio_anneals_and_tunes_by_real_proposals():
    seen = []

    class Tuned(Rugged):
        def tune(self, temperature, acceptance):
            seen.append(acceptance)

    options = {"method": "portfolio", "temperatures": (1e3, 1e2), "seed": 0}
    result = anneal.solve(Tuned(), steps=60_000, **options)
    assert len(seen) == len(result.trace) - 1 > 10 and min(seen) > 0.8


@pytest.mark.parametrize("steps", range(3000, 3004))
def test_a_portfolio_that_has_used_its_steps_says_so(steps):
    mixture = Portfolio(["tempering", "annealing"])
    assert anneal.solve(Bits(), method=mixture, steps=steps, time_limit=1e3).stop_reason == "steps"


def test_advance_may_always_stop_short():
    class Short(Annealing):
        def advance(self, steps):
            return super().advance(1)

    assert anneal.solve(Bits(), method=Short, time_limit=0.2).stop_reason == "time_limit"


def test_an_attribute_that_no_checkpoint_can_hold_is_named(tmp_path):
    class Counting(Annealing):
        def begin_stage(self, progress):
            super().begin_stage(progress)
            self.counts = collections.Counter()

        def advance(self, steps):
            self.counts[steps] += 1
            return super().advance(steps)

    options = {"method": Counting, "steps": 900, "checkpoint": tmp_path / "run"}
    anneal.solve(Bits(), callback=lambda now: now.fraction > 0.5, **options)
    assert "could not hold Counting.counts" in anneal.solve(Bits(), **options).notes[-1]


class Warm(Strategy):
    def __init__(self, temperature, **more):
        vars(self).update(temperature=temperature, **more)


@dataclasses.dataclass(frozen=True)
class Frozen(Strategy):
    pass


@dataclasses.dataclass
class Setter(Strategy):
    states: list

    def begin_stage(self, progress):
        self.kernel.set_states(self.states)


class Mute(Annealing):
    def advance(self, steps):
        super().advance(steps)


class Unstarted(Strategy):
    def start(self, search):
        pass


@pytest.mark.parametrize(
    ("method", "words"),
    [
        (lambda: "memetic", "annealing, population, tempering, restarts, portfolio"),
        (lambda: print, "must be an anneal.search.Strategy"),
        (lambda: Restarts("anealing"), "anealing"),
        (lambda: Restarts(count=0), "count"),
        (lambda: Restarts(start="old"), "new, best, current"),
        (lambda: Portfolio([]), "list of methods"),
        (lambda: Portfolio("annealing"), "list of methods"),
        (lambda: Portfolio(["annealing"], [0]), "share"),
        (lambda: Portfolio(["annealing"], [1, 2]), "a share for each"),
        (lambda: Warm, "needs arguments"),
        (lambda: Warm(-1), "to 0 or more"),
        (lambda: Warm(1, finish=2), "finish hides a method"),
        (Frozen, "can't be frozen"),
        (lambda: Setter([]), "takes 1 states"),
        (lambda: Setter([[0, 1]]), "a state to set has shape"),
        (Strategy, "must set its temperature"),
        (Mute, "must return the steps"),
        (Unstarted, r"must call super\(\).start"),
    ],
)
def test_mistakes_are_named(method, words):
    with pytest.raises(anneal.InputError, match=words):
        anneal.solve(Bits(), method=method(), steps=100)
