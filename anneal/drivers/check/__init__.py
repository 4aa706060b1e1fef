"""Finds the faults in a problem's own code, and says how far each finding can be trusted."""

from anneal.drivers.check.api import check
from anneal.drivers.check.report import Fault, Report

__all__ = ["Fault", "Report", "check"]
