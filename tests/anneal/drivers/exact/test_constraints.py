import itertools
import math

import numpy as np
import pytest

import anneal
from anneal.bench import compare_exactly
from anneal.drivers.exact import TooLargeError
from anneal.spaces import Choices, Subset


class Stones(anneal.Problem):
    """A walk on a ring, of which only some places are feasible."""

    def __init__(self, size, stones, walls=()):
        self.size, self.stones, self.walls = size, stones, walls

    def initial_state(self, rng):
        return rng.integers(self.size)

    def neighbour(self, place, rng):
        return (place + rng.choice([-1, 1])) % self.size

    @anneal.cost
    def height(self, place):
        return place

    @anneal.constraint
    def on_a_stone(self, place):
        return math.inf if place in self.walls else int(place not in self.stones)


def by_place(chain):
    order = np.argsort(chain.states)
    return chain.table.transition_matrix(math.inf).toarray()[order][:, order], order


def test_the_proposal_is_the_gamblers_ruin_between_neighbouring_stones():
    chain = anneal.exact(Stones(9, [0, 1, 4]), 2.0)
    proposal, order = by_place(chain)
    # A walk that steps toward a stone d places away gets there first with probability 1/d.
    between = np.array([[0, 1, 1 / 5], [1, 0, 1 / 3], [1 / 5, 1 / 3, 0]]) / 2
    np.testing.assert_allclose(proposal, between + np.diag(1 - between.sum(axis=1)))
    np.testing.assert_allclose(chain.table.start[order], np.array([3, 2, 4]) / 9)
    weights = np.exp(-np.array([0, 1, 4]) / 2)
    np.testing.assert_allclose(chain.stationary[order], weights / weights.sum())


def test_no_excursion_crosses_a_forbidden_state():
    proposal, _ = by_place(anneal.exact(Stones(9, [0, 4], walls=[2, 6, 8]), 1.0))
    np.testing.assert_allclose(proposal, np.eye(2))


def test_proposals_that_are_not_symmetric_still_give_the_boltzmann_distribution():
    class Drifting(Stones):
        def neighbour(self, place, rng):
            return (place + rng.choice([-1, 1, 1])) % self.size

        def log_proposal_ratio(self, place, later):
            return math.log(0.5 if later == (place + 1) % self.size else 2)

    chain = anneal.exact(Drifting(9, [0, 1, 4]), 2.0)
    np.testing.assert_allclose(chain.stationary, chain.boltzmann)


def test_a_problem_with_no_feasible_state_is_refused():
    with pytest.raises(anneal.InputError, match="none of the 5 states .* is feasible"):
        anneal.exact(Stones(5, []), 1.0)


def test_too_many_infeasible_states_are_refused_before_any_move():
    class Still(Stones):
        def neighbour(self, place, rng):
            raise AssertionError

    with pytest.raises(TooLargeError, match="more than 4,096 infeasible states"):
        anneal.exact(Still(5000, [0]), 1.0)


def test_the_chances_of_a_schedule_are_refused():
    with pytest.raises(anneal.InputError, match="space or rules.*use anneal.compare"):
        compare_exactly(Stones(5, [0]), ["linear"], steps=10)


class Exactly(anneal.Problem):
    """No move of one or two items keeps the sum, so only excursions join the feasible states."""

    def __init__(self):
        self.space, self.weights = Subset(5), np.array([1, 2, 4, 7, 14])

    @anneal.cost
    def count(self, taken):
        return taken.sum()

    @anneal.cost(guide=True)
    def nudge(self, taken):
        return 5 * taken[0]

    @anneal.constraint
    def total(self, taken):
        return abs(self.weights @ taken - 14)


def test_a_space_with_an_equality_is_one_chain_on_its_feasible_states():
    problem = Exactly()
    chain = anneal.exact(problem, 1.5)
    every = itertools.product([0, 1], repeat=5)
    weights = {x: math.exp(-sum(x) / 1.5) for x in every if problem.weights @ x == 14}
    assert len(chain) == len(weights) == 2
    for state, weight in weights.items():
        assert chain.stationary[chain.index(state)] == pytest.approx(weight / sum(weights.values()))


def test_a_large_space_is_refused_without_enumerating_its_feasible_states():
    class FirstOut(anneal.Problem):
        space = Subset(16)

        @anneal.cost
        def never_asked(self, taken):
            raise AssertionError

        @anneal.constraint
        def first(self, taken):
            return taken[0]

    with pytest.raises(TooLargeError, match="infeasible states"):
        anneal.exact(FirstOut(), 1.0)


def test_a_space_with_a_plain_energy_has_all_its_states():
    class Sum(anneal.Problem):
        space = Choices(2, 3)

        def energy(self, state):
            return state.sum()

    chain = anneal.exact(Sum(), 1.0)
    assert sorted(chain.energies) == [0, 1, 1, 2, 2, 2, 3, 3, 4]
    np.testing.assert_allclose(chain.stationary, chain.boltzmann)
