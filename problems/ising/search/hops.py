"""Basin hopping (Wales and Doye, 1997), between minima that penalties wall off from each other."""

from functools import partial
from typing import Any

import numpy as np

from anneal.kernels import Floats
from anneal.native import borrow, jit, streams
from anneal.native.vectors import (
    LANES,
    convert,
    count_lanes,
    exponential,
    load,
    load_generator,
    next_words,
    splat,
    store,
    store_generator,
    where,
)
from anneal.search import Combination
from problems.ising.kernels import SearchKernel
from problems.ising.kernels.base import SpinKernel
from problems.ising.kernels.lanes import search_updater
from problems.ising.kernels.layout import Layout, SparseRows
from problems.ising.kernels.loop import end_sweep, lanes_in_use
from problems.ising.kernels.rows import fill_fields, rise_at
from problems.ising.kernels.tuning import MOST_SITES_TO_HOP
from problems.ising.model import SpinModel, stencil_of
from problems.ising.search.tuning import SWEEPS_A_HOP

_GOLDEN = (5**0.5 - 1) / 2


class BasinHopping(Combination):
    """Once its member has cooled the lanes until no single flip goes uphill, they go on by hops."""

    name = "basin-hopping"
    kernel: SearchKernel

    def advance(self, steps: int) -> int:
        if self.temperature > self.kernel.landscape.frozen:
            return super().advance(steps)
        return self.search.advance_by(self.kernel, partial(self.kernel.drive, self._hop), steps)

    def _hop(self, index: int, steps: int, stop_at: float) -> tuple[int, int]:
        """Make each hop whole, at the step that completes its price."""
        layout, block = self.kernel.layout, self.kernel.blocks[index]
        clock, price = int(self.kernel.clocks[index]), SWEEPS_A_HOP * len(block.spins)
        first, last = clock // price, (clock + steps) // price
        temperatures = np.full(LANES, self.temperature)
        hops, flips = _hop(layout.rows, block, temperatures, layout.unit, first, last, stop_at)
        if layout.is_dense and flips:
            fill_fields(layout.rows, block.spins, block.fields)
        has_stopped = hops and block.energies.min() <= stop_at
        return (first + hops) * price - clock if has_stopped else steps, flips

    def algorithms(self) -> list[str]:
        return [*super().algorithms(), self.name]


def rehearse_hops(model: SpinModel) -> None:
    """Make no hops, before it is known whether the model has walls."""
    if stencil_of(model).size <= MOST_SITES_TO_HOP:
        layout = Layout.of(model).without_matrix()
        kernel = SpinKernel(model, streams(0, LANES), None, search_updater(layout))
        _hop(layout.rows, kernel.blocks[0], np.zeros(LANES), layout.unit, 0, 0, 0.0)


@jit
def _hop(
    rows: SparseRows,
    arrays: Any,
    temperatures: Floats,
    unit: float,
    first: int,
    last: int,
    stop_at: float,
) -> tuple[int, int]:
    """Make the hops numbered `first` up to `last`. Return how many were made, and the flips kept.

    A hop flips one site, repairs the damage by descent, and then keeps or undoes the whole by the
    Metropolis rule. So it can swap two items under a constraint that forbids either flip alone.
    """
    rows, block = borrow(rows), borrow(arrays)
    spins, size = block.spins, len(block.spins)
    in_use = lanes_in_use(block)
    generator, made, flipped = load_generator(block.generator), 0, 0
    moved = np.zeros(size, np.uint64)
    for number in range(first, last):
        # Every lane has the same kick. The descent begins somewhere new each time.
        kicked, row = number % size, int(number // size * _GOLDEN % 1 * size + number) % size
        change = splat(0.0)
        for visit in range(-1, SWEEPS_A_HOP * size):
            row = row + 1 if row + 1 < size else 0
            at = kicked if visit < 0 else row
            site, rise = rows.sites[at], rise_at(rows, spins, np.uint64(at))
            cost = where(spins[site], rise * -1, rise)
            flips = in_use if visit < 0 else (cost < 0) & in_use
            if flips and not (at == kicked and 0 <= visit < size):
                change += convert(where(flips, cost, 0), np.float64)
                spins[site] ^= flips
                moved[site] ^= flips
        words, generator = next_words(generator)
        kept = change * unit <= convert(exponential(words), np.float64) * load(temperatures, 0)
        for site in range(size):
            spins[site] ^= moved[site] & ~kept
            flipped += count_lanes(moved[site] & kept)
            moved[site] = 0
        store(block.settled, 0, load(block.settled, 0) + where(kept, change * unit, 0))
        made += 1
        lowest = end_sweep(block, unit)
        for lane in range(len(block.energies)):
            block.energies[lane] = block.settled[lane]
        if lowest <= stop_at:
            break
    store_generator(generator, block.generator)
    return made, flipped
