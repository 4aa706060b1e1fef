"""A scan as a pandas data frame."""

from collections.abc import Sequence
from typing import Any

from anneal.errors import InputError
from anneal.frames import import_pandas
from problems.ising.lab.scanning.points import Point


def data_frame(points: Sequence[Point], by_realization: bool) -> Any:
    pandas = import_pandas()
    if not by_realization:
        return pandas.DataFrame([_row(p, {}, {"realizations": len(p.records)}) for p in points])
    rows = []
    for point in points:
        for index, one in enumerate(point.realizations):
            label = {"realization": one.records[0].get("realization", index)}
            rows.append(_row(one, label | ({} if one.seed is None else {"seed": one.seed}), {}))
    return pandas.DataFrame(rows)


def _row(point: Point, before: dict[str, int], after: dict[str, int]) -> dict[str, Any]:
    cells: list[tuple[str, Any]] = [*point.place.items(), *before.items()]
    for name, (value, error) in point.items():
        cells += [(name, value), (f"{name}_error", error)]
    cells += [("equilibrated", point.equilibrated), ("sweeps", point.sweeps), *after.items()]
    names = [name for name, _ in cells]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(
            f"a data frame would have two columns {twice[0]!r}; give your observable another name"
        )
    return dict(cells)
