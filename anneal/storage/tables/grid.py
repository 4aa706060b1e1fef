"""Turns a file into rows of text."""

import collections
import csv
import io
import itertools
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from anneal.errors import InputError
from anneal.storage.source import MAX_BYTES, Source
from anneal.storage.tables.numbers import is_number

TEXT_SUFFIXES = (".csv", ".tsv", ".tab")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
#: Enough for a labelled matrix of 5,000 places.
MOST_CELLS = 26_000_000
MOST_ROWS = 5_000_000

#: A comma also serves as a decimal mark, so it loses a tie.
_DELIMITERS = ("\t", ";", "|", ",")


@dataclass(frozen=True)
class TableOptions:
    """What settles a table that could be read in more than one way."""

    columns: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None


class Row(NamedTuple):
    line: int
    #: Stripped, and without the empty cells at the end.
    cells: list[str]

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


@dataclass
class Table:
    """The rows of a file that are not blank."""

    source: Source
    options: TableOptions
    rows: list[Row]
    #: None for a workbook.
    delimiter: str | None
    #: The mark that the numbers turned out to have.
    decimal: str = "."


def read_table(source: Source, options: TableOptions | None = None) -> Table:
    """Leave `options` out for a file to which the command's options don't apply."""
    advice = ", or name its encoding, as in --encoding cp1252 or utf-16" if options else ""
    options = options or TableOptions()
    if options.decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be . or , and not {options.decimal!r}")
    if source.suffix in WORKBOOK_SUFFIXES:
        return Table(source, options, _sheet_rows(source, options.sheet), None)
    if options.sheet is not None:
        raise source.error(None, "--sheet applies only to a workbook")
    text = _decode(source, options.encoding, "save it as CSV UTF-8" + advice)
    delimiter = max(_DELIMITERS, key=lambda candidate: _fit(text[:200_000], candidate))
    if text.count(delimiter) > MOST_CELLS or max(map(text.count, "\r\n")) > MOST_ROWS:
        raise _too_large(source)
    return Table(source, options, _tidied(source, _text_rows(source, text, delimiter)), delimiter)


def _too_large(source: Source) -> InputError:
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


def _fit(text: str, delimiter: str) -> tuple[int, int]:
    """The right delimiter sets the most numbers free, and gives the most rows of one width."""
    try:
        rows = [row for row in itertools.islice(_reader(text, delimiter), 100) if len(row) > 1]
    except csv.Error:
        return 0, 0
    widths = collections.Counter(map(len, rows))
    return sum(is_number(c.strip()) for row in rows for c in row), max(widths.values(), default=0)


def _reader(text: str, delimiter: str) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _text_rows(source: Source, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    # The last row is ours, so that a quote which swallows the rest of the file shows.
    reader, line, cells = _reader(text + "\n\0", delimiter), 1, []
    try:
        for cells in reader:
            if cells[-1:] and cells[-1].endswith("\0"):
                break
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise source.error(line, f"{error}; is a quote left open?") from None
    if cells != ["\0"]:
        raise source.error(line, "a quote opens here and never closes")


def _tidied(source: Source, numbered: Iterable[tuple[int, list[str]]]) -> list[Row]:
    rows, count = [], 0
    for line, raw in numbered:
        count += len(raw)
        if count > MOST_CELLS + MOST_ROWS or line > MOST_ROWS:
            raise _too_large(source)
        cells = [cell.strip() for cell in raw]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(line, cells))
    return rows


def _sheet_rows(source: Source, wanted: str | None) -> list[Row]:
    try:
        import openpyxl
    except ImportError:
        advice = 'install the extra with pip install ".[excel]", or save the sheet as CSV'
        raise source.error(None, f"reading a workbook needs openpyxl: {advice}") from None
    try:
        parts = zipfile.ZipFile(io.BytesIO(source.data)).infolist()
        if sum(part.file_size for part in parts) > MAX_BYTES:
            raise source.error(None, f"it unpacks to more than {MAX_BYTES // 2**20} MiB, the limit")
        with warnings.catch_warnings(action="ignore"):  # They are about styles that we don't read.
            book = openpyxl.load_workbook(io.BytesIO(source.data), read_only=True, data_only=True)
            return _tidied(source, _cells_of(_choose_sheet(source, book, wanted)))
    except InputError:
        raise
    except Exception:  # Damage can surface as almost any error of zipfile, XML or openpyxl.
        raise source.error(None, "this is not an Excel workbook, or it is damaged") from None


def _choose_sheet(source: Source, book: Any, wanted: str | None) -> Any:
    sheets = book.worksheets
    if wanted is None:
        fitting = [s for s in sheets if s.sheet_state == "visible" and _holds_table(s)] or sheets[
            :1
        ]
    else:
        fitting = [s for s in sheets if s.title.strip().casefold() == wanted.strip().casefold()]
    if len(fitting) != 1:
        cause = "several sheets hold tables" if wanted is None else f"there is no sheet {wanted!r}"
        names = ", ".join(repr(sheet.title) for sheet in fitting or sheets)
        raise source.error(None, f"{cause}; choose with --sheet from {names}")
    return fitting[0]


def _holds_table(sheet: Any) -> bool:
    return any(sum(map(bool, cells)) > 1 for _, cells in itertools.islice(_cells_of(sheet), 100))


def _cells_of(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # Some programs declare the wrong size.
    for line, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        yield line, ["" if value is None else str(value) for value in values]
