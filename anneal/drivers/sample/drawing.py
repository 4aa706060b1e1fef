"""Takes the draws of `sample`, a slice of steps at a time."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from anneal.drivers.sample.coordinates import coordinates
from anneal.drivers.sample.draws import Draws
from anneal.drivers.sample.request import Request
from anneal.errors import ProblemError
from anneal.native import Rng
from anneal.sampling import Chains, values_of

_DRAWS_BETWEEN_RECOUNTS = 100
#: A signal waits for the batch of draws that a kernel is measuring, so it has few steps.
_MOST_STEPS_A_BATCH = 2**18


class Drawing:
    """Draws once in every `thin` steps. The moments are the same whoever takes the readings.

    A recount rounds the energies afresh. So recounts come at fixed counts of draws, whatever number
    was asked for, and a run that is extended is the run that would have been made at once.
    """

    def __init__(self, chains: Chains, drawn: Draws, request: Request, thin: int, rng: Rng) -> None:
        self.chains, self.drawn, self.request = chains, drawn, request
        self.thin, self.rng = thin, rng
        needs_states = request.keep_states or request.observables or coordinates(chains.states())
        self._kernel_measures = chains.kernel_measures(thin) and not needs_states
        #: In steps: where the next window of `thin` begins, and the moment that is next, if chosen.
        self._window, self._moment = chains.steps, 0

    def advance(self) -> None:
        chains = self.chains
        self._moment = self._moment or next(self._moments(1))
        # A kernel that measures must make the last sweep itself.
        if chains.approach(self._moment - chains.unit * self._kernel_measures):
            if self._kernel_measures:
                self._take_batch()
            else:
                self._take_one()
            self._moment = 0

    def _moments(self, count: int) -> Iterator[int]:
        since, self._window = self._window, self._window + count * self.thin
        return itertools.islice(self.chains.moments(self.thin, self.rng, since), count)

    def _take_batch(self) -> None:
        """Let the kernel measure, for as long as its energies are finite and match a recount."""
        chains, count = self.chains, self.drawn.count
        batch = min(math.ceil(_MOST_STEPS_A_BATCH / self.thin), _DRAWS_BETWEEN_RECOUNTS)
        draws = min(batch - count % batch, self.request.draws - count)
        readings = chains.measure([self._moment, *self._moments(draws - 1)])
        if (count + draws) % batch == 0:
            chains.kernel.verify()
        energies, fresh = readings["energy"], list(map(chains.kernel.evaluate, chains.states()))
        agree = np.allclose(energies[:, -1], fresh, 1e-12, 1e-9 * chains.temperature)
        self._kernel_measures = bool(agree and np.isfinite(energies).all())
        if self._kernel_measures:
            self.drawn.add_batch(readings)

    def _take_one(self) -> None:
        chains = self.chains
        if self.drawn.count % _DRAWS_BETWEEN_RECOUNTS == 0:
            chains.kernel.verify()
        states = chains.states()
        draw = {"energy": [chains.kernel.evaluate(state) for state in states]}
        if math.inf in draw["energy"]:
            raise ProblemError(
                f"a chain is still in a forbidden state after {chains.steps:,} steps; "
                "give an allowed initial_state, or a longer burn_in"
            )
        for name, function in self.request.observables.items():
            draw[name] = values_of(function, states, name)
        self.drawn.add(draw, states)

    def export(self) -> tuple[Any, ...]:
        return self._kernel_measures, self._window, self._moment, self.rng.stream

    def restore(self, data: tuple[Any, ...]) -> None:
        self._kernel_measures, self._window, self._moment, self.rng.stream = data
