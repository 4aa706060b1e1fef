"""How good the default's answers are: on QAPLIB, on a cluster of atoms, and with no budget."""

import statistics

from benchmarks.common import Table, per_cent, spread
from benchmarks.planning.cases import NAMES, load
from benchmarks.planning.runs import repeat, warm_up

WITH_RULES = ("X-n101", "X-n502", "R101", "ft10", "ta41", "c10200", "scp41", "Instance4", "seating")


def quadratic_assignment(seeds: int, seconds: float = 10) -> Table:
    """A share of runs takes 10 seeds to show. No run on tai50a stops early, so it has fewer."""
    counts = dict.fromkeys(("nug30", "bur26a", "sko42", "tai20a"), max(seeds, 10))
    rows = []
    for name, count in (counts | {"tai50a": seeds}).items():
        case = load(name)
        warm_up(case.problem)
        runs = repeat(case.problem, count, time_limit=seconds, target=case.best_known)
        gaps, times = [case.gap(run) for run in runs], [run.seconds for run in runs]
        reached = f"{sum(gap <= 0 for gap in gaps)} of {count}"
        rows.append(
            [name, f"{case.best_known:,.0f}", per_cent(gaps), reached, spread(times, ".2f")]
        )
    return Table(
        "Quadratic assignment",
        f"`examples/qap.py` with the default settings. A run has {seconds} s, and stops at the "
        "best known cost.",
        ["Instance", "Best known", "% above", "Runs that reach it", "Seconds"],
        rows,
    )


def lennard_jones(seeds: int, steps: int = 500_000) -> Table:
    seeds, rows = max(seeds, 40), []
    for name, width in {
        "lj13": "Fixed",
        "lj13-tuned": "Fitted by `tune`",
        "lj13-box": "Left to a `Box`",
    }.items():
        case, row = load(name), [width]
        for method in (None, "annealing"):
            gaps = [case.gap(r) for r in repeat(case.problem, seeds, steps=steps, method=method)]
            row += [f"{sum(gap < 5 for gap in gaps)} of {seeds}", per_cent(gaps)]
        rows.append(row)
    return Table(
        "13 Lennard-Jones atoms",
        f"One atom moves at a time, for {steps:,} steps. The best cluster is an icosahedron, at "
        "−44.3268. A run has found it if it ends within 5%, since the next minimum is 6.4% above.",
        ["Width of a move", "Default finds it", "% above", "One cooling finds it", "% above"],
        rows,
    )


def no_budget(seeds: int, names: tuple[str, ...] = NAMES + WITH_RULES) -> Table:
    rows = []
    for name in names:
        case = load(name)
        warm_up(case.problem)
        runs, cooled = (repeat(case.problem, seeds, method=m) for m in (None, "annealing"))
        rows.append(
            [
                name,
                spread((run.steps / 1e6 for run in runs), ",.2f"),
                f"{statistics.median(run.seconds for run in runs):.2f}",
                per_cent([case.gap(run) for run in runs]),
                f"{sum(bool(run.notes) for run in runs)} of {seeds}",
                f"{statistics.median(run.seconds for run in cooled):.2f}",
                per_cent([case.gap(run) for run in cooled]),
            ]
        )
    return Table(
        "Runs with no budget",
        '`solve` is given only a seed. The last two columns are for `method="annealing"`, also '
        f'with no budget. Figures are over {seeds} seeds. "none" means no feasible plan.',
        [
            *("Case", "Million steps", "Seconds", "% above", "With a note"),
            *("One cooling, s", "One cooling, % above"),
        ],
        rows,
    )


TABLES = [quadratic_assignment, lennard_jones, no_budget]
