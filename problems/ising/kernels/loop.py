"""The one compiled loop behind every spin kernel, and the parts that it is put together from."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from anneal.kernels import Floats, observe
from anneal.native import Streams, borrow, inline, jit
from anneal.native.vectors import LANES, convert, load, load_generator, store, store_generator

#: A function that is folded into the loop.
Inlined = Callable[..., Any]


class LaneBlock(NamedTuple):
    """Views of a kernel's arrays, for the replicas that share words."""

    #: There are fewer words than sites if one replica lies in strips.
    spins: np.ndarray
    sites: int
    generator: np.ndarray
    #: Each lane's energy as a stretch of steps began, and its change since then, in units.
    settled: Floats
    changes: np.ndarray
    #: The bits of the block's best state, and in an array of one, its running energy.
    best: np.ndarray
    record: Floats
    #: For uniform bonds: each lane's satisfied bonds less its broken ones, and its sum of spins.
    bond_sums: Floats
    spin_sums: Floats
    #: The rest have no entries for lanes that are not in use.
    streams: Streams
    energies: Floats
    moments: Floats
    #: For dense rows: what it would cost to raise a site, by lane and site.
    fields: np.ndarray


class Updater(NamedTuple):
    """A rule for single flips, fitted to one way of holding a model's weights."""

    #: The weights. They have a `unit` of energy, and a `stretch`: the most steps in one `update`.
    terms: Any
    #: `update(terms, block, heat, generator, first, last)` makes those steps of a sweep, and
    #: returns the generator and the number of flips.
    update: Inlined
    #: `recount(terms, block)` sets the settled energies afresh from the spins.
    recount: Inlined
    #: Turns the lanes' temperatures into the array that `update` reads.
    heat: Callable[[Floats], np.ndarray]
    #: The types of the random words, of `changes`, and of `fields` if they are kept.
    word_type: type
    total_type: type
    field_type: np.dtype | None
    #: A safe bound on the error in a running energy, and whether such errors pile up.
    error: float
    drifts: bool
    #: The sites in a strip, or 0 if each bit is a replica.
    strip: int = 0


@functools.cache
def sweeper(
    update: Inlined | None,
    recount: Inlined,
    flip_clusters: Inlined | None = None,
    read: Inlined | None = None,
) -> Any:
    """Return the loop for these parts. What is None costs nothing, not even time to compile."""

    @jit
    def sweep(
        terms: Any,
        arrays: LaneBlock,
        heat: np.ndarray,
        clock: int,
        steps: int,
        stop_at: float,
        clusters: Any,
        log: Any,
        draws: int,
    ) -> tuple[int, int]:
        """Go on from step `clock` by `steps`, so many `draws` times, and `read` after each.

        Return the steps made and the flips. A sweep that ends at `stop_at` or below ends a draw.
        """
        terms, block, heat = borrow(terms), borrow(arrays), borrow(heat)
        clusters, log = borrow(clusters), borrow(log)
        size, generator, made, flipped = block.sites, load_generator(block.generator), 0, 0
        sweeps, turn = divmod(clock, size)
        for draw in range(draws):
            goal = made + steps
            while made < goal:
                boundary = min(size, (turn // terms.stretch + 1) * terms.stretch)
                end = min(boundary, turn + goal - made)
                if update is not None:
                    generator, flips = update(terms, block, heat, generator, turn, end)
                    flipped += flips
                made, turn = made + end - turn, 0 if end == size else end
                if end == boundary < size:
                    _settle(block, terms.unit)
                if end < size:
                    continue
                if flip_clusters is not None and sweeps % clusters.period == 0:
                    for lane in range(len(block.energies)):
                        flips = flip_clusters(clusters, block, lane)
                        flipped += min(flips, size) if update is None else 0
                    recount(terms, block)
                sweeps += 1
                if end_sweep(block, terms.unit) <= stop_at:
                    break
            for lane in range(len(block.energies)):
                block.energies[lane] = block.settled[lane] + terms.unit * block.changes[lane]
            if read is not None:
                read(log, block, draw)
        store_generator(generator, block.generator)
        return made, flipped

    return sweep


@inline
def lanes_in_use(block: LaneBlock) -> np.uint64:
    return ~np.uint64(0) >> np.uint64(LANES - len(block.energies))


@inline
def random_site(rng: Any, size: int, lanes: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Return a site and the lanes to update there: now and then none, for aperiodicity."""
    site = rng.integers(size + 1)
    return (np.uint64(site), lanes) if site < size else (np.uint64(0), np.uint64(0))


@inline
def _settle(block: LaneBlock, unit: float) -> None:
    changes = load(block.changes, 0)
    store(block.settled, 0, load(block.settled, 0) + convert(changes, np.float64) * unit)
    store(block.changes, 0, changes - changes)


@inline
def end_sweep(block: LaneBlock, unit: float) -> float:
    """Settle the energies, keep the best state, and return the lowest of the energies."""
    _settle(block, unit)
    leader = 0
    for lane in range(len(block.energies)):
        observe(block.moments[lane], block.settled[lane])
        if block.settled[lane] < block.settled[leader]:
            leader = lane
    if block.settled[leader] < block.record[0]:
        block.record[0] = block.settled[leader]
        own = ~np.uint64(0) if len(block.spins) < block.sites else np.uint64(1)
        for word in range(len(block.spins)):
            block.best[word] = (block.spins[word] >> np.uint64(leader)) & own
    return block.settled[leader]
