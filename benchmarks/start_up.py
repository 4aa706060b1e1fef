"""How long whole commands take on tiny problems, beside the import that they can't avoid."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import DATA, Table, spread, timed

FILES = ("tsp/burma14.tsp", "coloring/myciel3.col", "qubo/gka1b.sparse")
BUNDLED = ("cities.tsp", "exams.col", "portfolio.qubo")
RULES = ("deliveries", "roster", "job_shop")

_ROOT = Path(__file__).parents[1]
_SOLVE = Path(sys.executable).with_name("anneal"), "solve"
_IMPORT = sys.executable, "-c", "import numba"


def _seconds(*line: object, **variables: str) -> float:
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    words, environment = list(map(str, line)), environment | variables
    return timed(
        lambda: subprocess.run(words, capture_output=True, check=True, env=environment, cwd=_ROOT)
    )[1]


def start_up(seeds: int) -> Table:
    lines: dict[str, tuple[object, ...]] = {'python -c "import numba"': _IMPORT}
    lines |= {f"anneal solve {Path(file).name}": (*_SOLVE, DATA / file) for file in FILES}
    rounds = [[_seconds(*line) for line in lines.values()] for _ in range(1 + 2 * seeds)][1:]
    times = dict(zip(lines, zip(*rounds, strict=True), strict=True))
    base = statistics.median(next(iter(times.values())))
    rows = []
    for name, values in times.items():
        ratio = statistics.median(values) / base
        rows.append([f"`{name}`", spread(values, ".2f"), f"{ratio:.2f}" if rows else ""])
    return Table(
        "Start-up",
        "Whole commands with default settings, taken in turn, after one round to warm the caches.",
        ["Command", "Seconds", "Ratio to the import"],
        rows,
    )


def _first_and_second(line: tuple[object, ...]) -> tuple[float, float, float]:
    """Return the seconds with an empty cache, their ratio to imports around it, and a rerun's."""
    with tempfile.TemporaryDirectory() as cache:
        before, first = _seconds(*_IMPORT), _seconds(*line, ANNEAL_CACHE_DIR=cache)
        after, second = _seconds(*_IMPORT), _seconds(*line, ANNEAL_CACHE_DIR=cache)
    return first, first / statistics.mean([before, after]), second


def first_runs(seeds: int) -> Table:
    bundled = [Path("examples/data", name) for name in BUNDLED]
    files = [*bundled, *(DATA / file for file in FILES[1:])]
    lines: dict[str, tuple[object, ...]] = {
        f"`anneal solve {file.name}`": (*_SOLVE, file) for file in files
    }
    lines["`python queens.py`"] = sys.executable, "examples/queens.py"
    for name in RULES:
        code = f"from examples.{name} import anneal, problem; anneal.solve(problem, steps=5000)"
        lines[f"`{name}.py`, 5,000 steps"] = sys.executable, "-c", code
    rows = []
    for name, line in lines.items():
        _seconds(*line)  # So that Python has its bytecode, as it has after an installation.
        first, ratios, second = zip(*(_first_and_second(line) for _ in range(seeds)), strict=True)
        rows.append([name, spread(first, ".1f"), spread(ratios, ".1f"), spread(second, ".1f")])
    return Table(
        "The first run",
        "Whole commands on all cores: once with an empty cache, and once more. The ratio is of the "
        f'first to `python -c "import numba"`. Medians and ranges over {seeds} rounds.',
        ["Command", "Empty cache, s", "Ratio to the import", "Second run, s"],
        rows,
    )


TABLES = [start_up, first_runs]
