"""`compare`: checks its arguments, finds which runs are missing, and makes them."""

import dataclasses
import os
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from anneal import contract
from anneal.bench import design, manifest, report
from anneal.bench.comparison import KIND, Comparison
from anneal.bench.design import Budget
from anneal.bench.runs import run_once, seed_of
from anneal.bench.versions import stored_runs
from anneal.copies import private_copy
from anneal.errors import InputError, look_up, real_number, whole_number
from anneal.identity.origins import is_ours
from anneal.jobs import Finished, Key, Pool, ResultFolder, run_batch
from anneal.kernels import choose_kernel
from anneal.native import resolve_seed
from anneal.problem import Problem
from anneal.schedules import Schedule
from anneal.search.settings import Settings
from anneal.storage import Instance

#: Each run's course stays in memory, at about 7 kB.
MOST_RUNS = 200_000
_REFRESH_SECONDS = 1.0


def compare(
    problems: Any,
    schedules: Any,
    *,
    runs: int = 20,
    steps: int | Sequence[int] | None = None,
    sweeps: int | Sequence[int] | None = None,
    time_limit: float | Sequence[float] | None = None,
    best_known: float | Mapping[str, float] | None = None,
    tolerance: float | None = None,
    kernel: str | None = None,
    replicas: int | None = None,
    seed: int | None = None,
    output: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    executor: Any = None,
    callback: Callable[[int, int], object] | None = None,
    progress: bool = False,
) -> Comparison:
    """Run every schedule on every problem, from the same seeds, starts and end points.

    Args:
        problems: A problem, a file or an `Instance`; or several, in a list or a dict by name.
        schedules: Schedules or their names, in a list or a dict by name.
        runs: How many for each problem, schedule and budget.
        steps: The budget of a run, or several budgets. Or give one of the next two.
        sweeps: The same, in steps for each part of the state.
        time_limit: The same, in seconds. Compilation is left out.
        best_known: The best objective known, by problem name. It gives gaps and success rates.
        tolerance: The relative gap within which a run succeeds. Default: 0.
        kernel: The textbook one by default, so that it is the schedule that is measured. If every
            problem has a space or rules, it is the guided one, which `solve` runs.
        replicas: One for the textbook kernel, and a tuned kernel's own choice for it.
        seed: With steps or sweeps, it fixes every run. Left out, it is the folder's or a new one.
        output: A folder that saves each run, gets the report, and is resumed or extended.
        workers: Processes on this machine, by default one a core. With 1, this process works.
        executor: Instead, any `concurrent.futures` executor, a Dask client or its address.
        callback: Given the runs done and the runs in all, first and after each run.
        progress: Show a bar, in a notebook or on standard error.
    """
    instances, named = design.named_problems(problems), design.named_schedules(schedules)
    budgets = design.budgets_from(steps, sweeps, time_limit)
    runs = whole_number("runs", runs, 1)
    total = runs * len(instances) * len(named) * len(budgets)
    if total > MOST_RUNS:
        raise InputError(f"this makes {total:,} runs, and a comparison holds at most {MOST_RUNS:,}")
    known = _best_known(best_known, instances)
    tolerance = None if tolerance is None else real_number("tolerance", tolerance, 0)
    replicas = None if replicas is None else whole_number("replicas", replicas, 1)
    seed = None if seed is None else resolve_seed(seed)
    if kernel is None:
        has_rules = (
            contract.Description(each.problem).is_incremental for each in instances.values()
        )
        kernel = "guided" if all(has_rules) else "metropolis"
    for instance in instances.values():
        choose_kernel(instance.problem, kernel, "solve")
        if not instance.problem.is_series:
            contract.move_kinds(instance.problem)

    with Pool(executor, workers) as pool, ResultFolder(output, KIND, report.OUTPUTS) as folder:
        base = Settings(
            resolve_seed(folder.settings.get("seed") if seed is None else seed),
            kernel=kernel,
            replicas=replicas,
        )
        settings = manifest.settings_of(base, budgets, instances)
        if folder.path:
            settings |= manifest.identities_of(instances, named)
        folder.require(settings)  # Before the end points are found, which may take a while.
        copies = {name: _working_copy(instance.problem) for name, instance in instances.items()}
        manifest.take_notes(folder, base, budgets, instances, copies, named)
        for name, value in known.items():
            folder.notes["problems"][name]["best_known"] = value
        if tolerance is not None:
            folder.notes["tolerance"] = tolerance
        folder.record(settings)

        jobs = _missing_jobs(folder, base, budgets, copies, named, runs)

        def fields_of(done: Finished) -> dict[str, Any]:
            fields = done.value or {"error": done.error, "traceback": done.traceback}
            return fields | {"seed": jobs[done.key][1].seed}

        return run_batch(
            run_once,
            jobs,
            pool,
            folder,
            value_of=fields_of,
            collect=Comparison.of,
            report=lambda found: report.write(found, folder.path) if folder.path else None,
            total=total,
            callback=_refreshing(folder, callback),
            progress=progress,
        )


def load(folder: str | os.PathLike[str]) -> Comparison:
    """Open the runs that `compare` has saved in a folder so far."""
    return Comparison.of(ResultFolder(folder, KIND).read())


def _best_known(given: Any, instances: Mapping[str, Instance]) -> dict[str, float]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        if len(instances) > 1:
            raise InputError(f"give best_known by problem, as a dict with {', '.join(instances)}")
        given = dict.fromkeys(instances, given)
    known = {design.printable_name(name): value for name, value in given.items()}
    for name in known:
        look_up("problem in best_known", name, instances)
    return {name: real_number(f"best_known for {name}", value) for name, value in known.items()}


def _working_copy(problem: Problem) -> Problem:
    """A user's problem may fill caches as it runs, and would then pass for an edited one."""
    return problem if is_ours(type(problem)) else private_copy(problem)


def _missing_jobs(
    folder: ResultFolder,
    base: Settings,
    budgets: list[Budget],
    problems: Mapping[str, Problem],
    schedules: Mapping[str, Schedule],
    runs: int,
) -> dict[Key, tuple[Any, ...]]:
    """Schedules take turns, so that a machine's changing load falls on all alike."""
    jobs: dict[Key, tuple[Any, ...]] = {}
    stored = stored_runs(folder)
    for name, problem in problems.items():
        notes = folder.notes["problems"][name]
        ends = notes["end_points"] and tuple(notes["end_points"])
        limits = {budget: _limit(budget, problem, base.kernel) for budget in budgets}
        for run in range(runs):
            paired = dataclasses.replace(base, seed=seed_of(base.seed, run), temperatures=ends)
            for budget, limit in limits.items():
                for label, schedule in schedules.items():
                    if (key := (name, label, budget.amount, run, notes["solver"])) not in stored:
                        settings = dataclasses.replace(paired, schedule=schedule, **limit)
                        jobs[key] = (problem, settings, notes["maximize"], notes["solver"])
    return jobs


def _limit(budget: Budget, problem: Problem, kernel: str | None) -> dict[str, Any]:
    if budget.unit == "seconds":
        return {"time_limit": budget.amount}
    if budget.unit == "steps":
        return {"steps": budget.amount}
    return {"steps": budget.amount * choose_kernel(problem, kernel, "solve")[1].sweep_size(problem)}


def _refreshing(
    folder: ResultFolder, callback: Callable[[int, int], object] | None
) -> Callable[[int, int], None]:
    """Return a callback that also keeps runs.csv fresh, for whoever watches a long experiment."""
    refresh_at = time.perf_counter() + _REFRESH_SECONDS

    def refresh_and_call(done: int, total: int) -> None:
        nonlocal refresh_at
        if folder.path and time.perf_counter() > refresh_at:
            report.write_runs(Comparison.of(folder), folder.path)
            # The pause grows with the cost of writing.
            refresh_at = time.perf_counter() + _REFRESH_SECONDS + len(folder) / 200
        if callback:
            callback(done, total)

    return refresh_and_call
