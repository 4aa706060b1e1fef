"""Successive halving: all trials get a few paired runs, and the better half get twice as many."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from anneal.kernels import Floats

#: The runs on each problem that a trial has had, by the end of each round.
ROUNDS = (4, 8, 16, 32)
#: What a trial costs on each problem, on average, if no trial changes its place.
RUNS_A_TRIAL = math.ceil(sum(np.diff([0, *ROUNDS]) / 2 ** np.arange(len(ROUNDS))))


def best_first(trials: int, scores_of: Callable[[Sequence[int], int], Floats]) -> list[int]:
    """Order the trials by the round that they reached, and then by their mean rank in it.

    `scores_of(numbers, runs)` has a row for each trial, and a column for each problem and seed.
    Ranks let every problem count alike, whatever its scale.
    """
    from scipy.stats import rankdata

    alive, dropped = list(range(trials)), list[int]()
    for runs in ROUNDS:
        ranks = rankdata(scores_of(alive, runs), axis=0).mean(axis=1)
        ranked, half = [alive[n] for n in np.argsort(ranks, kind="stable")], (len(alive) + 1) // 2
        alive, dropped = ranked[:half], ranked[half:] + dropped
        if len(alive) == 1:
            break
    return alive + dropped
