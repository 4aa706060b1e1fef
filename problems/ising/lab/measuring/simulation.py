"""What a scan runs for a model: how many chains, from which starts, and what it reads of them.

Spins on the lab's kernels are read in their bits. If they would freeze, they run on tempering
ladders, and if they are frustrated, on pairs of them, whose overlap is their order (Edwards and
Anderson, 1975). Any other problem is read through its `order_parameter(state)`, if it has one.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from anneal import Rng
from anneal.kernels import (
    CompiledObservable,
    Floats,
    Kernel,
    available_kernels,
    build_kernel,
    choose_kernel,
)
from anneal.native import Streams
from anneal.native.vectors import LANES
from anneal.sampling import Chains
from anneal.search.ladder import Ladder
from problems.ising.kernels import SamplingKernel, fastest_sampler
from problems.ising.kernels.projections import Pattern
from problems.ising.lab.measuring.ladders import SpinLadders, rungs_through
from problems.ising.lab.measuring.patterns import projected, weights_of
from problems.ising.lab.measuring.readers import Order, SpinReader, StateReader
from problems.ising.lab.measuring.traits import Traits
from problems.ising.lab.model import (
    LatticeIsing,
    count_sites,
    is_spin_graph,
    own_order_parameter,
)
from problems.ising.model import ordered_state

#: These columns are averaged with their sign, and the others by their size.
_SIGNED = ("energy", "signed_magnetization", "link_overlap")


def sampling_kernel(model: Any, name: str | None, traits: Traits) -> type[Kernel]:
    """Return the kernel of that name, or else the fastest that suits the traits."""
    wanted = fastest_sampler(model) if name is None and is_spin_graph(model) else name
    offered = available_kernels(model)
    if wanted == "metropolis" and "metropolis-lanes" in offered:
        wanted = "metropolis-lanes"  # The same chain, many times faster.
    kernel = choose_kernel(model, wanted, "sample")[1]
    if name is None and traits.is_frustrated and _flips_clusters(kernel):
        return sampling_kernel(
            model, "heat-bath" if "heat-bath" in offered else "metropolis", traits
        )
    return kernel


def _flips_clusters(kernel: type[Kernel]) -> bool:
    return issubclass(kernel, SamplingKernel) and kernel.flip_clusters is not None


class Simulation:
    """Independent chains at each temperature, which are read every `stride` sweeps."""

    def __init__(
        self,
        model: Any,
        kernel: type[Kernel],
        temperatures: Sequence[float],
        traits: Traits,
        pattern: Any = None,
    ) -> None:
        self.model, self.kernel = model, kernel
        self.temperatures, self.traits = temperatures, traits
        self.sites = sites = count_sites(model)
        self.lattice = model.lattice if isinstance(model, LatticeIsing) else None
        self._weights = None if pattern is None else weights_of(pattern, model)
        self._own_order = own_order_parameter(model) if pattern is None else None
        self._reads_bits, self.is_tempered = issubclass(kernel, SamplingKernel), False
        self.chains, self.default_sweeps = 4, 4096
        self.stride = min(math.ceil(4096 / sites), 16)  # A call of Python costs a few small sweeps.
        self.replicas = self.chains
        if issubclass(kernel, SamplingKernel):
            kernel.require_fit(traits.is_frustrated)
            self.is_tempered = traits.freezes and kernel.rule is not None
            self._plan_ladders() if self.is_tempered else self._plan_chains(kernel)
        self._choose_columns()

    def _plan_chains(self, kernel: type[SamplingKernel]) -> None:
        self.chains = self.replicas = kernel.default_chains(self.sites)
        self.default_sweeps = min(max(2**23 // self.sites, 2**10), 2**14)
        self.stride = self.stride if self._own_order else 1

    def _plan_ladders(self) -> None:
        self._rungs = rungs_through(self.temperatures, self.model, self.traits.is_frustrated)
        copies = 2 if self.traits.is_frustrated else 1
        self.chains = max(LANES // len(self._rungs), 2) // copies
        self.replicas = self.chains * copies * len(self._rungs)
        self.stride = min(max(2048 // self.sites, 2), 8)

    def _choose_columns(self) -> None:
        traits, in_bits, has_pattern = self.traits, self._reads_bits, self._weights is not None
        is_given = has_pattern or bool(self._own_order)
        is_glass = in_bits and traits.is_frustrated
        # On another kernel, a lattice is read through its inherited `order_parameter`.
        is_inherited = bool(self.lattice) and not (in_bits or is_given)
        applies = {
            "energy": True,
            "magnetization": in_bits,
            "overlap": is_glass,
            "link_overlap": is_glass,
            "staggered_magnetization": in_bits and traits.is_staggered and not is_glass,
            "wave": in_bits and self.lattice and self.lattice.periodic,
            "signed_magnetization": traits.has_field
            and (in_bits or (is_inherited and not traits.is_staggered)),
            "order_parameter": is_given or is_inherited,
        }

        def first(*names: str) -> str | None:
            return next((name for name in names if applies[name]), None)

        #: The quantities in a reading, each for one site.
        self.columns = [name for name in applies if applies[name]]
        built_in = first("overlap", "staggered_magnetization", "magnetization")
        #: The column whose Binder cumulant locates a transition.
        self.order = first("order_parameter") or built_in
        #: The column whose longest wave is read, if any. A function of the state has no wave.
        self.wave_of = (self.order if has_pattern else built_in) if applies["wave"] else None
        #: The column whose variance is the `susceptibility`. In a field, m has a sign to keep.
        responding = first("signed_magnetization", "magnetization", "order_parameter")
        self.responding = "order_parameter" if is_given else responding
        order = self.order or "energy"
        is_uniform = order in ("magnetization", "order_parameter")
        is_signed = is_uniform and self.responding == "signed_magnetization"
        #: What must settle: the energy, the order, and the order with its sign if that counts.
        self.slow_columns = "energy", order, "signed_magnetization" if is_signed else order

    def start(self, streams: Streams) -> None:
        """Take a stream for each replica, and one more."""
        kernel: Any = build_kernel(self.kernel, self.model, streams[:-1])
        self.sampler = Chains(kernel, self.temperatures[0])
        if self.is_tempered:
            self.sampler = self._ladders(kernel, Rng(streams[-1]))
        elif self._reads_bits:  # Half start in order and half at random, so that a trap shows.
            ordered = ordered_state(self.model)
            kernel.set_states([kernel.state(r) if r % 2 else ordered for r in range(self.chains)])
        self._reader = self._new_reader()

    def _ladders(self, kernel: Kernel, rng: Rng) -> SpinLadders:
        rungs, interval = self._rungs, self.stride * self.sites
        ladder = Ladder(kernel, rungs[0], rungs[-1], rng, self.replicas // len(rungs), interval)
        ladder.temperatures[:] = rungs
        return SpinLadders(
            ladder, np.searchsorted(rungs, self.temperatures), self.traits.is_frustrated
        )

    def _new_reader(self) -> SpinReader | StateReader:
        weights = self._weights
        if self._reads_bits:
            order = self._order_function() if weights is None else Pattern.of(weights)
            return SpinReader(self.sampler, self.columns, self.wave_of, order)
        function = (
            self._order_function() if weights is None else functools.partial(projected, weights)
        )
        return StateReader(self.sampler, self.columns, self.sites, function)

    def _order_function(self) -> Order | None:
        """Compile a user's own if the chains run in machine code, and if it can be compiled."""
        kernel = self.sampler.kernel
        if not self._own_order:
            return self.model.order_parameter if self.order == "order_parameter" else None
        if not (self._reads_bits or CompiledObservable.can_follow(kernel)):
            return self._own_order
        examples = [kernel.state(replica) for replica in range(min(self.replicas, 2))]
        return CompiledObservable.of(self.model, "order_parameter", examples) or self._own_order

    def read(self, draws: int, thin: int) -> Floats:
        """Run on, and return signed readings, indexed [temperature, column, chain, draw]."""
        found = self._reader.read(draws, thin)
        return np.stack([self.by_temperature(found[name]) for name in self.columns], axis=1)

    def verify(self) -> None:
        """Recount the energies that may drift. That changes their last bits, and so the run."""
        if self.is_tempered or not self._reads_bits:
            self.sampler.kernel.verify()

    def folded(self, readings: Floats) -> Floats:
        """Return a copy of some readings as they are averaged, which for most is by their size."""
        sizes = abs(readings)
        for index, name in enumerate(self.columns):
            if name in _SIGNED:
                sizes[..., index, :, :] = readings[..., index, :, :]
        return sizes

    def by_temperature(self, values: np.ndarray) -> np.ndarray:
        """Split a first axis into [temperature, chain]. Of a pair of ladders, the first counts."""
        return values.reshape(len(self.temperatures), -1, *values.shape[1:])[:, : self.chains]

    def states(self) -> Any:
        """Return the states, indexed [temperature][chain]."""
        states: Any = self.sampler.kernel.get_states()
        return (
            self.by_temperature(states[self.sampler.replicas()]) if self.is_tempered else [states]
        )
