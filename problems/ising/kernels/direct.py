"""The kernel for a run that has no time for a set-up. It reads the model's weights as they are."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from anneal.kernels import Floats, Kernel, Summary
from anneal.native import Streams, borrow, jit, load_rng, store_rng
from problems.ising.kernels.bits import random_bits
from problems.ising.kernels.landscape import sampled_end_points
from problems.ising.kernels.tape import exponentials, from_random_place
from problems.ising.model import SpinModel, stencil_of
from problems.ising.stencil import State, Stencil, flip_cost


class DirectKernel(Kernel):
    """Metropolis flips from the first site to the last. Energies are counted as a stage ends."""

    problem: SpinModel
    boltzmann = False
    move_names = ("flip",)
    saved = ("states", "bests", "clocks", "counted_at")

    def __init__(
        self, problem: SpinModel, streams: Streams, starts: Sequence[State] | None = None
    ) -> None:
        super().__init__(problem, streams)
        self.stencil = stencil = stencil_of(problem)
        drawn = stencil.from_bits(random_bits(self.streams, stencil.size))
        self.states = drawn if starts is None else np.array(starts, np.int8)
        self.bests = self.states.copy()
        #: Each replica's steps, and how many they were when its energy was last counted.
        self.clocks, self.counted_at = np.zeros(self.replicas, int), np.full(self.replicas, -1)
        self.verify()

    def end_points(self) -> tuple[float, float]:
        return sampled_end_points(self.problem)

    def advance_block(self, block: slice, temperatures: Floats, steps: int, stop_at: float) -> int:
        r = block.start
        tape = exponentials(1)[:, 0] * np.float64(max(temperatures[r], 1e-300))
        arrays = self.stencil, self.states[r], tape, self.streams[r]
        self.accepted[r] += _sweep(*arrays, self.clocks[r], steps)
        self.proposed[r] += steps
        self.clocks[r] += steps
        return steps

    def state(self, replica: int) -> State:
        return self.states[replica].copy()

    def get_states(self) -> Any:
        return self.states.copy()

    def best_state(self, replica: int) -> State:
        return self.bests[replica].copy()

    def set_states(self, states: Sequence[State]) -> None:
        self.states[:], self.counted_at[:] = self.checked_states(states), -1
        self.verify()

    def verify(self) -> None:
        for r in np.flatnonzero(self.counted_at != self.clocks):
            self.energies[r], self.counted_at[r] = self.evaluate(self.states[r]), self.clocks[r]
            if self.energies[r] < self.best_energies[r]:
                self.best_energies[r], self.bests[r] = self.energies[r], self.states[r]

    def summarise(self, among: slice = slice(0, None)) -> Summary:
        self.verify()
        return super().summarise(among)


@jit
def _sweep(
    stencil: Stencil, state: State, tape: Floats, stream: np.ndarray, clock: int, steps: int
) -> int:
    """Go on from step `clock`, and return the flips."""
    stencil, state, tape, rng = borrow(stencil), borrow(state), borrow(tape), load_rng(stream)
    site, flipped = clock % len(state), 0
    for _ in range(steps):
        flips = flip_cost(stencil, state, site) < from_random_place(tape, rng)[0]
        state[site] += flips * (1 + stencil.low - 2 * state[site])
        site, flipped = site + 1 if site + 1 < len(state) else 0, flipped + flips
    store_rng(rng, stream)
    return flipped
