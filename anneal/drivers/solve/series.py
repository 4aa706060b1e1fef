"""Lets a problem solve other problems in turn, from one budget."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from anneal import contract
from anneal.drivers.solve.result import Result, StopReason
from anneal.drivers.solve.resumable import ResumableRun
from anneal.drivers.solve.supervisor import Progress, Supervisor
from anneal.errors import ProblemError
from anneal.kernels import checked_start
from anneal.native import Rng, streams
from anneal.problem import Problem
from anneal.schedules import Schedule
from anneal.search.goal import Goal
from anneal.search.registry import Recipe
from anneal.search.settings import PART, SERIES, Settings
from anneal.search.trace import StageRecord, Trace
from anneal.states import copy_state

_MOST_ROWS_A_PART = 40


class Outcome(NamedTuple):
    """How one part of a series ended."""

    best_state: Any
    best_energy: float
    final_state: Any
    steps: int
    #: The fraction of the whole budget that was gone by then.
    used: float

    def converted(self, convert: Callable[[Any], Any]) -> "Outcome":
        best, final = convert(self.best_state), convert(self.final_state)
        return self._replace(best_state=best, final_state=final)


class Series:
    """What `Problem.solve_series` receives:

        def solve_series(self, series):
            series.offer(self.quick_guess())
            while not series.is_over:
                outcome = series.solve(self.easier(series.best_state), share=0.1)
                series.offer(self.repair(outcome.best_state))

    The method must depend only on this object and on the outcomes. A resumed run calls it again
    from the top, and hands back the outcomes that it had saved.
    """

    def __init__(self, problem: Problem, settings: Settings, supervisor: Supervisor) -> None:
        recipe = Recipe.of(problem, settings)
        settings = recipe.settings
        self.problem, self.settings, self._supervisor = problem, settings, supervisor
        #: For the method's own random choices.
        self.rng = Rng(streams(settings.seed, 1, SERIES)[0])
        #: The best state of the problem itself so far, which may be the user's start.
        self.best_state: Any = None
        self.best_energy = math.inf
        #: The fraction of the budget that is gone, as of the last part's end.
        self.used = 0.0 if settings.steps != 0 and settings.time_limit != 0 else 1.0
        self._feasible = False
        self._description = contract.Description(problem)
        #: The bound joins it after the method's set-up, which may well find that on the way.
        self._goal = Goal(settings.target, -math.inf)
        self._has_begun = self._began_before_resuming = False
        self._steps = 0
        self._outcomes: list[Outcome] = []
        self._rows: list[StageRecord] = []
        self._run: ResumableRun | None = None
        method = getattr(recipe.method, "name", str(recipe.method))
        self._ran_as = (recipe.kernel_name, method, settings.replicas or 1)
        #: For `result.algorithms`. Each part adds its own, and the method may add others.
        self.algorithms: list[str] = []
        self._notes: list[str] = []
        #: Whether every part so far was machine code, and what any of them dropped.
        self._compiled, self._dropped = True, self._description.dropped(textbook=False)
        self._saved_outcomes: list[Outcome] = []
        self._saved_run: dict[str, Any] | None = None
        for start in settings.starts or ():
            self.offer(start)

    @property
    def is_over(self) -> bool:
        """Whether the budget is gone, the target or lower bound is met, or the user has stopped."""
        self._begin()
        return self.used >= 1 or self._arrived() or bool(self._supervisor.stop_reason)

    def is_cut_short(self) -> bool:
        """Return whether a long set-up should offer what it has, and return.

        It is for the work before the first look at `is_over`. It is false in a run that resumes
        from after that, which must get there again.
        """
        if self._has_begun or self._began_before_resuming:
            return False
        limit = self.settings.time_limit
        is_late = limit is not None and self._supervisor.elapsed() >= limit
        return is_late or bool(self._supervisor.stop_reason)

    def _begin(self) -> None:
        if not self._has_begun:
            goal = Goal(self.settings.target, self._description.lower_bound)
            self._goal = goal.given(self.best_energy) if self._feasible else goal
            self._has_begun = True

    def offer(self, state: Any) -> None:
        """Hand in a state of the problem itself. It is kept if it is the best so far."""
        energy, feasible = self.problem.energy(state), contract.is_feasible(self.problem, state)
        if (not feasible, energy) < (not self._feasible, self.best_energy):
            self.best_state, self.best_energy, self._feasible = copy_state(state), energy, feasible
            self._goal = self._goal.given(energy) if feasible else self._goal
            if self._rows and not self._run:  # It comes of the part that has just ended.
                self._rows[-1] = self._rows[-1]._replace(best=energy)

    def solve(
        self,
        problem: Problem,
        *,
        steps: int | None = None,
        share: float = 1.0,
        target: float = -math.inf,
        initial_state: Any = None,
        temperatures: tuple[float, float] | None = None,
        schedule: Schedule | None = None,
        kernel: str | None = None,
        stages: int | None = None,
    ) -> Outcome:
        """Solve one part, with at most `steps`, and at most `share` of the budget that is left.

        What the user chose for the whole run, such as a schedule or a kernel, comes first.
        """
        if self._supervisor.error:
            raise self._supervisor.error
        self._begin()
        whole, index = self.settings, len(self._outcomes)
        if index < len(self._saved_outcomes):
            model = contract.drawn_start(problem, Rng(0))
            restore = functools.partial(contract.from_data, problem, model=model)
            return self._record(problem, self._saved_outcomes[index].converted(restore))
        if whole.steps is not None:
            steps = min(steps or whole.steps, math.ceil(share * (whole.steps - self._steps)))
        seconds = None
        if whole.time_limit is not None:
            seconds = share * max(0.0, whole.time_limit - self._supervisor.elapsed())
        settings = dataclasses.replace(
            whole,
            seed=int(streams(whole.seed, 1, PART, index)[0, 0]),
            steps=steps,
            time_limit=seconds,
            target=target,
            starts=None if initial_state is None else (checked_start(problem, initial_state),),
            refine=False,
            temperatures=whole.temperatures or temperatures,
            schedule=whole.schedule or schedule,
            kernel=whole.kernel or kernel,
            stages=whole.stages or stages,
        )
        if saved := self._saved_run:
            self._run, self._saved_run = (
                ResumableRun.resume(problem, settings, self._supervisor, saved),
                None,
            )
        else:
            self._run = ResumableRun(problem, settings, self._supervisor)
        return self._finish_part(self._run)

    def _finish_part(self, run: ResumableRun) -> Outcome:
        result = run.execute()
        self._ran_as = (result.kernel, result.method, result.replicas)
        self._compiled &= result.compiled
        for kept, found in (
            (self._dropped, result.dropped),
            (self.algorithms, result.algorithms),
            (self._notes, run.notes),
        ):
            kept += [line for line in found if line not in kept]
        used = self.settings.fraction_used(self._steps + result.steps, self._supervisor.elapsed())
        if result.steps == 0 and result.stop_reason == "steps":
            used = 1.0  # Too few steps are left to give each replica one.
        outcome = Outcome(
            result.best_state, result.best_energy, result.final_state, result.steps, used
        )
        if self._supervisor.stop_reason:
            return outcome  # The part is unfinished, and a checkpoint keeps it as it stands.
        self._rows += self._rows_of(run)
        self._run = None
        return self._record(run.problem, outcome)

    def _record(self, problem: Problem, outcome: Outcome) -> Outcome:
        self._outcomes.append(outcome.converted(functools.partial(contract.to_data, problem)))
        self._steps, self.used = self._steps + outcome.steps, outcome.used
        return outcome

    def _rows_of(self, run: ResumableRun) -> list[StageRecord]:
        """Put a part's trace on the whole run's axes. `best` becomes that of the problem itself."""
        rows, offset = run.search.trace, run.began
        stride = math.ceil(len(rows) / _MOST_ROWS_A_PART) or 1
        return [
            row._replace(
                progress=self.settings.fraction_used(self._steps + row.steps, offset + row.seconds),
                best=self.best_energy,
                steps=self._steps + row.steps,
                seconds=offset + row.seconds,
            )
            for row in rows[::-stride][::-1]
        ]

    def _arrived(self) -> bool:
        return self._feasible and self.best_energy <= self._goal.stop_at

    def _all_steps(self) -> int:
        return self._steps + (self._run.search.steps if self._run else 0)

    def progress(self) -> Progress:
        assert self._run is not None
        steps, seconds = self._all_steps(), self._supervisor.elapsed()
        return dataclasses.replace(
            self._run.progress(),
            fraction=self.settings.fraction_used(steps, seconds),
            steps=steps,
            seconds=seconds,
            best_energy=self.best_energy,
            _get_best_state=lambda: copy_state(self.best_state),
        )

    def execute(self) -> Result:
        try:
            self.problem.solve_series(self)  # type: ignore[attr-defined]
            if not self.is_cut_short():
                self._begin()
        except BaseException as error:
            self._supervisor.stop_for(error)
            if self.best_state is None:
                raise
        if self.best_state is None:
            raise self._supervisor.error or ProblemError(
                "solve_series must offer at least one allowed state"
            )
        rows = self._rows + (self._rows_of(self._run) if self._run else [])
        if rows:
            rows[-1] = rows[-1]._replace(best=self.best_energy)
        kernel, method, replicas = self._ran_as
        return Result(
            problem=self.problem,
            best_state=self.best_state,
            best_energy=self.best_energy,
            feasible=self._feasible,
            final_state=copy_state(self.best_state),
            final_states=[copy_state(self.best_state)],
            stop_reason=self._stop_reason(),
            steps=self._all_steps(),
            seconds=self._supervisor.elapsed(),
            seed=self.settings.seed,
            trace=Trace.from_rows(rows),
            kernel=kernel,
            method=method,
            algorithms=list(dict.fromkeys(self.algorithms)),
            replicas=replicas,
            compiled=self._compiled,
            dropped=self._dropped,
            notes=[*self._goal.notes, *self._notes],
        )

    def _stop_reason(self) -> StopReason:
        if self._arrived() and not self._supervisor.error:
            return self._goal.reason
        limit = self.settings.time_limit
        out_of_time = limit is not None and (
            self.settings.steps is None or self._supervisor.elapsed() >= limit
        )
        return self._supervisor.stop_reason or ("time_limit" if out_of_time else "steps")

    def export(self) -> dict[str, Any] | None:
        part = self._run and self._run.export()
        if self._run and part is None:
            return None  # The last save knows more of this part than we do now.
        outcomes = max(self._outcomes, self._saved_outcomes, key=len)
        return {
            "outcomes": [tuple(outcome) for outcome in outcomes],
            "rows": [tuple(row) for row in self._rows],
            "ran_as": self._ran_as,
            "code": (self._compiled, list(self._dropped)),
            "algorithms": list(self.algorithms),
            "notes": list(self._notes),
            "steps": self.settings.steps,
            "has_begun": self._has_begun or self._began_before_resuming,
            "run": part or self._saved_run,
        }

    @classmethod
    def resume(
        cls, problem: Problem, settings: Settings, supervisor: Supervisor, data: dict[str, Any]
    ) -> "Series":
        # Format 1 has the same entries, except for those that have a default here.
        settings = dataclasses.replace(settings, steps=data.get("steps", settings.steps))
        series = cls(problem, settings, supervisor)
        series._saved_outcomes = [Outcome(*outcome) for outcome in data["outcomes"]]
        series._rows = [StageRecord(*row) for row in data["rows"]]
        series._ran_as, series._saved_run = data["ran_as"], data["run"]
        series._compiled, series._dropped = data.get("code", (True, series._dropped))
        series.algorithms, series._notes = data.get("algorithms", []), data.get("notes", [])
        series._began_before_resuming = data.get("has_begun", True)
        return series
