"""Independent anneals that update sites as dwave-samplers does, with chances right to 1e-6."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.native import Streams, borrow, inline, jit, load_rng, store_rng
from anneal.native.vectors import convert, load, reinterpret, where
from problems.ising.lanes.kernel import LaneKernel
from problems.ising.lanes.layout import Layout
from problems.ising.lanes.rules import Rule
from problems.ising.model import SpinModel, State


class Criterion(NamedTuple):
    """A flip that costs x times the temperature has the chance 1 / (e^x + `damping`).

    At zero temperature only gains are taken.
    """

    damping: float
    #: For a flip that costs nothing. Any value keeps detailed balance.
    tie_chance: float


CRITERIA = {"metropolis": Criterion(0.0, 1.0), "gibbs": Criterion(1.0, 0.5)}

#: The series of 2^x, from its highest term.
_POWER_OF_TWO = tuple(math.log(2) ** k / math.factorial(k) for k in range(6, -1, -1))
#: Adding it rounds a float32 to a whole number, and leaves that number in the lowest bits.
_ROUNDER = 1.5 * 2.0**23


def anneal_in_order(
    model: SpinModel,
    streams: Streams,
    starts: Sequence[State],
    temperatures: Sequence[float],
    sweeps: int,
    criterion: Criterion,
) -> list[State]:
    """Sweep from the first site to the last, `sweeps` times at each temperature."""
    kernel = _Reads(model, streams, starts, criterion)
    for temperature in temperatures:
        kernel.advance(temperature, sweeps * model.size)
    return [kernel.state(read) for read in range(len(starts))]


def anneal_at_random(
    model: SpinModel,
    streams: Streams,
    starts: Sequence[State],
    temperatures: Sequence[float],
    sweeps: int,
    criterion: Criterion,
) -> list[State]:
    """Draw each site at random. Lanes would share their draws, so the reads run one by one."""
    states, streams = np.array(starts), streams.copy()
    terms = model.linear, model.row_starts, model.neighbours, model.quadratic
    for temperature in temperatures:
        _update_at_random(states, streams, model.low, terms, temperature, sweeps, criterion)
    return list(states)


class _Reads(LaneKernel):
    def __init__(
        self, problem: SpinModel, streams: Streams, starts: Sequence[State], criterion: Criterion
    ) -> None:
        self._criterion = criterion
        super().__init__(problem, streams, starts, problem.derived(_layout_in_order))

    def choose_rule(self) -> Rule:
        return Rule(_choose_flips, self._heat, np.uint32)

    def _heat(self, temperatures: Floats) -> np.ndarray:
        """Return β / ln 2, the damping, a tie's odds, and the cost from which no flip is made."""
        rates = np.minimum(1 / (math.log(2) * temperatures), 1e38)
        limits = np.where(temperatures > 0, np.inf, 0)
        damping, tie_chance = self._criterion
        return np.array(np.broadcast_arrays(rates, damping, 1 / tie_chance, limits), np.float32)


def _layout_in_order(model: SpinModel) -> Layout:
    return Layout.of(model, sites=np.arange(model.size))


@inline
def _choose_flips(spins: np.uint64, rise: Any, heat: np.ndarray, words: Any) -> np.uint64:
    cost = convert(where(spins, rise * -1, rise), np.float32)
    draws = convert(reinterpret(words >> 1, np.int32), np.float32) + 0.5
    odds = where(cost == 0, load(heat, 2), _exp2(cost * load(heat, 0)) + load(heat, 1))
    return (draws * odds <= 2.0**31) & (cost < load(heat, 3))


@inline
def _exp2(power: Any) -> Any:
    """Return 2^power for float32 lanes, which take half the time of `vectors.exp`'s float64."""
    power = where(power < 64, where(power > -64, power, -64), 64)
    whole = power + _ROUNDER
    fraction = power - (whole - _ROUNDER)
    series = fraction * _POWER_OF_TWO[0]
    for coefficient in _POWER_OF_TWO[1:-1]:
        series = (series + coefficient) * fraction
    bits = reinterpret(series + 1, np.int32) + (reinterpret(whole, np.int32) << 23)
    return reinterpret(bits, np.float32)


@jit
def _update_at_random(
    states: np.ndarray,
    streams: Streams,
    low: int,
    terms: tuple[Floats, np.ndarray, np.ndarray, Floats],
    temperature: float,
    sweeps: int,
    criterion: Criterion,
) -> None:
    linear, row_starts, neighbours, quadratic = borrow(terms)
    for read in range(len(states)):
        state, rng = states[read], load_rng(streams[read])
        for _ in range(sweeps * len(state)):
            site = rng.integers(len(state))
            field = linear[site]
            for entry in range(row_starts[site], row_starts[site + 1]):
                field += quadratic[entry] * state[neighbours[entry]]
            cost = field * (1 + low - 2 * state[site])
            if temperature == 0:
                flips = cost < 0
            elif cost == 0:
                flips = rng.random() < criterion.tie_chance
            else:
                flips = rng.random() * (math.exp(cost / temperature) + criterion.damping) < 1
            if flips:
                state[site] = 1 + low - state[site]
        store_rng(rng, streams[read])
