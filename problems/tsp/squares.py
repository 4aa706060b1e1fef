"""Finds the square of distances in a table, and its labels."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from anneal.storage import skeletons, spelling
from anneal.storage.tables import SEPARATOR, Table, TableRow, is_number

NO_DISTANCE = ("", "-", "–", "—")
_MOST_TITLE_ROWS = 20
_SIZE = re.compile(rf"{SEPARATOR}(-?[0-9]+(?:\.[0-9]*)?(?:[eE][+-]?[0-9]+)?|)")


class Square(NamedTuple):
    rows: list[TableRow]
    labels: Sequence[Any]
    #: The column that belongs to each row, or None if its label heads none.
    columns: Sequence[int | None]
    #: The row of labels above, if there is one.
    heading: TableRow | None = None
    #: Whether there are labels beside the rows.
    beside: bool = False

    @property
    def diagonal(self) -> list[str]:
        pairs = zip(self.rows, self.columns, strict=True)
        return [_plain(row.cell(column)) for row, column in pairs if column is not None]

    @property
    def has_filler_diagonal(self) -> bool:
        """It holds zeros, blanks, or one number that the triangle inequality bars as a distance."""
        cells = set(self.diagonal)
        if not any(is_number(cell) and cell != "0" for cell in cells):
            return True
        others = (
            _roughly_largest(row.joined(columns))
            for row, own in zip(self.rows, self.columns, strict=True)
            if (columns := [column or 0 for column in self.columns if column != own])
        )
        filler = _roughly_largest(cells.pop())
        is_constant = not cells and len(self.rows) > 1
        return is_constant and (filler < 0 or all(2 * other < filler for other in others))

    @property
    def is_triangle(self) -> bool:
        first, last = self.columns[0] or 0, self.columns[-1] or 0
        return self.rows[0].cell(last) in NO_DISTANCE or self.rows[-1].cell(first) in NO_DISTANCE


def find_square(table: Table) -> Square | None:
    """Find the square at the foot of the table. A title is narrower, and is not numbers.

    Labels on both sides show where the square begins, so there one row of numbers may be a title.
    """
    if table.options.columns:
        return None
    widest_title = numeric_titles = 0
    for top, first in enumerate(table.rows[: min(_MOST_TITLE_ROWS, len(table.rows) - 1)]):
        height = len(table.rows) - top
        if height <= len(first.cells) + len(table.rows[-1].cells):
            rows = table.rows[top:]
            square = _labelled_twice(rows[0], rows[1:])
            if square and (not numeric_titles or square.has_filler_diagonal):
                return square
            square = None if numeric_titles else _by_shape(rows)
            if square and widest_title < max(2, len(square.rows)):
                return square
        filled = sum(map(bool, first.cells))
        numeric_titles += filled > 1 and 2 * sum(map(is_number, first.cells)) > filled
        if numeric_titles > 1:
            return None
        widest_title = max(widest_title, filled)
    return None


def _labelled_twice(heading: TableRow, rows: list[TableRow]) -> Square | None:
    """Match rows to columns by label, so that their order and any other columns don't matter."""
    headed = _Headings(heading)
    for column in range(len(heading.cells) + 1):
        first = [row.label(column) for row in rows[:3]]
        # Beside numbers, a number in the corner is a distance.
        if all(headed.find(name) is None for name in first) or (
            is_number(heading.cell(column)) and any(map(is_number, first))
        ):
            continue
        labels = [row.label(column) for row in rows]
        found = [headed.find(name) for name in labels]
        # R leaves out the corner cell.
        shift = int(column == 0 and 0 in found and any(r.width > heading.width for r in rows))
        columns = [None if at is None else at + shift for at in found]
        matched = {at for at in columns if at is not None}
        if column in matched or (column >= len(heading.cells) and None in found):
            continue
        if len(matched) >= max(2, len(rows) / 2) and _hold_distances(rows[:3], matched):
            cells = [""] * shift + list(heading.cells) + [""] * (column + 1 - len(heading.cells))
            heading = TableRow(heading.line, cells, max(len(cells), heading.width + shift))
            return Square(rows, labels, columns, heading, beside=True)
    return None


def _hold_distances(rows: list[TableRow], columns: set[int]) -> bool:
    """In a list of edges too, one row's labels come again in the rows below."""
    cells = [row.cell(column) for row in rows for column in columns]
    return 2 * sum(cell in NO_DISTANCE or is_number(cell) for cell in cells) >= len(cells)


class _Headings:
    """Finds the column of a label. Like any heading, its own may be spelt a little differently."""

    def __init__(self, heading: TableRow) -> None:
        names = {heading.label(c): c for c, cell in enumerate(heading.cells) if cell}
        self._spelt = {spelling(name): column for name, column in names.items()}
        self._alike = {form: column for name, column in names.items() for form in skeletons(name)}

    def find(self, label: str) -> int | None:
        if (column := self._spelt.get(spelling(label))) is not None:
            return column
        shared = skeletons(label) & self._alike.keys()
        return min((self._alike[form] for form in shared), default=None)


def _by_shape(rows: list[TableRow]) -> Square | None:
    """Recognise a square with labels above it, beside it, or nowhere."""
    left = min(len(list(itertools.takewhile(lambda cell: not cell, row.cells))) for row in rows)
    n, first = len(rows), rows[0]
    # Most rows end together, but for a triangle's. One that doesn't gets a message of its own.
    right, count = Counter(len(row.cells) for row in rows).most_common(1)[0]
    if 2 * count <= n or n < 3:
        right = max(len(row.cells) for row in rows)
    headings = [first.label(column) for column in range(left, len(first.cells))]
    is_heading = right == len(first.cells) or not any(map(is_number, headings))
    if is_heading and len(headings) == n - 1 and all(headings) and _numeric(rows[1:], left):
        square = Square(rows[1:], headings, range(left, len(first.cells)), first)
    elif right - left == n and _numeric(rows, left):
        square = Square(rows, range(1, n + 1), range(left, right))
    elif right - left == n + 1 and _numeric(rows, left + 1):
        labels = [row.label(left) for row in rows]
        square = Square(rows, labels, range(left + 1, right), beside=True)
    else:
        return None
    return None if _may_be_another_table(square) else square


def _may_be_another_table(square: Square) -> bool:
    """Numbers fall into a square by chance when a row or column is lost."""
    rows, first, n = square.rows, square.columns[0] or 0, len(square.rows)
    if (square.heading or square.beside) and (
        n == 1 or all(is_number(label) or label in NO_DISTANCE for label in square.labels)
    ):
        return not square.has_filler_diagonal
    above = [row.cell(first + index + 1) for index, row in enumerate(rows[:-1])]
    below = [row.cell(first + index) for index, row in enumerate(rows[1:])]
    has_slid = n > 2 and any(set(map(_plain, cells)) == {"0"} for cells in (above, below))
    return has_slid and not square.has_filler_diagonal


def _plain(cell: str) -> str:
    """Return one spelling for each whole number, and for every way to write zero."""
    digits = cell.lower().partition("e")[0]
    return "0" if is_number(cell) and not digits.strip("0.,+-−") else spelling(cell)


def _roughly_largest(cells: str) -> float:
    """Return the largest size among joined cells, before the table's decimal mark is known."""
    sizes = _SIZE.findall(SEPARATOR + cells)
    return np.loadtxt([" ".join(sizes) + " 0" * ("" in sizes)]).max()


def _numeric(rows: list[TableRow], left: int) -> bool:
    """Judge by the first row and column, so that a fault further in gets a message of its own."""
    edge = [*rows[0].cells[left:], *(row.cell(left) for row in rows)]
    return all(cell in NO_DISTANCE or is_number(cell) for cell in edge)
