"""Runs that follow one system through time, for quenches, loops and snapshots."""

from collections.abc import Iterator
from typing import Any

from anneal import Problem
from anneal.errors import real_number, whole_number
from anneal.kernels import build_kernel, checked_start
from anneal.native import resolve_seed, streams
from problems.ising.lab.scanning.sources import advance, sampling_kernel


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
    temperature, now = real_number("temperature", temperature, 0, finite=False), 0
    kernel_class = sampling_kernel(model, kernel)
    starts = None if start is None else [checked_start(model, start)]
    replica = build_kernel(kernel_class, model, streams(resolve_seed(seed), 1), starts)
    for time in times:
        advance(replica, temperature, whole_number("the next time", time, now) - now)
        now = int(time)
        yield replica.state(0)
