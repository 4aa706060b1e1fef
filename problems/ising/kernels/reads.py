"""Independent anneals that update sites as dwave-samplers does."""

import math
from collections.abc import Sequence

import numpy as np

from anneal.native import Streams, borrow, jit, load_rng, store_rng
from problems.ising.kernels.base import SpinKernel
from problems.ising.kernels.layout import Layout
from problems.ising.kernels.rows import row_updater
from problems.ising.kernels.rules import Criterion
from problems.ising.model import SpinModel, derived, stencil_of
from problems.ising.stencil import State, Stencil, flip_cost


def anneal_reads(
    model: SpinModel,
    streams: Streams,
    starts: Sequence[State],
    temperatures: Sequence[float],
    sweeps: int,
    criterion: Criterion,
    at_random: bool,
) -> list[State]:
    """Sweep `sweeps` times at each temperature, from the first site to the last or `at_random`."""
    if at_random:  # Lanes would share their draws of sites, so the reads run one by one.
        states, streams = np.array(starts), streams.copy()
        for each in temperatures:
            _update_at_random(states, streams, stencil_of(model), each, sweeps, criterion)
        return list(states)
    updater = row_updater(derived(model, _layout_in_order), criterion.rule)
    kernel = SpinKernel(model, streams, starts, updater)
    for each in temperatures:
        kernel.advance(each, sweeps * stencil_of(model).size)
    return list(kernel.get_states())


def _layout_in_order(model: SpinModel) -> Layout:
    return Layout.of(model, sites=np.arange(stencil_of(model).size))


@jit
def _update_at_random(
    states: np.ndarray,
    streams: Streams,
    stencil: Stencil,
    temperature: float,
    sweeps: int,
    criterion: Criterion,
) -> None:
    stencil, low = borrow(stencil), stencil.low
    for read in range(len(states)):
        state, rng = states[read], load_rng(streams[read])
        for _ in range(sweeps * len(state)):
            site = rng.integers(len(state))
            cost = flip_cost(stencil, state, site)
            if temperature == 0:
                flips = cost < 0
            elif cost == 0:
                flips = rng.random() < criterion.tie_chance
            else:
                flips = rng.random() * (math.exp(cost / temperature) + criterion.damping) < 1
            if flips:
                state[site] = 1 + low - state[site]
        store_rng(rng, streams[read])
