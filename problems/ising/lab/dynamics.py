"""Runs that follow one system through time, for quenches, loops and snapshots."""

from collections.abc import Iterable, Iterator
from typing import Any

from anneal import Problem
from anneal.errors import InputError, real_number, whole_number
from anneal.kernels import build_kernel, checked_start
from anneal.native import resolve_seed, streams
from anneal.sampling import Chains
from problems.ising.lab.measuring.simulation import sampling_kernel
from problems.ising.lab.measuring.traits import Traits


def evolve(
    model: Problem,
    temperature: float,
    times: Any,
    *,
    start: Any = None,
    kernel: str = "metropolis",
    seed: int | None = None,
) -> Iterator[Any]:
    """Yield the state at each of the rising `times`, which count sweeps from a start.

    The start is random unless given. The default kernel flips single spins at random sites, which
    is the usual model of real time.
    """
    temperature = real_number("temperature", temperature, 0, finite=False)
    if not isinstance(times, Iterable):
        raise InputError(f"times must list numbers of sweeps, such as [1, 10], not {times!r}")
    kernel_class = sampling_kernel(model, kernel, Traits.of(model))
    starts = None if start is None else [checked_start(model, start)]
    replica = build_kernel(kernel_class, model, streams(resolve_seed(seed), 1), starts)
    chain, sweep = Chains(replica, temperature), kernel_class.sweep_size(model)
    for time in times:
        sweeps = whole_number("the next time", time, chain.steps // sweep)
        chain.advance(sweeps * sweep - chain.steps)
        yield replica.state(0)
