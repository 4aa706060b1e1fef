"""Population annealing: replicas are resampled as they cool, which also measures ln Z."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from anneal import contract
from anneal.drivers.sharing import for_this_thread
from anneal.errors import InputError, ProblemError, real_number, whole_number
from anneal.kernels import Floats, build_kernel, choose_kernel
from anneal.native import Rng, resolve_seed, streams
from anneal.problem import Problem
from anneal.search.resampling import resample
from anneal.search.settings import MOST_REPLICAS
from anneal.search.slices import Slicer


@dataclass(frozen=True)
class Population:
    """What population annealing measured at each temperature."""

    temperatures: Floats
    #: ln Z. Without the problem's `log_state_count`, it is ln Z less ln of the number of states.
    log_z: Floats
    #: The population's mean energy.
    energy: Floats
    #: How many of the first replicas still have descendants. A handful means too few replicas.
    families: np.ndarray
    #: The replicas at the last temperature.
    states: list[Any]
    seed: int

    def __repr__(self) -> str:
        return (
            f"Population at T = {self.temperatures[-1]:.4g}: ln Z = {self.log_z[-1]:.6g}, "
            f"mean energy {self.energy[-1]:.6g}, {self.families[-1]} of {len(self.states)} "
            f"families left, seed {self.seed}"
        )


@for_this_thread
def population_annealing(
    problem: Problem,
    temperatures: Sequence[float] | Floats,
    *,
    replicas: int = 1024,
    sweeps: int = 10,
    kernel: str | None = None,
    seed: int | None = None,
    workers: int | None = None,
) -> Population:
    """Cool a population from T = inf down a fixed ladder, with `sweeps` at each temperature.

    If `initial_state` draws every state equally often, exp(`log_z`) is an unbiased estimate of Z.
    ln Z itself is then biased low, by less as the population grows: average Z over seeds.
    """
    ladder = np.array([real_number("a temperature", t, 0) for t in np.ravel(temperatures)])
    if not len(ladder) or ladder[-1] == 0 or (np.diff(ladder) >= 0).any():
        raise InputError("temperatures must fall strictly, and stay above zero")
    _, kernel_class = choose_kernel(contract.require_one_chain(problem), kernel, "sample")
    seed, replicas = resolve_seed(seed), whole_number("replicas", replicas, 2)
    if replicas > MOST_REPLICAS:
        raise InputError(f"replicas must be at most {MOST_REPLICAS:,}, not {replicas:,}")
    steps = whole_number("sweeps", sweeps, 1) * kernel_class.sweep_size(problem)
    rng, slicer = Rng(streams(seed, 1, 1)[0]), Slicer()
    description = contract.Description(problem)
    draw: Callable[[Rng], Any] = partial(contract.drawn_start, problem)
    log_count = description.log_state_count
    if (space := description.space) is not None and not hasattr(problem, "log_state_count"):
        draw = space.random_state  # The count is the space's, so the draws must be too.
        if log_count is None:
            raise ProblemError(
                f"ln Z needs starts that are equally likely, which {space!r} can't draw with its "
                "restrictions; state them as constraints instead, or use anneal.sample"
            )
    starts = [draw(rng) for _ in range(replicas)]
    population = build_kernel(kernel_class, problem, streams(seed, replicas), starts)
    log_z, ancestors, rows = log_count or 0.0, np.arange(replicas), []
    if (rng.stream == streams(seed, 1, 1)[0]).all() and log_count != 0:
        raise ProblemError("ln Z needs an initial_state that draws every state equally often")
    with population.spread_over(1 if workers is None else whole_number("workers", workers, 1)):
        for before, after in zip([math.inf, *ladder], ladder, strict=False):
            log_ratio, sources = resample(population, before, after, rng)
            if log_ratio == -math.inf:
                raise ProblemError("every state that initial_state drew is forbidden")
            log_z, ancestors, left = log_z + log_ratio, ancestors[sources], steps
            while left:
                left -= slicer.run(partial(population.advance, after), left)
            population.verify()
            rows.append((log_z, population.energies.mean(), len(np.unique(ancestors))))
    population.recounted_best(population.best_replica())
    log_zs, energies, families = map(np.array, zip(*rows, strict=True))
    states = [population.state(replica) for replica in range(replicas)]
    return Population(ladder, log_zs, energies, families, states, seed)
