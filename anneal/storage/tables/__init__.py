"""Tables as people save them: CSV, TSV and Excel workbooks."""

from anneal.storage.tables.cells import Uncalculated, spreadsheet_errors
from anneal.storage.tables.columns import (
    Columns,
    find_columns,
    not_used,
    simplify,
    too_wide,
    why_no_columns,
)
from anneal.storage.tables.grid import Table, TableOptions, TableRow, read_table
from anneal.storage.tables.numbers import Batch, is_number, parse_batches, parse_numbers
from anneal.storage.tables.packed import SEPARATOR

__all__ = [
    "SEPARATOR",
    "Batch",
    "Columns",
    "Table",
    "TableOptions",
    "TableRow",
    "Uncalculated",
    "find_columns",
    "is_number",
    "spreadsheet_errors",
    "not_used",
    "parse_batches",
    "parse_numbers",
    "read_table",
    "simplify",
    "too_wide",
    "why_no_columns",
]
