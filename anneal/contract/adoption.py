"""Starts, in the form that a problem's own moves need."""

import numbers
from typing import Any

import numpy as np

from anneal.contract.calls import unbound
from anneal.contract.description import Description
from anneal.errors import CompileError, ProblemError
from anneal.native import Rng
from anneal.native.translate import is_data
from anneal.states import copy_state, like


class Adopter:
    """Called on a start, it returns one that the moves can take further, or says why not."""

    def __init__(self, description: Description) -> None:
        self._description, self._sample = description, None

    def __call__(self, state: Any) -> Any:
        description = self._description
        if description.space is not None:
            return state
        if description.compiled and (not is_data(state) or state is None):
            raise CompileError(
                f"can't compile {type(description.problem).__name__}: its state is a "
                f"{type(state).__name__} that machine code can't hold. Return a number, a NumPy "
                "array of numbers, or a tuple or NamedTuple of them from initial_state."
            )
        if not description.in_place:
            return _widened(state, self._successor(state)) if description.compiled else state
        if isinstance(state, numbers.Number | str):
            raise ProblemError(
                f"apply can't change a state of type {type(state).__name__} in place; "
                "write neighbour(self, state, rng) instead"
            )
        return state

    def _successor(self, state: Any) -> Any:
        """Return some state that may follow this one, to learn the types of later states."""
        if self._sample is None:
            problem, rng = self._description.problem, Rng(0)
            neighbour = unbound(problem, "neighbour")
            trials = (neighbour(problem, copy_state(state), rng) for _ in range(10))
            self._sample = next((trial for trial in trials if trial is not None), state)
        return self._sample


def _widened(start: Any, later: Any) -> Any:
    """Give a start such as 0 or (0, 0) the floats that its successors have."""
    if isinstance(start, tuple) and isinstance(later, tuple) and len(start) == len(later):
        return like(tuple(map(_widened, start, later)), start)
    if isinstance(start, np.ndarray) and isinstance(later, np.ndarray):
        return start.astype(np.result_type(start, later), copy=False)
    return (
        float(start) if isinstance(start, numbers.Integral) and isinstance(later, float) else start
    )
