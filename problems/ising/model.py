"""The one quadratic model behind `Ising`, `QUBO`, `MaxCut` and `LatticeIsing`."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

import anneal
from anneal.errors import InputError
from anneal.multicanonical import DWELL
from anneal.native import borrow, jit, two_sum
from problems.fixed import FixedProblem
from problems.ising import weighted
from problems.ising.stencil import State, Stencil, entries, flip_cost, neighbour, satisfying_spins

T = TypeVar("T")
#: A draw takes many bytes for each value, so a large state is drawn in parts.
_VALUES_A_DRAW = 2**20


class _Cache(dict[Any, Any]):
    def __reduce__(self) -> tuple[Any, ...]:
        """It can be as large as the model, so a pickle goes without its contents."""
        return _Cache, ()


@anneal.compiled
class SpinModel(FixedProblem):
    """E(v) = constant + Σᵢ aᵢ vᵢ + Σ_{i<j} qᵢⱼ (vᵢ vⱼ − `pair_offset`), each v `low` or 1.

    All but the constant is in the stencil. For an Ising model a and q are −h and −J. A state is a
    flat int8 array. Plain names are left to users' subclasses, so kernels use the functions below.
    """

    def __init__(self, stencil: Stencil, constant: float) -> None:
        self._stencil, self.constant, self._derived = stencil, constant, _Cache()

    def initial_state(self, rng: anneal.Rng) -> State:
        state = np.empty(self._stencil.size, np.int8)
        for first in range(0, len(state), _VALUES_A_DRAW):
            part = state[first : first + _VALUES_A_DRAW]
            part[:] = self._stencil.from_bits(rng.integers(0, 2, len(part)))
        return state

    def energy(self, state: State) -> float:
        if len(state) != len(self._stencil.kinds):
            raise InputError("a state needs exactly one value for each variable, in a flat array")
        return _energy(self._stencil, np.asarray(state), self.constant)

    def propose(self, state: State, rng: anneal.Rng) -> int | None:
        # Now and then it stays put, or a chain that accepts every flip would have period two.
        site = rng.integers(len(state) + 1)
        return site if site < len(state) else None

    def delta(self, state: State, site: int) -> float:
        return flip_cost(self._stencil, state, site)

    def apply(self, state: State, site: int) -> None:
        state[site] = 1 + self._stencil.low - state[site]

    def weighted_sweep(self, states: State, energies: Any, tables: Any, draws: Any) -> None:
        if len(states):
            weighted.sweep(self._stencil, states, energies, tables, draws)
        else:
            tables.counts[:, DWELL] += len(draws)

    @cached_property
    def sweep_size(self) -> int:
        return max(self._stencil.size, 1)

    @cached_property
    def log_state_count(self) -> float:
        return self._stencil.size * math.log(2)

    def validate_state(self, state: Any) -> State:
        size, low = self._stencil.size, self._stencil.low
        values = state if isinstance(state, np.ndarray) else np.array(state, dtype=object)
        if values.shape != (size,):
            raise InputError(f"a state needs {size} values, but has shape {values.shape}")
        if wrong := values[(values != 1) & (values != low)][:1].tolist():
            raise InputError(f"each value of a state must be {low} or 1, not {wrong[0]!r}")
        return values.astype(np.int8)

    def _spins_in_order(self) -> State | None:
        """Return spins that satisfy every bond, if there are any."""
        return satisfying_spins(self._stencil)


def stencil_of(model: SpinModel) -> Stencil:
    return model._stencil


def derived(model: SpinModel, derive: Callable[[SpinModel], T]) -> T:
    """Return `derive(model)`, which is worked out once for all the runs on this model."""
    if derive not in model._derived:
        model._derived[derive] = derive(model)
    return model._derived[derive]


def spin_constant(model: SpinModel) -> float:
    """Return the constant with every `pair_offset` taken into it."""
    return model.constant - model._stencil.pair_offset * float(model._stencil.weights.sum()) / 2


def _order(model: SpinModel) -> State | None:
    return derived(model, type(model)._spins_in_order)


def is_frustrated(model: SpinModel) -> bool:
    """Return whether no state satisfies every bond. Fields play no part in this."""
    return _order(model) is None


def is_staggered(model: SpinModel) -> bool:
    """Return whether the bonds order some spins against the others."""
    return (spins := _order(model)) is not None and bool((spins < 0).any())


def ordered_state(model: SpinModel) -> State:
    """Return a state that satisfies every bond, or all spins up if there is none."""
    spins = _order(model)
    return np.ones(model._stencil.size, np.int8) if spins is None else spins.copy()


@jit
def _energy(stencil: Stencil, state: State, constant: float) -> float:
    """Sum in twice the precision, so that a huge penalty which cancels leaves the rest whole."""
    stencil, state = borrow(stencil), borrow(state)
    total, lost, pair_offset = constant, 0.0, stencil.pair_offset
    for site in range(len(state)):
        value = np.float64(state[site])
        total, lost = two_sum(total, lost, stencil.linear[stencil.kinds[site]] * value)
        for entry in range(*entries(stencil, site)):
            if stencil.offsets[entry] < 0:
                product = value * state[neighbour(stencil, site, entry)]
                total, lost = two_sum(total, lost, stencil.weights[entry] * (product - pair_offset))
    return total + lost
