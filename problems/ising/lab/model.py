"""The Ising model on a lattice, and what the lab asks of any model."""

import copy
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Self, TypeGuard

import numpy as np

import anneal
from anneal.errors import InputError, look_up, real_number, whole_number
from anneal.kernels import Floats, Kernel, available_kernels
from anneal.native import streams
from anneal.search import Strategy
from anneal.states import widened
from problems.fixed import default_attribute
from problems.ising import format_1
from problems.ising.graph import GraphSpinModel
from problems.ising.kernels import SAMPLERS, SearchKernel, fastest_sampler
from problems.ising.lab.lattice import Lattice
from problems.ising.model import SpinModel, is_frustrated, ordered_state, stencil_of
from problems.ising.search import lane_methods
from problems.ising.stencil import State, Stencil
from problems.ising.terms import real_array
from problems.ising.views import Ising

#: Each has a mean of 0 and a variance of 1.
DISORDERS: dict[str, Callable[[anneal.Rng, tuple[int, int]], Floats]] = {
    "bimodal": lambda rng, shape: 2.0 * rng.integers(0, 2, shape) - 1,
    "gaussian": lambda rng, shape: rng.normal(size=shape),
}
MOST_DISORDERED_SITES = 2**22
_SNAPSHOT_SIDE = 256


class LatticeIsing(SpinModel):
    """E = −Σ J s s − Σ h s on a lattice. Its `solution` is the spins in the lattice's shape.

    Args:
        lattice: "chain", "square", "triangular", "honeycomb" or "cubic".
        size: The sites along each axis.
        periodic: False leaves the edges open.
        coupling: J, which is negative for an antiferromagnet.
        field: h.
        disorder: "bimodal" gives each bond ±J, and "gaussian" J times a standard normal number.
        seed: It fixes the disorder.
    """

    _fixed = ("constant", "lattice", "coupling", "field", "disorder")

    def __init__(
        self,
        lattice: str,
        size: Any,
        *,
        periodic: bool = True,
        coupling: float = 1.0,
        field: float = 0.0,
        disorder: str | None = None,
        seed: int = 0,
    ) -> None:
        self.lattice = Lattice(lattice, size, bool(periodic))
        self.coupling = float(real_array("coupling", real_number("coupling", coupling)))
        self.field = float(real_array("field", real_number("field", field)))
        self.disorder, self.seed = disorder, whole_number("the disorder's seed", seed)
        if disorder is not None and self.lattice.sites > MOST_DISORDERED_SITES:
            raise InputError(
                f"{self.lattice.sites:,} sites with disorder would not fit in memory; the limit is "
                f"{MOST_DISORDERED_SITES:,}"
            )
        super().__init__(self._draw_stencil(0), 0.0)
        self._definition = (self.lattice.size, *self.options.values())

    def __setattr__(self, name: str, value: Any) -> None:
        """Without disorder the seed plays no part, so a subclass may have the name."""
        is_taken = name == "seed" and name in vars(self) and vars(self).get("disorder")
        if is_taken and not np.array_equal(value, self.seed):
            raise InputError(
                f"the name seed is taken: it fixes the disorder of this {type(self).__name__}, "
                "and can't be changed; pass seed= to the constructor, or give your own attribute "
                "another name"
            )
        super().__setattr__(name, value)

    @property
    def options(self) -> dict[str, Any]:
        """The constructor's arguments, but for the size."""
        return {
            "lattice": self.lattice.name,
            "periodic": self.lattice.periodic,
            "coupling": self.coupling,
            "field": self.field,
            "disorder": self.disorder,
            "seed": self.seed,
        }

    @default_attribute
    def is_random(self) -> bool:
        """Whether there is any quenched randomness."""
        return self.disorder is not None

    @default_attribute
    def title(self) -> str:
        edges = "periodic" if self.lattice.periodic else "open"
        title = f"Ising model, {edges} {self.lattice.name} lattice, J = {self.coupling:g}"
        title += f", h = {self.field:g}" * bool(self.field)
        return title + f", {self.disorder} disorder" * bool(self.disorder)

    @default_attribute
    def layer_starts(self) -> np.ndarray:
        """The first spin of each layer along the first axis, and then the number of spins."""
        return np.arange(self.lattice.size + 1) * (self.lattice.sites // self.lattice.size)

    @default_attribute
    def coordinates(self) -> tuple[np.ndarray, ...]:
        """For each axis, where each spin lies along it."""
        return np.unravel_index(np.arange(self.lattice.sites), self.lattice.shape)

    def correlation(self, states: Any) -> Floats:
        """Return the mean of s(x) s(x + r) at `lattice.distances`, less the ordered signs."""
        return self.lattice.correlation(states * ordered_state(self))

    def snapshot(self, state: State) -> State:
        """Return a corner of one face of the lattice, small enough to store."""
        layer = state.reshape(-1, self.lattice.size)[: self.lattice.size]
        return layer[:_SNAPSHOT_SIDE, :_SNAPSHOT_SIDE].copy()

    def with_field(self, field: float) -> Self:
        """Return the same sample in another uniform field."""
        other, stencil = copy.copy(self), self._stencil
        vars(other)["field"] = float(real_array("field", real_number("field", field)))
        linear = np.full(len(stencil.linear), -other.field)
        linear.flags.writeable = False
        SpinModel.__init__(other, stencil._replace(linear=linear), self.constant)
        other._definition = (*self._definition[:4], other.field, *self._definition[5:])
        return other

    def realization(self, number: int) -> Self:
        """Return the model with its disorder drawn anew. Number 0 is the model itself."""
        other = copy.copy(self)
        if number:
            SpinModel.__init__(other, self._draw_stencil(number), self.constant)
            other._definition = (*self._definition, number)
        return other

    def _draw_stencil(self, number: int) -> Stencil:
        lattice = self.lattice
        if self.disorder is None:
            kinds, sites = lattice.kinds()
            around = lattice.around(sites)
            couplings = np.full(around.shape, self.coupling)
        else:
            draw = look_up("disorder", self.disorder, DISORDERS)
            rng = anneal.Rng(streams(self.seed, 1, lattice.size, number)[0])
            ahead = self.coupling * draw(rng, (lattice.sites, len(lattice.geometry.directions)))
            kinds = sites = np.arange(lattice.sites)
            around = lattice.around(sites)
            behind = np.take_along_axis(ahead, around[:, ahead.shape[1] :], axis=0)
            couplings = np.hstack([ahead, behind])
        exists = (around >= 0) & (couplings != 0)
        linear, offsets = np.full(len(sites), -self.field), (around - sites[:, None])[exists]
        stencil = Stencil.of(kinds, exists.sum(axis=1), linear, offsets, -couplings[exists])
        return stencil._replace(layer_count=lattice.size)

    def _spins_in_order(self) -> State | None:
        """Disorder counts as frustration, so that all realizations are treated alike."""
        if self.disorder or (self.coupling < 0 and not self.lattice.is_bipartite):
            return None
        parities = self.lattice.parities(self.lattice.kinds()[1])
        return (1 - 2 * (self.coupling < 0) * parities).astype(np.int8)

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
        return Ising(bonds, self.field, self.constant)

    def identity(self) -> tuple[Any, ...]:
        return self._definition

    def attributes_in_format_1(self) -> dict[str, Any]:
        return format_1.lattice_attributes(self)

    def validate_state(self, state: Any) -> State:
        """Take the spins flat, or in the lattice's shape."""
        spins = state if isinstance(state, np.ndarray) else real_array("a state", state)
        return super().validate_state(spins.ravel() if spins.shape == self.lattice.shape else spins)

    def tuned_kernels(self) -> Mapping[str, type[Kernel]]:
        return {**SAMPLERS, "lanes": SearchKernel}

    def default_kernel(self, purpose: str) -> str:
        """Clusters find the order of a lattice that has one, and need no list of its bonds."""
        has_order = not (self.is_frustrated or (self.coupling < 0 and self.field))
        is_searched = not has_order and self.lattice.sites <= MOST_DISORDERED_SITES
        return "lanes" if purpose == "solve" and is_searched else fastest_sampler(self)

    def tuned_methods(self, kernel: str) -> Mapping[str, Strategy]:
        return lane_methods(kernel) if kernel == "lanes" else {}

    def decode(self, state: State) -> State:
        return np.reshape(state, self.lattice.shape)

    def plot(self, state: State, ax: Any) -> None:
        from problems.ising.lab.plot.spins import plot_snapshot

        plot_snapshot(self, state, ax)

    def __repr__(self) -> str:
        options = self.options
        name = options.pop("lattice")
        rest = ", ".join(f"{key}={value!r}" for key, value in options.items())
        return f"{type(self).__name__}({name!r}, {self.lattice.size}, {rest})"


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
    """Return the size of the user's `order_parameter`, which takes the place of the lab's."""
    method = getattr(model, "order_parameter", None)
    if method is None or getattr(method, "__func__", None) is LatticeIsing.order_parameter:
        return None
    return lambda state: abs(method(widened(state)))
