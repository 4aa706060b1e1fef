"""Turns a file into rows of text."""

import collections
import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from anneal.errors import InputError
from anneal.storage.options import OptionDoesNotApply
from anneal.storage.source import Source
from anneal.storage.tables.cells import Uncalculated, shown
from anneal.storage.tables.numbers import is_number
from anneal.storage.tables.packed import CELLS_A_PIECE, SEPARATOR, PackedCells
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
_CHARACTERS_A_BUFFER = 2**16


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

    def joined(self, *groups: Sequence[int]) -> str:
        """Return the cells at these indices with `SEPARATOR` between them. Ranges are quickest."""
        cells, groups = self.cells, tuple(filter(None, groups))
        if isinstance(cells, PackedCells) and all(
            isinstance(group, range) and group.step == 1 and group.stop <= len(cells)
            for group in groups
        ):
            return SEPARATOR.join(cells.joined(group[0], group[-1] + 1) for group in groups)
        padded = list(cells)
        padded += [""] * (max(map(max, groups)) + 1 - len(padded))
        return SEPARATOR.join([padded[index] for group in groups for index in group])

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
        rows = _tidied(source, sheet_rows(source, options.sheet))
        return Table(source, options, list(rows), None)
    if options.sheet is not None:
        raise OptionDoesNotApply("sheet", f"{source.path}: --sheet applies only to a workbook")
    text = _decode(source, options.encoding, "save it as CSV UTF-8" + advice)
    top = re.sub("\r\n?", "\n", text[:200_000])
    delimiter = delimiter or _delimiter(COMMENT.sub("", top).strip("\n") or top)
    if text.count(delimiter) > MOST_CELLS or max(map(text.count, "\r\n")) > MOST_ROWS:
        raise too_large(source)
    if delimiter == " ":
        lines = [line.strip().replace("\t", " ") for line in _lines(text)]
        _refuse_doubtful_comments(source, lines)
        text = "\n".join("" if COMMENT.match(line) else line for line in lines)
        del lines
    rows = _tidied(source, _text_rows(source, text, delimiter))
    return Table(source, options, list(map(_packed, rows)), delimiter)


def _packed(row: TableRow) -> TableRow:
    return row._replace(cells=PackedCells(row.cells)) if len(row.cells) > CELLS_A_PIECE else row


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
        rows = [row for row in itertools.islice(_reader(text, delimiter), 100) if len(row) > 1]
    except csv.Error:
        return 0, 0
    widths = collections.Counter(map(len, rows))
    return sum(is_number(c.strip()) for row in rows for c in row), max(widths.values(), default=0)


def _reader(text: str, delimiter: str, ending: str = "") -> Any:
    return csv.reader(_lines(text, ending), delimiter=delimiter, skipinitialspace=True)


def _lines(text: str, ending: str = "") -> Iterator[str]:
    """Yield the lines of `text + ending`, with their ends, without holding them all."""
    first, last = 0, -1
    while last < len(text):
        last = text.find("\n", first + _CHARACTERS_A_BUFFER) + 1 or len(text)
        piece, first = text[first:last] + ending * (last == len(text)), last
        # Text would also be split at form feeds and the like, which end no row.
        for line in piece.encode(errors="surrogatepass").splitlines(keepends=True):
            yield line.decode(errors="surrogatepass")


def _text_rows(source: Source, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    # The last row is ours, so that a quote which swallows the rest of the file shows.
    reader, line, cells = _reader(text, delimiter, ending="\n\0"), 1, []
    try:
        for cells in reader:
            if cells[-1:] and cells[-1].endswith("\0"):
                break
            yield line, list(map(str.strip, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise source.error(line, f"{error}; is a quote left open?") from None
    if cells != ["\0"]:
        raise source.error(line, "a quote opens here and never closes")


def _tidied(source: Source, numbered: Iterable[tuple[int, list[str]]]) -> Iterator[TableRow]:
    count = 0
    for line, cells in numbered:
        width = len(cells)
        count += width
        if count > MOST_CELLS + MOST_ROWS or line > MOST_ROWS:
            raise too_large(source)
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield TableRow(line, cells, width)
