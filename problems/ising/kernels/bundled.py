"""The kernel that solves models with small whole weights, 512 replicas at once."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anneal.kernels import Floats, Kernel, Summary
from anneal.native import Streams
from anneal.native.vectors import LANES, aligned
from problems.ising.elimination import bonds_of
from problems.ising.kernels import adders, tuning
from problems.ising.kernels.bits import copy_lanes, lane_bits, pack, random_bits, unpacked
from problems.ising.kernels.lanes import landscape_of
from problems.ising.kernels.layout import common_unit
from problems.ising.model import SpinModel, derived, stencil_of
from problems.ising.stencil import State


class BundledModel(NamedTuple):
    """E = `origin` + 2 × `unit` × the number of broken bonds."""

    bonds: adders.UnitBonds
    rows: adders.BondRows
    unit: float
    origin: float


def bundled(model: SpinModel) -> BundledModel | None:
    """Return None unless bundles suit the model."""
    return derived(model, _bundled)


def _bundled(model: SpinModel) -> BundledModel | None:
    size, landscape = stencil_of(model).size, landscape_of(model)
    if not tuning.FEWEST_SITES_TO_FIT <= size <= tuning.MOST_SITES_IN_BUNDLES:
        return None
    weakest = np.abs(stencil_of(model).weights).min(initial=math.inf)
    if landscape.is_walled or landscape.hot > tuning.HOTTEST_IN_UNITS * weakest:
        return None  # A dense model is spared the list of its bonds.
    bonds = derived(model, bonds_of)
    (unit, is_whole), total = common_unit([bonds.weights]), float(np.abs(bonds.weights).sum())
    is_small = total <= tuning.MOST_MEAN_UNITS * unit * bonds.entry_count
    if not (is_whole and is_small and landscape.hot <= tuning.HOTTEST_IN_UNITS * unit):
        return None
    origin = model.energy(np.ones(size, np.int8)) - float(bonds.weights.sum()) - total
    units = adders.UnitBonds.of(bonds, unit)
    return BundledModel(units, adders.BondRows.of(units, bonds.size), unit, origin)


class BundleKernel(Kernel):
    """Metropolis flips in a fixed order of sites, with one temperature and generator for a block.

    Energies take as long to count as a sweep, so the best state is looked for only as a stage ends.
    """

    problem: SpinModel
    boltzmann = False
    lanes = adders.REPLICAS
    move_names = ("flip",)
    saved = ("bundles", "bests", "clocks")

    def __init__(
        self, problem: SpinModel, streams: Streams, starts: Sequence[State] | None = None
    ) -> None:
        super().__init__(problem, streams)
        model = bundled(problem)
        assert model is not None
        self.bundled, self.stencil = model, stencil_of(problem)
        self.landscape = landscape_of(problem)
        #: The energy that ends the run. Until a move tells it, any best might be low enough.
        self._stop_at = math.inf
        size, count = self.stencil.size, len(self.block_slices)
        #: Indexed [block, spin, word]. The ghost comes first.
        self.bundles = aligned(np.full((count, size + 1, self.lanes // LANES), ~np.uint64(0)))
        self.bests = np.zeros((count, size), np.int8)
        self.clocks = np.zeros(count, np.int64)
        self._tapes = [(math.nan, np.empty(0))] * count
        self._put(random_bits(self.streams, size) if starts is None else starts)

    def end_points(self) -> tuple[float, float]:
        return self.landscape.hot, self.landscape.cold

    def advance_block(self, block: slice, temperatures: Floats, steps: int, stop_at: float) -> int:
        index, temperature = block.start // self.lanes, float(temperatures[block.start])
        if temperature != self._tapes[index][0]:
            self._tapes[index] = temperature, adders.slack_tape(temperature / self.bundled.unit)
        arrays = self.bundles[index], self._tapes[index][1], self.streams[block.start]
        self.accepted[block.start] += adders.sweep(
            self.bundled.rows, *arrays, self.clocks[index], steps
        )
        self.proposed[block.start] += LANES * steps
        self.clocks[index] += steps
        self._count(block)
        self._stop_at = stop_at
        return steps

    # States.

    def _words(self) -> np.ndarray:
        """Return a copy of the spins as the lanes have them: [64 replicas, site]."""
        return self.bundles[:, 1:].transpose(0, 2, 1).copy().reshape(-1, self.stencil.size)

    def _set_words(self, words: np.ndarray) -> None:
        self.bundles[:, 1:] = words.reshape(len(self.bundles), -1, words.shape[1]).transpose(
            0, 2, 1
        )

    def _put(self, states: Sequence[State] | np.ndarray) -> None:
        words = self._words()
        for first in range(0, self.replicas, LANES):
            pack(states[first : first + LANES], words[first // LANES])
        self._set_words(words)
        for block in self.block_slices:
            self._count(block)
        self.verify()

    def _bits(self, replica: int) -> np.ndarray:
        index, lane = divmod(int(replica), self.lanes)
        return lane_bits(self.bundles[index, 1:, lane // LANES].copy(), lane % LANES)

    def state(self, replica: int) -> State:
        return self.stencil.from_bits(self._bits(replica))

    def get_states(self) -> Any:
        return self.stencil.from_bits(unpacked(self._words(), self.replicas))

    def best_state(self, replica: int) -> State:
        return self.stencil.from_bits(self.bests[replica // self.lanes])

    def set_states(self, states: Sequence[State]) -> None:
        self._put(self.checked_states(states))

    def copy_replicas(self, sources: NDArray[np.intp]) -> None:
        words = self._words()
        copy_lanes(words.copy(), words, np.ascontiguousarray(sources, np.intp))
        self._set_words(words)
        self.energies[:] = self.energies[sources]

    # Energies.

    def _count(self, block: slice) -> None:
        model, spins = self.bundled, self.bundles[block.start // self.lanes].view(np.uint8)
        broken = adders.broken_bonds(model.bonds, spins)[: block.stop - block.start]
        self.energies[block] = model.origin + 2 * model.unit * broken

    def verify(self) -> None:
        """Keep each block's best state. If it may end the run, the model counts its energy."""
        for index, block in enumerate(self.block_slices):
            leader = block.start + int(self.energies[block].argmin())
            if self.energies[leader] < self.best_energies[block.start]:
                self.best_energies[block.start] = self.energies[leader]
                self.bests[index] = self._bits(leader)
                if self.energies[leader] < self._stop_at + self.bundled.unit:
                    self.best_energies[block.start] = self.recounted_best(block.start)[1]

    def summarise(self, among: slice = slice(0, None)) -> Summary:
        self.verify()
        return super().summarise(among)
