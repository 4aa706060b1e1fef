"""The plots of a critical point: its fit, and the data collapse."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from anneal.errors import InputError
from anneal.plot.figures import add_legend
from problems.ising.lab.plot.panels import by_size, draw_points

if TYPE_CHECKING:
    from problems.ising.lab.scaling.transition import Transition
    from problems.ising.lab.scanning.result import Scan

_RATIOS = {"binder": "U", "correlation_ratio": r"(\xi/L)"}


def plot_fit(scan: Scan, ax: Any, transition: Transition | None = None) -> None:
    """Draw each size's ratio at Tc against L^−ω, on which the fit is a straight line.

    `transition` is a result of `scan.fit`, or by default the scan's own.
    """
    fit = _chosen(scan, transition)
    symbol, omega = _RATIOS[fit.observable], fit.omega.value
    ends = np.array([0, 1.05 * fit.sizes[0] ** -omega])
    quality = rf"$\chi^2$/dof = {fit.chi_squared:.1f}/{fit.degrees_of_freedom}"
    line = fit.limit.value + fit.amplitude.value * ends
    ax.plot(ends, line, color="C3", lw=1, label=quality if fit.degrees_of_freedom else "fit")
    limit = {"color": "C3", "marker": "*", "label": f"${symbol}^*$ = {fit.limit}"}
    draw_points(ax, [0], [fit.limit], [], limit)
    for size, _, style in by_size(scan):
        if size in fit.ratios:
            draw_points(ax, [size**-omega], [fit.ratios[size]], [], style)
    ax.set_xlabel(rf"$L^{{-\omega}}$, with $\omega$ = {omega:.2f}")
    ax.set_ylabel(f"${symbol}$ at $T_c$ = {fit.temperature}")
    ax.locator_params(axis="x", nbins=6)
    add_legend(ax)


def plot_collapse(scan: Scan, ax: Any, transition: Transition | None = None) -> None:
    """Scale the order parameter by a fit's Tc and exponents, so that all sizes coincide."""
    fit = _chosen(scan, transition)
    nu, beta = fit.exponents["nu"], fit.exponents["beta_over_nu"]
    for size, points, style in by_size(scan):
        x = [(p.temperature / fit.temperature.value - 1) * size ** (1 / nu.value) for p in points]
        y = np.array([point[str(point.order)] for point in points]) * size**beta.value
        draw_points(ax, x, y, points, style)
    symbol = "q" if scan.points[0].order == "overlap" else "m"
    ax.set_xlabel(r"$(T/T_c - 1)\,L^{1/\nu}$")
    ax.set_ylabel(rf"$\langle|{symbol}|\rangle\,L^{{\beta/\nu}}$")
    add_legend(ax, title=f"$\\nu$ = {nu}\n$\\beta/\\nu$ = {beta}", title_fontsize="small")


def _chosen(scan: Scan, transition: Transition | None) -> Transition:
    if found := transition or scan.transition:
        return found
    raise InputError(" ".join(scan.notes))
