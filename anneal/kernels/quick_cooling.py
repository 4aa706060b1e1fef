"""Finds end points by a quick cooling, for kernels whose moves and penalties adapt as they go."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from anneal.kernels.trial import Trial
from anneal.native import working_time

if TYPE_CHECKING:
    from anneal.kernels.incremental import IncrementalKernel

#: The budget is divided into so many rounds, each colder than the last.
_ROUNDS = 14
_WARM_UP_STEPS = 200
#: Bounds on the hot end over the cold one. Weights that adapt keep a chain climbing at any T.
_NARROWEST, _WIDEST, _WIDEST_WITH_WEIGHTS = 6.0, 1e4, 60.0


def cool_quickly(scout: IncrementalKernel, trial: Trial) -> tuple[tuple[float, float] | None, int]:
    """Return the end points (hot, cold), or None if nothing ever changed, and the steps taken.

    They are the temperatures at which fixed shares of the proposals are accepted and go uphill.
    """
    budget, seconds, stop_at, stopped, in_a_slice = trial
    began, made = working_time(), 0
    sweep, is_bounded = scout.sweep_size(scout.problem), min(budget, seconds) < math.inf
    hot_rate, cold_rate = scout.rates
    # A round in which ten moves should climb at the cold end, if the budget has room.
    longest = 100 * sweep + 10 / cold_rate if is_bounded else max(30 * sweep, 500)

    def climbing(temperature: float, steps: float, until: float) -> float:
        nonlocal made
        end, heat = min(made + math.ceil(steps), budget), np.full(1, temperature)
        while made < end and not stopped() and not scout.has_reached(stop_at):
            left = until - (working_time() - began)
            made += in_a_slice(
                lambda n: scout.advance_blocks(heat, n, stop_at)[0], end - made, left
            )
            if left <= 0:
                break
        return scout.summarise().uphill_acceptance

    climbing(math.inf, min(budget / 4, _WARM_UP_STEPS), seconds / _ROUNDS)
    if not (temperature := 2 * scout.typical_step()):
        return None, made
    rounds, steps = [], min((budget - made) / _ROUNDS, longest)
    for index in range(1, _ROUNDS + 1):
        rate = climbing(temperature, steps, seconds * index / _ROUNDS)
        rounds.append((temperature, rate))
        if rate < cold_rate:
            break
        temperature /= 2 if rate < 4 * hot_rate and not scout.fits_widths else 4
    hot = _crossing(rounds, hot_rate)
    widest = _WIDEST_WITH_WEIGHTS if scout.has_weights and not scout.fits_widths else _WIDEST
    cold = min(max(_crossing(rounds, cold_rate), hot / widest), hot / _NARROWEST)
    return (hot, cold), made


def _crossing(rounds: list[tuple[float, float]], wanted: float) -> float:
    """Return the temperature at which the rate first falls below `wanted`."""
    if all(math.isnan(rate) for _, rate in rounds):  # The rounds were too short to tell.
        return rounds[0][0] * math.sqrt(wanted)
    for (hotter, above), (colder, below) in zip([rounds[0], *rounds], rounds, strict=False):
        if below < wanted:
            if not (below > 0 and above >= wanted):
                return colder
            return hotter * (colder / hotter) ** (
                math.log(above / wanted) / math.log(above / below)
            )
    return rounds[-1][0]
