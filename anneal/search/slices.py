"""Cuts a long advance into short ones, between which Python can look at the clock."""

import math
from collections.abc import Callable
from typing import TypeVar

from anneal.native import working_time

T = TypeVar("T")

SLICE_SECONDS = 0.02
#: The steps of a problem with nothing to move take no time, and would grow without end.
_MOST_STEPS = 2**36


class Slicer:
    """Learns how many steps fit in a slice. It starts from one, since a step may be slow."""

    def __init__(self, seconds: float | None = None) -> None:
        self._seconds, self._most = seconds, 1
        self._steps_a_second = math.inf

    def room(self, seconds: float = math.inf) -> float:
        """Return the most steps that the next slice may have."""
        seconds = min(seconds, self._seconds or SLICE_SECONDS)
        return min(self._most, self._steps_a_second * max(1e-9, seconds))

    def run(self, advance: Callable[[int], T], steps: float, seconds: float = math.inf) -> T:
        """Call `advance` with at least one step, and at most `steps` or about `seconds` of them.

        If it returns a whole number, that is the steps that it made, which may be fewer.
        """
        count = max(1, int(min(steps, self.room(seconds))))
        began = working_time()
        result = advance(count)
        made = (result or 1) if isinstance(result, int) else count
        self._steps_a_second = made / max(working_time() - began, 1e-9)
        self._most = min(max(self._most, 8 * made), _MOST_STEPS)
        return result
