"""The second-moment length ξ = √(S(0)/S(k) − 1) / 2 sin(k/2) (Cooper et al., 1982)."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from anneal.kernels import Floats
from anneal.statistics import leave_one_out, plain_jackknife
from problems.ising.lab.measurement import Measurement, jackknifed

#: A mean squared wave below this share of S(0) is rounding, so the spins are frozen in order.
_FROZEN = 1e-24


def _excess(uniform: Any, wave: Any) -> Any:
    """Return S(0)/S(k) − 1, from the mean squares of the order and of its longest wave."""
    with np.errstate(all="ignore"):
        return np.where(wave > _FROZEN * uniform, np.divide(uniform, wave) - 1, math.nan)


def _unit(layers: int, layer_spacing: float) -> float:
    return layer_spacing / (2 * math.sin(math.pi / layers))


def _lengths(excess: Measurement, layers: int, layer_spacing: float) -> dict[str, Measurement]:
    """Turn an excess into ξ and ξ/L, with an error that is finite at ξ = 0 too."""
    square = float(np.maximum(excess.value, 0))
    squares = np.array([square - excess.error, square, square + excess.error])
    lower, value, upper = (_unit(layers, layer_spacing) * np.sqrt(squares.clip(0))).tolist()
    error = max(upper - value, (upper - lower) / 2)
    return {
        "correlation_length": Measurement(value, error),
        "correlation_ratio": Measurement(value / layers, error / layers),
    }


def thermal_lengths(waves: Floats, layers: int, layer_spacing: float) -> dict[str, Measurement]:
    """Take one run's mean squares of the order and of its wave, indexed [which, chain, block]."""
    excess = Measurement(math.nan, math.nan)
    if not np.isnan(_excess(*waves.mean(axis=(1, 2)))):
        excess = plain_jackknife(lambda uniform, wave: uniform / wave - 1, *waves)
    return _lengths(excess, layers, layer_spacing)


def _excesses(records: Sequence[Mapping[str, Any]]) -> Floats:
    """Return jackknife samples: over the realizations, or over the groups of a single run."""
    parts = [record["waves"].sum(axis=0) for record in records]
    return _excess(*leave_one_out(np.array(parts) if parts[1:] else records[0]["waves"]).T)


def averaged_lengths(records: Sequence[Mapping[str, Any]]) -> dict[str, Measurement]:
    """S(0) and S(k) are averaged over the disorder, and only then divided."""
    return _lengths(jackknifed(_excesses(records)), *records[0]["layers"])


def ratio_samples(records: Sequence[Mapping[str, Any]]) -> Floats:
    layers, layer_spacing = records[0]["layers"]
    return _unit(layers, layer_spacing) / layers * np.sqrt(np.maximum(_excesses(records), 0))
