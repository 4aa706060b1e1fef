"""Tables of places: x and y, or latitude and longitude."""

import re

import numpy as np

from anneal.storage import from_cell
from anneal.storage.tables import Columns, Table, find_columns, is_number, parse_numbers, simplify
from problems.tsp.model import TSP
from problems.tsp.routes import ADDED, RouteInstance, route_instance, route_options

_PLANE = {
    "x": ("x", "xcoord", "xcoordinate", "coordx", "posx", "xpos", "easting"),
    "y": ("y", "ycoord", "ycoordinate", "coordy", "posy", "ypos", "northing"),
}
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
    _undo_itinerary(columns)
    points = _coordinates(columns, roles)
    label_column = _label_column(columns)
    labels = range(1, len(points) + 1) if label_column is None else columns.cells(label_column)
    metric = "euclidean" if "x" in roles else "great_circle"
    tsp = TSP(points, metric=metric, **route_options(labels, start, end, open_path))
    first, second = (columns.name(columns.column(role)) for role in roles)
    distances = "straight-line distances" if "x" in roles else "great-circle distances in km"
    width = max(len(columns.header), *(len(record.cells) for record in columns.records))
    header = columns.header + [f"column {n + 1}" for n in range(len(columns.header), width)]
    return route_instance(
        tsp,
        f"{tsp.n:,} places with {distances} from {first} and {second}",
        header=header,
        cells=[record.cells + [""] * (width - len(record.cells)) for record in columns.records],
        label_heading=None if label_column is None else header[label_column],
        style=(table.delimiter or ",", table.decimal),
    )


def _layouts(table: Table) -> list[Columns]:
    found = (find_columns(table, roles, {"label": ()}) for roles in (_PLANE, _GLOBE))
    return [columns for columns in found if columns]


def _undo_itinerary(columns: Columns) -> None:
    """Drop the way back of a round trip, and the apostrophes of a table that we wrote."""
    ours = set(ADDED) <= set(columns.header)
    if ours:
        columns.records = [r._replace(cells=list(map(from_cell, r.cells))) for r in columns.records]
    first, last = columns.records[0], columns.records[-1]
    compared = [c for c, name in enumerate(columns.header) if not (ours and name in ADDED)]
    repeats = first is not last and all(first.cell(c) == last.cell(c) for c in compared)
    if repeats and columns.unused():  # Bare coordinates that repeat may well be two stops.
        columns.records.pop()


def _coordinates(columns: Columns, roles: list[str]) -> np.ndarray:
    table, lines = columns.table, [record.line for record in columns.records]
    cells = [[_signed(c, role) for c in columns.cells(columns.column(role))] for role in roles]
    # Row by row and in one go, since both columns must have the same decimal mark.
    flat = [cell for pair in zip(*cells, strict=True) for cell in pair]
    doubled = np.repeat(lines, 2).tolist()
    points = parse_numbers(table, flat, doubled, "a coordinate", small="x" not in roles)
    points = points.reshape(-1, 2)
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
    headings = {column: simplify(columns.header[column]) for column in columns.unused()}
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
    named = (
        c for c, name in headings.items() if name and not is_number(columns.records[0].cell(c))
    )
    return next((column for column in named if not _label_fault(columns, column)), None)


def _label_fault(columns: Columns, column: int) -> tuple[int, str] | None:
    lines: dict[str, int] = {}
    for record in columns.records:
        label = record.cell(column)
        if not label:
            return record.line, f"{columns.name(column)} is empty"
        if label in lines:
            return record.line, f"{label!r} also names the place on line {lines[label]}"
        lines[label] = record.line
    return None
