"""One problem, one strategy, one budget: a series of stages, each cut into slices."""

import contextlib
import math
from typing import Any

import numpy as np

from anneal.contract import Description
from anneal.drivers.solve.doubts import Evidence
from anneal.drivers.solve.notes import (
    feasibility_notes,
    precision_notes,
    set_up_notes,
    temperature_notes,
)
from anneal.drivers.solve.result import Result, StopReason
from anneal.drivers.solve.stored import Ending
from anneal.drivers.solve.supervisor import Progress, Supervisor
from anneal.drivers.solve.timetable import PacedTimetable, Timetable
from anneal.errors import ProblemError
from anneal.problem import Problem
from anneal.search import Search
from anneal.search.annealing import Annealing
from anneal.search.best import Best
from anneal.search.registry import Recipe
from anneal.search.settings import Settings
from anneal.search.slices import Slicer
from anneal.search.trace import StageRecord, Trace

#: Recounts between stages cease once they have taken this share of a time limit.
_VERIFYING = 0.05


def _next_recount(stages: int) -> int:
    """Return the least count of stages, from this one up, after which energies are recounted.

    A wrong delta should show early, but recounts are slow: often at first, then rarely.
    """
    return min(1 << (stages - 1).bit_length(), 25 * math.ceil(stages / 25))


class Run:
    def __init__(self, problem: Problem, settings: Settings, supervisor: Supervisor) -> None:
        self.problem, self.supervisor, self.began = problem, supervisor, supervisor.elapsed()
        with Description(problem).shared():
            self._recipe = recipe = Recipe.of(problem, settings)
            self.settings = recipe.settings
            self.search = Search(
                problem, self.settings, recipe.kernel_class, recipe.methods, self._is_stopped
            )
        self.strategy = self.search.strategy(self._recipe.method)
        #: The slot of the timetable that is under way, or next.
        self._slot, self._in_stage = 0, False
        self._slicer = Slicer()
        #: Under a budget of steps, the clock must not decide when energies are rounded afresh.
        limit = self.settings.time_limit if self.settings.steps is None else None
        self._seconds_to_verify = _VERIFYING * (limit or math.inf)
        #: False until the strategy has started, and once an exception has cut into a slice.
        self._is_resumable = False
        #: Set once the run has ended for good.
        self._ended: tuple[Best, Ending] | None = None
        #: What a result should say of how the run was resumed.
        self.notes: list[str] = []

    def execute(self) -> Result:
        """Run to the end. An exception is left with the supervisor, and the best is returned."""
        if self._ended:
            return self._result(*self._ended)
        try:
            if not self.search.kernels:
                self._start()
            with contextlib.ExitStack() as stack:
                workers, is_timed = self.settings.workers, self.settings.steps is None
                for kernel in self.search.kernels:
                    stack.enter_context(kernel.spread_over(workers, may_outrun=is_timed))
                while not self._is_over():
                    self._run_stage()
            return self._finished_result()
        except BaseException as error:
            if not self.search.kernels:
                raise
            self._is_resumable = False
            reason, best = self.supervisor.stop_for(error), self.search.best.salvaged()
            kernel = self.search.kernels[0]
            name = self.strategy.name
            ending = Ending(reason, [best.state], 0, name, [], kernel.replicas, kernel.compiled, [])
            return self._result(best, ending)

    def progress(self) -> Progress:
        search = self.search
        return Progress(
            self.settings.fraction_used(search.steps, self._elapsed()),
            search.steps,
            self._elapsed(),
            self.strategy.temperature,
            float(self.strategy.kernel.energies.min()),
            search.best_energy,
            lambda: search.best_state,
        )

    def _is_stopped(self) -> bool:
        return self.supervisor.stop_reason is not None

    def _elapsed(self) -> float:
        return self.supervisor.elapsed() - self.began

    def _start(self, first_stage_began: float | None = None) -> None:
        search, strategy = self.search, self.strategy
        with search.description.shared():
            strategy.start(search)
        if not hasattr(strategy, "kernel"):
            raise ProblemError(f"{strategy.name}.start must call super().start(search)")
        now = self._elapsed() if first_stage_began is None else first_stage_began
        settings, steps = self.settings, self.settings.steps
        left = math.inf if steps is None else steps - search.calibration_steps
        self._timetable = Timetable.for_budget(
            settings, strategy.stages, search.sweep, left, strategy.kernel.replicas, now
        )
        # The least stage takes a step of each replica, and a problem's own step may be slow.
        if strategy.kernel.textbook and now >= self._timetable.closes:
            self._timetable.slots = 0
        if strategy.is_paced and self._timetable.slots and not settings.stages:
            self._timetable = PacedTimetable.open(settings, left, now)
        search.stages = self._timetable.slots
        self._is_resumable = not self._is_stopped()

    # Stages.

    def _is_over(self) -> bool:
        stopped = self._is_stopped() or self.search.has_arrived() or self.strategy.has_converged
        return stopped or self._slot >= self._timetable.slots

    def _steps_left(self, slot: int) -> float:
        """Return the steps that each replica may still make before a slot ends."""
        left = self.search.calibration_steps + self._timetable.last_step(slot) - self.search.steps
        return left if left == math.inf else left // self.strategy.advancing()

    def _run_stage(self) -> None:
        search, timetable = self.search, self._timetable
        if not self._in_stage:
            self.strategy.begin_stage(timetable.progress(self._slot))
            timetable.end_at(self._slot, self.strategy.stage_end)
            self._in_stage = True
            self._stretch()
        slot = self._slot
        deadline, left = timetable.deadline(slot), self._steps_left(slot)
        while left > 0:
            self._slicer.run(self._advance, left, deadline - self._elapsed())
            search.best.keep_safe()
            left = self._steps_left(slot)
            if left < 1 or search.has_arrived() or timetable.is_due(slot, self._elapsed()):
                break
            self.supervisor.attend(stage_ended=False)
            if self.supervisor.stop_reason:
                return
        self._end_stage(timetable.progress(slot))
        self.supervisor.attend(stage_ended=True)

    def _stretch(self) -> None:
        """Go on through as many stages as fit in one slice, if nothing need happen between them."""
        search, strategy, timetable = self.search, self.strategy, self._timetable
        is_free = self.supervisor.is_idle and self.settings.time_limit is None
        if not (is_free and isinstance(strategy, Annealing) and strategy.can_stretch()):
            return
        before, room, count = search.steps, self._slicer.room(), len(search.trace)
        last = min(self._slot + _next_recount(count + 1) - count, timetable.slots)
        slots, made = range(self._slot, last), before - search.calibration_steps
        ends = [int(end) for slot in slots if (end := timetable.last_step(slot) - made) <= room]
        if len(ends) < 2:
            return
        progresses = list(map(timetable.progress, slots[: len(ends)]))
        best, began = search.best.energy, self._elapsed()
        heats, done = self._slicer.run(lambda _: strategy.stretch(progresses, ends), ends[-1])
        pace = (self._elapsed() - began) / max(done.steps, 1)
        rows = zip(done.summaries, done.best_energies, progresses, heats, ends, strict=False)
        search.trace += [
            StageRecord.of(seen, progress, heat, min(best, low), before + end, began + pace * end)
            for seen, low, progress, heat, end in rows
        ]
        search.steps, self._slot = before + done.steps, self._slot + len(done.summaries)
        search.best.keep_safe()

    def _advance(self, steps: int) -> int:
        replicas, made = self.strategy.advancing(), self.strategy.advance(steps)
        if made is None or not (0 < made <= steps or self.search.has_arrived()):
            raise ProblemError(
                f"{self.strategy.name}.advance({steps}) must return the steps that each replica "
                f"made, from 1 to {steps}, not {made!r}"
            )
        self.search.steps += int(made) * replicas
        return int(made)

    def _end_stage(self, progress: float) -> None:
        search = self.search
        self._verify_now_and_then()
        summary, heat = self.strategy.end_stage(), self.strategy.temperature
        if summary is None:
            raise ProblemError(f"{self.strategy.name}.end_stage must return super().end_stage()")
        coldest, now = heat if isinstance(heat, float) else float(np.min(heat)), self._elapsed()
        search.trace.append(
            StageRecord.of(summary, progress, coldest, search.best.energy, search.steps, now)
        )
        self._slot, self._in_stage = self._timetable.after(self._slot, now), False

    def _verify_now_and_then(self) -> None:
        count = len(self.search.trace) + 1
        if count == _next_recount(count) and self._seconds_to_verify > 0:
            began = self._elapsed()
            self.search.best.verify()
            self._seconds_to_verify -= self._elapsed() - began

    # After the last.

    def _finished_result(self) -> Result:
        search, strategy, kernel = self.search, self.strategy, self.strategy.kernel
        if not self.supervisor.stop_reason:  # A run that resumes must round as an unbroken one.
            for each in search.kernels:
                each.verify()
            if not search.has_arrived():
                strategy.finish()
        best, reason = search.best.recounted(), self._stop_reason()
        is_spent = reason in ("steps", "time_limit", "converged")
        if best.energy == math.inf and is_spent:
            raise ProblemError(
                f"every state in {search.steps:,} steps had an energy of +inf; start from an "
                "allowed state, or give the forbidden ones a finite penalty that leads toward one"
            )
        if not (is_spent or kernel.textbook or self._is_stopped()):
            self._require_goal_met(best)
        best = best.checked(self.problem)
        among = search.contenders(kernel)
        final_states, lowest = (
            list(kernel.get_states()[among]),
            int(kernel.energies[among].argmin()),
        )
        notes, tempering = [*search.goal.notes], strategy.tempering()
        if kernel.textbook:
            notes += precision_notes(search.description, best.state, best.energy)
        trace = Trace.from_rows(search.trace)
        if is_spent:
            notes += self._doubts(best, final_states[lowest], trace)
        ending = Ending(
            stop_reason=reason,
            final_states=final_states,
            lowest=lowest,
            method=strategy.name,
            algorithms=list(dict.fromkeys(strategy.algorithms())),
            replicas=kernel.replicas,
            compiled=kernel.compiled,
            notes=notes + self.notes,
            tempering=tempering,
            coolings=strategy.coolings(),
        )
        if reason != self.supervisor.stop_reason:
            self._ended = best, ending
        return self._result(best, ending, trace)

    def _doubts(self, best: Best, last_state: Any, trace: Trace) -> list[str]:
        search, kernel, settings = self.search, self.strategy.kernel, self.settings
        notes = set_up_notes(settings.time_limit, self._timetable.opens)
        notes += temperature_notes(search, trace, kernel.end_points())
        if kernel.textbook and search.trace:
            evidence = Evidence(trace, self.strategy.coolings(), float(best.energy))
            notes += feasibility_notes(search.description, best, last_state, evidence.ended_below())
            if best.feasible and not notes:  # Any note so far names the cause.
                notes += evidence.doubts(settings, search.sweep)
        return notes

    def _require_goal_met(self, best: Best) -> None:
        goal = self.search.goal
        if best.energy > goal.stop_at + 1e-9 * max(goal.scale, abs(goal.stop_at)):
            raise ProblemError(
                f"the {self._recipe.kernel_name} kernel gave an energy of "
                f"{self.search.best_energy:.12g} for a state whose energy is {best.energy:.12g}"
            )

    def _result(self, best: Best, ending: Ending, trace: Trace | None = None) -> Result:
        rest = ending._asdict()
        return Result(
            problem=self.problem,
            best_state=best.state,
            best_energy=best.energy,
            feasible=best.feasible,
            final_state=ending.final_states[rest.pop("lowest")],
            steps=self.search.steps,
            seconds=self._elapsed(),
            seed=self.settings.seed,
            trace=trace or Trace.from_rows(self.search.trace),
            kernel=self._recipe.kernel_name,
            dropped=self.search.description.dropped(self._recipe.kernel_class.textbook),
            **rest,
        )

    def _stop_reason(self) -> StopReason:
        if self.search.has_arrived():
            return self.search.goal.reason
        if self.supervisor.stop_reason:
            return self.supervisor.stop_reason
        if self.strategy.has_converged:
            return "converged"
        slots, is_timed = self._timetable.slots, self.settings.time_limit is not None
        has_steps_left = self._steps_left(slots - 1) >= 1 if slots else self.settings.steps != 0
        return "time_limit" if is_timed and has_steps_left else "steps"
