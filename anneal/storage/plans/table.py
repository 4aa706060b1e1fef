"""A plan as a tidy table: a row for each cell, item or position, in any order."""

import collections
import functools
import itertools
import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from anneal.errors import InputError, warn
from anneal.files import from_cell
from anneal.spaces import Box, Choices, Groups, Lists, Permutation, Product, Space, Subset
from anneal.spaces.axes import Axis, Grid
from anneal.storage.labels import spelling
from anneal.storage.plans.names import Names, as_start
from anneal.storage.source import Source
from anneal.storage.tables import Columns, find_columns, parse_numbers, read_table, simplify

#: Every heading, in the order in which they are written.
_HEADINGS = (
    *("factor", "row", "column", "cell", "coordinate", "list", "position", "item"),
    *("group", "chosen", "value"),
)
_FLAGS = dict.fromkeys(("1", "true", "yes", "y", "x"), True)
_FLAGS |= dict.fromkeys(("0", "false", "no", "n", ""), False)


def plan_rows(space: Space, state: Any) -> list[tuple[Any, ...]]:
    """Return the header and the rows. The factors of a `Product` share the columns they can."""
    header, rows = _header(space), []
    for name, factor in _factors(space).items():
        columns = _written(factor, space.state_of_factor(state, factor))
        for cells in zip(*columns, strict=True):
            record = dict(zip(_header(factor), cells, strict=True), factor=name)
            rows.append(tuple(record.get(heading, "") for heading in header))
    return [header, *rows]


def plan_from_table(space: Space, source: Source) -> Any:
    """Return the start in a table, not yet completed or repaired. Other columns are ignored."""
    header = _header(space)
    table = read_table(source, delimiter=_delimiter(source, header))
    columns = find_columns(table, {heading: [heading] for heading in header})
    if columns is None:
        raise source.error(
            None, f"expected a header with the columns {', '.join(header)}, as --output writes it"
        )
    if not columns.records:
        raise source.error(None, "there are no rows beneath the header")
    if not isinstance(space, Product):
        return as_start(space, _solution(space, columns))
    records = collections.defaultdict(list)
    owners = _labels(columns, Axis("factor", list(space.factors)))
    for name, record in zip(owners, columns.records, strict=True):
        records[name].append(record)
    factors = space.factors.items()
    return as_start(space, [_solution(f, replace(columns, records=records[n])) for n, f in factors])


def _factors(space: Space) -> dict[str, Space]:
    return space.factors if isinstance(space, Product) else {"": space}


def _header(space: Space) -> tuple[str, ...]:
    match space:
        case Choices(cells=Grid()):
            return "row", "column", "value"
        case Choices():
            return "cell", "value"
        case Groups():
            return "item", "group"
        case Subset():
            return "item", "chosen"
        case Permutation():
            return "position", "item"
        case Lists():
            return "list", "position", "item"
        case Product():
            used = {"factor"}.union(*map(_header, space.factors.values()))
            return tuple(heading for heading in _HEADINGS if heading in used)
    return "coordinate", "value"


# Writing.


def _written(space: Any, state: Any) -> list[Iterable[Any]]:
    """Return the cells beneath each heading of a space that is no `Product`."""
    match space:
        case Choices():
            keys = itertools.product(*(Names(axis).texts for axis in space.cells.sides))
            return [*zip(*keys, strict=True), _texts(space.values, state.ravel())]
        case Groups():
            return [Names(space.items).texts, _texts(space.groups, state)]
        case Subset():
            return [Names(space.items).texts, state.tolist()]
        case Permutation():
            return [range(1, space.size + 1), _texts(space.items, state)]
        case Lists():
            list_of, placed = state.list_of_each(space.size), state.placed()
            left_out = np.flatnonzero(list_of < 0)
            blanks = [""] * len(left_out)
            return [
                _texts(space.lists, list_of[placed]) + blanks,
                [place for size in state.sizes for place in range(1, size + 1)] + blanks,
                _texts(space.items, [*placed, *left_out]),
            ]
    return [Names(space.cells).texts, space.cells.one_each("the point", space.decode(state))]


def _texts(axis: Axis, numbers: Iterable[int]) -> list[str]:
    texts = Names(axis).texts
    return [texts[number] for number in numbers]


# Reading.


def _delimiter(source: Source, header: tuple[str, ...]) -> str | None:
    """The header tells, where labels that hold delimiters could mislead a guess."""
    for line, delimiter in itertools.product(source.head[:100], ",;\t|"):
        if set(header) <= set(map(simplify, line.split(delimiter))):
            return delimiter
    return None


def _solution(space: Any, columns: Columns) -> Any:
    match space:
        case Choices():
            cells = _keys(columns, *space.cells.sides)
            return dict(zip(cells, _labels(columns, space.values), strict=True))
        case Groups():
            members = collections.defaultdict(list)
            items, groups = _keys(columns, space.items), _labels(columns, space.groups)
            for item, group in zip(items, groups, strict=True):
                members[group].append(item)
            return members
        case Subset():
            return dict(zip(_keys(columns, space.items), _flags(columns), strict=True))
        case Permutation():
            items = _labels(columns, space.items)
            return _in_order(columns, [None] * len(items), items)[None]
        case Lists():
            _keys(columns, space.items)
            at = columns.column("list")
            placed = replace(columns, records=[row for row in columns.records if row.cell(at)])
            return _in_order(placed, _labels(placed, space.lists), _labels(placed, space.items))
    return dict(zip(_keys(columns, space.cells), _coordinates(columns, space), strict=True))


def _error(columns: Columns, row: int, cause: str) -> InputError:
    return columns.table.source.error(columns.records[row].line, cause)


def _labels(columns: Columns, axis: Axis) -> list[Any]:
    """Return the labels in the column that is headed by the axis's noun."""
    shown = map(from_cell, columns.labels(columns.column(axis.noun)))
    return Names(axis).labels(shown, functools.partial(_error, columns))


def _keys(columns: Columns, *axes: Axis) -> list[Any]:
    """Return the labels, or pairs of them, that say what each row is about."""
    each = [_labels(columns, axis) for axis in axes]
    keys = each[0] if len(axes) == 1 else list(zip(*each, strict=True))
    first: dict[Any, int] = {}
    for row, key in enumerate(keys):
        if first.setdefault(key, row) != row:
            earlier = columns.records[first[key]].line
            raise _error(columns, row, f"{key!r} is listed twice, here and on line {earlier}")
    return keys


def _flags(columns: Columns) -> list[bool]:
    cells = columns.cells(columns.column("chosen"))
    flags = [_FLAGS.get(spelling(cell).casefold()) for cell in cells]
    if None in flags:
        row = flags.index(None)
        raise _error(columns, row, f"chosen must be 1 or 0, not {cells[row][:40]!r}")
    return list(map(bool, flags))


def _numbers(columns: Columns, heading: str, *, small: bool) -> list[float]:
    cells = [from_cell(cell) for cell in columns.cells(columns.column(heading))]
    # We write decimal points, and only a program that uses semicolons would turn to commas.
    small |= columns.table.delimiter != ";" and not any("," in cell for cell in cells)
    lines = [record.line for record in columns.records]
    advice = "write it without a mark for thousands, or with a fourth decimal"
    return parse_numbers(
        columns.table, cells, lines, f"the {heading}", small=small, advice=advice
    ).tolist()


def _coordinates(columns: Columns, box: Box) -> list[float]:
    return _numbers(columns, "value", small=bool(max(-box.low.min(), box.high.max()) < 1000))


def _in_order(columns: Columns, lists: list[Any], items: list[Any]) -> dict[Any, list[Any]]:
    """Sort each list's items by position. 2.5 is between 2 and 3, and a blank is last."""
    at = columns.column("position")
    filled = replace(columns, records=[record for record in columns.records if record.cell(at)])
    given = iter(_numbers(filled, "position", small=len(items) < 1000))
    positions = [next(given) if record.cell(at) else math.inf for record in columns.records]
    ordered, first, ties = collections.defaultdict(list), dict[Any, int](), []
    for row in sorted(range(len(items)), key=positions.__getitem__):
        ordered[lists[row]].append(items[row])
        earlier = first.setdefault((lists[row], positions[row]), row)
        ties += [(earlier, row)] * (earlier != row and positions[row] < math.inf)
    for earlier, row in ties[:1]:
        cause = (
            f"{items[row]!r} has the same position as {items[earlier]!r}; "
            "such items are taken in the order of their rows"
        )
        warn(str(_error(columns, row, cause)))
    return ordered
