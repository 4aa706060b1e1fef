"""Lanes that do as little as they can while they are warm."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats, Summary
from anneal.native import Streams, borrow, jit, load_rng, store_rng
from anneal.native.vectors import count_lanes, load
from problems.ising.kernels import tuning
from problems.ising.kernels.lanes import SearchKernel, landscape_of, search_layout
from problems.ising.kernels.layout import Layout, SparseRows
from problems.ising.kernels.loop import lanes_in_use
from problems.ising.kernels.rows import rise_at
from problems.ising.kernels.tape import exponentials, from_random_place
from problems.ising.model import SpinModel, derived, stencil_of
from problems.ising.stencil import State


class WarmRows(NamedTuple):
    """Weights of at most 16 bits, and the temperature below which they are of no use."""

    rows: SparseRows
    coldest: float


def warm_rows(model: SpinModel) -> WarmRows | None:
    """Return None for a model that would gain nothing."""
    return derived(model, _warm_rows)


def _warm_rows(model: SpinModel) -> WarmRows | None:
    layout, landscape = search_layout(model), landscape_of(model)
    if (
        stencil_of(model).size < tuning.FEWEST_SITES_TO_FIT
        or layout.is_dense
        or landscape.is_walled
    ):
        return None
    if layout.rows.weights.itemsize <= 2:
        return WarmRows(layout.rows, landscape.frozen)
    error = layout.rounding(tuning.COARSE_BITS).step_error
    if (coldest := max(landscape.frozen, error / tuning.COARSEST_STEP)) >= landscape.hot:
        return None
    return WarmRows(Layout.of(model, tuning.COARSE_BITS).without_matrix().rows, coldest)


class QuickKernel(SearchKernel):
    """Warm lanes have coarse weights, share a temperature and a tape, and keep no energies.

    So their energies and their best state are brought up to date only as a stage ends.
    """

    def __init__(
        self, problem: SpinModel, streams: Streams, starts: Sequence[State] | None = None
    ) -> None:
        super().__init__(problem, streams, starts)
        warm = warm_rows(self.searched)
        assert warm is not None
        self._warm = warm

    def sweep(
        self, temperatures: Floats, index: int, steps: int, stop_at: float
    ) -> tuple[int, int]:
        if temperatures[0] <= self._warm.coldest:
            return super().sweep(temperatures, index, steps, stop_at)
        rows, block = self._warm.rows, self.blocks[index]
        thresholds = np.ceil(exponentials(1)[:, 0] * (temperatures[0] / rows.unit))
        tape = np.minimum(thresholds, np.iinfo(rows.weights.dtype).max).astype(rows.weights.dtype)
        lanes = lanes_in_use(block)
        return steps, _sweep(
            rows, block.spins, lanes, tape, block.streams[0], self.clocks[index], steps
        )

    def verify(self) -> None:
        self._recount(is_stale=True)
        super().verify()

    def summarise(self, among: slice = slice(0, None)) -> Summary:
        self._recount(is_stale=True)
        return super().summarise(among)


@jit
def _sweep(
    rows: SparseRows,
    spins: np.ndarray,
    lanes: np.uint64,
    tape: np.ndarray,
    stream: np.ndarray,
    clock: int,
    steps: int,
) -> int:
    """Go on from step `clock`, and return the flips."""
    rows, spins, tape, rng = borrow(rows), borrow(spins), borrow(tape), load_rng(stream)
    first, flipped = clock % len(spins), 0
    while steps:
        last = min(len(spins), first + steps)
        for row in range(np.uint64(first), np.uint64(last)):
            site, rise = rows.sites[row], rise_at(rows, spins, row)
            thresholds, old = load(from_random_place(tape, rng), 0), spins[site]
            flips = lanes & ((~old & (rise < thresholds)) | (old & (rise * -1 < thresholds)))
            spins[site] = old ^ flips
            flipped += count_lanes(flips)
        first, steps = 0, steps - (last - first)
    store_rng(rng, stream)
    return flipped
