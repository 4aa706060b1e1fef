"""Annealing for the guided kernel, which problems with a space or rules are solved on."""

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


class GuidedAnnealing(Combination):
    """A cooling, during which the penalties on totals harden, and then a descent from the best."""

    name = "annealing"
    kernel: GuidedKernel

    def __init__(self) -> None:
        super().__init__(Annealing)

    def start(self, search: Search) -> None:
        super().start(search)
        self._descent = tuning.DESCENT * (search.settings.schedule is None)
        if self.kernel.fits_widths:
            self._descent = tuning.POLISH
        self._is_descending = self._has_descended = False

    def begin_stage(self, progress: float) -> None:
        cooling = 1 - self._descent * (self.search.stages >= _FEWEST_STAGES)
        self.kernel.soften(max(1 - progress / cooling, 0) * (not self.search.settings.refine))
        if progress <= cooling:
            super().begin_stage(progress / cooling)
        elif not self._is_descending:
            self.kernel.set_states([self.search.best_state] * self.kernel.replicas)
            self.temperature, self._is_descending, self._has_descended = 0.0, True, True

    def advance(self, steps: int) -> int:
        return self.search.advance(self.kernel, self.temperature, steps)

    def end_stage(self) -> Summary:
        return self.summarise() if self._is_descending else super().end_stage()

    def restart(self, states: Sequence[Any] | None) -> None:
        super().restart(states)
        self._is_descending = False

    def algorithms(self) -> list[str]:
        return ["annealing", *["descent"] * self._has_descended]
