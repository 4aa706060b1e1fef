"""A histogram that is told nothing in advance, leaves nothing out, and stays small.

It keeps each level apart until there are too many. Then it bins them, and joins three bins into
one whenever too many are filled. Bins are laid out from zero, so those of different runs nest. If
the levels are evenly spaced, every bin spans the same number of them, and so makes no comb.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from anneal.kernels import Floats

#: Enough for each value of m or q on 32 × 32 sites.
MOST_LEVELS = 1025
#: Reweighting treats a bin as one energy. A third of these still gives nine to a deviation.
MOST_BINS = 243
#: Values that differ by less than this share of the largest are one level, but for rounding.
_ROUNDING = 1e-10
#: Uneven levels are believed if they are this few, or if this share of the readings is of levels
#: that several groups met. Otherwise they are a few draws from a continuum.
_FEW_LEVELS, _RECURRING = 16, 0.9


@dataclass
class Histogram:
    """Sums over the readings at each value, in groups that are nearly independent."""

    #: The levels, or the centres of the bins, that were met.
    values: Floats
    #: Indexed [sum, value, group]. The first sum is the count.
    sums: Floats
    most_levels: int
    #: Whether the readings are sizes |x|, so that the bins must lie evenly about zero.
    is_folded: bool = False
    #: Values that differ by more than this are never one level, however large they are.
    resolution: float = 1e-9
    #: The width of a bin, or 0 while levels are kept apart, and the centre of the bin at zero.
    width: float = 0.0
    centre: float = 0.0

    @classmethod
    def empty(cls, sums: int, groups: int, most_levels: int, **options: Any) -> "Histogram":
        return cls(np.zeros(0), np.zeros((sums, 0, groups)), most_levels, **options)

    def add(self, readings: Floats, groups: np.ndarray, terms: Sequence[Floats | float]) -> None:
        """Add each reading's terms to the sums of its value and its group."""
        if not len(self.values):
            self._admit(readings)
        places, missed = self._find(readings)
        if len(missed):
            self._admit(readings[missed])
            places, _ = self._find(readings)
        cells = places * self.sums.shape[2] + groups
        for sums, term in zip(self.sums, terms, strict=True):
            np.add.at(sums.reshape(-1), cells, term)

    def settle(self) -> None:
        """Bin what are levels only because the readings were few. It ends the adding."""
        counts, levels = self.sums[0], self.values
        if self.width or len(levels) <= _FEW_LEVELS or _spacing(levels):
            return
        if counts[np.count_nonzero(counts, axis=1) > 1].sum() < _RECURRING * counts.sum():
            self.coarsen(min(len(levels) // 2, MOST_BINS))

    def coarsen(self, most: int) -> None:
        """Leave no more than so many values."""
        if len(self.values) > most:
            self._move_to(self._binned(self.values, most))

    def _find(self, readings: Floats) -> tuple[np.ndarray, np.ndarray]:
        """Return the nearest value to each reading, and the readings whose value is new."""
        values, readings = self.values, self._snapped(readings)
        # A look in a table is several times faster than a search, and nearly always right.
        last = 4 * len(values)
        step = (values[-1] - values[0]) / last or 1.0
        table = _nearest(values, values[0] + step * np.arange(last + 1))
        places = table.take(np.clip((readings - values[0]) * (1 / step), 0, last).astype(np.intp))
        tolerance = self._tolerance(values)
        wrong = np.flatnonzero(abs(values.take(places) - readings) > tolerance)
        places[wrong] = _nearest(values, readings[wrong])
        return places, wrong[abs(values[places[wrong]] - readings[wrong]) > tolerance]

    def _admit(self, readings: Floats) -> None:
        values = np.union1d(self.values, readings)
        if not self.width:
            values = values[np.diff(values, prepend=-np.inf) > self._tolerance(values)]
        if self.width or len(values) > self.most_levels:
            values = self._binned(values, MOST_BINS)
        self._move_to(values)

    def _binned(self, values: Floats, most: int) -> Floats:
        """Widen the bins until the values fill no more than `most`, and return those."""
        if not self.width and (spacing := _spacing(values)):
            self.width = spacing
            self.centre = float(values[0] + spacing / 4) % spacing - spacing / 4
        elif not self.width:
            self.width = 3.0 ** math.floor(math.log(np.median(np.diff(values)), 3))
            self.centre = self.is_folded * self.width / 2
        while len(values := np.unique(self._snapped(values))) > most:
            if self.is_folded and self.centre > self.width / 4:  # Zero is an edge, and stays one.
                self.centre += self.width
            self.width *= 3
        return values

    def _move_to(self, values: Floats) -> None:
        places = _nearest(values, self._snapped(self.values))
        firsts = np.flatnonzero(np.diff(places, prepend=-1))
        sums = np.zeros((len(self.sums), len(values), self.sums.shape[2]))
        sums[:, places[firsts]] = np.add.reduceat(self.sums, firsts, axis=1)
        self.values, self.sums = values, sums

    def _snapped(self, readings: Floats) -> Floats:
        if not self.width:
            return readings
        # A level that lies on an edge goes up, whichever way it was rounded.
        bins = np.floor((readings - self.centre) / self.width + 0.500001)
        return self.centre + self.width * bins

    def _tolerance(self, values: Floats) -> float:
        if self.width:
            return 0.0
        return min(_ROUNDING * max(-values[0], values[-1]), self.resolution)


def _nearest(values: Floats, readings: Floats) -> np.ndarray:
    return np.searchsorted(values[:-1] / 2 + values[1:] / 2, readings)


def _spacing(levels: Floats) -> float:
    """Return the smallest gap if every gap is a multiple of it, or else 0."""
    gaps = np.diff(levels)
    steps = gaps / gaps.min()
    if steps.max() > 1e9 or abs(steps - steps.round()).max() > 1e-3:
        return 0.0
    return float((levels[-1] - levels[0]) / steps.round().sum())
