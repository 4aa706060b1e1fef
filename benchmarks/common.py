"""What every benchmark shares: the published instances, timing, and tables for the docs."""

import csv
import multiprocessing
import os
import statistics
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from anneal.native import working_time

T = TypeVar("T")

DATA = Path(os.environ.get("ANNEAL_DATA", Path(__file__).parents[2] / "shared" / "data"))
PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"


@dataclass
class Table:
    """One benchmark's figures, with the method by which they were measured."""

    title: str
    method: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        grid = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
        return f"### {self.title}\n\n{self.method}\n\n{grid}\n"


def recorded(title: str) -> dict[str, dict[str, str]]:
    """Return the page's table of this title: its rows by first cell, and their cells by header."""
    block = PAGE.read_text("utf-8").partition(f"### {title}\n")[2].partition("<!-- end -->")[0]
    lines = [line[2:-2].split(" | ") for line in block.splitlines() if line.startswith("|")]
    return {row[0]: dict(zip(lines[0], row, strict=True)) for row in lines[2:]}


def best_known(file: str) -> float:
    """Return the published value of an instance, such as "tsp/berlin52.tsp"."""
    with (DATA / "best_known.csv").open() as table:
        return next(float(row["value"]) for row in csv.DictReader(table) if row["file"] == file)


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """Return a result and the seconds that it took, compilation left out."""
    began = working_time()
    result = work()
    return result, working_time() - began


def _and_peak(work: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    import resource  # Windows lacks it, and the tests import this file.

    return work(*arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def with_peak_memory(work: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    """Return the result of a call in a process of its own, and its peak resident megabytes."""
    # A child of the fork server doesn't inherit this process's peak memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_and_peak, work, *arguments).result()


def spread(values: Iterable[float], style: str = ",.0f") -> str:
    """Return the median, and the range if there is one."""
    ordered = sorted(values)
    low, middle, high = (
        f"{x:{style}}" for x in (ordered[0], statistics.median(ordered), ordered[-1])
    )
    return middle if low == high else f"{middle} ({low} to {high})"


def per_cent(gaps: Iterable[float]) -> str:
    return spread(gaps, ".2f").replace("inf", "none")
