"""The textbook kernels, with a `WeightTable` for each replica in place of a temperature."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from anneal.contract import Description, MoveKind
from anneal.kernels.base import Floats
from anneal.kernels.compiled_walker import CompiledWalker, compiled_backend
from anneal.kernels.loop import Function, build_weighted_loop
from anneal.kernels.metropolis import NO_CHANGES, MetropolisKernel
from anneal.kernels.walkers import Chain, InterpretedWalker, Walker
from anneal.multicanonical import WeightTable, unweighted
from anneal.native import Rng, borrow, load_rng, store_rng
from anneal.native.compiler import Program
from anneal.states import like


@dataclass(slots=True)
class WeightedChain(Chain):
    table: Any = None

    def take_over(self, done: Self) -> None:
        Chain.take_over(self, done)
        for mine, theirs in zip(self.table.written, done.table.written, strict=True):
            mine[:] = theirs

    def arrive(self, steps: int, energy: float, peak: float) -> None:
        """It keeps no best state."""
        self.made, self.ledger = steps, (energy, *self.ledger[1:3], peak)


def turns_of(description: Description) -> int:
    """Return the number of places that take turns, or 0 if moves are proposed at random."""
    return MetropolisKernel.sweep_size(description.problem) if description.takes_turns else 0


class InterpretedWeightedWalker(InterpretedWalker):
    def __init__(self, description: Description) -> None:
        super().__init__(description)
        self._turns = turns_of(description)

    @cached_property
    def _loops(self) -> dict[bool, Function]:
        return {
            has_sets: build_weighted_loop(self._backend(has_sets), self.kinds, bool(self._turns))
            for has_sets in (False, True)
        }

    def walk(self, chain: Chain, temperature: float, steps: int, stop_at: float) -> None:
        assert isinstance(chain, WeightedChain)
        rng, loop = Rng(chain.stream), self._loops[self._sort_sets(chain)]
        # The interpreter takes several times longer over an array's own elements.
        table = WeightTable._make(x.data if isinstance(x, np.ndarray) else x for x in chain.table)
        chain.state, energy, peak = loop(
            self.problem, chain.state, float(chain.ledger[0]), chain.ledger[3], table,
            chain.ceilings, self._turns, rng, steps,
        )  # fmt: skip
        chain.stream[:] = rng.stream
        chain.arrive(steps, energy, peak)


class CompiledWeightedWalker(CompiledWalker):
    def __init__(self, description: Description) -> None:
        self._turns = turns_of(description)
        super().__init__(description, ["propose_in_turn"] * bool(self._turns))
        self._weighted_walk = self.program.entry(_build_walk, self._forms, bool(self._turns))

    def walk(self, chain: Chain, temperature: float, steps: int, stop_at: float) -> None:
        if not isinstance(chain, WeightedChain):  # It is the quench of `confirm`.
            return super().walk(chain, temperature, steps, stop_at)
        last, energy, peak = self._call(
            self._weighted_walk, chain.state, chain.ledger[0], chain.ledger[3], chain.table,
            chain.ceilings, self._turns, chain.stream, steps,
        )  # fmt: skip
        if not self.in_place:
            chain.state = like(last, chain.state)
        return chain.arrive(steps, energy, peak)


def _build_walk(program: Program, kinds: Sequence[MoveKind], takes_turns: bool) -> Function:
    backend, lend, give_back = compiled_backend(program, kinds, ("weighted", takes_turns))
    loop, as_record = build_weighted_loop(backend, kinds, takes_turns), program.as_record

    def walk(
        fields: Any,
        state: Any,
        energy: float,
        peak: float,
        table: Any,
        ceilings: Any,
        turns: int,
        stream: Any,
        steps: int,
    ) -> Any:
        rng = load_rng(stream)
        last, energy, peak = loop(
            as_record(fields), lend(state), energy, peak, borrow(table), ceilings, turns, rng, steps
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
