"""How the families call CP-SAT, the constraint solver of OR-Tools."""

from typing import Any

#: Each worker runs another method, so eight do better than one even if they share a few cores.
WORKERS = 8


def new_model() -> Any:
    from ortools.sat.python import cp_model

    return cp_model.CpModel()


def solved(model: Any, seconds: float) -> Any:
    """Return the solver, which holds the variables' values, or None if it found no plan."""
    from ortools.sat.python import cp_model

    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds, solver.parameters.num_workers = seconds, WORKERS
    return solver if solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE) else None


def true_ones(solver: Any, variables: list[Any]) -> list[int]:
    return [number for number, variable in enumerate(variables) if solver.value(variable)]
