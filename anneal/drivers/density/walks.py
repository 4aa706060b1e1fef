"""Runs the chains under given weights, and keeps the account of the budget."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anneal.drivers.density.binning import Binning
from anneal.kernels import Floats
from anneal.multicanonical import (
    CHANGES,
    DWELL,
    END,
    FORBIDDEN,
    HIGHEST,
    LOWEST,
    OFFSETS,
    PASSAGES,
    PLACE,
    SQUARES,
    VISITS,
    bin_of,
    enter_visits,
    stacked,
)
from anneal.native import working_time
from anneal.search.slices import Slicer

#: Energies are recounted after each round, so its length bounds their rounding.
_LONGEST_ROUND = 2**24
#: Sending all the chains to other processes can take longer than a usual slice.
_SLICE_SECONDS = 0.25


@dataclass(frozen=True, eq=False)
class Visits:
    """Where the chains have been. Each array's first axis is the chain."""

    binning: Binning
    #: As in `WeightTable`.
    sums: Floats
    changes: NDArray[np.int64]
    passages: NDArray[np.int64]

    def __add__(self, other: "Visits") -> "Visits":
        sums = self.sums + other.sums
        sums[..., LOWEST] = np.minimum(self.sums[..., LOWEST], other.sums[..., LOWEST])
        sums[..., HIGHEST] = np.maximum(self.sums[..., HIGHEST], other.sums[..., HIGHEST])
        return Visits(
            self.binning, sums, self.changes + other.changes, self.passages + other.passages
        )

    @property
    def counts(self) -> Floats:
        """The steps in each bin."""
        return self.sums[..., VISITS]

    @property
    def round_trips(self) -> int:
        return int(self.passages.sum()) // 2

    @property
    def lowest(self) -> float:
        return float(self.sums[..., LOWEST].min())

    @property
    def highest(self) -> float:
        return float(self.sums[..., HIGHEST].max())

    def mean_and_spread(self) -> tuple[float, float]:
        """Return the mean energy, and its spread within a chain."""
        counts, offsets, origins = self.counts, self.sums[..., OFFSETS], self.binning.origins
        means = (counts @ origins + offsets.sum(axis=1)) / counts.sum(axis=1)
        apart = origins - means[:, None]
        squares = (self.sums[..., SQUARES] + apart * (2 * offsets + counts * apart)).sum()
        return float(means.mean()), math.sqrt(max(squares, 0.0) / counts.sum())


class Walks:
    """The budget is `steps` over all chains, or `seconds`, whichever runs out first."""

    def __init__(self, kernel: Any, steps: float, seconds: float, began: float) -> None:
        self.kernel, self.chains = kernel, kernel.replicas
        self.sweep = kernel.sweep_size(kernel.problem)
        #: The steps of each chain so far.
        self.made = 0
        #: A round ends early once there is anything in this.
        self.signals: Sequence[int] = ()
        #: Whether a chain has proposed a state of infinite energy.
        self.met_forbidden = False
        #: Each chain's weights after the latest round.
        self.log_weights = np.zeros((self.chains, 1))
        self._steps, self._seconds, self._began = steps / self.chains, seconds, began
        self._steps_a_second, self._slicer = math.inf, Slicer(_SLICE_SECONDS)
        self._carried = np.zeros((self.chains, 2), np.int64)

    @property
    def used(self) -> float:
        """The share of the budget."""
        return max(self.made / self._steps, (working_time() - self._began) / self._seconds)

    def steps_in(self, share: float) -> int:
        """Return the steps of each chain that a share of the budget pays for."""
        whole = min(self._steps, self._seconds * self._steps_a_second, 2.0**62)
        return max(1, round(share * whole))

    def run(
        self, steps: int, binning: Binning, log_weights: Floats | None = None, **settings: Any
    ) -> Visits:
        """Make a round of steps. The settings are further fields of `WeightTable`."""
        kernel, began, made = self.kernel, working_time(), self.made
        weights = np.zeros(len(binning)) if log_weights is None else log_weights
        kernel.tables = [binning.table(weights)._replace(**settings) for _ in range(self.chains)]
        for table, carried in zip(kernel.tables, self._carried, strict=True):
            table.counts[[END, PLACE]] = carried
        end = made + min(steps, _LONGEST_ROUND)
        while self.made < end and not (self.signals and self.made > made):
            self.made += self._slicer.run(partial(kernel.advance, math.inf), end - self.made)
        tables = kernel.tables
        for table, energy in zip(tables, kernel.energies.tolist(), strict=True):
            enter_visits(table, energy, bin_of(table, energy), table.counts[DWELL])
        self.log_weights, sums, counts = stacked(tables).written
        self._carried = counts[:, [END, PLACE]]
        self.met_forbidden |= bool(counts[:, FORBIDDEN].any())
        kernel.verify()
        self._steps_a_second = (self.made - made) / max(working_time() - began, 1e-9)
        return Visits(binning, sums, counts[:, CHANGES], counts[:, PASSAGES])
