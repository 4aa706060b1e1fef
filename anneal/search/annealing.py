"""The strategies that move replicas by their kernel alone, and differ in the temperatures."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, cast

import numpy as np

from anneal import schedules
from anneal.kernels import Summary
from anneal.kernels.metropolis import MetropolisKernel
from anneal.kernels.stretch import Stretch
from anneal.problem import ProblemT
from anneal.schedules import Schedule
from anneal.search.ladder import Ladder, TemperingReport, rungs_for
from anneal.search.resampling import resample
from anneal.search.search import Search
from anneal.search.strategy import Strategy
from anneal.search.thermostat import PastStage, Thermostat
from anneal.search.trace import StageRecord

#: The hot end over the cold one. A ladder's length is needed before calibration can tell.
_TYPICAL_RANGE = 50.0


class Annealing(Strategy[ProblemT]):
    """Independent replicas follow a schedule (Kirkpatrick, Gelatt and Vecchi, 1983).

    A `schedule` that is given to `solve` comes before the one given here.
    """

    name = "annealing"
    schedule: Schedule = schedules.DEFAULT

    def __init__(self, schedule: Schedule | str | None = None) -> None:
        if schedule is not None:
            self.schedule = schedules.resolve(schedule)

    def start(self, search: Search) -> None:
        super().start(search)
        schedule = search.settings.schedule or self.schedule
        self._thermostat = Thermostat(schedule, search.end_points(self.kernel, schedule))
        self._first_step, self._progress = search.calibration_steps, math.nan
        #: What the schedule gave for the stage in hand, which a subclass may have corrected since.
        self._scheduled = math.nan
        #: The stages to which the kernel has been adapted.
        self._adapted = 0
        if self.kernel is search.kernels[0]:  # The trace, if the run is resumed, is of this one.
            search.follows_schedule = True
            for row in search.trace:
                self._remember(row.progress, row.steps, row.temperature, row)

    def _remember(
        self, progress: float, steps: int, temperature: float, seen: Summary | StageRecord
    ) -> None:
        step = (steps - self._first_step) // self.kernel.replicas
        self._thermostat.history.append(
            PastStage(progress, step, temperature, seen.energy, seen.spread, seen.acceptance)
        )

    def begin_stage(self, progress: float) -> None:
        for stage in self._thermostat.history[self._adapted :]:
            self.kernel.adapt(stage.temperature, stage.acceptance)
            self._adapted += 1
        self.temperature = self._scheduled = self._thermostat.temperature(progress)
        self._progress = progress

    def end_stage(self) -> Summary:
        summary = super().end_stage()
        self._remember(self._progress, self.search.steps, self._scheduled, summary)
        self._progress = math.nan
        return summary

    def can_stretch(self) -> bool:
        """Whether nothing happens between stages. A subclass of either may have work there."""
        kernel = self.kernel
        is_plain = type(self) is Annealing and self._thermostat.is_fixed
        return is_plain and type(kernel) is MetropolisKernel and kernel.can_stretch

    def stretch(self, progresses: list[float], ends: list[int]) -> tuple[list[float], Stretch]:
        """Advance through stages that end after so many steps, of which the first has begun.

        The last is left for `end_stage`, or else the one that reaches the goal. Return their
        temperatures too.
        """
        search, kernel = self.search, cast(MetropolisKernel, self.kernel)
        steps = [search.steps - self._first_step + end for end in ends]
        heats = [self.temperature, *self._thermostat.ahead(progresses[1:], steps[:-1])]
        done = kernel.stretch(heats, ends, search.goal.stop_at)
        self._thermostat.history += [
            PastStage(progress, step, heat, seen.energy, seen.spread, seen.acceptance)
            for progress, step, heat, seen in zip(
                progresses, steps, heats, done.summaries, strict=False
            )
        ]
        ended, self._adapted = len(done.summaries), len(self._thermostat.history)
        self.temperature = self._scheduled = heats[ended]
        self._progress = progresses[ended]
        if kernel.has_reached(search.goal.stop_at):  # A recount may yet show that it hasn't.
            done = done._replace(steps=done.steps + self.advance(ends[ended] - done.steps))
        return heats, done

    def restart(self, states: Sequence[Any] | None) -> None:
        super().restart(states)
        self._thermostat.reset([])
        self._first_step, self._adapted = self.search.steps, 0

    def export(self) -> dict[str, Any]:
        return super().export() | {"_thermostat": list(self._thermostat.history)}

    def restore(self, data: dict[str, Any]) -> None:
        super().restore(data)
        self._thermostat.reset(list(map(PastStage._make, data["_thermostat"])))
        if self.search.settings.schedule is not None:  # A default may have changed since.
            self._thermostat.require_same_temperatures()
        if not math.isnan(self._progress):
            self._thermostat.temperature(self._progress)


class PopulationAnnealing(Annealing):
    """As they cool, low replicas are copied over high ones (Hukushima and Iba, 2003)."""

    name = "population"
    #: The power to which the Boltzmann weights are raised. Below 1, more lines of descent survive.
    selection = 1.0

    def default_replicas(self, search: Search) -> int:
        steps = search.settings.steps
        return 32 if steps is None else min(max(steps // (200 * search.sweep), 2), 32)

    def begin_stage(self, progress: float) -> None:
        before = self.temperature
        super().begin_stage(progress)
        if self.selection and self.temperature < before:
            scaled = before / self.selection, self.temperature / self.selection
            resample(self.kernel, *scaled, self.search.rng)


class ParallelTempering(Strategy):
    """Replicas swap places on a ladder between the end points (Hukushima and Nemoto, 1996).

    A schedule plays no other part. No one width of move suits every rung, so none is adapted.
    """

    name = "tempering"

    def default_replicas(self, search: Search) -> int:
        return rungs_for(search.sweep, 1.0, _TYPICAL_RANGE)

    def start(self, search: Search) -> None:
        super().start(search)
        hot, self.temperature = search.end_points(self.kernel, search.settings.schedule)
        self._ladder = Ladder(self.kernel, self.temperature, hot, search.rng)
        if search.trace:  # Replicas that have run already would melt on the wrong rungs.
            self._ladder.occupants[0] = np.argsort(self.kernel.energies)

    def begin_stage(self, progress: float) -> None:
        self._ladder.adapt()

    def advance(self, steps: int) -> int:
        return self._ladder.advance(steps, partial(self.search.advance, self.kernel))

    def summarise(self) -> Summary:
        return self._ladder.coldest(super().summarise(), self.search.contenders(self.kernel))

    def tempering(self) -> TemperingReport:
        return self._ladder.report()

    def export(self) -> dict[str, Any]:
        return super().export() | {"_ladder": self._ladder.export()}

    def restore(self, data: dict[str, Any]) -> None:
        super().restore(data)
        self._ladder.restore(data["_ladder"])
