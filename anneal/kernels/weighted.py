"""The textbook kernels, with a `WeightTable` for each replica in place of a temperature."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from anneal.contract import Description, MoveKind
from anneal.kernels.base import Floats
from anneal.kernels.compiled_walker import CompiledWalker, compiled_backend
from anneal.kernels.loop import Function, build_weighted_loop
from anneal.kernels.metropolis import NO_CHANGES, MetropolisKernel
from anneal.kernels.walkers import Chain, InterpretedWalker, Walker
from anneal.multicanonical import LANES, LOWEST, WeightTable, one_of, stacked, unweighted
from anneal.native import Rng, borrow, load_rng, store_rng
from anneal.native.compiler import Program
from anneal.states import like

#: The random numbers for so many steps still fit in the cache.
_STEPS_A_DRAW = 2**13


@dataclass(slots=True)
class WeightedChain(Chain):
    table: Any = None

    def take_over(self, done: Self) -> None:
        Chain.take_over(self, done)
        self.table.take_over(done.table)

    def arrive(self, steps: int, energy: float, peak: float) -> None:
        """It keeps no best state."""
        self.made, self.ledger = steps, (energy, *self.ledger[1:3], peak)


class InterpretedWeightedWalker(InterpretedWalker):
    @cached_property
    def _loops(self) -> dict[bool, Function]:
        return {
            has_sets: build_weighted_loop(self._backend(has_sets), self.kinds)
            for has_sets in (False, True)
        }

    def walk(self, chain: Chain, temperature: float, steps: int, stop_at: float) -> None:
        assert isinstance(chain, WeightedChain)
        rng, loop = Rng(chain.stream), self._loops[self._sort_sets(chain)]
        # The interpreter takes several times longer over an array's own elements.
        table = WeightTable._make(x.data if isinstance(x, np.ndarray) else x for x in chain.table)
        chain.state, energy, peak = loop(
            self.problem, chain.state, float(chain.ledger[0]), chain.ledger[3], table,
            chain.ceilings, rng, steps,
        )  # fmt: skip
        chain.stream[:] = rng.stream
        chain.arrive(steps, energy, peak)


class CompiledWeightedWalker(CompiledWalker):
    def __init__(self, description: Description) -> None:
        super().__init__(description)
        self._weighted_walk = self.program.entry(_build_walk, self._forms)

    def walk(self, chain: Chain, temperature: float, steps: int, stop_at: float) -> None:
        if not isinstance(chain, WeightedChain):  # It is the quench of `confirm`.
            return super().walk(chain, temperature, steps, stop_at)
        last, energy, peak = self._call(
            self._weighted_walk, chain.state, chain.ledger[0], chain.ledger[3], chain.table,
            chain.ceilings, chain.stream, steps,
        )  # fmt: skip
        if not self.in_place:
            chain.state = like(last, chain.state)
        return chain.arrive(steps, energy, peak)


def _build_walk(program: Program, kinds: Sequence[MoveKind]) -> Function:
    backend, lend, give_back = compiled_backend(program, kinds, "weighted")
    loop, as_record = build_weighted_loop(backend, kinds), program.as_record

    def walk(
        fields: Any,
        state: Any,
        energy: float,
        peak: float,
        table: Any,
        ceilings: Any,
        stream: Any,
        steps: int,
    ) -> Any:
        rng = load_rng(stream)
        last, energy, peak = loop(
            as_record(fields), lend(state), energy, peak, borrow(table), ceilings, rng, steps
        )
        store_rng(rng, stream)
        return give_back(last), energy, peak

    return walk


class WeightedKernel(MetropolisKernel):
    """Give it `tables`, and advance it at T = inf."""

    boltzmann = False

    def _prepare(self, state: Any, is_over: Any) -> None:
        super()._prepare(state, is_over)
        self.tables = [unweighted() for _ in range(self.replicas)]

    def _new_walker(self, description: Description) -> Walker:
        return (CompiledWeightedWalker if self.compiled else InterpretedWeightedWalker)(description)

    def _chain(self, r: int, changes: Floats = NO_CHANGES) -> Chain:
        chain = super()._chain(r, changes)
        parts = {name: getattr(chain, name) for name in Chain.__slots__}
        return WeightedChain(**parts, table=self.tables[r])

    def fit_moves(self) -> None:
        """A problem's `tune` fits its moves to one temperature, so it has no use here."""


class SweepingKernel(WeightedKernel):
    """It leaves the steps to the problem's own `weighted_sweep`, a block of replicas at a time."""

    lanes = LANES

    def _prepare(self, state: Any, is_over: Any) -> None:
        super()._prepare(state, is_over)
        seeds = (self.streams[block.start] for block in self.block_slices)
        self._generators = [np.random.Generator(np.random.SFC64(seed)) for seed in seeds]

    def advance_block(self, block: slice, temperatures: Floats, steps: int, stop_at: float) -> int:
        rows = np.resize(np.arange(block.start, block.stop), LANES)  # Any spare lanes are copies.
        states = np.stack([self._states[r] for r in rows], axis=-1)
        energies, tables = self.energies[rows], stacked([self.tables[r] for r in rows])
        generator, problem = self._generators[block.start // LANES], cast(Any, self.problem)
        for made in range(0, steps, _STEPS_A_DRAW):
            draws = generator.standard_exponential((min(steps - made, _STEPS_A_DRAW), LANES))
            problem.weighted_sweep(states, energies, tables, draws)
        extremes = np.abs(tables.sums[..., LOWEST:])
        peak = extremes.max(where=extremes < math.inf, initial=0)
        for lane, r in enumerate(range(block.start, block.stop)):
            self._states[r][:], self.energies[r] = states[..., lane], energies[lane]
            self.tables[r].take_over(one_of(tables, lane))
        self.peaks[block] = np.maximum(self.peaks[block], peak)
        self.unverified[block] += steps
        return steps
