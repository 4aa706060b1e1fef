import itertools
import math

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import anneal
from anneal.drivers.exact import NotEnumerableError, TooLargeError, explore
from anneal.kernels import MetropolisKernel
from anneal.markov import ReducibleChainError, metropolis_matrix
from anneal.native import streams
from problems import QUBO, TSP, Coloring, Ising, MaxCut


class Line(anneal.Problem):
    """0 to 4 are allowed, and the steps lean to the right."""

    def initial_state(self, rng):
        return rng.choice([0, 2], p=[0.25, 0.75])

    def energy(self, x):
        return (x - 1) ** 2 if 0 <= x < 5 else math.inf

    def neighbour(self, x, rng):
        return x + 1 if rng.random() < 0.7 else x - 1

    def log_proposal_ratio(self, x, y):
        return (y - x) * math.log(0.3 / 0.7)


class Bag(anneal.Problem):
    """Two kinds of move that undo each other, from a start that is forbidden."""

    move_weights = {"add": 3, "drop": 1}

    def initial_state(self, rng):
        return {0, 1, 2}

    def energy(self, bag):
        return -sum(bag) if len(bag) < 3 else math.inf

    def propose_add(self, bag, rng):
        return None if (item := rng.integers(3)) in bag else item

    def propose_drop(self, bag, rng):
        return item if (item := rng.integers(3)) in bag else None

    def apply_add(self, bag, item):
        bag.add(item)

    def apply_drop(self, bag, item):
        bag.remove(item)

    def delta_add(self, bag, item):
        return -item if len(bag) < 2 else math.inf

    def log_proposal_ratio_add(self, bag, item):
        return -math.log(3)

    def log_proposal_ratio_drop(self, bag, item):
        return math.log(3)


class Swaps(anneal.Problem):
    def __init__(self, wrap, unwrap=list):
        self.wrap, self.unwrap = wrap, unwrap

    def initial_state(self, rng):
        return self.wrap([0, 1, 2, 3])

    def energy(self, state):
        return float(np.dot(self.unwrap(state), [1, 2, 4, 8]))

    def neighbour(self, state, rng):
        items = self.unwrap(state)
        i = j = rng.integers(4)
        while j == i:
            j = rng.integers(4)
        items[i], items[j] = items[j], items[i]
        return self.wrap(items)


COUPLINGS = np.triu(np.random.default_rng(0).normal(size=(4, 4)), 1)
BUILT_IN = {
    "ising": lambda: Ising(COUPLINGS),
    "qubo": lambda: QUBO(COUPLINGS + np.diag([1, -1, 0.5, 0])),
    "maxcut": lambda: MaxCut.from_networkx(nx.cycle_graph(5)),
    "coloring": lambda: Coloring(nx.cycle_graph(4), 3),
    "tsp": lambda: TSP.from_coordinates(np.random.default_rng(1).random((5, 2))),
    "one-way tsp": lambda: TSP.from_matrix(
        np.random.default_rng(2).random((5, 5)) * (1 - np.eye(5))
    ),
}


def test_the_matrix_is_the_textbook_construction():
    chain = anneal.exact(Line(), 1.5)
    assert sorted(chain.states) == [0, 1, 2, 3, 4]
    proposal = 0.7 * np.eye(5, k=1) + 0.3 * np.eye(5, k=-1) + np.diag([0.3, 0, 0, 0, 0.7])
    expected = metropolis_matrix(np.exp(-((np.arange(5) - 1) ** 2) / 1.5), proposal)
    in_order = np.ix_(chain.states, chain.states)
    assert chain.transition_matrix.toarray() == pytest.approx(expected[in_order], abs=1e-15)
    assert chain.table.start[[chain.index(0), chain.index(2)]] == pytest.approx([0.25, 0.75])
    assert "covers only the 5 states reached from 2 starts" in repr(chain)


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_problems_keep_detailed_balance(name):
    warm = anneal.exact(BUILT_IN[name](), 1.0)
    for chain in map(warm.at, (0.001, 0.7, math.inf)):
        assert chain.is_irreducible and chain.period == 1
        assert chain.detailed_balance(chain.boltzmann).violation < 1e-12
        assert chain.stationary == pytest.approx(chain.boltzmann, rel=1e-9, abs=1e-300)


@pytest.mark.parametrize("make", [Line, Bag, *BUILT_IN.values()], ids=["line", "bag", *BUILT_IN])
def test_the_loop_runs_the_chain_that_was_derived(make):
    problem, replicas, steps = make(), 1500, 6
    table = explore(problem)
    kernel = MetropolisKernel(problem, streams(3, replicas))
    kernel.advance(1.0, steps)
    ends = np.bincount([table.index(kernel.state(r)) for r in range(replicas)], None, len(table))

    def p_value(temperature):
        matrix = table.transition_matrix(temperature).toarray()
        expected = replicas * table.start @ np.linalg.matrix_power(matrix, steps)
        bins = np.where(expected < 5, expected.argmax(), np.arange(len(table)))
        used = np.unique(bins)
        return stats.chisquare(*(np.bincount(bins, x)[used] for x in (ends, expected))).pvalue

    assert p_value(1.0) > 1e-5 > p_value(0.3)


def test_a_forbidden_start_is_left_for_good():
    chain = anneal.exact(Bag(), 2.0)
    assert [chain.states[i] for i in chain.transient_states] == [{0, 1, 2}]
    assert chain.stationary == pytest.approx(chain.boltzmann)


@pytest.mark.parametrize(
    "forms",
    [
        (list,),
        (tuple,),
        (np.array,),
        (lambda items: np.array(items, float),),
        (lambda items: dict(enumerate(items)), lambda state: [state[i] for i in range(4)]),
        (lambda items: set(enumerate(items)), lambda state: [item for _, item in sorted(state)]),
    ],
)
def test_states_may_be_of_any_common_type(forms):
    chain = anneal.exact(Swaps(*forms), 3.0)
    orders = list(itertools.permutations(range(4)))
    weights = np.exp(-np.dot(orders, [1, 2, 4, 8]) / 3)
    places = [chain.index(forms[0](list(order))) for order in orders]
    assert chain.stationary[places] == pytest.approx(weights / weights.sum(), rel=1e-12)


def test_the_mean_energy_of_a_ring():
    chain = anneal.exact(Ising.from_networkx(nx.cycle_graph(8)), 2.0)
    assert chain.stationary @ chain.energies == pytest.approx(-3.72519, abs=1e-5)


def test_pi_stays_right_where_steps_underflow():
    chain = anneal.exact(Ising.from_networkx(nx.cycle_graph(6)), 0.002)
    assert chain.log_stationary == pytest.approx(-(chain.energies + 6) / 0.002 - math.log(2))
    assert not chain.spectral_gap.resolved
    with pytest.raises(ReducibleChainError):
        _ = chain.at(0).stationary


def test_given_starts_that_cannot_meet():
    chain = anneal.exact(Swaps(list), 1.0, starts=[[0, 0, 0, 1], [0, 0, 1, 1]])
    assert sorted(map(len, chain.closed_classes)) == [4, 6]
    assert "reducible" in repr(chain)
    with pytest.raises(anneal.InputError, match="not reached"):
        chain.index([1, 1, 1, 1])


def test_a_wrong_delta_shows_in_pi():
    class Doubled(Bag):
        def delta_drop(self, bag, item):
            return 2 * item

    chain = anneal.exact(Doubled(), 1.0)
    assert chain.detailed_balance(chain.boltzmann).violation > 0.01


@pytest.mark.parametrize("size", [30, 50, 5000])
def test_a_huge_problem_is_refused_after_little_work(size):
    calls = itertools.count()

    class Bits(Swaps):
        def initial_state(self, rng):
            return (
                [rng.integers(2) for _ in range(size)] if size < 40 else rng.integers(2, size=size)
            )

        def energy(self, state):
            return 0 * next(calls)

    with pytest.raises(TooLargeError, match="Bits is too large"):
        anneal.exact(Bits(list), 1.0)
    assert next(calls) < 4000


def test_an_endless_space_is_refused():
    class Integers(Line):
        def energy(self, x):
            return abs(x)

    with pytest.raises(TooLargeError, match="more than 500 states"):
        anneal.exact(Integers(), 1.0, max_states=500)


def test_what_cannot_be_analysed_is_explained():
    class Drift(Line):
        def neighbour(self, x, rng):
            return x + rng.uniform(-1, 1)

    class InPlace(Swaps):
        def neighbour(self, state, rng):
            state.append(state.pop(0))
            return state

    with pytest.raises(NotEnumerableError, match="in neighbour, .* continuous draws"):
        anneal.exact(Drift(), 1.0)
    with pytest.raises(anneal.ProblemError, match="should only read"):
        anneal.exact(InPlace(list), 1.0)
    with pytest.raises(anneal.InputError, match=r"Coloring\(graph, k\)"):
        anneal.exact(Coloring(nx.cycle_graph(4)), 1.0)
    with pytest.raises(anneal.InputError, match="temperature"):
        anneal.exact(Line(), -1)
