import numpy as np
import pytest

from anneal.native import jit, streams
from anneal.native import vectors as v


@jit
def draw(block, out):
    generator = v.load_generator(block)
    for row in range(len(out)):
        words, generator = v.next_words(generator)
        v.store(out, row, words)
    v.store_generator(generator, block)


@jit
def operate(values, out):
    a, b = v.load(values, 0), v.load(values, 1)
    v.store(out, 0, a * b + 3 - b)
    v.store(out, 1, ((a >> 2) ^ (b << 1)) | (a & 5))
    v.store(out, 2, v.where(a < b, a, b))
    v.store(out, 3, v.where((a >= b) & (a > 9), v.splat(values[0, 0]), 7))
    v.store(out, 4, v.convert(v.convert(v.convert(a, np.int32), np.float32) * 0.5, out))
    return a <= b, v.count_lanes(a == b)


@jit
def transform(words, exponentials, x, powers):
    for row in range(len(words)):
        v.store(exponentials, row, v.exponential(v.load(words, row)))
        v.store(powers, row, v.exp(v.load(x, row)))


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_operators_agree_with_numpy(dtype):
    values = np.random.default_rng(0).integers(0, 256, (2, v.LANES)).astype(dtype)
    values[1, :5] = values[0, :5]
    (a, b), out = values, np.empty((5, v.LANES), dtype)
    mask, equal = operate(values, out)
    expected = [
        a * b + 3 - b,
        ((a >> 2) ^ (b << 1)) | (a & 5),
        np.minimum(a, b),
        np.where((a >= b) & (a > 9), a[0], 7),
        (a * 0.5).astype(dtype),
    ]
    np.testing.assert_array_equal(out, expected)
    assert [bool(mask >> lane & 1) for lane in range(v.LANES)] == list(a <= b)
    assert equal == (a == b).sum()


def test_each_lane_follows_numpys_sfc64_from_its_own_stream():
    own, out = streams(5, 70), np.empty((6, v.LANES), np.uint64)
    block = v.lane_streams(own, np.uint64)[1]
    draw(block, out[:2])
    draw(block, out[2:])
    reference = np.random.SFC64()
    reference.state = {**reference.state, "state": {"state": own[67]}}
    np.testing.assert_array_equal(out[:, 3], reference.random_raw(6))


@pytest.mark.parametrize("dtype", [np.uint16, np.uint32])
def test_narrow_words_are_uniform_and_uncorrelated(dtype):
    out = np.empty((20_000, v.LANES), dtype)
    draw(v.lane_streams(streams(1, v.LANES), dtype)[0], out)
    counts = np.bincount(out.view(np.uint8).ravel())
    assert abs(((counts - counts.mean()) ** 2 / counts.mean()).sum() - 255) < 5 * np.sqrt(510)
    correlations = np.corrcoef(np.hstack([out[1:], out[:-1]]).T) - np.eye(2 * v.LANES)
    assert np.abs(correlations).max() < 5.5 / np.sqrt(len(out))


def test_thresholds_are_as_exact_as_they_claim():
    words = np.arange(2**16, dtype=np.uint16).reshape(-1, v.LANES)
    x = np.linspace(-700, 700, words.size).reshape(words.shape)
    x[0, 0], x[-1, -1] = -np.inf, np.inf
    exponentials, powers = np.empty(words.shape, np.float32), np.empty(words.shape)
    transform(words, exponentials, x, powers)
    shortfall = -np.log((words + 0.5) / 2**16) - exponentials
    assert shortfall.min() > 0 and shortfall.max() < 0.011
    np.testing.assert_allclose(powers, np.exp(np.clip(x, -700, 700)), rtol=1e-11)
    assert v.word_cutoffs([0, 0.25, 1]).tolist() == [0, 2**30, 2**32 - 1]


def test_aligned_copies_start_on_a_cache_line():
    for size in range(1, 9):
        copy = v.aligned(np.arange(size, dtype=np.int16))
        assert copy.ctypes.data % 64 == 0 and copy.tolist() == list(range(size))


@jit
def sum_under_masks(bias, masks, weights, out):
    total = v.start_sum(bias)
    for index in range(len(masks)):
        total = v.add_where(total, masks, index, weights[index])
    v.store(out, 0, v.end_sum(total))


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32, np.float64])
def test_a_sum_under_masks_agrees_with_numpy_and_wraps_round(dtype):
    rng, out = np.random.default_rng(0), np.empty(v.LANES, dtype)
    masks = rng.integers(2**64, size=30, dtype=np.uint64)
    weights = rng.integers(-(2**31), 2**31, 30).astype(dtype)
    weights[:3] = np.array([-(2**7), -(2**15), -(2**31)]).astype(dtype)
    sum_under_masks(dtype(-7), masks, weights, out)
    bits = (masks[:, None] >> np.arange(v.LANES, dtype=np.uint64) & 1).astype(np.int64)
    np.testing.assert_array_equal(out, (weights.astype(np.int64) @ bits - 7).astype(dtype))
