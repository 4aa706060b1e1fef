"""A lattice of cells. Neighbours follow from a site's place, so no table is kept unless asked."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from anneal.errors import InputError, look_up, whole_number
from anneal.kernels import Floats
from problems.ising.lab.lattice.catalogue import CELLS
from problems.ising.lab.lattice.cell import Bond, UnitCell

MOST_SITES = 2**27
_MOST_DISTANCES, _SPINS_TO_CORRELATE = 64, 2**18


class BondSteps(NamedTuple):
    """A cell's bonds as steps in a lattice's array, by site of the cell and column.

    The first `ahead` columns have the bonds that start at a site, the rest those that end there.
    """

    #: Indexed [column, axis, site].
    steps: np.ndarray
    #: Indexed [site, column]: the bond's direction or −1 if there is none, and its first column.
    directions: np.ndarray
    origins: np.ndarray
    ahead: int

    @staticmethod
    @functools.lru_cache
    def of(period: tuple[int, ...], bonds: tuple[Bond, ...]) -> "BondSteps":
        places = np.argwhere(np.ones(period))
        ahead, behind = (int(np.bincount([b[end] for b in bonds] or [0]).max()) for end in (0, 1))
        steps = np.zeros((ahead + behind, len(period), len(places)), int)
        directions, origins = np.full((2, len(places), ahead + behind), -1)
        for site, other, offset, direction in bonds:
            step = places[other] - places[site] + np.multiply((*offset, 0)[: len(period)], period)
            first, last = directions[site].argmin(), ahead + directions[other, ahead:].argmin()
            steps[first, :, site], steps[last, :, other] = step, -step
            directions[site, first] = directions[other, last] = direction
            origins[site, first] = origins[other, last] = first
        return BondSteps(steps, directions, origins, ahead)


@dataclass(frozen=True)
class Lattice:
    """Cells side by side, whose sites are numbered as in a NumPy array of `shape`.

    A pair that meets both ways round a short periodic side has two bonds.

    Args:
        name: One of `CELLS`, or a `UnitCell`.
        size: The cells along every axis, or a number for each. Afterwards it is the first of these.
    """

    name: str | UnitCell
    size: Any
    periodic: bool = True
    #: It is empty if the sides are equal, which is how stored work knows such a lattice.
    _unequal_sides: tuple[int, ...] = field(default=(), init=False)

    def __post_init__(self) -> None:
        if isinstance(self.name, Mapping):
            vars(self)["name"] = _from_json(self.name)
        if isinstance(self.periodic, str | tuple | list | np.ndarray):
            raise InputError(
                f"periodic is True or False for all of the axes, not {self.periodic!r:.60}"
            )
        vars(self)["periodic"], sides = bool(self.periodic), self._checked_sides()
        vars(self).update(size=sides[0], _unequal_sides=sides if len(set(sides)) > 1 else ())
        for side, period in zip(sides, self.cell.period, strict=False):
            if self.periodic and side % period:
                need = "an even size" if period == 2 else f"a size that {period} divides"
                raise InputError(f"a periodic {self.cell.name} needs {need}, not {side}")
        if self.sites > MOST_SITES:
            raise InputError(
                f"a {self.cell.name} lattice of size {self.given_size} would not fit in memory: it "
                f"has {self.sites:,} sites, and the limit is {MOST_SITES:,}"
            )
        self.steps()

    def _checked_sides(self) -> tuple[int, ...]:
        is_listed = isinstance(self.size, tuple | list) or np.ndim(self.size) == 1
        if is_listed and len(self.size) != self.cell.axes:
            raise InputError(
                f"the size of a {self.cell.name} lattice is one number, or a list of "
                f"{self.cell.axes} with one for each axis, not {self.size!r:.60}"
            )
        sides = self.size if is_listed else [self.size] * self.cell.axes
        return tuple(whole_number("a lattice's size", side, 2) for side in sides)

    @property
    def cell(self) -> UnitCell:
        return (
            self.name if isinstance(self.name, UnitCell) else look_up("lattice", self.name, CELLS)
        )

    @property
    def sides(self) -> tuple[int, ...]:
        return self._unequal_sides or (self.size,) * self.cell.axes

    @property
    def given_size(self) -> int | tuple[int, ...]:
        """The sides, or just one of them if they are equal."""
        return self._unequal_sides or self.size

    @property
    def shape(self) -> tuple[int, ...]:
        return self.sides + self.cell.period[self.cell.axes :]

    @property
    def sites(self) -> int:
        return math.prod(self.shape)

    @property
    def layer_spacing(self) -> float:
        """The distance between layers along the first axis, in bond lengths."""
        return float(self.cell.heights[0]) / self.cell.period[0] / self.cell.bond_length

    @cached_property
    def positions(self) -> Floats:
        """A row for each site, with its Cartesian coordinates."""
        cells = np.indices(self.shape).reshape(len(self.shape), -1).T // self.cell.period
        corners = cells[:, : self.cell.axes] @ np.array(self.cell.vectors)
        return corners + np.array(self.cell.positions)[self.in_cell(np.arange(self.sites))]

    @cached_property
    def neighbours(self) -> np.ndarray:
        """A row for each site. Where a site has fewer than others, as at an edge, −1 fills it."""
        table = self.around(np.arange(self.sites))
        table = np.take_along_axis(table, np.argsort(table < 0, axis=1, stable=True), axis=1)
        return np.ascontiguousarray(table[:, : (table >= 0).sum(axis=1).max()])

    @cached_property
    def bonds(self) -> np.ndarray:
        """A row for each bond, with its two sites."""
        return self._listed(second=False)

    @cached_property
    def second_bonds(self) -> np.ndarray:
        """The same for second neighbours."""
        return self._listed(second=True)

    def _listed(self, second: bool) -> np.ndarray:
        ahead = self.around(np.arange(self.sites), second)[:, : self.steps(second).ahead]
        return np.column_stack([np.nonzero(ahead >= 0)[0], ahead[ahead >= 0]])

    def to_networkx(self) -> Any:
        """Return a multigraph, since a bond may be double."""
        import networkx as nx

        graph = nx.empty_graph(self.sites, nx.MultiGraph)
        graph.add_edges_from(self.bonds.tolist())
        return graph

    def steps(self, second: bool = False) -> BondSteps:
        """Refuse bonds that would lead from a site round the lattice to itself."""
        bonds = self.cell.second_bonds if second else self.cell.bonds
        cells = np.array(self.sides) // self.cell.period[: self.cell.axes]
        for site, other, offset, _ in bonds if self.periodic else ():
            if site == other and not (offset % cells).any():
                raise InputError(
                    f"on a periodic {self.cell.name} lattice of size {self.given_size}, a site "
                    f"would be its own {'second ' * second}neighbour; make it larger, or open"
                )
        return BondSteps.of(self.cell.period, bonds)

    def in_cell(self, sites: np.ndarray) -> np.ndarray:
        """Return which of its cell's sites each one is."""
        places = np.unravel_index(sites, self.shape)
        return np.ravel_multi_index(places, self.cell.period, mode="wrap")

    def around(self, sites: np.ndarray, second: bool = False) -> np.ndarray:
        """Return each site's neighbour in every column of `steps`, or −1."""
        table, own = self.steps(second), self.in_cell(sites)
        places, shape = np.array(np.unravel_index(sites, self.shape)), np.c_[list(self.shape)]
        columns = []
        for steps, directions in zip(table.steps, table.directions.T, strict=True):
            moved, exists = places + steps.take(own, axis=1), directions[own] >= 0
            if not self.periodic:
                exists &= ((moved >= 0) & (moved < shape)).all(axis=0)
            found = np.ravel_multi_index(tuple(moved), self.shape, mode="wrap")
            columns.append(np.where(exists, found, -1))
        return np.column_stack(columns)

    def kinds(self, second: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return each site's kind, and a site of each kind.

        Sites of one kind have the same parity, and find their neighbours at the same offsets, the
        second ones too if asked. Along an axis, the places near an end are each a kind apart.
        """
        steps = np.vstack([self.steps().steps, self.steps(second).steps])
        along, examples = [], []
        for axis, (side, period) in enumerate(zip(self.shape, self.cell.period, strict=True)):
            reach, period = min(int(abs(steps[:, axis]).max()), side), math.lcm(2, period)
            inner = np.arange(min(reach + period, side))
            examples.append(np.union1d(inner, np.arange(side - reach, side)))
            along.append(reach + np.arange(-reach, side - reach, dtype=np.int32) % period)
            along[-1][:reach] = inner[:reach]
            along[-1][side - reach :] = np.arange(-reach, 0) + len(examples[-1])
        sites = np.ravel_multi_index(np.ix_(*examples), self.shape)
        kinds = np.arange(sites.size, dtype=np.uint32).reshape(sites.shape)
        return kinds[np.ix_(*along)].ravel(), np.ravel(sites)

    def face(self, values: np.ndarray, most: int = MOST_SITES) -> np.ndarray:
        """Return a row for each place along the last side but one, of the sites along the last.

        Of more than two axes, that is the first layer. It is cut to `most` places each way.
        """
        rows, columns = (1, *self.sides)[-2:]
        layer = values.reshape(-1, rows, columns, math.prod(self.shape[self.cell.axes :]))[0]
        return layer[:most, :most].reshape(min(rows, most), -1)

    @property
    def distances(self) -> np.ndarray:
        """Where `correlation` is measured: at every distance, or at fewer on a large lattice."""
        reach = self.sides[-1] // 2
        if reach <= _MOST_DISTANCES:
            return np.arange(reach + 1)
        return np.unique(np.rint([0, *np.geomspace(1, reach, _MOST_DISTANCES)]).astype(int))

    def correlation(self, states: np.ndarray) -> Floats:
        """Return the mean of s(x) s(x + r) along the last side, over rows of a value for each site.

        Vacancies hold 0, and only pairs of spins count. Of very many lines of sites, some are
        skipped, and those differ from row to row.
        """
        side, within = self.sides[-1], math.prod(self.shape[self.cell.axes :])
        gap = math.ceil(states.size / _SPINS_TO_CORRELATE)
        while math.gcd(gap, self.sites // (side * within)) > 1:
            gap += 1
        # A row for each place along the side gives NumPy long loops.
        rows = np.ascontiguousarray(states.reshape(-1, side, within)[::gap].swapaxes(0, 1), np.int8)
        partners, means = np.concatenate([rows, rows]) if self.periodic else rows, []
        for distance in self.distances.tolist():
            there = partners[distance : distance + side]
            products = rows[: len(there)] * there
            pairs = np.count_nonzero(products)
            means.append(1 - 2 * np.count_nonzero(products < 0) / pairs if pairs else math.nan)
        return np.array(means)

    def __repr__(self) -> str:
        return f"Lattice(name={self.name!r}, size={self.given_size}, periodic={self.periodic!r})"


def _from_json(arguments: Mapping[str, Any]) -> UnitCell:
    try:
        return UnitCell(**arguments)
    except TypeError as error:
        raise InputError(
            f"a dict for a lattice must hold a UnitCell's arguments: {error}"
        ) from None
