"""The Ising model on a lattice, and what the lab asks of any model."""

import copy
import json
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, TypeGuard

import numpy as np

from anneal.errors import InputError, whole_number
from anneal.kernels import Floats, Kernel, as_real, available_kernels
from anneal.search import Strategy
from anneal.states import widened
from problems.fixed import default_attribute
from problems.ising import format_1
from problems.ising.graph import GraphSpinModel
from problems.ising.kernels import SAMPLERS, SearchKernel, fastest_sampler
from problems.ising.lab.lattice import Lattice, UnitCell
from problems.ising.lab.lattice.interactions import MOST_DISORDERED_SITES, Interactions
from problems.ising.model import SpinModel, is_frustrated, is_staggered, ordered_state, stencil_of
from problems.ising.search import lane_methods
from problems.ising.stencil import State, satisfying_spins
from problems.ising.terms import real_array
from problems.ising.views import Ising

_SNAPSHOT_SIDE = 256


def _option(name: str) -> default_attribute[Any]:
    return default_attribute(lambda model: getattr(model._interactions, name))


class LatticeIsing(SpinModel):
    """E = −Σ J s s − Σ h s on a lattice. Its `solution` is the spins in the lattice's shape.

    Args:
        lattice: "chain", "square", "triangular", "honeycomb", "kagome", "cubic" or a `UnitCell`.
        size: The cells along every axis, or a number for each axis. The honeycomb's counts sites.
        periodic: False leaves the edges open.
        coupling: J, which is negative for an antiferromagnet, or one for each direction of bond.
        second_coupling: The same for second neighbours.
        field: h.
        disorder: "bimodal" gives each bond ±J, and "gaussian" J times a standard normal number.
        dilution: The share of the sites that are vacant. A state holds only the other spins.
        random_field: The standard deviation of a field at each site, which is added to h.
        field_disorder: How that field is drawn, with the same choice as `disorder`.
        seed: It fixes all that is random.
    """

    _fixed = ("constant", "lattice", "coupling", "field", "disorder")
    second_coupling, dilution, random_field, field_disorder = map(
        _option, ("second_coupling", "dilution", "random_field", "field_disorder")
    )

    def __init__(
        self,
        lattice: str | UnitCell,
        size: int | Sequence[int],
        *,
        periodic: bool = True,
        coupling: float | Sequence[float] = 1.0,
        second_coupling: float | Sequence[float] = 0.0,
        field: float = 0.0,
        disorder: str | None = None,
        dilution: float = 0.0,
        random_field: float = 0.0,
        field_disorder: str = "gaussian",
        seed: int = 0,
    ) -> None:
        self.lattice = Lattice(lattice, size, periodic)
        given: Any = coupling, field, disorder, second_coupling, dilution, random_field
        interactions = Interactions._make((*given, field_disorder)).checked(self.lattice)
        self.coupling: Any = interactions.coupling
        self.field, self.disorder = interactions.field, interactions.disorder
        self.seed, self._interactions = whole_number("the disorder's seed", seed), interactions
        self._draw(0, 0.0)
        values = self.lattice.name, self.lattice.periodic, *interactions[:3], self.seed
        if isinstance(cell := self.lattice.name, UnitCell):
            values = json.dumps(cell.as_json()), *values[1:]
        extras = interactions.beyond_defaults().items()
        self._definition = (self.lattice.given_size, *values, *extras)

    def _draw(self, number: int, constant: float) -> None:
        stencil, self._occupied = self._interactions.draw(self.lattice, self.seed, number)
        self._realization = number
        SpinModel.__init__(self, stencil, constant)

    def __setattr__(self, name: str, value: Any) -> None:
        """A subclass may have the name of the seed or of a later option, if that plays no part."""
        interactions = vars(self).get("_interactions")
        if name == "seed" and interactions and interactions.is_random:
            if not np.array_equal(value, self.seed):
                raise InputError(
                    f"the name seed is taken: it fixes the disorder of this {type(self).__name__}, "
                    "and can't be changed; pass seed= to the constructor, or give your own "
                    "attribute another name"
                )
        elif interactions and name in Interactions._field_defaults:
            is_taken = type(self) is LatticeIsing or name in interactions.beyond_defaults()
            if is_taken and not np.array_equal(value, getattr(interactions, name)):
                raise InputError(
                    f"the {name} of this {type(self).__name__} can't be changed; build a new one"
                )
        super().__setattr__(name, value)

    @property
    def options(self) -> dict[str, Any]:
        """The constructor's arguments as JSON holds them, but for the size."""
        name = self.lattice.name
        options = {
            "lattice": name.as_json() if isinstance(name, UnitCell) else name,
            "periodic": self.lattice.periodic,
            "coupling": self.coupling,
            "field": self.field,
            "disorder": self.disorder,
            "seed": self.seed,
            **self._interactions.beyond_defaults(),
        }
        return {key: list(each) if type(each) is tuple else each for key, each in options.items()}

    @default_attribute
    def is_random(self) -> bool:
        """Whether there is any quenched randomness."""
        return self._interactions.is_random

    @default_attribute
    def title(self) -> str:
        edges, name = "periodic" if self.lattice.periodic else "open", self.lattice.cell.name
        return f"Ising model, {edges} {name} lattice, {self._interactions.describe()}"

    @default_attribute
    def coordinates(self) -> tuple[np.ndarray, ...]:
        """For each axis, where each spin lies along it."""
        sites = np.arange(self.lattice.sites) if self._occupied is None else self._occupied
        return np.unravel_index(sites, self.lattice.shape)[: self.lattice.cell.axes]

    def correlation(self, states: Any) -> Floats:
        """Return the mean of s(x) s(x + r) at `lattice.distances`, less the ordered signs."""
        return self.lattice.correlation(self._by_site(states * ordered_state(self)))

    def snapshot(self, state: State) -> State:
        """Return a corner of the lattice's face, small enough to store."""
        return self.lattice.face(self._by_site(state), _SNAPSHOT_SIDE).copy()

    def _by_site(self, states: np.ndarray) -> np.ndarray:
        """Put 0 at the vacancies, along the last axis."""
        if self._occupied is None:
            return states
        spread = np.zeros((*np.shape(states)[:-1], self.lattice.sites), np.int8)
        spread[..., self._occupied] = states
        return spread

    def with_field(self, field: float) -> Self:
        """Return the same realization in another uniform field."""
        other = copy.copy(self)
        other._interactions = self._interactions._replace(field=field).checked(self.lattice)
        vars(other)["field"] = other._interactions.field
        other._draw(self._realization, self.constant)
        other._definition = (*self._definition[:4], other.field, *self._definition[5:])
        return other

    def realization(self, number: int) -> Self:
        """Return the model with all that is random drawn anew. Number 0 is the model itself."""
        other = copy.copy(self)
        if number := whole_number("a realization's number", number):
            other._draw(number, self.constant)
            other._definition = (*self._definition, number)
        if other._stencil.size != self._stencil.size:  # The copy holds what was cached of this one.
            for name in ("sweep_size", "log_state_count"):
                vars(other).pop(name, None)
        return other

    def _spins_in_order(self) -> State | None:
        """All realizations are treated alike.

        So random bonds count as frustration, and a diluted lattice orders as the full one does.
        """
        interactions, stencil = self._interactions, self._stencil
        if self.disorder:
            return None
        if np.min(self.coupling) >= 0 and np.min(interactions.second_coupling) >= 0:
            return np.broadcast_to(np.int8(1), stencil.size)
        if self._occupied is None:
            return satisfying_spins(stencil)
        spins = satisfying_spins(interactions.uniform_stencil(self.lattice))
        return None if spins is None else spins[self._occupied]

    @cached_property
    def is_frustrated(self) -> bool:
        return is_frustrated(self)

    def ordered_state(self) -> State:
        return ordered_state(self)

    def order_parameter(self, state: State) -> float:
        """Return the magnetisation for each spin, staggered if that is how the bonds order."""
        return float((state * self.ordered_state()).mean())

    def to_ising(self) -> Ising:
        """Return the model with every bond listed."""
        pairs = self._stencil.pairs()
        bonds = pairs._replace(weights=-pairs.weights).select(pairs.rows < pairs.columns)
        return Ising(bonds, -self._stencil.linear[self._stencil.kinds], self.constant)

    def identity(self) -> tuple[Any, ...]:
        return self._definition

    def attributes_in_format_1(self) -> dict[str, Any]:
        return format_1.lattice_attributes(self)

    def validate_state(self, state: Any) -> State:
        """Take the spins flat, or in the lattice's shape with anything at the vacancies."""
        spins = state if isinstance(state, np.ndarray) else real_array("a state", state)
        if spins.shape == self.lattice.shape:
            spins = spins.ravel() if self._occupied is None else spins.ravel()[self._occupied]
        return super().validate_state(spins)

    def tuned_kernels(self) -> Mapping[str, type[Kernel]]:
        return {**SAMPLERS, "lanes": SearchKernel}

    def default_kernel(self, purpose: str) -> str:
        """Clusters find the order of a lattice that has one, and need no list of its bonds."""
        is_opposed = self._interactions.random_field or (self.field and is_staggered(self))
        if purpose == "solve" and (self.is_frustrated or is_opposed):
            return "lanes" if self.lattice.sites <= MOST_DISORDERED_SITES else fastest_sampler(self)
        # Vacancies leave islands and thin necks, most of which a single cluster would miss.
        is_torn = purpose == "solve" and self._stencil.has_vacancies
        return "swendsen-wang" if is_torn else fastest_sampler(self)

    def tuned_methods(self, kernel: str) -> Mapping[str, Strategy]:
        return lane_methods(kernel) if kernel == "lanes" else {}

    def decode(self, state: State) -> State:
        return np.reshape(self._by_site(state), self.lattice.shape)

    def plot(self, state: State, ax: Any) -> None:
        from problems.ising.lab.plot.spins import plot_snapshot

        plot_snapshot(self, state, ax)

    def __repr__(self) -> str:
        options = self.options
        del options["lattice"]
        rest = ", ".join(f"{key}={value!r}" for key, value in options.items())
        return f"{type(self).__name__}({self.lattice.name!r}, {self.lattice.given_size}, {rest})"


def interactions_of(model: LatticeIsing) -> Interactions:
    """A subclass may use the options' plain names for its own ends."""
    return model._interactions


def layer_starts_of(model: LatticeIsing) -> np.ndarray:
    """Return the first spin of each layer along the first axis, and then the number of spins."""
    firsts = np.arange(model.lattice.size + 1) * (model.lattice.sites // model.lattice.size)
    return firsts if model._occupied is None else np.searchsorted(model._occupied, firsts)


def is_spin_graph(model: Any) -> TypeGuard[SpinModel]:
    """Return whether a model is a graph's bonds and fields, with no energy or moves of its own."""
    return isinstance(model, GraphSpinModel) and len(available_kernels(model)) > 1


def has_stencil(model: Any) -> TypeGuard[SpinModel]:
    """Return whether the lab goes by the model's bonds and fields."""
    return isinstance(model, LatticeIsing) or is_spin_graph(model)


def count_sites(model: Any) -> int:
    return stencil_of(model).size if has_stencil(model) else Kernel.sweep_size(model)


def require_spins(model: SpinModel) -> None:
    if (stencil := stencil_of(model)).low != -1 or not stencil.size:
        raise InputError(f"the lab needs one or more spins of −1 and 1, not {model!r}")


def has_field(model: Any) -> bool:
    return has_stencil(model) and bool(stencil_of(model).linear.any())


def own_order_parameter(model: Any) -> Callable[[Any], float] | None:
    """Return the user's `order_parameter`, which takes the place of the lab's."""
    method = getattr(model, "order_parameter", None)
    if method is None or getattr(method, "__func__", None) is LatticeIsing.order_parameter:
        return None
    return lambda state: as_real(method(widened(state)))
