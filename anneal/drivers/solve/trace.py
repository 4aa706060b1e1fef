"""The record of a run, a row for each stage."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats


class Row(NamedTuple):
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
    def from_rows(cls, rows: Sequence[Row]) -> "Trace":
        columns = [np.array([row[index] for row in rows]) for index in range(len(Row._fields) - 1)]
        names = dict.fromkeys(name for row in rows for name in row.acceptance_by_move)
        by_move = {
            name: np.array([row.acceptance_by_move.get(name, np.nan) for row in rows])
            for name in names
        }
        return cls(**dict(zip(Row._fields, columns, strict=False)), acceptance_by_move=by_move)

    def __len__(self) -> int:
        return len(self.temperature)

    def __repr__(self) -> str:
        """Show about ten stages, from the first to the last."""
        names = ("temperature", "energy", "best", "acceptance")
        shown = np.unique(np.linspace(0, len(self) - 1, min(len(self), 11)).astype(int))
        lines = ["stage" + "".join(f"{name:>14}" for name in names)]
        for index in shown:
            lines.append(f"{index:5}" + "".join(f"{getattr(self, n)[index]:14.6g}" for n in names))
        return "\n".join(lines)
