"""The density of states: survey the energies, learn flat-histogram weights, freeze, and measure."""

from anneal.drivers.density.api import density_of_states
from anneal.drivers.density.result import DensityOfStates

__all__ = ["DensityOfStates", "density_of_states"]
