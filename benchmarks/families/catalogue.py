"""Finds an instance by its short name."""

import csv
import re

from benchmarks.common import DATA
from benchmarks.families.case import Case
from benchmarks.families.generated import CurveCase, SeatingCase
from benchmarks.families.packing import AssignmentCase, BinPackingCase, SetCoverCase
from benchmarks.families.rosters import RosterCase
from benchmarks.families.routes import RoutesCase
from benchmarks.families.shops import FlowShopCase, JobShopCase

BY_FOLDER = {
    "cvrp": RoutesCase,
    "vrptw": RoutesCase,
    "jobshop": JobShopCase,
    "flowshop": FlowShopCase,
    "gap": AssignmentCase,
    "setcover": SetCoverCase,
    "binpacking": BinPackingCase,
    "roster": RosterCase,
}


def _short_name(file: str) -> str:
    return re.sub(r"^\w+/(Falkenauer_)?|(-k\d+|_0+)?\.\w+$", "", file)


def load(name: str) -> Case:
    """Return an instance such as "X-n101", "ft10", "tai20_20", "u250", "seating" or "curve"."""
    if name == "curve":
        return CurveCase()
    if name == "seating":
        return SeatingCase.read(DATA / "seating.json")
    with (DATA / "families.csv").open() as table:
        rows = {_short_name(row["file"]): row for row in csv.DictReader(table)}
    if name not in rows:
        raise KeyError(f"{name!r} is not among the instances: {', '.join(rows)}, seating, curve")
    path = DATA / rows[name]["file"]
    case = BY_FOLDER[path.parent.name].read(path)
    case.best_known = float(rows[name]["value"])
    return case
