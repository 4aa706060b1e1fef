"""The histograms that a tally fills, and what a record keeps of them."""

import copy
from typing import Any

import numpy as np

from anneal.kernels import Floats
from problems.ising.lab.distributions.histogram import MOST_LEVELS, Histogram
from problems.ising.lab.measuring.simulation import Simulation

#: A histogram is kept in this many nearly independent parts, for a jackknife.
GROUPS = 32
#: Of 1, e, e², |m|, m², m⁴, and m with its sign if a field gives it one, or else |m| again.
SUMS = 7
#: An energy has more sums than an order, and so fewer levels.
_MOST_ENERGIES = 512
#: Readings wait until they are this many, since a call of NumPy costs as much as a thousand.
#: Many more at once would leave the cache.
_BATCH = 4096
_GRID = ("width", "centre", "is_folded", "resolution")
_ORDERS = ("magnetization", "staggered_magnetization", "overlap", "order_parameter")


class Histograms:
    """One of the energy, with the sums that reweighting needs, and one of each kind of order.

    Chains in an ordered phase may never change sign. Without a field, both signs of the lab's own
    orders are equally likely, so these are counted by their size, to be mirrored later.
    """

    def __init__(self, simulation: Simulation, temperature: float, origin: float) -> None:
        self.simulation, self.origin = simulation, origin
        resolution = 1e-6 * temperature / simulation.sites
        sums = 1 if simulation.order == "overlap" else SUMS
        self._each = {
            "energy": Histogram.empty(sums, GROUPS, _MOST_ENERGIES, resolution=resolution)
        }
        if sums == 1:  # An overlap is never reweighted, so one bin will do, and saves most room.
            self._each["one bin"] = Histogram.empty(SUMS, GROUPS, 1)
        for name in filter(simulation.columns.__contains__, _ORDERS):
            is_symmetric = name != "order_parameter" and not simulation.traits.has_field
            self._each[name] = Histogram.empty(1, GROUPS, MOST_LEVELS, is_folded=is_symmetric)
        #: Readings, indexed [column, reading], and the group of each.
        self._waiting: list[tuple[Floats, np.ndarray]] = []

    def add(self, readings: Floats, groups: np.ndarray) -> None:
        """Take signed readings, indexed [column, chain, draw], and the group of each chain."""
        self._waiting.append(
            (readings.reshape(len(readings), -1), groups.repeat(readings.shape[2]))
        )
        if sum(len(groups) for _, groups in self._waiting) >= _BATCH:
            rows, groups = self._joined()
            self._waiting = []
            for first in range(0, len(groups), 2 * _BATCH):
                part = slice(first, first + 2 * _BATCH)
                self._count(rows[:, part], groups[part])

    def _joined(self) -> tuple[Floats, np.ndarray]:
        if len(self._waiting) == 1:
            return self._waiting[0]
        rows, groups = zip(*self._waiting, strict=True)
        return np.hstack(rows), np.hstack(groups)

    def _count(self, rows: Floats, groups: np.ndarray) -> None:
        found = dict(zip(self.simulation.columns, rows, strict=True))
        found["excess"] = found["energy"] - self.origin
        found["one bin"] = np.zeros(len(groups))
        _, order, signed = self.simulation.slow_columns
        size = found["excess"] if order == "energy" else abs(found[order])
        square, last = size * size, size if signed == order else found[signed]
        moments = 1.0, found["excess"], found["excess"] ** 2, size, square, square * square, last
        for name, histogram in self._each.items():
            readings = abs(found[name]) if histogram.is_folded else found[name]
            histogram.add(readings, groups, moments[: len(histogram.sums)])

    def record(self) -> dict[str, Any]:
        """Return the sums for reweighting, indexed [group, bin, sum], and the distributions."""
        final = copy.copy(self)  # This one may yet be lengthened.
        final._each = copy.deepcopy(self._each)
        if final._waiting:
            final._count(*self._joined())
        for histogram in final._each.values():
            histogram.settle()
        sums = final._each.pop("one bin", final._each["energy"]).sums
        return {
            "histogram": np.ascontiguousarray(sums.T),
            "distributions": {name: self._kept(name, one) for name, one in final._each.items()},
        }

    def _kept(self, name: str, histogram: Histogram) -> dict[str, Any]:
        counts = histogram.sums[0]
        # A field brings m and q to their signs. Of the others, the readings must show it.
        is_watched = histogram.is_folded or name in ("energy", "magnetization", "overlap")
        met = counts.any(axis=0)
        sides = counts[histogram.values < 0], counts[histogram.values > 0]
        return {
            "values": histogram.values,
            "counts": counts.astype(np.min_scalar_type(int(counts.max()))),
            "grid": {key: getattr(histogram, key) for key in _GRID},
            "has_sign": is_watched or all(side.any(axis=0)[met].all() for side in sides),
        }

    def export(self) -> dict[str, Any]:
        each = {name: dict(vars(histogram)) for name, histogram in self._each.items()}
        return {"each": each, "waiting": [self._joined()] if self._waiting else []}

    def restore(self, data: dict[str, Any]) -> None:
        self._each = {name: Histogram(**copy.deepcopy(one)) for name, one in data["each"].items()}
        self._waiting = list(data["waiting"])
