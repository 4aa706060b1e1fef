"""Spaces and rules sample exp(-cost/T) on their feasible states, as enumeration gives it."""

import collections
import math

import numpy as np
import pytest
from scipy import integrate, special

import anneal
from anneal.spaces import Box, Choices, Groups, Lists, Permutation, Product, Subset
from anneal.states import freeze
from tests.battery import Space, assert_boltzmann
from tests.ruled import constraint, cost, every_state, feasible_states, noise, stated

#: Each item has two groups, in a ring, so no swap is allowed.
RING = np.eye(3, dtype=bool) | np.roll(np.eye(3, dtype=bool), 1, axis=1)
MASK = np.array([[1, 1, 0], [1, 1, 1], [1, 1, 1]], bool)
#: A space, the parts that its rules see, and a constraint on them.
SPACES = {
    "choices": (Choices((2, 2), 2), "row", lambda row, n: row.sum() - 1 - n),
    "pinned choices": (Choices(3, 3, fixed={1: 2}, allowed=MASK), "cell", lambda v, n: v + n - 3),
    "groups": (Groups(3, 2, sizes=[(1, 3), (0, 2)]), "group", lambda items, n: items.sum() - 2),
    "subset": (Subset(4, size=2), "cell", lambda v, n: v * n - 2),
    "repeats": (Permutation(2, repeats=2), "cell", lambda v, n: v * n - 2),
    "lists": (Lists(3, 2, fixed={0: 1}), "list", lambda items, n: len(items) - 2),
    "optional lists": (
        Lists(2, 2, True, allowed=[[True, True], [True, False]]),
        "list",
        lambda items, n: len(items) - 1,
    ),
    "box": (Box([0, -1], [2, 1], integer=True), "cell", lambda v, n: v - 1),
    "product": (Product(a=Permutation(3), b=Subset(1)), "a.cell", lambda v, n: v * n - 3),
}


def priced(space, each, **members):
    return stated(space, price=cost(lambda *part: 2 * noise(*part), each=each), **members)


def battery(problem, states, temperatures=(1.0,), steps=80, replicas=96, **options):
    sweeps = steps // (problem.space.size if hasattr(problem, "space") else 1)
    assert_boltzmann(
        problem, states, "metropolis", temperatures, sweeps=sweeps, replicas=replicas, **options
    )


@pytest.mark.parametrize("is_constrained", [False, True], ids=["free", "constrained"])
@pytest.mark.parametrize("name", SPACES)
def test_every_space_passes_the_battery(name, is_constrained):
    space, each, limit = SPACES[name]
    problem = priced(
        space, each, **{"limit": constraint(limit, each=each)} if is_constrained else {}
    )
    states = feasible_states(problem)
    assert (len(states) < len(every_state(space))) == is_constrained
    battery(problem, states)


def test_sizes_and_permissions_that_only_a_longer_cycle_connects():
    problem = priced(Groups(3, 3, sizes=1, allowed=RING), "group")
    assert len(states := feasible_states(problem)) == 2
    battery(problem, states, steps=400, replicas=64)


def islands():
    """No one move leads from a feasible state to another."""
    space = Choices(3, 2)
    return priced(space, "cell", alike=constraint(lambda state: state.max() - state.min()))


def test_feasible_states_that_connect_only_through_infeasible_ones():
    battery(problem := islands(), feasible_states(problem))


def test_an_excursion_that_is_cut_short_keeps_the_distribution(monkeypatch):
    monkeypatch.setattr("anneal.incremental.replica.MOST_MOVES", 3)
    battery(problem := islands(), feasible_states(problem))


def test_tempering():
    space, each, limit = SPACES["groups"]
    problem = priced(space, each, limit=constraint(limit, each=each))
    battery(problem, feasible_states(problem), (0.3, 2.0), steps=48, tempering=True)


class Staircase(anneal.Problem):
    """Its own move prefers to go up, and every third step is infeasible."""

    def initial_state(self, rng):
        return 0

    def neighbour(self, step, rng):
        return (step + (1 if rng.random() < 0.7 else -1)) % 6

    def log_proposal_ratio(self, step, after):
        return math.log(3 / 7 if after == (step + 1) % 6 else 7 / 3)

    @anneal.cost
    def height(self, step):
        return 0.3 * step

    @anneal.constraint
    def is_sound(self, step):
        return int(step % 3 == 2)


def test_own_asymmetric_moves_need_their_ratio():
    class Biased(Staircase):
        def log_proposal_ratio(self, step, after):
            return 0.0

    battery(Staircase(), [0, 1, 3, 4])
    with pytest.raises(AssertionError, match="fails invariance"):
        battery(Biased(), [0, 1, 3, 4], steps=10)


@pytest.mark.parametrize(
    "space",
    [
        *(space for space, *_ in SPACES.values()),
        Groups(3, 3, sizes=(0, 2), allowed=RING),
        Groups(4, 2, sizes=2, fixed={0: 1}),
        Subset(3, size=(1, 2)),
        Permutation(4),
        Lists(3, 2, True, fixed={2: 0}),
    ],
    ids=repr,
)
def test_a_neighbour_is_exactly_as_likely_as_its_reverse(space):
    table = anneal.exact(stated(space, energy=lambda self, state: 0), 1.0)
    assert set(map(freeze, table.states)) == set(map(freeze, every_state(space)))
    moves = table.transition_matrix.toarray()
    np.testing.assert_allclose(moves, moves.T, atol=1e-14)


def test_a_continuous_box_has_the_exact_moments():
    def energy(x, y):
        return 2 * (x - y) ** 2 + x

    problem = stated(
        Box([-1, 0], [2, 1]),
        valley=cost(lambda point: energy(*point.tolist())),
        limit=constraint(lambda point: point[0] + point[1] - 1),
    )

    def integral(function):
        weighted = lambda x, y: function((x, y)) * math.exp(-energy(x, y))  # noqa: E731
        return integrate.dblquad(weighted, 0, 1, -1, lambda y: 1 - y)[0]

    samples = anneal.sample(problem, 1.0, draws=700, chains=2, burn_in=1500, thin=10, seed=0)
    for moment in (lambda p: p[0], lambda p: p[1], lambda p: p[0] * p[1], lambda p: p[0] ** 2):
        found, exact = samples.mean(moment), integral(moment) / integral(lambda p: 1)
        assert abs(found.value - exact) < 4 * found.error < 0.08


def test_sample_finds_the_feasible_states_from_outside_and_ignores_guides():
    problem = priced(
        Choices(3, 3),
        "cell",
        total=constraint(lambda state: abs(state.sum() - 2)),
        lure=cost(lambda state: 50 * state[0], guide=True),
    )
    space = Space(problem, feasible_states(problem))
    samples = anneal.sample(
        problem, 0.8, draws=300, chains=2, burn_in=600, thin=12, seed=0, initial_state=[2, 2, 2]
    )
    numbers = space.number(state for chain in samples.states for state in chain)
    np.testing.assert_allclose(samples.energies.ravel(), space.energies[numbers])
    assert space.frequency_p_value(numbers, 0.8) > 1e-4 > space.frequency_p_value(numbers, 0.3)


def test_sample_refuses_a_problem_with_no_feasible_state():
    problem = priced(Subset(2), "cell", never=constraint(lambda state: 1 + state[0]))
    with pytest.raises(anneal.ProblemError, match="still in a forbidden state"):
        anneal.sample(problem, 1.0, draws=5, burn_in=50, seed=0)


@pytest.mark.parametrize("name", ["choices", "lists"])
def test_population_annealing_measures_ln_z_of_the_feasible_states(name):
    space, each, limit = SPACES[name]
    space = Lists(3, 2) if name == "lists" else space
    problem = priced(space, each, limit=constraint(limit, each=each))
    # Starts of its own are not uniform, so they must not be used.
    problem.initial_state = lambda rng: feasible_states(problem)[0]
    energies = np.array([problem.energy(state) for state in feasible_states(problem)])
    found = anneal.population_annealing(problem, [3, 1], replicas=600, sweeps=1, seed=0)
    exact = [special.logsumexp(-energies / temperature) for temperature in (3, 1)]
    np.testing.assert_allclose(found.log_z, exact, atol=0.14)  # Four standard errors.
    assert all(map(problem.is_feasible, found.states))


@pytest.mark.parametrize("name", ["groups", "optional lists"])
def test_population_annealing_refuses_a_space_that_it_cannot_draw_evenly(name):
    space, each, _ = SPACES[name]
    draws = collections.Counter(freeze(space.random_state(anneal.Rng(n))) for n in range(600))
    assert max(draws.values()) > 1.4 * min(draws.values())
    with pytest.raises(anneal.ProblemError, match="equally likely"):
        anneal.population_annealing(priced(space, each), [1.0], replicas=8, seed=0)
