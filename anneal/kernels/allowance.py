"""What a kernel with a costly set-up may know of its run."""

import math
from collections.abc import Callable
from typing import NamedTuple


class Allowance(NamedTuple):
    """About how much each replica will get. The default has no limits."""

    steps: float = math.inf
    seconds: float = math.inf
    #: Whether the time is up or a signal has come. The set-up should then end at once.
    is_over: Callable[[], bool] = lambda: False
