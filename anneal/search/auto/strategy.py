"""Runs the legs of a plan, stage by stage."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from anneal.incremental.tuning import POLISH
from anneal.kernels import Summary
from anneal.kernels.textbook import TextbookKernel
from anneal.native import working_time
from anneal.problem import Problem
from anneal.search.auto.course import Course
from anneal.search.auto.pacing import PILOT_STAGES, Pacing
from anneal.search.auto.plan import OpenPlan, Plan, Rank
from anneal.search.auto.window import Window
from anneal.search.best import Best
from anneal.search.ladder import Ladder, rungs_for
from anneal.search.resampling import resample
from anneal.search.search import Search
from anneal.search.steering import Steering
from anneal.search.strategy import Strategy
from anneal.search.trace import CoolingRecord
from anneal.states import copy_state, is_mostly_fractions

#: A run with no budget may take so many times the usual one, up to so many steps.
_MOST_BUDGETS, _MOST_STEPS = 32, 200_000_000
#: The share of a leg that its descent takes, unless the state is made of real numbers.
DESCENT = 0.02
#: A descent cools by this factor, since a problem's `tune` may not be ready for T = 0.
DEPTH = 1e-12
#: A box's trial cooling may put its hot end below where the state melts.
BOX_HEADROOM = 8
#: The replicas of a population, and the most of a ladder, which swaps so many times in its leg.
POPULATION, SWAP_ROUNDS = 8, 500
#: How far along a cooling a reheating begins, and where the cold and the hot end of a ladder lie.
REHEAT, LADDER = 0.4, (0.8, 0.1)


class Auto(Strategy):
    """Pilots find the temperatures and the shares of the moves, and a `Plan` spends the rest.

    Each leg of the plan begins with new replicas, and ends with a descent from their best states.
    """

    name = "auto"
    version = 2
    is_paced, takes_schedule = True, False
    saved_objects = ("_pacing", "_plan", "_window", "_steering")
    kernel: TextbookKernel

    def default_steps(self, problem: Problem, sweep: int) -> int:
        usual = super().default_steps(problem, sweep)
        return max(usual, min(_MOST_BUDGETS * usual, _MOST_STEPS))

    def start(self, search: Search) -> None:
        super().start(search)
        kernel, settings, began = self.kernel, search.settings, working_time()
        hot, cold = search.end_points(kernel)
        rate = search.calibration_steps / max(working_time() - began, 1e-9) or math.inf
        self._pacing = Pacing(settings, search.sweep, kernel.compiled, rate * kernel.replicas)
        #: The replicas of a plain cooling.
        self._replicas = settings.replicas or self.default_replicas(search)
        states = kernel.state(0), search.best_state  # A start may be all zeros.
        self._is_continuous = kernel.fits_widths or any(map(is_mostly_fractions, states))
        guidance = kernel.guidance
        if guidance.is_box and not (settings.temperatures or settings.refine):
            hot *= BOX_HEADROOM
        self._learns_window = guidance.energies_tell
        self._window = Window(hot, cold, search.sweep, self._is_continuous)
        self._steering, self._plan = Steering(guidance.rates, settings), self._new_plan()
        self._coolings: list[CoolingRecord] = []
        #: It has resumed from a checkpoint's states alone, and so goes on with one cooling.
        self._is_orphan = bool(search.trace)
        self._course: Course | None = None
        self._ladder: Ladder | None = None
        #: The rank of each replica's start, and the run's steps when the leg and the stage began.
        self._start_ranks: list[Rank] = []
        self._leg_began = self._stage_began = 0
        self._along, self._is_descending, self._is_recorded = 0.0, False, False
        #: The temperature and the acceptance to which the moves have yet to be adapted.
        self._last_stage: tuple[float, float] | None = None

    def _temperature_at(self, along: float) -> float:
        return self._window.temperature(along) * self._steering.correction

    def _new_plan(self) -> Plan:
        search, shortest = self.search, self._pacing.shortest_pilot(self._replicas)
        if search.settings.is_open_ended:
            usual = super().default_steps(search.problem, search.sweep)
            return OpenPlan(shortest, self._is_continuous, usual / self._pacing.steps)
        return Plan(shortest, self._is_continuous, search.settings.replicas)

    # Legs.

    def _begin_leg(self, progress: float) -> Course:
        search, kernel = self.search, self.kernel
        if self._course:
            self._record(self._course)
            self._pacing.revise(search.steps - search.calibration_steps, progress)
        method, share = self._plan.next_leg(progress, self._pacing.steps / search.sweep)
        onset = REHEAT * (method == "reheating")
        if share * search.stages < PILOT_STAGES / 2:  # It has been given a few equal stages.
            method, share = "annealing", 1 - progress
        if self._is_orphan and not search.settings.is_open_ended:
            method, share, onset = "annealing", 1 - progress, progress
        self._is_orphan = False
        replicas, self._ladder = self._replicas_for(method), None
        if self._course:
            starts = [search.best_state] * replicas if onset else None
            search.renew(kernel, replicas, starts, self._temperature_at(onset))
        if method == "tempering":
            interval = max(int(share * self._pacing.steps / replicas / SWAP_ROUNDS), search.sweep)
            cold, hot = map(self._temperature_at, LADDER)
            self._ladder = Ladder(kernel, cold, hot, search.rng, interval=interval)
        self._start_ranks = [best.rank for best in self._bests(False)]
        self._leg_began, self.temperature, self._last_stage = search.steps, math.nan, None
        self._is_descending = self._is_recorded = False
        ends = 1.0 if progress + share > 1 - 1e-9 else progress + share
        stages = self._pacing.stages(share, replicas)
        descent, descent_stages = (POLISH, 1 + stages // 3) if self._is_continuous else (DESCENT, 1)
        return Course(method, progress, ends - descent * share, ends, onset, stages, descent_stages)

    def _replicas_for(self, method: str) -> int:
        """Each worker gets as many as any other."""
        wanted = POPULATION if method == "population" else 1
        if method == "tempering":
            rungs = rungs_for(self.search.sweep, *map(self._temperature_at, LADDER))
            wanted = min(rungs, POPULATION)
        return math.ceil(wanted / self._replicas) * self._replicas

    def _is_joint(self, course: Course) -> bool:
        """Whether the replicas share what they find. Those that a user asked for never do."""
        return self.search.settings.replicas is None and course.method not in ("pilot", "restarts")

    def _bests(self, with_states: bool) -> list[Best]:
        kernel = self.kernel
        return [Best.of(kernel, slice(r, r + 1), with_states) for r in range(kernel.replicas)]

    def _begin_descent(self, course: Course) -> None:
        """The last descent of a run sets out from the best state of all."""
        search, kernel, bests = self.search, self.kernel, self._bests(True)
        self._is_descending, self._ladder = True, None
        lowest, overall = min(bests, key=lambda best: best.rank), search.best.current()
        # With no budget any leg may be the last, and calibration's best has yet to be polished.
        is_rough = self._is_continuous and all(overall.energy < c.energy for c in self._coolings)
        is_last = course.ends == 1 or (search.settings.is_open_ended and is_rough)
        if is_last and overall.rank < lowest.rank and (search.settings.replicas or 1) == 1:
            self._record(course)
            bests = [overall] * self._replicas
        elif self._is_joint(course):
            bests = [lowest] * self._replicas
        states = [copy_state(best.state) for best in bests]
        if len(states) != kernel.replicas:
            search.renew(kernel, len(states), states, 0.0)
        elif any(best.feasible for best in bests):  # If not, the penalties are still at work.
            kernel.set_states(states)

    def _record(self, course: Course) -> None:
        if self._is_recorded:
            return
        ranks, starts = [best.rank for best in self._bests(False)], self._start_ranks
        if self._is_joint(course):
            ranks, starts = [min(ranks)], [min(starts)]
        steps = (self.search.steps - self._leg_began) // len(ranks)
        hot, cold = (self._temperature_at(max(along, course.onset)) for along in (0.1, 0.9))
        has_melted = not (course.onset or self.search.settings.refine)
        for rank, start in zip(ranks, starts, strict=False):
            outcome = rank[2], not rank[0], has_melted and rank < start
            self._coolings.append(CoolingRecord(course.method, steps, hot, cold, *outcome))
        self._plan.record(course.method, ranks, self._temperature_at(0.5))
        self._window.conclude()
        self._steering.conclude()
        self._is_recorded = True

    # Stages.

    def begin_stage(self, progress: float) -> None:
        if not self._course or self._course.ends <= progress < 1:
            self._course = self._begin_leg(progress)
        course = self._course
        if self._last_stage:
            self.kernel.adapt(*self._last_stage)
        if progress < course.descends:
            self.stage_end, self._along = course.cooling_stage(progress)
            self._cool(self._is_joint(course))
        else:
            if not self._is_descending:
                self._begin_descent(course)
            self.stage_end, depth = course.descent_stage(progress)
            self._along, self.temperature = 1.0, self._temperature_at(1.0) * DEPTH**depth
        self.kernel.stiffen(self._along, course.cooling_stages, self.search.settings.refine)
        self._stage_began = self.search.steps

    def _cool(self, is_joint: bool) -> None:
        before, self.temperature = self.temperature, self._temperature_at(self._along)
        if self._ladder:
            self._ladder.adapt()
            self.temperature = float(self._ladder.temperatures[0])
        elif is_joint and self.kernel.replicas > 1 and self.temperature < before:
            resample(self.kernel, before, self.temperature, self.search.rng)

    def advance(self, steps: int) -> int:
        if self._ladder:
            return self._ladder.advance(steps, partial(self.search.advance, self.kernel))
        return super().advance(steps)

    def end_stage(self) -> Summary:
        if not self._is_descending:
            self.kernel.learn_shares()
        summary, steps = self.summarise(), self.search.steps - self._stage_began
        if self._ladder:  # No one width of move suits every rung, so none is adapted.
            return self._ladder.coldest(summary, self.search.contenders(self.kernel))
        self._last_stage = (self.temperature, summary.acceptance) if steps else None
        if steps and not self._is_descending:
            guide = self._window if self._learns_window else self._steering
            guide.observe(self._along, summary, steps)
        if self._course and self.stage_end >= self._course.ends:
            self._record(self._course)
            self.has_converged = self._plan.has_converged
        return summary

    def restart(self, states: Sequence[Any] | None) -> None:
        self.search.renew(self.kernel, self._replicas, states or self.kernel.get_states(), math.inf)
        self._course, self._ladder, self._plan = None, None, self._new_plan()

    def coolings(self) -> list[CoolingRecord]:
        return list(self._coolings)

    def algorithms(self) -> list[str]:
        methods = [each.method for each in (*self._coolings, self._course) if each]
        used = ["annealing" if method == "pilot" else method for method in methods]
        return [*used, *["descent"] * bool(self._coolings)]

    # Saving.

    def export(self) -> dict[str, Any]:
        ladder = self._ladder and (self._ladder.interval, self._ladder.export())
        records = {"_course": self._course, "_coolings": self.coolings(), "_ladder": ladder}
        return super().export() | records

    def restore(self, data: dict[str, Any]) -> None:
        super().restore(data)
        self._course = data["_course"] and Course._make(data["_course"])
        self._coolings = list(map(CoolingRecord._make, data["_coolings"]))
        if data["_ladder"]:
            interval, ladder = data["_ladder"]
            self._ladder = Ladder(self.kernel, 1.0, 1.0, self.search.rng, interval=interval)
            self._ladder.restore(ladder)
