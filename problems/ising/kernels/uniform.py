"""Bonds of one strength in one field, whose flips have so few chances that they can be listed."""

from typing import NamedTuple

import numpy as np

from problems.ising.kernels.tuning import MOST_TABULATED_DEGREE
from problems.ising.model import SpinModel, spin_constant, stencil_of
from problems.ising.stencil import Stencil


class UniformBonds(NamedTuple):
    """E = constant − coupling × (satisfied less broken bonds) − field × Σs, so it can't drift."""

    stencil: Stencil
    #: The most neighbours that a site has.
    degree: int
    constant: float
    coupling: float
    field: float

    @property
    def error(self) -> float:
        """A safe bound on the rounding of an energy."""
        scale = self.stencil.size * (self.degree * self.coupling + abs(self.field))
        return 1e-14 * (abs(self.constant) + scale)


def uniform_bonds(model: SpinModel) -> UniformBonds | None:
    """Return None unless the model has such bonds, and few enough at each site."""
    stencil, coupling = stencil_of(model), common_strength(model)
    degree = int(np.diff(stencil.starts).max(initial=0))
    if stencil.low != -1 or not stencil.size or degree > MOST_TABULATED_DEGREE:
        return None
    if not coupling or np.ptp(stencil.linear):
        return None
    return UniformBonds(stencil, degree, spin_constant(model), coupling, -float(stencil.linear[0]))


def common_strength(model: SpinModel) -> float:
    """Return the size of the bonds' weights if all have the same, or else 0."""
    strengths = np.abs(stencil_of(model).weights) if len(stencil_of(model).weights) else np.ones(1)
    return 0.0 if np.ptp(strengths) else float(strengths[0])
