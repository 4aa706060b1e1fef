"""Sweeps under a table's weights, for several chains at once.

The textbook loop spends most of a flip on bounds checks and on branches that can't be predicted.
Here the chains take the sites in order and in step, and nothing branches on what they decide.
"""

import math

import numpy as np

from anneal.kernels import Floats
from anneal.multicanonical import (
    CHANGES,
    DWELL,
    LANES,
    PLACE,
    WeightTable,
    bin_of,
    note_stay,
    one_of,
)
from anneal.native import borrow, jit
from problems.ising.stencil import State, Stencil, entries, neighbour

#: Of the flips that the rule accepts, 7 in 8 are made. Sweeps that made them all could split the
#: states into closed classes, and would mix slowly where nearly all are accepted.
RELUCTANCE = math.log(8 / 7)
#: The energy changes little in a step, so it is recorded only so often.
_RECORDS_A_SWEEP, _LONGEST_STRIDE = 8, 32


@jit
def sweep(
    stencil: Stencil, spins: State, energies: Floats, tables: WeightTable, draws: Floats
) -> None:
    """Try a flip in each lane for each row of exponential `draws`. `spins` is [site, lane]."""
    stencil, spins, tables, draws = borrow(stencil), borrow(spins), borrow(tables), borrow(draws)
    counts, log_weights, low, high = tables.counts, tables.log_weights, tables.low, tables.high
    fields, bins = np.empty(LANES), np.empty(LANES, np.uint64)
    for lane in range(LANES):
        bins[lane] = bin_of(tables, energies[lane])
    site, dwell = counts[0, PLACE], counts[0, DWELL]
    stride = min(len(spins) // _RECORDS_A_SWEEP, _LONGEST_STRIDE)
    for step in range(len(draws)):
        linear = stencil.linear[stencil.kinds[site]]
        for lane in range(LANES):
            fields[lane] = linear
        for entry in range(*entries(stencil, site)):
            weight, others = stencil.weights[entry], spins[neighbour(stencil, site, entry)]
            for lane in range(LANES):
                fields[lane] += weight * others[lane]
        own, allowances = spins[site], draws[step]
        for lane in range(LANES):
            rise, before, here = 1 + stencil.low - 2 * own[lane], energies[lane], bins[lane]
            change = fields[lane] * rise
            after = before + change
            there = np.uint64(bin_of(tables, after))
            loss = log_weights[lane, here] - log_weights[lane, there] + tables.beta * change
            may_go = (low <= after) & (after <= high) | (before < low) | (high < before)
            flips = may_go & (max(loss, 0.0) + RELUCTANCE < allowances[lane])
            mask = -np.int64(flips)  # The compiler would turn a condition into a branch.
            energies[lane] = before + fields[lane] * (rise & mask)
            own[lane] += rise & mask
            bins[lane] = here ^ ((here ^ there) & np.uint64(mask))
            counts[lane, CHANGES] += flips & (change != 0)
        site, dwell = site + 1 if site + 1 < len(spins) else 0, dwell + 1
        if dwell >= stride:
            for lane in range(LANES):
                note_stay(one_of(tables, lane), energies[lane], bins[lane], dwell)
            dwell = 0
    for lane in range(LANES):
        counts[lane, PLACE], counts[lane, DWELL] = site, dwell
