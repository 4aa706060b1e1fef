"""A problem's own function of the state, measured at many draws in one call of machine code."""

import functools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from anneal.contract import MoveKind
from anneal.kernels.base import Floats, Kernel
from anneal.kernels.compiled_walker import CompiledWalker, build_walk
from anneal.kernels.cross_check import as_real, confirm_value
from anneal.kernels.loop import Function
from anneal.kernels.metropolis import MetropolisKernel
from anneal.native import borrow, fingerprint
from anneal.native.compiler import CompiledMethods, Program
from anneal.native.generic import clone
from anneal.native.hooks import is_jit_disabled
from anneal.native.translate import internal
from anneal.problem import Problem
from anneal.states import has_single_precision, widened

#: The keys of programs that were no use, since another try would take as long as the first.
_refused: set[str] = set()


class CompiledObservable(CompiledMethods):
    """A method of the state, `as_real`. The method gets a `widened` copy.

    After the first batch of readings, the second, the fourth and so on, it is compared with Python.
    """

    def __init__(self, problem: Problem, name: str, example: Any) -> None:
        super().__init__(problem, [name])
        self._problem, self._name, self._batches = problem, name, 0
        self._settings = name, widened(example) is not example
        self._one = self.program.entry(_build_value, *self._settings)

    @classmethod
    def of(cls, problem: Problem, name: str, examples: Sequence[Any]) -> Self | None:
        """Return None if the method doesn't compile, or differs from Python on these states."""
        found = None
        try:
            found = cls(problem, name, examples[0])
            if is_jit_disabled() or found.program.key in _refused:
                return None
            for state in examples:
                found._confirm(state, found(state))
        except Exception:  # If the fault is in Python too, it is raised there, with its line.
            _refused.update([found.program.key] if found else [])
            return None
        return found

    def __call__(self, state: Any) -> float:
        return self._one(self.fields, state)

    def fill(self, values: Floats, unpack: Function, source: Any, state: np.ndarray) -> None:
        """Set each `values[i, j]`, for the state that `unpack(source, i, j, state)` writes."""
        self.program.entry(_build_fill, self._name, unpack)(self.fields, values, source, state)
        self._end_batch(state, values[-1, -1])

    @staticmethod
    def can_follow(kernel: Kernel) -> bool:
        return type(kernel) is MetropolisKernel and kernel.compiled

    def follow(self, kernel: Any, temperature: float, draws: int, thin: int) -> Floats:
        """Read the energy and the value every `thin` steps, as [quantity, replica, draw]."""
        readings = np.empty((kernel.replicas, 2, draws))
        for replica, own in enumerate(readings):
            walker = functools.partial(_MeasuringWalker, observable=self, readings=own)
            kernel.walk_with(walker, replica, temperature, thin)
        self._end_batch(kernel.state(0), readings[0, 1, -1])
        return readings.swapaxes(0, 1)

    def _end_batch(self, state: Any, value: float) -> None:
        self._batches += 1
        if self._batches.bit_count() == 1:
            self._confirm(state, value)

    def _confirm(self, state: Any, value: float) -> None:
        is_single = self.is_single_precision or has_single_precision(state)
        confirm_value(self._problem, self._name, state, value, is_single)


class _MeasuringWalker(CompiledWalker):
    """Makes a walker's walk once for each column of `readings`, and fills that in."""

    def __init__(
        self, walker: CompiledWalker, observable: CompiledObservable, readings: Floats
    ) -> None:
        vars(self).update(vars(walker))
        settings = self._forms, self.constrained, observable.program.key, observable._settings
        entry = self.program.entry(_build_walks, *settings, measured=observable.program)
        self._walk = functools.partial(entry, observable.fields, readings)


def _build_value(program: Program, name: str, widens: bool) -> Function:
    as_record, method = program.as_record, program.method(name)

    def value(fields: Any, state: Any) -> float:
        return as_real(method(as_record(fields), clone(state)))

    def value_of_widened(fields: Any, state: Any) -> float:
        return as_real(method(as_record(fields), state.astype(np.int64)))

    return value_of_widened if widens else value


def _build_fill(program: Program, name: str, unpack: Function) -> Function:
    as_record, method = program.as_record, program.method(name)

    def fill(fields: Any, values: Floats, source: Any, state: np.ndarray) -> None:
        problem, source, state = as_record(fields), borrow(source), borrow(state)
        for column in range(values.shape[1]):
            for row in range(len(values)):
                unpack(source, row, column, state)
                values[row, column] = as_real(method(problem, state))
        # The last state is compared with Python, and the method may have edited it.
        unpack(source, len(values) - 1, values.shape[1] - 1, state)

    return fill


def _build_walks(
    program: Program,
    kinds: Sequence[MoveKind],
    constrained: bool,
    key: str,
    settings: tuple[str, bool],
    measured: Program,
) -> Function:
    walk, value = build_walk(program, kinds, constrained), _build_value(measured, *settings)
    for part in (walk, value):  # The linker tells functions apart by name.
        part.__qualname__ += f"_{fingerprint(program.key, kinds, constrained, key, settings)}"
    walk, value, in_place = internal(walk), internal(value), kinds[0].apply is not None

    def walks(
        own: Any, readings: Floats, fields: Any, state: Any, best: Any, ledger: Any, *rest: Any
    ) -> Any:
        total = 0
        for draw in range(readings.shape[1]):
            made, last, kept, ledger = walk(fields, state, best, ledger, *rest)
            if not in_place:
                state, best = last, kept
            readings[0, draw], readings[1, draw] = ledger[0], value(own, state)
            total += made
        return total, None if in_place else state, None if in_place else best, ledger

    return walks
