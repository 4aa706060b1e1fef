"""How well `solve` plans a search by itself, on problems as a newcomer would first write them."""

from benchmarks.planning import answers, doubts, races
from benchmarks.planning.cases import NAMES, load

__all__ = ["NAMES", "TABLES", "load"]

TABLES = [*answers.TABLES, *races.TABLES, *doubts.TABLES]
