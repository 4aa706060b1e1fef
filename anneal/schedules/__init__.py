"""Cooling schedules. Any callable from a `Stage` to a temperature is one."""

from anneal.schedules.adaptive import Huang, Lam, Thermodynamic
from anneal.schedules.fixed import Constant, Cooling, Geometric, Linear, Logarithmic, LundyMees
from anneal.schedules.names import BY_NAME, DEFAULT, describe, resolve
from anneal.schedules.reheating import Reheating
from anneal.schedules.stage import Schedule, Stage

__all__ = [
    "BY_NAME",
    "DEFAULT",
    "Constant",
    "Cooling",
    "Geometric",
    "Huang",
    "Lam",
    "Linear",
    "Logarithmic",
    "LundyMees",
    "Reheating",
    "Schedule",
    "Stage",
    "Thermodynamic",
    "describe",
    "resolve",
]
