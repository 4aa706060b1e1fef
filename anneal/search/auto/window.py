"""Finds, from earlier coolings, the temperatures at which the answer is decided."""

import math

import numpy as np

from anneal.kernels import Floats, Summary

_CELLS = 64
#: A chain is freezing when it climbs so many times in a sweep. Among real numbers it is the width
#: of the moves that sets the rate, and they are too wide once less than this share climbs.
FREEZING_CLIMBS, FREEZING_RATE = 0.2, 0.1
#: Among real numbers, a cooling is decided when its spread is this share of the coolings' scatter.
DECIDED = 0.25
#: In case the pilots misled, half of a cooling is spread evenly between the end points. That share
#: halves with each that is observed, down to this.
HEDGE = 0.1


class Window:
    """A cooling that lingers at each temperature for as long as the chain takes to relax there.

    That time is about the heat that is still to be given off, in units of T, over the rate of
    climbing (compare Lam and Delosme, 1988). So it passes quickly where the chain is molten, and
    where it is frozen. Until a cooling has been observed, it is geometric.
    """

    def __init__(self, hot: float, cold: float, sweep: int, is_continuous: bool) -> None:
        self._hot, self._cold, self._is_continuous = hot, cold, is_continuous
        self._freezing_rate = FREEZING_RATE if is_continuous else FREEZING_CLIMBS / sweep
        #: The edges of the cells, as ln(hot / T), and how far along a cooling passes each.
        self._depths = np.linspace(0, math.log(hot) - math.log(cold), _CELLS + 1)
        self._alongs = np.linspace(0, 1, _CELLS + 1)
        #: For each cell, the steps of the coolings that crossed it, and their heats and rates.
        self._sums = np.zeros((3, _CELLS))
        self._stages: list[tuple[float, float, float, float, int]] = []
        #: The energy at which each cooling ended.
        self._ends: list[float] = []

    def temperature(self, along: float) -> float:
        return max(self._hot * math.exp(-np.interp(along, self._alongs, self._depths)), self._cold)

    def observe(self, along: float, stage: Summary, steps: int) -> None:
        if math.isfinite(stage.energy):
            rate = 0.0 if math.isnan(stage.uphill_acceptance) else stage.uphill_acceptance
            if (
                self._is_continuous
            ):  # A box doesn't count the climbs of moves whose width is fitted.
                rate = stage.acceptance / 2
            self._stages.append((along, stage.energy, stage.spread, rate, steps))

    def conclude(self) -> None:
        """Learn from a cooling that has ended. Its first stage tells only of its start."""
        stages, self._stages = self._stages[1:], []
        if len(stages) < 2:
            return
        alongs, energies, spreads, rates, steps = np.array(stages).T
        temperatures = np.array(list(map(self.temperature, alongs)))
        heats = (energies - energies[-1]).clip(0) / temperatures
        if self._is_continuous:  # Much of what a short cooling loses is descent, and not heat.
            heats = np.minimum(heats, np.square(spreads / temperatures))
        depths: Floats = np.interp(np.asarray(alongs), self._alongs, self._depths)
        cells = (self._depths[1:] + self._depths[:-1]) / 2
        weights = steps.sum() * np.where((depths[0] <= cells) & (cells <= depths[-1]), 1, 1e-9)
        seen = [np.ones(_CELLS), np.interp(cells, depths, heats), np.interp(cells, depths, rates)]
        self._sums += weights * seen
        self._ends.append(float(energies[-1]))
        heats, rates = self._sums[1:] / self._sums[0]
        times = heats * rates / np.square(rates + self._freezing_rate)
        if self._is_continuous:
            times *= rates / (rates + self._freezing_rate) * self._undecided(heats, cells)
        if 0 < times.sum() < math.inf:
            hedge = max(HEDGE, 0.5 ** len(self._ends))
            self._alongs[1:] = np.cumsum((1 - hedge) * times / times.sum() + hedge / _CELLS)

    def _undecided(self, heats: Floats, depths: Floats) -> Floats:
        """Real numbers never freeze. But tremors far smaller than the differences between the
        coolings' ends can no longer change the answer."""
        scatter = np.median(np.abs(np.diff(self._ends))) if len(self._ends) > 1 else 0.0
        variances = heats * [math.exp(-2 * depth) for depth in depths]
        total = variances + (DECIDED * scatter / self._hot) ** 2
        return np.divide(variances, total, out=np.zeros(_CELLS), where=total > 0)
