"""Tables of distances: square or one triangle, with labels on either side or on none."""

import itertools
from typing import NamedTuple

import numpy as np

from anneal.storage.tables import Row, Table, is_number, parse_numbers
from problems.tsp.model import TSP
from problems.tsp.routes import RouteInstance, route_instance, route_options

_NO_DISTANCE = ("", "-", "–", "—")
_MOST_TITLE_ROWS = 20


class _Layout(NamedTuple):
    rows: list[Row]
    #: The first column of distances. The one before it holds the labels, if `labelled`.
    left: int
    labelled: bool
    heading: Row | None

    def column_labels(self) -> list[str]:
        assert self.heading is not None
        return self.heading.cells[-len(self.rows) :]


def is_matrix(table: Table) -> bool:
    """Without labels, only a constant diagonal tells a matrix from any other square of numbers."""
    layout = _layout(table)
    if layout is None:
        return False
    diagonal = {row.cell(layout.left + index) for index, row in enumerate(layout.rows)}
    return bool(layout.heading and layout.labelled) or len(diagonal) == 1


def could_be_matrix(table: Table) -> bool:
    return _layout(table) is not None


def read_matrix(
    table: Table, *, start: str | None = None, end: str | None = None, open_path: bool = False
) -> RouteInstance:
    layout = _layout(table)
    assert layout is not None
    labels, order = _labels(table, layout)
    matrix = _distances(table, layout, order)
    tsp = TSP.from_matrix(matrix, **route_options(labels, start, end, open_path))
    kind = "distances" if tsp.symmetric else "one-way distances, from row to column,"
    style = (table.delimiter or ",", table.decimal)
    return route_instance(tsp, f"a matrix of {kind} between {tsp.n:,} places", style=style)


def _layout(table: Table) -> _Layout | None:
    """Find the square at the foot of the table, beneath any titles."""
    if table.options.columns:
        return None
    for top in range(min(_MOST_TITLE_ROWS, len(table.rows) - 1)):
        first, *rest = rows = table.rows[top:]
        if len(rest) > len(rows[0].cells) + len(rows[-1].cells):
            continue  # Far taller than wide.
        margin = min(len(list(itertools.takewhile(lambda c: not c, row.cells))) for row in rows)
        width = max(len(row.cells) for row in rows) - margin
        names = [row.cell(margin) for row in rest]
        n, headings = len(rest), first.cells[-len(rest) :]
        corner = first.cell(margin) if len(first.cells) - margin > n else ""
        if width == n + 1 and len(first.cells) >= n and all(headings) and all(names):
            shared = len(set(headings) & set(names))
            is_text = not all(map(is_number, headings)) and 2 * shared >= n
            if is_text or (not is_number(corner) and shared == n):
                return _Layout(rest, margin + 1, True, first)
        if width == n == len(first.cells) - margin and all(headings) and _numeric(rest, margin):
            return _Layout(rest, margin, False, first)
        if width == n + 1 and _numeric(rows, margin):
            return _Layout(rows, margin, False, None)
        if width == n + 2 and _numeric(rows, margin + 1):
            return _Layout(rows, margin + 1, True, None)
    return None


def _numeric(rows: list[Row], left: int) -> bool:
    """Judge by the first row and column, so that a fault further in gets a message of its own."""
    edge = rows[0].cells[left:] + [row.cell(left) for row in rows]
    return all(cell in _NO_DISTANCE or is_number(cell) for cell in edge)


def _labels(table: Table, layout: _Layout) -> tuple[list[str] | range, list[int]]:
    """Return the labels in the order of the rows, and the column that belongs to each."""
    n, error = len(layout.rows), table.source.error
    if not (layout.labelled or layout.heading):
        return range(1, n + 1), list(range(n))
    if not layout.labelled:
        return layout.column_labels(), list(range(n))
    labels = [row.cell(layout.left - 1) for row in layout.rows]
    columns = {
        label: c for c, label in enumerate(layout.column_labels() if layout.heading else labels)
    }
    seen = set()
    for row, label in zip(layout.rows, labels, strict=True):
        if label in seen or label not in columns:
            cause = "labels two rows" if label in seen else "labels a row but no column"
            raise error(row.line, f"{label!r} {cause} of the matrix")
        seen.add(label)
    return labels, [columns[label] for label in labels]


def _distances(table: Table, layout: _Layout, order: list[int]) -> np.ndarray:
    rows, n = layout.rows, len(layout.rows)
    cells = np.array([[row.cell(layout.left + c) for c in order] for row in rows], dtype=object)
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
