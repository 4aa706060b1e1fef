"""One problem, one kernel, one budget: a series of stages, each cut into slices."""

import copy
import dataclasses
import math
from typing import Any

from anneal import contract, schedules
from anneal.drivers import calibration
from anneal.drivers.slices import Slicer
from anneal.drivers.solve.best import Best, BestSoFar
from anneal.drivers.solve.end_points import given_ends, settle_ends
from anneal.drivers.solve.goal import Goal
from anneal.drivers.solve.methods import METHODS
from anneal.drivers.solve.precision import precision_notes
from anneal.drivers.solve.result import NEVER_CHANGED, Result, StopReason, temperature_notes
from anneal.drivers.solve.settings import CALIBRATION, METHOD, REPLICAS, Settings
from anneal.drivers.solve.supervisor import Progress, Supervisor
from anneal.drivers.solve.timetable import Timetable
from anneal.drivers.solve.trace import Row, Trace
from anneal.errors import InputError, ProblemError, look_up, real_number
from anneal.kernels import MetropolisKernel, build_kernel, choose_kernel
from anneal.native import streams
from anneal.problem import Problem


@dataclasses.dataclass
class Position:
    """How far a run has come."""

    #: The steps that calibration took.
    spent: int = 0
    #: The steps that each replica has made since.
    made: int = 0
    #: The slot of the timetable that is under way, or next.
    slot: int = 0
    in_stage: bool = False


class Run:
    def __init__(self, problem: Problem, settings: Settings, supervisor: Supervisor) -> None:
        self.problem, self.supervisor, self.began = problem, supervisor, supervisor.elapsed()
        self.kernel_name, kernel_class = choose_kernel(problem, settings.kernel, "solve")
        self.settings = settings = settings.with_budget(kernel_class, problem)
        self._plan = plan = kernel_class.plan(
            problem, settings.steps, settings.time_limit, settings.workers
        )
        self.method_name = settings.method or plan.method
        self._method_class = look_up("method", self.method_name, METHODS)
        self._sweep, replicas = kernel_class.sweep_size(problem), plan.replicas
        if self.method_name != plan.method:
            replicas = max(
                replicas, self._method_class.default_replicas(self._sweep, settings.steps)
            )
        replicas, starts = settings.replicas or replicas, settings.starts
        self.kernel = build_kernel(
            kernel_class,
            problem,
            streams(settings.seed, replicas, REPLICAS),
            starts and [starts[r % len(starts)] for r in range(replicas)],
        )
        # A copy, so that whatever a schedule remembers belongs to this run.
        self.schedule = copy.deepcopy(settings.schedule or plan.schedule or schedules.DEFAULT)
        self._description = contract.Description(problem)
        scale = max((abs(e) for e in self.kernel.energies.tolist() if e < math.inf), default=0.0)
        self._goal = Goal(settings.target, self._description.lower_bound, scale)
        self._is_bound_tried = False
        self.kernel.revise_stop = self._revise_stop
        self.rows: list[Row] = []
        self._at = Position()
        self._best = BestSoFar(self.kernel)
        self._memory: dict[str, Any] = {}
        self._slicer = Slicer()
        #: False until calibration is done, and once an exception has cut into a slice.
        self._is_resumable = False

    def execute(self) -> Result:
        """Run to the end. An exception is left with the supervisor, and the best is returned."""
        try:
            with self.kernel.spread_over(self.settings.workers):
                if not self._is_resumable:
                    self._prepare()
                while not self._is_over():
                    self._run_stage()
            return self._finished_result()
        except BaseException as error:
            self._is_resumable = False
            reason, best = self.supervisor.stop_for(error), self._best.salvaged()
            return self._result(best, reason, [best.state], best.state)

    @property
    def steps(self) -> int:
        return self._at.spent + self._at.made * self.kernel.replicas

    def progress(self) -> Progress:
        return Progress(
            self.settings.fraction_used(self.steps, self._elapsed()),
            self.steps,
            self._elapsed(),
            self.method.temperature,
            float(self.kernel.energies.min()),
            self._best.current(with_state=False).energy,
            lambda: self._best.current().state,
        )

    def _elapsed(self) -> float:
        return self.supervisor.elapsed() - self.began

    def _revise_stop(self) -> float:
        """Give up a lower bound that the best state disproves."""
        best = self._best.current(with_state=False)
        if best.feasible:
            goal = self._goal = self._goal.given(best.energy)
            if best.energy <= goal.stop_at and goal.reason == "lower_bound":
                self._try_to_beat_the_bound()
        return self._goal.stop_at

    def _try_to_beat_the_bound(self) -> None:
        """A run that comes down in whole steps meets a wrong bound exactly, on its way past it."""
        if isinstance(self.kernel, MetropolisKernel) and not self._is_bound_tried:
            self._is_bound_tried, start = True, self._best.current().state
            state, energy = self.kernel.descended(start, min(max(2 * self._sweep, 32), 256))
            if self._goal.given(energy) is not self._goal:
                self._goal = self._goal.given(energy)
                self._best.offer(Best(state, energy, True))

    def _has_arrived(self) -> bool:
        reached = self._best.has_reached
        return reached(self._goal.stop_at) and reached(self._revise_stop())

    # Before the first stage.

    def _prepare(self) -> None:
        settings, given = self.settings, given_ends(self.schedule)
        self._best.verify()
        found = settings.temperatures or self.kernel.end_points()
        if None in given and found is None:
            found, self._at.spent = self._calibrate()
        quota = math.inf
        if settings.steps is not None:
            quota = (settings.steps - self._at.spent) // self.kernel.replicas
        self._begin(
            settle_ends(given, found, settings.refine),
            Timetable.for_budget(settings, self._plan.stages, self._sweep, quota, self._elapsed()),
        )

    def _calibrate(self) -> tuple[tuple[float, float], int]:
        settings = self.settings
        if self._has_arrived() or 0 in (settings.steps, settings.time_limit):
            return (1.0, 1.0), 0
        scout = calibration.scout_for(self.kernel, streams(settings.seed, 1, CALIBRATION))
        stop_at = self._goal.stop_at
        try:
            found = calibration.calibrate(
                scout,
                settings.steps,
                calibration.SHARE * (settings.time_limit or math.inf),
                stop_at,
                lambda: self.supervisor.stop_reason is not None,
            )
        finally:
            self._best.offer(Best.of(scout))
        # A bound that proved wrong has cut it short.
        return self._calibrate() if self._revise_stop() < stop_at else found

    def _begin(self, end_points: tuple[float, float], timetable: Timetable) -> None:
        self._end_points, self._timetable = end_points, timetable
        stream = streams(self.settings.seed, 1, METHOD)[0]
        self.method = self._method_class(self.kernel, end_points, stream)
        self._is_resumable = self.supervisor.stop_reason is None

    # Stages.

    def _is_over(self) -> bool:
        stopped = self.supervisor.stop_reason is not None or self._has_arrived()
        return stopped or self._at.slot >= self._timetable.slots

    def _run_stage(self) -> None:
        at, timetable = self._at, self._timetable
        if not at.in_stage:
            self.method.begin_stage(self._temperature(timetable.progress(at.slot), len(self.rows)))
            at.in_stage = True
        last_step, deadline = timetable.last_step(at.slot), timetable.deadline(at.slot)
        while True:
            at.made += self._slicer.run(
                lambda steps: self.method.advance(steps, self._goal.stop_at),
                last_step - at.made,
                deadline - self._elapsed(),
            )
            self._best.keep_safe()
            is_due = at.made >= last_step or self._elapsed() >= deadline
            if self._has_arrived() or is_due:
                break
            self.supervisor.attend(stage_ended=False)
            if self.supervisor.stop_reason:
                return
        self._end_stage()
        self.supervisor.attend(stage_ended=True)

    def _end_stage(self) -> None:
        at, count = self._at, len(self.rows) + 1
        # A wrong delta should show early, but a recount may be slow: often at first, then rarely.
        if count & (count - 1) == 0 or count % 25 == 0:
            self._best.verify()
        summary = self.method.summarise()
        self.rows.append(
            Row(
                self._timetable.progress(at.slot),
                self.method.temperature,
                summary.energy,
                summary.spread,
                self._best.current(with_state=False).energy,
                summary.acceptance,
                summary.uphill_acceptance,
                self.steps,
                self._elapsed(),
                dict(zip(self.kernel.move_names, summary.acceptance_by_move, strict=True)),
            )
        )
        at.slot, at.in_stage = self._timetable.after(at.slot, self._elapsed()), False
        if at.slot < self._timetable.slots:
            self.method.end_stage(summary)

    def _temperature(self, progress: float, index: int) -> float:
        known: tuple[Any, ...] = ()
        if index:
            last = self.rows[index - 1]
            step = (last.steps - self._at.spent) // self.kernel.replicas
            known = (index, step, last.temperature, last.energy, last.spread, last.acceptance)
        stage = schedules.Stage(progress, *self._end_points, *known, memory=self._memory)  # type: ignore[misc]
        return real_number("a schedule's temperature", self.schedule(stage), 0, finite=False)

    # After the last.

    def _finished_result(self) -> Result:
        kernel = self.kernel
        if not self.supervisor.stop_reason:  # A run that resumes must round as an unbroken one.
            kernel.verify()
            if not self._has_arrived():
                kernel.polish()
        best, reason = self._best.recounted(), self._stop_reason()
        finished = reason in ("steps", "time_limit")
        if best.energy == math.inf and finished:
            raise ProblemError(
                f"every state in {self.steps:,} steps had an energy of +inf; start from an allowed "
                "state, or give the forbidden ones a finite penalty that leads toward one"
            )
        best = best._replace(feasible=best.feasible and contract.is_feasible(self.problem, best[0]))
        ended = range(kernel.replicas)[kernel.contenders]
        finals = [kernel.state(replica) for replica in ended]
        result = self._result(best, reason, finals, finals[ended.index(kernel.lowest_replica())])
        if isinstance(kernel, MetropolisKernel):
            result.notes.extend(precision_notes(self._description, best.state, best.energy))
        report = self.method.report()
        if finished and not report:
            result.notes.extend(self._temperature_notes(result.trace))
        return dataclasses.replace(result, tempering=report)

    def _result(self, best: Best, reason: StopReason, finals: list[Any], lowest: Any) -> Result:
        is_textbook = isinstance(self.kernel, MetropolisKernel)
        return Result(
            problem=self.problem,
            best_state=best.state,
            best_energy=best.energy,
            feasible=best.feasible,
            final_state=lowest,
            final_states=finals,
            stop_reason=reason,
            steps=self.steps,
            seconds=self._elapsed(),
            seed=self.settings.seed,
            trace=Trace.from_rows(self.rows),
            kernel=self.kernel_name,
            method=self.method_name,
            replicas=self.kernel.replicas,
            compiled=self.kernel.compiled,
            dropped=self._description.dropped(is_textbook),
            notes=list(self._goal.notes),
        )

    def _temperature_notes(self, trace: Trace) -> list[str]:
        if len(trace) > 1 and self._end_points == calibration.FLAT and not trace.spread.any():
            return [NEVER_CHANGED]
        return temperature_notes(trace, self.kernel.end_points(), self.settings.refine)

    def _stop_reason(self) -> StopReason:
        if self._has_arrived():
            return self._goal.reason
        if self.supervisor.stop_reason:
            return self.supervisor.stop_reason
        is_timed = self.settings.time_limit is not None and self._at.made < self._timetable.quota
        return "time_limit" if is_timed else "steps"

    # Checkpoints.

    def export(self) -> dict[str, Any] | None:
        if not self._is_resumable:
            return None
        return {
            "began": self.began,
            "time_limit": self.settings.time_limit,
            "replicas": self.kernel.replicas,
            "end_points": self._end_points,
            "timetable": dataclasses.asdict(self._timetable),
            "position": dataclasses.asdict(self._at),
            "rows": [tuple(row) for row in self.rows],
            "scouted": self._best.export(),
            "kernel": self.kernel.export(),
            "method": self.method.export(),
        }

    @classmethod
    def resume(
        cls, problem: Problem, settings: Settings, supervisor: Supervisor, data: dict[str, Any]
    ) -> "Run":
        # Under a time limit the replicas may have followed the workers, which can differ now.
        settings = dataclasses.replace(
            settings, replicas=data["replicas"], time_limit=data["time_limit"]
        )
        if "tunings" in data["kernel"]:  # It began on the textbook kernel, whatever the default is.
            settings = dataclasses.replace(settings, kernel="metropolis")
        run = cls(problem, settings, supervisor)
        run.began, run._at = data["began"], Position(**data["position"])
        run.rows = [Row(*row) for row in data["rows"]]
        run._begin(data["end_points"], Timetable(**data["timetable"]))
        run.kernel.restore(data["kernel"])
        run.method.restore(data["method"])
        run._best.restore(data["scouted"])
        run._best.recounted()  # It raises if the problem now gives other energies.
        # Asking the schedule again rebuilds whatever it remembers, wherever it keeps it.
        # A default schedule may have changed since, which is no reason to refuse the file.
        must_agree = settings.schedule is not None and not run.method.report()
        for index, row in enumerate(run.rows):
            again = run._temperature(row.progress, index)
            if must_agree and not math.isclose(again, row.temperature):
                raise InputError(f"the schedule gave {row.temperature:g}, and now gives {again:g}")
        if run._at.in_stage:
            run._temperature(run._timetable.progress(run._at.slot), len(run.rows))
        return run
