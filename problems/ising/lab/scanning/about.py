"""What a folder notes of its models, so that it can be opened without them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from problems.ising.lab.model import (
    LatticeIsing,
    has_field,
    has_stencil,
    is_spin_graph,
    own_order_parameter,
)
from problems.ising.lab.scanning.family import Family
from problems.ising.model import stencil_of


class About(NamedTuple):
    title: str
    has_field: bool
    #: Every site has a field, of one sign.
    is_polarised: bool
    is_random: bool
    #: The arguments of a plain `LatticeIsing`, by size. JSON makes its keys text.
    lattices: Mapping[str, Mapping[str, Any]]

    @staticmethod
    def noted(notes: Mapping[str, Any], field: float | None, sizes: Iterable[int]) -> "About":
        """Format 1 had one lattice for all sizes, and told `is_polarised` only of a lattice."""
        notes = notes if field is None else notes["fields"][repr(field)]
        shared = notes.get("lattice", {})
        lattices = {str(size): shared | {"size": size} for size in sizes if shared}
        return About(
            notes["title"],
            notes["has_field"],
            notes.get("is_polarised", bool(shared.get("field"))),
            notes.get("is_random", bool(shared.get("disorder"))),
            lattices | notes.get("lattices", {}),
        )

    @property
    def may_have_edges(self) -> bool:
        """False only for lattices that are known to be periodic."""
        return {options["periodic"] for options in self.lattices.values()} != {True}

    def rebuilt(self, size: int) -> LatticeIsing | None:
        options = self.lattices.get(str(size))
        return LatticeIsing(**options) if options else None


def note(family: Family, notes: dict[str, Any]) -> None:
    """Add to a folder's notes. Each field has its own, and those at the top are of them all."""
    for field in family.fields:
        models = {size: family.models[field, size] for size in family.sizes}
        own = notes if field is None else notes.setdefault("fields", {}).setdefault(repr(field), {})
        first = models[family.sizes[0]]
        own.setdefault("title", _title(first))
        own["has_field"], own["is_random"] = has_field(first), family.is_random
        own["is_polarised"] = all(map(_is_polarised, models.values()))
        own["lattices"] = own.get("lattices", {}) | {
            str(size): model.options | {"size": model.lattice.sides}
            for size, model in models.items()
            if _is_plain_lattice(model)
        }
    if field is not None:
        title = _title(first.with_field(0) if _is_plain_lattice(first) else first)
        notes |= {"title": title, "has_field": True, "is_random": family.is_random}


def _is_plain_lattice(model: Any) -> bool:
    return type(model) is LatticeIsing and not own_order_parameter(model)


def _title(model: Any) -> str:
    if _is_plain_lattice(model):
        return str(model.title)
    return "Ising model on a graph" if is_spin_graph(model) else type(model).__name__


def _is_polarised(model: Any) -> bool:
    return has_stencil(model) and bool(abs(np.sign(stencil_of(model).linear).mean()) == 1)
