"""The limits within which a kernel finds its end points."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Trial(NamedTuple):
    """Trial moves may take so many steps and seconds. Either may be inf."""

    steps: float
    seconds: float
    stop_at: float
    is_stopped: Callable[[], bool]
    #: `in_a_slice(advance, steps, seconds)` calls `advance` with as many steps as are safe.
    in_a_slice: Callable[[Callable[[int], Any], float, float], Any]
