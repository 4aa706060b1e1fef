"""Tables of places: x and y, perhaps with z, or latitude and longitude."""

import re

import numpy as np

from anneal.kernels import Floats
from anneal.storage import from_cell, spelling
from anneal.storage.tables import (
    Columns,
    Table,
    Uncalculated,
    find_columns,
    is_number,
    parse_numbers,
    simplify,
)
from problems.tsp.model import TSP
from problems.tsp.routes import ADDED, RouteInstance, route_instance, route_options

_PLANE = {
    "x": ("x", "xcoord", "xcoordinate", "coordx", "posx", "xpos", "easting"),
    "y": ("y", "ycoord", "ycoordinate", "coordy", "posy", "ypos", "northing"),
}
_HEIGHT = {"z": ("z", "zcoord", "zcoordinate", "coordz", "posz", "zpos")}
_GLOBE = {
    "latitude": ("latitude", "lat", "latitud", "latitudine", "breitengrad"),
    "longitude": ("longitude", "lon", "lng", "long", "longitud", "longitudine", "langengrad"),
}
#: In order of preference.
_LABELS = ("label", "name", "place", "stop", "city", "town", "site", "location", "customer", "id")
#: The letters that give a sign, and the largest size.
_COMPASS = {"latitude": ("NS", 90), "longitude": ("EW", 360)}


def is_places(table: Table) -> bool:
    return bool(_layouts(table))


def read_places(
    table: Table, *, start: str | None = None, end: str | None = None, open_path: bool = False
) -> RouteInstance:
    columns, *others = _layouts(table)
    if others:
        raise table.source.error(
            None,
            "there are columns for x and y, and for latitude and longitude; choose with "
            "--columns x=NAME,y=NAME or --columns latitude=NAME,longitude=NAME",
        )
    columns.require_records("places")
    roles = list(_PLANE if "x" in columns.index else _GLOBE)
    if _has_heights(columns):
        roles.append("z")
    _undo_itinerary(columns)
    points = _coordinates(columns, roles)
    label_column = _label_column(columns)
    if label_column is not None:
        table.require_calculated(columns.records, [label_column])
    labels = range(1, len(points) + 1) if label_column is None else columns.labels(label_column)
    metric = "euclidean" if "x" in roles else "great_circle"
    tsp = TSP(points, metric=metric, **route_options(labels, start, end, open_path))
    axes = [columns.column(role) for role in roles]
    *names, last = map(columns.name, axes)
    distances = "straight-line distances" if "x" in roles else "great-circle distances in km"
    width = max(len(columns.header), *(len(record.cells) for record in columns.records))
    header = columns.header + [f"column {n + 1}" for n in range(len(columns.header), width)]
    shown = [columns.cells(c) if c in axes else columns.labels(c) for c in range(width)]
    return route_instance(
        tsp,
        f"{tsp.n:,} places with {distances} from {', '.join(names)} and {last}"
        + columns.left_out(besides=label_column),
        header=header,
        cells=list(zip(*shown, strict=True)),
        label_heading=None if label_column is None else header[label_column],
        style=(table.delimiter or ",", table.decimal),
    )


def _layouts(table: Table) -> list[Columns]:
    plane = find_columns(table, _PLANE, {"label": (), **_HEIGHT})
    globe = find_columns(table, _GLOBE, {"label": ()})
    return [columns for columns in (plane, globe) if columns]


def _has_heights(columns: Columns) -> bool:
    column = columns.index.get("z")
    if column is None or not any(columns.cells(column)):
        return False
    for record in columns.records:
        if not is_number(record.cell(column)) and is_number(record.cell(columns.column("x"))):
            given = columns.table.options.columns
            raise columns.table.source.error(
                record.line,
                f"{columns.name(column)} must be a number, not {record.cell(column)[:40]!r}; "
                f"if it is no coordinate, give --columns {given + ',' if given else ''}z=",
            )
    return True


def _undo_itinerary(columns: Columns) -> None:
    """Drop the way back of a round trip, and the apostrophes of a table that we wrote."""
    ours = set(ADDED) <= set(columns.header)
    if ours:
        columns.records = [r._replace(cells=list(map(from_cell, r.cells))) for r in columns.records]
    first, last = columns.records[0], columns.records[-1]
    compared = [c for c, name in enumerate(columns.header) if not (ours and name in ADDED)]
    repeats = all(spelling(first.cell(c)) == spelling(last.cell(c)) for c in compared)
    # Bare coordinates that repeat may well be two stops.
    if repeats and first is not last and columns.header and columns.unused():
        columns.records.pop()


def _coordinates(columns: Columns, roles: list[str]) -> Floats:
    table, lines = columns.table, [record.line for record in columns.records]
    cells = [[_signed(c, role) for c in columns.cells(columns.column(role))] for role in roles]
    # Row by row and in one go, since all columns must have the same decimal mark.
    flat = [cell for point in zip(*cells, strict=True) for cell in point]
    repeated = np.repeat(lines, len(roles)).tolist()
    points = parse_numbers(table, flat, repeated, "a coordinate", small="x" not in roles)
    points = points.reshape(-1, len(roles))
    for axis, role in enumerate(roles):
        limit = _COMPASS[role][1] if role in _COMPASS else np.inf
        for row in np.flatnonzero(np.abs(points[:, axis]) > limit):
            found = cells[axis][row]
            raise table.source.error(lines[row], f"a {role} lies within ±{limit}°, not {found!r}")
    return points


def _signed(cell: str, role: str) -> str:
    """Turn 33.9° S into -33.9."""
    if role not in _COMPASS:
        return cell
    positive, negative = tuple(_COMPASS[role][0])
    if found := re.fullmatch(rf"([\d.,]+) ?°? ?([{positive}{negative}])", cell, re.IGNORECASE):
        return "-" * (found[2].upper() == negative) + found[1]
    return cell.removesuffix("°").rstrip()


def _label_column(columns: Columns) -> int | None:
    """Return the column that tells the places apart, or None if their row numbers must."""
    headings = {
        column: simplify(heading)
        for column, heading in enumerate(columns.header)
        if column not in columns.index.values()
    }
    if "label" in columns.index:
        candidates = [] if columns.index["label"] is None else [columns.column("label")]
    else:
        candidates = [c for name in _LABELS for c, heading in headings.items() if heading == name]
    faults = [_label_fault(columns, column) for column in candidates]
    if None in faults:
        return candidates[faults.index(None)]
    for line, cause in filter(None, faults):
        advice = "choose another column with --columns label=NAME, or none with --columns label="
        raise columns.table.source.error(line, f"{cause}; {advice}")
    if "label" in columns.index:
        return None
    first = columns.records[0]
    named = (
        column
        for column, name in headings.items()
        if name
        and not (is_number(first.cell(column)) or isinstance(first.cell(column), Uncalculated))
    )
    return next((column for column in named if not _label_fault(columns, column)), None)


def _label_fault(columns: Columns, column: int) -> tuple[int, str] | None:
    lines: dict[str, int] = {}
    for record, label in zip(columns.records, columns.labels(column), strict=True):
        if not label:
            return record.line, f"{columns.name(column)} is empty"
        if label in lines:
            return record.line, f"{label!r} also names the place on line {lines[label]}"
        lines[label] = record.line
    return None
