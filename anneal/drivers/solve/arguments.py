"""Checks the options of `solve` that say how to search."""

import math
from collections.abc import Sequence
from typing import Any

from anneal import contract, schedules
from anneal.errors import InputError, real_number, whole_number
from anneal.kernels import checked_starts
from anneal.native import resolve_seed
from anneal.problem import Problem
from anneal.search import Strategy
from anneal.search.settings import MOST_REPLICAS, Settings


def checked_settings(
    problem: Problem,
    schedule: schedules.Schedule | str | None = None,
    *,
    steps: int | None = None,
    time_limit: float | None = None,
    target: float | None = None,
    initial_state: Any = None,
    initial_states: Sequence[Any] | None = None,
    refine: bool = False,
    temperatures: tuple[float, float] | None = None,
    method: str | Strategy | type[Strategy] | None = None,
    kernel: str | None = None,
    replicas: int | None = None,
    stages: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
) -> Settings:
    starts = checked_starts(contract.require_problem(problem), initial_state, initial_states)
    return Settings(
        seed=resolve_seed(seed),
        schedule=None if schedule is None else schedules.resolve(schedule),
        steps=_count("steps", steps, 0),
        time_limit=None if time_limit is None else real_number("time_limit", time_limit, 0),
        target=-math.inf if target is None else real_number("target", target, finite=False),
        starts=tuple(starts) if starts else None,
        refine=refine,
        temperatures=None if temperatures is None else _temperatures(temperatures),
        method=method,
        kernel=kernel,
        replicas=_replicas(replicas, initial_states),
        stages=_count("stages", stages, 1),
        workers=_count("workers", workers, 1) or 1,
    )


def _count(name: str, value: int | None, minimum: int) -> int | None:
    return None if value is None else whole_number(name, value, minimum)


def _replicas(replicas: int | None, initial_states: Sequence[Any] | None) -> int | None:
    replicas = _count("replicas", replicas, 1)
    if initial_states is not None and replicas not in (None, len(initial_states)):
        raise InputError(f"there are {len(initial_states)} initial_states for {replicas} replicas")
    if replicas and replicas > MOST_REPLICAS:
        raise InputError(f"replicas must be at most {MOST_REPLICAS:,}, not {replicas:,}")
    return replicas if initial_states is None else len(initial_states)


def _temperatures(pair: Any) -> tuple[float, float]:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError(f"temperatures must be a pair (hot, cold), not {pair!r}")
    hot, cold = (real_number("each of temperatures", value, 0) for value in pair)
    if not hot >= cold > 0:
        raise InputError(f"temperatures must be (hot, cold), both above zero, not {pair!r}")
    return hot, cold
