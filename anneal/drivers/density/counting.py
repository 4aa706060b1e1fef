"""The number of states that the chains can reach, which fixes the constant in ln g."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from anneal import contract
from anneal.contract import Description
from anneal.contract.adoption import Adopter
from anneal.drivers.density.binning import Extent
from anneal.drivers.density.walks import Walks
from anneal.kernels import Floats
from anneal.native import Rng
from anneal.statistics import leave_one_out

#: So many random states show whether any are left out, and so many more how many.
_FIRST_DRAWS, _DRAWS = 512, 16384
_FEWEST_HITS = 30


class Census(NamedTuple):
    #: ln of the number of states for each jackknife sample, or zeros if it is unknown.
    log_totals: Floats
    why_unknown: str | None = None
    #: The energies of allowed states in range that were drawn, if all should be equally likely.
    drawn: Floats = np.empty(0)


def count_states(description: Description, walks: Walks, extent: Extent, rng: Rng) -> Census:
    """The problem's own count takes in states that are forbidden, infeasible or out of range.

    Random states show what share is left.
    """
    problem, name = description.problem, type(description.problem).__name__
    unknown = np.zeros(walks.chains + 1)
    if (log_count := description.log_state_count) is None:
        return Census(unknown, f"{name} has no log_state_count")
    if moves := description.moves_since_count:
        which = " and ".join(moves)
        return Census(unknown, f"{name} has its own {which}, which may not reach all states")
    space = None if hasattr(problem, "log_state_count") else description.space
    draw: Any = partial(contract.drawn_start, problem) if space is None else space.random_state
    adopt, stream = Adopter(description), rng.stream.copy()

    def energies(draws: int) -> Floats:
        return np.array([walks.kernel.evaluate(adopt(draw(rng))) for _ in range(draws)])

    first = energies(_FIRST_DRAWS)
    has_gaps = walks.met_forbidden or (description.has_rules and description.constrained)
    has_walls = math.isfinite(extent.low) or math.isfinite(extent.high)
    if not (has_gaps or has_walls) and np.isfinite(first).all():
        return Census(unknown + log_count, None, np.empty(0) if space is None else first)
    if (rng.stream == stream).all():
        why = "initial_state is not random, so it can't show how many states are left out"
        return Census(unknown, why)
    drawn = np.array([energies(math.ceil(_DRAWS / walks.chains)) for _ in range(walks.chains)])
    if has_gaps and space is None and np.isfinite(drawn).all():
        return Census(unknown, "some states are not allowed, but initial_state draws none of them")
    kept = extent.holds(drawn)
    hits, draws = leave_one_out(kept.sum(axis=1)), leave_one_out(np.ones_like(kept).sum(axis=1))
    if hits[0] < _FEWEST_HITS:
        why = f"only {hits[0]} of {draws[0]:,} random states are allowed and in range"
        return Census(unknown, why)
    return Census(log_count + np.log(hits / draws), None, drawn[kept])
