"""Cooling schedules. Any callable from a `Stage` to a temperature is one."""

from anneal.schedules.fixed import Constant, Cooling, Geometric, Linear, Logarithmic, LundyMees
from anneal.schedules.names import BY_NAME, DEFAULT, resolve
from anneal.schedules.stage import Schedule, Stage

__all__ = [
    "BY_NAME",
    "DEFAULT",
    "Constant",
    "Cooling",
    "Geometric",
    "Linear",
    "Logarithmic",
    "LundyMees",
    "Schedule",
    "Stage",
    "resolve",
]
