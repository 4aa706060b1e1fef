"""Multi-spin coding (Jacobs and Rebbi, 1981), with a replica in each bit.

A site's value in a block of 64 replicas is one word, whose bit r is set if replica r has it high.
One large replica fills the bits by itself if it is cut into *strips* of equally many sites. Each
strip is then held as a replica would be.
"""

import math
import sys
from collections.abc import Sequence

import numpy as np

from anneal.native import Streams, jit
from anneal.native.vectors import LANES


def _octets(words: np.ndarray) -> np.ndarray:
    """Return a view with one more axis, for each word's bytes from the lowest."""
    octets = words.view(np.int8).reshape(*words.shape, 8)
    return octets if sys.byteorder == "little" else octets[..., ::-1]


def pack(states: Sequence[np.ndarray] | np.ndarray, words: np.ndarray) -> None:
    """Write up to 64 states, in which 1 is high, into a block's words."""
    for first in range(0, len(states), 8):
        highs = (np.array(states[first : first + 8]) == 1).astype(np.uint8)
        shifts = np.arange(len(highs), dtype=np.uint8)[:, None]
        _octets(words)[:, first // 8] = np.bitwise_or.reduce(highs << shifts).view(np.int8)


def unpacked(spins: np.ndarray, replicas: int) -> np.ndarray:
    """Return a row of int8 bits for each replica, from words indexed [block, site]."""
    rows = np.ascontiguousarray(_octets(spins).transpose(0, 2, 1)[:, : math.ceil(replicas / 8)])
    bits = rows[:, :, None] >> np.arange(min(replicas, 8), dtype=np.int8)[:, None] & 1
    return bits.reshape(math.prod(bits.shape[:3]), spins.shape[1])[:replicas]


def lane_bits(words: np.ndarray, lane: int) -> np.ndarray:
    """Return one row of `unpacked`."""
    return _octets(words)[:, lane // 8] >> lane % 8 & 1


def pack_strips(state: np.ndarray, words: np.ndarray) -> None:
    """Write one state in strips of `len(words)` sites. Bits beyond its end are clear."""
    pack(np.pad(state, (0, -len(state) % len(words))).reshape(-1, len(words)), words)


def strip_bits(words: np.ndarray, size: int) -> np.ndarray:
    """Return the bits of the state that `pack_strips` wrote."""
    return unpacked(words[None], math.ceil(size / len(words))).ravel()[:size]


def random_bits(streams: Streams, size: int) -> np.ndarray:
    """Return a row for each stream, drawn from it."""
    source, words = np.random.SFC64(0), []
    for stream in streams:
        source.state = {**source.state, "state": {"state": stream}}
        words.append(source.random_raw(size // 64 + 1))
        stream[:] = source.state["state"]["state"]
    return np.unpackbits(np.array(words, "<u8").view(np.uint8), axis=1, count=size)


@jit
def copy_lanes(old: np.ndarray, new: np.ndarray, sources: np.ndarray) -> None:
    """Give each replica in `new` the bits of its source in `old`. Both are [block, site]."""
    for replica in range(len(sources)):
        source = sources[replica]
        if source != replica:
            theirs, ours = old[source // LANES], new[replica // LANES]
            shift, bit = np.uint64(source % LANES), np.uint64(1) << np.uint64(replica % LANES)
            for site in range(len(ours)):
                is_high = (theirs[site] >> shift) & np.uint64(1)
                ours[site] = ours[site] | bit if is_high else ours[site] & ~bit
