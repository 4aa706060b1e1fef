"""Cluster updates, one lane at a time, for bonds that are not frustrated.

A satisfied bond joins a cluster with probability 1 − exp(−2|J|/T). The fields play no part in
that, and decide afterwards whether the cluster stays flipped.
"""

import math
from typing import Any

import numpy as np

from anneal.native import inline, load_rng, store_rng
from problems.ising.lab.kernels.block import (
    CLUSTERED,
    CLUSTERS,
    Block,
    Recipe,
    entries,
    pulls_up,
)
from problems.ising.lab.stencil import Stencil


@inline
def _grow(
    stencil: Stencil,
    recipe: Recipe,
    block: Block,
    lane: int,
    rng: Any,
    beta: float,
    chance: float,
    seed: int,
    seen: Any,
) -> int:
    """Flip a cluster as it grows, list it in the queue, and return its size.

    It avoids the sites in `seen`, if that is not None. A flipped site can't join again, since
    without frustration its bonds within the cluster are satisfied once more.
    """
    spins, queue, shift, one = block.spins, block.queue, np.uint64(lane), np.uint64(1)
    spins[seed] ^= one << shift
    queue[0], head, tail = seed, np.uint64(0), one
    while head < tail:
        site = np.int64(queue[head])
        head += one
        own = spins[np.uint64(site)]
        begin, end = entries(stencil, site)
        for entry in range(begin, end):
            if recipe.degree < 0:
                chance = -math.expm1(-2 * beta * abs(stencil.couplings[entry]))
            # No branch depends on chance, since the processor could never predict it.
            other = np.uint64(site + stencil.offsets[entry])
            was_satisfied = (own ^ pulls_up(stencil, spins, site, entry)) >> shift
            joins = was_satisfied & np.uint64(rng.random() < chance)
            if seen is not None:
                joins &= ~np.uint64(seen[other])
                seen[other] |= joins
            spins[other] ^= joins << shift
            queue[tail] = other
            tail += joins
    return np.int64(tail)  # type: ignore[return-value]


@inline
def _field_cost(stencil: Stencil, recipe: Recipe, block: Block, lane: int, size: int) -> float:
    """Return what the flip of the queue's sites has cost against the fields."""
    cost = 0.0
    if recipe.field != 0 or recipe.degree < 0:
        for index in range(size):
            site = block.queue[index]
            is_up = np.int64(block.spins[site] >> np.uint64(lane)) & 1
            cost += stencil.fields[stencil.kinds[site]] * (2 - 4 * is_up)
    return cost


@inline
def _undo(block: Block, lane: int, size: int) -> None:
    for index in range(size):
        block.spins[block.queue[index]] ^= np.uint64(1) << np.uint64(lane)


@inline
def wolff(stencil: Stencil, recipe: Recipe, block: Block, lane: int, beta: float) -> int:
    """Flip clusters by the Metropolis rule, and return the spins flipped.

    Their number is fixed beforehand. To go on until enough spins had flipped would be biased.
    """
    rng, sites, flipped = load_rng(block.streams[lane]), len(block.spins), 0
    chance = -math.expm1(-2 * beta * recipe.coupling)
    for _ in range(recipe.clusters):
        seed = rng.integers(sites + 1)
        if seed == sites:  # This keeps the chain aperiodic.
            continue
        size = _grow(stencil, recipe, block, lane, rng, beta, chance, seed, None)
        block.counts[CLUSTERS] += 1
        block.counts[CLUSTERED] += size
        cost = _field_cost(stencil, recipe, block, lane, size)
        if cost > 0 and rng.random() >= math.exp(-beta * cost):
            _undo(block, lane, size)
        else:
            flipped += size
    store_rng(rng, block.streams[lane])
    return flipped


@inline
def swendsen_wang(stencil: Stencil, recipe: Recipe, block: Block, lane: int, beta: float) -> int:
    """Split the lane into clusters, turn each by the heat bath, and return the spins flipped."""
    rng, seen, flipped = load_rng(block.streams[lane]), block.seen, 0
    chance = -math.expm1(-2 * beta * recipe.coupling)
    for site in range(len(seen)):
        seen[site] = 0
    for seed in range(len(seen)):
        if seen[seed]:
            continue
        seen[seed] = 1
        size = _grow(stencil, recipe, block, lane, rng, beta, chance, seed, seen)
        cost = _field_cost(stencil, recipe, block, lane, size)
        if rng.random() * (1 + math.exp(beta * cost) if cost else 2.0) < 1:
            flipped += size
        else:
            _undo(block, lane, size)
    store_rng(rng, block.streams[lane])
    return flipped
