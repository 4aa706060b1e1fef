"""The tables that a scan's folder holds."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anneal.storage import replacing, to_json, write_csv
from problems.ising.lab.distributions.distribution import counts_in, names_in
from problems.ising.lab.scanning.points import Point

if TYPE_CHECKING:
    from problems.ising.lab.scanning.result import Scan

#: Of all distributions together. With their mirror images, they still fit in a spreadsheet.
_MOST_VALUES = 200_000


def write_tables(scan: Scan, folder: Path) -> None:
    measured = ["observable", "value", "error", "equilibrated"]
    tables = {
        "scan.csv": (measured, _observables),
        "correlation.csv": (["distance", "value", "error"], _correlation),
        "realizations.csv": (["realization", "seed", *measured], _realizations),
    }
    if sum(map(_count_values, scan.points)) <= _MOST_VALUES:
        columns = ["observable", "value", "width", "probability", "error"]
        tables["distributions.csv"] = columns, _distributions
    else:  # A smaller scan may have left one.
        (folder / "distributions.csv").unlink(missing_ok=True)
    for name, (columns, rows_of) in tables.items():
        if rows := [(*p.place.values(), *row) for p in scan.points for row in rows_of(p)]:
            write_csv(folder / name, [[*scan.points[0].place, *columns], *rows])
    with replacing(folder / "scan.json") as scratch:
        scratch.write_text(to_json(scan.as_json(), indent=1) + "\n", "utf-8")


def _observables(point: Point) -> Iterator[tuple[Any, ...]]:
    for name, measurement in point.items():
        yield name, *_cells(measurement), point.equilibrated


def _correlation(point: Point) -> Iterator[tuple[Any, ...]]:
    for distance, *measurement in zip(*point.correlation or (), strict=True):
        yield distance, *_cells(measurement)


def _count_values(point: Point) -> int:
    return sum(len(kept["values"]) for kept in counts_in(point.records[0]).values())


def _distributions(point: Point) -> Iterator[tuple[Any, ...]]:
    for name in names_in(point.records):
        one = point.distribution(name)
        for value, *measurement in zip(one.values, one.probabilities, one.errors, strict=True):
            yield name, float(value), one.width, *_cells(measurement)


def _realizations(point: Point) -> Iterator[tuple[Any, ...]]:
    for one in point.realizations if len(point.records) > 1 else ():
        for row in _observables(one):
            yield one.records[0]["realization"], "" if one.seed is None else one.seed, *row


def _cells(values: Iterable[float]) -> list[Any]:
    return [float(value) if math.isfinite(value) else "" for value in values]
