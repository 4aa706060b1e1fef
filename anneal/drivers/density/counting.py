"""The number of states that the chains can reach, which fixes the constant in ln g."""

import math
from functools import partial
from typing import Any

import numpy as np

from anneal import contract
from anneal.contract import Description
from anneal.contract.adoption import Adopter
from anneal.drivers.density.binning import Extent
from anneal.kernels import Floats, Kernel
from anneal.native import Rng
from anneal.statistics import leave_one_out

#: So many random states show whether any are left out, and so many more how many.
_FIRST_DRAWS, _DRAWS = 256, 16384
_FEWEST_HITS = 30


def count_states(
    description: Description, kernel: Kernel, extent: Extent, rng: Rng
) -> tuple[Floats, str | None]:
    """Return ln of the number for each jackknife sample, or else zeros and why it is unknown.

    The problem's own count takes in states that are forbidden, infeasible or out of range. Random
    states show what share is left.
    """
    problem, name = description.problem, type(description.problem).__name__
    unknown = np.zeros(kernel.replicas + 1)
    if (log_count := description.log_state_count) is None:
        return unknown, f"{name} has no log_state_count"
    if moves := description.moves_since_count:
        return unknown, f"{name} has its own {' and '.join(moves)}, which may not reach all states"
    draw: Any = partial(contract.drawn_start, problem)
    if description.space is not None and not hasattr(problem, "log_state_count"):
        draw = description.space.random_state
    adopt, stream = Adopter(description), rng.stream.copy()

    def kept(draws: int) -> np.ndarray:
        return extent.holds(np.array([kernel.evaluate(adopt(draw(rng))) for _ in range(draws)]))

    has_walls = math.isfinite(extent.low) or math.isfinite(extent.high)
    has_constraints = description.has_rules and description.constrained
    is_whole = kept(_FIRST_DRAWS).all()
    if (rng.stream == stream).all() and (has_walls or has_constraints or not is_whole):
        return unknown, "initial_state is not random, so it can't show how many states are left out"
    if is_whole and not (has_walls or has_constraints):
        return unknown + log_count, None
    each = math.ceil(_DRAWS / kernel.replicas)
    hits, draws = leave_one_out(np.array([(kept(each).sum(), each) for _ in kernel.streams])).T
    if hits[0] < _FEWEST_HITS:
        return unknown, f"only {hits[0]} of {draws[0]:,} random states are allowed and in range"
    return log_count + np.log(hits / draws), None
