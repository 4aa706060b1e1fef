"""Weighted sums of the spins, and their longest waves, found for every lane by counting bits.

Words whose sites have the same weights, up to a sign, form a *group* and are counted together. So a
pattern with few distinct weights costs hardly more than the magnetisation.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.native import borrow, jit
from anneal.native.vectors import LANES, convert, load, splat, stack_words, store
from problems.ising.kernels.bits import pack_strips
from problems.ising.kernels.counting import SCRATCH_WORDS, count_set
from problems.ising.kernels.readings import by_replica

#: Weights that agree to this share of the largest count as equal, as two cosines may.
_ROUNDING = 2.0**-32


class Pattern(NamedTuple):
    """In each row, site i has the weight `signs[i] * weights[row, kinds[i]]`."""

    #: None stands for all 1.
    signs: np.ndarray | None = None
    #: None stands for all 0.
    kinds: np.ndarray | None = None
    weights: Floats = np.ones((1, 1))

    @staticmethod
    def of(rows: Floats) -> "Pattern":
        """Take weights that are indexed [row, site], and not all zero."""
        levels = np.rint(rows / abs(rows).max() / _ROUNDING)
        leading = levels[(levels != 0).argmax(axis=0), np.arange(levels.shape[1])]
        signs = np.where(leading < 0, -1, 1).astype(np.int8)
        kinds, examples = _classified(levels * signs)
        weights = rows[:, examples] * signs[examples]
        return Pattern(signs, kinds if len(examples) > 1 else None, weights)


def _classified(rows: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Give equal columns the same number. Return the numbers, and the first column with each."""
    numbers = np.zeros(1, np.int64)
    for row in rows:
        values, places = np.unique(row, return_inverse=True)
        _, firsts, numbers = np.unique(numbers * len(values) + places, True, True)
    return numbers, firsts


class Layers(NamedTuple):
    """A wave runs once across these. Site i lies `shifts[kinds[i]]` layers ahead of its own."""

    #: The first site of each, and then the number of sites.
    starts: np.ndarray
    #: None stands for all 0.
    kinds: np.ndarray | None = None
    shifts: Floats = np.zeros(1)

    def angles(self, sites: np.ndarray) -> Floats:
        places = np.searchsorted(self.starts, sites, "right") - 1
        return 2 * np.pi * (places + self.shifts[_kinds_at(self, sites)]) / (len(self.starts) - 1)


def _kinds_at(owner: Pattern | Layers, sites: np.ndarray) -> np.ndarray:
    return 0 * sites if owner.kinds is None else owner.kinds.take(sites, mode="clip")


class Projection(NamedTuple):
    """A pattern, laid out for a kernel's words."""

    #: The words in order of group. It is empty if that is their own order.
    words: np.ndarray
    #: In the same order, the bits whose sign is negative. It is empty if none is.
    negations: np.ndarray
    #: Where each group starts, and then the number of words.
    starts: np.ndarray
    #: Indexed [group, part and row, strip]. The parts are the sum, and any wave's cosine and sine.
    weights: Floats
    rows: int

    @staticmethod
    def of(pattern: Pattern, size: int, strip: int, layers: Layers | None) -> "Projection":
        """`strip` is the sites in a strip, or 0. Without layers, there is no wave."""
        width, strips = strip or size, LANES if strip else 1
        # The last strip may end early, and the bits beyond it must be a group of no weight.
        cuts = np.union1d((layers.starts if layers else np.array([0, size])) % width, width)
        kinds = [one.kinds for one in (pattern, layers) if one and one.kinds is not None]
        words, starts = _grouped(kinds, cuts, strips)
        firsts = words[starts[:-1]] if len(words) else starts[:-1]
        sites = firsts[:, None] + width * np.arange(strips)
        weights = pattern.weights[:, _kinds_at(pattern, sites)] * (sites < size)
        if layers:
            angles = layers.angles(sites)
            weights = np.concatenate([weights, weights * np.cos(angles), weights * np.sin(angles)])
        negations = _negations(pattern.signs, strip)
        negations = negations[words] if len(words) and len(negations) else negations
        by_group = np.ascontiguousarray(weights.swapaxes(0, 1))
        return Projection(words, negations, starts, by_group, len(pattern.weights))

    def read(self, spins: np.ndarray) -> tuple[Floats, Floats]:
        """Return the sum and the size of its wave in a history, each indexed [replica, draw].

        The sum has a sign if there is one row. Several give the root of the sum of their squares.
        """
        _, parts, strips = self.weights.shape
        sums = np.empty((parts, *spins.shape[:2], LANES))
        _project(self, spins.reshape(-1, spins.shape[2]), sums.reshape(parts, -1, LANES))
        sums = sums.sum(axis=3, keepdims=True) if strips > 1 else sums
        total = sums[0] if self.rows == 1 else _norm(sums[: self.rows])
        return by_replica(total), by_replica(_norm(sums[self.rows :]))


def _norm(parts: Floats) -> Floats:
    return np.sqrt(np.einsum("p...,p...->...", parts, parts))


def _grouped(
    kinds: list[np.ndarray], cuts: np.ndarray, strips: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return a projection's words and starts. Each of the `cuts` begins a layer in some strip."""
    if not kinds:
        return np.zeros(0, np.uint32), cuts
    runs = np.repeat(np.arange(len(cuts) - 1), np.diff(cuts))
    padded = [np.pad(each, (0, strips * len(runs) - len(each))) for each in kinds]
    groups, _ = _classified([runs, *np.reshape(padded, (-1, len(runs)))])
    starts = np.append(0, np.cumsum(np.bincount(groups)))
    return np.argsort(groups, stable=True).astype(np.uint32), starts


def _negations(signs: np.ndarray | None, strip: int) -> np.ndarray:
    if signs is None or signs.min() > 0:
        return np.zeros(0, np.uint64)
    if not strip:
        return (signs >> 1).astype(np.uint64)
    pack_strips(-signs, negations := np.zeros(strip, np.uint64))
    return negations


@jit
def _project(projection: Projection, states: np.ndarray, sums: Floats) -> None:
    """Fill `sums`, indexed [part and row, state, lane], from words indexed [state, word]."""
    room, scratch = np.empty(len(projection.words), np.uint64), stack_words(SCRATCH_WORDS)
    order, negations, starts, weights, _ = borrow(projection)
    states, sums, parts = borrow(states), borrow(sums), len(sums)
    for state in range(len(states)):
        words = states[state]
        for place in range(len(order)):
            room[place] = words[order[place]]
        for part in range(parts):
            store(sums, part * len(states) + state, splat(0.0))
        for group in range(len(weights)):
            first, last = starts[group], starts[group + 1]
            ups = count_set(room if len(order) else words, negations, first, last, scratch)
            total = convert(ups + ups - (last - first), np.float64)
            for part in range(parts):
                if weights.shape[2] == LANES:
                    term = total * load(weights, group * parts + part)
                else:
                    term = total * weights[group, part, 0]
                row = part * len(states) + state
                store(sums, row, load(sums, row) + term)
