"""The record of a run, a row for each stage."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats, Summary
from anneal.printing import text_table


class StageRecord(NamedTuple):
    progress: float
    temperature: float
    energy: float
    spread: float
    best: float
    acceptance: float
    uphill_acceptance: float
    steps: int
    seconds: float
    acceptance_by_move: dict[str, float]

    @classmethod
    def of(
        cls, seen: Summary, progress: float, heat: float, best: float, steps: int, seconds: float
    ) -> "StageRecord":
        energy, spread, acceptance, by_move, uphill = seen
        return cls(
            progress, heat, energy, spread, best, acceptance, uphill, steps, seconds, by_move
        )


class CoolingRecord(NamedTuple):
    """One replica's way from hot to cold, or that of several that worked together."""

    #: "pilot", "annealing", "restarts", "reheating", "population" or "tempering".
    method: str
    steps: int
    #: The temperatures between which it spent most of its steps.
    hot: float
    cold: float
    #: Of the best state that it saw.
    energy: float
    feasible: bool
    #: It began from a new random state, and so owes nothing to any other.
    is_separate: bool


@dataclass(frozen=True, repr=False, eq=False)
class Trace:
    """Arrays with an entry for each stage."""

    #: The fraction of the budget that the schedule was told.
    progress: Floats
    temperature: Floats
    #: The mean over the stage and the replicas.
    energy: Floats
    #: The standard deviation of the energy.
    spread: Floats
    #: The best energy so far.
    best: Floats
    acceptance: Floats
    #: The share of uphill proposals that were accepted, or NaN if the kernel doesn't count them.
    uphill_acceptance: Floats
    #: The steps and seconds used by the end of the stage, calibration included.
    steps: np.ndarray
    seconds: Floats
    acceptance_by_move: dict[str, Floats]

    @classmethod
    def from_rows(cls, rows: Sequence[StageRecord]) -> "Trace":
        *columns, moves = zip(*rows, strict=True) if rows else [()] * len(StageRecord._fields)
        by_move = {
            name: np.array([row.get(name, np.nan) for row in moves])
            for name in dict.fromkeys(itertools.chain.from_iterable(moves))
        }
        arrays = dict(zip(StageRecord._fields, map(np.array, columns), strict=False))
        return cls(**arrays, acceptance_by_move=by_move)

    def __len__(self) -> int:
        return len(self.temperature)

    def __repr__(self) -> str:
        """Show about ten stages, from the first to the last."""
        names = ("temperature", "energy", "best", "acceptance")
        shown = np.unique(np.linspace(0, len(self) - 1, min(len(self), 11)).astype(int))
        rows = [[str(i), *(f"{getattr(self, name)[i]:.6g}" for name in names)] for i in shown]
        return text_table([["stage", *names], *rows], left=0)
