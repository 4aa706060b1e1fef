"""The lane kernel that samples the Boltzmann distribution."""

from typing import Any

import numpy as np

from anneal.kernels import Floats
from anneal.native import inline
from anneal.native.vectors import convert, exp, next_words
from problems.ising.lanes.kernel import LaneKernel
from problems.ising.lanes.sweeps import sweeper


@inline
def _heat_bath(spins: np.uint64, rise: Any, beta: Any, generator: Any) -> tuple[np.uint64, Any]:
    words, generator = next_words(generator)
    odds_against = exp(convert(rise, np.float64) * beta)
    is_high = (convert(words, np.float64) + 0.5) * (odds_against + 1) < 2.0**32
    return is_high ^ spins, generator


class HeatBathKernel(LaneKernel):
    """Draws each site afresh given its neighbours, with probabilities that are right to 2^-32.

    Unlike Metropolis flips, such draws reach every state even when sites come in a fixed order.
    """

    boltzmann = True
    sweep = sweeper(_heat_bath)
    word_type = np.uint32

    @staticmethod
    def heat(temperatures: Floats) -> np.ndarray:
        return np.minimum(
            1 / np.abs(temperatures), 1e300
        )  # Finite, so that a tie gives 0, not NaN.
