"""What a scan runs for a model: how many chains, from which starts, and what it reads of them.

A magnet on the lab's kernels is measured in machine code. Frustrated spins run on pairs of
tempering ladders, whose overlap is their order (Edwards and Anderson, 1975). Any other problem is
read through its `order_parameter(state)`, if it has one.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from anneal import Rng
from anneal.kernels import Floats, Kernel, available_kernels, build_kernel, choose_kernel
from anneal.native import Streams
from anneal.native.vectors import LANES
from anneal.sampling import Chains, TemperedChains
from anneal.search.ladder import Ladder
from problems.ising.kernels import SamplingKernel, fastest_sampler
from problems.ising.lab.model import LatticeIsing, count_sites, is_spin_graph, own_order_parameter
from problems.ising.lab.scanning.ladders import CompiledLadders, rungs_through
from problems.ising.lab.scanning.traits import Traits
from problems.ising.model import ordered_state

#: The reading that a column is made from, where it has another name.
_READINGS = {"signed_magnetization": "magnetization", "staggered_magnetization": "staggered"}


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
        self.traits, self.pattern = traits, pattern
        self.model, self.kernel, self.temperatures = model, kernel, temperatures
        self.sites = sites = count_sites(model)
        self.lattice = model.lattice if isinstance(model, LatticeIsing) else None
        self._own_order = own_order_parameter(model)
        self.chains, self.default_sweeps = 4, 4096
        self.stride = min(math.ceil(4096 / sites), 16)  # A call of Python costs a few small sweeps.
        self.is_tempered = self._is_magnet = False
        if issubclass(kernel, SamplingKernel):
            kernel.require_fit(traits.is_frustrated)
            self.is_tempered, self._is_magnet = traits.is_frustrated, not traits.is_frustrated
            self.chains = kernel.default_chains(sites)
        if self.is_tempered:
            self._rungs = rungs_through(temperatures, model)
            self.chains = max(LANES // (2 * len(self._rungs)), 1)
            self.stride = min(max(2048 // sites, 2), 8)
        elif self._is_magnet:
            self.default_sweeps = min(max(2**23 // sites, 2**10), 2**14)
            self.stride = self.stride if self._own_order else 1
        self.replicas = self.chains * (2 * len(self._rungs) if self.is_tempered else 1)
        self._choose_columns()

    def _choose_columns(self) -> None:
        own, is_tuned = self._own_order, self._is_magnet or self.is_tempered
        staggers = (is_tuned or self.lattice) and self.traits.is_staggered
        has_sign = is_tuned or (self.lattice and not own and not staggers)
        applies = {
            "energy": True,
            "magnetization": is_tuned,
            "overlap": self.is_tempered,
            "staggered_magnetization": self._is_magnet and staggers,
            "wave": self._is_magnet and self.lattice and self.lattice.periodic,
            "signed_magnetization": has_sign and self.traits.has_field,
            "order_parameter": own or (self.lattice and not is_tuned),
        }

        def first(*names: str) -> str | None:
            return next((name for name in names if applies[name]), None)

        #: The quantities in a reading, each for one site.
        self.columns = [name for name in applies if applies[name]]
        #: The column whose Binder cumulant locates a transition.
        self.order = first("order_parameter", "overlap", "staggered_magnetization", "magnetization")
        #: The column whose variance is the `susceptibility`. In a field, m has a sign to keep.
        responding = first("signed_magnetization", "magnetization", "order_parameter")
        self.responding = "order_parameter" if own else responding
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
            cold, hot, interval = self._rungs[0], self._rungs[-1], self.stride * self.sites
            ladder = Ladder(kernel, cold, hot, Rng(streams[-1]), 2 * self.chains, interval)
            ladder.temperatures[:] = self._rungs
            chains = CompiledLadders if kernel.can_temper else TemperedChains
            self.sampler = chains(ladder, np.searchsorted(self._rungs, self.temperatures))
        elif self._is_magnet:  # Half start in order and half at random, so that a trap shows.
            ordered = ordered_state(self.model)
            kernel.set_states([kernel.state(r) if r % 2 else ordered for r in range(self.chains)])

    def read(self, draws: int, thin: int) -> Floats:
        """Run on, and return signed readings, indexed [temperature, column, chain, draw]."""
        is_read = isinstance(self.sampler, CompiledLadders)
        needs_states = self.order == "order_parameter" or (self.is_tempered and not is_read)
        found = self.sampler.read(draws, thin, self._look if needs_states else None)
        if not self._is_magnet:
            self.sampler.kernel.verify()
        columns = []
        for name in self.columns:
            values = self.by_temperature(found[_READINGS.get(name, name)])
            columns.append(values if name == "order_parameter" else values / self.sites)
        return np.stack(columns, axis=1)

    def folded(self, readings: Floats) -> Floats:
        """Return a copy of some readings as they are averaged, which for most is by their size."""
        sizes = abs(readings)
        for index, name in enumerate(self.columns):
            if name in ("energy", "signed_magnetization"):
                sizes[..., index, :, :] = readings[..., index, :, :]
        return sizes

    def by_temperature(self, values: np.ndarray) -> np.ndarray:
        """Split a first axis into [temperature, chain]. Of a pair of ladders, the first counts."""
        return values.reshape(len(self.temperatures), -1, *values.shape[1:])[:, : self.chains]

    def states(self) -> Any:
        """Return the states, indexed [temperature][chain]."""
        return self._pairs()[0] if self.is_tempered else [self.sampler.states()]

    def _pairs(self) -> np.ndarray:
        replicas = self.sampler.replicas().reshape(-1, 2, self.chains).swapaxes(0, 1)
        return np.asarray(self.sampler.kernel.get_states())[replicas]

    def _look(self) -> dict[str, Any]:
        """Return the readings that only the states give."""
        found: dict[str, Any] = {}
        if self.is_tempered:
            states, partners = self._pairs().reshape(2, -1, self.sites)
            found["overlap"] = (states * partners).sum(axis=1)
        else:
            states = self.sampler.states()
        if self.is_tempered or self.responding == "signed_magnetization":
            found["magnetization"] = np.sum(states, axis=1)
        if self.order == "order_parameter":
            found[self.order] = list(map(self._own_order or self.model.order_parameter, states))
        return found
