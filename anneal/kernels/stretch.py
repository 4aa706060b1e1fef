"""Several short stages in one call of the loop, which files the sums of each in a table."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from anneal.kernels.base import Floats, Summary, mean_and_spread
from anneal.native import inline

#: Fewer uphill proposals say too little of the share that is accepted.
FEWEST_UPHILL = 20
#: A table has a row for each stage but the last. The first two columns tell the loop of the stage
#: that follows, and it fills in the others. They end with two counts for each kind of move.
_NEXT_TEMPERATURE, _NEXT_END, _BEST, _CLIMBED, _MOMENTS, _KINDS = 0, 1, 2, 3, 4, 8
ONE_STAGE = np.empty((0, _KINDS))


class Stretch(NamedTuple):
    """What became of a stretch. The stage that follows the summaries is still in hand."""

    steps: int
    summaries: list[Summary]
    #: At the end of each of those stages.
    best_energies: Sequence[float]


def new_table(temperatures: Sequence[float], ends: Sequence[int], kinds: int) -> Floats:
    """`ends` has the steps from now to the end of each stage."""
    table = np.zeros((len(ends) - 1, _KINDS + 2 * kinds))
    table[:, _NEXT_TEMPERATURE], table[:, _NEXT_END] = temperatures[1:], ends[1:]
    return table


@inline
def file_stage(table: Any, row: int, best: float, moments: Any, counts: Any) -> tuple[float, int]:
    """Move a stage's sums into its row, and return the temperature and the end of the next."""
    proposed, accepted, climbed = counts[0], counts[1], counts[2]
    table[row, _BEST], table[row, _CLIMBED], climbed[0] = best, climbed[0], 0
    for i in range(4):
        table[row, _MOMENTS + i], moments[i] = moments[i], 0.0
    for i in range(len(proposed)):
        table[row, _KINDS + 2 * i], table[row, _KINDS + 2 * i + 1] = proposed[i], accepted[i]
        proposed[i] = accepted[i] = 0
    return table[row, _NEXT_TEMPERATURE], int(table[row, _NEXT_END])


def read_table(table: Floats, move_names: Sequence[str], steps: int) -> Stretch:
    """Return for each stage that was filed exactly what `summarise` would have."""
    summaries, best_energies = [], []
    for _, _, best, climbed, count, origin, total, squares, *kinds in table.tolist():
        if not count:
            break
        accepted, by_move = 0, {}
        for name in move_names:
            tried, kept, *kinds = kinds
            by_move[name] = kept / tried if tried else math.nan
            accepted += kept
        energy, spread = mean_and_spread(count, origin, total, squares)
        uphill = climbed + count - accepted
        rate = climbed / uphill if uphill >= FEWEST_UPHILL else math.nan
        summaries.append(Summary(energy, spread, accepted / count, by_move, rate))
        best_energies.append(best)
    return Stretch(steps, summaries, best_energies)
