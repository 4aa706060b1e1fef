"""Sorts the sites of a model with equal bonds into bundles of eight words that move at once.

It goes by the stencil alone, so it serves any lattice of any size, and any graph. A *row* is some
bits of a word whose neighbours are in the same words. With replicas in the bits, that is a site.
With strips, a word at a seam or an edge has several rows. Words are coloured so that neighbours
differ, and a bundle is eight rows of one colour.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from anneal.native import jit
from anneal.native.vectors import LANES, WORDS, aligned
from problems.ising.model import SpinModel, stencil_of
from problems.ising.stencil import Stencil

#: For fewer words, the interpreter is done before the compiler would be.
_FEWEST_WORDS_TO_COMPILE = 2**15
#: The columns of `Bundles.shapes`. A rotation for each neighbour comes last.
DEGREE, EARLIER, ROTATIONS = range(3)


class Bundles(NamedTuple):
    """Neighbours that a sweep reaches earlier come first. A word stands in for those it lacks."""

    #: Indexed [bundle, 1 + neighbour, row]: the row's own word, and then those of its neighbours.
    words: np.ndarray
    #: Each bundle's entry in the two tables below. On a uniform lattice, long runs share one.
    patterns: np.ndarray
    #: Indexed like `words`: the row's own bits, and then those in which each bond is negative.
    masks: np.ndarray
    #: The neighbours that the rows have, how many come earlier, and how many strips ahead each is.
    shapes: np.ndarray
    #: By bundle: whether all its words step by two from row to row, as along a chessboard's rank.
    alternates: np.ndarray

    @staticmethod
    def of(stencil: Stencil, strip: int) -> "Bundles":
        """`strip` is the sites in a strip, or 0 for a replica in each bit."""
        count = strip or stencil.size
        own, masks, offsets, negations = _rows(stencil, strip)
        rotations, around = np.divmod(own[:, None] + offsets, count)
        colours = np.zeros(count, np.int32)
        colour = jit(_colour) if count >= _FEWEST_WORDS_TO_COMPILE else _colour
        colour(own, around, colours)
        exists, is_earlier = offsets != 0, colours[around] < colours[own, None]
        order = np.argsort(2 - exists.view(np.int8) - is_earlier, axis=1, stable=True)
        around, negations, rotations = (
            np.take_along_axis(each, order, axis=1) for each in (around, negations, rotations)
        )
        counts = [each.sum(axis=1, dtype=np.uint8) for each in (exists, is_earlier)]
        shapes = np.column_stack([*counts, (rotations % LANES).astype(np.uint8)])

        rows, is_real = _in_eights([*shapes.T, colours[own]])
        words = np.column_stack([own, around]).astype(np.uint32)[rows].swapaxes(1, 2)
        masks = np.column_stack([masks, negations])[rows].swapaxes(1, 2)
        masks[:, 0] *= is_real
        shapes = shapes[rows[:, 0]]
        is_new = _changes(masks) | _changes(shapes)
        patterns = np.cumsum(is_new, dtype=np.uint32) - 1
        alternates = (np.diff(words) == 2).all(axis=(1, 2))
        return Bundles(aligned(words), patterns, aligned(masks[is_new]), shapes[is_new], alternates)


def strip_length(model: SpinModel) -> int:
    """Return the fewest sites for a strip of whole layers in which no word is its own neighbour.

    An even number of layers gives all strips the same parity, and so the same bonds.
    """
    stencil = stencil_of(model)
    step = 2 * stencil.size // stencil.layer_count
    lengths = itertools.count(step * math.ceil(stencil.size / step / LANES), step)
    return next(length for length in lengths if (stencil.offsets % length).all())


def _rows(stencil: Stencil, strip: int) -> list[np.ndarray]:
    """Return the rows in order of word: words and masks, and by neighbour offsets and negations."""
    count, negations = strip or stencil.size, stencil.by_kind(stencil.negations)
    # If there are exactly 64 strips, the bond that closes the lattice is like any other seam.
    offsets = stencil.by_kind(stencil.offsets % (LANES * strip) if strip else stencil.offsets)
    words, strips = np.arange(count, dtype=np.int32), math.ceil(stencil.size / count)
    left = np.full(count, 2 ** (strips if strip else LANES) - 1, np.uint64)
    left[stencil.size - (strips - 1) * count :] >>= 1  # The last strip may be short.
    found = []
    while len(words := words[left > 0]):
        left = left[left > 0]
        lowest = np.bitwise_count(left ^ (left - 1)).astype(np.int32) - 1
        leaders = stencil.kinds[lowest * count + words]
        masks, signs = left.copy(), negations[leaders].astype(np.uint64)
        for number in range(1, strips):
            bit, kinds = (
                np.uint64(1 << number),
                stencil.kinds.take(number * count + words, mode="clip"),
            )
            odd = np.flatnonzero(kinds != leaders)
            theirs, ours = kinds[odd], leaders[odd]
            masks[odd[(offsets[theirs] != offsets[ours]).any(axis=1)]] &= ~bit
            signs[odd] ^= (negations[theirs] != negations[ours]) * bit
        found.append((words, masks, offsets[leaders], signs))
        left ^= masks
    columns = [np.concatenate(parts) for parts in zip(*found, strict=True)]
    order = np.argsort(columns[0], stable=True)
    return [column[order] for column in columns]


def _colour(own: np.ndarray, around: np.ndarray, colours: np.ndarray) -> None:
    """Give each word in turn the first colour from 1 on that no neighbour has."""
    taken = 1
    for row in range(len(own)):
        for neighbour in range(around.shape[1]):
            taken |= 1 << int(colours[around[row, neighbour]])
        if row + 1 == len(own) or own[row + 1] != own[row]:
            while taken & 1:
                colours[own[row]] += 1
                taken >>= 1
            taken = 1


def _in_eights(keys: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Sort by the keys, the last one first, and return bundles of rows that agree in all of them.

    A bundle that is not full repeats its last row. The second array tells which rows are real.
    """
    order = np.lexsort(keys)
    starts = np.flatnonzero(np.any([_changes(key[order]) for key in keys], axis=0))
    ends = np.append(starts[1:], len(order))
    counts = -((starts - ends) // WORDS)
    numbers = np.arange(counts.sum()) - (np.cumsum(counts) - counts).repeat(counts)
    places = (starts.repeat(counts) + WORDS * numbers)[:, None] + np.arange(WORDS)
    lasts = ends.repeat(counts)[:, None] - 1
    return order[np.minimum(places, lasts)], places <= lasts


def _changes(entries: np.ndarray) -> np.ndarray:
    """Return whether each entry differs from the one before. The first does."""
    return np.append(True, (entries[1:] != entries[:-1]).any(axis=tuple(range(1, entries.ndim))))
