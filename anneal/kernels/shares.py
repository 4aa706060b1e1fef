"""The rule by which a search learns how often to propose each kind of move."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anneal.kernels.base import Floats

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
    """Gives more of the steps to the kinds of move with a higher yield, or travel per step."""

    def __init__(self, start: Sequence[float]) -> None:
        #: Each kind's probability before anything is learned.
        self.start = start
        #: Fading means of each kind's share of the travel and of the steps, and of its proposals
        #: per step of the stage. They hold no energy, so they outlast a change of temperature.
        self.memory = np.zeros((3, len(start)))

    def learn(self, stage: StageSums) -> None:
        kinds = len(self.start)  # `tune` may have dropped some, whose columns stay empty.
        travel, effective, steps, proposed = (sums.sum(axis=0)[:kinds] for sums in stage)
        if 0 < travel.sum() < math.inf:
            seen = np.array([travel / travel.sum(), steps / steps.sum(), proposed / steps.sum()])
            weight = effective.sum() / (effective.sum() + EVIDENCE) / MEMORY
            self.memory += weight * (seen - self.memory)

    def probabilities(self) -> Sequence[float]:
        """Return the probability with which to propose each kind."""
        if not self.memory.any():
            return self.start
        travel, steps, proposed = self.memory
        steps_a_move = _ratio(steps, proposed)
        start = _normalised(steps_a_move * self.start)
        # The part of the memory that no stage has filled gives every kind the mean yield, of 1.
        prior = max(0.0, 1 - steps.sum()) * start
        earned = _normalised(_floored(start) * _ratio(travel + prior, steps + prior))
        return _normalised(_floored(earned) / steps_a_move).tolist()


def _ratio(above: Floats, below: Floats) -> Floats:
    """It is 1 for a kind that has yet to be tried."""
    return np.divide(above, below, out=np.ones_like(above), where=below > 0)


def _floored(shares: Floats) -> Floats:
    return (1 - FLOOR) * shares + FLOOR / len(shares)


def _normalised(weights: Floats) -> Floats:
    return weights / weights.sum()
