"""Ising models as the lab runs them: on a lattice, or taken over from a graph."""

import copy
import math
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

import anneal
from anneal.errors import InputError, look_up, real_number, whole_number
from anneal.kernels import Floats, Kernel
from anneal.native import jit, streams
from anneal.states import widened
from problems.fixed import FixedProblem
from problems.ising.lab.kernels import KERNELS, fastest_cluster_kernel
from problems.ising.lab.lattice import Lattice
from problems.ising.lab.stencil import Stencil, graph_stencil, lattice_stencil, satisfying_pattern
from problems.ising.model import SpinModel, State
from problems.ising.terms import Terms, real_array
from problems.ising.views import Ising

#: Each has a mean of 0 and a variance of 1.
DISORDERS: dict[str, Callable[[anneal.Rng, tuple[int, int]], Floats]] = {
    "bimodal": lambda rng, shape: 2.0 * rng.integers(0, 2, shape) - 1,
    "gaussian": lambda rng, shape: rng.normal(size=shape),
}
MOST_DISORDERED_SITES = 2**22
_SPINS_A_DRAW = 2**20


@anneal.compiled
class SpinSystem(FixedProblem):
    """E = −Σ J s s − Σ h s + constant. A state is a flat array of −1 and 1."""

    lattice: Lattice | None = None
    #: The model whose bonds these are, if it has an `order_parameter` of the user's.
    ordered_by: SpinModel | None = None
    _fixed = ("constant", "lattice", "coupling", "field", "disorder")

    def __init__(self, stencil: Stencil, is_frustrated: bool, constant: float = 0.0) -> None:
        self.stencil, self.constant = stencil, constant
        self.sweep_size = len(stencil.kinds)
        self.log_state_count = self.sweep_size * math.log(2)
        #: No state satisfies every bond. Fields play no part in this.
        self.is_frustrated = is_frustrated
        self._definition: tuple[Any, ...] = (*stencil, constant)

    @staticmethod
    def of(model: SpinModel) -> "SpinSystem":
        """Take over the bonds of an `Ising` or a `MaxCut`, in the same order of spins."""
        if model.low != -1 or not model.size:
            raise InputError(f"the lab needs one or more spins of −1 and 1, not {model!r}")
        pattern = satisfying_pattern(model)
        stencil = graph_stencil(model, np.ones(model.size) if pattern is None else pattern)
        constant = model.constant - model.pair_offset * float(model.quadratic.sum()) / 2
        system = SpinSystem(stencil, pattern is None, constant)
        if hasattr(model, "order_parameter"):
            system.ordered_by = model
        return system

    def initial_state(self, rng: anneal.Rng) -> State:
        state = np.empty(self.sweep_size, np.int8)
        for first in range(0, len(state), _SPINS_A_DRAW):  # A draw takes many bytes for a spin.
            part = state[first : first + _SPINS_A_DRAW]
            part[:] = 2 * rng.integers(0, 2, len(part)) - 1
        return state

    def ordered_state(self) -> State:
        """Return a state that satisfies every bond, or all spins up if there is none."""
        return self.stencil.pattern[self.stencil.kinds]

    def order_parameter(self, state: State) -> float:
        """Return the magnetisation for each spin, staggered if that is how the bonds order."""
        return float((state * self.ordered_state()).mean())

    def energy(self, state: State) -> float:
        if len(state) != self.sweep_size:
            raise InputError("a state needs exactly one spin for each site, in a flat array")
        return self.constant + _energy(self.stencil, np.asarray(state))

    def propose(self, state: State, rng: anneal.Rng) -> int | None:
        site = rng.integers(len(state) + 1)  # The odd one out keeps the chain aperiodic.
        return site if site < len(state) else None

    def delta(self, state: State, site: int) -> float:
        stencil = self.stencil
        kind = stencil.kinds[site]
        local = stencil.fields[kind]
        for entry in range(stencil.starts[kind], stencil.starts[kind + 1]):
            local += stencil.couplings[entry] * state[site + stencil.offsets[entry]]
        return 2 * local * state[site]

    def apply(self, state: State, site: int) -> None:
        state[site] = -state[site]

    def validate_state(self, state: Any) -> State:
        """Take the spins flat, or in the lattice's shape."""
        spins = state if isinstance(state, np.ndarray) else real_array("a state", state)
        if spins.shape not in ((self.sweep_size,), self.lattice and self.lattice.shape):
            raise InputError(f"a state needs {self.sweep_size} spins, but has shape {spins.shape}")
        if len(wrong := spins[(spins != 1) & (spins != -1)]):
            raise InputError(f"each spin must be -1 or 1, not {wrong[0]}")
        return spins.astype(np.int8).ravel()

    def identity(self) -> tuple[Any, ...]:
        return self._definition

    def tuned_kernels(self) -> Mapping[str, type[Kernel]]:
        return KERNELS

    def default_kernel(self, purpose: str) -> str:
        return "heat-bath" if self.is_frustrated else fastest_cluster_kernel(self.sweep_size)

    def to_ising(self) -> Ising:
        """Return the model with every bond listed, which has a faster search for ground states."""
        kinds, starts = self.stencil.kinds, self.stencil.starts.astype(np.int64)
        degrees = np.diff(starts)[kinds]
        sites = np.repeat(np.arange(len(kinds)), degrees)
        entries = np.repeat(starts[1:][kinds] - np.cumsum(degrees), degrees) + np.arange(len(sites))
        others = sites + self.stencil.offsets[entries]
        bonds = Terms(len(kinds), sites, others, self.stencil.couplings[entries])
        return Ising(bonds.select(sites < others), self.stencil.fields[kinds], self.constant)


class LatticeIsing(SpinSystem):
    """The Ising model on a lattice. Its `solution` is the spins in the lattice's shape.

    Args:
        lattice: "chain", "square", "triangular", "honeycomb" or "cubic".
        size: The sites along each axis.
        periodic: False leaves the edges open.
        coupling: J, which is negative for an antiferromagnet.
        field: h.
        disorder: "bimodal" gives each bond ±J, and "gaussian" J times a standard normal number.
        seed: It fixes the disorder.
    """

    lattice: Lattice

    def __init__(
        self,
        lattice: str,
        size: int,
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
        is_frustrated = disorder is not None or (coupling < 0 and not self.lattice.is_bipartite)
        super().__init__(self._draw_stencil(0), is_frustrated)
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

    def realization(self, number: int) -> Self:
        """Return the model with its disorder drawn anew. Number 0 is the model itself."""
        other = copy.copy(self)
        if number:
            other.stencil = self._draw_stencil(number)
            other._definition = (*self._definition, number)
        return other

    def _draw_stencil(self, number: int) -> Stencil:
        if self.disorder is None:
            return lattice_stencil(self.lattice, self.coupling, self.field)
        draw = look_up("disorder", self.disorder, DISORDERS)
        rng = anneal.Rng(streams(self.seed, 1, self.lattice.size, number)[0])
        factors = draw(rng, (self.lattice.sites, len(self.lattice.geometry.directions)))
        return lattice_stencil(self.lattice, self.coupling * factors, self.field)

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


def has_field(model: Any) -> bool:
    return isinstance(model, SpinSystem) and bool(model.stencil.fields.any())


def own_order_parameter(model: Any) -> Callable[[Any], float] | None:
    """Return the size of the user's `order_parameter`, which takes the place of the lab's."""
    if isinstance(model, SpinSystem) and model.ordered_by is not None:
        model = model.ordered_by
    method = getattr(model, "order_parameter", None)
    if method is None or getattr(method, "__func__", None) is SpinSystem.order_parameter:
        return None
    return lambda state: abs(method(widened(state)))


@jit
def _energy(stencil: Stencil, state: State) -> float:
    total = 0.0
    for site in range(len(state)):
        kind = stencil.kinds[site]
        local = stencil.fields[kind]
        for entry in range(stencil.starts[kind], stencil.starts[kind + 1]):
            local += stencil.couplings[entry] * state[site + stencil.offsets[entry]] / 2
        total -= local * state[site]
    return total
