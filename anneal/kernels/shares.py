"""The rule by which a search learns how often to propose each kind of move."""

import math
from collections.abc import Iterable, Sequence
from operator import add, mul, truediv
from typing import NamedTuple

import numpy as np

from anneal.kernels.base import totals

#: This much is divided equally: of the starting shares, so that a rare kind can take over, and of
#: the learned ones, since a move along a plateau has no yield, yet matters.
FLOOR = 0.1
#: About so many stages are remembered, if each saw many effective moves.
MEMORY = 4.0
#: A stage with so many effective moves counts for half of one with very many.
EVIDENCE = 50.0


class StageSums(NamedTuple):
    """What a stage has done, each as [replica, kind of move]."""

    #: The sum of |change in energy| over the effective moves.
    travel: np.ndarray
    #: The moves that were accepted, and changed the energy by a finite amount beyond rounding.
    effective: np.ndarray
    steps: np.ndarray
    proposed: np.ndarray


class Shares:
    """Gives more of the steps to the kinds of move with a higher yield, or travel per step.

    It runs at every stage on a few numbers, for which lists are far quicker than arrays.
    """

    def __init__(self, start: Sequence[float]) -> None:
        #: Each kind's probability before anything is learned.
        self.start = start
        #: Fading means of each kind's share of the travel and of the steps, and of its proposals
        #: per step of the stage. They hold no energy, so they outlast a change of temperature.
        self.memory = [[0.0] * len(start) for _ in range(3)]

    def learn(self, stage: StageSums) -> None:
        kinds = len(self.start)  # `tune` may have dropped some, whose columns stay empty.
        travel, effective, steps, proposed = [totals(sums)[:kinds] for sums in stage]
        if 0 < sum(travel) < math.inf:
            weight, total = sum(effective) / (sum(effective) + EVIDENCE) / MEMORY, sum(steps)
            seen = _normalised(travel), _normalised(steps), [count / total for count in proposed]
            self.memory = [
                [old + weight * (new - old) for old, new in zip(*rows, strict=True)]
                for rows in zip(self.memory, seen, strict=True)
            ]

    def probabilities(self) -> Sequence[float]:
        """Return the probability with which to propose each kind."""
        travel, steps, proposed = self.memory
        if not any(steps):
            return self.start
        steps_a_move = list(map(_ratio, steps, proposed))
        start = _normalised(map(mul, steps_a_move, self.start))
        # The part of the memory that no stage has filled gives every kind the mean yield, of 1.
        unfilled = max(0.0, 1 - sum(steps))
        prior = [unfilled * share for share in start]
        yields = map(_ratio, map(add, travel, prior), map(add, steps, prior))
        earned = _normalised(map(mul, _floored(start), yields))
        return _normalised(map(truediv, _floored(earned), steps_a_move))


def _ratio(above: float, below: float) -> float:
    """It is 1 for a kind that has yet to be tried."""
    return above / below if below > 0 else 1.0


def _floored(shares: list[float]) -> list[float]:
    return [(1 - FLOOR) * share + FLOOR / len(shares) for share in shares]


def _normalised(weights: Iterable[float]) -> list[float]:
    total = sum(listed := list(weights))
    return [weight / total for weight in listed]
