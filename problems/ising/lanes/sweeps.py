"""The compiled loops. A site's value in 64 replicas is one word, whose bit r is lane r's."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from anneal.kernels import Floats, observe
from anneal.native import borrow, inline, jit
from anneal.native.vectors import (
    LANES,
    add_where,
    convert,
    count_lanes,
    end_sum,
    load,
    load_generator,
    next_words,
    splat,
    start_sum,
    store,
    store_generator,
    where,
)
from problems.ising.lanes.layout import Rows


class Block(NamedTuple):
    """Views of a kernel's arrays, for the replicas that share vectors."""

    spins: np.ndarray
    generator: np.ndarray
    #: Each lane's energy as a stretch of rows began, and its change since then, in units.
    settled: Floats
    changes: np.ndarray
    #: The bits of the block's best state, and in an array of one, its running energy.
    best: np.ndarray
    record: Floats
    #: The rest have no entries for lanes that are not in use.
    energies: Floats
    moments: Floats
    #: If the rows have a matrix, what `rise_at` would give, by lane and site.
    fields: np.ndarray


@inline
def lanes_in_use(block: Block) -> np.uint64:
    return ~np.uint64(0) >> np.uint64(LANES - len(block.energies))


@inline
def rise_at(rows: Rows, spins: np.ndarray, row: np.uint64) -> Any:
    """Return each lane's energy with the row's site high, less that with it low."""
    rise = start_sum(rows.biases[row])
    for entry in range(rows.starts[row], rows.starts[row + np.uint64(1)]):
        rise = add_where(rise, spins, rows.neighbours[entry], rows.weights[entry])
    return end_sum(rise)


@inline
def _kept_rise(block: Block, site: int, scratch: np.ndarray) -> Any:
    for lane in range(len(block.fields)):
        scratch[lane] = block.fields[lane, site]
    return load(scratch, 0)


@inline
def _update_fields(block: Block, weights: np.ndarray, flips: np.uint64, highs: np.uint64) -> None:
    """Pass a site's flips on to its neighbours. `highs` are the lanes in which it is now high."""
    while flips:
        lowest = flips & -flips
        fields = block.fields[count_lanes(lowest - np.uint64(1))]
        if highs & lowest:
            for site in range(len(weights)):
                fields[site] += weights[site]
        else:
            for site in range(len(weights)):
                fields[site] -= weights[site]
        flips ^= lowest


@inline
def _settle(block: Block, unit: float) -> None:
    changes = load(block.changes, 0)
    store(block.settled, 0, load(block.settled, 0) + convert(changes, np.float64) * unit)
    store(block.changes, 0, changes - changes)


@inline
def end_sweep(block: Block, unit: float) -> float:
    """Settle the energies, keep the best state, and return the lowest of the energies."""
    _settle(block, unit)
    leader = 0
    for lane in range(len(block.energies)):
        observe(block.moments[lane], block.settled[lane])
        if block.settled[lane] < block.settled[leader]:
            leader = lane
    if block.settled[leader] < block.record[0]:
        block.record[0] = block.settled[leader]
        for site in range(len(block.spins)):
            block.best[site] = (block.spins[site] >> np.uint64(leader)) & np.uint64(1)
    return block.settled[leader]


@functools.cache
def sweeper(choose_flips: Callable[..., Any], is_dense: bool) -> Any:
    """Return the loop for a rule `(spins, rise, heat, random words) -> flips`.

    A sparse loop adds up a site's field at each visit. A dense one pays for each flip instead.
    """

    @jit
    def sweep(
        rows: Rows, arrays: Any, heat: Any, unit: float, row: int, steps: int, stop_at: float
    ) -> tuple[int, int]:
        """Visit `steps` rows in turn from `row`. Return the steps made and the flips."""
        rows, block, heat = borrow(rows), borrow(arrays), borrow(heat)
        spins, size = block.spins, len(block.spins)
        in_use = lanes_in_use(block)
        generator, made, flipped = load_generator(block.generator), 0, 0
        scratch = np.zeros(LANES, rows.weights.dtype) if is_dense else rows.weights
        while made < steps:
            boundary = min(size, (row // rows.stretch + 1) * rows.stretch)
            end = min(boundary, row + steps - made)
            changes = load(block.changes, 0)
            for k in range(np.uint64(row), np.uint64(end)):
                site = rows.sites[k]
                rise = _kept_rise(block, site, scratch) if is_dense else rise_at(rows, spins, k)
                words, generator = next_words(generator)
                flips = choose_flips(spins[site], rise, heat, words) & in_use
                change = where(flips, where(spins[site], rise * -1, rise), 0)
                changes += convert(change, changes)
                spins[site] ^= flips
                flipped += count_lanes(flips)
                if is_dense:
                    _update_fields(block, rows.matrix[site], flips, spins[site])
            store(block.changes, 0, changes)
            made, row = made + end - row, 0 if end == size else end
            if end == boundary < size:
                _settle(block, unit)
            if end == size and end_sweep(block, unit) <= stop_at:
                break
        store_generator(generator, block.generator)
        for lane in range(len(block.energies)):
            block.energies[lane] = block.settled[lane] + unit * block.changes[lane]
        return made, flipped

    return sweep


@jit
def recount(rows: Rows, spins: np.ndarray, levels: Floats) -> None:
    """Set each lane's energy in units, counted from the state with every variable low."""
    rows, spins = borrow(rows), borrow(spins)
    twice = splat(0.0)
    for row in range(len(spins)):
        rise = convert(rise_at(rows, spins, np.uint64(row)), np.float64)
        twice += where(spins[rows.sites[row]], rise + rows.biases[row], 0)
    store(levels, 0, twice * 0.5)


@jit
def fill_fields(rows: Rows, spins: np.ndarray, fields: np.ndarray) -> None:
    rows, spins = borrow(rows), borrow(spins)
    scratch = np.empty(LANES, fields.dtype)
    for row in range(len(spins)):
        store(scratch, 0, rise_at(rows, spins, np.uint64(row)))
        for lane in range(len(fields)):
            fields[lane, rows.sites[row]] = scratch[lane]


@jit
def copy_lanes(old: np.ndarray, new: np.ndarray, sources: np.ndarray) -> None:
    """Give each replica in `new` the bits of its source in `old`. Both are [block, site]."""
    for replica in range(len(sources)):
        source = sources[replica]
        if source != replica:
            theirs, ours = old[source // LANES], new[replica // LANES]
            shift, bit = np.uint64(source % LANES), np.uint64(1) << np.uint64(replica % LANES)
            for site in range(len(ours)):
                is_high = (theirs[site] >> shift) & np.uint64(1)
                ours[site] = ours[site] | bit if is_high else ours[site] & ~bit
