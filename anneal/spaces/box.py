"""A point between bounds."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from anneal.errors import InputError
from anneal.spaces.arrays import frozen, is_many, numeric, require
from anneal.spaces.axes import Axis, is_pandas
from anneal.spaces.base import CellSpace

if TYPE_CHECKING:
    from anneal.native import Rng

#: Beyond this, floats skip whole numbers.
_LARGEST_INTEGER = 2**53


class Box(CellSpace):
    """A point whose coordinates lie between `low` and `high`, both included.

    Each argument is one value for all coordinates, or one for each: a sequence, or a dict or a
    Series by name. The state is int64 if every coordinate is an `integer`, and else float64.
    Without `high`, `low` holds a (low, high) pair for each coordinate.
    """

    def __init__(self, low: Any, high: Any = None, integer: Any = False) -> None:
        if high is None:
            low, high = _split(low)
        super().__init__(_coordinates(low, high, integer))
        low, high = self._one_each("low", low), self._one_each("high", high)
        integer = self._one_each("integer", integer, default=False)
        require("integer", integer, (integer == 0) | (integer == 1), "only True and False")
        self.integer = frozen(integer, bool)
        self.low = frozen(np.where(self.integer, np.ceil(low), low), float)
        self.high = frozen(np.where(self.integer, np.floor(high), high), float)
        self._dtype = np.int64 if self.integer.all() else np.float64

        with np.errstate(over="ignore", invalid="ignore"):
            is_endless = ~np.isfinite(high - low)
        is_huge = self.integer & (np.maximum(-low, high) >= _LARGEST_INTEGER)
        for is_faulty, fault in [
            (is_endless, "the bounds and their difference must be finite"),
            (low > high, "low must not be above high"),
            (self.low > self.high, "no integer lies between them"),
            (is_huge, "an integer's bounds must be within 2**53 of 0"),
        ]:
            for n in np.flatnonzero(is_faulty)[:1]:
                bounds = f"low={low[n]:g} and high={high[n]:g}"
                raise InputError(f"{self.cells.name(n)} has {bounds}, but {fault}")

    def _one_each(self, what: str, given: Any, default: Any = None) -> NDArray[np.float64]:
        each = self.cells.one_each(what, given, default) if is_many(given) else [given] * self.size
        values = numeric(what, each)
        if values.ndim != 1:
            raise InputError(f"{what} needs one number for each coordinate, not {given!r:.60}")
        return values.astype(float)

    def __repr__(self) -> str:
        return f"Box({self.cells})"

    def random_state(self, rng: Rng) -> NDArray[Any]:
        state, whole = self.low.copy(), self.integer
        if whole.any():
            low, high = self.low[whole].astype(np.int64), self.high[whole].astype(np.int64)
            state[whole] = rng.integers(low, high + 1)
        if not whole.all():
            state[~whole] = rng.uniform(self.low[~whole], self.high[~whole])
        return state.clip(self.low, self.high).astype(self._dtype)

    @property
    def log_state_count(self) -> float:
        """ln of the volume, in which an integer coordinate has its count of values."""
        widths = self.high - self.low + self.integer
        return math.fsum(np.log(widths[widths > 0]))

    def decode(self, state: NDArray[Any]) -> Any:
        pairs = zip(state.tolist(), self.integer.tolist(), strict=True)
        return self.cells.keyed([int(x) if is_whole else x for x, is_whole in pairs])

    def encode(self, solution: Any) -> NDArray[Any]:
        if not is_many(solution):
            solution = [solution]
        return self._checked(self._one_each("the solution", solution))

    def _checked(self, state: NDArray[Any]) -> NDArray[Any]:
        point = state.astype(float)
        require("the point", point, np.isfinite(point), "finite numbers")
        is_whole = (point == np.floor(point)) & (abs(point) <= _LARGEST_INTEGER)
        for n in np.flatnonzero(self.integer & ~is_whole)[:1]:
            raise InputError(f"{self.cells.name(n)} must be an integer, not {point[n]}")
        return point.astype(self._dtype)

    def _repaired(self, state: NDArray[Any]) -> NDArray[Any]:
        return state.clip(self.low, self.high).astype(self._dtype)

    def identity(self) -> dict[str, Any]:
        return {
            "space": "Box",
            "coordinates": self.cells.identity(),
            "low": self.low,
            "high": self.high,
            "integer": self.integer,
        }


def _split(pairs: Any) -> tuple[Any, Any]:
    is_named = isinstance(pairs, Mapping)
    try:
        low, high = zip(*(pairs.values() if is_named else pairs), strict=True)
    except (TypeError, ValueError):
        raise InputError(
            "a Box needs low and high, or a list of (low, high) pairs such as "
            f"[(0, 1), (-5, 5)], not {pairs!r:.80}"
        ) from None
    if is_named:
        return dict(zip(pairs, low, strict=True)), dict(zip(pairs, high, strict=True))
    return low, high


def _coordinates(low: Any, high: Any, integer: Any) -> Axis:
    for given in low, high:
        if isinstance(given, Mapping):
            return Axis("coordinate", list(given))
        if is_pandas(given) and given.index.dtype.kind not in "iu":
            return Axis("coordinate", given.index)
    count = next((len(given) for given in (low, high, integer) if is_many(given)), 1)
    if not count:
        raise InputError("low and high are empty, and a Box needs at least one coordinate")
    return Axis("coordinate", count)
