"""Estimators for correlated draws. A series is an array of draws, or of chains x draws."""

from anneal.statistics.diagnostics import (
    autocorrelation,
    autocorrelation_time,
    effective_sample_size,
    r_hat,
)
from anneal.statistics.estimates import ENOUGH_DRAWS, MOST_R_HAT, Estimate, jackknife, mean

__all__ = [
    "ENOUGH_DRAWS",
    "MOST_R_HAT",
    "Estimate",
    "autocorrelation",
    "autocorrelation_time",
    "effective_sample_size",
    "jackknife",
    "mean",
    "r_hat",
]
