"""Generalised assignment and set cover from OR-Library files, and bin packing from BPPLIB's."""

import itertools
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse

from benchmarks.families import cp_sat
from benchmarks.families.case import Case, require, require_each_once
from examples.assignment import JobAssignment
from examples.bin_packing import BinPacking
from examples.set_cover import SetCover

Plan = list[list[int]]


def _integers(path: Path) -> list[int]:
    return [int(word) for word in path.read_text().split()]


def _membership(model: Any, groups: int, items: int) -> list[list[Any]]:
    """Return CP-SAT's variables, by group and item, that put each item in one group."""
    holds = [[model.new_bool_var("") for _ in range(items)] for _ in range(groups)]
    for options in zip(*holds, strict=True):
        model.add_exactly_one(options)
    return holds


def _dot(numbers: Any, variables: list[Any]) -> Any:
    return sum(int(number) * one for number, one in zip(numbers, variables, strict=True))


@dataclass(eq=False)
class AssignmentCase(Case):
    """`cost` and `use` have a row for each agent."""

    cost: np.ndarray
    use: np.ndarray
    capacity: np.ndarray

    @classmethod
    def read(cls, path: Path) -> Self:
        agents, jobs, *numbers = _integers(path)
        cost, use = np.reshape(numbers[:-agents], (2, agents, jobs))
        return cls(cost, use, np.array(numbers[-agents:]))

    def build(self, unit: float = 1) -> JobAssignment:
        price, hours = self.cost.T.copy(), unit * self.use.T
        return JobAssignment(*price.shape, price, hours, unit * self.capacity)

    def score(self, solution: Plan) -> float:
        require_each_once(solution, self.cost.shape[1])
        for use, jobs, capacity in zip(self.use, solution, self.capacity, strict=True):
            require(use[jobs].sum() <= capacity, "capacity")
        return sum(cost[jobs].sum() for cost, jobs in zip(self.cost, solution, strict=True))

    def or_tools(self, seconds: float) -> Plan | None:
        model = cp_sat.new_model()
        does = _membership(model, *self.cost.shape)
        for use, jobs, capacity in zip(self.use, does, self.capacity.tolist(), strict=True):
            model.add(_dot(use, jobs) <= capacity)
        model.minimize(sum(map(_dot, self.cost, does)))
        solver = cp_sat.solved(model, seconds)
        return solver and [cp_sat.true_ones(solver, jobs) for jobs in does]


@dataclass(eq=False)
class SetCoverCase(Case):
    """Each row lists the columns that cover it."""

    cost: list[int]
    rows: list[list[int]]

    @classmethod
    def read(cls, path: Path) -> Self:
        numbers = iter(_integers(path))
        rows, columns = next(numbers), next(numbers)
        cost = list(itertools.islice(numbers, columns))
        return cls(cost, [[next(numbers) - 1 for _ in range(next(numbers))] for _ in range(rows)])

    def build(self) -> SetCover:
        columns, starts = np.concatenate(self.rows), np.cumsum([0, *map(len, self.rows)])
        shape = len(self.rows), len(self.cost)
        covers = sparse.csr_array((np.ones_like(columns), columns, starts), shape)
        return SetCover(len(self.cost), self.cost, covers)

    def score(self, solution: list[int]) -> float:
        chosen = set(solution)
        require(all(chosen.intersection(row) for row in self.rows), "every row is covered")
        return sum(self.cost[column] for column in chosen)

    def or_tools(self, seconds: float) -> list[int] | None:
        model = cp_sat.new_model()
        chosen = [model.new_bool_var("") for _ in self.cost]
        for row in self.rows:
            model.add_bool_or(chosen[column] for column in row)
        model.minimize(_dot(self.cost, chosen))
        solver = cp_sat.solved(model, seconds)
        return solver and cp_sat.true_ones(solver, chosen)


@dataclass(eq=False)
class BinPackingCase(Case):
    capacity: int
    weights: list[int]

    @classmethod
    def read(cls, path: Path) -> Self:
        _, capacity, *weights = _integers(path)
        return cls(capacity, weights)

    @property
    def bins(self) -> int:
        """Offer a tenth more bins than the weights fill, and two to spare."""
        return math.ceil(1.1 * sum(self.weights) / self.capacity) + 2

    def build(self) -> BinPacking:
        return BinPacking(self.weights, self.capacity, self.bins)

    def score(self, solution: Plan) -> float:
        require_each_once(solution, len(self.weights))
        loads = [sum(self.weights[item] for item in items) for items in solution if len(items)]
        require(max(loads) <= self.capacity, "capacity")
        return len(loads)

    def or_tools(self, seconds: float) -> Plan | None:
        model = cp_sat.new_model()
        holds = _membership(model, self.bins, len(self.weights))
        used = [model.new_bool_var("") for _ in holds]
        for items, is_used in zip(holds, used, strict=True):
            model.add(_dot(self.weights, items) <= self.capacity * is_used)
        model.minimize(sum(used))
        solver = cp_sat.solved(model, seconds)
        return solver and [cp_sat.true_ones(solver, items) for items in holds]
