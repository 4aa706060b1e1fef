"""Single flips for uniform bonds, one site at a time in all lanes, by a table of their chances.

It serves where bundles of sites can't: at random sites, and on a graph of very unequal degrees.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anneal.kernels import Floats
from anneal.native import inline, load_rng, store_rng
from anneal.native.vectors import (
    aligned,
    convert,
    count_lanes,
    load,
    next_words,
    splat,
    store,
    where,
    word_cutoffs,
)
from problems.ising.kernels.loop import Inlined, LaneBlock, Updater, lanes_in_use, random_site
from problems.ising.kernels.rules import inverse_temperatures
from problems.ising.kernels.uniform import UniformBonds
from problems.ising.stencil import Stencil, entries, neighbour


class TableTerms(NamedTuple):
    bonds: UniformBonds
    #: Every update settles the energies itself. The sums of so many steps fit in 16 bits.
    unit: float = 0.0
    stretch: int = 2048


def table_updater(bonds: UniformBonds, at_random: bool) -> Updater:
    """It makes Metropolis flips `at_random` sites, or else the heat bath in a fixed order."""
    return Updater(
        TableTerms(bonds),
        _update(at_random),
        _recount,
        functools.partial(_tabulate, bonds, at_random),
        word_type=np.uint16,
        total_type=np.int16,
        field_type=None,
        error=bonds.error,
        drifts=False,
    )


def _tabulate(bonds: UniformBonds, at_random: bool, temperatures: Floats) -> NDArray[np.uint16]:
    """Return the cutoffs for ending up, indexed [half, old spin, sum of the neighbours, lane].

    A cutoff has 32 bits, and its upper half comes first. The heat bath ignores the old spin.
    """
    local = bonds.coupling * np.arange(-bonds.degree, bonds.degree + 1) + bonds.field
    odds = np.exp(np.clip(2 * np.outer(local, inverse_temperatures(temperatures)), -700, 700))
    ups = [np.minimum(odds, 1), np.maximum(1 - 1 / odds, 0)] if at_random else [odds / (1 + odds)]
    cutoffs = word_cutoffs(ups)
    return aligned(np.array([cutoffs >> 16, cutoffs & 0xFFFF], np.uint16))


@functools.cache
def _update(at_random: bool) -> Inlined:
    @inline
    def look_up(table: np.ndarray, most: int, old: np.uint64, votes: Any, degree: int) -> Any:
        cutoffs = _by_votes(table, most - degree, votes, degree)
        if at_random:
            return where(old, _by_votes(table, 3 * most + 1 - degree, votes, degree), cutoffs)
        return cutoffs

    @inline
    def update(
        terms: TableTerms, block: LaneBlock, table: Any, generator: Any, first: int, last: int
    ) -> tuple[Any, int]:
        bonds = terms.bonds
        stencil, spins, size = bonds.stencil, block.spins, len(block.spins)
        in_use, rng, flipped = lanes_in_use(block), load_rng(block.streams[0]), 0
        satisfied, ups, upper, lower = splat(np.int16(0)), splat(np.int16(0)), table[0], table[1]
        for turn in range(first, last):
            site, lanes = _in_order(turn, size), in_use
            if at_random:
                site, lanes = random_site(rng, size, in_use)
            begin, end = entries(stencil, site)
            old, degree, votes = spins[site], np.int64(end - begin), splat(np.int8(0))
            for entry in range(begin, end):
                votes = where(_pulls_up(stencil, spins, site, entry), votes + 1, votes)
            cutoffs = look_up(upper, bonds.degree, old, votes, degree)
            words, generator = next_words(generator)
            new, ties = words < cutoffs, (words == cutoffs) & in_use
            if ties:  # Sixteen bits nearly always decide, and take half the registers.
                words, generator = next_words(generator)
                new |= ties & (words < look_up(lower, bonds.degree, old, votes, degree))
            flips = (new ^ old) & lanes
            spins[site] = old ^ flips
            flipped += count_lanes(flips)
            pull = votes + votes - degree
            satisfied += convert(where(old ^ flips, pull, 0) - where(old, pull, 0), np.int16)
            if bonds.field != 0:
                ups = where(flips & old, ups - 1, where(flips, ups + 1, ups))
        bond_sums = load(block.bond_sums, 0) + convert(satisfied, np.float64) * 2
        _keep_sums(bonds, block, bond_sums, load(block.spin_sums, 0) + convert(ups, np.float64) * 2)
        store_rng(rng, block.streams[0])
        return generator, flipped

    return update


@inline
def _in_order(turn: int, size: int) -> np.uint64:
    """Even sites go before odd ones, so that no update has to wait for the one before."""
    return np.uint64(2 * turn if 2 * turn < size else 2 * turn - (size - 1 | 1))


@inline
def _pulls_up(stencil: Stencil, spins: np.ndarray, site: Any, entry: np.uint64) -> np.uint64:
    """Return the lanes in which a bond would be satisfied with the site up."""
    return spins[neighbour(stencil, site, entry)] ^ np.uint64(np.int64(stencil.negations[entry]))


@inline
def _by_votes(table: np.ndarray, row: int, votes: Any, degree: int) -> Any:
    cutoffs = load(table, row)
    for count in range(degree):
        cutoffs = where(votes > count, load(table, row + 2 * count + 2), cutoffs)
    return cutoffs


@inline
def _recount(terms: TableTerms, block: LaneBlock) -> None:
    stencil, spins = terms.bonds.stencil, block.spins
    ups, broken, count = splat(np.int32(0)), splat(np.int32(0)), 0
    for site in range(len(spins)):
        ups = where(spins[site], ups + 1, ups)
        for entry in range(*entries(stencil, site)):
            if stencil.offsets[entry] > 0:
                is_broken = spins[site] ^ _pulls_up(stencil, spins, site, entry)
                broken, count = where(is_broken, broken + 1, broken), count + 1
    spin_sums = convert(ups * 2 - len(spins), np.float64)
    _keep_sums(terms.bonds, block, convert(broken, np.float64) * -2 + count, spin_sums)


@inline
def _keep_sums(bonds: UniformBonds, block: LaneBlock, bond_sums: Any, spin_sums: Any) -> None:
    store(block.bond_sums, 0, bond_sums)
    store(block.spin_sums, 0, spin_sums)
    pulled = bond_sums * bonds.coupling + spin_sums * bonds.field
    store(block.settled, 0, splat(bonds.constant) - pulled)
