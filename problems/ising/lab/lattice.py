"""The lattices. Neighbours follow from a site's coordinates, so no table is kept unless asked."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from anneal.errors import InputError, look_up, whole_number
from anneal.kernels import Floats

MOST_SITES = 2**27
_MOST_DISTANCES, _SITES_TO_CORRELATE = 64, 2**16


class Geometry(NamedTuple):
    #: The steps in the grid from a site to half of its neighbours.
    directions: tuple[tuple[int, ...], ...]
    #: The distance between layers along the first axis, in bond lengths.
    spacing: float = 1.0


#: The honeycomb is a brick wall: a square grid that lacks every other bond between rows.
GEOMETRIES = {
    "chain": Geometry(((1,),)),
    "square": Geometry(((0, 1), (1, 0))),
    "triangular": Geometry(((0, 1), (1, 0), (1, 1)), math.sqrt(3) / 2),
    "honeycomb": Geometry(((0, 1), (1, 0)), 1.5),
    "cubic": Geometry(((0, 0, 1), (0, 1, 0), (1, 0, 0))),
}


@dataclass(frozen=True)
class Lattice:
    """`size` sites along each axis, numbered as in a NumPy array of `shape`.

    On a periodic lattice of size 2, a pair that meets both ways round has two bonds.
    """

    name: str
    size: int
    periodic: bool = True

    def __post_init__(self) -> None:
        look_up("lattice", self.name, GEOMETRIES)
        if isinstance(self.size, tuple | list) and len(set(self.size)) == 1:
            object.__setattr__(self, "size", self.size[0])
        object.__setattr__(self, "size", whole_number("a lattice's size", self.size, 2))
        if self.name == "honeycomb" and self.periodic and self.size % 2:
            raise InputError(f"a periodic honeycomb needs an even size, not {self.size}")
        if self.sites > MOST_SITES:
            raise InputError(
                f"a {self.name} lattice of size {self.size:,} would not fit in memory: it has "
                f"{self.sites:,} sites, and the limit is {MOST_SITES:,}"
            )

    @property
    def geometry(self) -> Geometry:
        return GEOMETRIES[self.name]

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.size,) * len(self.geometry.directions[0])

    @property
    def sides(self) -> tuple[int, ...]:
        return self.shape

    @property
    def layer_spacing(self) -> float:
        """The distance between layers along the first axis, in bond lengths."""
        return self.geometry.spacing

    @property
    def sites(self) -> int:
        return math.prod(self.shape)

    @property
    def is_bipartite(self) -> bool:
        return self.name != "triangular" and not (self.periodic and self.size % 2)

    @cached_property
    def neighbours(self) -> np.ndarray:
        """A row for each site. On an open lattice, −1 fills the rows of sites at the edge."""
        table = self.around(np.arange(self.sites))
        table = np.take_along_axis(table, np.argsort(table < 0, axis=1, stable=True), axis=1)
        return np.ascontiguousarray(table[:, : (table >= 0).sum(axis=1).max()])

    @cached_property
    def bonds(self) -> np.ndarray:
        """A row for each bond, with its two sites."""
        ahead = self.around(np.arange(self.sites))[:, : len(self.geometry.directions)]
        return np.column_stack([np.nonzero(ahead >= 0)[0], ahead[ahead >= 0]])

    def to_networkx(self) -> Any:
        """Return a multigraph, since a bond may be double."""
        import networkx as nx

        graph = nx.empty_graph(self.sites, nx.MultiGraph)
        graph.add_edges_from(self.bonds.tolist())
        return graph

    def around(self, sites: np.ndarray) -> np.ndarray:
        """Return each site's neighbour along every direction and then against it, or −1."""
        places = np.array(np.unravel_index(sites, self.shape))
        columns = []
        for sign, direction in itertools.product((1, -1), self.geometry.directions):
            moved = places + sign * np.array(direction)[:, None]
            exists = self.periodic | ((moved >= 0) & (moved < self.size)).all(axis=0)
            if self.name == "honeycomb" and direction[0]:
                exists &= places.sum(axis=0) % 2 == (sign < 0)
            found = np.ravel_multi_index(tuple(moved), self.shape, mode="wrap")
            columns.append(np.where(exists, found, -1))
        return np.column_stack(columns)

    def parities(self, sites: np.ndarray) -> np.ndarray:
        """Return 0 or 1 for each site, like the colours of a chessboard."""
        return np.sum(np.unravel_index(sites, self.shape), axis=0) % 2

    def kinds(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each site's kind, and a site of each kind.

        Sites of one kind have the same parity, and find their neighbours at the same offsets.
        """
        along = 1 + np.arange(-1, self.size - 1, dtype=np.int32) % 2
        examples = np.unique(np.minimum([0, 1, 2, self.size - 1], self.size - 1))
        along[0], along[-1] = 0, len(examples) - 1
        kinds = np.arange(len(examples) ** len(self.shape), dtype=np.uint32)
        kinds = kinds.reshape((len(examples),) * len(self.shape))
        sites = np.ravel_multi_index(np.ix_(*[examples] * len(self.shape)), self.shape)
        return kinds[np.ix_(*[along] * len(self.shape))].ravel(), np.ravel(sites)

    @property
    def distances(self) -> np.ndarray:
        """Where `correlation` is measured: at every distance, or at fewer on a large lattice."""
        reach = self.size // 2
        if reach <= _MOST_DISTANCES:
            return np.arange(reach + 1)
        return np.unique(np.rint([0, *np.geomspace(1, reach, _MOST_DISTANCES)]).astype(int))

    def correlation(self, states: np.ndarray) -> Floats:
        """Return the mean of s(x) s(x + r) along the last axis, over rows of spins."""
        lines = states.reshape(len(states), -1, self.size)
        lines = lines[:, :: math.ceil(self.sites / _SITES_TO_CORRELATE)]
        # Eight states to a byte, of which one exclusive or compares all.
        packed = np.packbits(lines > 0, axis=0)
        if self.periodic:
            packed = np.concatenate([packed, packed], axis=2)
        means = []
        for distance in self.distances:
            width = self.size if self.periodic else self.size - distance
            differ = np.bitwise_count(packed[..., :width] ^ packed[..., distance:][..., :width])
            means.append(1 - 2 * int(differ.sum()) / (len(lines) * lines.shape[1] * width))
        return np.array(means)
