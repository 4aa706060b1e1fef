"""Drawing states from the Boltzmann distribution at one temperature."""

from anneal.drivers.sample.api import sample
from anneal.drivers.sample.samples import Samples

__all__ = ["Samples", "sample"]
