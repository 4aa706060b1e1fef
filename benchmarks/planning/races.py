"""The default against the fixed methods, and two workers against one, seed by seed."""

import importlib
import math
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence

import anneal
from anneal.statistics import Interval, paired_test
from benchmarks.common import Table, per_cent
from benchmarks.planning.cases import load
from benchmarks.planning.runs import repeat, warm_up

METHODS = ("annealing", "restarts", "population", "tempering")

#: The shorter budget of each problem. A file's name stands for that example's own small problem.
SHORT_STEPS = {
    **dict.fromkeys(("assignment.py", "bin_packing.py", "flow_shop.py", "job_shop.py"), 1000),
    **dict.fromkeys(("seating.py", "set_cover.py", "curve_fit.py"), 1000),
    **dict.fromkeys(("deliveries.py", "roster.py", "roster_by_hand.py"), 2000),
    **dict.fromkeys(("qap.py", "queens.py"), 5000),
    "round_table.py": 100,
    **dict.fromkeys(("X-n101", "c10200", "scp41", "seating"), 4000),
    **dict.fromkeys(("nug30", "tai20a", "tour-a280", "cover-scp41", "assign-c10200"), 20_000),
    **dict.fromkeys(("lj13", "lj13-tuned", "knapsack", "rastrigin"), 5000),
    **dict.fromkeys(("route-X-n101", "shop-ft10"), 4000),
}
SMALL_AND_LARGE = (
    *("sko42", "tai50a", "shop-la21", "route-X-n251"),
    *("X-n101", "X-n1001", "ta41", "d10200"),
)
PAIRED = (
    "A difference is the median over seeds, with its 95% interval. It is shown better or worse if "
    "the interval leaves out zero, and is otherwise within the noise."
)


def verdict(difference: Interval) -> str:
    return "worse" if difference.low > 0 else "better" if difference.high < 0 else "noise"


def _describe(difference: Interval) -> str:
    value, low, high = (f"{x:+,.6g}" if x else "0" for x in (round(x, 2) for x in difference))
    return f"{verdict(difference)}: {value} ({low} to {high})"


def _tally(differences: Sequence[Interval]) -> str:
    counts = Counter(map(verdict, differences))
    return ", ".join(f"{counts[word]} {word}" for word in ("better", "noise", "worse"))


def _problem(name: str) -> anneal.Problem:
    if name.endswith(".py"):
        return importlib.import_module(f"examples.{name.removesuffix('.py')}").problem
    return load(name).problem


def _energies(problem: anneal.Problem, seeds: int, steps: int, method: str | None) -> list[float]:
    """They are rounded, so that the last digits of a continuous minimum decide nothing."""
    runs = repeat(problem, seeds, steps=steps, method=method)
    return [round(run.best_energy, 2) if run.feasible else math.inf for run in runs]


def _standing(energies: Sequence[float]) -> tuple[float, float]:
    return statistics.median(energies), statistics.fmean(energies)


def budgets(seeds: int, short_steps: Mapping[str, int] = SHORT_STEPS) -> Table:
    """An interval takes 6 seeds to have ends, and 12 to forgive two of them."""
    seeds, rows, from_cooling, from_best = 4 * seeds, [], [], []
    for name, short in short_steps.items():
        problem = _problem(name)
        for steps in (short, 100 * short):
            default = _energies(problem, seeds, steps, None)
            fixed = {method: _energies(problem, seeds, steps, method) for method in METHODS}
            best = min(fixed, key=lambda method: _standing(fixed[method]))  # noqa: B023
            from_cooling.append(paired_test(default, fixed["annealing"]).difference)
            from_best.append(paired_test(default, fixed[best]).difference)
            energy = f"{statistics.median(default):,.7g}"
            contests = _describe(from_cooling[-1]), best, _describe(from_best[-1])
            rows.append([name, f"{steps:,}", energy, *contests])
    rows.append(["all", "", "", _tally(from_cooling), "", _tally(from_best)])
    return Table(
        "The default against fixed methods",
        f"Best energies over {seeds} seeds, at two budgets a hundredfold apart. A run with no "
        "feasible state counts as inf. A file's name stands for that example's own small problem. "
        f"{PAIRED} No correction is made for the number of rows, so between equal methods about "
        "one row in 50 would show worse. The best fixed method has the lowest median on these same "
        "seeds, which flatters it.",
        ["Problem", "Steps", "Default", "Minus one cooling", "Best fixed method", "Minus that"],
        rows,
    )


def workers(seeds: int, seconds: float = 2, names: Sequence[str] = SMALL_AND_LARGE) -> Table:
    teams = {
        f"One worker, {seconds:g} s": {"workers": 1, "time_limit": seconds},
        f"One worker, {0.6 * seconds:g} s": {"workers": 1, "time_limit": 0.6 * seconds},
        f"Two workers, {0.6 * seconds:g} s": {"workers": 2, "time_limit": 0.6 * seconds},
    }
    seeds, gaps = 2 * seeds, {}
    for name in names:
        case = load(name)
        warm_up(case.problem, workers=2)
        by_team = (repeat(case.problem, seeds, **options) for options in teams.values())
        gaps[name] = [[case.gap(run) for run in runs] for runs in by_team]
    gaps["all"] = [sum(team, []) for team in zip(*gaps.values(), strict=True)]
    rows = [
        [name, *map(per_cent, (one, hurried, two)), _describe(paired_test(two, one).difference)]
        for name, (one, hurried, two) in gaps.items()
    ]
    return Table(
        "Two workers in 60% of the time",
        f"Per cent above the best known value, over {seeds} seeds. The middle column shows what "
        f"the shorter time costs with no second worker. {PAIRED}",
        ["Case", *teams, f"Two workers minus one at {seconds:g} s"],
        rows,
    )


TABLES = [budgets, workers]
