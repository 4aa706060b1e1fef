"""Numbers as people write them, with either decimal mark and with separators of thousands."""

import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from anneal.storage.shapes import RECORDS_A_BATCH, new_shapes
from anneal.storage.tables.packed import SEPARATOR

if TYPE_CHECKING:
    from anneal.storage.tables.grid import Table

_SPACERS = " \u00a0\u202f\u2009'’"


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}{_SPACERS}][0-9]{{3}})+"
    return re.compile(
        rf"[+\-−]?(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PYTHON = {
    ".": {"−": "-"} | dict.fromkeys("," + _SPACERS, ""),
    ",": {"−": "-"} | dict.fromkeys("." + _SPACERS, "") | {",": "."},
}
_WHOLE = re.compile(rf"{SEPARATOR}-?([0-9]{{1,30}})(?![^{SEPARATOR}])")
_ADVICE = "give --decimal . or --decimal ,"
#: In a file of so many bytes, SciPy's parser saves the time that it takes to import.
_WORTH_IMPORTING = 2**25

#: One or more cells with `SEPARATOR` between them, and the line of each.
Batch = tuple[str, Sequence[int] | NDArray[np.int64]]


def is_number(text: str) -> bool:
    return bool(_PATTERNS["."].fullmatch(text) or _PATTERNS[","].fullmatch(text))


def parse_numbers(
    table: "Table",
    cells: Sequence[str],
    lines: Sequence[int],
    what: str,
    *,
    small: bool = False,
    advice: str = _ADVICE,
) -> NDArray[np.float64]:
    """Return the values of cells that share one decimal mark. `small` ones are all under 1000."""
    parts = [slice(at, at + RECORDS_A_BATCH) for at in range(0, len(cells), RECORDS_A_BATCH)]
    batches = [(SEPARATOR.join(cells[part]), lines[part]) for part in parts]
    values = parse_batches(table, lambda: batches, what, small=small, advice=advice)
    return np.concatenate([np.empty(0), *values])


def parse_batches(
    table: "Table",
    batches: Callable[[], Iterable[Batch]],
    what: str,
    *,
    small: bool = False,
    advice: str = _ADVICE,
) -> Iterator[NDArray[np.float64]]:
    """As `parse_numbers`, for more cells than should be held at once, so they are fetched twice."""
    marks = [table.options.decimal] if table.options.decimal else [".", ","]
    doubtful: tuple[int, str] | None = None

    def needs_checking(batch: Batch) -> bool:
        return len(marks) > 1 or not _are_plain_fractions(batch, marks[0])

    for line, cell in _one_of_each_shape(filter(needs_checking, batches())):
        fitting = [mark for mark in marks if _PATTERNS[mark].fullmatch(cell)]
        if not fitting:
            raise table.source.error(line, _complaint(what, cell, marks[0]))
        marks = fitting
        if len(marks) > 1 and ("." in cell or "," in cell):
            doubtful = doubtful or (line, cell)
    mark: str | None = marks[0]
    if doubtful and len(marks) > 1:
        line, cell = doubtful
        mark = _settle(table, (text for text, _ in batches()), cell, small)
    if mark is None:
        raise table.source.error(line, f"{cell!r} could be a fraction or thousands; {advice}")
    table.decimal = mark
    for text, lines in batches():
        is_long = len(table.source.data) > _WORTH_IMPORTING and len(text) > 16 * len(lines)
        values = _values(text, mark, len(lines), is_long)
        for index in np.flatnonzero(np.abs(values) == math.inf).tolist():
            cell = text.split(SEPARATOR)[index]
            raise table.source.error(lines[index], f"{what} is too large: {cell[:40]!r}")
        yield values


def _are_plain_fractions(batch: Batch, mark: str) -> bool:
    """Say whether each cell is one or more digits and one mark, which takes no splitting to see."""
    text, lines = batch
    if "e" in text:  # A quick way out.
        return False
    cells, gap = f"{SEPARATOR}{text}{SEPARATOR}".encode(errors="replace"), SEPARATOR.encode()
    bare = mark.encode() + gap
    without_digits = cells.translate(None, b"0123456789")
    return without_digits == gap + bare * len(lines) and gap + bare not in cells


def _one_of_each_shape(batches: Iterable[Batch]) -> Iterator[tuple[int, str]]:
    seen: set[bytes] = set()
    for text, lines in batches:
        if found := new_shapes(text, SEPARATOR, seen):
            cells = text.split(SEPARATOR)
            yield from ((lines[index], cells[index]) for index in found)


def _values(text: str, mark: str, count: int, is_long: bool) -> NDArray[np.float64]:
    """NumPy slows fourfold beyond 15 digits. SciPy doesn't, and both give the nearest float."""
    for ours, pythons in _TO_PYTHON[mark].items():
        if ours in text:  # Far quicker than replacing nothing.
            text = text.replace(ours, pythons)
    if is_long:
        from scipy.io import mmread

        column = text.replace(SEPARATOR, "\n").replace("\n+", "\n").removeprefix("+")
        file = f"%%MatrixMarket matrix array real general\n{count} 1\n{column}\n"
        values = mmread(io.BytesIO(file.encode()))[:, 0]
        if "-" not in text or values.all():  # It drops the sign of a zero.
            return values
    return np.loadtxt([text.replace(SEPARATOR, " ")], ndmin=1)


def _complaint(what: str, cell: str, mark: str) -> str:
    if not cell:
        return f"{what} is missing"
    if is_number(cell):
        return f"{what} is {cell[:40]!r}, but the table's decimal mark is {mark!r}"
    return f"{what} must be a number, not {cell[:40]!r}"


def _settle(table: "Table", texts: Iterable[str], cell: str, small: bool) -> str | None:
    """Decide for a table whose every mark has three digits after it, as 1,234 has."""
    seen = "." if "." in cell else ","
    if small or (seen == "." and table.delimiter in (",", None)):
        return seen
    if seen != ("," if table.delimiter == ";" else "."):
        return None
    # Among whole numbers under 1000, a mark could well set off the thousands.
    whole = (int(digits) for text in texts for digits in _WHOLE.findall(SEPARATOR + text))
    return None if 0 < max(whole, default=0) < 1000 else seen
