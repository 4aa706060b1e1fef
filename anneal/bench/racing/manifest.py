"""What a comparison records about itself: its settings, and notes on its parts."""

import importlib.metadata
import platform
from collections.abc import Mapping
from typing import Any

import anneal
from anneal import contract
from anneal.bench.racing.contestants import Entrant
from anneal.bench.racing.design import Budget, Conditions, size_of
from anneal.bench.racing.versions import use_solvers
from anneal.drivers.solve import find_end_points
from anneal.errors import CompileError, InputError
from anneal.identity import identify
from anneal.jobs import ResultFolder
from anneal.problem import Problem
from anneal.search.registry import solver_version


def settings_of(conditions: Conditions, seed: int, *, identified: bool) -> dict[str, Any]:
    """Return the choices that a saved run depends on, under the names that a refusal shows."""
    instances, usual = (
        conditions.instances.items(),
        1 if conditions.kernel == "metropolis" else "automatic",
    )
    return {
        "seed": seed,
        "budget": _spelt(conditions.budgets),
        "kernel": conditions.kernel,
        "number of replicas": conditions.replicas or usual,
        **{f"aim of {name}": "max" if each.maximize else "min" for name, each in instances},
        **{f"problem {name}": identify(each.problem) for name, each in instances if identified},
    }


def replicas_of_methods(conditions: Conditions) -> dict[str, Any]:
    """For a schedule on the textbook kernel, None and 1 are the same. For a method they are not."""
    return {"number of replicas for methods": conditions.replicas or "automatic"}


def extend_budgets(folder: ResultFolder, budgets: list[Budget]) -> dict[str, str]:
    """Let a call add budgets to the folder's, or ask for only some. Return the setting for that."""
    stored = [Budget(*each) for each in folder.notes.get("budgets", [])]
    if set(stored) <= set(budgets):
        folder.notes["budgets"], folder.settings["budget"] = budgets, _spelt(budgets)
    elif not set(budgets) <= set(stored):
        raise InputError(
            f"{folder.path}: its budget was {_spelt(stored)} and is now {_spelt(budgets)}; to add "
            "a budget, list it together with the old ones, or else name another folder"
        )
    return {"budget": folder.settings["budget"]}


def _spelt(budgets: list[Budget]) -> str:
    return " and ".join(map(str, budgets))


def take_notes(
    folder: ResultFolder, conditions: Conditions, seed: int, entrants: Mapping[str, Entrant]
) -> None:
    """Add what is new to the folder. End points are found once for each version of the solver."""
    notes = folder.notes
    notes.setdefault("budgets", conditions.budgets)
    notes.setdefault("schedules", {}).update({n: str(e.contestant) for n, e in entrants.items()})
    for name, instance in conditions.instances.items():
        problem = conditions.copies[name]
        solver = solver_version(problem, conditions.kernel, None)
        if name not in notes.setdefault("problems", {}):
            notes["problems"][name] = {
                "description": instance.description,
                "objective": instance.objective_name,
                "maximize": instance.maximize,
                "solver": solver,
            }
        facts = notes["problems"][name]
        facts["is_penalty"] = _is_penalty(problem)
        if "size" not in facts:
            facts |= {"kind": type(problem).__name__, "size": size_of(problem)}
        own = {n: e.entries[name].version for n, e in entrants.items() if not e.is_schedule}
        use_solvers(folder, name, solver, own)
        if "end_points" not in facts:
            facts["end_points"] = _end_points(problem, conditions.kernel, seed)
    packages = {name: importlib.metadata.version(name) for name in ("numpy", "numba", "scipy")}
    versions = {"anneal": anneal.__version__, "Python": platform.python_version(), **packages}
    software = ", ".join(map(" ".join, versions.items())) + f" on {platform.platform()}"
    if software not in notes.setdefault("software", []):
        notes["software"].append(software)


def _is_penalty(problem: Problem) -> bool:
    """A series has an energy of its own, such as a count of colours, whatever its parts have."""
    is_constrained = problem.is_series or contract.Description(problem).constrained
    return problem.energy_is_penalty and not is_constrained


def _end_points(problem: Problem, kernel: str, seed: int) -> tuple[float, float] | None:
    """None lets each run find its own, which its seed makes the same for every schedule."""
    if problem.is_series:  # Each of its parts has end points of its own.
        return None
    try:
        return find_end_points(problem, kernel, seed)
    except CompileError:
        raise
    except Exception:  # The runs that meet the same error will record it.
        return None
