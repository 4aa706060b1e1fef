"""The lane kernel that solves."""

from typing import Any

import numpy as np

from anneal.kernels import Floats
from anneal.native import inline
from anneal.native.vectors import convert, exponential, next_words, where
from problems.ising.lanes.kernel import LaneKernel
from problems.ising.lanes.sweeps import sweeper


@inline
def _metropolis(spins: np.uint64, rise: Any, temperature: Any, generator: Any) -> tuple[Any, Any]:
    words, generator = next_words(generator)
    cost = convert(where(spins, rise * -1, rise), np.float32)
    return cost < exponential(words) * temperature, generator


class SearchKernel(LaneKernel):
    boltzmann = False
    sweep = sweeper(_metropolis)
    word_type = np.uint16

    @staticmethod
    def heat(temperatures: Floats) -> np.ndarray:
        return np.minimum(temperatures, 1e30).astype(np.float32)
