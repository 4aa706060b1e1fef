"""Tables of distances: square or one triangle, with labels on either side or on none."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from anneal.errors import InputError, warn
from anneal.kernels import Floats
from anneal.storage import RECORDS_A_BATCH, spelling
from anneal.storage.tables import (
    SEPARATOR,
    Batch,
    Table,
    TableRow,
    is_number,
    not_used,
    parse_batches,
    spreadsheet_errors,
    too_wide,
)
from problems.tsp.model import TSP
from problems.tsp.routes import RouteInstance, route_instance, route_options
from problems.tsp.squares import NO_DISTANCE, Square, find_square

_LABELS_OR_DISTANCES = "this row and the first column could be labels or distances"
_MEND_CORNER = "write id in the corner if they are labels, or 0 if they are distances"
#: A caption has a word, which is neither a missing value nor the unit of a zero.
_CAPTION = re.compile(r"(?!\W*(0|(nan?|inf|infinity|null|none|error|false)\W*$)).*[^\W\d]{2}", re.I)
_USUAL_CAPTION = re.compile(r"(?<![a-z])(ids?|from|to|index|name|label|km|miles)\b", re.I)


class _Corner(NamedTuple):
    """The cell above labels that are numbers. It is a caption, or a first zero that was spoilt."""

    row: TableRow
    column: int

    @property
    def cell(self) -> str:
        return self.row.cell(self.column) if self.column >= 0 else ""

    def error(self, table: Table) -> InputError:
        cause = f"with {self.cell[:40]!r} in the corner, " * bool(self.cell) + _LABELS_OR_DISTANCES
        return table.source.error(self.row.line, f"{cause}; {_MEND_CORNER}")


def is_matrix(table: Table) -> bool:
    """Without labels, only a constant diagonal tells a matrix from any other square of numbers."""
    square = find_square(table)
    if square is None or (square.heading and square.beside):
        return square is not None
    counts = Counter(square.diagonal)
    if len(counts) == 1:
        return not square.heading or square.has_filler_diagonal
    # A row that has slid off the diagonal is claimed, so that the error can name its line.
    return 2 * counts["0"] > len(square.rows) and len({row.width for row in square.rows}) > 1


def could_be_matrix(table: Table) -> bool:
    return find_square(table) is not None


def read_matrix(
    table: Table, *, start: str | None = None, end: str | None = None, open_path: bool = False
) -> RouteInstance:
    square = find_square(table)
    assert square is not None
    corner = _corner(table, square)
    if corner and any(spreadsheet_errors([corner.cell])):
        raise corner.error(table)
    columns = _checked_columns(table, square)
    table.require_calculated(square.rows, columns)
    _refuse_other_widths(table, square)
    matrix = _distances(table, square, columns)
    left_out = _other_columns(table, square)
    if not (square.heading or square.beside or square.is_triangle):
        _refuse_edges_as_distances(table, square, matrix)
        _refuse_labels_as_distances(table, square, matrix)
    if corner:
        _refuse_distances_as_labels(table, square, corner, matrix)
    if square.heading and square.beside:
        _warn_of_other_spellings(square.labels, [square.heading.label(c) for c in columns])
    tsp = TSP.from_matrix(matrix, **route_options(square.labels, start, end, open_path))
    kind = "distances" if tsp.symmetric else "one-way distances, from row to column,"
    description = f"a matrix of {kind} between {tsp.n:,} places{not_used(left_out)}"
    return route_instance(tsp, description, style=(table.delimiter or ",", table.decimal))


def _checked_columns(table: Table, square: Square) -> list[int]:
    columns: dict[int, None] = {}  # A set that keeps its order.
    seen = set()
    for row, label, column in zip(square.rows, square.labels, square.columns, strict=True):
        if column is None or column in columns or label in seen or label == "":
            table.require_calculated([square.heading or row, row])
            cause = "two rows" if column in columns or label in seen else "a row but no column"
            raise table.source.error(row.line, f"{label!r} labels {cause} of the matrix")
        seen.add(label)
        columns[column] = None
    if square.heading:
        table.require_calculated([square.heading], columns)
    if square.beside and not square.heading:
        table.require_calculated(square.rows)
    return list(columns)


def _refuse_other_widths(table: Table, square: Square) -> None:
    """Rows may stop short, as a triangle's do, if the diagonal shows that nothing has slid."""
    width = max(column or 0 for column in square.columns) + 1
    heading = square.heading or TableRow(0, [""] * width, width)
    width, is_text = len(heading.cells), table.delimiter is not None
    where = f"where the matrix has {width} columns"
    if is_text or not (square.heading and square.beside):
        for row in too_wide(heading, square.rows, last_is_filled=not is_text):
            raise table.width_error(row, width, where)
    if not is_text or all(row.width >= width for row in square.rows):
        return
    diagonal = square.diagonal
    usual = Counter(diagonal).most_common(1)[0][0]
    steps = {len(b.cells) - len(a.cells) for a, b in itertools.pairwise(square.rows)}
    for row, cell in zip(square.rows, diagonal, strict=True):
        if cell != usual and steps != {1}:
            if square.is_triangle or row.width >= width:
                cause = f"the diagonal has {cell!r} here and {usual!r} in other rows"
                raise table.source.error(row.line, f"{cause}; is a cell missing, or one too many?")
            raise table.width_error(row, width, where)


def _other_columns(table: Table, square: Square) -> list[str]:
    """Name the columns of remarks, and refuse one that belongs to a row that was lost."""
    heading, rows, names = square.heading, square.rows, []
    if heading is None:
        return []
    width = max(len(row.cells) for row in [heading, *rows])
    for column in sorted(set(range(width)) - set(square.columns)):
        name, cells = heading.cell(column), [row.cell(column) for row in rows]
        if [row.label(column) for row in rows] == square.labels:
            continue
        filled = [cell for cell in cells if cell not in NO_DISTANCE]
        if name and (any(map(is_number, filled)) if filled else square.is_triangle or "-" in cells):
            cause = f"{heading.label(column)!r} labels a column of numbers but no row"
            raise table.source.error(heading.line, f"{cause}; add the row, or remove the column")
        if filled:
            names.append(repr(name) if name else f"column {column + 1}")
    return names


def _warn_of_other_spellings(beside: Sequence[str], above: list[str]) -> None:
    pairs = [(a, b) for a, b in zip(beside, above, strict=True) if spelling(a) != spelling(b)]
    for row, column in pairs[:1]:
        more = f", and likewise {len(pairs) - 1:,} more" * (len(pairs) > 1)
        message = f"the row {row!r} and the column {column!r} are taken as one place{more}"
        warn(f"{message}; spell them alike if they are")


def _refuse_edges_as_distances(table: Table, square: Square, matrix: Floats) -> None:
    """Two edges make a square, and so do three with weights."""
    n, ends = len(matrix), [column or 0 for column in square.columns[:2]]
    if n > 3 or square.has_filler_diagonal or (n == 3 and (matrix == matrix.T).all()):
        return
    if all(row.cell(column).isdigit() for row in square.rows for column in ends):
        columns = f"source={ends[0] + 1},target={ends[1] + 1}" + f",weight={ends[1] + 2}" * (n == 3)
        raise table.source.error(
            square.rows[0].line,
            f"these rows could be {n} edges or a matrix; give --columns {columns} if they are "
            "edges, or write 0 along the diagonal",
        )


def _refuse_labels_as_distances(table: Table, square: Square, matrix: Floats) -> None:
    """With a number in the corner, the same ids above and beside pass for one more place."""
    above, beside = matrix[0, 1:], matrix[1:, 0]
    corner, *diagonal = square.diagonal
    is_odd_corner = corner != "0" and set(diagonal) == {"0"} and len(diagonal) > 2
    if sorted(above) == sorted(beside) and (is_odd_corner or _may_be_ids(above, matrix[1:, 1:])):
        raise table.source.error(
            square.rows[0].line,
            f"{_LABELS_OR_DISTANCES}; write id in the corner if they are labels, or put a row of "
            "names above if they are distances",
        )


def _corner(table: Table, square: Square) -> _Corner | None:
    """Return the corner of a square whose labels could be the distances of one more place."""
    if not square.beside or not all(map(is_number, square.labels)):
        return None
    column = min(column for column in square.columns if column is not None) - 1
    if square.heading:
        while column > 0 and is_number(square.heading.cell(column)):  # Distances may repeat.
            column -= 1
        return None if square.is_triangle else _Corner(square.heading, column)
    # The first row of a lower triangle passes for a title.
    titles = table.rows[: -len(square.rows)]
    if titles and len(titles[-1].cells) == column + 1 == len(square.rows[0].cells) - 1:
        return _Corner(titles[-1], column)
    return None


def _refuse_distances_as_labels(
    table: Table, square: Square, corner: _Corner, matrix: Floats
) -> None:
    """With no number in the corner, a bare matrix's first row and column pass for labels."""
    spellings = list(map(spelling, square.labels))
    is_whole = all(label.isdecimal() for label in spellings)
    numbers = np.array(spellings if is_whole else [], float)
    if set(square.diagonal) == {corner.cell}:
        if corner.cell or not _are_ids(numbers, matrix):
            advice = "write 0 along the diagonal, and in the corner too only if they are distances"
            raise table.source.error(corner.row.line, f"{_LABELS_OR_DISTANCES}; {advice}")
        return
    is_caption = _CAPTION.match(corner.cell)
    if corner.cell == "#" or (is_caption and _USUAL_CAPTION.search(corner.cell)):
        return
    may_be_ids = _may_be_ids(numbers, matrix)
    is_rising = is_whole and (np.diff(numbers) > 0).all()
    if not (is_caption or is_rising or may_be_ids):
        raise corner.error(table)
    if corner.cell and not (may_be_ids and (is_caption or _are_ids(numbers, matrix))):
        warn(
            f"{corner.cell[:40]!r} on line {corner.row.line} is taken as a caption, and the first "
            f"column as labels; {_MEND_CORNER}"
        )


def _may_be_ids(numbers: Floats, between: Floats) -> bool:
    """Real distances break the triangle inequality too, but seldom in order or at every pair."""
    if (numbers % 1).any() or len(set(numbers)) < max(2, len(numbers)):
        return False
    is_line, broken, n = True, 0, len(numbers)
    for number, distances in zip(numbers, between, strict=True):
        apart = abs(number - numbers)
        is_line &= bool((distances == apart).all())
        excess = np.maximum(apart - distances, distances - number - numbers)
        broken += int((excess[apart > 0] > 1).sum())  # Rounding accounts for 1.
    if is_line:
        return False  # They are stops along a line.
    is_rising = (np.diff(numbers) > 0).all()
    return bool(broken == n * (n - 1) or (is_rising and broken) or _are_ids(numbers, between))


def _are_ids(numbers: Floats, between: Floats) -> bool:
    """They count in ones, or rise further than distances from one place to the others could."""
    if len(numbers) < 3 or (numbers % 1).any():
        return False
    by_chance = len(numbers) < 5 and 1 < numbers.min() < 10  # As in a rectangle's 3, 4 and 5.
    is_count = (np.diff(np.sort(numbers)) == 1).all() and not by_chance
    return bool(is_count or ((np.diff(numbers) > 0).all() and np.ptp(numbers) > 2 * between.max()))


def _distances(table: Table, square: Square, columns: Sequence[int]) -> Floats:
    rows, n = square.rows, len(square.rows)
    if list(columns) == list(in_order := range(columns[0], columns[0] + n)):
        columns = in_order
    # For each row, the slice of it that lies in that half of the matrix.
    below, above = [slice(0, i) for i in range(n)], [slice(i + 1, n) for i in range(n)]

    def bands(*halves: list[slice]) -> Iterator[list[tuple[int, slice]]]:
        """Yield the row and the slice of each stretch of cells, for some rows at a time."""
        stretches = [(i, half[i]) for i in range(n) for half in halves]
        stretches = [(i, part) for i, part in stretches if part.start < part.stop]
        step = RECORDS_A_BATCH * len(halves) // n + 1
        return (stretches[first : first + step] for first in range(0, len(stretches), step))

    def batches(*halves: list[slice]) -> Iterator[Batch]:
        for band in bands(*halves):
            text = SEPARATOR.join([rows[i].joined(columns[part]) for i, part in band])
            counts = [part.stop - part.start for _, part in band]
            yield text, np.repeat([rows[i].line for i, _ in band], counts)

    def is_blank(half: list[slice]) -> bool:
        return all(set(text.split(SEPARATOR)) <= set(NO_DISTANCE) for text, _ in batches(half))

    halves = [half for half in (below, above) if not is_blank(half)] or [below, above]
    matrix, values = np.zeros((n, n)), parse_batches(table, lambda: batches(*halves), "a distance")
    for band, found in zip(bands(*halves), values, strict=True):
        for i, part in band:
            matrix[i, part], found = np.split(found, [part.stop - part.start])
    if len(halves) == 1:
        if not (square.heading or square.has_filler_diagonal):
            raise table.source.error(
                rows[0].line,
                f"this triangle has {n} places if it includes the diagonal, and {n + 1} if not; "
                "write the diagonal, with a 0 for each place",
            )
        return matrix + matrix.T
    is_zero = [not any(matrix[i, part].any() for i, part in enumerate(half)) for half in halves]
    if n > 2 and sum(is_zero) == 1:
        raise table.source.error(
            None, "one triangle is all zeros; leave it blank if distances are the same both ways"
        )
    return matrix
