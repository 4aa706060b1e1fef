"""Job shops from JSPLIB files, and Taillard's flow shops."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from benchmarks.families import cp_sat
from benchmarks.families.case import Case, require, require_each_once
from examples.flow_shop import FlowShop
from examples.job_shop import JobShop


@dataclass(eq=False)
class JobShopCase(Case):
    """A job is a list of (machine, duration). A plan names it once for each of these."""

    jobs: list[list[list[int]]]

    @classmethod
    def read(cls, path: Path) -> Self:
        lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
        jobs, machines, *numbers = map(int, " ".join(lines).split())
        return cls(np.reshape(numbers, (jobs, machines, 2)).tolist())

    def build(self) -> JobShop:
        machine, duration = np.moveaxis(self.jobs, 2, 0).copy()
        return JobShop(len(self.jobs), machine, duration)

    def score(self, solution: list[int]) -> float:
        mentions = [job for job, operations in enumerate(self.jobs) for _ in operations]
        require(sorted(solution) == mentions, "each operation is done once")
        waiting, job_end, machine_end = [iter(job) for job in self.jobs], {}, {}
        for job in solution:
            machine, duration = next(waiting[job])
            start = max(job_end.get(job, 0), machine_end.get(machine, 0))
            job_end[job] = machine_end[machine] = start + duration
        return max(job_end.values())

    def or_tools(self, seconds: float) -> list[int] | None:
        model, horizon = cp_sat.new_model(), sum(time for job in self.jobs for _, time in job)
        makespan, starts, intervals = model.new_int_var(0, horizon, ""), [], {}
        for job, operations in enumerate(self.jobs):
            ready = 0
            for machine, duration in operations:
                start = model.new_int_var(0, horizon, "")
                interval = model.new_fixed_size_interval_var(start, duration, "")
                intervals.setdefault(machine, []).append(interval)
                starts.append((start, job))
                model.add(start >= ready)
                ready = start + duration
            model.add(makespan >= ready)
        for queue in intervals.values():
            model.add_no_overlap(queue)
        model.minimize(makespan)
        solver = cp_sat.solved(model, seconds)
        return solver and [job for _, job in sorted(starts, key=lambda s: solver.value(s[0]))]


@dataclass(eq=False)
class FlowShopCase(Case):
    """`times` has a row for each machine."""

    times: np.ndarray

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(np.loadtxt(path, int, skiprows=3))

    def build(self) -> FlowShop:
        return FlowShop(self.times.shape[1], self.times.T.copy())

    def score(self, solution: list[int]) -> float:
        require_each_once([solution], self.times.shape[1])
        ends = [0] * len(solution)
        for times in self.times.tolist():
            for place, job in enumerate(solution):
                ends[place] = max(ends[place], ends[place - 1] if place else 0) + times[job]
        return ends[-1]

    def or_tools(self, seconds: float) -> list[int] | None:
        """One variable for each pair of jobs says which goes first, on every machine."""
        model, horizon, jobs = cp_sat.new_model(), int(self.times.sum()), range(len(self.times[0]))
        makespan, starts, ready = model.new_int_var(0, horizon, ""), [], [0] * len(jobs)
        first = {pair: model.new_bool_var("") for pair in itertools.combinations(jobs, 2)}
        for times in self.times.tolist():
            starts = [model.new_int_var(0, horizon, "") for _ in jobs]
            for job in jobs:
                model.add(starts[job] >= ready[job])
                ready[job] = starts[job] + times[job]
            model.add_no_overlap(
                model.new_fixed_size_interval_var(starts[job], times[job], "") for job in jobs
            )
            for (a, b), a_is_first in first.items():
                model.add(starts[b] >= ready[a]).only_enforce_if(a_is_first)
                model.add(starts[a] >= ready[b]).only_enforce_if(~a_is_first)
        model.add_max_equality(makespan, ready)
        model.minimize(makespan)
        solver = cp_sat.solved(model, seconds)
        return solver and sorted(jobs, key=lambda job: solver.value(starts[job]))
