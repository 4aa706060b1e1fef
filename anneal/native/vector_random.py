"""Random numbers in vectors: an SFC generator for each lane, and thresholds made from its words.

A kernel brackets its loop with `load_generator` and `store_generator`, and in between calls
`words, generator = next_words(generator)`, which keeps the generator in registers.
"""

import math
from typing import Any

import numpy as np
from numba.extending import overload
from numpy.typing import ArrayLike, DTypeLike, NDArray

from anneal.native.jit import inline
from anneal.native.rng import Streams
from anneal.native.rng_type import load_rng, next_word, store_rng
from anneal.native.vector_circuits import WORDS, Memory, circuit, stack_words
from anneal.native.vector_type import LANES, aligned, convert, load, reinterpret, store, where

#: By word size: SFC's right shift, left shift and rotation.
_SHIFTS = {16: (5, 3, 6), 32: (9, 3, 21), 64: (11, 3, 24)}
_SEEDS = 4 * WORDS
_LN2 = math.log(2)
#: By a float's size: its type, an integer as wide, its mantissa's bits, and the degree of a series.
_FLOATS = {32: (np.float32, np.int32, 23, 6), 64: (np.float64, np.int64, 52, 9)}


def lane_streams(streams: Streams, dtype: DTypeLike) -> np.ndarray:
    """Return generators of uint16, uint32 or uint64 words, indexed [block, part, lane].

    Replica r is lane r % LANES of block r // LANES, and its words depend on its own stream alone.
    """
    padded = np.pad(streams, ((0, -len(streams) % LANES), (0, 0)))
    return aligned(padded.astype(dtype).reshape(-1, LANES, 4).transpose(0, 2, 1))


@inline
def load_generator(block: np.ndarray) -> Any:
    """Return the generator of one block of `lane_streams`."""
    return load(block, 0), load(block, 1), load(block, 2), load(block, 3)


@inline
def store_generator(generator: Any, block: np.ndarray) -> None:
    store(block, 0, generator[0])
    store(block, 1, generator[1])
    store(block, 2, generator[2])
    store(block, 3, generator[3])


def next_words(generator: Any) -> Any:
    """In compiled code, return a vector of random words and the generator that follows."""


@overload(next_words, jit_options={"forceinline": True}, strict=False)
def _next_words(generator: Any) -> Any:
    return _sfc(generator[0].dtype.bitwidth)


@inline
def bundle_generator(stream: np.ndarray) -> Any:
    """Return a generator of bundles, which is seeded by draws from a scalar stream."""
    rng, seeds = load_rng(stream), stack_words(_SEEDS)
    for index in range(_SEEDS):
        seeds[index] = next_word(rng)
    store_rng(rng, stream)
    return _in_bundles(seeds)


@circuit
def _in_bundles(seeds: Memory) -> Any:
    return [seeds.load(first) for first in range(0, _SEEDS, WORDS)]


def next_bundle(generator: Any) -> Any:
    """In a circuit, return a bundle of random bits and the generator that follows."""
    return _sfc(64)(generator)


def _sfc(bits: int) -> Any:
    right, left, rotation = _SHIFTS[bits]

    def advance(generator: Any) -> Any:
        a, b, c, counter = generator
        words = a + b + counter
        rotated = (c << rotation) | (c >> (bits - rotation))
        return words, (b ^ (b >> right), c + (c << left), rotated + words, counter + 1)

    return advance


def word_cutoffs(probabilities: ArrayLike) -> NDArray[np.uint32]:
    """Return cutoffs such that `words < cutoff` has each probability, to within 2^-32."""
    return np.minimum(np.rint(np.multiply(probabilities, 2.0**32)), 2**32 - 1).astype(np.uint32)


@inline
def exponential(words: Any) -> Any:
    """Turn uint16 words into float32 values of −ln u, for a search and not for sampling.

    They are up to 0.011 too low, so that a move that changes nothing is now and then refused, and
    none is above 11.8.
    """
    # A float's bits are a piecewise linear log2, and a parabola takes out most of the error.
    bits = reinterpret(convert(words, np.float32) + 0.5, np.int32)
    fraction = convert(bits & (2**23 - 1), np.float32)
    bulge = (fraction - 2.0**23) * fraction * (0.3466 * 2.0**-23)
    return (convert(bits - (143 * 2**23 - 2**16), np.float32) - bulge) * (-_LN2 * 2.0**-23)


@inline
def exp(x: Any) -> Any:
    """Return e^x for float64 lanes, to a relative error of 1e-11. x is clipped to ±700."""
    return exp2(where(x < 700, where(x > -700, x, -700), 700) * (1 / _LN2))


def exp2(power: Any) -> Any:
    """In compiled code, return 2^power, which must fit its type. In float32 it errs by 1e-6."""


@overload(exp2, jit_options={"forceinline": True}, strict=False)
def _exp2(power: Any) -> Any:
    real, integer, mantissa, degree = _FLOATS[power.dtype.bitwidth]
    terms = tuple(_LN2**k / math.factorial(k) for k in range(degree, 0, -1))
    # Adding it rounds a float to a whole number, and leaves that number in the lowest bits.
    rounder = 1.5 * 2.0**mantissa

    def raise_two(power: Any) -> Any:
        whole = power + rounder
        fraction = power - (whole - rounder)
        series = fraction * terms[0]
        for coefficient in terms[1:]:
            series = (series + coefficient) * fraction
        bits = reinterpret(series + 1, integer) + (reinterpret(whole, integer) << mantissa)
        return reinterpret(bits, real)

    return raise_two
