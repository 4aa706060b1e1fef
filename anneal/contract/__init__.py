"""The one reading of a problem's class, and the checked ways to call its methods."""

from anneal.contract.calls import (
    checked_energy,
    from_data,
    is_feasible,
    moved,
    require_one_chain,
    require_problem,
    to_data,
    unbound,
)
from anneal.contract.description import Description
from anneal.contract.members import defines
from anneal.contract.moves import MoveKind, move_kinds

__all__ = [
    "Description",
    "MoveKind",
    "checked_energy",
    "defines",
    "from_data",
    "is_feasible",
    "move_kinds",
    "moved",
    "require_one_chain",
    "require_problem",
    "to_data",
    "unbound",
]
