"""The portable part of a run's checkpoint, which no change to a kernel or a strategy outdates."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from anneal import contract
from anneal.drivers.solve.result import StopReason
from anneal.kernels import choose_kernel
from anneal.native import Rng
from anneal.problem import Problem
from anneal.search.best import Best
from anneal.search.goal import Goal
from anneal.search.ladder import TemperingReport
from anneal.search.settings import Settings
from anneal.search.trace import CoolingRecord, StageRecord


class Ending(NamedTuple):
    """What a result says besides its best state, its trace and its budget."""

    stop_reason: StopReason
    final_states: list[Any]
    #: Which of them is lowest.
    lowest: int
    method: str
    algorithms: list[str]
    replicas: int
    compiled: bool
    notes: list[str]
    tempering: TemperingReport | None = None
    coolings: Sequence[CoolingRecord] = ()


class Portable(NamedTuple):
    """Times are in seconds. The budget, kernel and method are kept, since defaults may change."""

    steps: int | None
    time_limit: float | None
    kernel: str
    #: None for a strategy that was given as an object, or that format 1 didn't name.
    method: str | None
    #: When the run began, by the clock of the whole job, and its first stage, by its own.
    began: float
    first_stage_began: float
    steps_used: int
    calibration_steps: int
    calibrated: tuple[float, float] | None
    trace: list[StageRecord]
    best: Best
    #: For each kernel, every replica's state. A run that has ended has its `ending` instead.
    states: list[list[Any]]
    ending: Ending | None
    #: What a result should say of how the run has been resumed.
    notes: list[str]

    def to_data(self, problem: Problem) -> dict[str, Any]:
        data = self._converted(lambda state: contract.to_data(problem, state))._asdict()
        data["best"] = data["best"]._replace(energy=float(self.best.energy))  # It is recounted.
        if ending := data["ending"]:
            data["ending"] = ending._replace(tempering=ending.tempering and vars(ending.tempering))
        return data

    @classmethod
    def from_data(cls, problem: Problem, data: dict[str, Any]) -> "Portable":
        if ending := data["ending"]:
            ending = Ending(*ending)
            report: Any = ending.tempering
            ending = ending._replace(
                tempering=report and TemperingReport(**report),
                coolings=list(map(CoolingRecord._make, ending.coolings)),
            )
        typed = {"trace": [StageRecord(*row) for row in data["trace"]], "best": Best(*data["best"])}
        model = contract.drawn_start(problem, Rng(0))
        stored = cls(**{**data, **typed, "ending": ending})
        return stored._converted(lambda state: contract.from_data(problem, state, model))

    def _converted(self, convert: Callable[[Any], Any]) -> "Portable":
        ending = self.ending
        return self._replace(
            best=self.best._replace(state=convert(self.best.state)),
            states=[list(map(convert, group)) for group in self.states],
            ending=ending and ending._replace(final_states=list(map(convert, ending.final_states))),
        )

    @classmethod
    def from_format_1(
        cls, problem: Problem, settings: Settings, data: dict[str, Any]
    ) -> "Portable":
        """Migrate a run of format 1, which held only its kernel's and its method's own arrays."""
        arrays, position, timetable = data["kernel"], data["position"], data["timetable"]
        # Only the textbook kernel had tunings. It may have been the default then, and not be now.
        wanted = "metropolis" if "tunings" in arrays else settings.kernel
        name, kernel = choose_kernel(problem, wanted, "solve")
        states, bests = kernel.from_format_1(problem, arrays)
        if scouted := data["scouted"]:
            bests.append(contract.from_data(problem, scouted[0], states[0]))
        description = contract.Description(problem)
        best = min((Best.counted(description, one) for one in bests), key=lambda best: best.rank)

        spent, replicas, (hot, cold) = position["spent"], data["replicas"], data["end_points"]
        steps = settings.steps
        if steps is None and timetable["quota"] < math.inf:
            steps = spent + timetable["quota"] * replicas
        if spent and settings.refine:  # It kept the hot end as `refine` had lowered it.
            hot = cold * (hot / cold) ** 3
        ending = None
        if reason := _stop_reason_in_format_1(
            Goal(settings.target, description.lower_bound), data, best
        ):
            first = max(arrays["winner"], 0) * kernel.lanes
            ended = slice(first, None if arrays["winner"] < 0 else first + kernel.lanes)
            lowest, method = int(arrays["energies"][ended].argmin()), str(settings.method or "")
            ending = Ending(
                reason, states[ended], lowest, method or "annealing", [], replicas,
                description.compiled or not kernel.textbook, [],
                _tempering_in_format_1(data["method"]),
            )  # fmt: skip
        return cls(
            steps=steps,
            time_limit=data["time_limit"],
            kernel=name,
            method=None,
            began=data["began"],
            first_stage_began=timetable["opens"],
            steps_used=spent + position["made"] * replicas,
            calibration_steps=spent,
            calibrated=(hot, cold) if spent else None,
            trace=[StageRecord(*row) for row in data["rows"]],
            best=best,
            states=[] if ending else [states],
            ending=ending,
            notes=[],
        )


def _stop_reason_in_format_1(goal: Goal, data: dict[str, Any], best: Best) -> StopReason | None:
    goal = goal.given(best.energy) if best.feasible else goal
    position, timetable = data["position"], data["timetable"]
    if best.feasible and best.energy <= goal.stop_at:
        return goal.reason
    if position["slot"] < timetable["slots"]:
        return None
    is_timed = data["time_limit"] is not None and position["made"] < timetable["quota"]
    return "time_limit" if is_timed else "steps"


def _tempering_in_format_1(method: dict[str, Any]) -> TemperingReport | None:
    if "occupants" not in method:
        return None
    rates = method["chances"] / np.maximum(1, method["rounds"][1])
    return TemperingReport(method["temperatures"], rates, int(method["round_trips"]))
