"""Annealing for the guided kernel, which problems with a space or rules are solved on."""

from collections.abc import Sequence
from typing import Any

from anneal.incremental import tuning
from anneal.kernels import Summary
from anneal.kernels.incremental import GuidedKernel
from anneal.search.annealing import Annealing
from anneal.search.search import Search
from anneal.search.steering import Steering

#: With fewer, a descent would take too much of the budget.
_FEWEST_STAGES = 8


class GuidedAnnealing(Annealing):
    """A steered cooling, during which the penalties stiffen. A box then gets a descent."""

    version = 3
    name = "annealing"
    saved_objects = ("_steering",)
    kernel: GuidedKernel

    def start(self, search: Search) -> None:
        super().start(search)
        self._steering = Steering(self.kernel.guidance.rates, search.settings)
        self._steps, self._along = search.steps, 0.0
        self._is_descending = self._has_descended = False

    def begin_stage(self, progress: float) -> None:
        stages = max(self.search.stages, _FEWEST_STAGES)
        cooling = 1 - tuning.POLISH * (self.kernel.fits_widths and self.search.stages == stages)
        self._along = progress / cooling
        self.kernel.stiffen(self._along, stages, self.search.settings.refine)
        if progress <= cooling:
            super().begin_stage(self._along)
            self.temperature *= self._steering.correction
        elif not self._is_descending:
            self.kernel.set_states([self.search.best_state] * self.kernel.replicas)
            self.temperature, self._is_descending, self._has_descended = 0.0, True, True

    def end_stage(self) -> Summary:
        if self._is_descending:
            return self.summarise()
        steps, self._steps = self.search.steps - self._steps, self.search.steps
        summary = super().end_stage()
        self._steering.observe(self._along, summary, steps)
        return summary

    def restart(self, states: Sequence[Any] | None) -> None:
        super().restart(states)
        self._steering.conclude()
        self._is_descending = False

    def algorithms(self) -> list[str]:
        return ["annealing", *["descent"] * self._has_descended]
