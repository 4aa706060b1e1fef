"""The bins that the weights go by: one for each level, or narrow intervals of the energy."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from anneal.kernels import Floats
from anneal.multicanonical import HIGHEST, LOWEST, WeightTable, no_visits, unweighted

_CELLS_A_BIN = 4
#: So many intervals at most are added at an end at once.
_MOST_ADDED = 32
#: For each known level, about so many more may be guessed.
_MOST_GUESSES = 2


class Extent(NamedTuple):
    """The energies that a run covers, and how finely."""

    #: The chains stay between these.
    low: float = -math.inf
    high: float = math.inf
    #: All energies above this share the last bin, so the chains go there only as at T = inf.
    ceiling: float = math.inf
    #: Energies that differ by less are one level.
    tolerance: float = 0.0
    most_bins: int = 1

    def holds(self, energies: Floats) -> NDArray[np.bool_]:
        within = (self.low - self.tolerance <= energies) & (energies <= self.high + self.tolerance)
        return within & np.isfinite(energies)


@dataclass(frozen=True, eq=False)
class Binning:
    """The first bin and the last are open, so every energy has one."""

    extent: Extent
    #: Between the bins. An energy on an edge belongs to the lower one.
    edges: Floats
    origins: Floats
    #: If each bin is meant to hold one level, those that are known.
    levels: Floats | None = None

    @classmethod
    def of_levels(cls, extent: Extent, levels: Floats) -> Self:
        origins = _filled(levels) if len(levels) else np.array([min(extent.ceiling, 0.0)])
        edges = (origins[:-1] + origins[1:]) / 2
        if extent.ceiling < extent.high:
            lump = extent.ceiling + 2 * extent.tolerance
            edges, origins = np.append(edges, lump), np.append(origins, lump)
        return cls(extent, edges, origins, levels)

    @classmethod
    def of_intervals(cls, extent: Extent, edges: Floats) -> Self:
        inner = (edges[:-1] + edges[1:]) / 2
        return cls(extent, edges, np.concatenate([edges[:1], inner, edges[-1:]]))

    def __len__(self) -> int:
        return len(self.origins)

    def of(self, energies: Floats) -> NDArray[np.intp]:
        return np.searchsorted(self.edges, energies)

    def refined(self, sums: Floats) -> Self:
        """Return bins that fit what the chains have seen, or these if they do already."""
        extent = self.extent
        seen = np.concatenate([sums[..., LOWEST].min(axis=0), sums[..., HIGHEST].max(axis=0)])
        seen = seen[extent.holds(seen) & (seen <= extent.ceiling + extent.tolerance)]
        if self.levels is None:
            return self._extended(seen) if len(seen) and len(self) < 2 * extent.most_bins else self
        levels = np.sort(np.concatenate([self.levels, seen]))
        levels = levels[np.diff(levels, prepend=-math.inf) > extent.tolerance]
        if len(levels) > extent.most_bins:
            return replace(self, levels=None)
        return self if len(levels) == len(self.levels) else self.of_levels(extent, levels)

    def _extended(self, seen: Floats) -> Self:
        if len(edges := self.edges) < 2:
            return self
        below = _further(edges[0], edges[0] - edges[1], seen.min())[::-1]
        above = _further(edges[-1], edges[-1] - edges[-2], seen.max())
        if not len(below) + len(above):
            return self
        return self.of_intervals(self.extent, np.concatenate([below, edges, above]))

    def table(self, log_weights: Floats) -> WeightTable:
        """Return a table with no visits yet, for one chain."""
        shared = self._shared_parts
        return shared._replace(
            log_weights=log_weights.copy(), sums=no_visits(len(self)), counts=shared.counts.copy()
        )

    @cached_property
    def _shared_parts(self) -> WeightTable:
        extent, cells = self.extent, _CELLS_A_BIN * len(self)
        start = float(self.origins[0])
        width = float(self.origins[-1] - start) / cells or 1.0
        # A little below each cell, since rounding may put an energy into the next one.
        guide = self.of(start + width * (np.arange(cells + 1) - 1e-3)).astype(np.uint32)
        guide[0] = 0
        return unweighted()._replace(
            ceilings=np.append(self.edges, math.inf),
            origins=self.origins,
            top=len(self),
            guide=guide,
            guide_start=start,
            cells_per_energy=1 / width,
            low=extent.low - extent.tolerance,
            high=extent.high + extent.tolerance,
        )


def _filled(levels: Floats) -> Floats:
    """Add guesses in the wide gaps, or a chain would stay at the top of any levels in them."""
    if len(gaps := np.diff(levels)) < 2:
        return levels
    usual = max(np.median(gaps), gaps.mean() / _MOST_GUESSES)
    places = np.cumsum([0, *np.maximum(np.round(gaps / usual), 1)])
    return np.interp(np.arange(places[-1] + 1), places, levels)


def _further(edge: float, step: float, energy: float) -> Floats:
    """Return edges that go on from `edge` in steps like `step`, until they are near `energy`."""
    count = min(math.floor((energy - edge) / step) - 1, _MOST_ADDED)
    return np.linspace(edge, energy, max(count, 0) + 1, endpoint=False)[1:]
