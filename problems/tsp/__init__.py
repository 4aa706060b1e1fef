"""The travelling salesman problem: closed tours and open paths, symmetric or one-way."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from problems.tsp.graphs import networkx_method as networkx_method
    from problems.tsp.model import TSP as TSP
    from problems.tsp.tsplib import read_tour as read_tour
    from problems.tsp.tsplib import write_tour as write_tour

# Imported on first use, since `formats` is loaded whatever kind of file is read.
_HOMES = {
    "TSP": "model",
    "networkx_method": "graphs",
    "read_tour": "tsplib",
    "write_tour": "tsplib",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
