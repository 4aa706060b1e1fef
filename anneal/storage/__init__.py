"""Files that hold problems and their solutions."""

from anneal.files import from_cell, replacing, require_writable, to_json, write_csv
from anneal.storage.formats import Format, read
from anneal.storage.graphs import EdgeList, graph_formats
from anneal.storage.instance import Instance, cell_value, match_labels, read_assignment
from anneal.storage.labels import skeletons, spelling, unify
from anneal.storage.shapes import RECORDS_A_BATCH, read_numbers
from anneal.storage.source import Source

__all__ = [
    "RECORDS_A_BATCH",
    "EdgeList",
    "Format",
    "Instance",
    "Source",
    "cell_value",
    "from_cell",
    "graph_formats",
    "match_labels",
    "read",
    "read_assignment",
    "read_numbers",
    "replacing",
    "require_writable",
    "skeletons",
    "spelling",
    "to_json",
    "unify",
    "write_csv",
]
