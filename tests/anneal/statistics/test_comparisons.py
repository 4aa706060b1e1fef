import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import anneal
from anneal.statistics import holm, median, paired_test, success_rate, time_to_solution


def test_the_medians_interval_is_the_textbook_one():
    assert median(range(1, 21)) == (10.5, 6, 15)
    assert median(range(6)) == (2.5, 0, 5)
    assert median(range(5)) == (2, -math.inf, math.inf)


def test_the_medians_interval_covers_a_skewed_law():
    samples = np.random.default_rng(0).exponential(size=(1000, 17))
    covered = np.mean([low <= math.log(2) <= high for _, low, high in map(median, samples)])
    assert covered == pytest.approx(1 - 2 * stats.binom.cdf(4, 17, 0.5), abs=0.025)


@pytest.mark.parametrize("successes", [0, 1, 7, 20])
def test_the_success_rates_interval_is_exact(successes):
    exact = stats.binomtest(successes, 20).proportion_ci()
    assert success_rate(successes, 20) == pytest.approx((successes / 20, *exact))


def test_time_to_solution():
    assert time_to_solution(success_rate(10, 20), 3).value == pytest.approx(3 * math.log2(100))
    assert time_to_solution(success_rate(20, 20), 3)[:2] == (3, 3)
    # With no success, (1 - p)²⁰ = 0.025 at the upper end of the rate.
    bound = 3 * math.log(0.01) * 20 / math.log(0.025)
    assert time_to_solution(success_rate(0, 20), 3) == (math.inf, pytest.approx(bound), math.inf)


@pytest.mark.parametrize("n", [7, 30, 80])
def test_p_is_wilcoxons(n):
    first, second = np.random.default_rng(n).normal([[0], [0.4]], size=(2, n))
    assert paired_test(first, second).p == pytest.approx(stats.wilcoxon(first, second).pvalue)


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=9))
def test_p_is_exact_with_ties(differences):
    untied = np.array([d for d in differences if d])
    ranks = stats.rankdata(np.abs(untied))
    signs = 1 - 2 * (np.arange(2 ** len(untied))[:, None] >> np.arange(len(untied)) & 1)
    as_extreme = np.abs(signs @ ranks) >= abs(np.sign(untied) @ ranks)
    assert paired_test(differences, [0] * len(differences)).p == pytest.approx(as_extreme.mean())


def test_infinity_is_worst_and_rounding_is_a_tie():
    test = paired_test([1, 5, math.inf, 0.1 + 0.2], [math.inf, 4, math.inf, 0.3])
    assert (test.wins, test.ties, test.losses, test.effect) == (1, 2, 1, pytest.approx(1 / 3))


def test_unpaired_values_are_refused():
    with pytest.raises(anneal.InputError, match="same length"):
        paired_test([1, 2], [1])


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
