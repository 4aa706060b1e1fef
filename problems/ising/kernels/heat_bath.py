"""An exact heat bath on bits, for bonds of one strength in one field.

A site's neighbours vote in binary, and their number picks one of a few *coins*, each of which is
up with the chance for so many votes. All 512 lanes of a bundle toss their coins at once (after
Knuth and Yao, 1976): a lane whose first random 0 comes in round k takes digit k of the chance. So
each lane has random bits and a temperature of its own, and a chance has 64 binary digits.

After a few rounds, hardly a lane is undecided. So the later rounds are tossed apart, as a *spare*
that serves many bundles. Each of its lanes is spent once at most, and then all are tossed anew.

A sweep is made whole as its last step comes. On the way it counts each bond at its later end.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.native import inline, jit
from anneal.native.vectors import (
    LANES,
    WORDS,
    Memory,
    Wire,
    bundle_generator,
    circuit,
    convert,
    load,
    next_bundle,
    splat,
    stack_words,
    store,
)
from problems.ising.kernels.bundles import DEGREE, EARLIER, ROTATIONS, Bundles, strip_length
from problems.ising.kernels.counting import SCRATCH_WORDS, binary_sum, count_and_spoil, count_set
from problems.ising.kernels.loop import Inlined, LaneBlock, Updater, lanes_in_use
from problems.ising.kernels.rules import inverse_temperatures
from problems.ising.kernels.uniform import uniform_bonds
from problems.ising.model import SpinModel, derived

_DIGITS = 64
#: Each bundle makes so many rounds. They leave two lanes undecided, so a spare serves about 14.
_OWN_ROUNDS = 8
#: A spare makes so many before it asks whether a lane is left, and then a few at a time.
_SPARE_ROUNDS, _FURTHER_ROUNDS = 15, 4


class BitTerms(NamedTuple):
    bundles: Bundles
    #: By degree: which table of digits its sites read.
    tables: np.ndarray
    #: E = `ground` + `per_broken` × the broken bonds + `per_up` × the spins that are up.
    ground: float
    per_broken: float
    per_up: float
    unit: float = 0.0
    stretch: int = 2**62


class Wiring(NamedTuple):
    """What shapes the circuits, each of which is compiled for one wiring."""

    #: The most neighbours that a site has.
    degree: int
    #: All sites have that many and there is no field, so half the coins mirror the other half.
    is_mirrored: bool
    in_strips: bool

    @property
    def coins(self) -> int:
        return (self.degree + 1) // 2 if self.is_mirrored else self.degree + 1


def replica_updater(model: SpinModel) -> Updater:
    return _updater(model, 0)


def strip_updater(model: SpinModel) -> Updater:
    return _updater(model, derived(model, strip_length))


def _updater(model: SpinModel, strip: int) -> Updater:
    bonds = derived(model, uniform_bonds)
    assert bonds is not None
    bundles = Bundles.of(bonds.stencil, strip)
    degrees, most = np.unique(bundles.shapes[:, DEGREE]), bundles.words.shape[1] - 1
    wiring = Wiring(most, bool(degrees[0] == most) and not bonds.field, bool(strip))
    tables = np.searchsorted(degrees, np.arange(most + 1))
    bits = np.bitwise_count(bundles.masks[:, 0]).sum(axis=1) // (1 if strip else LANES)
    count = int((bits * bundles.shapes[:, EARLIER])[bundles.patterns].sum())
    ground = bonds.constant - bonds.coupling * count + bonds.field * bonds.stencil.size
    pulls = 2 * np.arange(wiring.coins) - degrees[:, None].astype(int)
    return Updater(
        BitTerms(bundles, tables, ground, 2 * bonds.coupling, -2 * bonds.field),
        *_parts(wiring),
        functools.partial(_digits, 2 * (bonds.coupling * pulls + bonds.field).ravel(), bool(strip)),
        word_type=np.uint16,
        total_type=np.int16,
        field_type=None,
        error=bonds.error,
        drifts=False,
        strip=strip,
    )


def _digits(gains: Floats, in_strips: bool, temperatures: Floats) -> np.ndarray:
    """Return, by coin and digit, the lanes whose chance of being up changes at that digit."""
    betas = inverse_temperatures(np.full(LANES, temperatures[0]) if in_strips else temperatures)
    _fill_digits(gains, betas, digits := np.empty(len(gains) * _DIGITS, np.uint64))
    return digits


@jit
def _fill_digits(gains: Floats, betas: Floats, digits: np.ndarray) -> None:
    changes = stack_words(LANES)
    for coin in range(len(gains)):
        for lane in range(LANES):
            rarer = np.uint64(2.0**_DIGITS / (1 + math.exp(abs(gains[coin]) * betas[lane])))
            chance = ~rarer if gains[coin] > 0 else rarer
            changes[lane] = chance ^ (chance >> np.uint64(1))
        for digit in range(_DIGITS):
            digits[coin * _DIGITS + digit] = (load(changes, 0) << digit) >> (_DIGITS - 1) > 0


# The circuits.


def _picked(number: Sequence[Wire], options: list[Wire]) -> Wire:
    """Return, in each lane, the option at its number."""
    for digit in number:
        pairs = zip(options[::2], options[1::2], strict=False)
        picks = [even ^ (digit & (even ^ odd)) for even, odd in pairs]
        options = picks + options[2 * len(picks) :]
    return options[0]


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
def _spread(word: Wire) -> Wire:
    return word.spread()


@circuit
def _total(bundle: Wire) -> Any:
    return sum(bundle.words())


def _gathered(wiring: Wiring, bundles: Any, spins: Memory, bundle: Wire, alternates: bool) -> Any:
    """Return a bundle's places and words, its own bits of them, and where each neighbour pulls up."""
    pattern, width = bundles.patterns[bundle], wiring.degree + 1
    shape, first = pattern * (ROTATIONS + wiring.degree), pattern * width * WORDS
    places = [bundles.words[bundle * width * WORDS + index] for index in range(width * WORDS)]
    own, *around = (
        spins.load_alternate(places[start]) if alternates else spins[places[start : start + WORDS]]
        for start in range(0, len(places), WORDS)
    )
    pulls = []
    for neighbour, theirs in enumerate(around):
        if wiring.in_strips:
            theirs = theirs.rotated_right(bundles.shapes[shape + ROTATIONS + neighbour])
        pull = theirs ^ bundles.masks.load(first + (1 + neighbour) * WORDS)
        if not wiring.is_mirrored:  # A neighbour that is missing has no vote.
            pull &= ((bundles.shapes[shape + DEGREE] - (neighbour + 1)) >> 63) - 1
        pulls.append(pull)
    return places[:WORDS], own, bundles.masks.load(first), pulls


@circuit
def _list_broken(broken: Memory, filled: Wire, bonds: Any) -> tuple[()]:
    """The bonds to later neighbours come last, and the next bundle writes over them."""
    mask, own, pulls = bonds
    for neighbour, pull in enumerate(pulls):
        broken.store(filled + neighbour * WORDS, (own ^ pull) & mask)
    return ()


@functools.cache
def _parts(wiring: Wiring) -> tuple[Inlined, Inlined]:
    """Return an updater's `update` and `recount`."""
    degree, is_mirrored, in_strips = wiring
    table_size, room = wiring.coins * _DIGITS, SCRATCH_WORDS - degree * WORDS

    @circuit
    def begin_toss(generators: Any, digits: Memory, first: Wire, spent: Wire) -> Any:
        """Also return whether a lane needs a part of the spare that is spent."""
        coins = [digits[first + number * _DIGITS] for number in range(wiring.coins)]
        toss, fair = _tossed((generators, coins, -1), digits, first + 1, _OWN_ROUNDS)
        return *toss, fair, (toss[2] & spent).any()

    @circuit
    def begin_spare(generators: Any, digits: Memory, first: Wire) -> Any:
        toss, _ = _tossed((generators, [0] * wiring.coins, -1), digits, first, _SPARE_ROUNDS)
        return toss, toss[2].any()

    @circuit
    def toss_on(toss: Any, digits: Memory, first: Wire) -> Any:
        toss, _ = _tossed(toss, digits, first, _FURTHER_ROUNDS)
        return toss, toss[2].any()

    @inline
    def toss_spare(generators: Any, digits: np.ndarray, first: int) -> Any:
        toss, goes_on = begin_spare(generators, digits, first + 1 + _OWN_ROUNDS)
        digit = 1 + _OWN_ROUNDS + _SPARE_ROUNDS
        while goes_on and digit + _FURTHER_ROUNDS <= _DIGITS:
            toss, goes_on = toss_on(toss, digits, first + digit)
            digit += _FURTHER_ROUNDS
        return toss[0], toss[1]

    @circuit
    def blank_coins(zero: Wire) -> Any:
        return [zero.spread()] * wiring.coins

    @circuit
    def end_toss(coins: list[Wire], undecided: Wire, spare: list[Wire], spent: Wire) -> Any:
        pairs = zip(coins, spare, strict=True)
        return [coin ^ (undecided & rest) for coin, rest in pairs], spent | undecided

    def draw(
        alternates: bool,
        bundles: Any,
        spins: Memory,
        bundle: Wire,
        lanes: Wire,
        flipped: Wire,
        coins: list[Wire],
        fair: Wire,
    ) -> Any:
        """Draw a bundle's spins. Return each row's count of flips so far, and the bonds."""
        places, old, mask, pulls = _gathered(wiring, bundles, spins, bundle, alternates)
        if is_mirrored:
            coins = coins + [fair] * (1 - degree % 2) + [~coin for coin in coins[::-1]]
        new = _picked(binary_sum(pulls), coins)
        flips = (old ^ new) & mask & lanes
        if alternates:
            spins.flip_alternate(places[0], flips)
        else:
            for place, word in zip(places, flips.words(), strict=True):
                spins[place] ^= word  # Two rows may share a word.
        return flipped + flips.bit_count(), (mask, new, pulls)

    draw_anywhere, draw_alternate = (circuit(functools.partial(draw, way)) for way in (False, True))

    @circuit
    def look(bundles: Any, spins: Memory, bundle: Wire) -> Any:
        _, own, mask, pulls = _gathered(wiring, bundles, spins, bundle, False)
        return mask, own, pulls

    @inline
    def sweep(terms: BitTerms, block: LaneBlock, digits: np.ndarray, moves: bool) -> int:
        """Draw every site afresh if it `moves`, and settle the energies."""
        bundles, spins, scratch = terms.bundles, block.spins, stack_words(SCRATCH_WORDS)
        stream = block.streams[0] if moves else scratch  # A recount spends no random numbers.
        generators = _paired(bundle_generator(stream))
        spare, spent, spares_table = blank_coins(0), _spread(-1), 0
        lanes = ~np.uint64(0) if in_strips else lanes_in_use(block)
        broken, filled, flipped = splat(np.int32(0)), 0, _spread(0)
        for bundle in range(np.uint64(len(bundles.patterns))):
            pattern = bundles.patterns[bundle]
            if moves:
                table = 0 if is_mirrored else terms.tables[bundles.shapes[pattern, DEGREE]]
                first = table * table_size
                if not is_mirrored and table != spares_table:
                    spent, spares_table = _spread(-1), table
                generators, coins, left, fair, clashes = begin_toss(
                    generators, digits, first, spent
                )
                if clashes:
                    (generators, spare), spent = toss_spare(generators, digits, first), _spread(0)
                coins, spent = end_toss(coins, left, spare, spent)
                given = bundles, spins, bundle, lanes, flipped, coins, fair
                if bundles.alternates[bundle]:
                    flipped, bonds = draw_alternate(*given)
                else:
                    flipped, bonds = draw_anywhere(*given)
            else:
                bonds = look(bundles, spins, bundle)
            earlier = bundles.shapes[pattern, EARLIER]
            if earlier:
                _list_broken(scratch, filled, bonds)
                filled += earlier * WORDS
            if filled > room or bundle + 1 == len(bundles.patterns):
                broken, filled = broken + count_and_spoil(scratch, filled), 0
        ups = splat(np.int32(0))
        if not is_mirrored and terms.per_up:
            ups = count_set(spins, spins[:0], 0, len(spins), scratch)
        _settle(terms, block, broken, ups)
        return _total(flipped)

    @inline
    def update(
        terms: BitTerms, block: LaneBlock, digits: np.ndarray, generator: Any, first: int, last: int
    ) -> tuple[Any, int]:
        return generator, sweep(terms, block, digits, np.bool_(True)) if last == block.sites else 0

    @inline
    def recount(terms: BitTerms, block: LaneBlock) -> None:
        sweep(terms, block, block.spins, np.bool_(False))

    return update, recount


@inline
def _settle(terms: BitTerms, block: LaneBlock, broken: Any, ups: Any) -> None:
    above = convert(broken, np.float64) * terms.per_broken + convert(ups, np.float64) * terms.per_up
    if len(block.spins) == block.sites:
        store(block.settled, 0, above + terms.ground)
        return
    store(block.settled, 0, above)
    for strip in range(1, LANES):
        block.settled[0] += block.settled[strip]
    block.settled[0] += terms.ground
