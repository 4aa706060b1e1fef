"""The history of a run. The loop only copies its words at each draw, and they are read later."""

import math
from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.native import borrow, inline, jit
from anneal.native.vectors import LANES, stack_words, store
from problems.ising.kernels.bits import pack, strip_bits
from problems.ising.kernels.counting import SCRATCH_WORDS, count_and_spoil
from problems.ising.kernels.loop import LaneBlock
from problems.ising.stencil import Stencil, entries, neighbour


class History(NamedTuple):
    #: Indexed [block, draw, word]. A block is 64 replicas, or one if it lies in strips.
    spins: np.ndarray
    #: Indexed [block, draw, replica in the block].
    energies: Floats

    @staticmethod
    def with_room(blocks: int, draws: int, words: int, lanes: int) -> "History":
        spins = np.empty((blocks, draws, words), np.uint64)
        return History(spins, np.zeros((blocks, draws, lanes)))

    def of_block(self, index: int) -> "History":
        return History(self.spins[index : index + 1], self.energies[index : index + 1])


NO_HISTORY = History.with_room(1, 0, 0, LANES)


@inline
def remember(history: History, block: LaneBlock, draw: int) -> None:
    """Add a draw to the history of one block, if it has room."""
    if draw < history.spins.shape[1]:
        words = history.spins[0, draw]
        for word in range(len(words)):
            words[word] = block.spins[word]
        for lane in range(len(block.energies)):
            history.energies[0, draw, lane] = block.energies[lane]


def by_replica(values: np.ndarray) -> np.ndarray:
    """Turn the last axes [block, draw, lane] into [replica, draw]."""
    return values.swapaxes(-1, -2).reshape(*values.shape[:-3], -1, values.shape[-2])


def out_of_strips(spins: np.ndarray, size: int) -> np.ndarray:
    """Return the spins of a history in strips, with a lane for each replica."""
    words = np.zeros((math.ceil(len(spins) / LANES), spins.shape[1], size), np.uint64)
    for block, draw in np.ndindex(words.shape[:2]):
        states = [strip_bits(strips, size) for strips in spins[block * LANES :][:LANES, draw]]
        pack(states, words[block, draw])
    return words


@inline
def unpack_state(spins: np.ndarray, replica: int, draw: int, state: np.ndarray) -> None:
    """Write one of a history's states, as spins of −1 and 1."""
    width = spins.shape[2]
    block, lane = (replica, 0) if width < len(state) else divmod(replica, LANES)
    words = spins[block, draw]
    for first in range(0, len(state), width):
        part, shift = state[first : first + width], np.uint64(lane + first // width)
        for word in range(len(part)):
            part[word] = 2 * np.int64((words[word] >> shift) & np.uint64(1)) - 1


@jit
def mix_lanes(
    spins: np.ndarray, targets: np.ndarray, starts: np.ndarray, mixed: np.ndarray
) -> None:
    """Add each replica's bits, modulo two, into the lanes of `mixed` that its target names.

    `targets` holds masks, indexed [block of `mixed`, draw, replica]. Each block's words begin as
    its entry of `starts`. A table for each byte of a word moves eight lanes at once (the method of
    the four Russians). With one block, `mixed` may be `spins` itself.
    """
    spins, targets, mixed = borrow(spins), borrow(targets), borrow(mixed)
    tables = stack_words(8 * 256)
    for new in range(len(mixed)):
        for old in range(len(spins)):
            for draw in range(spins.shape[1]):
                masks = targets[new, draw, old * LANES :]
                for octet in range(8):
                    tables[256 * octet] = 0
                    for bit in range(8):
                        known, more = tables[256 * octet :], tables[256 * octet + (1 << bit) :]
                        for value in range(1 << bit):
                            more[value] = known[value] ^ masks[8 * octet + bit]
                words, sums = spins[old, draw], mixed[new, draw]
                for site in range(len(words)):
                    word, total = words[site], sums[site] if old else starts[new]
                    for octet in range(8):
                        value = (word >> np.uint64(8 * octet)) & np.uint64(255)
                        total ^= tables[np.uint64(256 * octet) + value]
                    sums[site] = total


def link_sums(stencil: Stencil, spins: np.ndarray) -> Floats:
    """Return Σ sᵢ sⱼ over the bonds, indexed [replica, draw], for a history in lanes."""
    unlike = np.zeros((*spins.shape[:2], LANES), np.int32)
    _count_unlike_ends(stencil, spins.reshape(-1, stencil.size), unlike)
    return stencil.entry_count / 2 - 2.0 * by_replica(unlike)


@jit
def _count_unlike_ends(stencil: Stencil, rows: np.ndarray, unlike: np.ndarray) -> None:
    stencil, rows, scratch = borrow(stencil), borrow(rows), stack_words(SCRATCH_WORDS)
    for row in range(len(rows)):
        words, counts, filled = rows[row], count_and_spoil(scratch, 0), np.uint64(0)
        for site in range(len(words)):
            for entry in range(*entries(stencil, site)):
                scratch[filled] = words[site] ^ words[neighbour(stencil, site, entry)]
                filled += np.uint64(stencil.offsets[entry] < 0)  # Each bond is listed twice.
                if filled == SCRATCH_WORDS:
                    counts, filled = counts + count_and_spoil(scratch, SCRATCH_WORDS), np.uint64(0)
        store(unlike, row, counts + count_and_spoil(scratch, np.int64(filled)))
