"""Biased coins in the 512 lanes of a bundle, each with random bits and a chance of its own.

A lane whose first random 0 comes in round k takes binary digit k of its chance (after Knuth and
Yao, 1976). After a few rounds, hardly a lane is undecided. So the later rounds are tossed apart, as
a *spare* that serves many bundles. When a lane needs its part twice, the spare is tossed anew.

The coins of a *table* are tossed with the same random bits, so a lane may use only one of them.
"""

import math
from typing import Any

import numpy as np

from anneal.kernels import Floats
from anneal.native import inline, jit
from anneal.native.vectors import (
    LANES,
    Memory,
    Wire,
    bundle_generator,
    circuit,
    load,
    next_bundle,
    stack_words,
)
from problems.ising.kernels.loop import Inlined

_DIGITS = 64
#: Each bundle makes so many rounds. They leave two lanes undecided, so a spare serves about 14.
_OWN_ROUNDS = 8
#: A spare makes so many before it asks whether a lane is left, and then a few at a time.
_SPARE_ROUNDS, _FURTHER_ROUNDS = 15, 4


@jit
def chance_digits(gains: Floats, betas: Floats) -> np.ndarray:
    """Return, by coin and digit, the lanes in which 1 / (1 + e^(−β gain)) changes at that digit."""
    digits, changes = np.empty(len(gains) * _DIGITS, np.uint64), stack_words(LANES)
    for coin in range(len(gains)):
        for lane in range(LANES):
            rarer = np.uint64(2.0**_DIGITS / (1 + math.exp(abs(gains[coin]) * betas[lane])))
            chance = ~rarer if gains[coin] > 0 else rarer
            changes[lane] = chance ^ (chance >> np.uint64(1))
        for digit in range(_DIGITS):
            digits[coin * _DIGITS + digit] = (load(changes, 0) << digit) >> (_DIGITS - 1) > 0
    return digits


@circuit
def repeated(word: Wire) -> Wire:
    return word.spread()


@circuit
def _paired(generator: Any) -> Any:
    """Seed a second generator. The two take turns, so that neither waits for its last word."""
    second = []
    for _ in generator:
        word, generator = next_bundle(generator)
        second.append(word)
    return generator, second


def _tossed(toss: Any, digits: Memory, first: Wire, rounds: int) -> tuple[Any, Wire]:
    """Go on with a toss, which is the two generators, the coins, and the lanes still undecided.

    Return it, and a fair coin.
    """
    (generator, waiting), coins, undecided = toss
    for digit in range(rounds):
        word, used = next_bundle(generator)
        generator, waiting = waiting, used
        undecided &= word
        coins = [
            coin ^ (undecided & digits[first + (number * _DIGITS + digit)])
            for number, coin in enumerate(coins)
        ]
    return ((generator, waiting), coins, undecided), word


@circuit
def _toss_on(toss: Any, digits: Memory, first: Wire) -> Any:
    toss, _ = _tossed(toss, digits, first, _FURTHER_ROUNDS)
    return toss, toss[2].any()


@circuit
def _end_toss(coins: list[Wire], undecided: Wire, spare: list[Wire], spent: Wire) -> Any:
    pairs = zip(coins, spare, strict=True)
    return [coin ^ (undecided & rest) for coin, rest in pairs], spent | undecided


def tosser(count: int) -> tuple[Inlined, Inlined]:
    """For tables of so many coins, return `new_purse(stream)` and `toss(purse, digits, table)`.

    A purse holds the generators, the spare, its lanes that are spent, and its table. A toss returns
    the purse that follows, the coins, and a fair coin that counts as one more of the table.
    """

    @circuit
    def blank(zero: Wire) -> Any:
        return [zero.spread()] * count

    @circuit
    def begin_toss(generators: Any, digits: Memory, first: Wire, spent: Wire) -> Any:
        coins = [digits[first + number * _DIGITS] for number in range(count)]
        toss, fair = _tossed((generators, coins, -1), digits, first + 1, _OWN_ROUNDS)
        return *toss, fair, (toss[2] & spent).any()

    @circuit
    def begin_spare(generators: Any, digits: Memory, first: Wire) -> Any:
        toss, _ = _tossed((generators, [0] * count, -1), digits, first, _SPARE_ROUNDS)
        return toss, toss[2].any()

    @inline
    def new_purse(stream: np.ndarray) -> Any:
        return _paired(bundle_generator(stream)), blank(0), repeated(-1), 0

    @inline
    def toss(purse: Any, digits: np.ndarray, table: int) -> Any:
        (generators, spare, spent, last_table), first = purse, table * count * _DIGITS
        spent = spent if table == last_table else repeated(-1)
        generators, coins, undecided, fair, clashes = begin_toss(generators, digits, first, spent)
        # With one ending for both ways, LLVM puts off the coins until then, and spills their parts.
        if not clashes:
            coins, spent = _end_toss(coins, undecided, spare, spent)
            return (generators, spare, spent, table), coins, fair
        rest, goes_on = begin_spare(generators, digits, first + 1 + _OWN_ROUNDS)
        digit = 1 + _OWN_ROUNDS + _SPARE_ROUNDS
        while goes_on and digit + _FURTHER_ROUNDS <= _DIGITS:
            rest, goes_on = _toss_on(rest, digits, first + digit)
            digit += _FURTHER_ROUNDS
        generators, spare, _ = rest
        coins, spent = _end_toss(coins, undecided, spare, repeated(0))
        return (generators, spare, spent, table), coins, fair

    return new_purse, toss
