"""Takes the draws."""

import math
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from anneal.drivers.sample.chains import Chains
from anneal.drivers.sample.samples import measure
from anneal.drivers.sample.warm_up import coordinate_series, coordinates
from anneal.errors import InputError, ProblemError
from anneal.native import Rng
from anneal.printing import fits_stdout
from anneal.states import state_size

MOST_BYTES = 4 * 2**30
_DRAWS_BETWEEN_RECOUNTS = 100
#: Chains in different wells show in a part of the draws as well as in all.
_MOST_PLACES = 2000


def require_room(state: Any, count: int, observables: int, keep_states: bool) -> None:
    """Refuse a run of `count` draws that would not fit in `MOST_BYTES`."""
    size = 8 * (1 + observables)
    if keep_states:
        is_array = isinstance(state, np.ndarray)
        size += 120 + state.nbytes if is_array else sys.getsizeof(state) + 8 * state_size(state)
    if count * size > MOST_BYTES:
        way_out = ", or pass observables with keep_states=False" if keep_states else ""
        raise InputError(
            f"{count:,} draws would take {count * size / 2**30:,.1f} GiB, and the limit is "
            f"{MOST_BYTES // 2**30}; ask for fewer{way_out}"
        )


@fits_stdout
class Record:
    """What was seen at each draw. The first `count` draws are whole at any moment."""

    def __init__(
        self,
        chains: Chains,
        draws: int,
        observables: Mapping[str, Callable[[Any], float]],
        keep_states: bool,
    ) -> None:
        self.chains, self.observables, self.count = chains, observables, 0
        width = len(chains.replicas())
        self._values = np.empty((1 + len(observables), width, draws))
        self._states: list[list[Any]] | None = [] if keep_states else None
        self._places: list[list[list[float]]] = []

    def fill(self, thin: int, rng: Rng) -> None:
        """Draw once in every `thin` steps.

        The moment within each such window is random, and blind to the states. Every step then
        has the same chance to be drawn, so a chain with a period can't fall into step with it.
        """
        draws, first = self._values.shape[2], self.chains.steps
        stride = math.ceil(draws / _MOST_PLACES)
        for draw in range(draws):
            self.chains.advance(first + draw * thin + 1 + rng.integers(thin) - self.chains.steps)
            if draw % _DRAWS_BETWEEN_RECOUNTS == 0 or draw == draws - 1:
                self.chains.kernel.verify()
            states = self.chains.states()
            self._measure(states)
            if draw % stride == 0:
                self._places.append([coordinates(state) for state in states])
            if self._states is not None:
                self._states.append(states)
            self.count += 1

    def _measure(self, states: list[Any]) -> None:
        energies = [self.chains.kernel.evaluate(state) for state in states]
        if math.inf in energies:
            raise ProblemError(
                f"a chain is still in a forbidden state after {self.chains.steps:,} steps; "
                "give an allowed initial_state, or a longer burn_in"
            )
        self._values[0, :, self.count] = energies
        for row, (name, function) in enumerate(self.observables.items(), 1):
            self._values[row, :, self.count] = measure(function, states, name)

    def energies(self) -> np.ndarray:
        return self._values[0, :, : self.count]

    def measured(self) -> dict[str, np.ndarray]:
        return dict(zip(self.observables, self._values[1:, :, : self.count], strict=True))

    def states(self) -> list[list[Any]] | None:
        if self._states is None:
            return None
        return [list(chain) for chain in zip(*self._states[: self.count], strict=True)]

    def coordinates(self) -> dict[str, np.ndarray]:
        found = coordinate_series(self._places)
        names = ["the state"] if len(found) == 1 else [f"state[{i}]" for i in range(len(found))]
        return {name: series.T for name, series in zip(names, found, strict=True)}
