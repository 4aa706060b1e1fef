"""A spin model's weights, stored once for each kind of site, however many sites there are."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anneal.kernels import Floats
from anneal.native import borrow, inline, jit
from problems.ising.matrix import DenseTerms
from problems.ising.terms import ENTRIES_A_BAND, Terms

State = NDArray[np.int8]
#: From so many entries on, the room that offsets of 16 bits save is worth their own machine code.
_MANY_ENTRIES = 2**23


class Stencil(NamedTuple):
    """Site i has the entries from `starts[kinds[i]]` up to the next start, one for each neighbour.

    So each pair is stored twice. A uniform lattice has a few dozen kinds. On a graph or with
    disorder each site is its own kind, and this is a sparse matrix in compressed rows.
    """

    kinds: NDArray[np.uint32]
    starts: NDArray[np.int64]
    #: By kind: the weight of the site's own value.
    linear: Floats
    #: By entry: the neighbour's number less the site's, and the weight of the two values' product.
    offsets: NDArray[np.int32 | np.int16]
    weights: Floats
    #: By entry: −1 if the pair is lowest when its spins differ, or else 0. It is a mask for bits.
    negations: NDArray[np.int8]
    #: Each value is this or 1.
    low: int = -1
    #: What is taken from the product of a pair's values.
    pair_offset: int = 0
    #: The sites lie in so many runs, one behind the other along an axis, as on a lattice.
    layer_count: int = 1
    #: Without vacancies, those runs are equally long.
    has_vacancies: bool = False

    @staticmethod
    def of(
        kinds: np.ndarray, degrees: np.ndarray, linear: Floats, offsets: np.ndarray, weights: Floats
    ) -> "Stencil":
        """Fix the types, so that one piece of machine code serves all but huge dense models."""
        offset_type = _narrowest(len(kinds)) if len(offsets) >= _MANY_ENTRIES else np.int32
        negations = (weights > 0).view(np.int8)
        return _read_only(
            kinds.astype(np.uint32, copy=False),
            np.append(0, np.cumsum(degrees, dtype=np.int64)),
            linear.astype(np.float64),
            offsets.astype(offset_type, copy=False),
            weights.astype(np.float64, copy=False),
            np.negative(negations, out=negations),
        )

    @staticmethod
    def of_graph(pairs: Terms | DenseTerms, linear: Floats) -> "Stencil":
        """Each site's entries come in rising order of neighbour. Loops are left out."""
        size, filled = pairs.size, 0
        most = min(2 * pairs.entry_count, size * (size - 1))
        offsets, weights = np.empty(most, _narrowest(size)), np.empty(most)
        degrees = np.zeros(size, np.int64)
        for band in pairs.bands():
            among, filled = slice(filled, filled + band.entry_count), filled + band.entry_count
            offsets[among], weights[among] = band.columns - band.rows, band.weights
            degrees += np.bincount(band.rows, minlength=size)
        offsets.resize(filled, refcheck=False)
        weights.resize(filled, refcheck=False)
        return Stencil.of(np.arange(size), degrees, linear, offsets, weights)

    @property
    def size(self) -> int:
        return len(self.kinds)

    @property
    def is_lattice(self) -> bool:
        return self.layer_count > 1

    @property
    def degrees(self) -> np.ndarray:
        """Each site's number of neighbours."""
        return np.diff(self.starts)[self.kinds]

    @property
    def entry_count(self) -> int:
        """The entries of all sites together, which are twice the pairs."""
        return len(self.weights) if len(self.linear) == self.size else int(self.degrees.sum())

    def by_kind(self, values: np.ndarray) -> np.ndarray:
        """Return a row for each kind, of a value for each entry and then zeros. None is empty."""
        degrees = np.diff(self.starts)
        exists = np.arange(degrees.max(initial=1)) < degrees[:, None]
        rows = np.zeros(exists.shape, values.dtype)
        rows[exists] = values
        return rows

    def pairs(self, sites: np.ndarray | None = None) -> Terms:
        """List the entries of these sites in turn, or of all sites."""
        sites = np.arange(self.size) if sites is None else sites
        kinds = self.kinds[sites]
        ends = self.starts[1:][kinds]
        degrees = ends - self.starts[kinds]
        rows = np.repeat(sites, degrees)
        entries = np.repeat(ends - np.cumsum(degrees), degrees) + np.arange(len(rows))
        return Terms(self.size, rows, rows + self.offsets[entries], self.weights[entries])

    def reduced(self, ufunc: np.ufunc, term: Callable[[Floats], Floats]) -> Floats:
        """Combine each kind's `term(weights)`, or give 0 if it has none. It works band by band."""
        found, filled = np.zeros(len(self.linear)), np.flatnonzero(np.diff(self.starts))
        for kinds in np.array_split(filled, len(self.weights) // ENTRIES_A_BAND + 1):
            if len(kinds):
                starts = self.starts[kinds]
                terms = term(self.weights[starts[0] : self.starts[kinds[-1] + 1]])
                found[kinds] = ufunc.reduceat(terms, starts - starts[0])
        return found

    def from_bits(self, bits: np.ndarray) -> State:
        """Return the state that is 1 where a bit is set, and `low` elsewhere."""
        return bits.astype(np.int8, copy=False) * (1 - self.low) + self.low

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy's arrays would be writable again, and need machine code of their own."""
        return _read_only, tuple(self)


def _narrowest(size: int) -> type[np.int16 | np.int32]:
    """Return the smallest type that holds the offsets among so many sites."""
    return np.int16 if size <= 2**15 else np.int32


def _read_only(*fields: Any) -> Stencil:
    for field in fields:
        if isinstance(field, np.ndarray):
            field.flags.writeable = False
    return Stencil(*fields)


@inline
def entries(stencil: Stencil, site: int) -> tuple[np.uint64, np.uint64]:
    """Return the range of a site's entries. Unsigned indices spare a test for negative ones."""
    kind = np.uint64(stencil.kinds[np.uint64(site)])
    return np.uint64(stencil.starts[kind]), np.uint64(stencil.starts[kind + np.uint64(1)])


@inline
def neighbour(stencil: Stencil, site: int, entry: np.uint64) -> np.uint64:
    return np.uint64(np.int64(site) + stencil.offsets[entry])


@inline
def flip_cost(stencil: Stencil, state: State, site: int) -> float:
    field = stencil.linear[stencil.kinds[site]]
    for entry in range(*entries(stencil, site)):
        field += stencil.weights[entry] * state[neighbour(stencil, site, entry)]
    return field * (1 + stencil.low - 2 * state[site])


@jit
def satisfying_spins(stencil: Stencil) -> State | None:
    """Return spins that satisfy every bond, by breadth-first search, or None if there are none."""
    stencil = borrow(stencil)
    spins, queue = np.zeros(len(stencil.kinds), np.int8), np.empty(len(stencil.kinds), np.uint32)
    for first in range(len(spins)):
        if spins[first]:
            continue
        spins[first], queue[0], head, tail = 1, first, 0, 1
        while head < tail:
            site, head = queue[head], head + 1
            for entry in range(*entries(stencil, site)):
                other = neighbour(stencil, site, entry)
                wanted = -spins[site] if stencil.negations[entry] else spins[site]
                if spins[other] == -wanted:
                    return None
                if not spins[other]:
                    spins[other], queue[tail], tail = wanted, other, tail + 1
    return spins
