"""What a run puts in a checkpoint, and how it goes on from one."""

import dataclasses
from typing import Any, Self

from anneal import schedules
from anneal.drivers.solve.notes import resumption_note, temperature_notes
from anneal.drivers.solve.run import Run
from anneal.drivers.solve.stored import Ending, Portable
from anneal.drivers.solve.supervisor import Supervisor
from anneal.errors import InputError
from anneal.kernels import Kernel
from anneal.problem import Problem
from anneal.search import Strategy
from anneal.search.best import Best
from anneal.search.registry import Recipe, available_methods
from anneal.search.settings import Settings
from anneal.search.strategy import describe, parts, unsaved, version_of
from anneal.search.trace import Trace

#: Of what `Run` and `Search` put in the private part of a checkpoint.
_PRIVATE_VERSION = 3


class ResumableRun(Run):
    #: What a checkpoint held of a run that had already ended.
    _finished: Portable | None = None

    def export(self) -> dict[str, Any] | None:
        if self._ended:
            portable = self._finished or self._portable(*self._ended, [])
            return {"portable": portable.to_data(self.problem), "private": None}
        if not self._is_resumable:
            return None
        states = [list(kernel.get_states()) for kernel in self.search.kernels]
        strategies = [(each, each.export()) for each in parts(self.strategy)]
        private = {
            "version": self._version(),
            "unsaved": [name for each, data in strategies for name in unsaved(each, data)],
            "timetable": dataclasses.asdict(self._timetable),
            "position": (self._slot, self._in_stage),
            "search": self.search.export(),
            "strategies": [data for _, data in strategies],
        }
        portable = self._portable(self.search.best.current(), None, states)
        return {"portable": portable.to_data(self.problem), "private": private}

    def _portable(self, best: Best, ending: Ending | None, states: list[list[Any]]) -> Portable:
        search, method = self.search, self._recipe.method
        return Portable(
            steps=self.settings.steps,
            time_limit=self.settings.time_limit,
            kernel=self._recipe.kernel_name,
            method=method if isinstance(method, str) else None,
            began=self.began,
            first_stage_began=self._timetable.opens,
            steps_used=search.steps,
            calibration_steps=search.calibration_steps,
            calibrated=search.calibrated,
            trace=list(search.trace),
            best=best,
            states=states,
            ending=ending,
            notes=list(self.notes),
        )

    def _version(self) -> list[Any]:
        makers: list[Kernel | Strategy] = [*self.search.kernels, *parts(self.strategy)]
        return [
            _PRIVATE_VERSION,
            *(f"{type(maker).__name__} {version_of(maker)}" for maker in makers),
        ]

    @classmethod
    def resume(
        cls, problem: Problem, settings: Settings, supervisor: Supervisor, data: dict[str, Any]
    ) -> Self:
        """Go on exactly if the private part still fits, and otherwise from the portable part."""
        if "portable" in data:
            stored = Portable.from_data(problem, data["portable"])
        else:
            stored = Portable.from_format_1(problem, settings, data)
        methods = available_methods(problem, stored.kernel)
        # A run that didn't name its method was not planned, so it goes on by the kernel's default.
        method = (
            stored.method if stored.method in methods else settings.method or next(iter(methods))
        )
        settings = dataclasses.replace(settings, kernel=stored.kernel, method=method)
        settings = Recipe.of(problem, settings).settings  # It knows if the run is open-ended.
        settings = dataclasses.replace(settings, steps=stored.steps, time_limit=stored.time_limit)
        run = cls(problem, settings, supervisor)._take_up(stored)
        if stored.ending:
            if "portable" not in data:
                stored.ending.notes.extend(run._notes_of_format_1(stored.ending))
            return run
        private = data.get("private") or {"version": None, "unsaved": []}
        if private["version"] == run._version() and not private["unsaved"]:
            try:
                return run._restore(private)
            except InputError:
                raise
            except (LookupError, AttributeError, TypeError, ValueError):
                # A kernel or a strategy has changed, but has kept its version.
                run = cls(problem, settings, supervisor)._take_up(stored)
        run.notes = list(dict.fromkeys([*run.notes, resumption_note(private["unsaved"])]))
        made = run.search.steps - run.search.calibration_steps
        run._slot = run._timetable.rejoin(made, run._elapsed())
        return run

    def _notes_of_format_1(self, ending: Ending) -> list[str]:
        """It kept none, but the textbook kernel's follow from the trace."""
        self.search.follows_schedule = self._recipe.kernel_class.textbook and not ending.tempering
        is_spent = ending.stop_reason in ("steps", "time_limit")
        trace = Trace.from_rows(self.search.trace)
        return temperature_notes(self.search, trace, None) if is_spent else []

    def _take_up(self, stored: Portable) -> Self:
        search, best = self.search, Best.counted(self.search.description, stored.best.state)
        self.began, search.trace, self.notes = stored.began, list(stored.trace), list(stored.notes)
        search.steps, search.calibration_steps = stored.steps_used, stored.calibration_steps
        search.calibrated, search.resumed_states = stored.calibrated, stored.states
        if stored.ending:
            self._finished = stored._replace(best=best.checked(self.problem))
            self._ended = self._finished.best, stored.ending
        else:
            search.best.offer(best._replace(energy=float(best.energy)))
            self._start(stored.first_stage_began)
        return self

    def _restore(self, private: dict[str, Any]) -> Self:
        self._timetable = type(self._timetable)(**private["timetable"])
        self._slot, self._in_stage = private["position"]
        self.search.stages = self._timetable.slots
        self.search.restore(private["search"])
        for strategy, data in zip(parts(self.strategy), private["strategies"], strict=True):
            strategy.restore(data)
        self.search.best.recounted()  # It raises if the problem now gives other energies.
        return self


def describe_settings(settings: Settings) -> dict[str, str]:
    """Return the settings that shape a run, under the names that the user knows."""
    schedule = settings.schedule
    plain = ("steps", "time_limit", "target", "refine", "temperatures", "kernel")
    return {
        **{name: repr(getattr(settings, name)) for name in (*plain, "replicas", "stages")},
        "method": describe(settings.method),
        "schedule": "None" if schedule is None else schedules.describe(schedule),
    }
