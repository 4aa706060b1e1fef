"""The two ways to run the loop on one replica: in the interpreter, or as machine code."""

import copy
import itertools
import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from anneal import contract
from anneal.contract import MoveKind
from anneal.errors import CompileError, ProblemError
from anneal.kernels.loop import Backend, Function, build_loop
from anneal.native import Rng, borrow, fingerprint, load_rng, store_rng
from anneal.native.compiler import Program, Survey, compile_methods
from anneal.native.generic import clone, overwrite
from anneal.native.translate import internal, is_data
from anneal.problem import Problem
from anneal.states import copy_state, freeze, like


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


class Walker(ABC):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.kinds = contract.move_kinds(problem)
        self.in_place = self.kinds[0].apply is not None
        self.constrained = contract.is_constrained(problem)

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
        energy = self.raw_energy(state)
        if isinstance(energy, np.ndarray | np.generic) and energy.ndim == 0:
            energy = energy.item()
        if not hasattr(energy, "__float__") or isinstance(energy, np.ndarray):
            raise ProblemError(f"energy must return a number, not {energy!r:.80}")
        if not float(energy) > -math.inf:
            raise ProblemError(f"energy returned {energy}; only +inf may forbid a state")
        return energy

    def confirm(self, state: Any, energy: float) -> None:  # noqa: B027
        """Raise if the problem's own `energy` would not give this."""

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
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        backend = Backend(
            prepare=lambda function: function,
            method=lambda name: contract.unbound(problem, name),
            copy=copy_state,
            save=(lambda _, state: copy_state(state)) if self.in_place else _keep,
        )
        self._loop = build_loop(backend, self.kinds, self.constrained)

    def __reduce__(self) -> tuple[type, tuple[Problem]]:
        return InterpretedWalker, (self.problem,)

    def raw_energy(self, state: Any) -> Any:
        return self.problem.energy(state)

    def walk(self, chain: Chain, temperature: float, steps: int, stop_at: float) -> None:
        rng = Rng(chain.stream)
        # Lists, because the interpreter takes several times longer over an array's elements.
        arrays = (chain.moments, *chain.counts)
        moments, *counts = lists = [array.tolist() for array in arrays]
        chain.made, chain.state, chain.best, chain.ledger = self._loop(
            self.problem, chain.state, chain.best, chain.ledger, moments, counts, chain.changes,
            rng, temperature, steps, stop_at,
        )  # fmt: skip
        chain.stream[:] = rng.stream
        for array, values in zip(arrays, lists, strict=True):
            array[:] = values


class CompiledWalker(Walker):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        program, self._fields = compile_methods(problem, _search_methods(problem))
        self._walk = program.entry(_build_walk, tuple(self.kinds), self.constrained)
        self._energy = program.entry(_build_energy)
        self._reads_list = program.reads_list
        self._sample: Any = None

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
        chain.made, state, best, chain.ledger = self._call(
            self._walk, chain.state, chain.best, chain.ledger, chain.moments, chain.counts,
            chain.changes, chain.stream, temperature, steps, stop_at,
        )  # fmt: skip
        if not self.in_place:
            chain.state, chain.best = like(state, chain.state), like(best, chain.best)

    def confirm(self, state: Any, energy: float) -> None:
        if not self._reads_list:
            return
        with np.errstate(all="ignore"):
            interpreted = self.problem.energy(state)
        if not math.isclose(interpreted, energy, rel_tol=1e-4, abs_tol=1e-6):
            raise CompileError(
                f"compiled, {type(self.problem).__name__} gives a state the energy {energy}, but "
                f"Python gives {interpreted}. Compiled code sees a list as an array, for which +, "
                "* and == mean something else: make the lists that it reads into arrays yourself"
            )

    def _call(self, entry: Function, *arguments: Any) -> Any:
        try:
            return entry(self._fields, *arguments)
        except (IndexError, ZeroDivisionError) as error:
            error.add_note(
                f"This arose in the compiled code of {type(self.problem).__name__}. Remove "
                "@anneal.compiled and use the same seed to see the line."
            )
            raise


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


def own_copy(problem: Problem) -> Problem:
    """Return a copy that `tune` may change, so that the user's problem gives the same run again.

    Containers that the search reads are copied. Others, such as a log, stay shared.
    """
    twin, survey = copy.copy(problem), Survey(problem, _search_methods(problem))
    for name, value in vars(problem).items():
        is_read = name in survey.values or name in survey.unusable
        if isinstance(value, np.ndarray) or (is_read and isinstance(value, list | dict | set)):
            vars(twin)[name] = copy.copy(value)
    return twin


def _search_methods(problem: Problem) -> list[str]:
    names = [name for kind in contract.move_kinds(problem) for name in kind[2:] if name]
    return [*names, "energy", *["is_feasible"] * contract.is_constrained(problem)]
