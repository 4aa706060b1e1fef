"""Memory on large instances."""

import tracemalloc
from collections.abc import Callable

import anneal
from benchmarks.common import Table, per_cent, with_peak_memory
from benchmarks.families.catalogue import load
from benchmarks.families.larger import more_jobs, more_nurses, more_stops

LARGEST = {"R1_10_1": more_stops, "Instance20": more_nurses, "tai500_20": more_jobs}


def _warm_up(problem: anneal.Problem) -> None:
    anneal.solve(problem, time_limit=0.5, seed=0)


def _gap(name: str, seconds: float) -> float:
    case = load(name)
    return case.gap(anneal.solve(case.problem, time_limit=seconds, seed=0))


def largest_instances(seeds: int, seconds: float = 60) -> Table:
    rows = []
    for name in LARGEST:
        _warm_up(load(name).problem)
        gap, peak = with_peak_memory(_gap, name, seconds)
        rows.append([name, seconds, per_cent([gap]), f"{peak:,.0f}"])
    return Table(
        "The largest instances",
        "1,000 stops with time windows, 50 nurses for 182 days, and 500 jobs on 20 machines. One "
        "run each, in a process of its own, whose peak resident memory is given. The machine code "
        'is in the cache. "none" means no feasible plan.',
        ["Instance", "Seconds", "% above", "Memory, MB"],
        rows,
    )


def _allocated(make: Callable[[int], anneal.Problem], copies: int, seconds: float) -> float:
    _warm_up(make(1))
    tracemalloc.start()
    anneal.solve(make(copies), time_limit=seconds, seed=0)
    return tracemalloc.get_traced_memory()[1] / 1e6


def ten_times_the_size(seeds: int, seconds: float = 5) -> Table:
    rows = []
    for name, make in LARGEST.items():
        _warm_up(make(1))
        peaks = [with_peak_memory(_allocated, make, copies, seconds) for copies in (1, 10)]
        for measure, small, large in zip(("allocated", "resident"), *peaks, strict=True):
            rows.append([name, measure, f"{small:,.1f}", f"{large:,.1f}", f"{large / small:.1f}"])
    return Table(
        "Ten times the size",
        "The same instances with ten copies of each stop and van, nurse, or job, built and solved "
        f"for {seconds} s in a process of its own. Here the routes compute distances from "
        "coordinates, and `near` is each stop's 20 nearest. Allocated memory is the peak that "
        "`tracemalloc` sees, and resident memory includes Python and its libraries.",
        ["Instance", "Peak memory", "As published, MB", "Ten times, MB", "Ratio"],
        rows,
    )


TABLES = [largest_instances, ten_times_the_size]
