"""Cluster updates, one lane at a time, for bonds that are not frustrated.

A satisfied bond joins a cluster with probability 1 − exp(−2|J|/T). The fields play no part in
that, and decide afterwards whether the cluster stays flipped.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.native import inline, load_rng, next_word, store_rng
from problems.ising.kernels.loop import LaneBlock
from problems.ising.kernels.uniform import common_strength
from problems.ising.model import SpinModel, derived, stencil_of
from problems.ising.stencil import Stencil, entries, neighbour

#: With so many binary places, a reciprocal divides the number of any site exactly.
_PLACES = 54


class ClusterWork(NamedTuple):
    """What one block needs to grow clusters."""

    stencil: Stencil
    #: The strength of every bond, or 0 if they differ.
    coupling: float
    #: If they differ on a lattice: its few strengths, each entry's, and room for their chances.
    strengths: Floats
    levels: np.ndarray
    chances: Floats
    has_fields: bool
    #: Room for a cluster's sites, and a mark for each site that has been in one.
    queue: np.ndarray
    seen: np.ndarray
    #: Wolff's rule adds to it the clusters that it grows, and their sites.
    tally: np.ndarray
    #: Clusters move after one sweep in `period`, and Wolff's rule then grows `clusters` of them.
    period: int
    #: If the spins lie in strips, the sites in one, and the reciprocal of that.
    strips: tuple[np.uint64, np.uint64] | None
    clusters: int = 1
    #: Each lane's 1/T.
    betas: Floats = np.zeros(0)

    @staticmethod
    def of(model: SpinModel, period: int, tally: np.ndarray, strip: int) -> "ClusterWork":
        stencil, coupling = stencil_of(model), derived(model, common_strength)
        room = np.empty(stencil.size + 1, np.uint32), np.empty(stencil.size, np.uint8)
        strips = (np.uint64(strip), np.uint64(2**_PLACES // strip + 1)) if strip else None
        has_fields = bool(stencil.linear.any())
        strengths, levels = derived(model, _levels)
        table = strengths, levels, np.empty(len(strengths))
        return ClusterWork(stencil, coupling, *table, has_fields, *room, tally, period, strips)


def _levels(model: SpinModel) -> tuple[Floats, np.ndarray]:
    stencil = stencil_of(model)
    is_wanted = stencil.is_lattice and not derived(model, common_strength)
    strengths = np.unique(sizes := abs(stencil.weights if is_wanted else np.zeros(0)))
    return strengths, np.searchsorted(strengths, sizes).astype(np.uint32)


@inline
def _place(strips: Any, site: Any, lane: int) -> tuple[np.uint64, np.uint64]:
    """Return the word and the bit that hold a site of a replica."""
    if strips is None:
        return np.uint64(site), np.uint64(lane)
    strip = (np.uint64(site) * strips[1]) >> np.uint64(_PLACES)
    return np.uint64(site) - strip * strips[0], strip


class _Coins(NamedTuple):
    """Random bits that are not yet spent, each of which is 1 with the same chance."""

    chance: float
    bits: np.uint64
    left: int


@inline
def _no_coins(work: ClusterWork, beta: float) -> _Coins:
    """Set the chances for a lane's temperature."""
    for level in range(len(work.chances)):
        work.chances[level] = -math.expm1(-2 * beta * work.strengths[level])
    return _Coins(-math.expm1(-2 * beta * work.coupling), np.uint64(0), 0)


@inline
def toss(rng: Any, chance: float) -> np.uint64:
    """Return 64 bits that are each 1 with this chance, from about eight random words.

    It compares 64 uniform numbers with the chance a binary digit at a time, until all differ.
    """
    digits = np.uint64(min(chance, 1 - 2.0**-53) * 2.0**64)
    heads, undecided = np.uint64(0), ~np.uint64(0)
    while undecided:
        digit = np.uint64(np.int64(digits) >> 63)
        differing = undecided & (next_word(rng) ^ digit)
        heads, undecided = heads | (differing & digit), undecided ^ differing
        digits <<= np.uint64(1)
    return heads


@inline
def _grow(
    work: ClusterWork,
    spins: np.ndarray,
    lane: int,
    rng: Any,
    beta: float,
    coins: _Coins,
    seed: int,
    seen: Any,
) -> tuple[int, _Coins]:
    """Flip a cluster as it grows, list it in the queue, and return its size and the coins.

    It avoids the sites in `seen`, if that is not None. A flipped site can't join again, since
    without frustration its bonds within the cluster are satisfied once more.
    """
    stencil, queue, one = work.stencil, work.queue, np.uint64(1)
    chance, bits, left = coins
    word, shift = _place(work.strips, seed, lane)
    spins[word] ^= one << shift
    queue[0], head, tail = seed, np.uint64(0), one
    while head < tail:
        site = np.int64(queue[head])
        head += one
        word, shift = _place(work.strips, site, lane)
        own = spins[word] >> shift
        for entry in range(*entries(stencil, site)):
            if left == 0:
                if work.coupling == 0:  # Each bond has a chance of its own.
                    if len(work.chances):
                        chance = work.chances[work.levels[entry]]
                    else:
                        chance = -math.expm1(-2 * beta * abs(stencil.weights[entry]))
                    bits, left = np.uint64(rng.random() < chance), 1
                else:
                    bits, left = toss(rng, chance), 64
            # No branch depends on chance, since the processor could never predict it.
            other = neighbour(stencil, site, entry)
            word, shift = _place(work.strips, other, lane)
            was_satisfied = own ^ (spins[word] >> shift) ^ np.uint64(stencil.negations[entry])
            joins, bits, left = was_satisfied & bits & one, bits >> one, left - 1
            if seen is not None:
                joins &= ~np.uint64(seen[other])
                seen[other] |= joins
            spins[word] ^= joins << shift
            queue[tail] = other
            tail += joins
    return np.int64(tail), _Coins(chance, bits, left)  # type: ignore[return-value]


@inline
def _field_cost(work: ClusterWork, spins: np.ndarray, lane: int, size: int) -> float:
    """Return what the flip of the queue's sites has cost against the fields."""
    cost = 0.0
    if work.has_fields:
        for index in range(size):
            site = work.queue[index]
            word, shift = _place(work.strips, site, lane)
            is_up = np.int64(spins[word] >> shift) & 1
            cost -= work.stencil.linear[work.stencil.kinds[site]] * (2 - 4 * is_up)
    return cost


@inline
def _undo(work: ClusterWork, spins: np.ndarray, lane: int, size: int) -> None:
    for index in range(size):
        word, shift = _place(work.strips, work.queue[index], lane)
        spins[word] ^= np.uint64(1) << shift


@inline
def wolff(work: ClusterWork, block: LaneBlock, lane: int) -> int:
    """Flip single clusters (Wolff, 1989) by the Metropolis rule, and return the spins flipped.

    Their number is fixed beforehand. To go on until enough spins had flipped would be biased.
    """
    rng, sites, flipped = load_rng(block.streams[lane]), block.sites, 0
    beta = work.betas[lane]
    coins = _no_coins(work, beta)
    for _ in range(work.clusters):
        seed = rng.integers(sites + 1)
        if seed == sites:  # This keeps the chain aperiodic.
            continue
        size, coins = _grow(work, block.spins, lane, rng, beta, coins, seed, None)
        work.tally[0] += 1
        work.tally[1] += size
        cost = _field_cost(work, block.spins, lane, size)
        if cost > 0 and rng.random() >= math.exp(-beta * cost):
            _undo(work, block.spins, lane, size)
        else:
            flipped += size
    store_rng(rng, block.streams[lane])
    return flipped


@inline
def swendsen_wang(work: ClusterWork, block: LaneBlock, lane: int) -> int:
    """Turn every cluster (Swendsen and Wang, 1987) by the heat bath. Return the spins flipped."""
    rng, seen, flipped = load_rng(block.streams[lane]), work.seen, 0
    beta = work.betas[lane]
    coins = _no_coins(work, beta)
    for site in range(len(seen)):
        seen[site] = 0
    for seed in range(len(seen)):
        if seen[seed]:
            continue
        seen[seed] = 1
        size, coins = _grow(work, block.spins, lane, rng, beta, coins, seed, seen)
        cost = _field_cost(work, block.spins, lane, size)
        if rng.random() * (1 + math.exp(beta * cost) if cost else 2.0) < 1:
            flipped += size
        else:
            _undo(work, block.spins, lane, size)
    store_rng(rng, block.streams[lane])
    return flipped
