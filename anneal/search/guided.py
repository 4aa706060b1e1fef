"""Annealing for the guided kernel, which problems with a space or rules are solved on."""

import math
from collections.abc import Sequence
from typing import Any

from anneal.incremental import tuning
from anneal.kernels import Summary
from anneal.kernels.incremental import GuidedKernel
from anneal.search.annealing import Annealing
from anneal.search.combinations import Combination
from anneal.search.search import Search

#: With fewer, a descent would take too much of the budget.
_FEWEST_STAGES = 8
#: A flat energy never climbs, however hot, and one with changing weights always does.
_MOST_CORRECTION = 1000.0


class GuidedAnnealing(Combination):
    """A cooling, during which the margins on totals shrink. A box then gets a descent.

    The trial cooling that finds the end points is far from equilibrium on a large problem. So the
    temperature is corrected as the run goes, to make the rate of climbing fall geometrically.
    """

    name = "annealing"
    kernel: GuidedKernel

    def __init__(self) -> None:
        super().__init__(Annealing)

    def start(self, search: Search) -> None:
        super().start(search)
        # In a box, a rise in temperature raises the weights, which then call for a further rise.
        is_guessed = search.settings.schedule is search.settings.temperatures is None
        self._is_steered = is_guessed and not self.kernel.fits_widths
        self._steps = search.steps
        self._correction, self._wanted_rate = 1.0, math.nan
        self._is_descending = self._has_descended = False

    def begin_stage(self, progress: float) -> None:
        cooling = 1 - tuning.POLISH * (
            self.kernel.fits_widths and self.search.stages >= _FEWEST_STAGES
        )
        self.kernel.soften(max(1 - progress / cooling, 0) * (not self.search.settings.refine))
        if progress > 1 / 2:  # A short run has too few fittings for the weights to find their size.
            self.kernel.harden(tuning.HARDENING ** (2 / max(self.search.stages, _FEWEST_STAGES)))
        if progress <= cooling:
            super().begin_stage(progress / cooling)
            self.temperature *= self._correction
            along, (hot, cold) = progress / cooling, self.kernel.rates
            along = (2 + along) / 3 if self.search.settings.refine else along
            self._wanted_rate = hot * (cold / hot) ** along
        elif not self._is_descending:
            self.kernel.set_states([self.search.best_state] * self.kernel.replicas)
            self.temperature, self._is_descending, self._has_descended = 0.0, True, True

    def advance(self, steps: int) -> int:
        return self.search.advance(self.kernel, self.temperature, steps)

    def end_stage(self) -> Summary:
        if self._is_descending:
            return self.summarise()
        steps, self._steps = self.search.steps - self._steps, self.search.steps
        summary = super().end_stage()
        if self._is_steered and not math.isnan(rate := summary.uphill_acceptance):
            # The few extra climbs keep a short stage from saying much.
            ratio = (self._wanted_rate * steps + 3) / (rate * steps + 3)
            correction = self._correction * min(max(ratio**tuning.FEEDBACK, 0.6), 1.3)
            self._correction = min(max(correction, 1 / _MOST_CORRECTION), _MOST_CORRECTION)
        return summary

    def restart(self, states: Sequence[Any] | None) -> None:
        super().restart(states)
        self._is_descending, self._correction = False, 1.0

    def algorithms(self) -> list[str]:
        return ["annealing", *["descent"] * self._has_descended]
