"""Replica exchange: replicas on a ladder of temperatures, which swap places."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from anneal.errors import InputError
from anneal.kernels import Floats, Kernel, Summary
from anneal.kernels.base import ALL
from anneal.native import Rng

__all__ = ["Ladder", "TemperingReport", "rungs_for"]

#: A round of swaps costs as much as some hundreds of compiled steps.
_FEWEST_STEPS_A_ROUND = 256
_ROUNDS_TO_ADAPT = 16
_SAVED = ("temperatures", "occupants", "heading_down", "round_trips", "chances", "rounds", "due")


@dataclass(frozen=True)
class TemperingReport:
    """How well replicas travelled. Few round trips mean that the cold end saw few fresh states."""

    #: From cold to hot.
    temperatures: Floats
    #: The chance of a swap between each temperature and the next, since they last moved.
    swap_rates: Floats
    #: Journeys from the hottest temperature to the coldest and back, over all replicas.
    round_trips: int

    def __str__(self) -> str:
        return (
            f"{len(self.temperatures)} temperatures from {self.temperatures[0]:.4g} to "
            f"{self.temperatures[-1]:.4g}, swap rates {self.swap_rates.min():.0%} to "
            f"{self.swap_rates.max():.0%}, {self.round_trips} round trips"
        )


def rungs_for(sweep: int, cold: float, hot: float) -> int:
    """Return a ladder's length. Neighbours swap often if they differ by about 2/sqrt(size)."""
    span = math.log(hot) - math.log(cold)
    return min(max(1 + math.ceil(span * math.sqrt(sweep + 3) / 2), 3), 32)


class Ladder:
    """Runs a kernel's replicas as `ladders` independent ladders that share their temperatures.

    Even and odd pairs take turns to swap, so that a replica keeps its direction and crosses the
    ladder in linear time (Syed et al., 2022). `interval` is the number of steps between rounds.
    """

    def __init__(
        self,
        kernel: Kernel,
        cold: float,
        hot: float,
        rng: Rng,
        ladders: int = 1,
        interval: int | None = None,
    ) -> None:
        rungs = kernel.replicas // ladders
        if rungs < 2 or not 0 < cold <= hot < math.inf:
            raise InputError("tempering needs two replicas or more, and temperatures above zero")
        self.kernel = kernel
        self.interval = interval or max(kernel.sweep_size(kernel.problem), _FEWEST_STEPS_A_ROUND)
        self.temperatures = cold * (hot / cold) ** np.linspace(0, 1, rungs)
        #: The replica on each rung of each ladder. Column 0 is the coldest.
        self.occupants = np.arange(kernel.replicas).reshape(ladders, rungs)
        #: By replica: 1 once it has been hottest, 2 once it has then been coldest.
        self.heading_down = np.zeros(kernel.replicas, np.int8)
        self.round_trips = 0
        self.chances = np.zeros(rungs - 1)
        self.rounds = np.zeros(2, np.int64)  # In all, and since the temperatures last moved.
        self.due = self.interval
        self.rng = rng

    def advance(self, steps: int, move: Callable[[Floats, int], int] | None = None) -> int:
        """Advance by `Kernel.advance`, or by a `move` that may stop short, and swap on the way."""
        made, move = 0, move or self.kernel.advance
        while made < steps and (count := move(self.by_replica(), min(steps - made, self.due))):
            made, self.due = made + count, self.due - count
            if self.due == 0:
                self._swap()
                self.due = self.interval
        return made

    def by_replica(self) -> Floats:
        """Return the temperature at which each replica is now."""
        each = np.empty(self.kernel.replicas)
        each[self.occupants] = self.temperatures
        return each

    def swap_after(self, steps: int) -> None:
        """Shift the rounds so that one ends after `steps`, which saves a pause of its own."""
        self.due = (steps - 1) % self.interval + 1

    def _swap(self) -> None:
        energies, beta = self.kernel.exchange_energies()[self.occupants], 1 / self.temperatures
        with np.errstate(all="ignore"):  # Two forbidden states swap freely.
            exponent = (beta[:-1] - beta[1:]) * (energies[:, :-1] - energies[:, 1:])
            chance = np.exp(np.fmin(exponent, 0.0))
        self.chances += chance.sum(axis=0) / len(chance)
        first = self.rounds[0] % 2
        self.rounds += 1
        colder, hotter = self.occupants[:, first:-1:2], self.occupants[:, first + 1 :: 2]
        swap = self.rng.random(colder.shape) < chance[:, first::2]
        colder[swap], hotter[swap] = hotter[swap], colder[swap]
        coldest, hottest = self.occupants[:, 0], self.occupants[:, -1]
        self.heading_down[coldest] = 2 * (self.heading_down[coldest] > 0)
        self.round_trips += int((self.heading_down[hottest] == 2).sum())
        self.heading_down[hottest] = 1

    def adapt(self) -> None:
        """Move the inner temperatures so that every pair swaps equally often.

        This breaks detailed balance, so a sampler calls it only in the warm-up. It waits for more
        evidence as the run goes on.
        """
        if self.rounds[1] < max(_ROUNDS_TO_ADAPT, self.rounds[0] // 2):
            return
        # The floor keeps some rungs where the replicas are frozen and always swap.
        barrier = np.cumsum([0, *np.maximum(1 - self.chances / self.rounds[1], 0.02)])
        even = np.linspace(0, barrier[-1], len(barrier))
        cold = self.temperatures[0]
        placed = cold * np.exp(np.interp(even, barrier, np.log(self.temperatures / cold)))
        self.temperatures[1:-1] = placed[1:-1]
        self.chances[:], self.rounds[1] = 0, 0

    def coldest(self, summary: Summary, among: slice) -> Summary:
        """Show the coldest replica, or the lowest `among` some that stopped short of the others."""
        energies = self.kernel.energies
        energy = energies[self.occupants[0, 0]] if among == ALL else energies[among].min()
        return summary._replace(energy=float(energy), spread=0.0, uphill_acceptance=math.nan)

    def forget(self) -> None:
        """Count swaps and round trips afresh."""
        self.chances[:], self.rounds[1], self.round_trips = 0, 0, 0

    def report(self) -> TemperingReport:
        rates = self.chances / max(1, self.rounds[1])
        return TemperingReport(self.temperatures.copy(), rates, self.round_trips)

    def export(self) -> dict[str, Any]:
        return {name: np.copy(getattr(self, name)) for name in _SAVED}

    def restore(self, data: dict[str, Any]) -> None:
        for name in _SAVED:
            setattr(self, name, data[name].copy() if data[name].ndim else data[name].item())
