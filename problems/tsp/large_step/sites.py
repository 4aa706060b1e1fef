"""The cities as the search numbers them.

Twins, such as parcels for one address, would fill each other's candidate lists and hide every
useful move, so they become one site. Many sites are numbered along a curve, which keeps those that
are near each other close in memory too.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from problems.tsp import metrics
from problems.tsp.large_step.curve import curve_order
from problems.tsp.large_step.neighbours import is_searched_in_space
from problems.tsp.metrics import Cities

if TYPE_CHECKING:
    from problems.tsp.model import TSP

#: With the triangle inequality, no route gains by coming back to a place.
_TRUE_METRICS = (metrics.EUCLIDEAN, metrics.GREAT_CIRCLE, metrics.CEILING)


class Sites:
    def __init__(self, whole: TSP, along_curve: bool = True) -> None:
        #: All the cities, site by site. Each site has a stretch of them, by its start and size.
        self._cities, self._starts = _grouped(whole)
        self._sizes = np.diff(self._starts, append=whole.n)
        table = whole._distances.table
        self._has_twins = len(self._starts) < whole.n
        places = (
            whole._distances._replace(table=table[self._leaders()])
            if self._has_twins
            else whole._distances
        )
        is_arranged = along_curve and is_searched_in_space(places)
        if is_arranged:
            order = curve_order(places)
            self._starts, self._sizes = self._starts[order], self._sizes[order]
        self._site_of = np.empty(whole.n, np.int64)
        sites = np.arange(len(self._starts))
        self._site_of[self.route(sites)] = sites.repeat(self._sizes)
        start, end = (
            None if city < 0 else int(self._site_of[city])
            for city in (whole.first_city, whole.last_city)
        )
        #: What the search solves.
        self.problem = whole
        if is_arranged or self._has_twins:
            self.problem = whole._among(self._leaders(), start, end)

    def _leaders(self) -> Cities:
        return self._cities[self._starts]

    def of_route(self, route: Cities) -> Cities:
        """Return the sites in the order in which a route first comes to them."""
        sites = self._site_of[route]
        return np.argsort(np.unique(sites, return_index=True)[1]) if self._has_twins else sites

    def route(self, sites: Cities) -> Cities:
        starts = self._starts[sites]
        if not self._has_twins:
            return starts
        sizes = self._sizes[sites]
        shifts = (starts + sizes - sizes.cumsum()).repeat(sizes)
        return self._cities[shifts + np.arange(len(shifts))]


def _grouped(whole: TSP) -> tuple[Cities, Cities]:
    """Return the cities with twins together, and where each site begins. With none, in order."""
    cities = np.arange(whole.n)
    if whole.coordinates is None or whole._distances.metric not in _TRUE_METRICS:
        return cities, cities
    axes = whole.coordinates.T
    mixtures = np.sort(sum(axis * np.pi**k for k, axis in enumerate(axes)))
    if np.diff(mixtures).all():  # The usual case, and ten times as quick as what follows.
        return cities, cities
    # A fixed end is a site of its own, so that it stays at the end.
    keys = np.vstack([axes, (cities == whole.first_city) + 2 * (cities == whole.last_city)])
    order = np.lexsort(keys[::-1])
    starts = np.flatnonzero(np.append(True, np.diff(keys[:, order]).any(axis=0)))
    return (order, starts) if len(starts) < whole.n else (cities, cities)
