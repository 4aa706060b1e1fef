"""Safe writing: whole files or none, and data that holds no code."""

from anneal.files.atomic import replacing, require_writable
from anneal.files.text import from_cell, to_json, write_csv

__all__ = ["from_cell", "replacing", "require_writable", "to_json", "write_csv"]
