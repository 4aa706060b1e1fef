"""The study in docs/schedule-study.md.

`python -m benchmarks.schedule_study [FOLDER]` prints its tables, and keeps its reports there.
"""

import sys
from pathlib import Path

import numpy as np

import anneal
from anneal.bench import Cell, Comparison
from anneal.bench.findings.ranking import rank
from anneal.bench.findings.wording import per_cent, time_taken, with_interval
from anneal.schedules import BY_NAME
from benchmarks.common import DATA, Table
from problems.ising.lab import LatticeIsing

METHODS = {name: {"method": name} for name in ("population", "tempering", "restarts", "auto")}


@anneal.compiled
class Knapsack(anneal.Problem):
    """Its penalty is a million times its values, so the end points lie far apart."""

    def __init__(self, n=100):
        rng = np.random.default_rng(0)
        self.weights = rng.integers(10, 100, n)
        self.values = self.weights + rng.integers(-9, 30, n)
        self.capacity = self.weights.sum() // 2

    def initial_state(self, rng):
        return rng.integers(2, size=len(self.weights))

    def energy(self, taken):
        weight, value = 0, 0
        for item in range(len(taken)):
            weight += taken[item] * self.weights[item]
            value += taken[item] * self.values[item]
        return 1e6 * max(0, weight - self.capacity) - value

    def propose(self, taken, rng):
        """Take or drop one item, or two."""
        return rng.integers(len(taken)), rng.integers(-len(taken), len(taken))

    def apply(self, taken, move):
        for item in move:
            if item >= 0:
                taken[item] ^= 1


def schedules(output: Path | None) -> list[Table]:
    """Every schedule, on one problem of each kind."""
    problems = {
        "a280": anneal.read(DATA / "tsp/a280.tsp"),
        "DSJC250.5": anneal.read(DATA / "coloring/DSJC250.5.col", colors=28),
        "t3g7_5555": anneal.read(DATA / "maxcut/t3g7_5555", "maxcut"),
        "knapsack": Knapsack(),
    }
    options = {"runs": 30, "sweeps": [300, 3000], "seed": 0, "output": output}
    return [_gaps("Schedules", anneal.compare(problems, list(BY_NAME), **options))]


def methods(output: Path | None) -> list[Table]:
    """The methods, and the schedules that were never far behind, on other instances."""
    problems = {
        "kroA100": anneal.read(DATA / "tsp/kroA100.tsp"),
        "DSJC125.5": anneal.read(DATA / "coloring/DSJC125.5.col", colors=16),
        "toruspm3-8-50": anneal.read(DATA / "maxcut/toruspm3-8-50.dat.gz", "maxcut"),
        "bqp250-1": anneal.read(DATA / "qubo/bqp250-1.sparse", "qubo"),
    }
    contestants = {name: name for name in ("geometric", "huang", "thermodynamic")} | METHODS
    options = {"runs": 30, "sweeps": [1000, 20_000], "seed": 1, "output": output}
    return [_gaps("Methods", anneal.compare(problems, contestants, kernel="metropolis", **options))]


def growth(output: Path | None) -> list[Table]:
    """Time to solution on cubic ±J glasses."""
    glasses = {
        f"{side}-{n}": LatticeIsing("cubic", side, disorder="bimodal", seed=n)
        for side in (3, 4, 5, 6)
        for n in range(15)
    }
    contestants = {"geometric": "geometric"} | {n: METHODS[n] for n in ("population", "tempering")}
    sweeps = [3, 10, 30, 100, 300, 1000, 3000, 10_000]
    comparison = anneal.compare(glasses, contestants, runs=40, sweeps=sweeps, seed=2, output=output)
    studies = comparison.growth()
    rows = [
        [
            f"`{study.contestant}`",
            *(f"{time_taken(p.time)} at {p.budget.amount:,}" for p in study.points),
            with_interval(study.power.slope),
            study.law,
        ]
        for study in studies
    ]
    header = ["Method", *(f"N = {p.size}" for p in studies[0].points), "k in Nᵏ", "Closer fit"]
    return [Table("Growth", " ".join(comparison.notes), header, rows)]


def _gaps(title: str, comparison: Comparison) -> Table:
    """Each cell has a figure for each budget. A gap is bold unless a rival was shown to beat it."""
    beaten = {(c.problem, c.budget, c.loser) for c in comparison.contests}
    verdicts = [verdict for verdict in comparison.verdicts if verdict.problem is None]
    won = [{s.contestant: s.won for s in rank(v, comparison.contests)} for v in verdicts]

    def gap(cell: Cell) -> str:
        mark = "" if (cell.problem, cell.budget, cell.schedule) in beaten else "**"
        text = f"{cell.median.value:g}" if cell.subject.is_penalty else per_cent(cell.gap.value)
        return f"{mark}{text}{mark}"

    rows = []
    for name, *_ in comparison.ranking:
        own = [cell for cell in comparison.cells if cell.schedule == name]
        gaps = (", ".join(gap(c) for c in own if c.problem == p) for p in comparison.problems)
        rows.append([f"`{name}`", ", ".join(per_cent(each[name]) for each in won), *gaps])
    header = ["Contestant", "Paired runs won", *comparison.problems]
    return Table(title, " ".join(map(str, verdicts)), header, rows)


if __name__ == "__main__":
    for study in (schedules, methods, growth):
        for table in study(Path(sys.argv[1], study.__name__) if sys.argv[1:] else None):
            print(table.markdown(), flush=True)
