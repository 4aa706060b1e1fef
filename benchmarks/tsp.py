"""Tours of TSPLIB instances beside fast-tsp, and how runs on many cities keep their time."""

import functools
import statistics
import tracemalloc
from pathlib import Path
from typing import Any

import numpy as np

import anneal
from benchmarks.common import DATA, Table, best_known, spread, timed, with_peak_memory
from problems import TSP
from problems.tsp.metrics import full_matrix

#: A file, and the seconds that each solver has.
Case = tuple[str, float]

SMALL: list[Case] = [
    *[(file, 2) for file in ("berlin52.tsp", "kroA100.tsp", "ftv33.atsp")],
    *[(f"{name}.tsp", 5) for name in ("si175", "a280", "lin318", "pcb442", "att532")],
    *[(f"{name}.tsp", 5) for name in ("gr666", "rat783", "dsj1000", "pr1002")],
    *[(f"{name}.atsp", 10) for name in ("kro124p", "ftv170", "rbg323")],
]
LARGE: list[Case] = [(f"{name}.tsp", 10) for name in ("fl1577", "pr2392", "pcb3038", "fnl4461")]
SHORT: list[Case] = [
    *[(file, 0.01) for file in ("kroA100.tsp", "pcb442.tsp", "pr1002.tsp", "ftv170.atsp")],
    *[(file, 0.05) for file in ("pcb442.tsp", "gr666.tsp", "fl1577.tsp", "rbg323.atsp")],
    ("pr1002.tsp", 0.1),
    *[(f"{name}.tsp", 0.3) for name in ("fl1577", "pr2392", "fnl4461")],
]
HEADER = ("Instance", "Seconds", "anneal, % above", "fast-tsp, % above")


def _problem(file: str) -> Any:
    return anneal.read(DATA / "tsp" / file).problem


@functools.cache
def _warm_up() -> None:
    """Load the machine code, as the peer's import loads its own."""
    anneal.solve(TSP.random(600, 0), steps=5000, seed=0)
    anneal.solve(_problem("br17.atsp"), seed=0)


def _excess(file: str, length: float) -> float:
    return 100 * (length / best_known(f"tsp/{file}") - 1)


def _ours(file: str, seconds: float, seed: int) -> float:
    _warm_up()
    optimum = best_known(f"tsp/{file}")
    result = anneal.solve(_problem(file), time_limit=seconds, target=optimum, seed=seed)
    return _excess(file, result.best_energy)


def _fast_tsp(file: str, seconds: float, runs: int) -> list[float]:
    """Return nothing for distances that fast-tsp doesn't take."""
    import fast_tsp

    problem = _problem(file)
    matrix = full_matrix(problem._distances).astype(np.int64)
    if not problem.symmetric or matrix.max() >= 2**16:
        return []
    rows = matrix.tolist()
    tours = (fast_tsp.find_tour(rows, duration_seconds=seconds, max_threads=1) for _ in range(runs))
    return [_excess(file, problem.energy(tour)) for tour in tours]


def _row(case: Case, ours: list[float], theirs: list[float]) -> list[object]:
    file, seconds = case
    return [
        Path(file).stem,
        seconds,
        spread(ours, ".3f"),
        spread(theirs, ".3f") if theirs else "not supported",
    ]


def _compare(case: Case, seeds: int, peer_runs: int) -> tuple[list[float], list[float]]:
    file, seconds = case
    ours = [_ours(file, seconds, seed) for seed in range(seeds)]
    return ours, _fast_tsp(file, seconds, peer_runs)


def small_tours(seeds: int) -> Table:
    return Table(
        "TSP: up to 1,002 cities",
        f"Length above the published optimum on one core: median and range over {seeds} seeds. "
        "A run stops if it meets the optimum. fast-tsp runs once, for the same time.",
        HEADER,
        [_row(case, *_compare(case, seeds, 1)) for case in SMALL],
    )


def large_tours(seeds: int) -> Table:
    runs = [_compare(case, seeds, seeds) for case in LARGE]
    rows = [_row(case, *both) for case, both in zip(LARGE, runs, strict=True)]
    ours, theirs = np.median(runs, axis=2).mean(axis=0)
    rows.append(["mean", "", f"{ours:.3f}", f"{theirs:.3f}"])
    return Table(
        "TSP: thousands of cities",
        f"Length above the published optimum on one core: median and range over {seeds} runs "
        "each. The time to build fast-tsp's matrix is left out.",
        HEADER,
        rows,
    )


def short_tours(seeds: int) -> Table:
    runs = 3 * seeds
    return Table(
        "TSP: little time",
        f"Length above the published optimum on one core: median and range over {runs} runs each. "
        "Our set-up counts against the time, and the time to build fast-tsp's matrix is left out.",
        HEADER,
        [_row(case, *_compare(case, runs, runs)) for case in SHORT],
    )


def many_cities(seeds: int, n: int = 200_000) -> Table:
    _warm_up()
    problem, rows = TSP.random(n, 0), []
    for limit in (0.2, 1, 2, 5):
        solve = functools.partial(anneal.solve, problem, time_limit=limit)
        runs = [timed(functools.partial(solve, seed=seed)) for seed in range(seeds)]
        excesses = [100 * (result.best_energy / (0.7124 * n**0.5) - 1) for result, _ in runs]
        rows.append((limit, spread((taken for _, taken in runs), ".2f"), spread(excesses, ".1f")))
    return Table(
        f"TSP: {n:,} cities against the clock",
        f"Random cities in the unit square, on one core: median and range over {seeds} seeds. "
        "The optimum is about 0.7124 √n.",
        ("Time limit, s", "Seconds taken", "% above 0.7124 √n"),
        rows,
    )


def largest_tour(seeds: int, seconds: float = 60) -> Table:
    excess, peak = with_peak_memory(_ours, "pla85900.tsp", seconds, 0)
    return Table(
        "TSP: 85,900 cities",
        "One run on one core, in a process of its own, whose peak resident memory is given.",
        ("Instance", "Seconds", "% above", "Memory, MB"),
        [("pla85900", seconds, f"{excess:.2f}", f"{peak:,.0f}")],
    )


def _set_up(n: int, seed: int) -> None:
    anneal.solve(TSP.random(n, seed), steps=0, seed=seed)


def _peak_megabytes(n: int) -> float:
    tracemalloc.start()
    _set_up(n, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def city_scaling(seeds: int, sizes: tuple[int, int] = (10_000, 100_000)) -> Table:
    _warm_up()
    seconds = [
        [timed(functools.partial(_set_up, n, seed))[1] for seed in range(seeds)] for n in sizes
    ]
    memory = [[_peak_megabytes(n)] for n in sizes]
    rows = []
    for name, (small, large) in (("Set-up, s", seconds), ("Memory, MB", memory)):
        ratio = statistics.median(large) / statistics.median(small)
        rows.append((name, spread(small, ".2f"), spread(large, ".2f"), f"{ratio:.1f}"))
    return Table(
        "TSP: ten times the cities",
        "Building a problem of random cities and solving it with no steps, which finds the "
        "first candidates and a decent tour. Memory is the peak that `tracemalloc` sees.",
        ("Measure", *(f"{n:,} cities" for n in sizes), "Ratio"),
        rows,
    )


TABLES = [small_tours, large_tours, short_tours, many_cities, largest_tour, city_scaling]
