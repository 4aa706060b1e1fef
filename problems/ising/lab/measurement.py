"""What follows from moments and from jackknife samples."""

import numpy as np

from anneal.kernels import Floats
from anneal.statistics import Measurement, jackknife_error


def jackknifed(samples: Floats) -> Measurement:
    return Measurement(float(samples[0]), float(jackknife_error(samples)))


def binder(square: Floats, fourth: Floats) -> Floats:
    """Return the cumulant U = 1 − ⟨m⁴⟩ / 3⟨m²⟩² (Binder, 1981)."""
    with np.errstate(all="ignore"):  # An order parameter that is always zero has none.
        return 1 - fourth / (3 * square**2)
