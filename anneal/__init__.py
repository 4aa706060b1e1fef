"""Simulated annealing and Boltzmann sampling at compiled speed."""

import importlib
from typing import TYPE_CHECKING, Any

from anneal import schedules
from anneal.errors import AnnealWarning, CompileError, InputError, ProblemError, Terminated
from anneal.native import Rng
from anneal.native.compiler import compiled
from anneal.problem import Problem
from anneal.rules import Explanation, Violation, constraint, cost

if TYPE_CHECKING:
    from anneal.bench import compare as compare
    from anneal.bench import tune as tune
    from anneal.drivers.check import check as check
    from anneal.drivers.density import DensityOfStates as DensityOfStates
    from anneal.drivers.density import density_of_states as density_of_states
    from anneal.drivers.exact import exact as exact
    from anneal.drivers.explain import explain as explain
    from anneal.drivers.minimize import minimize as minimize
    from anneal.drivers.population import population_annealing as population_annealing
    from anneal.drivers.sample import Samples as Samples
    from anneal.drivers.sample import sample as sample
    from anneal.drivers.solve import Progress as Progress
    from anneal.drivers.solve import Result as Result
    from anneal.drivers.solve import Series as Series
    from anneal.drivers.solve import solve as solve
    from anneal.storage import read as read

__version__ = "0.1.0"

# Imported on first use, since SciPy alone takes longer to import than a small problem to solve.
_HOMES = {
    "DensityOfStates": "drivers.density",
    "Progress": "drivers.solve",
    "Result": "drivers.solve",
    "Samples": "drivers.sample",
    "Series": "drivers.solve",
    "check": "drivers.check",
    "compare": "bench",
    "density_of_states": "drivers.density",
    "exact": "drivers.exact",
    "explain": "drivers.explain",
    "minimize": "drivers.minimize",
    "population_annealing": "drivers.population",
    "read": "storage",
    "sample": "drivers.sample",
    "solve": "drivers.solve",
    "tune": "bench",
}
_SUBPACKAGES = (
    "bench",
    "jobs",
    "kernels",
    "markov",
    "plot",
    "sampling",
    "search",
    "spaces",
    "statistics",
    "storage",
)

__all__ = [
    "AnnealWarning",
    "CompileError",
    "Explanation",
    "InputError",
    "Problem",
    "ProblemError",
    "Rng",
    "Terminated",
    "Violation",
    "compiled",
    "constraint",
    "cost",
    "schedules",
    *_HOMES,
]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"anneal.{_HOMES[name]}"), name)
    if name in _SUBPACKAGES:
        return importlib.import_module(f"anneal.{name}")
    raise AttributeError(f"module 'anneal' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_SUBPACKAGES])
