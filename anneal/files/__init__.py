"""Safe writing: whole files or none, and data that holds no code."""

from anneal.files.archive import NotStorable, digest
from anneal.files.atomic import make_folder, replacing, require_writable
from anneal.files.text import from_cell, to_json, write_csv

__all__ = [
    "NotStorable",
    "digest",
    "from_cell",
    "make_folder",
    "replacing",
    "require_writable",
    "to_json",
    "write_csv",
]
