"""The Ising lab: lattices, samplers, scans with error bars, and finite-size scaling.

The pictures are in `problems.ising.lab.plot`.
"""

from problems.ising.lab import exact
from problems.ising.lab.distributions.distribution import Distribution
from problems.ising.lab.dynamics import evolve
from problems.ising.lab.lattice import CELLS, Lattice, UnitCell
from problems.ising.lab.measurement import Measurement
from problems.ising.lab.model import LatticeIsing
from problems.ising.lab.scaling.transition import Transition
from problems.ising.lab.scanning.api import scan
from problems.ising.lab.scanning.points import Point
from problems.ising.lab.scanning.result import Scan, load_scan

__all__ = [
    "CELLS",
    "Distribution",
    "Lattice",
    "LatticeIsing",
    "Measurement",
    "Point",
    "Scan",
    "Transition",
    "UnitCell",
    "evolve",
    "exact",
    "load_scan",
    "scan",
]
