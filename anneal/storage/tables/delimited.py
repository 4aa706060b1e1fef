"""Splits delimited text into lines, and lines into cells."""

import csv
import functools
import io
from collections.abc import Iterable, Iterator
from typing import Any

from anneal.storage.source import Source
from anneal.storage.tables.packed import CELLS_A_PIECE, SEPARATOR

_CHARACTERS_A_BUFFER = 2**12
_LONG_LINE = 2**9
#: A quote, and the characters of ASCII that are stripped from a cell.
_SPECIAL = '"' + "".join(filter(str.isspace, map(chr, range(128))))


def csv_rows(lines: Iterable[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def text_lines(text: str) -> Iterator[str]:
    """Yield the lines with their ends, without holding them all."""
    first, end = 0, "\n" if "\n" in text else "\r"
    while first < len(text):
        last = text.find(end, first + _CHARACTERS_A_BUFFER) + 1 or len(text)
        piece, first = text[first:last], last
        if piece.find("\n", 0, -1) == piece.find("\r", 0, -2) == -1 and piece[-1] == "\n":
            yield piece  # A long line is a piece of its own.
        else:  # `splitlines` would also split at form feeds and the like, which end no row.
            yield from io.StringIO(piece, newline="")


def text_rows(source: Source, text: str, delimiter: str) -> Iterator[tuple[int, list[str] | str]]:
    """Yield each row's line and stripped cells. A wide row's have `SEPARATOR` between them."""
    lines = _LinesForCsv(text, delimiter)
    shared = functools.lru_cache(2**12)(str.strip)  # A cell that often recurs is one string.
    line = 1
    try:
        for cells in csv_rows(lines, delimiter):
            if lines.is_spent:
                raise source.error(line, "a quote opens here and never closes")
            if lines.plain_end or len(cells) > CELLS_A_PIECE:
                yield line, SEPARATOR.join(map(str.strip, cells)) + lines.take_plain_end()
            else:
                yield line, list(map(shared, cells))
            line = lines.count + 1
    except csv.Error as error:
        raise source.error(line, f"{error}; is a quote left open?") from None


class _LinesForCsv:
    """`csv` makes a string of each cell, so the plain end of a long line is kept from it.

    In that end no cell is quoted or padded, so each delimiter parts two cells as they stand.
    """

    def __init__(self, text: str, delimiter: str) -> None:
        self._text, self._delimiter = text, delimiter
        # Where spaces part the cells, several count as one.
        self._special = set(_SPECIAL) - {delimiter} | ({"  "} if delimiter == " " else set())
        self.count, self.plain_end, self.is_spent = 0, "", False

    def __iter__(self) -> Iterator[str]:
        for line in text_lines(self._text):
            self.count += 1
            if len(line) < _LONG_LINE or not (cut := self._cut(line)):
                yield line
                continue
            self.plain_end = line[cut:]
            yield line[:cut]
            if self.plain_end:  # It wasn't taken, since it lies within quotes.
                end, self.plain_end = self.plain_end, ""
                yield end
        self.is_spent = True

    def take_plain_end(self) -> str:
        end, self.plain_end = self.plain_end, ""
        return end.rstrip("\r\n").replace(self._delimiter, SEPARATOR)

    def _cut(self, line: str) -> int:
        """Return the position of the delimiter that begins the plain end, or 0 if there is none."""
        body = line.rstrip("\r\n")
        start = max(body.rfind(mark) + len(mark) for mark in self._special)
        cut = body.find(self._delimiter, max(start, 1))
        return cut if cut > 0 and body[cut:].isascii() else 0
