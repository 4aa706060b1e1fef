"""The ways to decide which lanes flip a site."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.native import inline
from anneal.native.vectors import convert, exp, exp2, exponential, load, reinterpret, where


class Rule(NamedTuple):
    #: `(spins, rise, heat, random words) -> flips`, where `rise` is the cost of being high.
    choose_flips: Callable[..., Any]
    #: Turns the lanes' temperatures, in the layout's unit, into the array that the rule reads.
    heat: Callable[[Floats], np.ndarray]
    #: The type of the random words that it takes, one for each lane and step.
    word_type: type
    #: Sites are drawn at random, and not visited in order.
    at_random: bool = False


def inverse_temperatures(temperatures: Floats) -> Floats:
    with np.errstate(divide="ignore", over="ignore"):
        return np.minimum(1 / np.abs(temperatures), 1e300)  # Finite, so a tie gives 0, not NaN.


# For sampling, with chances that are right to 2^-32.


@inline
def _heat_bath(spins: np.uint64, rise: Any, heat: np.ndarray, words: Any) -> np.uint64:
    odds_against = exp(convert(rise, np.float64) * load(heat, 0))
    is_high = (convert(words, np.float64) + 0.5) * (odds_against + 1) < 2.0**32
    return is_high ^ spins


@inline
def _metropolis(spins: np.uint64, rise: Any, heat: np.ndarray, words: Any) -> np.uint64:
    odds_against = exp(convert(where(spins, rise * -1, rise), np.float64) * load(heat, 0))
    return (convert(words, np.float64) + 0.5) * odds_against < 2.0**32


#: Draws a site afresh (Glauber, 1963), which reaches every state even with sites in a fixed order.
HEAT_BATH = Rule(_heat_bath, inverse_temperatures, np.uint32)
#: Metropolis et al. (1953). In a fixed order of sites it could not reach every state.
METROPOLIS = Rule(_metropolis, inverse_temperatures, np.uint32, at_random=True)


# For searching, with chances that are right to about 1%. They refuse that share of the flips that
# change nothing, or else a fixed order of sites would carry domain walls along, never to meet.


@inline
def _rough_metropolis(spins: np.uint64, rise: Any, heat: np.ndarray, words: Any) -> np.uint64:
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


ROUGH_METROPOLIS = Rule(_rough_metropolis, _single_precision, np.uint16)
NARROW_METROPOLIS = Rule(_narrow_metropolis, _fixed_point, np.uint16)


# For the dimod sampler, with chances that are right to 1e-6. Float32 takes half the time.


class Criterion(NamedTuple):
    """A flip that costs x times the temperature has the chance 1 / (e^x + `damping`).

    At zero temperature only gains are taken.
    """

    damping: float
    #: For a flip that costs nothing. Any value keeps detailed balance.
    tie_chance: float

    @property
    def rule(self) -> Rule:
        return Rule(_by_criterion, self._heat, np.uint32)

    def _heat(self, temperatures: Floats) -> np.ndarray:
        """Return β / ln 2, the damping, a tie's odds, and the cost from which no flip is made."""
        rates = np.minimum(1 / (math.log(2) * temperatures), 1e38)
        limits = np.where(temperatures > 0, np.inf, 0)
        rows = np.broadcast_arrays(rates, self.damping, 1 / self.tie_chance, limits)
        return np.array(rows, np.float32)


CRITERIA = {"metropolis": Criterion(0.0, 1.0), "gibbs": Criterion(1.0, 0.5)}


@inline
def _by_criterion(spins: np.uint64, rise: Any, heat: np.ndarray, words: Any) -> np.uint64:
    cost = convert(where(spins, rise * -1, rise), np.float32)
    draws = convert(reinterpret(words >> 1, np.int32), np.float32) + 0.5
    power = cost * load(heat, 0)
    power = where(power < 64, where(power > -64, power, -64), 64)
    odds = where(cost == 0, load(heat, 2), exp2(power) + load(heat, 1))
    return (draws * odds <= 2.0**31) & (cost < load(heat, 3))
