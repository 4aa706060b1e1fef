"""Tables as people save them: CSV, TSV and Excel workbooks."""

from anneal.storage.tables.columns import Columns, find_columns, simplify
from anneal.storage.tables.grid import Row, Table, TableOptions, read_table
from anneal.storage.tables.numbers import is_number, parse_numbers

__all__ = [
    "Columns",
    "Row",
    "Table",
    "TableOptions",
    "find_columns",
    "is_number",
    "parse_numbers",
    "read_table",
    "simplify",
]
