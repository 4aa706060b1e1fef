"""The compiled loops. A site's value in 64 replicas is one word, whose bit r is lane r's."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from anneal.kernels import Floats, observe
from anneal.native import borrow, inline, jit
from anneal.native.vectors import (
    LANES,
    convert,
    count_lanes,
    load,
    load_generator,
    next_words,
    splat,
    store,
    store_generator,
    where,
)
from problems.ising.lanes.layout import Rows


class Block(NamedTuple):
    """Views of a kernel's arrays, for the replicas that share vectors."""

    spins: np.ndarray
    generator: np.ndarray
    #: Each lane's energy as the sweep began, and its change since then, in units.
    settled: Floats
    changes: np.ndarray
    #: The bits of the block's best state.
    best: np.ndarray
    #: The rest have no entries for lanes that are not in use.
    best_energies: Floats
    energies: Floats
    moments: Floats


@inline
def rise_at(rows: Rows, spins: np.ndarray, row: np.uint64) -> Any:
    """Return each lane's energy with the row's site high, less that with it low."""
    rise = splat(rows.biases[row])
    for entry in range(rows.starts[row], rows.starts[row + np.uint64(1)]):
        rise = where(spins[rows.neighbours[entry]], rise + rows.weights[entry], rise)
    return rise


@inline
def end_sweep(block: Block, unit: float) -> float:
    """Settle the energies, keep the best state, and return the lowest of the energies."""
    leader = 0
    for lane in range(len(block.energies)):
        block.settled[lane] += unit * block.changes[lane]
        observe(block.moments[lane], block.settled[lane])
        if block.settled[lane] < block.settled[leader]:
            leader = lane
    for lane in range(LANES):
        block.changes[lane] = 0
    if block.settled[leader] < block.best_energies[0]:
        block.best_energies[0] = block.settled[leader]
        for site in range(len(block.spins)):
            block.best[site] = (block.spins[site] >> np.uint64(leader)) & np.uint64(1)
    return block.settled[leader]


def sweeper(choose_flips: Callable[..., Any]) -> Any:
    """Return the loop for a rule `(spins, rise, heat, random words) -> flips`."""

    @jit
    def sweep(
        rows: Rows, arrays: Any, heat: Any, unit: float, row: int, steps: int, stop_at: float
    ) -> tuple[int, int]:
        """Visit `steps` rows in turn from `row`. Return the steps made and the flips."""
        rows, block, heat = borrow(rows), borrow(arrays), borrow(heat)
        spins, size = block.spins, len(block.spins)
        in_use = ~np.uint64(0) >> np.uint64(LANES - len(block.energies))
        generator, made, flipped = load_generator(block.generator), 0, 0
        while made < steps:
            end = min(size, row + steps - made)
            changes = load(block.changes, 0)
            for k in range(np.uint64(row), np.uint64(end)):
                site, rise = rows.sites[k], rise_at(rows, spins, k)
                words, generator = next_words(generator)
                flips = choose_flips(spins[site], rise, heat, words) & in_use
                change = where(flips, where(spins[site], rise * -1, rise), 0)
                changes += convert(change, changes)
                spins[site] ^= flips
                flipped += count_lanes(flips)
            store(block.changes, 0, changes)
            made, row = made + end - row, 0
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
