"""`minimize`: `solve` for a plain function on a space."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anneal.drivers.solve import Result, solve
from anneal.errors import InputError, redirects
from anneal.native.compiler import compiled
from anneal.native.generic import clone
from anneal.native.hooks import is_dispatcher
from anneal.problem import Problem
from anneal.rules import cost
from anneal.spaces import Box, Choices, Groups, Lists, ListsState, Permutation, Product, Space


class Objective(Problem):
    """A function of the state as a problem's one cost. It may keep its argument, or change it."""

    def __init__(self, function: Callable[[Any], float], space: Space) -> None:
        self.function, self.space = function, space

    @cost
    def objective(self, state: Any) -> float:
        return self.function(_in_labels(self.space, state))


@compiled
class CompiledObjective(Objective):
    """The same for a function that has `numba.njit` on it, where there are no labels to put in."""

    def objective(self, state: Any) -> float:
        return self.function(clone(state))


@compiled
class RelabelledObjective(Objective):
    """The same again, where the state is one array and its labels are numbers."""

    def __init__(self, function: Callable[[Any], float], space: Space, labels: np.ndarray) -> None:
        super().__init__(function, space)
        self.labels = labels

    def objective(self, state: Any) -> float:
        return self.function(self.labels[state.ravel()].reshape(state.shape))


@redirects(
    bounds="give the (low, high) pairs as the second argument, which is the space",
    x0="give the start as initial_state=, and add refine=True to search near it",
    args="bind them first, as in minimize(lambda x: function(x, *args), space)",
    constraints=(
        "write an anneal.Problem with the space as self.space, the function as a method with "
        "@anneal.cost, and for each constraint a method with @anneal.constraint that returns the "
        "amount by which it is broken, such as a - b for a <= b"
    ),
)
def minimize(
    function: Callable[[Any], float],
    space: Space | Sequence[tuple[float, float]] | np.ndarray,
    **options: Any,
) -> Result:
    """Search a space for the state at which a function is lowest.

    Args:
        function: It is handed the state, with the label of each value, group or item in place of
            its number. With `numba.njit` on it, the search is machine code.
        space: One of `anneal.spaces`, or a (low, high) pair for each coordinate of a `Box`.
        options: As for `solve`.
    """
    if not callable(function):
        raise InputError(f"function must be a function of the state, not {function!r:.80}")
    return solve(_as_problem(function, _as_space(space)), **options)


def _as_problem(function: Callable[[Any], float], space: Space) -> Objective:
    if not is_dispatcher(function):
        return Objective(function, space)
    factors = space.factors.values() if isinstance(space, Product) else [space]
    tables = [labels for labels in map(_labels, factors) if labels is not None]
    if not tables:
        return CompiledObjective(function, space)
    if isinstance(space, Lists | Product) or tables[0].dtype == object:
        raise InputError(
            f"a function with numba.njit can't be handed the labels of {space!r}; give counts in "
            "their place, or remove numba.njit"
        )
    return RelabelledObjective(function, space, tables[0])


def _labels(space: Space) -> np.ndarray | None:
    """Return what the numbers in a state stand for, unless that is themselves."""
    match space:
        case Choices() | Groups():
            return space.values.label_array
        case Permutation() | Lists():
            return space.items.label_array
    return None


def _in_labels(space: Space, state: Any) -> Any:
    if isinstance(space, Product):
        return space.state_of(map(_in_labels, space.factors.values(), state))
    if (labels := _labels(space)) is None:
        return clone(state)
    if isinstance(space, Lists):
        return ListsState(np.where(state.items < 0, -1, labels[state.items]), state.sizes.copy())
    return labels[state]


def _as_space(space: Any) -> Space:
    if isinstance(space, Space):
        return space
    try:
        low, high = zip(*space, strict=True)
    except (TypeError, ValueError):
        raise InputError(
            "space must be one of anneal.spaces, or a list of (low, high) pairs such as "
            f"[(0, 1), (-5, 5)], not {space!r:.80}; a start goes in initial_state="
        ) from None
    return Box(low, high)
