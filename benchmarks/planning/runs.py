"""Repeated runs, from which every table here is made."""

import warnings
from typing import Any

import anneal


def repeat(problem: anneal.Problem, seeds: int, **options: Any) -> list[anneal.Result]:
    """Solve once for each seed. Short runs often end infeasible, which the tables show."""
    with warnings.catch_warnings(action="ignore", category=anneal.AnnealWarning):
        return [anneal.solve(problem, seed=seed, **options) for seed in range(seeds)]


def warm_up(problem: anneal.Problem, **options: Any) -> None:
    """Load the machine code and the libraries, so that no timed run has to."""
    repeat(problem, 1, time_limit=0.1, **options)
