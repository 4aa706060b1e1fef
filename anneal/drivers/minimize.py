"""`minimize`: `solve` for a plain function on a space."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anneal.drivers.solve import Result, solve
from anneal.errors import InputError
from anneal.native.compiler import compiled
from anneal.native.generic import clone
from anneal.native.hooks import is_dispatcher
from anneal.problem import Problem
from anneal.rules import cost
from anneal.spaces import Box, Space


class Objective(Problem):
    """A function of the state as a problem's one cost."""

    def __init__(self, function: Callable[[Any], float], space: Space) -> None:
        self.function, self.space = function, space

    @cost
    def objective(self, state: Any) -> float:
        return self.function(clone(state))  # It may keep its argument, or change it.


@compiled
class CompiledObjective(Objective):
    """The same for a function that has `numba.njit` on it."""


def minimize(
    function: Callable[[Any], float],
    space: Space | Sequence[tuple[float, float]] | np.ndarray,
    **options: Any,
) -> Result:
    """Search a space for the state at which a function is lowest.

    Args:
        function: It is handed the state, which like a rule's part holds numbers and never labels;
            `space.decode(state)` gives those. With `numba.njit` on it, the search is machine code.
        space: One of `anneal.spaces`, or a (low, high) pair for each coordinate of a `Box`.
        options: As for `solve`.
    """
    if not callable(function):
        raise InputError(f"function must be a function of the state, not {function!r:.80}")
    problem_class = CompiledObjective if is_dispatcher(function) else Objective
    return solve(problem_class(function, _as_space(space)), **options)


def _as_space(space: Any) -> Space:
    if isinstance(space, Space):
        return space
    try:
        low, high = zip(*space, strict=True)
    except (TypeError, ValueError):
        raise InputError(
            "space must be one of anneal.spaces, or a list of (low, high) pairs such as "
            f"[(0, 1), (-5, 5)], not {space!r:.80}"
        ) from None
    return Box(low, high)
