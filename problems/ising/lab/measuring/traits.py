"""What it is about a model that decides how a scan runs it and reads it."""

import operator
from typing import Any, NamedTuple

from problems.ising.lab.model import LatticeIsing, has_field, has_stencil
from problems.ising.model import is_frustrated, is_staggered, stencil_of


class Traits(NamedTuple):
    """Models that are averaged or drawn together are all treated by the union, `a | b`."""

    is_frustrated: bool = False
    is_staggered: bool = False
    has_field: bool = False
    #: Fields of both signs pin domains, as frustration does.
    has_random_field: bool = False

    @staticmethod
    def of(model: Any) -> "Traits":
        if not has_stencil(model):
            return Traits()
        fields = stencil_of(model).linear
        is_drawn = isinstance(model, LatticeIsing) and bool(model.options.get("random_field"))
        is_mixed = is_drawn or bool((fields > 0).any() and (fields < 0).any())
        return Traits(is_frustrated(model), is_staggered(model), has_field(model), is_mixed)

    @property
    def freezes(self) -> bool:
        """Whether chains need tempering to stay in equilibrium at a low temperature."""
        return self.is_frustrated or self.has_random_field

    def __or__(self, other: "Traits") -> "Traits":
        return Traits(*map(operator.or_, self, other))
