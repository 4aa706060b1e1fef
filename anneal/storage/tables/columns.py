"""Finds a table's header, and the column that plays each role."""

import collections
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, dropwhile

from anneal.errors import InputError
from anneal.storage.tables.cells import shown, spreadsheet_errors
from anneal.storage.tables.grid import (
    COMMENT,
    FIGURES,
    MOST_CELLS,
    TEXT_SUFFIXES,
    Table,
    TableRow,
    too_large,
)
from anneal.storage.tables.numbers import is_number

#: For each role, the headings that stand for it, in the form that `simplify` gives.
Roles = Mapping[str, Sequence[str]]

_MOST_NAMED = 20
_FOOTERS = ("total", "totals", "grandtotal", "sum", "average", "mean")


def simplify(heading: str) -> str:
    """Drop case, accents, spaces, punctuation and a unit in brackets."""
    bare = re.sub(r"(?<=\S)\s*[(\[][^()\[\]]*[)\]]\s*$", "", heading[:200])
    return "".join(c for c in unicodedata.normalize("NFKD", bare).casefold() if c.isalnum())


def not_used(names: Sequence[str]) -> str:
    """Return the phrase that ends a description of what was read, if anything was left out."""
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return f" (not used: {', '.join(names[:_MOST_NAMED])}{more})" if names else ""


@dataclass
class Columns:
    """The records beneath a header."""

    table: Table
    #: Empty if the table has no header.
    header: list[str]
    records: list[TableRow]
    #: The column of each role that was found. None if the user said that there is none.
    index: dict[str, int | None]

    def name(self, column: int) -> str:
        heading = self.header[column] if column < len(self.header) else ""
        return repr(heading) if heading else f"column {column + 1}"

    def cells(self, column: int) -> list[str]:
        try:
            return [record.cells[column] for record in self.records]
        except IndexError:
            return [record.cell(column) for record in self.records]

    def labels(self, column: int) -> list[str]:
        cells = self.cells(column)
        return cells if self.table.delimiter else list(map(shown, cells))

    def column(self, role: str) -> int:
        column = self.index[role]
        assert column is not None
        return column

    def filled(self, role: str) -> list[str]:
        """Return a role's cells as they are shown. None of them may be empty."""
        cells = self.labels(self.column(role))
        if "" in cells:
            line = self.records[cells.index("")].line
            raise self.table.source.error(line, f"{self.name(self.column(role))} is empty")
        return cells

    def require_records(self, what: str) -> None:
        """Refuse a table with no records, or with a row of totals that would pass for one."""
        if not self.records:
            raise self.table.source.error(None, f"there are no {what} beneath the header")
        last = self.records[-1]
        for column, cell in enumerate(last.cells):
            if simplify(cell) in _FOOTERS and self.cells(column).count(cell) == 1:
                raise self.table.source.error(
                    last.line,
                    f"this looks like a {cell!r} row; remove it, or move it up if it is data",
                )

    def unused(self) -> dict[int, list[str]]:
        """Return the filled cells of each column that has some and plays no role."""
        used, filled = set(self.index.values()), collections.defaultdict(list)
        first = next(column for column in count() if column not in used)
        for cells in (record.cells for record in self.records if len(record.cells) > first):
            for column, cell in enumerate(cells):
                if cell and column not in used:
                    filled[column].append(cell)
        return dict(sorted(filled.items()))

    def left_out(self, besides: int | None = None) -> str:
        """Name the unused columns, for the end of a description."""
        return not_used([self.name(column) for column in self.unused() if column != besides])


def find_columns(table: Table, required: Roles, optional: Roles | None = None) -> Columns | None:
    """Return the columns under the first row that names every required role, if any row does."""
    columns = _find(table, required, {**required, **(optional or {})})
    if columns is not None:
        rows = [columns.header, *(record.cells for record in columns.records)]
        if len(rows) * max(map(len, rows)) > MOST_CELLS:
            raise too_large(table.source)  # Cells that were left off count too.
        used = [column for column in columns.index.values() if column is not None]
        table.require_calculated(columns.records, used)
        for column in used:
            cells = columns.cells(column)
            for error in spreadsheet_errors(cells):
                line = columns.records[cells.index(error)].line
                raise table.source.error(line, f"{columns.name(column)} holds the error {error!r}")
    return columns


def why_no_columns(table: Table) -> str:
    """Return the message for a table that no format knows."""
    asked = table.options.columns
    found = f"no row has all the headings in {asked!r}" if asked else "no headings that we know"
    for row, words in zip(table.rows, table.words_on_top, strict=False):
        if error := next(spreadsheet_errors(words.values()), None):
            found += f", and line {row.line} holds the error {error!r}"
            break
    return (
        f"{found}. Edges need source and target; places need x and y, or latitude and longitude; "
        "a matrix must be square, with zeros on its diagonal. With no header give numbers, as in "
        "--columns source=1,target=2, or name other headings, as in --columns x=East,y=North"
    )


def _find(table: Table, required: Roles, roles: Roles) -> Columns | None:
    chosen = _chosen(table)
    if not chosen.keys() <= roles.keys():
        return None
    if all(chosen.get(role, "").isdecimal() for role in required):
        return _by_position(table, chosen)
    sought = [*map(simplify, filter(None, chosen.values())), *chain(*roles.values())]
    # Most cells of a matrix are figures, which can be headings only for names that are figures too.
    seeks_figures = not all(name.strip(FIGURES) for name in sought)
    for position, (row, words) in enumerate(zip(table.rows, table.words_on_top, strict=False)):
        cells = enumerate(row.cells) if seeks_figures else words.items()
        headings = {column: simplify(cell) for column, cell in cells}
        found = {role: _matches(row, headings, roles[role], chosen.get(role)) for role in roles}
        if all(found[role] for role in required):
            if not chosen and _is_record(table.rows, position, [found[r][0] for r in required]):
                return None
            is_matrix = not chosen and _heads_matrix(row, table.rows[position + 1 :])
            return None if is_matrix else _under(table, position, found, chosen, required)
    return None


def _is_record(rows: list[TableRow], position: int, columns: list[int]) -> bool:
    """Single letters such as X and Y may be labels, in a table that began further up."""
    row = rows[position]
    if any(len(row.cells[column]) > 1 for column in columns):
        return False
    below = rows[position + 1 : position + 2]
    if below and all(is_number(below[0].cell(column)) for column in columns):
        return False
    filled = sum(map(bool, row.cells))
    alike = [above for above in rows[:position] if sum(map(bool, above.cells)) >= filled]
    is_adjacent = bool(alike) and alike[-1].line == row.line - 1
    return len(alike) > 1 or is_adjacent or any(map(is_number, row.cells))


def _heads_matrix(header: TableRow, records: list[TableRow]) -> bool:
    """The labels of a matrix may happen to include x and y, or i and j."""
    n = len(records)
    if n < 2 or len(header.cells) - n not in (0, 1):
        return False
    if len(header.cells) > n:
        return set(header.cells[1:]) == {record.cell(0) for record in records}
    return n > 3 and len({record.cell(index) for index, record in enumerate(records)}) == 1


def _chosen(table: Table) -> dict[str, str]:
    text = table.options.columns
    pairs = [part.partition("=") for part in text.split(",")] if text else []
    if not all(equals for _, equals, _ in pairs):
        raise InputError(f"--columns takes ROLE=NAME pairs, as in x=East,y=North, not {text!r}")
    short = {"lat": "latitude", "lon": "longitude", "color": "colour"}
    return {short.get(simplify(role), simplify(role)): name.strip() for role, _, name in pairs}


def _matches(
    row: TableRow, headings: dict[int, str], aliases: Sequence[str], chosen: str | None
) -> list[int]:
    if chosen is None:
        return [column for column, heading in headings.items() if heading in aliases]
    if chosen.isdecimal() and chosen not in row.cells:
        return [int(chosen) - 1] if 0 < int(chosen) <= len(row.cells) else []
    exact = [column for column, cell in enumerate(row.cells) if chosen and cell == chosen]
    return exact or [c for c, heading in headings.items() if heading == simplify(chosen) != ""]


def _under(
    table: Table,
    position: int,
    found: dict[str, list[int]],
    chosen: dict[str, str],
    required: Roles,
) -> Columns:
    header, error = table.rows[position], table.source.error
    index: dict[str, int | None] = {}
    claimed = {column for role in chosen for column in found[role]}
    for role, matches in found.items():
        if role not in chosen and role not in required:  # With y=z, no column is left for z.
            matches = [column for column in matches if column not in claimed]
        if len(matches) > 1:
            names = " and ".join(f"{header.cells[c]!r} (column {c + 1})" for c in matches)
            advice = f"choose with --columns {role}=NAME or {role}=NUMBER"
            raise error(header.line, f"{names} could each be the {role}; {advice}")
        if not matches and chosen.get(role):
            raise error(header.line, f"there is no column {chosen[role]!r} for the {role}")
        if matches or role in chosen:
            index[role] = matches[0] if matches else None
    # Files that were joined end to end repeat their header.
    records = [row for row in table.rows[position + 1 :] if row.cells != header.cells]
    columns = Columns(table, list(header.cells), records, index)
    if table.delimiter is not None:
        _refuse_other_widths(columns, header, {columns.column(role) for role in required})
    return columns


def too_wide(
    header: TableRow, records: Sequence[TableRow], *, last_is_filled: bool
) -> Iterable[TableRow]:
    """Yield the rows that may hold a stray delimiter. It may only push out an empty last cell."""
    usual = max(header.width, min((record.width for record in records), default=0))
    for record in records:
        if len(record.cells) > len(header.cells) or (record.width > usual and not last_is_filled):
            yield record


def _refuse_other_widths(columns: Columns, header: TableRow, required: set[int]) -> None:
    table, records, width = columns.table, columns.records, len(header.cells)
    where = f"under {width} headings"
    for record in too_wide(header, records, last_is_filled=width - 1 in required):
        raise table.width_error(record, width, where)
    short = [record for record in records if record.width < width]
    if not short:
        return
    numeric = (c for c, cells in columns.unused().items() if any(map(is_number, cells)))
    needed = max([*numeric, *filter(None, columns.index.values())], default=0)
    for record in short:
        last = record.width - 1
        # Remarks after a number may be left off: had one slid into its place, that would show.
        lacks_remarks = last >= needed and is_number(record.cell(last))
        # The reader names the cell that is missing.
        lacks_required = last in required and last < max(required)
        if not (lacks_remarks or lacks_required):
            raise table.width_error(record, width, where)


def _by_position(table: Table, chosen: dict[str, str]) -> Columns:
    """Columns given by number. A first row of words above rows of numbers is a header."""
    for role, name in chosen.items():
        if name and not (name.isdecimal() and 0 < int(name) <= 100_000):
            raise InputError(
                f"--columns: give {role} as a number from 1 like the others, not {name!r}"
            )
    index = {role: int(name) - 1 if name else None for role, name in chosen.items()}
    rows, used = _without_comments(table), [c for c in index.values() if c is not None]
    numeric = [any(is_number(row.cell(column)) for column in used) for row in rows[:2]]
    has_header = numeric == [False, True] and not _recurs(rows[0], rows[1:], used)
    widths = collections.Counter(row.width for row in rows)
    for usual, _ in widths.most_common(1) if table.delimiter is not None else ():
        for row in (row for row in rows if row.width != usual):
            raise table.width_error(row, usual, f"where other rows have {usual}")
    return Columns(table, list(rows[0].cells) if has_header else [], rows[has_header:], index)


def _recurs(first: TableRow, rows: list[TableRow], columns: list[int]) -> bool:
    """Say whether the words of the first row are labels further down, and so not headings."""
    words = {first.cell(column) for column in columns} - {""}
    return any(row.cell(c) in words for row in rows if row.cells != first.cells for c in columns)


def _without_comments(table: Table) -> list[TableRow]:
    """A label may begin with # too, so only rows that can't be records are left out."""
    marked = COMMENT if table.source.suffix in TEXT_SUFFIXES else re.compile("[#%]")
    others = [row for row in table.rows if not marked.match(row.cell(0))]
    if table.delimiter is None or not others:
        return table.rows
    if all(is_number(row.cell(0)) for row in others):
        return others
    if table.rows[0].width == others[-1].width:
        return table.rows
    return list(dropwhile(lambda row: marked.match(row.cell(0)), table.rows))
