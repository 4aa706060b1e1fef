"""Tables of distances: square or one triangle, with labels on either side or on none."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from anneal.storage.tables import Row, Table, is_number, parse_numbers
from problems.tsp.model import TSP
from problems.tsp.routes import RouteInstance, route_instance, route_options

_NO_DISTANCE = ("", "-", "–", "—")
_MOST_TITLE_ROWS = 20


class _Layout(NamedTuple):
    rows: list[Row]
    labels: Sequence[Any]
    #: The column that belongs to each row, or None if its label heads none.
    columns: Sequence[int | None]
    #: The row of labels above, if the rows have labels too.
    heading: Row | None = None


def is_matrix(table: Table) -> bool:
    """Without labels, only a constant diagonal tells a matrix from any other square of numbers."""
    layout = _layout(table)
    if layout is None or layout.heading:
        return layout is not None
    diagonal = zip(layout.rows, layout.columns, strict=True)
    return len({row.cell(column or 0) for row, column in diagonal}) == 1


def could_be_matrix(table: Table) -> bool:
    return _layout(table) is not None


def read_matrix(
    table: Table, *, start: str | None = None, end: str | None = None, open_path: bool = False
) -> RouteInstance:
    layout = _layout(table)
    assert layout is not None
    matrix = _distances(table, layout.rows, _checked_columns(table, layout))
    tsp = TSP.from_matrix(matrix, **route_options(layout.labels, start, end, open_path))
    kind = "distances" if tsp.symmetric else "one-way distances, from row to column,"
    style = (table.delimiter or ",", table.decimal)
    return route_instance(tsp, f"a matrix of {kind} between {tsp.n:,} places", style=style)


def _layout(table: Table) -> _Layout | None:
    """Find the square at the foot of the table. A title above it is narrower than it is."""
    if table.options.columns:
        return None
    widest_title = 0
    for top, first in enumerate(table.rows[: min(_MOST_TITLE_ROWS, len(table.rows) - 1)]):
        height = len(table.rows) - top
        if height <= len(first.cells) + len(table.rows[-1].cells):
            rows = table.rows[top:]
            layout = _labelled_twice(rows[0], rows[1:]) or _by_shape(rows)
            if layout and (layout.heading or widest_title < max(2, len(layout.rows))):
                return layout
        widest_title = max(widest_title, sum(map(bool, first.cells)))
    return None


def _labelled_twice(heading: Row, rows: list[Row]) -> _Layout | None:
    """Match rows to columns by label, so that their order and any other columns don't matter."""
    headed = {name: column for column, name in enumerate(heading.cells) if name}
    for column in range(len(heading.cells) + 1):
        # A number in the corner is a distance, and then so are the rest.
        if rows[0].cell(column) not in headed or is_number(heading.cell(column)):
            continue
        labels = [row.cell(column) for row in rows]
        if len(headed.keys() & labels) >= max(2, len(rows) / 2):
            # R leaves out the corner cell.
            shift = int(column == 0 and heading.cells[0] in labels)
            columns = [headed[name] + shift if name in headed else None for name in labels]
            return _Layout(
                rows, labels, columns, heading._replace(cells=[""] * shift + heading.cells)
            )
    return None


def _by_shape(rows: list[Row]) -> _Layout | None:
    """Recognise a square with labels above it, beside it, or nowhere."""
    left = min(len(list(itertools.takewhile(lambda cell: not cell, row.cells))) for row in rows)
    right = max(len(row.cells) for row in rows)
    n, headings = len(rows), rows[0].cells[left:]
    if right - left == n - 1 == sum(map(bool, headings)) and _numeric(rows[1:], left):
        return _Layout(rows[1:], headings, range(left, right))
    if right - left == n and _numeric(rows, left):
        return _Layout(rows, range(1, n + 1), range(left, right))
    if right - left == n + 1 and _numeric(rows, left + 1):
        return _Layout(rows, [row.cell(left) for row in rows], range(left + 1, right))
    return None


def _numeric(rows: list[Row], left: int) -> bool:
    """Judge by the first row and column, so that a fault further in gets a message of its own."""
    edge = rows[0].cells[left:] + [row.cell(left) for row in rows]
    return all(cell in _NO_DISTANCE or is_number(cell) for cell in edge)


def _checked_columns(table: Table, layout: _Layout) -> list[int]:
    error, columns, seen = table.source.error, [], set()
    for row, label, column in zip(layout.rows, layout.labels, layout.columns, strict=True):
        if column is None or label in seen:
            cause = "two rows" if label in seen else "a row but no column"
            raise error(row.line, f"{label!r} labels {cause} of the matrix")
        seen.add(label)
        columns.append(column)
    if heading := layout.heading:
        for column in sorted(set(range(len(heading.cells))) - set(columns)):
            cells = [row.cell(column) for row in layout.rows]
            if heading.cells[column] and cells != layout.labels and all(map(is_number, cells)):
                name = heading.cells[column]
                raise error(heading.line, f"{name!r} labels a column of numbers but no row")
    return columns


def _distances(table: Table, rows: list[Row], columns: list[int]) -> np.ndarray:
    n = len(rows)
    cells = np.array([[row.cell(column) for column in columns] for row in rows], dtype=object)
    given = np.array([[cell not in _NO_DISTANCE for cell in row] for row in cells])
    np.fill_diagonal(given, False)
    above = np.triu(np.ones((n, n), bool), 1)
    halves = [half for half in (above, above.T) if given[half].any()]
    needed = halves[0] if len(halves) == 1 else above | above.T
    lines = np.repeat([row.line for row in rows], needed.sum(axis=1)).tolist()
    matrix = np.zeros((n, n))
    matrix[needed] = parse_numbers(table, cells[needed].tolist(), lines, "a distance")
    if len(halves) == 1:
        return matrix + matrix.T
    if n > 2 and matrix[above].any() != matrix[above.T].any():
        raise table.source.error(
            None, "one triangle is all zeros; leave it blank if distances are the same both ways"
        )
    return matrix
