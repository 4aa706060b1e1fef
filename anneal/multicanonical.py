"""A chain that is weighted by a table over the energy, for the interpreter and machine code alike.

A state of energy E has the weight exp(`log_weights[bin]` − βE). Where that is 1 / g(E), the chain
visits every bin equally often (Berg and Neuhaus, 1992).
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from anneal.native import inline

__all__ = ["CHANGES", "DWELL", "LANES", "PLACE", "WeightTable", "bin_of", "note_stay", "one_of"]

#: A problem's `weighted_sweep` moves so many chains at once.
LANES = 8
#: The columns of `WeightTable.sums`. An offset is an energy less its bin's origin.
VISITS, OFFSETS, SQUARES, LOWEST, HIGHEST = range(5)
#: The entries of `WeightTable.counts`: the steps that are yet to be entered, the moves that changed
#: the energy, the passages from one end to the other, the latest end (−1 or 1, and at first 0), the
#: place that a sweep has come to, and the proposals of infinite energy.
DWELL, CHANGES, PASSAGES, END, PLACE, FORBIDDEN = range(6)


class WeightTable(NamedTuple):
    """One chain's weights, and its record of where it has been."""

    #: By bin: the highest energy in it, which is +inf for the last, and an energy in or near it.
    ceilings: Any
    origins: Any
    #: For each cell of an even grid, the first bin that reaches into it. It spares a bisection.
    guide: Any
    guide_start: float
    cells_per_energy: float
    #: A chain that has come between these energies stays there.
    low: float
    high: float
    #: A passage goes from the first of these bins, or beyond it, to the second, or back.
    bottom: int
    top: int
    beta: float
    #: Each step takes `gain / shares[bin]` from the log weight of its bin, which leads to those
    #: shares of the visits. The gain must be 0 for the chain to have a fixed distribution.
    gain: float
    shares: Any
    log_weights: Any
    sums: Any
    counts: Any

    @property
    def written(self) -> tuple[Any, ...]:
        """The arrays that a walk changes."""
        return self.log_weights, self.sums, self.counts

    def take_over(self, done: "WeightTable") -> None:
        """Become what a walk has made of a copy."""
        for mine, theirs in zip(self.written, done.written, strict=True):
            mine[:] = theirs


def stacked(tables: Sequence[WeightTable]) -> WeightTable:
    """Return one table for several chains, in which the arrays that they write have a row each."""
    log_weights, sums, counts = map(np.array, zip(*(each.written for each in tables), strict=True))
    return tables[0]._replace(log_weights=log_weights, sums=sums, counts=counts)


@inline
def one_of(tables: WeightTable, row: int) -> WeightTable:
    """Return a view of one chain's table among `stacked` ones."""
    return WeightTable(*tables[:-3], tables.log_weights[row], tables.sums[row], tables.counts[row])


def no_visits(bins: int) -> np.ndarray:
    return np.tile([0.0, 0.0, 0.0, math.inf, -math.inf], (bins, 1))


def unweighted() -> WeightTable:
    """Return a table of one bin, under which all states are alike."""
    return WeightTable(
        np.array([math.inf]), np.zeros(1), np.zeros(1, np.uint32), 0.0, 1.0, -math.inf, math.inf,
        -1, 1, 0.0, 0.0, np.ones(1), np.zeros(1), no_visits(1), np.zeros(6, np.int64),
    )  # fmt: skip


@inline
def bin_of(table: WeightTable, energy: float) -> int:
    cell = (energy - table.guide_start) * table.cells_per_energy
    found = table.guide[int(min(max(cell, 0.0), len(table.guide) - 1.0))]
    while energy > table.ceilings[found]:
        found += 1
    return found


@inline
def log_weight_lost(table: WeightTable, energy: float, here: int, change: float) -> float:
    """Return ln w(E) − ln w(E + change), which stands in for ΔE / T. E is in the bin `here`."""
    after = energy + change
    if after == math.inf or (not table.low <= after <= table.high and is_within(table, energy)):
        return math.inf
    return table.log_weights[here] - table.log_weights[bin_of(table, after)] + table.beta * change


@inline
def is_within(table: WeightTable, energy: float) -> bool:
    return table.low <= energy <= table.high


@inline
def discourage(table: WeightTable, here: int, steps: int) -> None:
    """Lower the weight of the bin that a chain is in (Wang and Landau, 2001)."""
    table.log_weights[here] -= steps * table.gain / table.shares[here]


@inline
def enter_visits(table: WeightTable, energy: float, here: int, steps: int) -> None:
    """Record the steps that a chain has spent at one energy."""
    if steps and energy < math.inf:
        sums, offset = table.sums, energy - table.origins[here]
        sums[here, VISITS] += steps
        sums[here, OFFSETS] += steps * offset
        sums[here, SQUARES] += steps * offset * offset
        sums[here, LOWEST] = min(sums[here, LOWEST], energy)
        sums[here, HIGHEST] = max(sums[here, HIGHEST], energy)


@inline
def move_on(table: WeightTable, energy: float, here: int, steps: int, after: float) -> int:
    """Leave an energy after so many steps at it, and return the bin of the next."""
    enter_visits(table, energy, here, steps)
    table.counts[CHANGES] += 1
    there = bin_of(table, after)
    _note_any_end(table, there)
    return there


@inline
def note_stay(table: WeightTable, energy: float, here: int, steps: int) -> None:
    """Do all the bookkeeping for a chain that is looked at only once in so many steps."""
    enter_visits(table, energy, here, steps)
    _note_any_end(table, here)
    if table.gain:
        discourage(table, here, steps)


@inline
def _note_any_end(table: WeightTable, here: int) -> None:
    if not table.bottom < here < table.top:
        end = -1 if here <= table.bottom else 1
        table.counts[PASSAGES] += table.counts[END] == -end
        table.counts[END] = end
