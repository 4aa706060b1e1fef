"""One run of a comparison: the job that makes it, and its record."""

import contextlib
import dataclasses
import math
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from anneal.bench.racing.contestants import Entry, Solver, solve_quietly
from anneal.bench.racing.design import Budget
from anneal.copies import private_copy
from anneal.drivers.explain import explain
from anneal.errors import InputError
from anneal.kernels import Floats
from anneal.native import streams, working_time
from anneal.printing import fits_stdout
from anneal.problem import Problem
from anneal.search.registry import Recipe
from anneal.search.settings import Settings

#: Each use of the seed has its own streams. Saved experiments depend on these numbers.
RUN_SEEDS, PROPOSAL_SEEDS, JUDGING_SEEDS = 100, 101, 102
#: Many libraries take no seed beyond a signed 32-bit integer.
_OUTSIDE_SEEDS = 2**31
#: A run has overrun if it is late by this share of its time, and by these seconds besides.
_LATE_SHARE, _LATE_SECONDS = 0.1, 0.02
_WARM_UP_STEPS = 20
_warmed: weakref.WeakValueDictionary[tuple[int, str], Problem] = weakref.WeakValueDictionary()


@fits_stdout
@dataclasses.dataclass(frozen=True, eq=False)
class Record:
    """A row of runs.csv, and the course of its run."""

    problem: str
    #: The contestant's name.
    schedule: str
    budget: Budget
    #: From 0. Runs with the same number have the same seed, and so the same start.
    run: int
    seed: int
    #: The best value found, in the problem's own terms. NaN if the run failed.
    objective: float = math.nan
    feasible: bool = False
    #: For an outside solver, those that it was allowed, or 0 under a time limit.
    steps: int = 0
    seconds: float = 0.0
    stop_reason: str = "error"
    #: They share the budget.
    replicas: int = 1
    #: What the problem's class has that the run could not use, such as its machine code.
    dropped: Sequence[str] = ()
    error: str | None = None
    traceback: str = dataclasses.field(default="", repr=False)
    #: A column for each stage: the share of the budget used by its end, the best objective so
    #: far, the temperature and the acceptance.
    course: Floats = dataclasses.field(default_factory=lambda: np.empty((4, 0)), repr=False)
    #: The versions of the kernel and the strategy that made it.
    solver: str = ""
    #: None for an outside solver.
    kernel: str | None = "metropolis"

    @property
    def overran(self) -> bool:
        allowed = (1 + _LATE_SHARE) * self.budget.amount + _LATE_SECONDS
        return self.budget.unit == "seconds" and self.seconds > allowed

    @property
    def has_steps(self) -> bool:
        return self.error is None and (self.kernel is not None or self.steps > 0)


def seed_of(seed: int, number: int, use: int = RUN_SEEDS) -> int:
    """Return a seed of under 15 digits so that a spreadsheet keeps them all."""
    return int(streams(seed, 1, use, number)[0, 0] >> np.uint64(18))


def seed_for(entry: Entry, seed: int) -> int:
    return seed % _OUTSIDE_SEEDS if isinstance(entry.way, Solver) else seed


def run_once(
    problem: Problem,
    entry: Entry,
    budget: Budget,
    seed: int,
    end_points: tuple[float, float] | None,
    sign: int,
) -> dict[str, Any]:
    """Make a run, and return the fields of a `Record` that depend on it."""
    is_timed = budget.unit == "seconds"
    steps = (
        None if is_timed else int(budget.amount) * (entry.sweep if budget.unit == "sweeps" else 1)
    )
    if isinstance(entry.way, Solver):
        return _run_outside(problem, entry.way, budget, seed, sign) | {"steps": steps or 0}
    settings = dataclasses.replace(
        entry.way,
        seed=seed,
        steps=steps,
        time_limit=budget.amount if is_timed else None,
        temperatures=end_points if entry.shares_end_points else entry.way.temperatures,
    )
    _warm_up(problem, settings, entry.version)
    result = solve_quietly(problem, settings)
    trace = result.trace
    used = trace.seconds / budget.amount if steps is None else trace.steps / steps
    used = used / used.max(initial=1)  # A timed run may end a little late.
    return {
        "objective": 0 + sign * float(result.best_energy),
        "feasible": bool(result.feasible),
        "steps": int(result.steps),
        "seconds": result.seconds,
        "stop_reason": result.stop_reason,
        "replicas": result.replicas,
        "dropped": result.dropped,
        "course": np.array([used, sign * trace.best, trace.temperature, trace.acceptance], float),
        "kernel": result.kernel,
    }


def _warm_up(problem: Problem, settings: Settings, version: str) -> None:
    """What a process does only once, such as imports, must not be charged to one contestant."""
    if _warmed.get((id(problem), version)) is problem:
        return
    if (installed := Recipe.of(problem, settings).version) != version:
        raise ImportError(f"this worker's solver is {installed}, not {version}; upgrade it")
    _warmed[id(problem), version] = problem
    brief = dataclasses.replace(settings, schedule=None, steps=_WARM_UP_STEPS, time_limit=None)
    with contextlib.suppress(Exception):
        solve_quietly(problem, brief)


def _run_outside(
    problem: Problem, solver: Solver, budget: Budget, seed: int, sign: int
) -> dict[str, Any]:
    """Take nothing on trust but the state. The solver can't alter the problem that scores it."""
    theirs, began = private_copy(problem), working_time()
    state = solver.function(theirs, budget, seed)
    seconds = working_time() - began
    if state is None:
        raise InputError("the solver returned None; it must return a state of the problem")
    scored = explain(problem, state)
    objective = 0 + sign * float(scored.energy)
    return {
        "objective": objective,
        "feasible": bool(scored.feasible),
        "seconds": seconds,
        "stop_reason": "returned",
        "course": np.array([[1], [objective], [math.nan], [math.nan]], float),
        "kernel": None,
    }
