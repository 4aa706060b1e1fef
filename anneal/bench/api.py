"""`compare`: checks its arguments, and fills a folder with the runs that it lacks."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from anneal.bench.findings.comparison import FORMAT, KIND, Comparison
from anneal.bench.racing.contestants import Entrant, SolveOptions, named_contestants
from anneal.bench.racing.design import Conditions, budgets_from
from anneal.bench.racing.manifest import extend_budgets, replicas_of_methods
from anneal.bench.racing.race import Race, require_callback, require_room
from anneal.bench.reports import comparison as report
from anneal.errors import InputError, real_number, whole_number
from anneal.identity import Identity
from anneal.jobs import Pool, ResultFolder
from anneal.native import resolve_seed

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
    sizes: Mapping[str, float] | None = None,
    kernel: str | None = None,
    replicas: int | None = None,
    seed: int | None = None,
    output: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    executor: Any = None,
    callback: Callable[[int, int], object] | None = None,
    progress: bool = False,
) -> Comparison:
    """Run every contestant on every problem, from the same seeds, and say which is better.

    Args:
        problems: A problem, a file or an `Instance`; or several, in a list or a dict by name.
        schedules: The contestants, in a list or a dict by name. Each is a schedule or its name, a
            dict of options of `solve`, or a `Solver`.
        runs: How many for each problem, contestant and budget.
        steps: The budget of a run, or several budgets. Or give one of the next two.
        sweeps: The same, in steps for each part of the state.
        time_limit: The same, in seconds. Compilation is left out.
        best_known: The best objective known, by problem name. Default: the best that a run found.
        tolerance: The relative gap within which a run succeeds. Default: 0.
        sizes: Each problem's size, by name. If all are of one class, the default is the number of
            parts of a state.
        kernel: Schedules and methods run on the textbook one by default, so that it is they that
            are measured. If every problem has a space or rules, it is the guided one.
        replicas: For every contestant that does not set its own.
        seed: With steps or sweeps, it fixes every run. Left out, it is the folder's or a new one.
        output: A folder that saves each run, gets the report, and is resumed or extended.
        workers: Processes on this machine, by default one a core. With 1, this process works.
        executor: Instead, any `concurrent.futures` executor, a Dask client or its address.
        callback: Given the runs done and the runs in all, first and after each run.
        progress: Show a bar, in a notebook or on standard error.
    """
    contestants = named_contestants(schedules)
    conditions = Conditions.checked(
        problems, budgets_from(steps, sweeps, time_limit), kernel, replicas
    )
    runs = whole_number("runs", runs, 1)
    require_room(runs * len(conditions.instances) * len(contestants) * len(conditions.budgets))
    known, given_sizes = (
        conditions.by_problem("best_known", best_known),
        conditions.by_problem("sizes", sizes),
    )
    if any(size <= 0 for size in given_sizes.values()):
        raise InputError("each of sizes must be above zero")
    tolerance = None if tolerance is None else real_number("tolerance", tolerance, 0)
    seed = None if seed is None else resolve_seed(seed)
    require_callback(callback)
    pool = Pool(executor, workers)
    identities = {} if output is None else {n: each.identity() for n, each in contestants.items()}
    entrants = {label: Entrant.of(label, each, conditions) for label, each in contestants.items()}
    with pool:
        return hold_comparison(
            conditions,
            entrants,
            identities,
            runs,
            pool,
            seed,
            output,
            facts={"best_known": known, "given_size": given_sizes},
            tolerance=tolerance,
            callback=callback,
            progress=progress,
        )


def hold_comparison(
    conditions: Conditions,
    entrants: Mapping[str, Entrant],
    identities: Mapping[str, Identity],
    runs: int,
    pool: Pool,
    seed: int | None,
    output: str | os.PathLike[str] | None,
    *,
    facts: Mapping[str, Mapping[str, float]] | None = None,
    tolerance: float | None = None,
    callback: Callable[[int, int], object] | None = None,
    progress: bool = False,
) -> Comparison:
    """`compare`, on checked arguments. `facts` has fields of `Subject`, each by problem."""
    with ResultFolder(output, KIND, report.OUTPUTS, FORMAT) as folder:
        settings: dict[str, Any] = extend_budgets(folder, conditions.budgets)
        settings |= {f"schedule {name}": identity for name, identity in identities.items()}
        if any(
            isinstance(e.contestant, SolveOptions) and not e.is_schedule for e in entrants.values()
        ):
            settings |= replicas_of_methods(conditions)
        race = Race(conditions, folder, pool, seed, settings)
        race.admit(entrants)
        for fact, by_problem in (facts or {}).items():
            for name, value in by_problem.items():
                folder.notes["problems"][name][fact] = value
        if tolerance is not None:
            folder.notes["tolerance"] = tolerance
        race.save()
        return race.run(
            race.missing(entrants, runs),
            Comparison.of,
            report=lambda found: report.write(found, folder.path) if folder.path else None,
            total=runs * len(conditions.instances) * len(entrants) * len(conditions.budgets),
            callback=_refreshing(folder, callback),
            progress=progress,
        )


def load(folder: str | os.PathLike[str]) -> Comparison:
    """Open the runs that `compare` has saved in a folder so far."""
    return Comparison.of(ResultFolder(folder, KIND, version=FORMAT).read())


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
