"""The two ways to run the loop on one replica: in the interpreter, or as machine code."""

import copy
import itertools
import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from anneal import contract
from anneal.contract import Description, MoveKind
from anneal.contract.members import reached
from anneal.copies import private_copy
from anneal.errors import CompileError, ProblemError
from anneal.kernels.cross_check import confirmed_energy
from anneal.kernels.loop import Backend, Function, best_when_raised, build_loop
from anneal.native import Rng, borrow, fingerprint, load_rng, store_rng, streams
from anneal.native.compiler import Program, compile_methods
from anneal.native.generic import clone, overwrite
from anneal.native.translate import internal, is_data
from anneal.problem import Problem
from anneal.sets import holds_sets, with_plain_sets, with_sorted_sets
from anneal.states import copy_state, freeze, has_single_precision, like

_TRIAL_STEPS = 64


@dataclass(slots=True)
class Chain:
    """One replica, whole, so that another process can take it further."""

    state: Any
    best: Any
    #: The energy, the best energy, whether the best is feasible, and the largest |energy| yet.
    ledger: tuple[float, float, bool, float]
    stream: np.ndarray
    moments: np.ndarray
    #: By kind of move, the proposals and the acceptances; then the steps taken uphill.
    counts: tuple[np.ndarray, np.ndarray, np.ndarray]
    #: If not empty, it receives the energy step of each proposal.
    changes: np.ndarray
    made: int = 0

    @classmethod
    def at(cls, state: Any, energy: float, stream: np.ndarray, kinds: int, steps: int) -> Self:
        """Return a chain that belongs to no run, and records the changes of so many `steps`."""
        counts = np.zeros(kinds, np.int64), np.zeros(kinds, np.int64), np.zeros(1, np.int64)
        ledger = (float(energy), float(energy), True, 0.0)
        states = copy_state(state), copy_state(state)
        return cls(*states, ledger, stream.copy(), np.zeros(4), counts, np.zeros(steps))


class Walker(ABC):
    def __init__(self, description: Description) -> None:
        self.problem, self.kinds = description.problem, description.moves
        self.in_place, self.constrained = description.in_place, description.constrained

    @abstractmethod
    def walk(self, chain: Chain, temperature: float, steps: int, stop_at: float) -> None:
        """Advance the chain in place."""

    @abstractmethod
    def raw_energy(self, state: Any) -> Any: ...

    def adopt(self, state: Any) -> Any:
        """Return a start in the form that `walk` needs."""
        if self.in_place and isinstance(state, numbers.Number | str):
            raise ProblemError(
                f"apply can't change a state of type {type(state).__name__} in place; "
                "write neighbour(self, state, rng) instead"
            )
        return state

    def energy(self, state: Any) -> float:
        """Return a fresh energy, which is a number above -inf."""
        return contract.checked_energy(self.raw_energy(state))

    def confirm(self, state: Any, feasible: bool | None = None) -> float:
        """Return Python's own energy, or raise if the walk sees the state otherwise."""
        return self.energy(state)

    def copy(self, state: Any) -> Any:
        """Return a state that no walk will change, in the form that the user made it."""
        return with_plain_sets(copy_state(state) if self.in_place else state)

    def own(self, chain: Chain) -> None:  # noqa: B027
        """Make a chain's states safe to keep for longer than the walker."""

    def quench(self, state: Any, steps: int) -> Chain:
        """Walk at T = 0 from a copy of a state, with random numbers that belong to no run."""
        chain = Chain.at(state, self.energy(state), streams(0, 1)[0], len(self.kinds), steps)
        self.walk(chain, 0.0, steps, -math.inf)
        self.own(chain)
        return chain

    def walk_watched(self, chain: Chain, temperature: float, steps: int, stop_at: float) -> None:
        """Walk a step at a time, and refuse a `neighbour` that edits its argument."""
        made, changes = 0, chain.changes
        for step in range(steps):
            argument, before = chain.state, _snapshot(chain.state)
            chain.changes = changes[step:]
            self.walk(chain, temperature, 1, stop_at)
            made += chain.made
            if _snapshot(argument) != before:
                raise ProblemError(EDITED_ARGUMENT)
        chain.made, chain.changes = made, changes


EDITED_ARGUMENT = (
    "neighbour edits the state that it is given, so a rejected move can't be taken back; copy "
    "the state first, nested parts too, or write propose and apply"
)


def _snapshot(state: Any) -> Any:
    try:
        return freeze(state)
    except (TypeError, RecursionError):
        return None  # A later recount still catches an edit that changes the energy.


class InterpretedWalker(Walker):
    def __reduce__(self) -> tuple[Callable[[Problem], Walker], tuple[Problem]]:
        return _interpreted, (self.problem,)

    def _build(self, method: Callable[[str], Function]) -> Function:
        save = (lambda _, state: copy_state(state)) if self.in_place else _keep
        backend = Backend(lambda function: function, method, copy_state, save)
        return build_loop(backend, self.kinds, self.constrained)

    @cached_property
    def _loop(self) -> Function:
        return self._build(lambda name: contract.unbound(self.problem, name))

    @cached_property
    def _loop_for_sets(self) -> Function:
        def method(name: str) -> Function:
            own = contract.unbound(self.problem, name)
            return (lambda *given: with_sorted_sets(own(*given))) if name == "neighbour" else own

        return self._build(method)

    def raw_energy(self, state: Any) -> Any:
        return self.problem.energy(with_sorted_sets(state) if holds_sets(state) else state)

    def walk(self, chain: Chain, temperature: float, steps: int, stop_at: float) -> None:
        rng, loop = Rng(chain.stream), self._loop
        if holds_sets(chain.state):
            chain.state, loop = with_sorted_sets(chain.state), self._loop_for_sets
        # Lists, because the interpreter takes several times longer over an array's elements.
        arrays = (chain.moments, *chain.counts)
        moments, *counts = lists = [array.tolist() for array in arrays]
        try:
            chain.made, chain.state, chain.best, chain.ledger = loop(
                self.problem, chain.state, chain.best, chain.ledger, moments, counts, chain.changes,
                rng, temperature, steps, stop_at,
            )  # fmt: skip
        except BaseException as error:
            if (found := best_when_raised(error)) and self._is_whole(*found[:2]):
                chain.best, chain.ledger = found[0], (chain.ledger[0], *found[1:], chain.ledger[3])
            raise
        chain.stream[:] = rng.stream
        for array, values in zip(arrays, lists, strict=True):
            array[:] = values

    def _is_whole(self, state: Any, energy: float) -> bool:
        """A `delta` that edits the state may have raised before it put it back."""
        try:
            return math.isclose(self.energy(state), energy, rel_tol=1e-5, abs_tol=1e-9)
        except (Exception, SystemExit):  # Then it was `energy`, which edits nothing.
            return True


def _interpreted(problem: Problem) -> Walker:
    return InterpretedWalker(Description(problem))


class CompiledWalker(Walker):
    def __init__(self, description: Description) -> None:
        super().__init__(description)
        program, self._fields = compile_methods(self.problem, description.search_methods)
        self._walk = program.entry(_build_walk, self.kinds, self.constrained)
        self._energy = program.entry(_build_energy)
        self._is_single = program.is_single_precision or has_single_precision(self._fields)
        self._sample: Any = None
        self._largest_confirmed = 0.0

    def twin(self) -> Self:
        """Return a walker for another thread, with its own copy of each array that it may write."""
        twin = copy.copy(self)
        twin._fields = private_copy(self._fields)
        return twin

    def adopt(self, state: Any) -> Any:
        if not is_data(state) or state is None:
            raise CompileError(
                f"can't compile {type(self.problem).__name__}: its state is a "
                f"{type(state).__name__} that machine code can't hold. Return a number, a NumPy "
                "array of numbers, or a tuple or NamedTuple of them from initial_state."
            )
        return super().adopt(state) if self.in_place else _widened(state, self._successor(state))

    def _successor(self, state: Any) -> Any:
        """Return some state that may follow this one, to learn the types of later states."""
        if self._sample is None:
            neighbour, rng = contract.unbound(self.problem, "neighbour"), Rng(0)
            trials = (neighbour(self.problem, copy_state(state), rng) for _ in range(10))
            self._sample = next((trial for trial in trials if trial is not None), state)
        return self._sample

    def raw_energy(self, state: Any) -> Any:
        return self._call(self._energy, state)

    def walk(self, chain: Chain, temperature: float, steps: int, stop_at: float) -> None:
        # In place, the best is saved by copying memory, but the state may be another replica's.
        fits = not self.in_place or _layout(chain.state) == _layout(chain.best)
        best, record = chain.best if fits else copy_state(chain.state), chain.ledger[1:3]
        chain.made, last, kept, chain.ledger = self._call(
            self._walk, chain.state, best, chain.ledger, chain.moments, chain.counts,
            chain.changes, chain.stream, temperature, steps, stop_at,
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
            self._is_single or has_single_precision(state),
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
            return entry(self._fields, *arguments)
        except (IndexError, ZeroDivisionError) as error:
            error.add_note(
                f"This arose in the compiled code of {type(self.problem).__name__}. Remove "
                "@anneal.compiled and use the same seed to see the line."
            )
            raise


def _layout(state: Any) -> Any:
    if isinstance(state, np.ndarray):
        return state.shape, state.strides, state.dtype
    return list(map(_layout, state)) if isinstance(state, tuple) else type(state)


def _widened(start: Any, later: Any) -> Any:
    """Give a start such as 0 or (0, 0) the floats that its successors have."""
    if isinstance(start, tuple) and isinstance(later, tuple) and len(start) == len(later):
        return like(tuple(map(_widened, start, later)), start)
    if isinstance(start, np.ndarray) and isinstance(later, np.ndarray):
        return start.astype(np.result_type(start, later), copy=False)
    return (
        float(start) if isinstance(start, numbers.Integral) and isinstance(later, float) else start
    )


def _keep(best: Any, state: Any) -> Any:
    """A neighbour never changes a state, so a reference is as good as a copy."""
    return state


def _save_into(best: Any, state: Any) -> Any:
    overwrite(best, state)
    return best


def _build_energy(program: Program) -> Function:
    as_record, energy = program.as_record, program.method("energy")

    def evaluate(fields: Any, state: Any) -> Any:
        return energy(as_record(fields), state)

    return evaluate


def _build_walk(program: Program, kinds: Sequence[MoveKind], constrained: bool) -> Function:
    in_place, as_record = kinds[0].apply is not None, program.as_record
    prepare = _preparer(fingerprint(program.key, kinds, constrained))
    backend = Backend(prepare, program.method, clone, prepare(_save_into if in_place else _keep))
    loop = build_loop(backend, kinds, constrained)
    # States that change in place outlive the call, so they need no reference counts.
    lend = borrow if in_place else prepare(lambda state: state)
    give_back = prepare((lambda state: None) if in_place else lambda state: state)

    def walk(
        fields: Any,
        state: Any,
        best: Any,
        ledger: Any,
        moments: Any,
        counts: Any,
        changes: Any,
        stream: Any,
        temperature: float,
        steps: int,
        stop_at: float,
    ) -> Any:
        rng = load_rng(stream)
        made, last, kept, totals = loop(
            as_record(fields), lend(state), lend(best), ledger, borrow(moments), borrow(counts),
            borrow(changes), rng, temperature, steps, stop_at,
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
        return internal(named, error_model="numpy")

    return prepare


def tunable_copy(description: Description) -> Problem:
    """Return a copy that `tune` may change, so that the user's problem gives the same run again.

    Containers that the search reads are copied. Others, such as a log, stay shared.
    """
    problem = description.problem
    twin, read = copy.copy(problem), reached(problem, description.search_methods)
    for name, value in vars(problem).items():
        if isinstance(value, np.ndarray):
            vars(twin)[name] = value.copy("K") if value.flags.writeable else value
        elif name in read and isinstance(value, list | dict | set):
            vars(twin)[name] = copy.copy(value)
    return twin
