"""An exact heat bath on bits, for bonds of one strength in one field.

A site's neighbours vote in binary, and their number picks one of a few *coins*, each of which is
up with the chance for so many votes. Each of a bundle's 512 lanes has its own temperature.

A sweep is made whole as its last step comes. On the way it counts each bond at its later end.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.native import inline
from anneal.native.vectors import (
    LANES,
    WORDS,
    Memory,
    Wire,
    circuit,
    convert,
    splat,
    stack_words,
    store,
)
from problems.ising.kernels.coins import chance_digits, repeated, tosser
from problems.ising.kernels.colouring import DEGREE, EARLIER, ROTATIONS, Bundles, strip_length
from problems.ising.kernels.counting import SCRATCH_WORDS, binary_sum, count_and_spoil, count_set
from problems.ising.kernels.loop import Inlined, LaneBlock, Updater, lanes_in_use
from problems.ising.kernels.rules import inverse_temperatures
from problems.ising.kernels.uniform import uniform_bonds
from problems.ising.model import SpinModel, derived


class BitTerms(NamedTuple):
    bundles: Bundles
    #: By degree: which table of coins its sites read.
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
    each = np.full(LANES, temperatures[0]) if in_strips else temperatures
    return chance_digits(gains, inverse_temperatures(each))


# The circuits.


def _picked(number: Sequence[Wire], options: list[Wire]) -> Wire:
    """Return, in each lane, the option at its number."""
    for digit in number:
        pairs = zip(options[::2], options[1::2], strict=False)
        picks = [even ^ (digit & (even ^ odd)) for even, odd in pairs]
        options = picks + options[2 * len(picks) :]
    return options[0]


@circuit
def _total(bundle: Wire) -> Any:
    return sum(bundle.words())


def _gathered(wiring: Wiring, bundles: Any, spins: Memory, bundle: Wire, alternates: bool) -> Any:
    """Return a bundle's places and words, its own bits of them, and where neighbours pull up."""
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
    (new_purse, toss), room = tosser(wiring.coins), SCRATCH_WORDS - degree * WORDS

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
        purse = new_purse(stream)
        lanes = ~np.uint64(0) if in_strips else lanes_in_use(block)
        broken, filled, flipped = splat(np.int32(0)), 0, repeated(0)
        for bundle in range(np.uint64(len(bundles.patterns))):
            pattern = bundles.patterns[bundle]
            if moves:
                table = 0 if is_mirrored else terms.tables[bundles.shapes[pattern, DEGREE]]
                purse, coins, fair = toss(purse, digits, table)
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
