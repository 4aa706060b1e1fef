"""The ways in which a scan takes its readings: of spins in their bits, or of any problem's states.

A reader's `read(draws, thin)` gives them by column and for one site, each indexed [chain, draw].
"""

import functools
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from anneal.kernels import CompiledObservable, Floats
from anneal.native import jit
from anneal.sampling import Chains, Readings
from problems.ising.kernels.projections import Pattern, Projection
from problems.ising.kernels.readings import by_replica, link_sums, unpack_state
from problems.ising.lab.measuring.ladders import STEPS_A_CALL, SpinLadders
from problems.ising.lab.measuring.patterns import layers_of
from problems.ising.model import ordered_state

#: A state's order parameter. It may be a `CompiledObservable`.
Order = Callable[[Any], float]
_unpack_state = jit(unpack_state)


def _in_batches(read: Callable[[int, int], Readings], draws: int, thin: int, most: int) -> Readings:
    most = max(min(most, STEPS_A_CALL // thin), 1)
    parts = [read(min(most, draws - first), thin) for first in range(0, draws, most)]
    return {name: np.hstack([part[name] for part in parts]) for name in parts[0]}


class SpinReader:
    """Reads the history of a spin kernel. `wave_of` is the column whose wave is wanted, if any."""

    def __init__(
        self,
        sampler: Chains,
        columns: Collection[str],
        wave_of: str | None,
        order: Pattern | Order | None,
    ) -> None:
        self._sampler, self._columns, self._wave_of, self._order = sampler, columns, wave_of, order
        kernel: Any = sampler.kernel
        self._kernel, self._stencil, model = kernel, kernel.stencil, kernel.problem
        patterns = {"magnetization": Pattern()}
        if "staggered_magnetization" in columns:
            patterns["staggered_magnetization"] = Pattern(ordered_state(model))
        if isinstance(order, Pattern):
            patterns["order_parameter"] = order
        strip = 0 if sampler.ladder else kernel.updater.strip
        # An overlap is the magnetisation of a lane that holds products.
        waving = "magnetization" if wave_of == "overlap" else wave_of
        self._projections = {
            name: Projection.of(
                pattern, self._stencil.size, strip, layers_of(model) if name == waving else None
            )
            for name, pattern in patterns.items()
        }

    def read(self, draws: int, thin: int) -> Readings:
        return _in_batches(self._read, draws, thin, self._kernel.most_draws)

    def _read(self, draws: int, thin: int) -> Readings:
        (spins, energies), sites = self._record(draws, thin), self._stencil.size
        chains, pairs = slice(len(energies)), slice(len(energies), 2 * len(energies))
        found: Readings = {}
        for name, projection in self._projections.items():
            sums, waves = projection.read(spins)
            found[name] = sums[chains] / sites
            if name == self._wave_of:
                found["wave"] = waves[chains] / sites
            if name == "magnetization" and "overlap" in self._columns:
                found["overlap"] = sums[pairs] / sites
                if self._wave_of == "overlap":
                    found["wave"] = waves[pairs] / sites
        found["energy"], found["signed_magnetization"] = energies / sites, found["magnetization"]
        if "link_overlap" in self._columns:
            bonds = max(self._stencil.entry_count // 2, 1)
            found["link_overlap"] = link_sums(self._stencil, spins)[pairs] / bonds
        if callable(self._order):
            found["order_parameter"] = self._own_order(self._order, spins, energies.shape)
        return found

    def _record(self, draws: int, thin: int) -> tuple[np.ndarray, Floats]:
        """Return a history's spins, and the energies indexed [chain, draw]."""
        sampler, kernel = self._sampler, self._kernel
        if isinstance(sampler, SpinLadders):
            return sampler.record(draws, thin)
        sampler.advance(-sampler.steps % self._stencil.size)
        if thin > STEPS_A_CALL:
            sampler.advance(thin)
            spins, energies = kernel.present()
        else:
            spins, energies = kernel.record(sampler.temperature, draws, thin)
            sampler.steps += draws * thin
        return spins, by_replica(energies)[: kernel.replicas]

    def _own_order(self, order: Order, spins: np.ndarray, shape: tuple[int, ...]) -> Floats:
        state, values = np.empty(self._stencil.size, np.int64), np.empty(shape)
        if isinstance(order, CompiledObservable):
            order.fill(values, unpack_state, spins, state)
            return values
        for chain, draw in np.ndindex(shape):
            _unpack_state(spins, chain, draw, state)
            values[chain, draw] = order(state.copy())
        return values


class StateReader:
    """Reads the states of any other kernel."""

    def __init__(
        self, sampler: Chains, columns: Collection[str], sites: int, order: Order | None
    ) -> None:
        self._sampler, self._columns, self._sites, self._order = sampler, columns, sites, order

    def read(self, draws: int, thin: int) -> Readings:
        sampler, order = self._sampler, self._order
        if isinstance(order, CompiledObservable) and order.can_follow(sampler.kernel):
            found = _in_batches(functools.partial(self._follow, order), draws, thin, draws)
        else:
            found = sampler.read(draws, thin, order and functools.partial(self._look, order))
        return found | {"energy": found["energy"] / self._sites}

    def _follow(self, order: CompiledObservable, draws: int, thin: int) -> Readings:
        sampler = self._sampler
        energies, values = order.follow(sampler.kernel, sampler.temperature, draws, thin)
        sampler.steps += draws * thin
        return {"energy": energies, "order_parameter": values}

    def _look(self, order: Order) -> dict[str, Any]:
        states = self._sampler.states()
        found: dict[str, Any] = {"order_parameter": list(map(order, states))}
        if "signed_magnetization" in self._columns:
            found["signed_magnetization"] = np.mean(states, axis=1)
        return found
