"""Runs the loop on one replica as machine code."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anneal.contract import Description, MoveKind
from anneal.kernels.cross_check import confirmed_energy
from anneal.kernels.loop import Backend, Function, build_loop
from anneal.kernels.walkers import Chain, Walker, keep
from anneal.native import borrow, fingerprint, load_rng, store_rng
from anneal.native.compiler import CompiledMethods, Program
from anneal.native.generic import clone, overwrite
from anneal.native.hooks import ignore_literals
from anneal.native.translate import internal
from anneal.states import copy_state, has_single_precision, like

_TRIAL_STEPS = 64


class CompiledWalker(CompiledMethods, Walker):
    def __init__(self, description: Description) -> None:
        Walker.__init__(self, description)
        CompiledMethods.__init__(self, self.problem, description.search_methods)
        # Machine code is cached by these, and the same code serves all probabilities.
        self._forms = tuple(kind._replace(probability=0.0) for kind in self.kinds)
        self._walk = self.program.entry(build_walk, self._forms, self.constrained)
        self._energy = self.program.entry(_build_energy)
        self._largest_confirmed = 0.0

    def raw_energy(self, state: Any) -> Any:
        return self._call(self._energy, state)

    def walk(self, chain: Chain, temperature: float, steps: int, stop_at: float) -> None:
        # In place, the best is saved by copying memory, but the state may be another replica's.
        fits = not self.in_place or _layout(chain.state) == _layout(chain.best)
        best, record = chain.best if fits else copy_state(chain.state), chain.ledger[1:3]
        chain.made, last, kept, chain.ledger = self._call(
            self._walk, chain.state, best, chain.ledger, chain.moments, chain.counts,
            chain.ceilings, chain.changes, chain.stretch, chain.stream, temperature, steps, stop_at,
        )  # fmt: skip
        if not self.in_place:
            chain.state, chain.best = like(last, chain.state), like(kept, chain.best)
        elif chain.ledger[1:3] != record:
            chain.best = best

    def own(self, chain: Chain) -> None:
        """`neighbour` may return a view of an array on `self`, which machine code only borrows."""
        if not self.in_place:
            chain.state, chain.best = copy_state(chain.state), copy_state(chain.best)

    def confirm(self, state: Any, feasible: bool | None = None) -> float:
        compiled = self.energy(state)
        energy = confirmed_energy(
            self.problem,
            state,
            compiled,
            feasible if self.constrained else None,
            self.is_single_precision or has_single_precision(state),
            lambda: self._size_of_terms(state),
        )
        if abs(energy) < math.inf:
            self._largest_confirmed = max(self._largest_confirmed, abs(float(energy)))
        return energy

    def _size_of_terms(self, state: Any) -> float:
        """Terms that cancel in an energy show in the changes that moves make, or made earlier."""
        changes = self.quench(state, _TRIAL_STEPS).changes
        sizes = np.abs(changes[np.isfinite(changes)])
        return max(float(sizes.max(initial=0)), self._largest_confirmed / 1000)

    def _call(self, entry: Function, *arguments: Any) -> Any:
        try:
            return entry(self.fields, *arguments)
        except (IndexError, ZeroDivisionError) as error:
            self.note_origin(error)
            raise


def _layout(state: Any) -> Any:
    if isinstance(state, np.ndarray):
        return state.shape, state.strides, state.dtype
    return list(map(_layout, state)) if isinstance(state, tuple) else type(state)


def _save_into(best: Any, state: Any) -> Any:
    overwrite(best, state)
    return best


def _build_energy(program: Program) -> Function:
    as_record, energy = program.as_record, program.method("energy")

    def evaluate(fields: Any, state: Any) -> Any:
        return energy(as_record(fields), state)

    return evaluate


def compiled_backend(
    program: Program, kinds: Sequence[MoveKind], variant: object
) -> tuple[Backend, Function, Function]:
    """Return the backend for a variant of the loop, and how to lend it a state and get it back."""
    in_place = kinds[0].apply is not None
    prepare = _preparer(fingerprint(program.key, kinds, variant))
    backend = Backend(prepare, program.method, clone, prepare(_save_into if in_place else keep))
    # States that change in place outlive the call, so they need no reference counts.
    lend = borrow if in_place else prepare(lambda state: state)
    return backend, lend, prepare((lambda state: None) if in_place else lambda state: state)


def build_walk(program: Program, kinds: Sequence[MoveKind], constrained: bool) -> Function:
    backend, lend, give_back = compiled_backend(program, kinds, constrained)
    loop, as_record = build_loop(backend, kinds, constrained), program.as_record

    def walk(
        fields: Any,
        state: Any,
        best: Any,
        ledger: Any,
        moments: Any,
        counts: Any,
        ceilings: Any,
        changes: Any,
        stretch: Any,
        stream: Any,
        temperature: float,
        steps: int,
        stop_at: float,
    ) -> Any:
        rng = load_rng(stream)
        made, last, kept, totals = loop(
            as_record(fields), lend(state), lend(best), ledger, borrow(moments), borrow(counts),
            ceilings, borrow(changes), borrow(stretch), rng, temperature, steps, stop_at,
        )  # fmt: skip
        store_rng(rng, stream)
        return made, give_back(last), give_back(kept), totals

    return walk


def _preparer(tag: str) -> Callable[[Any], Function]:
    serial = itertools.count()

    def prepare(function: Any) -> Function:
        # Each gets a name of its own, or the linker could confuse two problems' loops.
        named = type(function)(
            function.__code__, function.__globals__, closure=function.__closure__
        )
        named.__qualname__ = f"part_{tag}_{next(serial)}"
        ignore_literals(part := internal(named, error_model="numpy"))
        return part

    return prepare
