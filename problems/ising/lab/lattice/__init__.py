"""Lattices: the cell that repeats, so many cells side by side, and the weights on their bonds."""

from problems.ising.lab.lattice.catalogue import CELLS
from problems.ising.lab.lattice.cell import UnitCell
from problems.ising.lab.lattice.grid import Lattice

__all__ = ["CELLS", "Lattice", "UnitCell"]
