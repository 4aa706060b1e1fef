"""Metropolis flips at random sites for a few replicas, which take turns and leave the lanes idle.

A step is short, but each of its loads waits for the last. So a replica is copied to bytes that stay
in the cache, sites are drawn many steps ahead, and no flip depends on a branch. The copy costs a
part of a sweep however few the steps, so a sweep is made whole as its last step comes.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.native import inline
from anneal.native.vectors import (
    WORDS,
    Memory,
    Wire,
    bundle_generator,
    circuit,
    next_bundle,
    stack_words,
)
from problems.ising.kernels.loop import Inlined, LaneBlock, Updater
from problems.ising.kernels.rules import inverse_temperatures
from problems.ising.kernels.uniform import uniform_bonds
from problems.ising.model import SpinModel, derived, spin_constant, stencil_of

#: So many steps are drawn at once. Their random numbers follow their sites.
_STRETCH = 264
_ROOM = 2 * _STRETCH
#: The processor can predict that a site is of the usual kind if this share of them are.
_USUAL_SHARE = 0.9


class PaddedStencil(NamedTuple):
    """E = `constant` + `coupling` × Σ weight s s + `field` × Σ linear s.

    Uniform bonds have whole weights and a `linear` of 1. Otherwise the two factors are 1.
    """

    kinds: np.ndarray
    #: Every kind has as many entries, of which the last may have no weight.
    offsets: np.ndarray
    weights: np.ndarray
    linear: Floats
    constant: float
    coupling: float
    field: float
    #: The kind of nearly all sites, or −1. Its weights are equal, and its offsets fit in registers.
    usual: int
    usual_weight: int
    usual_offsets: tuple[int, ...]
    unit: float = 0.0
    stretch: int = 2**62


def one_by_one_updater(model: SpinModel) -> Updater:
    bonds = derived(model, uniform_bonds)
    stencil = bonds.stencil if bonds else stencil_of(model)
    offsets, weights = stencil.by_kind(stencil.offsets), stencil.by_kind(stencil.weights)
    degree, constant = offsets.shape[1], spin_constant(model)
    reach = float((abs(weights).sum(axis=1) + abs(stencil.linear)).max())
    linear, coupling, field, kinds, usual = stencil.linear, 1.0, 1.0, stencil.kinds, -1
    if bonds:
        weights, linear = np.sign(weights).astype(np.int64), np.ones(len(linear))
        coupling, field = bonds.coupling, -bonds.field
    if bonds and len(offsets) <= 256:
        kinds, usual = _merged_kinds(kinds, offsets, weights)
    arrays = kinds, offsets.ravel(), weights.ravel(), linear
    usual_bonds = int(np.sign(weights[usual, 0])), tuple(offsets[usual].tolist())
    terms = PaddedStencil(*arrays, constant, coupling, field, usual, *usual_bonds)
    return Updater(
        terms,
        *_parts(degree, bool(bonds)),
        functools.partial(_cutoffs, terms, degree) if bonds else inverse_temperatures,
        word_type=np.uint16,
        total_type=np.int16,
        field_type=None,
        error=1e-14 * (abs(constant) + reach * stencil.size),
        drifts=False,
    )


def _merged_kinds(kinds: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> tuple[Any, int]:
    """Return the kinds as bytes, with one for all that have the same bonds, and the usual one."""
    rows = np.hstack([offsets, weights])
    merged = (rows[:, None] == rows).all(axis=2).argmax(axis=1).astype(np.uint8)[kinds]
    counts = np.bincount(merged)
    is_usual = counts.max() >= _USUAL_SHARE * len(kinds) and not np.ptp(weights[counts.argmax()])
    return merged, int(counts.argmax()) if is_usual else -1


def _cutoffs(terms: PaddedStencil, degree: int, temperatures: Floats) -> np.ndarray:
    """Return 2^32 times the chance of a flip, indexed [lane, own bonds' energy and spin]."""
    own = np.add.outer(terms.coupling * np.arange(-degree, degree + 1), [-terms.field, terms.field])
    gains = np.minimum(np.outer(inverse_temperatures(temperatures), 2 * own), 0)
    return np.rint(2.0**32 * np.exp(gains)).astype(np.int64)


@functools.cache
def _parts(degree: int, is_uniform: bool) -> tuple[Inlined, Inlined]:
    """Return an updater's `update` and `recount`."""

    @inline
    def bonds_at(terms: PaddedStencil, cells: np.ndarray, site: np.uint64) -> Any:
        total, first = 0, np.uint64(terms.kinds[site]) * np.uint64(degree)
        if is_uniform and terms.kinds[site] == terms.usual:
            for offset in terms.usual_offsets:
                total += cells[site + np.uint64(offset)]
            return total * (cells[site] * terms.usual_weight)
        for step in range(degree):
            entry = first + np.uint64(step)
            total += terms.weights[entry] * cells[site + np.uint64(terms.offsets[entry])]
        return total * cells[site]

    @inline
    def recount(terms: PaddedStencil, block: LaneBlock) -> None:
        for lane in range(len(block.energies)):
            cells, twice, linear = _unpacked(block.spins, lane), 0.0, 0.0
            for site in range(np.uint64(len(cells))):
                twice += bonds_at(terms, cells, site)
                linear += terms.linear[terms.kinds[site]] * cells[site]
            _keep_sums(terms, block, lane, twice / 2, linear)

    @inline
    def update(
        terms: PaddedStencil, block: LaneBlock, heat: Any, generator: Any, first: int, last: int
    ) -> tuple[Any, int]:
        if last < block.sites:
            return generator, 0
        spins, ahead, flipped = block.spins, stack_words(_ROOM), 0
        for lane in range(len(block.energies)):
            cells, own_heat, bond_sum, spin_sum = _unpacked(spins, lane), heat[lane], 0, 0
            drawing = bundle_generator(block.streams[lane])
            for begin in range(0, len(spins), _STRETCH):
                steps = min(len(spins) - begin, _STRETCH)
                for place in range(0, steps, WORDS):
                    drawing = _draw_eight(drawing, len(spins), ahead, place)
                for step in range(np.uint64(steps)):
                    site = ahead[step]
                    spin, own = cells[site], bonds_at(terms, cells, site)
                    if is_uniform:
                        cutoff = own_heat[np.uint64(2 * (own + degree) + 1 + (spin >> 1))]
                    else:
                        gain = 2 * (own + terms.linear[terms.kinds[site]] * spin) * own_heat
                        cutoff = np.int64(2.0**32 * math.exp(min(gain, 0)))
                    flips = (np.int64(ahead[np.uint64(_STRETCH) + step]) - cutoff) >> 63
                    cells[site], flipped = spin ^ (2 * flips), flipped - flips
                    if is_uniform:
                        bond_sum += own & flips
            for site in range(len(spins)):
                bit = np.uint64(1) << np.uint64(lane)
                spins[site] = spins[site] | bit if cells[site] > 0 else spins[site] & ~bit
                spin_sum += cells[site]
            _keep_sums(terms, block, lane, block.bond_sums[lane] - 2 * bond_sum, spin_sum)
        if not is_uniform:
            recount(terms, block)
        return generator, flipped

    return update, recount


@inline
def _unpacked(spins: np.ndarray, lane: int) -> np.ndarray:
    cells = np.empty(len(spins), np.int8)
    for site in range(len(spins)):
        cells[site] = 2 * np.int8((spins[site] >> np.uint64(lane)) & np.uint64(1)) - 1
    return cells


@circuit
def _draw_eight(generator: Any, size: Wire, ahead: Memory, step: Wire) -> Any:
    """List sites, and 32 random bits for each. Now and then a step idles, for aperiodicity."""
    first, generator = next_bundle(generator)
    second, generator = next_bundle(generator)
    choices = (size + 1) & 2**32 - 1  # Factors of 32 bits take one instruction.
    site = ((first >> 32) * choices + (((first & 2**32 - 1) * choices) >> 32)) >> 32
    is_real = (site - size) >> 63
    ahead.store(step, site & (is_real * -1))
    ahead.store(step + _STRETCH, second >> 32 | (is_real ^ 1) << 32)
    return generator


@inline
def _keep_sums(
    terms: PaddedStencil, block: LaneBlock, lane: int, bonds: float, spins: float
) -> None:
    block.bond_sums[lane] = bonds
    block.settled[lane] = terms.constant + (terms.coupling * bonds + terms.field * spins)
