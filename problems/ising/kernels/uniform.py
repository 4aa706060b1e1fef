"""Bonds of one strength in one field, whose flips have so few chances that they can be listed."""

from typing import NamedTuple

import numpy as np

from problems.ising.kernels.layout import common_unit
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
    if stencil.low != -1 or not stencil.size or np.ptp(stencil.linear):
        return None
    if not coupling and stencil.is_lattice:
        stencil, coupling = _in_units(stencil)
    degree = int(np.diff(stencil.starts).max(initial=0))
    if not coupling or degree > MOST_TABULATED_DEGREE:
        return None
    return UniformBonds(stencil, degree, spin_constant(model), coupling, -float(stencil.linear[0]))


def _in_units(stencil: Stencil) -> tuple[Stencil, float]:
    """Count each bond as several of one strength, which is returned too, or is 0 if none will do.

    With couplings of 1 and 0.5, the stronger is a double bond.
    """
    unit, is_whole = common_unit([stencil.weights])
    if not is_whole or stencil.reduced(np.add, np.abs).max() > MOST_TABULATED_DEGREE * unit:
        return stencil, 0.0
    counts = np.rint(abs(stencil.weights) / unit).astype(int)
    degrees = np.diff(np.append(0, np.cumsum(counts))[stencil.starts])
    entries = stencil.offsets.repeat(counts), np.sign(stencil.weights).repeat(counts) * unit
    repeated = Stencil.of(stencil.kinds, degrees, stencil.linear, *entries)
    return Stencil(*repeated[:6], *stencil[6:]), unit


def common_strength(model: SpinModel) -> float:
    """Return the size of the bonds' weights if all have the same, or else 0."""
    strengths = np.abs(stencil_of(model).weights) if len(stencil_of(model).weights) else np.ones(1)
    return 0.0 if np.ptp(strengths) else float(strengths[0])
