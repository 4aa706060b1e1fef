import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from anneal import InputError
from anneal.markov import MarkovChain, ReducibleChainError, Steps, metropolis_matrix

SEEDS = st.integers(0, 2**32)


def random_matrix(rng, n):
    weights = rng.random((n, n)) * (rng.random((n, n)) < 0.6) + 0.1 * ring(n, 0.5)
    return weights / weights.sum(axis=1, keepdims=True)


def ring(n, forward):
    shift = np.roll(np.eye(n), 1, axis=1)
    return forward * shift + (1 - forward) * shift.T


def two_states(p, q):
    return MarkovChain([[1 - p, p], [q, 1 - q]])


@given(SEEDS, st.sampled_from(["metropolis", "barker"]))
def test_the_construction_follows_its_formula(seed, rule):
    rng = np.random.default_rng(seed)
    proposal, pi = random_matrix(rng, 6), rng.random(6) * (rng.random(6) < 0.7)
    pi[0] = 3
    expected = np.zeros((6, 6))
    for x, y in np.argwhere(proposal * (1 - np.eye(6))):
        r = pi[y] * proposal[y, x] / (pi[x] * proposal[x, y]) if pi[x] else None
        accepted = 1 if r is None else min(1, r) if rule == "metropolis" else r / (1 + r)
        expected[x, y] = proposal[x, y] * accepted
    expected += np.diag(1 - expected.sum(axis=1))

    assert metropolis_matrix(pi, proposal, rule=rule) == pytest.approx(expected, abs=1e-14)
    thin = metropolis_matrix(pi, sparse.csr_array(proposal), rule=rule)
    assert thin.toarray() == pytest.approx(expected, abs=1e-14)
    assert MarkovChain(thin).detailed_balance(pi).violation < 1e-15


def test_barker_mixes_more_slowly():
    pi, proposal = [1, 2, 3, 4, 5], ring(5, 0.5)
    fast, slow = (metropolis_matrix(pi, proposal, rule=r) for r in ("metropolis", "barker"))
    assert MarkovChain(slow).spectral_gap.value < MarkovChain(fast).spectral_gap.value


def test_pi_is_right_across_hundreds_of_orders_of_magnitude():
    log_pi = -np.array([0, 300, 600, 250, 1, 400, 800, 500.0])
    chain = MarkovChain(metropolis_matrix(log_pi, ring(8, 0.3), log=True))
    assert chain.is_reversible
    assert chain.log_stationary == pytest.approx(log_pi - math.log(1 + math.exp(-1)), abs=1e-10)
    assert chain.spectral_gap.value is None
    assert "unresolved" in str(chain.spectral_gap)
    assert chain.mixing_time().steps is None


@pytest.mark.parametrize("depth", [1, 100, 5000])
def test_pi_of_a_one_way_cycle_is_its_holding_times(depth):
    log_rates, source = -depth * np.array([0.1, 1, 0.5, 0.9, 0.2]), np.arange(5)
    chain = MarkovChain(Steps.from_proposals(5, source, (source + 1) % 5, np.ones(5), log_rates))
    assert not chain.is_reversible
    assert chain.log_stationary - chain.log_stationary[0] == pytest.approx(log_rates[0] - log_rates)


@given(SEEDS)
def test_any_chain_agrees_with_matrix_powers(seed):
    matrix = random_matrix(np.random.default_rng(seed), 7)
    chain = MarkovChain(matrix)
    pi = np.linalg.matrix_power(matrix, 4096)[0]
    assert chain.stationary == pytest.approx(pi, rel=1e-9)
    distances = [abs(np.linalg.matrix_power(matrix, t) - pi).sum(axis=1) / 2 for t in range(200)]
    assert chain.distance(5) == pytest.approx(distances[5].max())
    assert chain.distance(6, start=2) == pytest.approx(distances[6][2])
    steps, lower, _ = chain.mixing_time(0.01)
    assert lower <= steps == next(t for t, d in enumerate(distances) if d.max() <= 0.01)


@pytest.mark.parametrize("p", [0.3, 1e-3, 1e-9, 1e-25])
def test_mixing_time_of_two_states(p):
    steps, lower, upper = two_states(p, 2 * p).mixing_time()
    assert steps == pytest.approx(math.ceil(math.log(0.25 * 1.5) / math.log1p(-3 * p)), rel=1e-9)
    assert lower <= steps <= upper
    assert (upper == math.inf) == (p < 1e-15)


def test_the_violation_is_located():
    matrix = [[0.5, 0.25, 0.25], [0.25, 0.15, 0.6], [0.25, 0.1, 0.65]]
    violation, x, y = MarkovChain(matrix).detailed_balance([1, 1, 1])
    assert (violation, x, y) == (pytest.approx(1 / 6), 1, 2)


def test_a_reducible_chain_gets_no_pi():
    chain = MarkovChain([[1, 0, 0, 0], [0.5, 0, 0.5, 0], [0, 0, 0, 1], [0, 0, 1, 0]])
    assert [list(states) for states in chain.closed_classes] == [[0], [2, 3]]
    assert list(chain.transient_states) == [1]
    assert (chain.is_irreducible, chain.period, chain.spectral_gap.value) == (False, 2, 0)
    assert chain.mixing_time().steps == math.inf
    with pytest.raises(ReducibleChainError, match="2 closed classes"):
        _ = chain.stationary


def test_transient_states_have_no_weight_but_slow_the_chain():
    chain = MarkovChain([[0.9, 0.1, 0], [0, 0.5, 0.5], [0, 0.5, 0.5]])
    assert chain.stationary == pytest.approx([0, 0.5, 0.5])
    assert chain.spectral_gap.value == pytest.approx(0.1)
    assert chain.mixing_time().steps == 14


@pytest.mark.parametrize(("n", "forward", "period"), [(6, 0.5, 2), (7, 0.5, 1), (6, 1, 6)])
def test_period_and_gap_of_a_ring(n, forward, period):
    chain = MarkovChain(ring(n, forward))
    assert chain.period == period
    assert chain.spectral_gap.value == pytest.approx(1 - math.cos(2 * math.pi / n))
    absolute = 0 if period > 1 else 1 - math.cos(math.pi / n)
    assert chain.spectral_gap.absolute == pytest.approx(absolute)


def test_rounding_does_not_hide_a_period():
    proposal = np.kron([[0, 1], [1, 0]], np.full((7, 7), 1 / 7))
    assert MarkovChain(metropolis_matrix(np.ones(14), proposal)).period == 2


def test_a_large_sparse_chain():
    bits = 12
    states = np.arange(2**bits)
    targets = np.append(states[:, None] ^ (1 << np.arange(bits)), states[:, None], axis=1).ravel()
    chances = np.full(len(targets), 1 / (bits + 1))
    chain = MarkovChain(sparse.csr_array((chances, (states.repeat(bits + 1), targets))))
    assert chain.spectral_gap[:2] == pytest.approx((2 / (bits + 1),) * 2)
    assert chain.distance(1, start=0) == pytest.approx(1 - (bits + 1) / 2**bits)
    with pytest.raises(InputError, match="limited to 1,024 states"):
        chain.mixing_time()


def test_one_state():
    chain = MarkovChain([[1]])
    assert (list(chain.stationary), chain.period, chain.mixing_time().steps) == ([1], 1, 0)
    assert chain.detailed_balance().violation == 0


@pytest.mark.parametrize(
    ("target", "proposal", "cause"),
    [
        ([1, 1], [[0.5, 0.6], [0.5, 0.4]], "row 0 sums to 1.1"),
        ([1, 1], [[1.5, -0.5], [0, 1]], "not -0.5"),
        ([1, 1], [[np.nan, 1], [0, 1]], "not nan"),
        ([1, 1], [[1, 0]], "square"),
        ([1, -1], np.eye(2), "-1.0, which is not a weight"),
        ([0, 0], np.eye(2), "above zero"),
        ([1, 1, 1], np.eye(2), "each of 2 states"),
    ],
)
def test_bad_input_is_named(target, proposal, cause):
    with pytest.raises(InputError, match=cause):
        metropolis_matrix(target, proposal)
