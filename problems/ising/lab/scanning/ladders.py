"""The pairs of tempering ladders on which a scan samples a glass, and how they are read."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anneal.kernels import Floats
from anneal.sampling import Readings, TemperedChains
from anneal.search.ladder import rungs_for
from problems.ising.kernels.exchange import QUANTITIES
from problems.ising.kernels.landscape import mean_field_transition
from problems.ising.lab.model import count_sites

#: Ctrl-C can't reach into machine code.
_STEPS_A_CALL = 2**21


def rungs_through(temperatures: Sequence[float], model: Any) -> Floats:
    """Reach the mean-field transition, with no gap wider than on an even ladder of that span."""
    hottest = max(mean_field_transition(model), 1.1 * min(temperatures), *temperatures)
    fixed = sorted({*temperatures, hottest})
    gaps = np.diff(np.log(fixed))
    counts = np.ceil(gaps / gaps.sum() * (rungs_for(count_sites(model), fixed[0], fixed[-1]) - 1))
    parts = [
        np.geomspace(cold, hot, int(count), endpoint=False)
        for (cold, hot), count in zip(itertools.pairwise(fixed), counts, strict=True)
    ]
    return np.concatenate([*parts, fixed[-1:]])


class CompiledLadders(TemperedChains):
    """The same chains on a kernel that `can_temper`, which swaps and reads in machine code."""

    kernel: Any

    def advance(self, steps: int) -> None:
        rounds, rest = divmod(steps, self.ladder.interval)
        if rest:
            self.kernel.temper(self.ladder, self._drawn[:0], 1, 1, rest)
            self.steps += rest
        self._draw(self._drawn[:0], rounds, 1)

    def read(self, draws: int, thin: int, look: Callable[[], Any] | None = None) -> Readings:
        """Without `look`, the readings are the `QUANTITIES`. `thin` is whole rounds."""
        if look:
            return super().read(draws, thin, look)
        found = np.concatenate(self._draw(self._drawn, draws, thin // self.ladder.interval))
        return dict(zip(QUANTITIES, np.moveaxis(found, 0, -1).reshape(3, -1, draws), strict=True))

    def _draw(self, rungs: np.ndarray, draws: int, gap: int) -> list[Floats]:
        interval, parts = self.ladder.interval, []
        most = max(_STEPS_A_CALL // (gap * interval), 1)
        for first in range(0, draws, most):
            parts.append(
                self.kernel.temper(self.ladder, rungs, min(most, draws - first), gap, interval)
            )
            self.steps += len(parts[-1]) * gap * interval
        return parts
