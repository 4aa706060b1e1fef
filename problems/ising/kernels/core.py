"""Searches only a model's core: the spins that don't simply follow their neighbours."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from anneal.kernels import Kernel
from anneal.native import Streams
from problems.ising.elimination import MOST_BONDS, Elimination, bonds_of
from problems.ising.kernels import tuning
from problems.ising.kernels.barriers import searched
from problems.ising.kernels.layout import common_unit
from problems.ising.model import SpinModel, derived, stencil_of
from problems.ising.stencil import State, Stencil


class Core(NamedTuple):
    """Each state of `model` has the energy of its extension, which is the lowest that it can be."""

    model: SpinModel
    elimination: Elimination
    #: The lower value of the whole model's variables.
    low: int

    @property
    def is_empty(self) -> bool:
        return not stencil_of(self.model).size

    def restrict(self, states: Sequence[State]) -> list[State]:
        sites = self.elimination.staying[1:] - 1
        return [np.where(state[sites] == 1, np.int8(1), np.int8(-1)) for state in states]

    def extend(self, states: np.ndarray) -> np.ndarray:
        """Both have a row for each state."""
        spins = self.elimination.extend(np.pad(states.T, ((1, 0), (0, 0)), constant_values=1))
        return np.maximum(spins[1:].T, np.int8(self.low), order="C")


def core_of(model: SpinModel) -> Core | None:
    """Return None unless elimination is worth its while."""
    return derived(model, _core)


def _core(whole: SpinModel) -> Core | None:
    size, loose = stencil_of(whole).size, stencil_of(whole).degrees <= MOST_BONDS
    if size < tuning.FEWEST_SITES_TO_FIT or loose.mean() < tuning.LEAST_ELIMINATED:
        return None
    if searched(whole) is not whole:  # Sums with a barrier would lose the small weights.
        return None
    bonds = bonds_of(whole)  # They are not kept, since a search on the core has no use for them.
    unit, is_whole = common_unit([bonds.weights])
    found = Elimination.of(bonds, unit * is_whole)
    if is_whole:  # Stars halve the unit, which slows every other spin.
        finer = Elimination.of(bonds, unit / 2)
        found = finer if finer.core.size < (1 - tuning.LEAST_STARS) * found.core.size else found
    if len(found.followers) < tuning.LEAST_ELIMINATED * size:
        return None
    bonds, is_field = found.core, found.core.rows == 0
    linear = np.zeros(bonds.size - 1)
    linear[bonds.columns[is_field] - 1] = bonds.weights[is_field]
    pairs = bonds.select(~is_field)
    pairs = pairs._replace(size=len(linear), rows=pairs.rows - 1, columns=pairs.columns - 1)
    stencil, ups = Stencil.of_graph(pairs, linear), np.ones((1, len(linear)), np.int8)
    core = Core(SpinModel(stencil, 0.0), found, stencil_of(whole).low)
    constant = whole.energy(core.extend(ups)[0]) - core.model.energy(ups[0])
    return core._replace(model=SpinModel(stencil, constant))


class OnCore(Kernel):
    """Makes a kernel move the core alone. Any state that it hands out has the best followers."""

    def __init__(
        self, problem: SpinModel, streams: Streams, starts: Sequence[State] | None = None
    ) -> None:
        core = core_of(problem)
        assert core is not None
        self.core, self._whole = core, problem
        super().__init__(core.model, streams, None if starts is None else core.restrict(starts))
        self.problem = problem

    def state(self, replica: int) -> State:
        return self.core.extend(super().state(replica)[None])[0]  # type: ignore[safe-super]

    def best_state(self, replica: int) -> State:
        return self.core.extend(super().best_state(replica)[None])[0]  # type: ignore[safe-super]

    def get_states(self) -> Any:
        return self.core.extend(np.asarray(super().get_states()))

    def checked_states(self, states: Sequence[State]) -> list[State]:
        return self.core.restrict(super().checked_states(states))

    def evaluate(self, state: State) -> float:
        return self._whole.energy(state)


@functools.cache
def on_core(kernel: type[Kernel]) -> type[Kernel]:
    return type(f"{kernel.__name__}OnCore", (OnCore, kernel), {})
