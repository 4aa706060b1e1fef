"""Successive halving: all trials get a few paired runs, and the better half get twice as many."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from anneal.kernels import Floats

#: The runs of the first round, over all problems. With half as many, good trials are lost to luck.
_FIRST_RUNS = 8
_ROUNDS = 4


def rounds_for(problems: int) -> list[int]:
    """Return the runs on each problem that a trial has had, by the end of each round."""
    return [math.ceil(_FIRST_RUNS / problems) * 2**n for n in range(_ROUNDS)]


def runs_a_trial(problems: int) -> int:
    """Return what a trial costs on average, if none changes its place."""
    added = np.diff([0, *rounds_for(problems)])
    return problems * math.ceil(sum(added / 2 ** np.arange(_ROUNDS)))


def best_first(
    trials: int, problems: int, scores_of: Callable[[Sequence[int], int], Floats]
) -> list[int]:
    """Order the trials by the round that they reached, and then by their mean rank in it.

    `scores_of(numbers, runs)` has a row for each trial, and a column for each problem and seed.
    Ranks let every problem count alike, whatever its scale.
    """
    from scipy.stats import rankdata

    alive, dropped = list(range(trials)), list[int]()
    for runs in rounds_for(problems):
        ranks = rankdata(scores_of(alive, runs), axis=0).mean(axis=1)
        ranked, half = [alive[n] for n in np.argsort(ranks, kind="stable")], (len(alive) + 1) // 2
        alive, dropped = ranked[:half], ranked[half:] + dropped
        if len(alive) == 1:
            break
    return alive + dropped
