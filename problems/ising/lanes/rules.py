"""The ways to decide which lanes flip a site."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.native import inline
from anneal.native.vectors import convert, exp, exponential, load, reinterpret, where


class Rule(NamedTuple):
    #: For `sweeper`.
    choose_flips: Callable[..., Any]
    #: Turns the lanes' temperatures, in the layout's unit, into the array that the rule reads.
    heat: Callable[[Floats], np.ndarray]
    #: The type of the random words that it takes, one for each lane and step.
    word_type: type


@inline
def _heat_bath(spins: np.uint64, rise: Any, heat: np.ndarray, words: Any) -> np.uint64:
    odds_against = exp(convert(rise, np.float64) * load(heat, 0))
    is_high = (convert(words, np.float64) + 0.5) * (odds_against + 1) < 2.0**32
    return is_high ^ spins


def _betas(temperatures: Floats) -> np.ndarray:
    return np.minimum(1 / np.abs(temperatures), 1e300)  # Finite, so that a tie gives 0, not NaN.


@inline
def _metropolis(spins: np.uint64, rise: Any, heat: np.ndarray, words: Any) -> np.uint64:
    cost = convert(where(spins, rise * -1, rise), np.float32)
    return cost < exponential(words) * load(heat, 0)


def _single_precision(temperatures: Floats) -> np.ndarray:
    return np.clip(temperatures, 1e-30, 1e30).astype(np.float32)


@inline
def _narrow_metropolis(spins: np.uint64, rise: Any, heat: np.ndarray, words: Any) -> np.uint64:
    """The same rule for int8 costs in 16-bit arithmetic, which takes half as many registers."""
    cost = where(spins, rise * -1, rise)
    wide = reinterpret(convert(cost, np.int16), np.uint16)
    # The chance is 2^-halvings: a shift for the whole part, and a parabola for the fraction.
    halvings = wide * load(heat, 0)
    fraction = (halvings >> 4) & 255
    cutoff = (fraction * ((fraction * 44 >> 8) - 171) + 65024) >> (halvings >> 12)
    return (cost < 0) | ((wide <= load(heat, 1)) & (words < cutoff))


def _fixed_point(temperatures: Floats) -> np.ndarray:
    """Return the halvings for a cost of 1, in 4096ths, and the largest cost that 16 bits allow."""
    rates = np.rint(np.minimum(4096 / math.log(2) / np.abs(temperatures), 2**16))
    return np.array([rates % 2**16, (2**16 - 1) // np.maximum(rates, 1)], np.uint16)


HEAT_BATH = Rule(_heat_bath, _betas, np.uint32)
# These two are right to about 1%. They refuse that share of the flips that change nothing, or
# else a fixed order of sites would carry domain walls along in step, never to meet.
METROPOLIS = Rule(_metropolis, _single_precision, np.uint16)
NARROW_METROPOLIS = Rule(_narrow_metropolis, _fixed_point, np.uint16)
