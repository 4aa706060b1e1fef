"""Time to solution, on a solver whose chance of success is known by construction."""

import math
from collections.abc import Callable, Sequence

import numpy as np

import anneal
from anneal.bench import Budget, Comparison, Solver
from benchmarks.common import Table, spread

#: However long it runs, the solver succeeds no more often than this.
CEILING = 0.7
REPEATS = 100


class Lottery(anneal.Problem):
    """Its states are 0, which is the optimum, and 1. A run needs about `hardness` steps."""

    def __init__(self, hardness):
        self.hardness = hardness

    def initial_state(self, rng):
        return 1

    def neighbour(self, state, rng):
        return 1 - state

    def energy(self, state):
        return state


def chance(steps, hardness):
    return CEILING * -np.expm1(-((steps / hardness) ** 2))


def draw(problem: Lottery, budget: Budget, seed: int) -> int:
    """The luck goes by the seed alone, so all instances share it, which is the hardest case."""
    return int(np.random.default_rng(seed).random() >= chance(budget.amount, problem.hardness))


def true_best_length(hardness: float) -> float:
    steps = hardness * np.geomspace(0.1, 10, 10_000)
    return float(steps[np.argmin(steps / -np.log1p(-chance(steps, hardness)))])


def study(
    hardness: Callable[[float], float],
    sizes: Sequence[int],
    budgets: Sequence[int],
    *,
    instances: int,
    runs: int,
    seed: int,
) -> Comparison:
    """The instances of a size differ in hardness by a random factor, whose median is 1."""
    rng = np.random.default_rng(seed)
    named = {f"{size}-{n}": size for size in sizes for n in range(instances)}
    problems = {
        name: Lottery(hardness(size) * rng.lognormal(0, 0.3)) for name, size in named.items()
    }
    return anneal.compare(
        problems,
        [Solver(draw)],
        steps=budgets,
        runs=runs,
        best_known=dict.fromkeys(problems, 0),
        sizes=named,
        seed=seed,
        workers=1,
    )


def coverage(seeds: int) -> Table:
    """The number of studies is fixed, so `seeds` plays no part."""
    budgets = [50 * 2**n for n in range(9)]
    laws = {
        "power": (lambda n: n**2.0, 2.0),
        "exponential": (lambda n: 60 * math.exp(0.08 * n), 0.08),
    }
    rows = []
    for law, (hardness, truth) in laws.items():
        slopes, covered, closer = [], 0, 0
        for seed in range(REPEATS):
            found = study(hardness, [12, 20, 32, 50], budgets, instances=8, runs=30, seed=seed)
            (growth,) = found.growth()
            slope = getattr(growth, law).slope
            slopes.append(slope.value)
            covered += slope.low <= truth <= slope.high
            closer += growth.law == law
        rows.append([f"The slope of the {law} law", truth, spread(slopes, ".3f"), covered, closer])
    truth, lengths, covered = true_best_length(500), [], 0
    for seed in range(REPEATS):
        options = {"steps": budgets, "runs": 200, "best_known": 0, "seed": seed, "workers": 1}
        (best,) = anneal.compare(Lottery(500), [Solver(draw)], **options).best_lengths()
        lengths.append(best.length.value)
        covered += best.length.low <= truth <= best.length.high
    rows.append(["The best length", f"{truth:.0f}", spread(lengths), covered, ""])
    return Table(
        "Time to solution against a known truth",
        f"An outside solver succeeds in t steps with the chance {CEILING} (1 − exp(−t²/τ²)), "
        f"where τ grows with size by a known law. Each row has {REPEATS} studies at nine budgets. "
        "Those of growth have four sizes, eight instances of each and 30 runs, and those of length "
        "have 200 runs.",
        ["Quantity", "True", "Found", "95% intervals that cover it", "Right law is the closer fit"],
        rows,
    )


TABLES = [coverage]
