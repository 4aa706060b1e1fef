"""Brings huge costs, which bar a choice or force it, down to where sums still show the rest.

Beside 1e18, a float has no digits left for a cost of 10. Yet a barrier does its work as soon as it
outweighs all ordinary costs together, so a search is given one that is not much higher than that.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats

#: A barrier may be a huge constant plus a cost of its own, of up to this many ordinary ones.
_REMAINDER = 2.0**8


class Gap(NamedTuple):
    """A range of sizes that no cost has. Those above it are barriers."""

    #: A power of two above every ordinary cost.
    ordinary: float
    #: The lowest barrier, or a unit of which all are multiples.
    lowest_barrier: float
    #: What that becomes.
    lowered_to: float

    def close(self, costs: Floats) -> Floats:
        """Scale the barriers down together, so that they keep their ratios and their remainders."""
        multiples = np.rint(costs / self.lowest_barrier)
        remainders = costs - multiples * self.lowest_barrier
        return np.where(
            abs(remainders) <= _REMAINDER * self.ordinary,
            multiples * self.lowered_to + remainders,
            costs / self.lowest_barrier * self.lowered_to,
        )


def find_gap(parts: Sequence[Floats], typical: float, ratio: float) -> Gap | None:
    """Return the first gap above a `typical` cost that is wider than `ratio`, a power of two."""
    exponents = [np.unique(np.frexp(np.maximum(abs(part), typical))[1]) for part in parts]
    bounds = np.ldexp(1.0, np.unique(np.concatenate(exponents)))
    below_gaps = bounds[:-1][bounds[1:] > ratio * bounds[:-1]]
    if not len(below_gaps):
        return None
    ordinary = float(below_gaps[0])
    lowest = min(abs(part).min(where=abs(part) > ordinary, initial=np.inf) for part in parts)
    return Gap(ordinary, float(lowest), ratio * ordinary)
