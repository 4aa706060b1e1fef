"""The result at one size and temperature, averaged over any disorder."""

import math
from collections.abc import Sequence
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.printing import fits_stdout
from anneal.statistics import leave_one_out
from problems.ising.lab.distributions.distribution import Distribution, distribution_of
from problems.ising.lab.distributions.peaks import has_two_peaks
from problems.ising.lab.measurement import Measurement, binder, jackknifed
from problems.ising.lab.measuring.lengths import averaged_lengths, ratio_samples
from problems.ising.lab.measuring.raw import TimeSeries, raw_part
from problems.ising.lab.named_values import NamedValues

#: What a folder keeps of one temperature. Later releases may add keys, and must read these.
PointData = dict[str, Any]


class Correlation(NamedTuple):
    """⟨s(x) s(x + r)⟩ along an axis. For an antiferromagnet, the alternating sign is taken out."""

    distances: np.ndarray
    values: Floats
    errors: Floats


@fits_stdout
class Point(NamedValues[Measurement]):
    """The observables by name, each for one site."""

    _noun = "observable"
    _values: dict[str, Measurement]

    def __init__(self, size: int, records: Sequence[PointData]) -> None:
        first = records[0]
        self.size = size
        #: One for each realization of the disorder.
        self.records = records
        self.temperature: float = first["temperature"]
        #: The uniform field, in a scan over the field.
        self.field: float | None = first.get("field")
        #: What a function of (size, seed) made this realization from. An average has none.
        self.seed: int | None = first.get("seed") if len(records) == 1 else None
        #: The mean, if the realizations differ in it.
        self.sites: int = round(sum(record["sites"] for record in records) / len(records))
        #: The name of the order parameter, to which `binder` belongs.
        self.order: str | None = first["order"]
        #: The sweeps that each chain was measured for.
        self.sweeps: int = min(record["sweeps"] for record in records)
        doubted = [record["doubts"][0] for record in records if record["doubts"]]
        where = f"in {len(doubted)} of {len(records)} realizations, " * (len(records) > 1)
        #: Why the point counts as not equilibrated, or None.
        self.doubt: str | None = where + doubted[0] if doubted else None
        self._values = {
            name: Measurement(*map(float, _average([r["values"][name] for r in records])))
            for name in first["values"]
            if all(name in record["values"] for record in records)  # An older one may lack some.
        }
        if len(records) > 1 and self.order:  # The cumulant is of the averaged moments.
            self._values["binder"] = jackknifed(binder(*self.moments().T[3:5]))
        # Waves of different lengths have no mean, so there each realization's ξ is averaged.
        self._has_waves = all(
            "waves" in r and r["layers"][0] == first["layers"][0] for r in records
        )
        if self._has_waves and len(records) > 1:
            self._values |= averaged_lengths(records)

    @property
    def equilibrated(self) -> bool:
        """False if the run was seen to be too short. True means only that nothing was seen."""
        return self.doubt is None

    @cached_property
    def realizations(self) -> list["Point"]:
        """Each realization's own values, with their thermal errors."""
        return [Point(self.size, [record]) for record in self.records]

    @property
    def place(self) -> dict[str, float]:
        """The size, the temperature and any field, by name."""
        field = {} if self.field is None else {"field": self.field}
        return {"size": self.size, "temperature": self.temperature, **field}

    @property
    def label(self) -> str:
        """The place, in words."""
        return describe(self.size, self.temperature, self.field)

    @property
    def correlation(self) -> Correlation | None:
        if "correlation" not in self.records[0]:
            return None
        each = [record["correlation"] for record in self.records]
        shared = reduce(np.intersect1d, [table[:, 0] for table in each])  # Sides may differ.
        tables = np.stack([table[np.isin(table[:, 0], shared)] for table in each], axis=1)
        # With vacancies, only some realizations may have two spins at a distance.
        known = [list(rows[~np.isnan(rows[:, 1]), 1:]) for rows in tables]
        fewest = min(2, len(self.records))
        means = [_average(rows) if len(rows) >= fewest else (math.nan,) * 2 for rows in known]
        return Correlation(tables[:, 0, 0].astype(int), *np.transpose(means))

    def distribution(self, name: str, bins: int | None = None) -> Distribution:
        """Return P(E), P(m) or P(q), by the name of the observable, in at most so many `bins`."""
        return distribution_of(self.records, name, bins)

    @cached_property
    def has_two_peaks(self) -> bool:
        """Whether P(E) has a significant dip. With disorder, most realizations must have one."""
        return has_two_peaks(self.records)

    @property
    def series(self) -> TimeSeries:
        """The readings that `scan(series=...)` kept."""
        return TimeSeries(*raw_part(self.records, "series"))

    @property
    def configurations(self) -> Any:
        """The states that `scan(configurations=...)` kept, indexed [chain][draw]."""
        return raw_part(self.records, "configurations")[1]

    @property
    def configuration_sweeps(self) -> np.ndarray:
        """The sweep of each of those draws, counted from the end of the warm-up."""
        return raw_part(self.records, "configurations")[0]

    def moments(self) -> Floats:
        """Return jackknife samples of e, the thermal variance of e, |m|, m², m⁴ and m."""
        sums = [record["histogram"].sum(axis=1) for record in self.records]
        if len(sums) == 1:
            return as_moments(leave_one_out(sums[0]), self.records[0]["origin"])
        each = [
            as_moments(part.sum(axis=0), record["origin"])
            for part, record in zip(sums, self.records, strict=True)
        ]
        return leave_one_out(np.array(each)) / leave_one_out(np.ones((len(each), 1)))

    def correlation_ratios(self) -> Floats | None:
        """Return jackknife samples of ξ/L, as `moments` does, or None if no wave was recorded."""
        return ratio_samples(self.records) if self._has_waves else None

    def as_json(self) -> dict[str, Any]:
        return {
            **self.place,
            **{name: value._asdict() for name, value in self.items()},
            "equilibrated": self.equilibrated,
            "sweeps": self.sweeps,
            "realizations": len(self.records),
        }

    def __repr__(self) -> str:
        values = ", ".join(f"{name} {value}" for name, value in self.items())
        mark = f"; not equilibrated: {self.doubt}" if self.doubt else ""
        return f"<{self.label}: {values}{mark}>"


def describe(size: int, temperature: float, field: float | None) -> str:
    return f"size {size}, T = {temperature:g}" + ("" if field is None else f", h = {field:g}")


def largest_error(record: PointData) -> float:
    """Return the error that `precision` is about: the energy's, or the order parameter's."""
    return float(max(record["values"][name or "energy"][1] for name in ("energy", record["order"])))


def as_moments(sums: Floats, origin: float | Floats) -> Floats:
    """Turn a histogram's sums, on the last axis, into e, its variance, |m|, m², m⁴ and m."""
    means = sums[..., 1:] / sums[..., :1]
    means[..., 1] -= means[..., 0] ** 2
    means[..., 0] += origin
    return means


def _average(pairs: list[Any]) -> tuple[Any, Any]:
    """The scatter between realizations holds their thermal errors too."""
    values, errors = np.moveaxis(np.array(pairs), 1, 0)
    if len(values) == 1:
        return values[0], errors[0]
    return values.mean(axis=0), values.std(axis=0, ddof=1) / math.sqrt(len(values))
