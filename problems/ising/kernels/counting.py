"""Counting on bits: sums of a few wires in binary, and each lane's count over many words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from anneal.native import inline
from anneal.native.vectors import (
    WORDS,
    Memory,
    Wire,
    add_where,
    circuit,
    end_sum,
    start_sum,
)

#: The room in which words wait to be counted. It must stay in the fastest cache.
SCRATCH_WORDS = 2048


@inline
def full_adder(first: Any, second: Any, third: Any = 0) -> tuple[Any, Any]:
    """Return the lower and the upper digit of each lane's sum, for wires or vectors."""
    odd = first ^ second
    return odd ^ third, (first & second) | (odd & third)


def binary_sum(wires: Sequence[Wire]) -> list[Wire]:
    """Return the digits, from the lowest, of the number of wires that are set in each lane."""
    column, carries = list(wires), []
    while len(column) > 1:
        low, carry = full_adder(*column[:3])
        column = [*column[3:], low]
        carries.append(carry)
    return column + (binary_sum(carries) if carries else [])


@circuit
def _add_pair(words: Memory, total: Wire, pair: Wire) -> Wire:
    """Add two bundles to the total. Their carries go to the front of the array."""
    first = 2 * WORDS * pair
    total, carry = full_adder(words.load(first), words.load(first + WORDS), total)
    words.store(WORDS * pair, carry)
    return total


@circuit
def _load(words: Memory, first: Wire) -> Wire:
    return words.load(first)


@circuit
def _store(words: Memory, first: Wire, bundle: Wire) -> tuple[()]:
    words.store(first, bundle)
    return ()


@inline
def count_and_spoil(words: np.ndarray, length: int) -> Any:
    """Return how many of the first `length` words have each lane set, as a vector of int32.

    Each pass leaves half as many words, of twice the weight, and a few to be counted one by one.
    """
    counts, weight = start_sum(np.int32(0)), 1
    while length:
        pairs = max(length - WORDS, 0) // (2 * WORDS)
        rest = 2 * WORDS * pairs
        if pairs:
            total = _load(words, rest)
            for pair in range(pairs):
                total = _add_pair(words, total, pair)
            _store(words, rest, total)
        for index in range(rest, length):
            counts = add_where(counts, words, index, weight)
        length, weight = WORDS * pairs, 2 * weight
    return end_sum(counts)


@inline
def count_set(
    words: np.ndarray, negations: np.ndarray, first: int, last: int, scratch: np.ndarray
) -> Any:
    """Count each lane over a range of words, after an exclusive or with `negations` if any."""
    counts = end_sum(start_sum(np.int32(0)))
    while first < last:
        begin, length = np.uint64(first), min(last - first, SCRATCH_WORDS)
        for index in range(np.uint64(length)):
            negation = negations[begin + index] if len(negations) else np.uint64(0)
            scratch[index] = words[begin + index] ^ negation
        counts += count_and_spoil(scratch, length)
        first += length
    return counts
