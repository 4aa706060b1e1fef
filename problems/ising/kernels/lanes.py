"""The kernel that solves, and what it learns about a model beforehand."""

import math
from collections.abc import Sequence

import numpy as np

from anneal.kernels import Floats
from anneal.native import Streams, streams
from anneal.native.vectors import LANES
from problems.ising.kernels import tuning
from problems.ising.kernels.barriers import searched
from problems.ising.kernels.base import SpinKernel
from problems.ising.kernels.landscape import Landscape
from problems.ising.kernels.layout import Layout
from problems.ising.kernels.loop import Updater
from problems.ising.kernels.rows import row_updater
from problems.ising.kernels.rules import NARROW_METROPOLIS, ROUGH_METROPOLIS
from problems.ising.model import SpinModel, derived, stencil_of
from problems.ising.stencil import State


class SearchKernel(SpinKernel):
    """Metropolis flips in a fixed order of sites, which can't reach every state from every other.

    It runs on the quickest layout that a search can trust.
    """

    _stop_at = math.inf  # Until a move tells it, any best might be low enough.

    def __init__(
        self, problem: SpinModel, streams: Streams, starts: Sequence[State] | None = None
    ) -> None:
        #: Running energies are this model's, and best energies are the problem's own.
        self.searched = searched(problem)
        self._is_lowered = self.searched is not problem
        self.landscape, self.layout = landscape_of(problem), search_layout(problem)
        super().__init__(problem, streams, starts, search_updater(self.layout))

    def end_points(self) -> tuple[float, float]:
        return self.landscape.hot, self.landscape.cold

    @property
    def _has_inexact_records(self) -> bool:
        return self._is_lowered or super()._has_inexact_records

    def _pause_at(self, index: int, stop_at: float) -> float:
        if self._is_lowered and stop_at > -math.inf:
            # A lowered energy can't be held against a target, so each new best is recounted.
            return math.nextafter(self.records[index], -math.inf)
        return super()._pause_at(index, stop_at)

    def _recounted_records(self) -> Floats:
        if not self._is_lowered:
            return super()._recounted_records()
        return np.array([self.searched.energy(best) for best in self.stencil.from_bits(self.bests)])


def search_updater(layout: Layout) -> Updater:
    is_narrow = layout.rows.weights.dtype == np.int8
    return row_updater(layout, NARROW_METROPOLIS if is_narrow else ROUGH_METROPOLIS)


def landscape_of(model: SpinModel) -> Landscape:
    return derived(searched(model), _quench)


def search_layout(model: SpinModel) -> Layout:
    return derived(searched(model), _quickest_layout)


def _quench(model: SpinModel) -> Landscape:
    """Quench a few replicas and read the landscape off them. It depends on the model alone."""
    # Hops are of no use to a large model, so it is spared the lanes that would show walls.
    size = max(stencil_of(model).size, 1)
    replicas = LANES if size <= tuning.MOST_SITES_TO_HOP else 1
    probe = SpinKernel(model, streams(0, replicas), None, search_updater(derived(model, Layout.of)))
    probe.advance(0.0, tuning.QUENCH_SWEEPS * size)
    count = min(2000 // (size + stencil_of(model).entry_count // 20) + 1, 16)
    minima = [probe.state(replica) for replica in np.argsort(probe.energies, stable=True)[:count]]
    return Landscape.of(model, minima, probe.energies)


def _quickest_layout(model: SpinModel) -> Layout:
    exact, landscape = derived(model, Layout.of), derived(model, _quench)
    if landscape.is_walled:
        return exact.without_matrix()  # Hops would not keep the fields up to date.
    if not exact.is_float or stencil_of(model).entry_count < tuning.FEWEST_ENTRIES_TO_ROUND:
        return exact
    for bits in tuning.ROUNDING_BITS:
        rounded = exact.rounding(bits)
        # Rounding may blur neither the order of the minima nor the smallest step out of one.
        if rounded.error < landscape.frozen / 20 and rounded.step_error < landscape.cold:
            return Layout.of(model, bits)
    return exact
