"""Runs the legs of a plan, stage by stage."""

import math
from functools import partial
from typing import Any

from anneal.kernels import Summary
from anneal.kernels.textbook import TextbookKernel
from anneal.native import working_time
from anneal.problem import Problem
from anneal.search.auto.plan import OpenPlan, Plan
from anneal.search.auto.window import Window
from anneal.search.best import Best
from anneal.search.ladder import Ladder, rungs_for
from anneal.search.resampling import resample
from anneal.search.search import Search
from anneal.search.steering import Steering
from anneal.search.strategy import Strategy
from anneal.search.trace import CoolingRecord
from anneal.states import copy_state, holds_fractions

#: A run with no budget may take so many times the usual one, up to so many steps.
_MOST_BUDGETS, _MOST_STEPS = 32, 200_000_000
#: The stages of a pilot, and of a cooling that has the whole budget.
PILOT_STAGES, STAGES = 20, 160
#: A pilot has at least so many sweeps, and so many steps.
PILOT_SWEEPS, PILOT_STEPS = 20, 1000
#: The least length of a stage in seconds, in one process and in several.
_STAGE_SECONDS, _STAGE_SECONDS_APART = 0.0005, 0.025
#: The share of a leg that its descent takes, on discrete states and among real numbers.
DESCENT, CONTINUOUS_DESCENT = 0.02, 0.15
#: A descent cools by this factor, since a problem's `tune` may not be ready for T = 0.
DEPTH = 1e-12
#: A box's trial cooling may put its hot end below where the state melts.
BOX_HEADROOM = 8
POPULATION = 8
#: How far along a cooling a reheating begins, and where the ends of a ladder lie.
REHEAT, LADDER = 0.4, (0.1, 0.8)
SWAP_ROUNDS = 500
_HELPERS = ("_plan", "_heat")


class Auto(Strategy):
    """Pilots find the temperatures and the shares of the moves, and a `Plan` spends the rest.

    Each leg of the plan begins with new replicas, and ends with a descent from their best states.
    """

    name = "auto"
    is_paced = True
    kernel: TextbookKernel

    def default_steps(self, problem: Problem, sweep: int) -> int:
        usual = super().default_steps(problem, sweep)
        return max(usual, min(_MOST_BUDGETS * usual, _MOST_STEPS))

    def start(self, search: Search) -> None:
        super().start(search)
        kernel, settings, began = self.kernel, search.settings, working_time()
        hot, cold = search.end_points(kernel)
        #: The whole budget in steps. Under a time limit it is an estimate, which each leg renews.
        self._steps: float = settings.steps or math.inf
        if settings.steps is None and settings.time_limit and search.calibration_steps:
            rate = search.calibration_steps / max(working_time() - began, 1e-9)
            self._steps = rate * settings.time_limit * kernel.replicas
        #: The replicas of a plain cooling. Those that a user asked for are kept apart.
        self._replicas = settings.replicas or self.default_replicas(search)
        self._is_continuous = kernel.fits_widths or holds_fractions(kernel.state(0))
        self._heat = self._new_heat(hot, cold)
        self._plan = self._new_plan()
        self._coolings: list[CoolingRecord] = []
        self._ladder: Ladder | None = None
        self._methods_used: list[str] = []
        #: The leg in hand: its method, and where it begins, starts to descend and ends.
        self._method, self._marks = "", (0.0, 0.0, 0.0)
        #: How far along its cooling the leg began, and the stage in hand is.
        self._onset = self._along = 0.0
        self._stages = self._leg_began = self._stage_began = 0
        self._is_descending = self._is_recorded = False
        self._last_stage: tuple[float, float] | None = None
        if search.trace:  # Without a checkpoint's private part, only one more cooling is planned.
            self._plan = Plan(1.0, self._is_continuous, 1)
            depth = math.log(hot / max(search.trace[-1].temperature, cold))
            self._onset = min(max(depth / (math.log(hot / cold) or 1), 0), 1)

    def _new_heat(self, hot: float, cold: float) -> Window | Steering:
        """Where penalties adapt, energies say little of the temperature, but rates still do."""
        kernel, settings = self.kernel, self.search.settings
        if kernel.guided and (kernel.has_weights or not kernel.fits_widths):
            rates = None if settings.temperatures else kernel.steering_rates(settings.refine)
            return Steering(hot, cold, rates)
        if kernel.guided and not (settings.temperatures or settings.refine):
            hot *= BOX_HEADROOM
        return Window(hot, cold, self.search.sweep, self._is_continuous)

    def _new_plan(self) -> Plan:
        search, settings = self.search, self.search.settings
        steps = max(PILOT_SWEEPS * search.sweep, PILOT_STEPS) * self._replicas
        shortest = max(steps / self._steps, PILOT_STAGES / 2 * self._shortest_stage())
        if settings.is_open_ended:
            usual = Strategy.default_steps(self, search.problem, search.sweep)
            return OpenPlan(shortest, self._is_continuous, usual / self._steps)
        return Plan(shortest, self._is_continuous, settings.replicas)

    def _shortest_stage(self) -> float:
        """Return the least share of the budget that is worth the work between two stages."""
        settings = self.search.settings
        if settings.steps is not None or not settings.time_limit:
            return 0.0
        is_apart = settings.workers > 1 and not self.kernel.compiled
        return (_STAGE_SECONDS_APART if is_apart else _STAGE_SECONDS) / settings.time_limit

    # Legs.

    def _begin_leg(self, progress: float) -> None:
        search, kernel = self.search, self.kernel
        if search.settings.steps is None and self._method:
            self._steps = (search.steps - search.calibration_steps) / progress
        is_first = not self._method
        self._method, share = self._plan.next_leg(progress, self._steps / search.sweep)
        if share * search.stages < PILOT_STAGES / 2:  # It has been given a few equal stages.
            self._method, share = "annealing", 1 - progress
        ends = 1.0 if progress + share > 1 - 1e-9 else progress + share
        descent = CONTINUOUS_DESCENT if self._is_continuous else DESCENT
        self._marks = progress, ends - descent * share, ends
        replicas = self._replicas_for(self._method)
        if not is_first:
            self._onset = REHEAT * (self._method == "reheating")
            starts = [search.best_state] * replicas if self._onset else None
            search.renew(kernel, replicas, starts, self._heat.temperature(self._onset))
        steps = share * self._steps / replicas
        self._ladder = None  # A run that is late may have missed the last leg's descent.
        if self._method == "tempering":
            interval = max(int(steps / SWAP_ROUNDS), search.sweep)
            self._ladder = Ladder(kernel, *self._ladder_ends(), search.rng, interval=interval)
        wanted = PILOT_STAGES if self._method == "pilot" else STAGES * math.sqrt(share)
        if search.settings.is_open_ended:
            wanted = min(math.sqrt(steps / max(search.sweep, 20)) * 3, STAGES)
        room = min(steps / max(search.sweep, 20), share / (self._shortest_stage() or 1e-300))
        self._stages = int(
            max(min(max(wanted, PILOT_STAGES), room), min(PILOT_STAGES / 2, steps), 1)
        )
        self._leg_began, self.temperature, self._last_stage = search.steps, math.nan, None
        self._is_descending = self._is_recorded = False
        self._methods_used.append(self._method)

    def _replicas_for(self, method: str) -> int:
        """Each worker gets as many as any other."""
        wanted = {"population": POPULATION}.get(method, 1)
        if method == "tempering":
            wanted = min(rungs_for(self.search.sweep, *self._ladder_ends()), POPULATION)
        return math.ceil(wanted / self._replicas) * self._replicas

    def _ladder_ends(self) -> tuple[float, float]:
        hot, cold = map(self._heat.temperature, LADDER)
        return cold, hot

    @property
    def _works_together(self) -> bool:
        return self.search.settings.replicas is None and self._method not in ("pilot", "restarts")

    def _begin_descent(self) -> None:
        """The last descent of a run sets out from the best state of all."""
        search, kernel = self.search, self.kernel
        self._is_descending, self._ladder = True, None
        bests = [Best.of(kernel, slice(r, r + 1)) for r in range(kernel.replicas)]
        if self._works_together:
            bests = [min(bests, key=lambda best: best.rank)] * self._replicas
        if self._marks[2] == 1 and (search.settings.replicas or 1) == 1:
            best = search.best.current()
            if best.rank < min(each.rank for each in bests):
                self._record()
                bests = [best] * self._replicas
        states = [copy_state(best.state) for best in bests]
        if len(states) != kernel.replicas:
            search.renew(kernel, len(states), states, 0.0)
        elif any(best.feasible for best in bests):  # If not, the penalties are still at work.
            kernel.set_states(states)

    def _record(self) -> None:
        if self._is_recorded:
            return
        kernel, steps = self.kernel, self.search.steps - self._leg_began
        groups = [slice(r, r + 1) for r in range(kernel.replicas)]
        groups = [slice(0, None)] if self._works_together else groups
        bests = [Best.of(kernel, group, with_state=False) for group in groups]
        hot, cold = (self._heat.temperature(max(along, self._onset)) for along in (0.1, 0.9))
        is_separate = not (self._onset or self.search.settings.starts)
        self._coolings += [
            CoolingRecord(self._method, steps // len(bests), hot, cold, *best[1:3], is_separate)
            for best in bests
        ]
        self._plan.record(self._method, [best.rank for best in bests])
        self._heat.conclude()
        self._is_recorded = True

    # Stages.

    def begin_stage(self, progress: float) -> None:
        if not self._method or self._marks[2] <= progress < 1:
            if self._method:
                self._record()
            self._begin_leg(progress)
        if self._last_stage:
            self.kernel.adapt(*self._last_stage)
        begins, descends, ends = self._marks
        if progress < descends:
            self.stage_end = _next_mark(progress, begins, descends, self._stages)
            middle = ((progress + self.stage_end) / 2 - begins) / (descends - begins)
            self._cool(self._onset + (1 - self._onset) * middle)
        else:
            if not self._is_descending:
                self._begin_descent()
            stages = 1 + self._stages // 3 if self._is_continuous else 1
            self.stage_end = _next_mark(progress, descends, ends, stages)
            depth = (self.stage_end - descends) / (ends - descends) if ends > descends else 1
            self._along, self.temperature = 1.0, self._heat.temperature(1.0) * DEPTH**depth
        self.kernel.stiffen(self._along, self._stages, self.search.settings.refine)
        self._stage_began = self.search.steps

    def _cool(self, along: float) -> None:
        before, self._along = self.temperature, along
        self.temperature = self._heat.temperature(along)
        if self._ladder:
            self._ladder.adapt()
            self.temperature = float(self._ladder.temperatures[0])
        elif self._works_together and self.kernel.replicas > 1 and self.temperature < before:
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
            self._heat.observe(self._along, self.temperature, summary, steps)
        if self.stage_end >= self._marks[2]:
            self._record()
            self.has_converged = self._plan.has_converged
        return summary

    def restart(self, states: Any) -> None:
        self.search.renew(self.kernel, self._replicas, states or self.kernel.get_states(), math.inf)
        self._method, self._onset, self._ladder, self._plan = "", 0.0, None, self._new_plan()

    def coolings(self) -> list[CoolingRecord]:
        return list(self._coolings)

    def algorithms(self) -> list[str]:
        names = {"pilot": "annealing"}
        used = [names.get(method, method) for method in self._methods_used]
        return [*used, *["descent"] * bool(self._coolings)]

    # Saving.

    def export(self) -> dict[str, Any]:
        helpers = {name: copy_state(vars(getattr(self, name))) for name in _HELPERS}
        ladder = self._ladder and (self._ladder.interval, self._ladder.export())
        return super().export() | helpers | {"_ladder": ladder, "_coolings": self.coolings()}

    def restore(self, data: dict[str, Any]) -> None:
        self._plan = self._new_plan()
        super().restore(data)
        for name in _HELPERS:
            vars(getattr(self, name)).update(copy_state(data[name]))
        self._coolings = list(map(CoolingRecord._make, data["_coolings"]))
        if data["_ladder"]:
            interval, ladder = data["_ladder"]
            self._ladder = Ladder(self.kernel, 1.0, 1.0, self.search.rng, interval=interval)
            self._ladder.restore(ladder)


def _next_mark(progress: float, begins: float, ends: float, stages: int) -> float:
    """Return where the next of so many equal stages between two marks ends."""
    length = (ends - begins) / stages
    return ends if progress + 1.5 * length > ends else progress + length
