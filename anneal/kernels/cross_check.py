"""Holds machine code to Python: both must give a state the same energy and feasibility."""

import math
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from anneal import contract
from anneal.errors import CompileError
from anneal.native import inline
from anneal.native.stopwatch import off_the_clock
from anneal.problem import Problem
from anneal.states import copy_state, widened

USUAL_CAUSES = (
    "The usual causes are these. Integers overflow at 64 bits in machine code, and at their "
    "array's own width in Python: convert with float(), or use int64 arrays. In Python, adding "
    "NumPy's booleans gives a boolean: convert each with int(). In machine code, a negative power "
    "of an integer is 0: write 2.0 ** -i. Machine code sees a list as an array, for which +, * and "
    "== mean something else, and it reads properties and globals only once. A sum of floats may "
    "round differently and tip a comparison: leave a margin."
)
#: Shares of an energy, or of the terms that cancel in it, that another order of adding explains.
_DOUBLE_ROUNDING, _SINGLE_ROUNDING = 1e-9, 1e-4
#: An observable is of order one, and may be the root of such a difference.
_DOUBLE_ROOT, _SINGLE_ROOT = 1e-6, 1e-2


def confirmed_energy(
    problem: Problem,
    state: Any,
    compiled: float,
    feasible: bool | None,
    is_single_precision: bool,
    size_of_terms: Callable[[], float],
) -> float:
    """Return Python's energy for a state, or raise if machine code said something else.

    `compiled` and `feasible` are what it said. `size_of_terms` is called only if they differ.
    """
    try:
        # The interpreter may take a thousand times longer, which no search should pay for.
        with off_the_clock(), np.errstate(all="ignore"):
            returned = contract.unbound(problem, "energy")(problem, state)
            energy = contract.checked_energy(returned)
            is_asked = feasible is not None and energy < math.inf
            verdict = contract.is_feasible(problem, state) if is_asked else feasible
    except Exception as error:
        python = f"raises {type(error).__name__} ({error})"
        raise _disagreement(problem, state, f"the energy {compiled}", python) from error
    if energy != compiled:
        is_single_precision |= isinstance(returned, np.float32)
        rounding = _SINGLE_ROUNDING if is_single_precision else _DOUBLE_ROUNDING
        gap, size = abs(float(energy) - compiled), min(abs(float(energy)), abs(compiled))
        is_exact = isinstance(energy, numbers.Integral) and isinstance(compiled, numbers.Integral)
        if is_exact or gap > rounding * size and gap > rounding * size_of_terms():
            raise _disagreement(problem, state, f"the energy {compiled}", f"gives {energy}")
    if verdict != feasible:
        raise _disagreement(problem, state, f"the feasibility {feasible}", f"gives {verdict}")
    return energy


@inline
def as_real(number: Any) -> float:
    """Return the size of a complex number, and any other with its sign."""
    return float(abs(number) if np.iscomplexobj(number) else (number * 1.0).real)


def confirm_value(
    problem: Problem, name: str, state: Any, compiled: float, is_single_precision: bool
) -> None:
    """Raise unless a method's value in Python is what machine code said."""
    with off_the_clock(), np.errstate(all="ignore"):
        value = as_real(getattr(problem, name)(widened(copy_state(state))))
    rounding = _SINGLE_ROOT if is_single_precision else _DOUBLE_ROOT
    if not np.isclose(compiled, value, rounding, rounding, equal_nan=True):
        raise _disagreement(problem, state, f"the {name} {compiled}", f"gives {value}")


def _disagreement(problem: Problem, state: Any, machine: str, python: str) -> CompileError:
    error = CompileError(
        f"compiled, {type(problem).__name__} gives a state {machine}, but Python {python}. That "
        f"state is this error's `state`. {USUAL_CAUSES}"
    )
    vars(error)["state"] = copy_state(state)
    return error
