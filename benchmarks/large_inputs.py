"""The time and memory that it takes to build a large problem, or to read one from a file."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import anneal
from benchmarks.common import Table, spread, timed, with_peak_memory
from problems import QUBO, TSP, Ising

VARIABLES, PLACES, LISTED_VARIABLES = 5000, 3000, 2000
EDGES, CITIES = 1_000_000, 200_000


def _measured(work: Callable[[], object]) -> tuple[float, float]:
    """Return the seconds that some work takes, and the resident megabytes before it."""
    before = psutil.Process().memory_info().rss / 1e6
    return timed(work)[1], before


def _build(build: Callable[[Any], object], size: int, dtype: str, seed: int) -> tuple[float, float]:
    """The matrix is symmetric, and is filled by rows so that no temporary sets the peak."""
    rng, matrix = np.random.default_rng(seed), np.zeros((size, size), dtype)
    for row in range(size):
        matrix[row, :row] = matrix[:row, row] = rng.uniform(1, 100, row)
    return _measured(lambda: build(matrix))


def _read(file: Path) -> tuple[float, float]:
    kind = "maxcut" if "edges" in file.name else None
    return _measured(lambda: anneal.read(file, kind))


def _rows(style: str) -> Iterator[list[str]]:
    points = 1000 * np.random.default_rng(0).random((PLACES, 2))
    for point in points:
        yield list(map(style.format, np.hypot(*(points - point).T).tolist()))


def _labelled(style: str, delimiter: str, mark: str) -> Iterator[str]:
    names = [f'"Place {number}"' for number in range(PLACES)]
    yield delimiter.join(["", *names])
    for name, row in zip(names, _rows(style), strict=True):
        yield delimiter.join([name, *row]).replace(".", mark)


def _tsplib() -> Iterator[str]:
    yield f"DIMENSION: {PLACES}\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX"
    yield "EDGE_WEIGHT_SECTION"
    yield from map(" ".join, _rows("{:.0f}"))


def _biq_mac() -> Iterator[str]:
    rng, n = np.random.default_rng(0), LISTED_VARIABLES
    yield f"{n} {n * (n + 1) // 2}"
    for i in range(1, n + 1):
        weights = rng.integers(-100, 101, i).tolist()
        yield from (f"{i} {j} {weight}" for j, weight in enumerate(weights, 1))


def _edges() -> Iterator[str]:
    rng = np.random.default_rng(0)
    yield "source,target,weight"
    for edge in rng.permutation(EDGES).tolist():  # Each is another step round a ring.
        step, tail = divmod(edge, CITIES)
        yield f"{tail},{(tail + 7**step) % CITIES},{rng.normal():.4f}"


def _cities() -> Iterator[str]:
    yield "name,x,y"
    points = 1000 * np.random.default_rng(0).random((CITIES, 2))
    yield from (f"City {number},{x:.4f},{y:.4f}" for number, (x, y) in enumerate(points))


def _files() -> Iterator[tuple[str, str, Iterator[str]]]:
    table = f"a CSV of {PLACES:,} places"
    yield f"{table}: whole numbers, no labels", "csv", map(",".join, _rows("{:.0f}"))
    yield f"{table}: two decimals, labels", "csv", _labelled("{:.2f}", ",", ".")
    yield f"{table}: semicolons and decimal commas", "csv", _labelled("{:.2f}", ";", ",")
    yield f"{table}: all 17 digits", "csv", _labelled("{!r}", ",", ".")
    yield f"{table}: as `np.savetxt` writes it", "csv", map(",".join, _rows("{:.18e}"))
    yield f"a CSV of {CITIES:,} cities with x and y", "csv", _cities()
    yield f"a CSV of {EDGES:,} edges among {CITIES:,} vertices", "edges.csv", _edges()
    yield f"a TSPLIB matrix of {PLACES:,} cities", "tsp", _tsplib()
    yield f"a dense Biq Mac QUBO of {LISTED_VARIABLES:,} variables", "sparse", _biq_mac()


def _row(name: str, size: float, runs: list[tuple[tuple[float, float], float]]) -> list[str]:
    seconds = spread((seconds for (seconds, _), _ in runs), ".1f")
    added = spread(peak - before for (_, before), peak in runs)
    return [name, f"{size / 1e6:,.0f}", seconds, spread(peak for _, peak in runs), added]


def large_inputs(seeds: int) -> Table:
    rows = []
    for name, build, size, dtype in (
        ("QUBO", QUBO, VARIABLES, "float64"),
        ("QUBO", QUBO, VARIABLES, "int8"),
        ("Ising", Ising, VARIABLES, "float64"),
        ("TSP", TSP.from_matrix, PLACES, "float64"),
    ):
        runs = [with_peak_memory(partial(_build, build, size, dtype), s) for s in range(seeds)]
        title = f"Build a dense `{name}` of {size:,} from {dtype}"
        rows.append(_row(title, size**2 * np.dtype(dtype).itemsize, runs))
    with tempfile.TemporaryDirectory() as folder:
        for name, suffix, lines in _files():
            file = Path(folder, f"input.{suffix}")
            with file.open("w") as stream:
                stream.writelines(f"{line}\n" for line in lines)
            runs = [with_peak_memory(_read, file) for _ in range(seeds)]
            rows.append(_row(f"Read {name}", file.stat().st_size, runs))
    return Table(
        "Large inputs",
        "Each run has a process of its own. The peak is that process's resident memory, with "
        "Python, the imports and the caller's matrix. The last column leaves those out.",
        ["Work", "Matrix or file, MB", "Seconds", "Peak MB", "MB added"],
        rows,
    )


TABLES = [large_inputs]
