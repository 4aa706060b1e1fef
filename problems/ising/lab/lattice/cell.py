"""The cell from which a lattice is built, and how its neighbours follow from their distances."""

import itertools
import math
import numbers
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from anneal.errors import InputError, warn, whole_number
from anneal.kernels import Floats
from problems.ising.terms import real_array

_MOST_AXES, _MOST_SITES_A_CELL, _MOST_PAIRS = 6, 256, 2**22
#: Lengths and directions that agree so well are the same, so that 0.866 passes for √3/2.
_TOLERANCE = 1e-3


class Bond(NamedTuple):
    """It joins `site` of any cell to the `other` site of the cell that lies `offset` ahead."""

    site: int
    other: int
    offset: tuple[int, ...]
    #: Which of the couplings it takes, if they are given by direction.
    direction: int = -1

    def one_way(self) -> tuple[int, int, tuple[int, ...]]:
        """Return the same from whichever end the bond is given."""
        back = tuple(-step for step in self.offset)
        return max(self[:3], (self.other, self.site, back), key=lambda way: (way[2], -way[0]))


@dataclass(frozen=True)
class UnitCell:
    """The sites and bonds that a lattice repeats. All arguments are kept as tuples.

    Args:
        vectors: A primitive vector for each axis.
        positions: Each site's place, in the same Cartesian coordinates. The default is one site.
        bonds: Each once, as (site, other site, offset in cells), or with a direction as well.
            By default they join the nearest sites, and parallel bonds share a direction.
        second_bonds: The same for `second_coupling`. By default they join the nearest sites that
            have no bond, and [] says that there are none.
        block: Lay the sites out, row by row, in a block of this shape. A lattice's size then
            counts sites and not cells.
        name: For titles and messages.
    """

    vectors: Sequence[Sequence[float]]
    positions: Any = None
    bonds: Any = None
    second_bonds: Any = None
    _: KW_ONLY
    block: Sequence[int] | None = None
    name: str = "custom"

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.strip() and self.name.isprintable()):
            raise InputError(f"a cell's name must be a line of text, not {self.name!r}")
        vectors = _checked_vectors(self.vectors)
        positions = _checked_positions(self.positions, vectors.shape[1])
        own = vars(self)
        own["vectors"], own["positions"] = (
            tuple(map(tuple, rows.tolist())) for rows in (vectors, positions)
        )
        own["block"] = None if self.block is None else self._checked_block()
        self._require_apart()
        is_by_distance, own["bonds"] = self.bonds is None, self._bonds("bonds", self.bonds, ())
        if not self.bonds:
            raise InputError("bonds must list one or more bonds, or be None for the nearest sites")
        if is_by_distance and self._falls_apart():
            warn(
                f"the nearest sites of the {self.name} lattice are {self.bond_length:g} apart, and "
                "bonds of that length leave it in separate pieces; if other distances should be "
                f"equal, give them to {_TOLERANCE:.1%}, or else list the bonds"
            )
        own["second_bonds"] = self._bonds("second_bonds", self.second_bonds, self.bonds)

    @property
    def axes(self) -> int:
        return len(self.vectors)

    @property
    def period(self) -> tuple[int, ...]:
        """The cell's shape in a lattice's array. Several sites in no block get a last axis."""
        sites = len(self.positions)
        return tuple(self.block or (1,) * self.axes + (sites,) * (sites > 1))

    @cached_property
    def heights(self) -> Floats:
        """For each axis, the distance between the two faces of the cell that it crosses."""
        return 1 / np.linalg.norm(np.linalg.pinv(self.vectors), axis=0)

    @cached_property
    def bond_length(self) -> float:
        """That of the shortest bond."""
        return float(np.linalg.norm(self._spans(self.bonds), axis=1).min())

    def as_json(self) -> dict[str, Any]:
        """Return the constructor's arguments."""
        return {field.name: _as_lists(getattr(self, field.name)) for field in fields(self)}

    def _spans(self, bonds: Sequence[Bond]) -> Floats:
        """Return the vector from each bond's first site to its other."""
        sites, others, offsets, _ = map(np.array, zip(*bonds, strict=True))
        positions = np.array(self.positions)
        return positions[others] - positions[sites] + offsets @ self.vectors

    def _checked_block(self) -> tuple[int, ...]:
        sides = self.block if isinstance(self.block, Iterable) else [self.block]
        block = tuple(whole_number("a side of the block", side, 1) for side in sides)
        if len(block) != self.axes or math.prod(block) != len(self.positions):
            raise InputError(
                f"block must have a side for each of the {self.axes} axes, and a place for each of "
                f"the {len(self.positions)} sites, but it is {block}"
            )
        return block

    def _require_apart(self) -> None:
        gaps = np.array(self.positions)[:, None] - self.positions
        gaps -= np.rint(gaps @ np.linalg.pinv(self.vectors)) @ self.vectors
        is_same = np.linalg.norm(gaps, axis=2) < _TOLERANCE * self.heights.min()
        for site, other in np.argwhere(np.triu(is_same, 1)):
            raise InputError(
                f"sites {site} and {other} fall on the same place when the cell is repeated; list "
                "each site once"
            )

    def _falls_apart(self) -> bool:
        """Paths must lead to every site of the cell, and on from it along every axis."""
        ends = np.eye(len(self.positions))
        paths = [[*(ends[other] - ends[site]), *offset] for site, other, offset, _ in self.bonds]
        return bool(np.linalg.matrix_rank(paths) < len(ends) - 1 + self.axes)

    def _bonds(self, name: str, given: Any, taken: Sequence[Bond]) -> tuple[Bond, ...]:
        seen = {bond.one_way() for bond in taken}
        if given is None:
            return self._directed(self._nearest(name, seen))
        if not isinstance(given, Iterable):
            raise InputError(f"{name} must be a list of bonds, not {given!r}")
        for bond in (bonds := [*map(self._checked_bond, given)]):
            if bond.one_way() in seen:
                raise InputError(f"the bond {bond[:3]} is there twice; give it once, from one end")
            seen.add(bond.one_way())
        directions = sorted({bond.direction for bond in bonds})
        if directions == [-1]:
            return self._directed(bonds)
        if directions != list(range(len(directions))):
            raise InputError(
                f"give a direction to all of the {name} or to none, and count the directions from "
                f"0 with none left out; found {[each for each in directions if each >= 0]}"
            )
        return tuple(bonds)

    def _checked_bond(self, bond: Any) -> Bond:
        try:
            site, other, offset, *direction = bond
            offset = list(offset) if isinstance(offset, Iterable) else [offset]
        except (TypeError, ValueError):
            offset = direction = []
        is_whole = all(isinstance(step, numbers.Real) and step % 1 == 0 for step in offset)
        if len(offset) != self.axes or len(direction) > 1 or not is_whole:
            raise InputError(
                "a bond is (site, other site, offset) or (site, other site, offset, direction), "
                f"where the offset has a whole number of cells for each axis; not {bond!r}"
            )
        ends = [whole_number("a bond's site", end) for end in (site, other)]
        if max(ends) >= len(self.positions):
            raise InputError(
                f"the bond {bond!r} names site {max(ends)}, but the cell's sites count from 0 to "
                f"{len(self.positions) - 1}; give each site its place in positions"
            )
        if site == other and not any(offset):
            raise InputError(f"the bond {bond!r} joins a site to itself")
        if max(map(abs, offset)) > _MOST_SITES_A_CELL:
            raise InputError(f"the bond {bond!r} reaches over {_MOST_SITES_A_CELL} cells")
        checked = [whole_number("a bond's direction", each) for each in direction]
        return Bond(ends[0], ends[1], tuple(map(int, offset)), *checked)

    def _nearest(self, name: str, taken: set[Any]) -> list[Bond]:
        """Return the shortest of the bonds that are not taken."""
        positions, vectors = np.array(self.positions), np.array(self.vectors)
        # The first site has some image along an axis that is free, and no bond need be longer.
        axes = np.eye(self.axes, dtype=int)
        images = (Bond(0, 0, tuple(k * axis)) for k in range(1, len(taken) + 2) for axis in axes)
        free = [image for image in images if image.one_way() not in taken]
        longest = np.linalg.norm(self._spans(free), axis=1).min() * (1 + _TOLERANCE)
        reach = np.floor(
            np.ptp(positions @ np.linalg.pinv(vectors), axis=0) + longest / self.heights
        )
        if np.prod(2 * reach + 1) * len(positions) ** 2 > _MOST_PAIRS:
            advice = f"list its {name}" + ", or give [] for none" * bool(taken)
            raise InputError(f"this cell is too large or too skewed to search; {advice}")
        offsets = np.indices(2 * reach.astype(int) + 1).reshape(self.axes, -1).T - reach.astype(int)
        gaps = positions[None, :, None] - positions[:, None, None] + offsets @ vectors
        lengths = np.linalg.norm(gaps, axis=3)
        found: set[Any] = set()
        for index in np.argsort(lengths, axis=None)[len(positions) :]:  # None is its own neighbour.
            site, other, step = map(int, np.unravel_index(index, lengths.shape))
            if lengths.flat[index] > longest:
                break
            if (bond := Bond(site, other, tuple(offsets[step].tolist())).one_way()) not in taken:
                longest = longest if found else lengths.flat[index] * (1 + _TOLERANCE)
                found.add(bond)
        return list(itertools.starmap(Bond, sorted(found)))

    def _directed(self, bonds: Sequence[Bond]) -> tuple[Bond, ...]:
        """Number the directions: those of the vectors first, and the rest as they appear."""
        spans = np.vstack([self.vectors, self._spans(bonds)])
        spans /= np.linalg.norm(spans, axis=1, keepdims=True)
        is_parallel = 1 - (spans[self.axes :] @ spans.T) ** 2 < (4 * _TOLERANCE) ** 2
        directions = np.unique(is_parallel.argmax(axis=1), return_inverse=True)[1].tolist()
        return tuple(Bond(*bond[:3], each) for bond, each in zip(bonds, directions, strict=True))


def _checked_vectors(given: Any) -> Floats:
    vectors = real_array("vectors", given)
    if vectors.ndim != 2 or not 1 <= len(vectors) <= _MOST_AXES:
        raise InputError(
            f"vectors must list a vector for each of 1 to {_MOST_AXES} axes, as in "
            f"[(1, 0), (0, 1)], not {given!r:.80}"
        )
    if np.linalg.matrix_rank(vectors, rtol=_TOLERANCE**2) < len(vectors):
        raise InputError(
            f"a cell's vectors must be linearly independent, unlike {vectors.tolist()}"
        )
    return vectors


def _checked_positions(given: Any, components: int) -> Floats:
    positions = np.zeros((1, components)) if given is None else real_array("positions", given)
    if positions.shape[1:] != (components,) or not 1 <= len(positions) <= _MOST_SITES_A_CELL:
        raise InputError(
            f"positions must list from 1 to {_MOST_SITES_A_CELL} sites, each with {components} "
            f"coordinates as the vectors have, not {given!r:.80}"
        )
    return positions


def _as_lists(value: Any) -> Any:
    return list(map(_as_lists, value)) if isinstance(value, tuple) else value
