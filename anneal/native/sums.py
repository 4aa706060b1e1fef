"""Running sums that rounding doesn't spoil, for the interpreter and machine code alike."""

import numpy as np
from numpy.typing import NDArray

from anneal.native.jit import inline


@inline
def two_sum(total: float, lost: float, term: float) -> tuple[float, float]:
    """Add a term by Knuth's TwoSum: `lost` gathers exactly what rounding takes from `total`."""
    rounded = total + term
    taken = rounded - total
    return rounded, lost + ((total - (rounded - taken)) + (term - taken))


@inline
def observe(moments: NDArray[np.float64], energy: float) -> None:
    """Add an energy to one replica's row of `Kernel.moments`."""
    if moments[0] == 0:
        moments[1] = energy  # Sums are taken from here, so that a large constant can't swamp them.
    offset = float(energy) - float(moments[1])  # NumPy's own floats would warn of inf - inf.
    moments[0] += 1
    moments[2] += offset
    moments[3] += offset * offset
