"""Brings the records of older folders up to date, as far as their readings allow."""

import math

import numpy as np

from problems.ising.lab.distributions.counter import SUMS
from problems.ising.lab.scanning.points import PointData


def upgraded(record: PointData) -> PointData:
    """The first release took the susceptibility from |m| in a field too, and had one sum fewer."""
    histogram, values = record["histogram"], record["values"]
    if histogram.shape[2] == SUMS:
        return record
    last = histogram[..., 3]
    if "signed_magnetization" in values:
        (size, size_error), (m, m_error) = values["magnetization"], values["signed_magnetization"]
        (value, error), factor = values["susceptibility"], record["sites"] / record["temperature"]
        missed = max(size * size - m * m, 0)
        # The covariances were not kept, so this error is on the safe side.
        missed_error = min(2 * (size * size_error + abs(m) * m_error), missed)
        found = value + factor * missed, math.hypot(error, factor * missed_error)
        values = values | {"susceptibility": found}
        if record["order"] == "magnetization":  # Unless m kept its sign, it is not known by bin.
            last = last * (math.copysign(1, m) if math.isclose(size, abs(m)) else math.nan)
    return record | {"values": values, "histogram": np.dstack([histogram, last])}
