"""A `Ladder`'s rounds of swaps in machine code, for spins whose replicas share one block.

A few sweeps of a small glass take a fiftieth of the time that Python needs to make a round. These
are the same swaps from the same random numbers, and a test holds them to that.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.native import inline, load_rng, store_rng
from anneal.native.vectors import LANES
from anneal.search.ladder import Ladder
from problems.ising.kernels.loop import Inlined, LaneBlock
from problems.ising.kernels.readings import History, remember


class ExchangeLog(NamedTuple):
    #: The ladder's own arrays.
    temperatures: Floats
    occupants: np.ndarray
    heading_down: np.ndarray
    chances: Floats
    rounds: np.ndarray
    #: Copies of its stream, and in an array of one, of its round trips.
    stream: np.ndarray
    round_trips: np.ndarray
    #: What the updater reads. Two lanes that swap trade their parts of it.
    heat: np.ndarray
    #: Each lane's 1/T, which clusters read.
    betas: Floats
    #: A draw is made after every `gap` rounds, if the history has room for any.
    gap: int
    history: History
    #: The occupants at each draw.
    places: np.ndarray

    @staticmethod
    def of(
        ladder: Ladder, heat: np.ndarray, betas: Floats, gap: int, history: History
    ) -> "ExchangeLog":
        own = ladder.temperatures, ladder.occupants, ladder.heading_down, ladder.chances
        copies = np.array(ladder.rng.stream, np.uint64), np.array([ladder.round_trips])
        places = np.empty((history.spins.shape[1], *ladder.occupants.shape), np.intp)
        return ExchangeLog(*own, ladder.rounds, *copies, heat, betas, gap, history, places)

    def hand_back(self, ladder: Ladder) -> None:
        ladder.rng.stream, ladder.round_trips = self.stream, int(self.round_trips[0])


@inline
def trade_entries(heat: np.ndarray, one: int, other: int) -> None:
    """Swap two lanes' temperatures, where `heat` is rows of an entry for each lane."""
    for row in range(0, len(heat), LANES):
        heat[row + one], heat[row + other] = heat[row + other], heat[row + one]


@inline
def trade_bits(heat: np.ndarray, one: int, other: int) -> None:
    """The same where each has a bit of every entry."""
    first, second = np.uint64(one), np.uint64(other)
    for index in range(len(heat)):
        differs = ((heat[index] >> first) ^ (heat[index] >> second)) & np.uint64(1)
        heat[index] ^= (differs << first) | (differs << second)


@functools.cache
def exchanger(trade: Inlined) -> Inlined:
    """Return what the loop calls after each round."""

    @inline
    def exchange(log: ExchangeLog, block: LaneBlock, number: int) -> None:
        rng, occupants, energies = load_rng(log.stream), log.occupants, block.energies
        ladders, rungs = occupants.shape
        for ladder in range(ladders):
            on, below = occupants[ladder], occupants[ladder, 0]
            for rung in range(rungs - 1):
                # Every pair's chance is counted, as it was before any of them swapped.
                above = on[rung + 1]
                step = 1 / log.temperatures[rung] - 1 / log.temperatures[rung + 1]
                chance = math.exp(min(step * (energies[below] - energies[above]), 0.0))
                log.chances[rung] += chance / ladders
                if rung % 2 == log.rounds[0] % 2 and rng.random() < chance:
                    on[rung], on[rung + 1] = above, below
                    trade(log.heat, below, above)
                    trade_entries(log.betas, below, above)
                below = above
            log.heading_down[on[0]] = 2 * (log.heading_down[on[0]] > 0)
            log.round_trips[0] += log.heading_down[on[-1]] == 2
            log.heading_down[on[-1]] = 1
        log.rounds[0] += 1
        log.rounds[1] += 1
        store_rng(rng, log.stream)
        if len(log.places) and (number + 1) % log.gap == 0:
            draw = number // log.gap
            remember(log.history, block, draw)
            for ladder in range(ladders):
                for rung in range(rungs):
                    log.places[draw, ladder, rung] = occupants[ladder, rung]

    return exchange
