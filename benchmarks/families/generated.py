"""Two cases of our own making: a wedding's seating plan, and a curve with ten parameters."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from benchmarks.families.case import Case, require, require_each_once
from examples.curve_fit import CurveFit
from examples.seating import Seating

Pairs = list[list[int]]


@dataclass(eq=False)
class SeatingCase(Case):
    """The value is the number of pairs of friends at one table, so more is better."""

    guests: int
    tables: int
    seats: int
    couples: Pairs
    feuds: Pairs
    friends: Pairs

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_text()), best_known=223)

    def build(self) -> Seating:
        return Seating(self.guests, self.tables, self.seats, self.couples, self.feuds, self.friends)

    def score(self, solution: list[list[int]]) -> float:
        def together(pairs: Pairs) -> int:
            return sum(set(pair) <= set(table) for pair in pairs for table in solution)

        require_each_once(solution, self.guests)
        require(all(len(table) == self.seats for table in solution), "the tables' sizes")
        require(together(self.couples) == len(self.couples), "couples sit together")
        require(together(self.feuds) == 0, "feuds sit apart")
        return together(self.friends)

    def _shortfall(self, value: float) -> float:
        return self.best_known - value


class CurveCase(Case):
    """The value is the sum of squares, to the nearest whole number like the best known."""

    TRUE = (50, 400, 30, 4, 250, 62, 9, 40, 0.7, 1)
    LOW = (0, 0, 0, 0.5, 0, 0, 0.5, 0, 0.01, -math.pi)
    HIGH = (200, 1000, 100, 20, 1000, 100, 20, 100, 2, math.pi)

    def __init__(self) -> None:
        super().__init__(best_known=4341)
        self.x = np.linspace(0, 100, 200)
        self.y = self._curve(*self.TRUE) + np.random.default_rng(0).normal(0, 5, 200)

    def _curve(self, *parameters: float) -> np.ndarray:
        (a, b, c, d, e, f, g, h, i, j), x = parameters, self.x
        peaks = b * np.exp(-(((x - c) / d) ** 2) / 2) + e * np.exp(-(((x - f) / g) ** 2) / 2)
        return a + peaks + h * np.sin(i * x + j)

    def build(self) -> CurveFit:
        return CurveFit(self.x, self.y)

    def score(self, solution: np.ndarray) -> float:
        require(np.array_equal(np.clip(solution, self.LOW, self.HIGH), solution), "the bounds")
        return round(((self._curve(*solution) - self.y) ** 2).sum())
