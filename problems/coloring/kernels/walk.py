"""What a kernel asks of each way of searching."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from problems.coloring.graph import Integers
from problems.coloring.kernels.board import BEST_ENERGY, new_board

if TYPE_CHECKING:
    from problems.coloring.model import Coloring


class Walk(ABC):
    """One search for one replica, whose `stream` of random numbers it advances in place."""

    #: Everything that the search changes, for a checkpoint to save and to overwrite.
    arrays: tuple[np.ndarray, ...]

    def __init__(self, problem: Coloring, start: Integers, stream: np.ndarray) -> None:
        self.graph, self.given, self.k = problem.graph, problem.given, problem.require_k()
        self.stream = stream

    @abstractmethod
    def advance(self, steps: int, stop_at: float) -> int:
        """Make `steps`, or fewer if the best energy falls to `stop_at`, and return how many."""

    @abstractmethod
    def best(self) -> tuple[float, Integers]:
        """Return the fewest conflicts so far, and that colouring, which is not a copy."""


class BoardWalk(Walk):
    """A search that moves one conflicted vertex at a time."""

    def __init__(self, problem: Coloring, start: Integers, stream: np.ndarray) -> None:
        super().__init__(problem, start, stream)
        self.board = new_board(self.graph, self.given, start)
        self.arrays = tuple(self.board)

    def best(self) -> tuple[float, Integers]:
        return self.board.counts[BEST_ENERGY], self.board.best
