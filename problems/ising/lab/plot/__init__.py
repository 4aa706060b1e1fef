"""Pictures of scans and of spins. Each `plot_` function draws on the axes that it is given."""

from problems.ising.lab.plot.critical import plot_collapse, plot_fit
from problems.ising.lab.plot.distributions import plot_distribution
from problems.ising.lab.plot.panels import plot_against_field, plot_correlation, plot_observable
from problems.ising.lab.plot.report import summary_figure
from problems.ising.lab.plot.spins import animate, plot_snapshot

__all__ = [
    "animate",
    "plot_against_field",
    "plot_collapse",
    "plot_correlation",
    "plot_distribution",
    "plot_fit",
    "plot_observable",
    "plot_snapshot",
    "summary_figure",
]
