"""Which version of a solver made each run. A problem's cells hold the runs of one version only."""

import collections
from typing import Any

from anneal.errors import warn
from anneal.jobs import ResultFolder

#: Plain annealing on the textbook kernel, which is the algorithm that format 1 ran.
FORMAT_1_SOLVER = "metropolis 1, annealing 1"


def unrecorded_solver(folder: ResultFolder) -> str:
    """Return the version of whatever the folder holds without one."""
    is_textbook = folder.settings.get("kernel") == "metropolis"
    return FORMAT_1_SOLVER if is_textbook else "an unrecorded version"


def stored_runs(folder: ResultFolder) -> dict[Any, Any]:
    """Return each run's fields by its problem, schedule, budget, number and solver."""
    unrecorded = unrecorded_solver(folder)
    return {key if len(key) > 4 else (*key, unrecorded): run for key, run in folder.items()}


def use_solver(folder: ResultFolder, problem: str, solver: str) -> None:
    """Make this the version whose runs count for a problem, and say which runs that sets aside.

    Each version keeps its own end points, since another kernel may need other temperatures.
    """
    facts = folder.notes["problems"][problem]
    before, facts["solver"] = facts.get("solver", unrecorded_solver(folder)), solver
    if before == solver:
        return
    ends = folder.notes.setdefault("superseded end points", {}).setdefault(problem, {})
    ends[before] = facts.pop("end_points")
    if solver in ends:
        facts["end_points"] = ends.pop(solver)
    counts = collections.Counter(
        schedule
        for name, schedule, *_, maker in stored_runs(folder)
        if (name, maker) == (problem, before)
    )
    if counts:
        runs = ", ".join(f"{count:,} of {schedule}" for schedule, count in sorted(counts.items()))
        warn(
            f"{folder.path}: the runs on {problem} ({runs}) were made by another solver: {before}, "
            f"not {solver}. They are kept apart, and those that you ask for are made again."
        )
