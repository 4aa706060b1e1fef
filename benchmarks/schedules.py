"""`compare`: its false alarms, and its cost."""

import dataclasses
import tempfile
import time

import anneal
from anneal.drivers.solve import find_end_points
from benchmarks.common import DATA, Table, spread, timed

TOUR = "tsp/a280.tsp"
#: Timed runs last about this long, and there are so many of them.
RUN_SECONDS, TIMED_RUNS = 0.05, 600


def false_alarms(seeds: int) -> Table:
    """The number of comparisons is fixed, so `seeds` plays no part."""
    comparisons, runs = 200, 20
    options = {"runs": 2 * runs, "steps": 1000, "workers": 1}
    problem, alarms, caught = anneal.read(DATA / "tsp/berlin52.tsp"), 0, 0
    for seed in range(comparisons):
        one = anneal.compare(problem, "geometric", seed=seed, **options)
        # The second half of the runs, which have other seeds, poses as a rival.
        rivals = [dataclasses.replace(r, schedule="itself", run=r.run - runs) for r in one.runs]
        halves = dataclasses.replace(one, runs=one.runs[:runs] + rivals[runs:])
        alarms += halves.winner is not None
        hot = anneal.schedules.Constant(one.problems["tsp"].end_points[0])
        race = anneal.compare(problem, ["geometric", hot], seed=seed, **options | {"runs": runs})
        caught += race.winner == "geometric"
    rows = [
        ["itself, on other seeds", alarms, "about 5% or fewer, by chance"],
        ["the hot end point, held", caught, "all"],
    ]
    return Table(
        "How often `compare` names a winner",
        f"{comparisons} comparisons on berlin52, each of {runs} runs a side and 1,000 steps a run.",
        ["Geometric cooling against", "Comparisons with a winner", "Expected"],
        rows,
    )


def harness(seeds: int) -> Table:
    problem = anneal.read(DATA / TOUR).problem
    ends = find_end_points(problem, "metropolis")

    def alone(steps: int, seed: int = 0) -> None:
        anneal.solve(problem, kernel="metropolis", steps=steps, temperatures=ends, seed=seed)

    def compared(workers: int, seed: int, runs: int = TIMED_RUNS // 2) -> tuple[float, float]:
        """Return the seconds on the wall, and those within runs."""
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            options = {"runs": runs, "seed": seed, "workers": workers, "output": folder}
            done = anneal.compare(problem, ["geometric", "linear"], steps=steps, **options)
            return time.perf_counter() - began, sum(record.seconds for record in done.runs)

    steps = 500_000
    for _ in range(4):
        steps = round(steps * RUN_SECONDS / timed(lambda: alone(steps))[1])  # noqa: B023
    compared(1, 0, runs=1)  # Leaves out the import of SciPy and Matplotlib.
    costs, gains = [], []
    for seed in range(min(seeds, 3)):
        (one, working), (two, _) = compared(1, seed), compared(2, seed)
        costs.append(one / working - 1)
        gains.append(one / two)
    return Table(
        "Cost of the schedule lab",
        f"{TIMED_RUNS} runs of about {1000 * RUN_SECONDS:.0f} ms on a280. The time includes "
        "calibration, starting the workers, saving each run and writing the report.",
        ["Measure", "Result"],
        [
            ["Time beyond the runs", spread(costs, ".1%")],
            ["Two workers against one", spread(gains, ".2f")],
        ],
    )


TABLES = [false_alarms, harness]
