"""P(E), P(m) and P(q) of a point, from the counts that its records keep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from anneal.errors import InputError, look_up, whole_number
from anneal.kernels import Floats
from anneal.statistics import jackknife_error, leave_one_out
from problems.ising.lab.distributions.histogram import MOST_LEVELS, Histogram


@dataclass(frozen=True, eq=False)
class Distribution:
    """The probability of each value that was met. Values are for one site, and in rising order."""

    values: Floats
    probabilities: Floats
    errors: Floats
    #: 0 if the values are exact levels. Otherwise they are the centres of bins this wide.
    width: float
    #: Whether the values are sizes |x|, because the readings seldom or never changed sign.
    is_absolute: bool
    #: The probabilities in each realization of the disorder, indexed [realization, value].
    by_realization: Floats


def distribution_of(
    records: Sequence[Mapping[str, Any]],
    name: str,
    bins: int | None = None,
    *,
    absolute: bool = False,
) -> Distribution:
    """The errors come from a record's groups of readings, or else from the realizations."""
    kept = [_require_counts(record, name) for record in records]
    if is_absolute := absolute or not all(one["has_sign"] for one in kept):
        kept = list(map(_folded, kept))
    histogram = _pooled(kept) if len(kept) > 1 else _restored(kept[0])
    is_mirrored = histogram.is_folded and not is_absolute
    if bins is not None:
        histogram.coarsen(whole_number("bins", bins, 2) // (2 if is_mirrored else 1))
    values, counts, width = histogram.values, histogram.sums[0], histogram.width
    if is_mirrored:
        values, counts = _mirrored(values, counts, width)
    samples = samples_of(counts)
    errors = np.nan_to_num(jackknife_error(samples), nan=np.inf)
    each = counts.T if len(kept) > 1 else samples[:1].copy()
    return Distribution(values, samples[0].copy(), errors, width, is_absolute, each)


def samples_of(counts: Floats) -> Floats:
    """Turn counts, indexed [value, group], into jackknife samples of the probabilities."""
    samples = leave_one_out(counts.T[counts.any(axis=0)])  # A very short run leaves groups empty.
    with np.errstate(invalid="ignore"):
        return samples / samples.sum(axis=1, keepdims=True)


def counts_in(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return a record's counts by name. Of format 1, it is P(E) if no bin holds two levels."""
    if "distributions" in record:
        return record["distributions"]
    count, total, square = record["histogram"].sum(axis=0).T[:3]
    if (square * count - total**2 > 1e-9 * (square * count).max()).any():
        return {}
    energy = {"values": record["origin"] + total / count, "counts": record["histogram"][..., 0].T}
    return {"energy": energy | {"grid": {"width": 0.0}, "has_sign": True}}


def names_in(records: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return the distributions that every one of the records has."""
    each = list(map(counts_in, records))
    return [name for name in each[0] if all(name in other for other in each)]


def _require_counts(record: Mapping[str, Any], name: str) -> Any:
    found = counts_in(record)
    if "distributions" not in record and not (name == "energy" and found):
        raise InputError(
            f"this point was stored by an earlier release, which did not keep the distribution of "
            f"the {name}; scan it again, into another folder"
        )
    return look_up("distribution", name, found)


def _restored(kept: Mapping[str, Any]) -> Histogram:
    counts = kept["counts"][None].astype(float)
    return Histogram(kept["values"].copy(), counts, MOST_LEVELS, **kept["grid"])


def _folded(kept: Mapping[str, Any]) -> dict[str, Any]:
    places, groups = np.nonzero(counts := kept["counts"])
    histogram = Histogram.empty(1, counts.shape[1], MOST_LEVELS, **kept["grid"])
    histogram.add(abs(kept["values"][places]), groups, [counts[places, groups].astype(float)])
    return {"values": histogram.values, "counts": histogram.sums[0], "grid": kept["grid"]}


def _pooled(kept: Sequence[Mapping[str, Any]]) -> Histogram:
    """Put realizations on the grid of the one with the widest bins, each as a group of weight 1."""
    grid = max((one["grid"] for one in kept), key=lambda grid: grid["width"])
    histogram = Histogram.empty(1, len(kept), MOST_LEVELS, **grid)
    values = np.concatenate([one["values"] for one in kept])
    groups = np.arange(len(kept)).repeat([len(one["values"]) for one in kept])
    shares = np.concatenate([one["counts"].sum(axis=1) / one["counts"].sum() for one in kept])
    histogram.add(values, groups, [shares])
    histogram.settle()
    return histogram


def _mirrored(sizes: Floats, counts: Floats, width: float) -> tuple[Floats, Floats]:
    """Share the counts of each size evenly between its two signs."""
    has_zero = int(sizes[0] <= width / 4)
    values = np.concatenate([-sizes[has_zero:][::-1], sizes])
    counts = np.concatenate([counts[has_zero:][::-1] / 2, counts[:has_zero], counts[has_zero:] / 2])
    return values, counts
