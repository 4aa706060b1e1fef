"""A problem with a space or rules runs as any other does, here in plain Python."""

import itertools
import math
import time

import numpy as np
import pytest

import anneal
from anneal.kernels import processes
from anneal.kernels.incremental import CensoredKernel, GuidedKernel
from anneal.native import streams
from anneal.search import Annealing
from anneal.spaces import Box, Choices, Groups, Lists, Permutation, Product, Subset
from anneal.states import freeze
from tests.ruled import (
    Everything,
    Nearest,
    constraint,
    cost,
    every_state,
    feasible_states,
    noise,
    stated,
)
from tests.toys import course

pytestmark = pytest.mark.filterwarnings("ignore:no feasible state")
both_kernels = pytest.mark.parametrize("kernel", ["guided", "metropolis"])


class Impossible(anneal.Problem):
    """It is least broken with everything chosen, which costs the most."""

    def __init__(self):
        self.space = Subset(12)

    @anneal.cost(each="cell")
    def price(self, is_chosen, item):
        return is_chosen * (1 + item)

    @anneal.constraint(each="cell")
    def enough(self, is_chosen, item):
        return 2 - is_chosen


def stop_at_call(calls):
    count = itertools.count(1)
    return lambda _: next(count) >= calls


# The least broken state.


def test_a_run_that_resumes_inexactly_keeps_the_least_broken_state(tmp_path, monkeypatch):
    def solve(name, **options):
        return anneal.solve(Impossible(), steps=8000, seed=0, checkpoint=tmp_path / name, **options)

    hot = {"temperatures": (1e12, 1e11), "initial_state": np.ones(12, int)}
    assert not solve("best", callback=stop_at_call(2), **hot).final_state.all()
    cold = {"temperatures": (0.1, 0.01), "initial_state": np.zeros(12, int)}
    assert not solve("poor", callback=stop_at_call(1), **cold).best_state.all()
    monkeypatch.setattr(GuidedKernel, "version", -1, raising=False)
    for result in solve("best", callback=stop_at_call(1), **hot), solve("poor", **cold):
        assert result.best_state.all() and not result.feasible and result.notes


@pytest.mark.parametrize("is_early", [False, True])
@pytest.mark.parametrize("offered", [0, 1])
def test_an_offered_state_is_kept_only_if_it_is_less_broken(offered, is_early):
    class Offering(Annealing):
        def start(self, search):
            if not is_early:
                super().start(search)
            search.offer(np.full(12, offered))
            if is_early:
                super().start(search)

    start = np.arange(12) % 2
    result = anneal.solve(Impossible(), steps=0, method=Offering, initial_state=start)
    assert result.best_state.sum() == (12 if offered else 6)


def test_of_equally_broken_states_the_cheapest_is_best():
    space = Choices(3, 7)
    problem = stated(
        space,
        price=cost(noise),
        parts=constraint(lambda value, cell: 1 + value, each="cell"),
        whole=constraint(lambda state: 1000 * abs(state.sum() - 7)),
    )
    kernel = GuidedKernel(problem, streams(0, 1))
    tied = [state for state in every_state(space) if state.sum() == 7]
    assert len(set(map(kernel.violation, tied))) == 1


# Penalties.


@pytest.mark.parametrize(
    ("kernel", "method"), [("guided", "tempering"), ("metropolis", "annealing")]
)
def test_units_that_differ_by_a_power_of_two_change_nothing(kernel, method):
    def run(*units):
        options = {"steps": 900, "seed": 0, "kernel": kernel, "method": method, "replicas": 2}
        result = anneal.solve(Everything(*units), **options)
        return freeze((result.best_state, result.final_states, result.trace.acceptance))

    assert run(1, 1) == run(1, 2**10) == run(2**-10, 2**-6)


def test_replicas_that_are_compared_share_their_weights():
    kernel = GuidedKernel(Everything(), streams(0, 2))
    kernel.advance(np.array([0.1, 50]), 1000)
    first, second = (replica.ledger.weights for replica in kernel._replicas)
    mean = np.sqrt(first * second)
    assert (first != second).any()
    kernel.set_states([kernel.state(1)] * 2)
    energies = kernel.exchange_energies()
    np.testing.assert_allclose([first, second], [mean, mean])
    assert energies[0] == energies[1] >= kernel.energies[0]


def test_the_weight_of_a_lone_constraint_rises_while_it_is_broken():
    problem = stated(Subset(4), size=cost(sum), short=constraint(lambda x: 5 - x.sum()))
    kernel = GuidedKernel(problem, streams(0, 1))
    before = kernel._replicas[0].ledger.weights.copy()
    kernel.advance(1.0, 500)
    assert kernel._replicas[0].ledger.weights[-1] > 1.001 * before[-1]


@pytest.mark.parametrize("amount", [1, math.inf])
def test_a_constraint_steers_even_if_it_only_ever_forbids(amount):
    rule = constraint(lambda value, cell: amount if value else 0, each="cell")
    problem = stated(Choices(30, 2), gain=cost(lambda value, cell: -value, each="cell"), none=rule)
    assert anneal.solve(problem, steps=6000, seed=0, temperatures=(0.2, 0.05)).feasible


@both_kernels
def test_a_run_with_no_cost_stops_at_the_first_feasible_state(kernel):
    space = Choices(8, 3)
    edges = space.scopes([(cell, (cell + 1) % 8) for cell in range(8)])
    differ = constraint(lambda ends, edge: int(ends[0] == ends[1]), each="edges")
    problem, options = stated(space, edges=edges, differ=differ), {"seed": 0, "kernel": kernel}
    result = anneal.solve(problem, steps=10**6, initial_state=[0] * 8, **options)
    assert result.feasible and result.stop_reason == "lower_bound" and 0 < result.steps < 2000
    assert anneal.solve(problem, steps=99, initial_state=result.best_state, **options).steps == 0


# Spaces.


@both_kernels
def test_a_space_with_a_plain_energy_gives_its_best_feasible_state(kernel):
    problem = stated(
        Permutation(4),
        energy=lambda self, order: float(order @ [3, 2, 1, 0]),
        is_feasible=lambda self, order: order[0] == 2,
    )
    result = anneal.solve(problem, steps=1000, seed=0, kernel=kernel, temperatures=(5, 1))
    assert result.solution == [2, 0, 1, 3] and result.feasible


@pytest.mark.parametrize(
    "space",
    [
        *(Choices(1, 1), Choices((1, 1), 2), Choices(2, 2, fixed={0: 1, 1: 0})),
        *(Groups(1, 1), Groups(1, 3), Subset(2, size=0), Subset(1, fixed={0: True})),
        *(Permutation(1), Permutation(1, 3), Permutation(3, [1, 0, 1], near=np.ones((3, 3)))),
        *(Lists(1, 1), Lists(1, 1, True), Lists(1, 2, True, allowed=[[False, False]])),
        *(Lists(2, 2, fixed={0: 0, 1: 1}), Box(2, 2, True), Product(only=Permutation(1))),
    ],
    ids=repr,
)
@both_kernels
def test_the_smallest_spaces_are_solved(space, kernel):
    rules = {f"on {each}": cost(noise, each=each) for each in space.partitions()}
    if hasattr(space, "cells"):
        rules |= {"none": space.scopes([]), "never": constraint(lambda *_: 1, each="none")}
        rules["most"] = cost(noise, each="none", combine="max")
    problem = stated(space, **rules)
    result = anneal.solve(problem, steps=200, seed=0, kernel=kernel)
    assert result.best_energy == min(map(problem.energy, every_state(space))) and result.feasible


def test_a_guided_run_follows_a_cycle_that_no_three_items_make():
    ring = np.eye(4, dtype=bool) | np.roll(np.eye(4, dtype=bool), 1, axis=1)
    moved = cost(lambda group, item: int(group == item), each="cell")
    problem = stated(Groups(4, 4, sizes=1, allowed=ring), moved=moved)
    result = anneal.solve(problem, steps=10**6, seed=0, initial_state=np.arange(4), target=0)
    assert result.best_energy == 0


@both_kernels
def test_compare_scores_the_best_feasible_state(kernel):
    last = constraint(lambda order: order[-1])
    problem = stated(Permutation(4), price=cost(noise, each="cell"), last=last)
    comparison = anneal.compare(problem, ["linear"], runs=2, steps=1000, kernel=kernel, workers=1)
    best = min(map(problem.energy, feasible_states(problem)))
    assert [(run.objective, run.feasible) for run in comparison.runs] == [(best, True)] * 2


# A problem's own moves.


class Walk(Nearest):
    """It tunes the width of its moves, and how often each is made."""

    def __init__(self):
        self.width, self.move_weights = 4.0, {"step": 1, "flip": 1}

    def initial_state(self, rng):
        return [3.0, -2.0]

    def propose_step(self, point, rng):
        return rng.integers(2), self.width * (rng.random() - 0.5)

    def apply_step(self, point, move):
        point[move[0]] += move[1]

    def propose_flip(self, point, rng):
        return rng.integers(2)

    def apply_flip(self, point, axis):
        point[axis] *= -1

    def tune(self, temperature, acceptance):
        self.width *= 0.6 + acceptance
        self.move_weights = {"step": 9, "flip": 1}


@both_kernels
def test_a_tuned_run_resumes_exactly_and_leaves_the_problem_alone(kernel, tmp_path):
    problem, options = Walk(), {"steps": 2000, "seed": 0, "kernel": kernel, "stages": 10}
    whole = anneal.solve(problem, **options)
    anneal.solve(problem, checkpoint=tmp_path / "run", callback=stop_at_call(4), **options)
    assert course(anneal.solve(problem, checkpoint=tmp_path / "run", **options)) == course(whole)
    assert problem.width == 4 and whole.feasible


@pytest.mark.parametrize(
    ("make", "kernel_class"), [(Walk, GuidedKernel), (Everything, CensoredKernel)]
)
def test_other_processes_change_nothing(make, kernel_class, monkeypatch):
    monkeypatch.setattr(processes, "_START_AFTER_SECONDS", 0)
    monkeypatch.setattr(processes, "_WORTH_SENDING_SECONDS", -1)
    here, spread = (kernel_class(make(), streams(0, 2)) for _ in range(2))
    with spread.spread_over(2):
        while spread.advance(1.0, 0) == 0 and not spread._pool._ready_pool():
            time.sleep(0.05)
        for kernel, _ in itertools.product((here, spread), range(3)):
            kernel.advance(1.0, 150)
            kernel.adapt(1.0, kernel.summarise().acceptance)
    np.testing.assert_equal(spread.export(), here.export())


class Team(anneal.Problem):
    def __init__(self, start):
        self.start = start

    def initial_state(self, rng):
        return self.start

    def neighbour(self, team, rng):
        return {*list(team)[1:], 8 * rng.integers(20), 8 * rng.integers(20)} - {
            rng.choice(list(team))
        }

    @anneal.cost
    def price(self, team):
        return abs(len(team) - 5) + noise(*team)


def test_the_order_in_which_a_set_was_filled_changes_nothing():
    class Kept(Team):
        def neighbour(self, team, rng):
            return super().neighbour(team, rng) | {160}

    starts = set([0, 8, 16]), set([16, 8, 0])  # noqa: C405
    assert list(starts[0]) != list(starts[1])
    first, second = (anneal.solve(Kept(start), steps=100, seed=0) for start in starts)
    assert course(first) == course(second) and type(first.best_state) is set


def test_a_neighbour_that_edits_its_argument_is_refused():
    class Editing(Team):
        def neighbour(self, team, rng):
            team[0] += 1
            return team

    with pytest.raises(anneal.ProblemError, match="neighbour edits the state"):
        anneal.solve(Editing([1, 2]), steps=100, seed=0)


# Rules that fail.


@both_kernels
@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        (lambda: 1 / 0, ZeroDivisionError, "arose in .*price.*'b'"),
        (lambda: math.nan, anneal.ProblemError, "price.*'b'.*returned nan"),
    ],
)
def test_a_rule_that_fails_in_mid_run_is_named_and_the_best_is_kept(kernel, fault, error, words):
    totals, calls = [], itertools.count()

    def price(items, number):
        return fault() if next(calls) > 1500 and number and len(items) == 3 else noise(items)

    problem = stated(Lists(6, ["a", "b"]), price=cost(price, each="list"))
    with pytest.raises(error, match=words) as raised:
        anneal.solve(
            problem,
            steps=5000,
            seed=0,
            kernel=kernel,
            callback=lambda p: totals.append(p.best_energy),
        )
    result, calls = raised.value.result, itertools.repeat(0)
    assert result.best_energy == pytest.approx(problem.energy(result.best_state))
    assert result.best_energy <= totals[-1] + 1e-12


def test_a_rule_that_changes_its_mind_is_refused():
    calls = itertools.count()
    problem = stated(Subset(3), drifting=cost(lambda value, cell: next(calls), each="cell"))
    with pytest.raises(anneal.ProblemError, match="same amount for the same part"):
        anneal.solve(problem, steps=500, seed=0)


@pytest.mark.parametrize("method", ["annealing", "tempering"])
def test_a_tight_knapsack_ends_feasible_on_a_short_budget(method):
    values, sizes = np.random.default_rng(0).integers(1, 100, (2, 200))
    space = Subset(200)
    problem = stated(
        space,
        load=space.totals(sizes),
        worth=cost(lambda chosen, item: -chosen * values[item], each="cell"),
        fits=constraint(lambda load, _: load - sizes.sum() // 50, each="load"),
    )
    steps = 3000 if method == "annealing" else 20_000
    replicas = 1 if method == "annealing" else 3
    assert anneal.solve(problem, steps=steps, method=method, replicas=replicas, seed=0).feasible


@pytest.mark.parametrize(("side", "power", "error"), [(2, 1, 1e-3), (1000, 2, 0.5)])
def test_a_box_ends_just_inside_a_limit_that_binds(side, power, error):
    ball = constraint(lambda x: (x @ x) ** power - 1)
    problem = stated(Box([-side] * 2, [side] * 2), height=cost(sum), ball=ball)
    result = anneal.solve(problem, steps=12_000, seed=0)
    assert result.best_state @ result.best_state < 1 + 6e-10
    assert result.best_energy == pytest.approx(-math.sqrt(2), abs=error)


def test_the_descent_polishes_a_point():
    def rosenbrock(x):
        return 100 * (x[1] - x[0] ** 2) ** 2 + (1 - x[0]) ** 2

    result = anneal.minimize(rosenbrock, [(-2, 2)] * 2, steps=20_000, seed=0)
    assert result.best_energy < 1e-10 and result.algorithms == ["annealing", "descent"]


def test_rounding_is_not_taken_for_a_change_in_a_rule():
    def weights(unit):
        loads = np.random.default_rng(0).integers(1, 100, 30) * unit
        overload = constraint(lambda stops, van: sum(loads[stops]) - 500 * unit, each="list")
        kernel = GuidedKernel(stated(Lists(30, 2), overload=overload), streams(0, 1))
        return kernel._replicas[0].ledger.weights * unit

    np.testing.assert_allclose(weights(1e-3), weights(1))


def test_a_sampler_finds_a_first_feasible_state_however_hot():
    space, ring = Choices(40, 3), [(v, (v + 1) % 40) for v in range(40)]
    clash = constraint(lambda ends, _: int(ends[0] == ends[1]), each="edges")
    problem = stated(space, edges=space.scopes(ring), clash=clash)
    kernel = CensoredKernel(problem, streams(0, 1))
    kernel.advance_blocks(np.array([100.0]), 20_000, 0.0)
    assert kernel.best_is_feasible.all()


def test_a_list_is_opened_although_no_one_item_repays_its_fee():
    space = Lists(12, 2, optional=True)
    fee = cost(lambda items, van: 40 * (len(items) > 0), each="list")
    problem = stated(space, fee=fee, lost=cost(lambda item: 5, each="unassigned"))
    result = anneal.solve(
        problem, steps=40_000, initial_state=[[], []], temperatures=(0.1, 0.1), seed=0
    )
    assert result.best_energy == 40
