"""Takes spins with at most three bonds out of a model, with no change to its lowest energy.

Such a spin can always follow its neighbours. The energy that it then has is that of bonds between
them: none for a leaf, one for a link of a chain, and a triangle for a star (Onsager, 1944).

Here a model is nothing but bonds, with E = Σ weight · s · s' over spins of ±1. A field is a bond to
spin 0, the *ghost*, which is always up.
"""

from typing import NamedTuple

import numpy as np

from anneal.kernels import Floats
from anneal.native import inline, jit
from problems.ising.model import SpinModel, stencil_of
from problems.ising.terms import Terms, sum_by

MOST_BONDS = 3
_END_OF_LIST = -1


def bonds_of(model: SpinModel) -> Terms:
    """Return a model's energy, less a constant. Site i is spin i + 1, and 1 is up."""
    stencil = stencil_of(model)
    pairs, half, middle = stencil.pairs(), (1 - stencil.low) / 2, (1 + stencil.low) / 2
    fields = stencil.linear[stencil.kinds] + middle * sum_by(pairs.rows, pairs.weights, pairs.size)
    pairs, sites = pairs.select(pairs.rows < pairs.columns), np.flatnonzero(fields)
    return Terms(
        pairs.size + 1,
        np.append(np.zeros_like(sites), pairs.rows + 1),
        np.append(sites, pairs.columns) + 1,
        np.append(half * fields[sites], half**2 * pairs.weights),
    )


class Elimination(NamedTuple):
    """What is left of some bonds, and the way back."""

    #: The bonds between the spins that stay, numbered in order. The ghost always stays.
    core: Terms
    staying: np.ndarray
    #: The other spins in the order of their going, with the bonds that each then had.
    followers: np.ndarray
    neighbours: np.ndarray
    weights: Floats

    @classmethod
    def of(cls, bonds: Terms, grain: float = 0.0) -> "Elimination":
        """With a `grain`, a spin stays if its new bonds would not be whole multiples of that."""
        size, count = bonds.size, len(bonds.weights)
        room = count + MOST_BONDS * size
        ends, weights = np.empty(2 * room, np.int32), np.zeros(room)
        ends[: 2 * count : 2], ends[1 : 2 * count : 2], weights[:count] = bonds[1:]
        lists = np.full(size, _END_OF_LIST), np.empty(2 * room, np.int64)
        queue = np.arange(size), np.ones(size, np.bool_)
        followers, pulls = np.empty(size, np.int64), np.empty((size, MOST_BONDS))
        neighbours = np.empty(pulls.shape, np.int32)
        taken = _eliminate(
            ends, weights, count, grain, *lists, *queue, followers, neighbours, pulls
        )
        stays = np.ones(size, np.bool_)
        stays[followers[:taken]] = False
        staying, numbers, left = (
            np.flatnonzero(stays),
            np.cumsum(stays) - 1,
            np.flatnonzero(weights),
        )
        core = Terms(
            len(staying), numbers[ends[2 * left]], numbers[ends[2 * left + 1]], weights[left]
        )
        return cls(core.upper(), staying, followers[:taken], neighbours[:taken], pulls[:taken])

    def extend(self, spins: np.ndarray) -> np.ndarray:
        """Add the best followers to states of the core. Both are indexed [spin, state]."""
        whole = np.ones((len(self.staying) + len(self.followers), spins.shape[1]), np.int8)
        whole[self.staying] = spins
        _follow(self.followers, self.neighbours, self.weights, whole)
        return whole


@jit
def _eliminate(
    ends: np.ndarray,
    weights: Floats,
    count: int,
    grain: float,
    heads: np.ndarray,
    links: np.ndarray,
    queue: np.ndarray,
    is_queued: np.ndarray,
    followers: np.ndarray,
    neighbours: np.ndarray,
    pulls: Floats,
) -> int:
    """Return how many spins went. Bond b has the ends 2b and 2b + 1, and no weight once it is gone.

    Each spin has a linked list of its ends. It is queued again whenever a neighbour goes.
    """
    for end in range(2 * count):
        links[end], heads[ends[end]] = heads[ends[end]], end
    size, taken, first, last = len(queue), 0, 1, len(queue)
    while first < last:
        spin, first = queue[first % size], first + 1
        is_queued[spin], others, pull = False, neighbours[taken], pulls[taken]
        if not _has_few_bonds(spin, ends, weights, heads, links, others, pull):
            continue
        a, b, c = pull[0], pull[1], pull[2]
        triangle = _side(a, b, c), _side(b, c, a), _side(c, a, b)
        if grain and (triangle[0] % grain or triangle[1] % grain or triangle[2] % grain):
            continue
        end = heads[spin]
        while end != _END_OF_LIST:
            weights[end >> 1], end = 0.0, links[end]
        for side in range(3):
            weights[count] = triangle[side]
            for end in range(2 * count, 2 * count + 2 if triangle[side] else 0):
                other = others[(side + (end & 1)) % 3]
                ends[end], links[end], heads[other] = other, heads[other], end
            count += triangle[side] != 0
            if not is_queued[others[side]]:
                is_queued[others[side]], queue[last % size], last = True, others[side], last + 1
        followers[taken], is_queued[spin], taken = spin, True, taken + 1
    return taken


@inline
def _has_few_bonds(
    spin: int,
    ends: np.ndarray,
    weights: Floats,
    heads: np.ndarray,
    links: np.ndarray,
    others: np.ndarray,
    pull: Floats,
) -> bool:
    """Note a spin's neighbours until there are too many, and shorten its list on the way."""
    for place in range(MOST_BONDS):
        others[place], pull[place] = 0, 0.0
    found, before, end, latest = 0, _END_OF_LIST, heads[spin], (0, 0, 0)
    while end != _END_OF_LIST:
        bond, other, place = end >> 1, ends[end ^ 1], 0
        while place < found and others[place] != other:
            place += 1
        if weights[bond] and place == found:
            if found == MOST_BONDS:
                return False
            others[place], pull[place], found = other, weights[bond], found + 1
            latest, before = (bond, latest[0], latest[1]), end
        else:
            if weights[bond]:  # A pair's second bond joins its first.
                pull[place] += weights[bond]
                weights[latest[found - 1 - place]], weights[bond] = pull[place], 0.0
            if before == _END_OF_LIST:
                heads[spin] = links[end]
            else:
                links[before] = links[end]
        end = links[end]
    return True


@inline
def _side(a: float, b: float, c: float) -> float:
    """Return the bond between s and s' in the triangle that stands for −|a s + b s' + c s''|."""
    strength = min(max((abs(a) + abs(b) - abs(c)) / 2, 0.0), min(abs(a), abs(b)))
    return -strength if (a > 0) == (b > 0) else strength


@jit
def _follow(
    followers: np.ndarray, neighbours: np.ndarray, weights: Floats, spins: np.ndarray
) -> None:
    for index in range(len(followers) - 1, -1, -1):
        own, near, pull = spins[followers[index]], neighbours[index], weights[index]
        a, b, c, x, y, z = pull[0], pull[1], pull[2], spins[near[0]], spins[near[1]], spins[near[2]]
        for state in range(len(own)):
            own[state] = -1 if a * x[state] + b * y[state] + c * z[state] > 0 else 1
