"""What a scan's folder holds, in either of its formats.

Format 2 keeps, for each `Place`, its results by number, and the highest number counts. Format 1
kept one result under the key (size, realization, temperatures...). Those files are never changed,
and their results have the number 0.
"""

import math
import os
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from anneal.jobs import ResultFolder
from problems.ising.lab.measuring.counter import SUMS
from problems.ising.lab.scanning.points import Point, PointData

FORMAT = 2
_OUTPUTS = (
    "scan.csv",
    "scan.json",
    "correlation.csv",
    "realizations.csv",
    "distributions.csv",
    "figures",
)


class Place(NamedTuple):
    """What one job measures. It has several temperatures if they share a ladder."""

    #: None, unless the scan is over the field.
    field: float | None
    size: int
    realization: int
    temperatures: tuple[float, ...]


def rounded(value: float) -> float:
    """Return a temperature or a field as it is stored, so that two ranges that meet agree."""
    return float(f"{value:.12g}") + 0.0  # No zero is negative.


def scan_folder(path: str | os.PathLike[str] | None) -> ResultFolder:
    return ResultFolder(path, "scan", _OUTPUTS, FORMAT)


def results_in(folder: ResultFolder) -> dict[Place, dict[int, list[PointData]]]:
    """Return each place's results by number. A result has a record for each temperature."""
    found: dict[Place, dict[int, list[PointData]]] = defaultdict(dict)
    for key, value in folder.items():
        if isinstance(value, dict):
            found[Place(*key)] |= value
        else:
            size, realization, *temperatures = key
            records = [upgraded(record) | {"realization": realization} for record in value]
            found[Place(None, size, realization, tuple(temperatures))][0] = records
    return dict(found)


def points_in(folder: ResultFolder) -> tuple[list[Point], list[Point]]:
    """Return the points, and those that were replaced, in order of size, temperature and field."""
    current: dict[Any, list[PointData]] = defaultdict(list)
    replaced: dict[Any, list[PointData]] = defaultdict(list)
    for place, results in sorted(results_in(folder).items(), key=lambda item: item[0].realization):
        for number, records in results.items():
            for record in records:
                where = place.size, record["temperature"], place.field or 0.0
                is_current = number == max(results)
                (current[where] if is_current else replaced[*where, number]).append(record)
    return _points(current), _points(replaced)


def _points(records: dict[Any, list[PointData]]) -> list[Point]:
    return [Point(int(where[0]), records[where]) for where in sorted(records)]


def latest(results: dict[int, list[PointData]]) -> list[PointData]:
    return results[max(results)]


def upgraded(record: PointData) -> PointData:
    """The first release took the susceptibility from |m| in a field too, and had one sum fewer."""
    histogram, values = record["histogram"], record["values"]
    if histogram.shape[2] == SUMS:
        return record
    last = histogram[..., 3]
    if "signed_magnetization" in values:
        (size, size_error), (m, m_error) = values["magnetization"], values["signed_magnetization"]
        (value, error), factor = values["susceptibility"], record["sites"] / record["temperature"]
        missed = max(size * size - m * m, 0)
        # The covariances were not kept, so this error is on the safe side.
        missed_error = min(2 * (size * size_error + abs(m) * m_error), missed)
        found = value + factor * missed, math.hypot(error, factor * missed_error)
        values = values | {"susceptibility": found}
        if record["order"] == "magnetization":  # Unless m kept its sign, it is not known by bin.
            last = last * (math.copysign(1, m) if math.isclose(size, abs(m)) else math.nan)
    return record | {"values": values, "histogram": np.dstack([histogram, last])}
