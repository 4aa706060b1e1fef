"""Numbers as people write them, with either decimal mark and with separators of thousands."""

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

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
    ".": str.maketrans("−", "-", "," + _SPACERS),
    ",": str.maketrans("−,", "-.", "." + _SPACERS),
}


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _PATTERNS.values())


def parse_numbers(
    table: "Table",
    cells: Sequence[str],
    lines: Sequence[int],
    what: str,
    *,
    small: bool = False,
    advice: str = "give --decimal . or --decimal ,",
) -> NDArray[np.float64]:
    """Return the values of cells that share one decimal mark. `small` ones are all under 1000."""
    marks = [table.options.decimal] if table.options.decimal else [".", ","]
    doubtful: tuple[int, str] | None = None
    for line, cell in zip(lines, cells, strict=True):
        if cell.isdigit() and cell.isascii():
            continue
        fitting = [mark for mark in marks if _PATTERNS[mark].fullmatch(cell)]
        if not fitting:
            raise table.source.error(line, _complaint(what, cell, marks[0]))
        marks = fitting
        if len(marks) > 1 and ("." in cell or "," in cell):
            doubtful = doubtful or (line, cell)
    mark: str | None = marks[0]
    if doubtful and len(marks) > 1:
        line, cell = doubtful
        mark = _settle(table, cells, cell, small)
    if mark is None:
        raise table.source.error(line, f"{cell!r} could be a fraction or thousands; {advice}")
    table.decimal, translation = mark, _TO_PYTHON[mark]
    values = np.fromiter((float(cell.translate(translation)) for cell in cells), float, len(cells))
    for index in np.flatnonzero(np.abs(values) == math.inf).tolist():
        raise table.source.error(lines[index], f"{what} is too large: {cells[index][:40]!r}")
    return values


def _complaint(what: str, cell: str, mark: str) -> str:
    if not cell:
        return f"{what} is missing"
    if is_number(cell):
        return f"{what} is {cell[:40]!r}, but the table's decimal mark is {mark!r}"
    return f"{what} must be a number, not {cell[:40]!r}"


def _settle(table: "Table", cells: Sequence[str], cell: str, small: bool) -> str | None:
    """Decide for a table whose every mark has three digits after it, as 1,234 has."""
    seen = "." if "." in cell else ","
    if small or (seen == "." and table.delimiter in (",", None)):
        return seen
    # Among whole numbers under 1000, a mark could well set off the thousands.
    whole = [abs(int(c)) for c in cells if re.fullmatch(r"-?[0-9]{1,30}", c)]
    if seen == ("," if table.delimiter == ";" else ".") and not 0 < max(whole, default=0) < 1000:
        return seen
    return None
