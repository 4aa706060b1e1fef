"""Turns a file into rows of text."""

import collections
import csv
import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from anneal.errors import InputError
from anneal.storage.options import OptionDoesNotApply
from anneal.storage.source import Source
from anneal.storage.tables.cells import Uncalculated, shown
from anneal.storage.tables.delimited import csv_rows, text_lines, text_rows
from anneal.storage.tables.numbers import is_number
from anneal.storage.tables.packed import SEPARATOR, PackedCells
from anneal.storage.tables.workbook import sheet_rows

TEXT_SUFFIXES = (".csv", ".tsv", ".tab")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
#: Enough for a labelled matrix of 5,000 places.
MOST_CELLS = 26_000_000
MOST_ROWS = 5_000_000
#: A header may come after this many rows of titles and notes.
HEADER_WITHIN = 100
#: What numbers are mostly written with.
FIGURES = "0123456789.,+-eE' "

#: A comma also serves as a decimal mark, so it loses a tie.
_DELIMITERS = ("\t", ";", "|", ",")
COMMENT = re.compile(r"^[#%]+( .*)?$", re.MULTILINE)


@dataclass(frozen=True)
class TableOptions:
    """What settles a table that could be read in more than one way."""

    columns: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None


class TableRow(NamedTuple):
    line: int
    #: Stripped, and without the empty cells at the end.
    cells: Sequence[str]
    #: The number of cells, with the empty ones at the end.
    width: int

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""

    def joined(self, indices: Sequence[int]) -> str:
        """Return one or more cells with `SEPARATOR` between them. A range is quickest."""
        cells = self.cells
        is_stretch = isinstance(indices, range) and indices.step == 1
        if isinstance(cells, PackedCells) and is_stretch and indices[-1] < len(cells):
            return cells.joined(indices[0], indices[-1] + 1)
        padded = [*cells, *[""] * (max(indices) + 1 - len(cells))]
        return SEPARATOR.join([padded[index] for index in indices])

    def label(self, index: int) -> str:
        """Return a cell as it is shown, which in a workbook may be 00501 for 501."""
        return shown(self.cell(index))


@dataclass
class Table:
    """The rows of a file that are not blank."""

    source: Source
    options: TableOptions
    rows: list[TableRow]
    #: None for a workbook.
    delimiter: str | None
    #: The mark that the numbers turned out to have.
    decimal: str = "."

    @cached_property
    def words_on_top(self) -> list[dict[int, str]]:
        """For each row that could be the header, its cells that are more than figures."""
        rows = (enumerate(row.cells) for row in self.rows[:HEADER_WITHIN])
        return [{column: cell for column, cell in row if cell.strip(FIGURES)} for row in rows]

    def require_calculated(
        self, rows: Iterable[TableRow], columns: Iterable[int] | None = None
    ) -> None:
        """Refuse a workbook's formula that has no result, in these columns or else in any."""
        wanted = None if columns is None else set(columns)
        for row in rows if self.delimiter is None else ():
            for column, cell in enumerate(row.cells):
                if isinstance(cell, Uncalculated) and (wanted is None or column in wanted):
                    raise self.source.error(row.line, cell.complaint)

    def width_error(self, row: TableRow, expected: int, where: str) -> InputError:
        """Return the error for a row whose cells may have slid into the wrong columns."""
        found = len(row.cells) if len(row.cells) > expected else row.width
        mark = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}[
            self.delimiter or ","
        ]
        advice = (
            f"put quotes round a name or a number that holds a {mark}, or add the heading"
            if found > expected
            else f"fill in the missing cell, or keep its {mark} if it is empty"
        )
        return self.source.error(row.line, f"{found} cell{'s' * (found != 1)} {where}; {advice}")


def read_table(
    source: Source, options: TableOptions | None = None, *, delimiter: str | None = None
) -> Table:
    """Leave `options` out for a file to which the command's options don't apply."""
    advice = ", or name its encoding, as in --encoding cp1252 or utf-16" if options else ""
    options = options or TableOptions()
    if options.decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be . or , and not {options.decimal!r}")
    if source.suffix in WORKBOOK_SUFFIXES:
        return Table(source, options, _tidied(source, sheet_rows(source, options.sheet)), None)
    if options.sheet is not None:
        raise OptionDoesNotApply("sheet", f"{source.path}: --sheet applies only to a workbook")
    text = _decode(source, options.encoding, "save it as CSV UTF-8" + advice)
    top = re.sub("\r\n?", "\n", text[:200_000])
    delimiter = delimiter or _delimiter(COMMENT.sub("", top).strip("\n") or top)
    if text.count(delimiter) > MOST_CELLS or max(map(text.count, "\r\n")) > MOST_ROWS:
        raise too_large(source)
    if delimiter == " ":
        lines = [line.strip().replace("\t", " ") for line in text_lines(text)]
        _refuse_doubtful_comments(source, lines)
        text = "\n".join("" if COMMENT.match(line) else line for line in lines)
        del lines
    return Table(source, options, _tidied(source, text_rows(source, text, delimiter)), delimiter)


def _refuse_doubtful_comments(source: Source, lines: list[str]) -> None:
    """Between spaces, a # could be a label, unless it is above all rows or they are numbered."""
    rows = [index for index, line in enumerate(lines) if line and not COMMENT.match(line)]
    if all(is_number(lines[index].partition(" ")[0]) for index in rows[1:] or rows):
        return
    for line, text in enumerate(lines[rows[0] :], rows[0] + 1):
        if COMMENT.match(text):
            advice = "move a comment to the top, or put quotes round a label"
            raise source.error(line, f"{text[0]!r} could begin a comment or be a label; {advice}")


def too_large(source: Source) -> InputError:
    return source.error(
        None, f"a table may have {MOST_ROWS:,} rows and {MOST_CELLS:,} cells at most"
    )


def _decode(source: Source, encoding: str | None, advice: str) -> str:
    try:
        text = source.data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is not an encoding of text") from None
    except UnicodeError as error:
        line = source.data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise source.error(line, f"this is not {encoding or 'UTF-8'} text; {advice}") from None
    if "\0" in text:
        raise source.error(None, f"this is not {encoding or 'UTF-8'} text; {advice}")
    return text


def _delimiter(text: str) -> str:
    """Names hold spaces, so spaces part cells only if nothing else does, or between numbers."""
    best = max(_DELIMITERS, key=lambda candidate: _fit(text, candidate))
    top = "\n".join(text.strip().split("\n", 100)[:100])
    cells = filter(None, map(str.strip, top.replace("\n", best).split(best)))
    is_spaced = all(map(is_number, top.split())) and not all(map(is_number, cells))
    return " " if is_spaced or not any(_fit(text, best)) else best


def _fit(text: str, delimiter: str) -> tuple[int, int]:
    """The right delimiter sets the most numbers free, and gives the most rows of one width."""
    try:
        top = itertools.islice(csv_rows(text_lines(text), delimiter), 100)
        rows = [row for row in top if len(row) > 1]
    except csv.Error:
        return 0, 0
    widths = collections.Counter(map(len, rows))
    return sum(is_number(c.strip()) for row in rows for c in row), max(widths.values(), default=0)


def _tidied(source: Source, numbered: Iterable[tuple[int, list[str] | str]]) -> list[TableRow]:
    """Each row comes as its cells or, if it is wide, with `SEPARATOR` between them."""
    count, rows = 0, []
    cells: Sequence[str]
    for line, given in numbered:
        if isinstance(given, str):
            filled = given.rstrip(SEPARATOR)
            cells = PackedCells(filled) if filled else ()
            width = max(len(cells), 1) + len(given) - len(filled)
        else:
            width = len(given)
            while given and not given[-1]:
                given.pop()
            cells = tuple(given)
        count += width
        if count > MOST_CELLS + MOST_ROWS or line > MOST_ROWS:
            raise too_large(source)
        if cells:
            rows.append(TableRow(line, cells, width))
    return rows
