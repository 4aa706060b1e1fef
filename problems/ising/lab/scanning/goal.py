"""How long a scan's points are to be measured."""

from collections.abc import Sequence
from typing import NamedTuple

from problems.ising.lab.scanning.points import PointData, largest_error

#: How far a run may outgrow its default length, to equilibrate and to reach a precision.
MOST_GROWTH, _MOST_GROWTH_FOR_PRECISION = 16, 4096


class PointGoal(NamedTuple):
    """`sweeps` and `precision` are the arguments of `scan`. All lengths are a chain's sweeps."""

    sweeps: int | None
    precision: float | None
    #: The length that suits the model, if nothing else is asked for.
    default: int
    #: What a point near the critical temperature needs, for the precision of that.
    planned: int = 0

    @property
    def most(self) -> int:
        growth = _MOST_GROWTH_FOR_PRECISION if self.precision else MOST_GROWTH
        return self.sweeps or growth * self.default

    @property
    def most_warm_up(self) -> int:
        return self.sweeps or MOST_GROWTH * self.default

    @property
    def fewest(self) -> int:
        """What a finished point must have, however good it is."""
        return min(self.planned, self.most) if self.precision else self.sweeps or 0

    @property
    def first_try(self) -> int:
        return min(max(self.default, self.fewest), self.most)

    def sweeps_for(self, records: Sequence[PointData]) -> float:
        """Return the length that meets the goal, to judge by these results of one run."""
        made, shortfall = records[0]["sweeps"], 0.0
        if self.precision:
            shortfall = max(map(largest_error, records)) / self.precision
        return max(self.fewest, min(made * shortfall * shortfall, self.most))

    def is_met_by(self, records: Sequence[PointData]) -> bool:
        return bool(records[0]["sweeps"] >= self.sweeps_for(records))
