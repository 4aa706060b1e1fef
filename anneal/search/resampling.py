"""The step of population annealing that takes replicas from one temperature to the next."""

import math

import numpy as np

from anneal.kernels import Kernel
from anneal.native import Rng


def resample(kernel: Kernel, before: float, after: float, rng: Rng) -> tuple[float, np.ndarray]:
    """Copy and cull replicas by their Boltzmann weights for a change of temperature.

    Return ln of the mean weight, which estimates ln Z(after)/Z(before), and each replica's source.
    Systematic resampling gives each its expected number of copies with the least noise.
    """
    energies, sources = kernel.exchange_energies(), np.arange(kernel.replicas)
    allowed = energies < math.inf
    if not allowed.any():
        return -math.inf, sources
    step = _inverse(after) - _inverse(before) if after != before else 0.0
    heaviest = float(energies[allowed].min() if step >= 0 else energies[allowed].max())
    with np.errstate(all="ignore"):
        weights = np.where(energies == heaviest, 1.0, np.exp(-step * (energies - heaviest)))
    weights[~allowed] = 0.0
    cumulative = np.cumsum(weights)
    pointers = (sources + rng.random()) * (cumulative[-1] / len(sources))
    drawn = np.minimum(np.searchsorted(cumulative, pointers, "right"), np.flatnonzero(weights)[-1])
    copies = np.bincount(drawn, minlength=len(sources))
    # Survivors stay where they are, so that only the culled are overwritten.
    sources[copies == 0] = np.repeat(sources, np.maximum(copies - 1, 0))
    if not copies.all():
        kernel.copy_replicas(sources)
    return math.log(cumulative[-1] / len(sources)) - step * heaviest, sources


def _inverse(temperature: float) -> float:
    return 1 / temperature if temperature else math.inf
