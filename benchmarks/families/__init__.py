"""The examples of spaces and rules, on published routing, scheduling and packing instances.

Each family has a file, with its reader, its scorer and its peers' models.
"""

from benchmarks.families import by_hand, gaps, resources
from benchmarks.families.catalogue import load

__all__ = ["TABLES", "load"]

TABLES = [*gaps.TABLES, *by_hand.TABLES, *resources.TABLES]
