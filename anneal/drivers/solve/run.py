"""One problem, one kernel, one budget: a series of stages, each cut into slices."""

import copy
import dataclasses
import math
import numbers
from typing import Any, NamedTuple

from anneal import contract, schedules
from anneal.drivers import calibration
from anneal.drivers.slices import Slicer
from anneal.drivers.solve.methods import METHODS, Annealing
from anneal.drivers.solve.result import Result, StopReason, temperature_notes
from anneal.drivers.solve.settings import Settings
from anneal.drivers.solve.supervisor import Progress, Supervisor
from anneal.drivers.solve.trace import Row, Trace
from anneal.errors import ProblemError, look_up, real_number
from anneal.kernels import Kernel, MetropolisKernel, build_kernel, choose_kernel
from anneal.native import streams
from anneal.problem import Problem
from anneal.states import like

MOST_STAGES = 200
#: Long enough that the work between stages takes a few percent.
_SHORTEST_STAGE_SECONDS = 0.004
#: Each use of the seed has its own streams.
_REPLICAS, _CALIBRATION, _METHOD = range(3)


class Best(NamedTuple):
    """Ordered so that the better of two has the lower `rank`."""

    state: Any
    energy: float
    feasible: bool

    @property
    def rank(self) -> tuple[bool, float]:
        return not self.feasible, self.energy

    @classmethod
    def of(cls, kernel: Kernel) -> "Best":
        r = kernel.best_replica()
        feasible = bool(kernel.best_is_feasible[r])
        return cls(kernel.best_state(r), float(kernel.best_energies[r]), feasible)


@dataclasses.dataclass
class Position:
    """How far a run has come."""

    end_points: tuple[float, float]
    #: The steps that calibration took, and the time at which it ended.
    spent: int
    began: float
    #: Which of the planned stages is under way or next. A late run skips some.
    slot: int = 0
    in_stage: bool = False
    #: The steps that each replica has made.
    made: int = 0


class Run:
    def __init__(self, problem: Problem, settings: Settings, supervisor: Supervisor) -> None:
        self.problem, self.supervisor = problem, supervisor
        self.began = supervisor.elapsed()
        self.kernel_name, kernel_class = choose_kernel(problem, settings.kernel, "solve")
        if settings.steps is None and settings.time_limit is None:
            settings = dataclasses.replace(settings, steps=kernel_class.default_steps(problem))
        self.settings = settings
        plan = kernel_class.plan(problem, settings.steps, settings.time_limit, settings.workers)
        self.method_name = settings.method or plan.method
        self._method_class = look_up("method", self.method_name, METHODS)
        self._sweep = kernel_class.sweep_size(problem)
        replicas = settings.replicas or max(
            plan.replicas,
            self._method_class.default_replicas(self._sweep, settings.steps)
            if self.method_name != plan.method
            else 1,
        )
        starts = settings.starts and [
            settings.starts[r % len(settings.starts)] for r in range(replicas)
        ]
        self.kernel = build_kernel(
            kernel_class, problem, streams(settings.seed, replicas, _REPLICAS), starts or None
        )
        # A copy, so that whatever a schedule remembers belongs to this run.
        self.schedule = copy.deepcopy(settings.schedule or plan.schedule or schedules.DEFAULT)
        self.slots = settings.stages or plan.stages or _default_stages(settings)
        self.stop_at = settings.stop_at(problem)
        self.rows: list[Row] = []
        self.position: Position | None = None
        self._memory: dict[str, Any] = {}
        self._slicer = Slicer()
        #: The best of calibration, which walks a kernel of its own so as to spare the starts.
        self._scouted: Best | None = None
        #: A copy from between slices, in case an exception leaves the kernel half way in a move.
        self._safe = Best.of(self.kernel)
        self._torn = False

    # The course of a run.

    def execute(self) -> Result:
        try:
            with self.kernel.spread_over(self.settings.workers):
                if self.position is None:
                    self._prepare()
                while not self._is_over():
                    self._run_stage()
        except KeyboardInterrupt:
            self.supervisor.stop_reason, self._torn = "interrupted", True
        return self._result()

    def _prepare(self) -> None:
        given = [_end_point(self.schedule, name) for name in ("start", "end")]
        spent, found = 0, self.settings.temperatures or self.kernel.end_points()
        if None in given and found is None:
            found, spent = self._calibrate()
        hot, cold = found or given
        if self.settings.refine:
            hot = cold * (hot / cold) ** (1 / 3)
        # An end that was left out gives way to one that was given.
        if given[0] is not None and given[1] is None and cold >= given[0]:
            cold = given[0] / 10
        if given[1] is not None and given[0] is None and hot <= given[1]:
            hot = given[1] * 10
        end_points = (hot if given[0] is None else given[0], cold if given[1] is None else given[1])
        self._take_position(Position(end_points, spent, self._elapsed()))

    def _calibrate(self) -> tuple[tuple[float, float], int]:
        settings = self.settings
        if self.kernel.has_reached(self.stop_at) or 0 in (settings.steps, settings.time_limit):
            return (1.0, 1.0), 0
        scout = MetropolisKernel(
            self.problem, streams(settings.seed, 1, _CALIBRATION), [self.kernel.state(0)]
        )
        found = calibration.calibrate(
            scout,
            calibration.calibration_steps(scout.sweep_size(self.problem), settings.steps),
            calibration.SHARE * (settings.time_limit or math.inf),
            self.stop_at,
            lambda: self.supervisor.stop_reason is not None,
        )
        self._scouted = Best.of(scout)
        return found

    def _take_position(self, position: Position) -> None:
        self.position = self._at = position
        stream = streams(self.settings.seed, 1, _METHOD)[0]
        self.method: Annealing = self._method_class(self.kernel, position.end_points, stream)
        self._quota: float = math.inf
        if self.settings.steps is not None:
            self._quota = (self.settings.steps - position.spent) // self.kernel.replicas
            if self.settings.stages is None:
                # A stage of under a sweep, or of a handful of steps, says little about itself.
                self.slots = min(self.slots, max(10, int(self._quota) // max(self._sweep, 20)))
            self.slots = min(self.slots, int(self._quota))
        if self.settings.time_limit == 0:
            self.slots = 0
        #: A run that was cut short while calibrating must start afresh.
        self._is_resumable = self.supervisor.stop_reason is None

    def _is_over(self) -> bool:
        return bool(self.supervisor.stop_reason) or self._arrived() or self._at.slot >= self.slots

    def _arrived(self) -> bool:
        scouted = self._scouted
        if scouted and scouted.feasible and scouted.energy <= self.stop_at:
            return True
        return self.kernel.has_reached(self.stop_at)

    def _run_stage(self) -> None:
        at = self._at
        if not at.in_stage:
            self.method.begin_stage(self._temperature(self._progress_at(at.slot), len(self.rows)))
            at.in_stage = True
        quota = (
            self._quota if self._quota == math.inf else self._quota * (at.slot + 1) // self.slots
        )
        deadline = self._deadline(at.slot)
        while True:
            at.made += self._slicer.run(
                lambda steps: self.method.advance(steps, self.stop_at),
                quota - at.made,
                deadline - self._elapsed(),
            )
            self._keep_safe_copy()
            if at.made >= quota or self._elapsed() >= deadline or self._arrived():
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
            self.kernel.verify()
        summary = self.method.summarise()
        self.rows.append(
            Row(
                self._progress_at(at.slot),
                self.method.temperature,
                summary.energy,
                summary.spread,
                self._best_energy(),
                summary.acceptance,
                summary.uphill_acceptance,
                self.steps,
                self._elapsed(),
                dict(zip(self.kernel.move_names, summary.acceptance_by_move, strict=True)),
            )
        )
        at.slot, at.in_stage = at.slot + 1, False
        # A run that is late skips stages, but never the last, so that it still ends cold.
        while at.slot < self.slots - 1 and self._elapsed() >= self._deadline(at.slot):
            at.slot += 1
        if at.slot < self.slots:
            self.method.end_stage(summary)

    def _progress_at(self, slot: int) -> float:
        return slot / (self.slots - 1) if self.slots > 1 else 1.0

    def _deadline(self, slot: int) -> float:
        if self.settings.time_limit is None:
            return math.inf
        began = self._at.began
        return began + (self.settings.time_limit - began) * (slot + 1) / self.slots

    def _temperature(self, progress: float, index: int) -> float:
        stage = schedules.Stage(progress, *self._at.end_points, memory=self._memory)
        if index:
            last = self.rows[index - 1]
            stage = schedules.Stage(
                progress,
                *self._at.end_points,
                index,
                (last.steps - self._at.spent) // self.kernel.replicas,
                last.temperature,
                last.energy,
                last.spread,
                last.acceptance,
                self._memory,
            )
        return real_number("a schedule's temperature", self.schedule(stage), 0, finite=False)

    def _elapsed(self) -> float:
        return self.supervisor.elapsed() - self.began

    # What it has found.

    @property
    def steps(self) -> int:
        return self._at.spent + self._at.made * self.kernel.replicas if self.position else 0

    def _keep_safe_copy(self) -> None:
        if self.kernel.best_energies.min() < self._safe.energy or not self._safe.feasible:
            self._safe = Best.of(self.kernel)

    def _leader(self, own: Best) -> Best:
        return self._scouted if self._scouted and self._scouted.rank < own.rank else own

    def _best_energy(self) -> float:
        r = self.kernel.best_replica()
        own = Best(None, float(self.kernel.best_energies[r]), bool(self.kernel.best_is_feasible[r]))
        return self._leader(own).energy

    def progress(self) -> Progress:
        return Progress(
            self.settings.fraction_used(self.steps, self._elapsed()),
            self.steps,
            self._elapsed(),
            self.method.temperature,
            float(self.kernel.energies.min()),
            self._best_energy(),
            lambda: self._leader(Best.of(self.kernel)).state,
        )

    def _result(self) -> Result:
        kernel = self.kernel
        if self._torn:
            best = self._safe._replace(energy=kernel.evaluate(self._safe.state))
            finals, lowest = [best.state], 0
        else:
            if not self.supervisor.stop_reason:  # A run that resumes must round as an unbroken one.
                kernel.verify()
            r = kernel.best_replica()
            best = Best(*kernel.recounted_best(r), bool(kernel.best_is_feasible[r]))
            finals = [kernel.state(replica) for replica in range(kernel.replicas)]
            lowest = kernel.lowest_replica()
        if (leader := self._leader(best)) is not best:
            best = leader._replace(energy=kernel.evaluate(leader.state))
        reason, trace = self._stop_reason(), Trace.from_rows(self.rows)
        finished = reason in ("steps", "time_limit")
        if best.energy == math.inf and finished:
            raise ProblemError(
                f"every state in {self.steps:,} steps had an energy of +inf; start from an allowed "
                "state, or give the forbidden ones a finite penalty that leads toward one"
            )
        report = self.method.report() if self.position else None
        return Result(
            problem=self.problem,
            best_state=best.state,
            best_energy=best.energy,
            feasible=best.feasible and contract.is_feasible(self.problem, best.state),
            final_state=finals[lowest],
            final_states=finals,
            stop_reason=reason,
            steps=self.steps,
            seconds=self._elapsed(),
            seed=self.settings.seed,
            trace=trace,
            kernel=self.kernel_name,
            method=self.method_name,
            replicas=kernel.replicas,
            notes=temperature_notes(trace, kernel.end_points()) if finished and not report else [],
            tempering=report,
        )

    def _stop_reason(self) -> StopReason:
        if self._arrived():
            return self.settings.reason_for_arriving(self.problem)
        if self.supervisor.stop_reason:
            return self.supervisor.stop_reason
        used_steps = self._at.made >= self._quota
        return "steps" if used_steps else "time_limit"

    # Checkpoints.

    def export(self) -> dict[str, Any] | None:
        if self._torn or self.position is None or not self._is_resumable:
            return None
        to_data = getattr(self.problem, "state_to_data", lambda state: state)
        scouted = self._scouted
        return {
            "began": self.began,
            "time_limit": self.settings.time_limit,
            "replicas": self.kernel.replicas,
            "slots": self.slots,
            "position": dataclasses.asdict(self.position),
            "rows": [tuple(row) for row in self.rows],
            "scouted": scouted and (to_data(scouted.state), *scouted[1:]),
            "kernel": self.kernel.export(),
            "method": self.method.export(),
        }

    @classmethod
    def resume(
        cls, problem: Problem, settings: Settings, supervisor: Supervisor, data: dict[str, Any]
    ) -> "Run":
        # Under a time limit the replicas may have followed the workers, which can differ now.
        run = cls(problem, dataclasses.replace(settings, replicas=data["replicas"]), supervisor)
        run.began = data["began"]
        run._take_position(Position(**data["position"]))
        run.slots, run.rows = data["slots"], [Row(*row) for row in data["rows"]]
        if data["scouted"]:
            state, *standing = data["scouted"]
            from_data = getattr(problem, "state_from_data", lambda s: like(s, run._safe.state))
            run._scouted = Best(from_data(state), *standing)
        run.kernel.restore(data["kernel"])
        run.method.restore(data["method"])
        run._safe = Best.of(run.kernel)
        # Asking the schedule again rebuilds whatever it remembers, wherever it keeps it.
        asked = [row.progress for row in run.rows] + [
            run._progress_at(run._at.slot)
        ] * run._at.in_stage
        for index, progress in enumerate(asked):
            run._temperature(progress, index)
        return run


def _default_stages(settings: Settings) -> int:
    if settings.steps is not None or settings.time_limit is None:
        return MOST_STAGES
    return min(MOST_STAGES, max(20, int(settings.time_limit / _SHORTEST_STAGE_SECONDS)))


def _end_point(schedule: Any, name: str) -> Any:
    value = getattr(schedule, name, None)
    return float(value) if isinstance(value, numbers.Real) else None


def find_end_points(
    problem: Problem, kernel: str | None = None, seed: int = 0
) -> tuple[float, float]:
    """Return the hot and cold temperatures that `solve` would use, for its `temperatures`."""
    _, kernel_class = choose_kernel(contract.require_problem(problem), kernel, "solve")
    stream = streams(seed, 1, _CALIBRATION)
    if found := build_kernel(kernel_class, problem, stream).end_points():
        return found
    scout = MetropolisKernel(problem, stream)
    return calibration.calibrate(scout, calibration.calibration_steps(scout.sweep_size(problem)))[0]
