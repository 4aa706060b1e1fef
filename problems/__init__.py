"""The built-in problems. They use only what `anneal` makes public."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from problems.coloring import Coloring as Coloring
    from problems.ising import QUBO as QUBO
    from problems.ising import Ising as Ising
    from problems.ising import MaxCut as MaxCut
    from problems.tsp import TSP as TSP

# Imported on first use, so that solving one problem doesn't pay for the others.
_HOMES = {
    "TSP": "tsp",
    "Coloring": "coloring",
    "Ising": "ising",
    "QUBO": "ising",
    "MaxCut": "ising",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"problems.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'problems' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
