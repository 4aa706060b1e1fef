"""Finds end points by a quick cooling, for kernels whose moves and penalties adapt as they go."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from anneal.kernels.incremental import IncrementalKernel
from anneal.native import working_time
from anneal.search.slices import Slicer

_MOST_ROUNDS = 24


def cool_quickly(
    scout: IncrementalKernel,
    steps: int,
    seconds: float,
    stop_at: float,
    stopped: Callable[[], bool],
) -> tuple[tuple[float, float] | None, int]:
    """Return the end points (hot, cold), or None if nothing ever changed, and the steps taken."""
    began, slicer, made = working_time(), Slicer(), 0

    def advance(temperature: float, count: int) -> int:
        return scout.advance_blocks(np.full(1, temperature), count, stop_at)[0]

    def run(temperature: float, count: int, until: float) -> float:
        nonlocal made
        end = min(made + count, steps)
        while made < end and not stopped() and not scout.has_reached(stop_at):
            left = until - (working_time() - began)
            made += slicer.run(partial(advance, temperature), end - made, left)
            if left <= 0:
                break
        return scout.summarise().uphill_acceptance

    run(math.inf, min(math.ceil(steps / 4), 200), seconds / 4)
    if not (temperature := scout.typical_step()):
        return None, made
    temperatures, rates = [], []
    for index in range(_MOST_ROUNDS):
        rate = run(
            temperature, math.ceil(steps / _MOST_ROUNDS), seconds * (index + 1) / _MOST_ROUNDS
        )
        temperatures.append(temperature)
        rates.append(rate)
        if rate < 1e-4:
            break
        temperature /= 2
    hot = next(
        (t for t, rate in zip(temperatures, rates, strict=True) if rate < 0.03), temperatures[0]
    )
    return (hot, min(max(temperatures[-1], hot / 50), hot / 4)), made
