"""The tempering ladders on which a scan samples spins that would otherwise freeze."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from anneal.kernels import Floats
from anneal.native.vectors import LANES
from anneal.sampling import TemperedChains
from anneal.search.ladder import Ladder, rungs_for
from problems.ising.kernels import SamplingKernel
from problems.ising.kernels.landscape import mean_field_transition, melting_point
from problems.ising.kernels.readings import History, by_replica, mix_lanes, out_of_strips
from problems.ising.lab.model import count_sites

#: Ctrl-C can't reach into machine code.
STEPS_A_CALL = 2**21


def rungs_through(temperatures: Sequence[float], model: Any, is_frustrated: bool) -> Floats:
    """Reach the mean-field transition, with no gap wider than on an even ladder of that span."""
    melted = mean_field_transition(model) if is_frustrated else melting_point(model)
    hottest = max(melted, 1.1 * min(temperatures), *temperatures)
    fixed = sorted({*temperatures, hottest})
    gaps = np.diff(np.log(fixed))
    counts = np.ceil(gaps / gaps.sum() * (rungs_for(count_sites(model), fixed[0], fixed[-1]) - 1))
    parts = [
        np.geomspace(cold, hot, int(count), endpoint=False)
        for (cold, hot), count in zip(itertools.pairwise(fixed), counts, strict=True)
    ]
    return np.concatenate([*parts, fixed[-1:]])


class SpinLadders(TemperedChains):
    """Ladders on a spin kernel, which swaps in machine code if it `can_temper`.

    If they are `paired`, the first half give the chains, and the second half their partners.
    """

    kernel: SamplingKernel

    def __init__(self, ladder: Ladder, drawn: np.ndarray, paired: bool) -> None:
        super().__init__(ladder, drawn)
        self._copies = 2 if paired else 1

    def advance(self, steps: int) -> None:
        if not self.kernel.can_temper:
            super().advance(steps)
            return
        interval = self.ladder.interval
        rounds, rest = divmod(steps, interval)
        if rest:
            self.kernel.temper(self.ladder, 1, rest)
        for first in range(0, rounds, most := max(STEPS_A_CALL // interval, 1)):
            self.kernel.temper(self.ladder, min(most, rounds - first), interval)
        self.steps += steps

    def record(self, draws: int, thin: int) -> tuple[np.ndarray, Floats]:
        """Return a history's spins, and the energies indexed [chain, draw]. `thin` is whole rounds.

        Each chain has a lane. If it has a partner, a later lane holds the products of their spins.
        """
        (spins, energies), occupants = self._record_replicas(draws, thin)
        if self.kernel.updater.strip:
            spins = out_of_strips(spins, self.kernel.stencil.size)
        drawn = occupants[:, :, self._drawn].reshape(draws, self._copies, -1, len(self._drawn))
        replicas = drawn.transpose(1, 3, 2, 0).reshape(self._copies, -1, draws)
        return _in_lanes(spins, replicas), by_replica(energies)[replicas[0], np.arange(draws)]

    def _record_replicas(self, draws: int, thin: int) -> tuple[History, np.ndarray]:
        ladder = self.ladder
        if self.kernel.can_temper and thin <= STEPS_A_CALL:
            self.steps += draws * thin
            return self.kernel.temper(
                ladder, draws * thin // ladder.interval, ladder.interval, draws
            )
        parts = []
        for _ in range(draws):
            self.advance(thin)
            parts.append((*self.kernel.present(), ladder.occupants.copy()))
        spins, energies, occupants = zip(*parts, strict=True)
        return History(np.hstack(spins), np.hstack(energies)), np.array(occupants)


def _in_lanes(spins: np.ndarray, replicas: np.ndarray) -> np.ndarray:
    """Move the `replicas`, indexed [copy, chain, draw], to their lanes. It spoils `spins`."""
    copies, chains, draws = replicas.shape
    lanes = np.arange(copies * chains, dtype=np.uint64)
    blocks = np.arange(math.ceil(len(lanes) / LANES))
    masks = (lanes // LANES == blocks[:, None]).astype(np.uint64) << lanes % LANES
    # The first of a pair goes to both lanes, and its partner to the second alone.
    masks = masks.reshape(len(blocks), copies, chains, 1)
    products = masks[:, 1:].sum(axis=(1, 2, 3))  # They start set, to end so where two bits agree.
    masks[:, 0] = masks.sum(axis=1)
    targets = np.zeros((len(blocks), draws, len(spins) * LANES), np.uint64)
    targets[:, np.arange(draws), replicas] = masks
    is_one_block = len(spins) == len(blocks) == 1
    mixed = spins if is_one_block else np.empty((len(blocks), *spins.shape[1:]), np.uint64)
    mix_lanes(spins, targets, products, mixed)
    return mixed
