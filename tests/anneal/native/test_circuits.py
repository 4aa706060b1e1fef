import numpy as np
import pytest

from anneal.native import Rng, jit, streams
from anneal.native.vectors import WORDS, bundle_generator, circuit, next_bundle


def logic(a, b, shift):
    return (a + b * 3) ^ (~a & 5) | (b - a) >> shift << 1


@circuit
def mix(words, places, out, shift):
    a, b = words.load(1), words[[places[k] for k in range(WORDS)]]
    out.store(0, logic(a, b, shift))
    out.store(WORDS, a.rotated_right(shift))
    return a.any(), (a ^ a).any(), sum(a.bit_count().words())


def test_a_circuit_computes_what_numpy_does():
    words = np.random.default_rng(0).integers(0, 2**64, 300, np.uint64)
    places, out = np.array([255, 3, 3, 0, 200, 7, 128, 9], np.uint8), np.zeros((2, 8), np.uint64)
    found = jit(lambda *arrays: mix(arrays[0], arrays[1], arrays[2], 7))(words, places, out)
    a = words[1:9]
    np.testing.assert_array_equal(out, [logic(a, words[places], 7), a >> 7 | a << 57])
    assert found == (1, 0, np.bitwise_count(a).sum())


@circuit
def fill(generator, out):
    for first in range(0, 3 * WORDS, WORDS):
        word, generator = next_bundle(generator)
        out.store(first, word)
    return ()


def test_each_word_of_a_bundle_has_an_sfc64_of_its_own():
    def raw(stream, count):
        source = np.random.SFC64(0)
        source.state = {**source.state, "state": {"state": stream}}
        return source.random_raw(count)

    stream, out = streams(0, 1)[0], np.zeros((3, WORDS), np.uint64)
    seeds = raw(stream, 4 * WORDS).reshape(4, WORDS)
    jit(lambda stream, out: fill(bundle_generator(stream), out))(stream, out)
    np.testing.assert_array_equal(out.T, [raw(each.copy(), 3) for each in seeds.T])
    assert Rng(stream).random() != Rng(streams(0, 1)[0]).random()


def test_a_circuit_cannot_branch_on_a_wire():
    branching = circuit(lambda number: number if number else number + 1)
    with pytest.raises(TypeError, match="can't branch"):
        jit(lambda number: branching(number))(1)


def test_every_other_word_is_read_and_flipped():
    @circuit
    def flip(words, first, out):
        out.store(0, words.load_alternate(first))
        words.flip_alternate(first, out.load(WORDS))
        return ()

    words, out = np.random.default_rng(0).integers(2**64, size=(2, 2 * WORDS), dtype=np.uint64)
    expected, read = words.copy(), words[1::2].copy()
    expected[1::2] ^= out[WORDS:]
    jit(lambda words, out: flip(words, 1, out))(words, out)
    np.testing.assert_array_equal(out[:WORDS], read)
    np.testing.assert_array_equal(words, expected)
