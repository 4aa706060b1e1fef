"""Chances for a search that are drawn once, and read again and again.

A flip is made if its cost is below −T ln u. Drawing u for each replica can take longer than all the
rest of an update. So the updates read their thresholds from random places on a tape, which is
written once for a temperature. That is no way to sample, but it serves a cooling as well.
"""

import functools
from typing import Any

import numpy as np

from anneal.native import Rng, inline, next_word
from anneal.native.vectors import LANES

_PLACE_BITS = 12
#: A read takes a vector, so the tape runs on past its last place.
LENGTH = 2**_PLACE_BITS + LANES


@functools.cache
def exponentials(tracks: int) -> np.ndarray:
    """Return −ln u for evenly spread u, as [place, track], with each track shuffled.

    They are 0.01 too low, so that a flip that changes nothing is now and then refused.
    """
    ranks = np.argsort(Rng(0).random((LENGTH, tracks)), axis=0) + (np.arange(tracks) + 0.5) / tracks
    return (-np.log(ranks / LENGTH) - 0.01).astype(np.float32)


@inline
def from_random_place(tape: np.ndarray, rng: Any) -> np.ndarray:
    return tape[next_word(rng) >> np.uint64(64 - _PLACE_BITS) :]
