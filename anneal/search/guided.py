"""Annealing for the guided kernel, which problems with a space or rules are solved on."""

import copy
from collections.abc import Sequence
from typing import Any

from anneal.incremental import tuning
from anneal.kernels import Summary
from anneal.kernels.incremental import GuidedKernel
from anneal.search.annealing import Annealing
from anneal.search.combinations import Combination
from anneal.search.search import Search
from anneal.search.steering import Steering

#: With fewer, a descent would take too much of the budget.
_FEWEST_STAGES = 8


class GuidedAnnealing(Combination):
    """A steered cooling, during which the penalties stiffen. A box then gets a descent."""

    name = "annealing"
    version = 2
    kernel: GuidedKernel

    def __init__(self) -> None:
        super().__init__(Annealing)

    def start(self, search: Search) -> None:
        super().start(search)
        is_guessed = search.settings.schedule is search.settings.temperatures is None
        rates = self.kernel.steering_rates(search.settings.refine) if is_guessed else None
        self._steering, self._steps, self._along = Steering(1.0, 1.0, rates), search.steps, 0.0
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

    def advance(self, steps: int) -> int:
        return self.search.advance(self.kernel, self.temperature, steps)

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

    def export(self) -> dict[str, Any]:
        return super().export() | {"_steering": copy.copy(vars(self._steering))}

    def restore(self, data: dict[str, Any]) -> None:
        super().restore(data)
        vars(self._steering).update(data["_steering"])
