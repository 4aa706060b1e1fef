"""The one reading of a problem's class, and the checked ways to call its methods."""

from anneal.contract.calls import (
    checked_energy,
    drawn_start,
    energy,
    from_data,
    is_feasible,
    moved,
    require_one_chain,
    require_problem,
    to_data,
    unbound,
    validates_states,
)
from anneal.contract.description import Description
from anneal.contract.members import defines, overrides
from anneal.contract.moves import MoveKind, move_kinds

__all__ = [
    "Description",
    "MoveKind",
    "checked_energy",
    "defines",
    "drawn_start",
    "energy",
    "from_data",
    "is_feasible",
    "move_kinds",
    "moved",
    "overrides",
    "require_one_chain",
    "require_problem",
    "to_data",
    "unbound",
    "validates_states",
]
