"""Sweeps by bit-sliced sums (Isakov and others, 2015), for weights that are small whole numbers.

A site has 64 bytes, which hold a bit for each of 512 replicas. A count for every replica is held as
*planes*: a vector of the ones, one of the twos, and so on. Adding is then logic on whole vectors.
A weight of k units counts as k bonds, and a field as bonds to the ghost.
"""

from typing import Any, NamedTuple

import numpy as np

from anneal.native import borrow, inline, jit, load_rng, store_rng
from anneal.native.vectors import LANES, aligned, count_lanes, load, splat, store
from problems.ising.kernels.counting import full_adder
from problems.ising.kernels.layout import quickest_order
from problems.ising.kernels.tape import LENGTH, exponentials, from_random_place
from problems.ising.terms import Terms

REPLICAS = 8 * LANES

_TAPE_ROWS = LENGTH // LANES
#: A slack has three planes, so no flip is made that costs more than about 28 units.
_MOST_SLACK = 7


class UnitBonds(NamedTuple):
    firsts: np.ndarray
    seconds: np.ndarray
    #: 255 if the bond is broken when its spins are alike, or else 0.
    negations: np.ndarray

    @classmethod
    def of(cls, bonds: Terms, unit: float) -> "UnitBonds":
        copies = np.rint(np.abs(bonds.weights) / unit).astype(np.int64)
        firsts, seconds = (ends.astype(np.uint32).repeat(copies) for ends in bonds[1:3])
        return cls(firsts, seconds, (bonds.weights > 0).repeat(copies) * np.uint8(255))


class BondRows(NamedTuple):
    """Each spin's unit bonds, in order of degree. The ghost has no row."""

    spins: np.ndarray
    #: The row at which each run of one degree ends.
    run_ends: np.ndarray
    starts: np.ndarray
    neighbours: np.ndarray
    negations: np.ndarray

    @classmethod
    def of(cls, bonds: UnitBonds, size: int) -> "BondRows":
        own, other = np.append(bonds.firsts, bonds.seconds), np.append(bonds.seconds, bonds.firsts)
        degrees = np.bincount(own, minlength=size)
        spins = quickest_order(degrees[1:]) + 1
        row_of = np.append(-1, np.argsort(spins))
        entries = np.argsort(row_of[own] * len(own) + np.arange(len(own)))[degrees[0] :]
        return cls(
            spins.astype(np.uint32),
            np.flatnonzero(np.diff(degrees[spins], append=-1)) + 1,
            np.append(0, np.cumsum(degrees[spins])),
            other[entries],
            np.tile(bonds.negations, 2)[entries],
        )


def slack_tape(temperature: float) -> np.ndarray:
    """Return three planes in a row of bytes for even degrees, and the same for odd ones.

    A spin flips if its broken bonds and its slack come to more than half of its degree.
    """
    tape = np.empty((2, 3, _TAPE_ROWS * 8), np.uint64)
    _write_tape(exponentials(8), min(max(temperature, 1e-30), 1e30), tape)
    return tape.view(np.uint8).reshape(2, -1)


@jit
def _write_tape(chances: np.ndarray, temperature: float, tape: np.ndarray) -> None:
    for parity in range(2):
        for word in range(tape.shape[2]):
            affordable = load(chances, word) * temperature
            ones = twos = fours = np.uint64(0)
            for slack in range(1, _MOST_SLACK + 1):
                carry = affordable >= 4 * (slack - 1) + 2 * parity
                ones, twos, fours = ones ^ carry, twos ^ (ones & carry), fours | ones & twos & carry
            tape[parity, 0, word], tape[parity, 1, word], tape[parity, 2, word] = ones, twos, fours


def sweep(
    rows: BondRows, words: np.ndarray, tape: np.ndarray, stream: np.ndarray, clock: int, steps: int
) -> int:
    """Go on from step `clock`. Return the flips of the first 64 replicas, which stand for all."""
    eights = aligned(np.empty((32, LANES), np.uint8))
    return _sweep(rows, words, words.view(np.uint8), tape, eights, stream, clock, steps)


@jit
def _sweep(
    rows: BondRows,
    words: np.ndarray,
    block: np.ndarray,
    tape: np.ndarray,
    eights: np.ndarray,
    stream: np.ndarray,
    clock: int,
    steps: int,
) -> int:
    """`words` and `block` are the same memory. `eights` is room for the high planes of a count."""
    rows, words, block, tape = borrow(rows), borrow(words), borrow(block), borrow(tape)
    eights, rng = borrow(eights), load_rng(stream)
    none, row, run, flipped = splat(np.uint8(0)), clock % len(rows.spins), 0, 0
    while steps:
        while rows.run_ends[run] <= row:
            run += 1
        last = min(rows.run_ends[run], row + steps)
        entry, degree = np.uint64(rows.starts[row]), rows.starts[row + 1] - rows.starts[row]
        slacks, planes = tape[degree & 1], 0
        while 8 << planes <= degree // 2:
            planes += 1
        # With this added, a count that is high enough overflows.
        padding = (8 << planes) - (degree // 2 + 1)
        for turn in range(np.uint64(row), np.uint64(last)):
            spin = rows.spins[turn]
            own, window = load(block, spin), from_random_place(slacks, rng)
            ones, twos, fours = (
                load(window, 0),
                load(window, _TAPE_ROWS),
                load(window, 2 * _TAPE_ROWS),
            )
            for plane in range(planes):
                store(eights, plane, _bit(padding, 3 + plane))
            flips = one = two = four = none
            for _ in range(degree >> 3):
                ones, twos, first, entry = _add_four(rows, block, own, entry, ones, twos)
                ones, twos, second, entry = _add_four(rows, block, own, entry, ones, twos)
                fours, eight = full_adder(fours, first, second)
                flips |= _overflow(eights, planes, eight)
            if degree & 4:
                ones, twos, four, entry = _add_four(rows, block, own, entry, ones, twos)
            if degree & 2:
                ones, two, entry = _add_two(rows, block, own, entry, ones)
            if degree & 6:
                twos, (fours, eight) = twos ^ two, full_adder(fours, four, twos & two)
                flips |= _overflow(eights, planes, eight)
            if degree & 1:
                one, entry = _is_broken(rows, block, own, entry), entry + np.uint64(1)
            two = full_adder(ones, _bit(padding, 0), one)[1]
            four = full_adder(twos, _bit(padding, 1), two)[1]
            flips |= _overflow(eights, planes, full_adder(fours, _bit(padding, 2), four)[1])
            before = words[spin, 0]
            store(block, spin, own ^ flips)
            flipped += count_lanes(before ^ words[spin, 0])
        steps -= last - row
        row, run = (last, run) if last < len(rows.spins) else (0, 0)
    store_rng(rng, stream)
    return flipped


@inline
def _bit(number: int, place: int) -> Any:
    return splat(np.uint8(-(number >> place & 1)))


@inline
def _is_broken(rows: BondRows, block: np.ndarray, own: Any, entry: np.uint64) -> Any:
    return load(block, rows.neighbours[entry]) ^ own ^ rows.negations[entry]


@inline
def _add_two(rows: BondRows, block: np.ndarray, own: Any, entry: np.uint64, ones: Any) -> Any:
    first = _is_broken(rows, block, own, entry)
    ones, two = full_adder(ones, first, _is_broken(rows, block, own, entry + np.uint64(1)))
    return ones, two, entry + np.uint64(2)


@inline
def _add_four(
    rows: BondRows, block: np.ndarray, own: Any, entry: np.uint64, ones: Any, twos: Any
) -> Any:
    ones, first, entry = _add_two(rows, block, own, entry, ones)
    ones, second, entry = _add_two(rows, block, own, entry, ones)
    twos, four = full_adder(twos, first, second)
    return ones, twos, four, entry


@inline
def _overflow(counter: np.ndarray, planes: int, carry: Any) -> Any:
    """Add to a count that is kept in memory, and return what its planes can't hold."""
    for plane in range(planes):
        old = load(counter, plane)
        store(counter, plane, old ^ carry)
        carry &= old
    return carry


def broken_bonds(bonds: UnitBonds, block: np.ndarray) -> np.ndarray:
    """Return each replica's number of them."""
    counter = np.zeros((len(bonds.negations).bit_length() + 4, LANES), np.uint8)
    _count(bonds, block, counter[:4], counter[4:])
    bits = np.unpackbits(counter, axis=1, bitorder="little")
    return (bits << np.arange(len(bits))[:, None]).sum(axis=0)


@jit
def _count(bonds: UnitBonds, block: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    """Count fifteen bonds at a time in registers, and add them to the planes in memory."""
    (firsts, seconds, negations), block = borrow(bonds), borrow(block)
    low, high, none = borrow(low), borrow(high), splat(np.uint8(0))
    for first in range(0, len(negations), 15):
        ones = twos = fours = eights = carry = none
        for bond in range(np.uint64(first), np.uint64(min(first + 15, len(negations)))):
            one = load(block, firsts[bond]) ^ load(block, seconds[bond]) ^ negations[bond]
            two, four = ones & one, ones & one & twos
            ones, twos, fours, eights = ones ^ one, twos ^ two, fours ^ four, eights | fours & four
        for plane in range(4):
            total, carry = full_adder(load(low, plane), (ones, twos, fours, eights)[plane], carry)
            store(low, plane, total)
        _overflow(high, len(high), carry)
