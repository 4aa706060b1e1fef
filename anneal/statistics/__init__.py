"""Estimators for correlated draws, and for comparing independent runs.

A series is an array of draws, or of chains x draws.
"""

from anneal.statistics.comparisons import (
    Interval,
    PairedTest,
    holm,
    median,
    paired_test,
    success_rate,
    time_to_solution,
)
from anneal.statistics.diagnostics import (
    autocorrelation,
    autocorrelation_time,
    effective_sample_size,
    r_hat,
)
from anneal.statistics.estimates import (
    ENOUGH_DRAWS,
    MOST_R_HAT,
    Estimate,
    Measurement,
    jackknife,
    jackknife_error,
    leave_one_out,
    mean,
    plain_jackknife,
    plain_mean,
)

__all__ = [
    "ENOUGH_DRAWS",
    "MOST_R_HAT",
    "Estimate",
    "Interval",
    "Measurement",
    "PairedTest",
    "autocorrelation",
    "autocorrelation_time",
    "effective_sample_size",
    "holm",
    "jackknife",
    "jackknife_error",
    "leave_one_out",
    "mean",
    "median",
    "paired_test",
    "plain_jackknife",
    "plain_mean",
    "r_hat",
    "success_rate",
    "time_to_solution",
]
