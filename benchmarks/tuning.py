"""`tune`: its false claims, and how its answer compares with that of a grid."""

import itertools
import random

import numpy as np

import anneal
from anneal.bench import Comparison, Solver
from anneal.schedules import Geometric
from benchmarks.common import DATA, Table, spread

#: Each problem's file, how to read it, and ranges that span two or three decades.
CASES = {
    "t3g7_5555": ("maxcut/t3g7_5555", {"kind": "maxcut"}, (1e4, 1e7), (1e2, 1e5)),
    "DSJC250.5, 28 colours": ("coloring/DSJC250.5.col", {"colors": 28}, (0.1, 10), (0.01, 1)),
}
SWEEPS, GRID_RUNS, TEST_RUNS = 300, 32, 1000


def reshuffled(idle: float = 0.0) -> Solver:
    """The parameter changes the random numbers and nothing else, so that paired runs don't tie."""

    def run(problem, budget, seed):
        own = random.Random(f"{seed} {idle}").getrandbits(40)
        return anneal.solve(
            problem, Geometric(100, 1), steps=budget.amount, kernel="metropolis", stages=5, seed=own
        )

    return Solver(run)


def false_gains(seeds: int) -> Table:
    """The number of tunings is fixed, so `seeds` plays no part."""
    problem, tunings = anneal.read(DATA / "tsp/berlin52.tsp"), 100
    options = {"trials": 10, "steps": 500, "workers": 1}
    found = [
        anneal.tune(problem, reshuffled, {"idle": (0, 1)}, seed=seed, **options)
        for seed in range(tunings)
    ]
    losses = sum(each.comparison.winner == "default" for each in found)
    return Table(
        "How often `tune` claims a gain that is not there",
        f"{tunings} tunings of 10 trials on berlin52. The parameter changes only a run's random "
        "numbers. Each kind of claim should come by chance in about 2.5% of them.",
        ["The tuned contestant is said to", "Tunings"],
        [["beat the default", sum(each.is_better for each in found)], ["lose to it", losses]],
    )


def _mean(comparison: Comparison, name: str) -> float:
    return next(float(c.objectives.mean()) for c in comparison.cells if c.schedule == name)


def against_a_grid(seeds: int) -> Table:
    rows = []
    for name, (file, reading, hot, cold) in CASES.items():
        problem = anneal.read(DATA / file, **reading)
        pairs = itertools.product(np.geomspace(*hot, 10).tolist(), np.geomspace(*cold, 10).tolist())
        grid = {f"{a:.3g} to {b:.3g}": Geometric(a, b) for a, b in pairs if a >= b}
        cells = anneal.compare(problem, grid, runs=GRID_RUNS, sweeps=SWEEPS, seed=1000).cells
        best = min(cells, key=lambda cell: np.mean(list(cell.scores.values()))).schedule
        ranges = {"start": hot, "end": cold}
        tunings = [
            anneal.tune(problem, Geometric, ranges, sweeps=SWEEPS, seed=n) for n in range(seeds)
        ]
        rivals = {"default": "geometric", "grid": grid[best]} | {
            f"tuned {n}": each.best for n, each in enumerate(tunings)
        }
        test = anneal.compare(problem, rivals, runs=TEST_RUNS, sweeps=SWEEPS, seed=2000)
        means = [_mean(test, label) for label in rivals]
        # With no correction, which would hide a loss.
        contests = [c.test for c in test.contests if c.first == "grid"]
        style = ",.0f" if means[0] > 1000 else ".1f"
        rows.append(
            [
                name,
                f"{means[0]:{style}}",
                f"{means[1]:{style}}, from {best}",
                spread(means[2:], style),
                f"{sum(each.is_better for each in tunings)} of {seeds}",
                f"{sum(t.p <= 0.05 and t.effect < 0 for t in contests)}, "
                f"{sum(t.p <= 0.05 and t.effect > 0 for t in contests)}",
                f"{len(grid) * GRID_RUNS:,}",
                spread(sum(trial.runs for trial in each.trials) for each in tunings),
            ]
        )
    return Table(
        "Tuning against a grid",
        f"Geometric cooling's end points at {SWEEPS} sweeps, by {seeds} tunings of 60 trials "
        f"and by a 10 × 10 grid over the same ranges, with {GRID_RUNS} runs at each point. "
        f"The figures are means of {TEST_RUNS:,} fresh paired runs: cuts, which should be high, "
        "and conflicts, which should be low. Wins and losses are at p ≤ 0.05, with no correction.",
        [
            "Problem",
            "Default",
            "Best of the grid",
            "Tuned",
            "Shown to beat the default",
            "Wins, losses against the grid",
            "Runs of the grid",
            "Runs of a search",
        ],
        rows,
    )


TABLES = [false_gains, against_a_grid]
