"""Reads a table of the best values known for some problems."""

import os
import unicodedata
from collections.abc import Iterable
from pathlib import PureWindowsPath

from anneal.files import from_cell
from anneal.storage import Source
from anneal.storage.tables import TableOptions, find_columns, parse_numbers, read_table

_ROLES = {
    "problem": ("problem", "file", "instance", "name"),
    "value": ("value", "best", "bestknown", "optimum", "objective"),
}


def read_best_known(path: str | os.PathLike[str], problems: Iterable[str]) -> dict[str, float]:
    """Return the value of each problem that has a row. Folders and an extension may be left out."""
    table = read_table(Source(path), TableOptions())
    columns = find_columns(table, _ROLES)
    if columns is None:
        raise table.source.error(None, "expected a header with the columns problem and value")
    listed = [_as_path(from_cell(cell)) for cell in columns.cells(columns.column("problem"))]
    lines = [record.line for record in columns.records]
    cells = columns.cells(columns.column("value"))
    values = parse_numbers(table, [cell or "0" for cell in cells], lines, "the value")
    known = {}
    for problem in problems:
        rows = [row for row in _rows_for(_as_path(problem), listed) if cells[row]]
        if len({values[row] for row in rows}) > 1:
            cause = f"this and line {lines[rows[0]]} give different values for {problem}"
            raise table.source.error(lines[rows[-1]], cause)
        if rows:
            known[problem] = float(values[rows[0]])
    if not known:
        raise table.source.error(None, "it has a value for none of these problems")
    return known


def _as_path(name: str) -> PureWindowsPath:
    """Ignore case, the kind of slash, and how accents are composed."""
    return PureWindowsPath(unicodedata.normalize("NFC", name).casefold())


def _rows_for(problem: PureWindowsPath, listed: list[PureWindowsPath]) -> list[int]:
    """Prefer the whole name to the file's, and that to the name without its extension."""
    return (
        [row for row, name in enumerate(listed) if name == problem]
        or [row for row, name in enumerate(listed) if name.name == problem.name]
        or [row for row, name in enumerate(listed) if name.name == problem.stem]
    )
