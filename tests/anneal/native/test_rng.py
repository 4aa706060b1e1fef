import itertools
import pickle
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from anneal.native import Rng, inline, jit, load_rng, store_rng, streams


@inline
def every_draw(rng, out):
    out[0], out[1] = rng.integers(10), rng.integers(-3, 9, endpoint=True)
    out[2], out[3], out[4] = rng.random(), rng.normal(1.0, 2.0), rng.uniform(-1.0, 1.0)
    out[5], out[6], out[7] = rng.choice(7), rng.choice((-1, 1)), rng.integers(3 * 2**61) >> 20
    out[8] = rng.choice(np.array([4, 5]), p=np.array([0.3, 0.7]))
    out[9] = rng.integers(0, 5, size=100, dtype=np.int8).sum()
    out[10] = rng.choice(50, 3, replace=False)[2]
    out[11] = rng.permutation(9)[4]
    out[12] = rng.normal(out[:2], 0.5)[1]
    rng.shuffle(out)


@jit
def every_draw_compiled(stream, out):
    rng = load_rng(stream)
    every_draw(rng, out)
    store_rng(rng, stream)


def test_machine_code_makes_the_same_draws():
    for stream in streams(5, 20):
        rng, ours, theirs = Rng(stream), np.zeros(13), np.zeros(13)
        every_draw(rng, ours)
        every_draw_compiled(stream, theirs)
        np.testing.assert_allclose(ours, theirs, rtol=1e-14)
        assert (rng.stream == stream).all()


def test_many_draws_equal_as_many_single_ones():
    one, many = Rng(1), Rng(1)
    for size in (3, 5000, 40):
        assert [one.integers(2, 1000) for _ in range(size)] == many.integers(2, 1000, size).tolist()
        assert [one.random() for _ in range(size)] == many.random(size).tolist()


def test_a_copy_goes_on_where_the_original_does():
    rng = Rng(2)
    rng.random()
    copy = pickle.loads(pickle.dumps(rng))
    assert copy.random(100).tolist() == rng.random(100).tolist()


def test_a_stream_does_not_depend_on_how_many_there_are():
    assert (streams(3, 2) == streams(3, 9)[:2]).all()
    assert len({tuple(row) for row in [*streams(3, 9), *streams(3, 9, 1), *streams(4, 9)]}) == 27


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        (lambda rng: rng.integers(2, 5), dict.fromkeys((2, 3, 4), 1 / 3)),
        (lambda rng: rng.integers(3 * 2**61) % 3, dict.fromkeys(range(3), 1 / 3)),
        (lambda rng: rng.choice("ab", p=[0.2, 0.8]), {"a": 0.2, "b": 0.8}),
        (
            lambda rng: tuple(rng.permutation(3)),
            dict.fromkeys(itertools.permutations(range(3)), 1 / 6),
        ),
        (
            lambda rng: tuple(rng.choice(3, 2, replace=False)),
            dict.fromkeys(itertools.permutations(range(3), 2), 1 / 6),
        ),
        (
            lambda rng: tuple(rng.choice(5, 5, replace=False)[3:]),
            dict.fromkeys(itertools.permutations(range(5), 2), 1 / 20),
        ),
        (
            lambda rng: tuple(rng.choice(3, 2, replace=False, p=[0.5, 0.5, 0])),
            {(0, 1): 0.5, (1, 0): 0.5},
        ),
    ],
)
def test_discrete_draws_follow_their_law(draw, law):
    rng, n = Rng(7), 4000
    counts = Counter(draw(rng) for _ in range(n))
    assert counts.keys() == law.keys()
    assert stats.chisquare([counts[k] for k in law], [n * p for p in law.values()]).pvalue > 1e-5


def test_continuous_draws_follow_their_law():
    rng = Rng(8)
    assert stats.kstest(rng.normal(3, 2, 5000), stats.norm(3, 2).cdf).pvalue > 1e-5
    assert stats.kstest(rng.uniform(-1, 3, 5000), stats.uniform(-1, 4).cdf).pvalue > 1e-5


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.integers(0),
        lambda rng: rng.choice([]),
        lambda rng: rng.choice(2, 3, replace=False),
        lambda rng: rng.choice(2, p=[0.5, 0.6]),
    ],
)
def test_impossible_draws_are_refused(draw):
    with pytest.raises(ValueError, match="rng"):
        draw(Rng(0))
