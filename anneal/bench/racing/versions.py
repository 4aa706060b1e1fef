"""Which version of a solver made each run. A cell holds the runs of one version only."""

import collections
from collections.abc import Iterable, Mapping
from typing import Any

from anneal.errors import warn
from anneal.jobs import ResultFolder

#: Plain annealing on the textbook kernel, which is the algorithm that format 1 ran.
FORMAT_1_SOLVER = "metropolis 1, annealing 1"
#: An outside solver's version begins with this, as ours does with the name of a kernel.
OUTSIDE = "outside"


def unrecorded_solver(folder: ResultFolder) -> str:
    """Return the version of whatever the folder holds without one."""
    is_textbook = folder.settings.get("kernel") == "metropolis"
    return FORMAT_1_SOLVER if is_textbook else "an unrecorded version"


def stored_runs(folder: ResultFolder) -> dict[Any, Any]:
    """Return each run's fields by its problem, contestant, budget, number and solver."""
    unrecorded = unrecorded_solver(folder)
    return {key if len(key) > 4 else (*key, unrecorded): run for key, run in folder.items()}


def use_solvers(folder: ResultFolder, problem: str, solver: str, own: Mapping[str, str]) -> None:
    """Make these the versions whose runs count for a problem, and say which runs that sets aside.

    `solver` is the version that runs schedules, and `own` has those of other contestants. Each
    version of the first keeps its own end points, since another kernel may need other temperatures.
    """
    facts = folder.notes["problems"][problem]
    before, owned = facts.get("solver", unrecorded_solver(folder)), facts.get("solvers", {})
    facts["solver"], facts["solvers"] = (
        solver,
        _on_kernels(owned, [solver, *own.values()]) | dict(own),
    )
    if before != solver:
        ends = folder.notes.setdefault("superseded end points", {}).setdefault(problem, {})
        ends[before] = facts.pop("end_points")
        if solver in ends:
            facts["end_points"] = ends.pop(solver)
    elif owned.items() <= facts["solvers"].items():
        return
    counts = collections.Counter(
        (label, maker, now)
        for name, label, *_, maker in stored_runs(folder)
        if name == problem
        if owned.get(label, before) == maker != (now := facts["solvers"].get(label, solver))
    )
    if counts:
        runs = ", ".join(f"{count:,} of {key[0]}" for key, count in sorted(counts.items()))
        changes = "; ".join(sorted({f"{maker}, not {now}" for _, maker, now in counts}))
        warn(
            f"{folder.path}: the runs on {problem} ({runs}) were made by another solver: "
            f"{changes}. They are kept apart, and those that you ask for are made again."
        )


def _on_kernels(versions: Mapping[str, str], installed: Iterable[str]) -> dict[str, str]:
    """Move versions to the installed kernels. A call need not name all who ran on an old one."""
    kernels = {each.split()[0]: each.partition(",")[0] for each in installed}
    kernels.pop(OUTSIDE, None)
    parts = {label: version.partition(",") for label, version in versions.items()}
    return {
        label: kernels.get(kernel.split()[0], kernel) + comma + strategy
        for label, (kernel, comma, strategy) in parts.items()
    }
