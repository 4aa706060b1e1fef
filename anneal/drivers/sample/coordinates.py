"""The numbers that place a small real state. They tell apart wells of equal energy."""

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

_MOST_COORDINATES = 16


def coordinates(states: Sequence[Any]) -> dict[str, Sequence[float]]:
    """Return each coordinate of the states by name, or nothing if they have unlike numbers."""
    points = list(map(_as_point, states))
    if len(set(map(len, points))) != 1:
        return {}
    count = len(points[0])
    names = ["the state"] if count == 1 else [f"state[{index}]" for index in range(count)]
    if count and (fields := getattr(states[0], "_fields", None)):
        names = [f"state.{field}" for field in fields]
    return dict(zip(names, zip(*points, strict=True), strict=True))


def _as_point(state: Any) -> list[float]:
    """Arrays of whole numbers are mostly labels, which may differ between chains that agree."""
    if isinstance(state, np.ndarray) and state.size <= _MOST_COORDINATES:
        state = state.ravel().tolist()
    if isinstance(state, list | tuple):
        is_point = len(state) <= _MOST_COORDINATES and all(isinstance(x, float) for x in state)
        return list(state) if is_point else []
    if isinstance(state, int) and state.bit_length() > 1000:
        return []  # A set of bits, too long for a float.
    return [float(state)] if isinstance(state, numbers.Real) else []
