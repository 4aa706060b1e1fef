import itertools
import math
import random
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from anneal import Rng
from anneal.drivers.exact import NotEnumerableError, TooLargeError, outcomes


def even(values):
    values = list(values)
    return dict.fromkeys(values, 1 / len(values))


def shuffled(items, rng):
    rng.shuffle(items)
    return tuple(np.ravel(items).tolist())


def redraw_second(rng, n=5):
    i, j = rng.integers(n), rng.integers(n)
    while j == i:
        j = rng.integers(n)
    return i, j


def redraw_both(rng):
    while True:
        i, j = rng.integers(0, 6, size=2)
        if i < 2 <= j:
            return i, j


def fill_a_set(rng):
    picked = set()
    while len(picked) < 3:
        picked.add(rng.integers(4))
    return frozenset(picked)


def recurse(rng):
    j = rng.integers(4)
    return j if j else recurse(rng)


def give_up(rng):
    for _ in range(12):
        if (j := rng.integers(10)) >= 8:
            return j
    return None


def count_tries(rng):
    tries = 0
    while rng.random() < 0.5:
        tries += 1
    return min(tries // 2, 2)


def remember_a_failure(rng):
    failed = False
    while (j := rng.integers(4)) < 2:
        failed = failed or j == 1
    return failed


def one_draw_many_tests(rng):
    u = rng.random()
    return "a" if u < 0.2 else "b" if np.float64(0.7) > u else "c" if u <= 1 else "never"


def derange(rng):
    while ((order := rng.permutation(3)) == np.arange(3)).any():
        pass
    return tuple(order)


EXACT = [
    (lambda rng: rng.integers(2, 4, endpoint=True), even([2, 3, 4])),
    (lambda rng: tuple(rng.integers([0, 5], [2, 7])), even(itertools.product([0, 1], [5, 6]))),
    (lambda rng: tuple(rng.integers(2) for _ in "aaa"), even(itertools.product([0, 1], repeat=3))),
    (lambda rng: rng.choice("abb"), {"a": 1 / 3, "b": 2 / 3}),
    (lambda rng: rng.choice(4, p=[0.1, 0, 0.2, 0.7]), {0: 0.1, 2: 0.2, 3: 0.7}),
    (lambda rng: tuple(rng.choice(4, 3, replace=False)), even(itertools.permutations(range(4), 3))),
    (lambda rng: tuple(rng.permutation(4)), even(itertools.permutations(range(4)))),
    (lambda rng: shuffled([1, 2, 3], rng), even(itertools.permutations([1, 2, 3]))),
    (lambda rng: shuffled(np.eye(2), rng), even([(1, 0, 0, 1), (0, 1, 1, 0)])),
    (lambda rng: int(rng.random() * 2.5), {0: 0.4, 1: 0.4, 2: 0.2}),
    (lambda rng: int(rng.uniform(-2, 2)), {-1: 0.25, 0: 0.5, 1: 0.25}),
    (lambda rng: int((rng.random(2) < 0.25).sum()), {0: 9 / 16, 1: 6 / 16, 2: 1 / 16}),
    (one_draw_many_tests, {"a": 0.2, "b": 0.5, "c": 0.3}),
    (redraw_second, even(itertools.permutations(range(5), 2))),
    (redraw_both, even(itertools.product([0, 1], range(2, 6)))),
    (fill_a_set, even(map(frozenset, itertools.combinations(range(4), 3)))),
    (recurse, even([1, 2, 3])),
    (derange, even([(1, 2, 0), (2, 0, 1)])),
    (give_up, {None: 0.8**12, 8: (1 - 0.8**12) / 2, 9: (1 - 0.8**12) / 2}),
    (count_tries, {0: 0.75, 1: 0.1875, 2: 0.0625}),
    (remember_a_failure, {False: 2 / 3, True: 1 / 3}),
]


@pytest.mark.parametrize(("function", "expected"), EXACT)
def test_probabilities_are_exact(function, expected):
    assert outcomes(function) == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize(
    "function",
    [
        lambda rng: tuple(rng.choice([3, 4, 5], 2, replace=False, p=[0.2, 0.3, 0.5])),
        lambda rng: tuple(rng.choice([-1, 1], size=(1, 2), p=[0.3, 0.7]).ravel()),
        lambda rng: (x := rng.integers(3, size=(2, 1), dtype=np.int8)).tobytes() + bytes(x.shape),
        lambda rng: tuple(np.where(rng.random(2) >= np.array([0.3, 0.6]), 1, -1)),
        lambda rng: tuple((rng.random(2) * 3).astype(int)),
        lambda rng: 1 - rng.random() > 0.3,
    ],
)
def test_the_real_generator_agrees(function):
    rng, chances = Rng(1), outcomes(function)
    counts = Counter(function(rng) for _ in range(3000))
    assert counts.keys() == chances.keys()
    expected = [3000 * chances[value] for value in counts]
    assert stats.chisquare(list(counts.values()), expected).pvalue > 1e-5


@pytest.mark.parametrize(
    "function",
    [
        lambda rng: rng.normal(),
        lambda rng: 1 + rng.uniform(-1, 1),
        lambda rng: math.log(rng.random()),
        lambda rng: np.log(rng.random()),
        lambda rng: rng.random() ** 2 < 0.5,
        lambda rng: rng.random() < rng.random(),
        lambda rng: np.zeros(2).fill(rng.random()),
        lambda rng: tuple(np.argsort(rng.random(3))),
    ],
)
def test_continuous_draws_are_refused(function):
    with pytest.raises(NotEnumerableError, match="continuous draws can't be enumerated"):
        outcomes(function)


def test_a_redraw_does_not_count_as_another_dimension():
    assert len(outcomes(lambda rng: redraw_second(rng, 60), limit=20_000)) == 60 * 59


def never_stop(rng):
    while rng.integers(5) < 9:
        pass


@pytest.mark.parametrize(
    "function",
    [
        never_stop,
        lambda rng: rng.permutation(50)[0],
        lambda rng: rng.integers(10**12),
        lambda rng: rng.integers(2, size=10**9)[0],
        lambda rng: sum(rng.integers(2) for _ in range(500)),
    ],
)
def test_too_many_outcomes_are_refused_after_few_runs(function):
    calls = itertools.count()
    with pytest.raises(TooLargeError):
        outcomes(lambda rng: (next(calls), function(rng))[1])
    assert next(calls) < 3000


def test_hidden_randomness_is_noticed():
    hidden = random.Random(0)
    with pytest.raises(NotEnumerableError, match="don't come from rng"):
        outcomes(lambda rng: rng.integers(5, 6 + hidden.randrange(9, 99)))
