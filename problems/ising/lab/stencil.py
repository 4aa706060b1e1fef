"""Bonds as compiled code reads them: once for each kind of site, however many sites there are."""

from typing import Any, NamedTuple

import numpy as np

from anneal.kernels import Floats
from problems.ising.lab.lattice import Lattice
from problems.ising.model import SpinModel


class Stencil(NamedTuple):
    """Site i has the entries from `starts[kinds[i]]` up to the next start, one for each bond.

    A uniform lattice has at most 64 kinds. On a graph or with disorder, each site is its own.
    """

    kinds: np.ndarray
    starts: np.ndarray
    #: By entry: the neighbour's number less the site's, J, and −1 where J is negative or else 0.
    offsets: np.ndarray
    couplings: Floats
    negations: np.ndarray
    #: By kind: h, and the spin in a state that satisfies every bond, or 1 if there is none.
    fields: Floats
    pattern: np.ndarray

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy's arrays would be writable again, and need machine code of their own."""
        return _read_only, tuple(self)


def _read_only(*arrays: np.ndarray) -> Stencil:
    for array in arrays:
        array.flags.writeable = False
    return Stencil(*arrays)


def _stencil(
    kinds: np.ndarray,
    starts: np.ndarray,
    offsets: np.ndarray,
    couplings: Floats,
    fields: Floats,
    pattern: np.ndarray,
) -> Stencil:
    """Fix the types, so that one piece of machine code serves every model."""
    return _read_only(
        kinds.astype(np.uint32, copy=False),
        starts.astype(np.uint32),
        offsets.astype(np.int32),
        couplings.astype(np.float64),
        -(couplings < 0).astype(np.int8),
        fields.astype(np.float64),
        pattern.astype(np.int8),
    )


def lattice_stencil(lattice: Lattice, couplings: float | Floats, field: float) -> Stencil:
    """`couplings` is one number, or has a row for each site and a column for each direction."""
    if isinstance(couplings, np.ndarray):
        kinds = sites = np.arange(lattice.sites)
        around = lattice.around(sites)
        behind = around[:, couplings.shape[1] :]
        each = np.hstack([couplings, np.take_along_axis(couplings, behind, axis=0)])
        is_staggered = False
    else:
        kinds, sites = lattice.kinds()
        around = lattice.around(sites)
        each = np.full(around.shape, couplings)
        is_staggered = couplings < 0 and lattice.is_bipartite
    exists = (around >= 0) & (each != 0)
    return _stencil(
        kinds,
        np.append(0, np.cumsum(exists.sum(axis=1))),
        (around - sites[:, None])[exists],
        each[exists],
        np.full(len(sites), field),
        1 - 2 * is_staggered * lattice.parities(sites),
    )


def graph_stencil(model: SpinModel, pattern: np.ndarray) -> Stencil:
    pairs = model.pairs
    offsets = pairs.columns - pairs.rows
    sites = np.arange(model.size)
    return _stencil(sites, model.row_starts, offsets, -pairs.weights, -model.linear, pattern)


def satisfying_pattern(model: SpinModel) -> np.ndarray | None:
    """Return spins that satisfy every bond, or None if the bonds are frustrated."""
    from scipy import sparse

    # A vertex for each spin up and each spin down, joined where a bond allows the two together.
    pairs, size = model.pairs, model.size
    across = size * (pairs.weights > 0)
    rows = np.concatenate([pairs.rows, pairs.rows + size])
    columns = np.concatenate([pairs.columns + across, pairs.columns + size - across])
    cover = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(2 * size, 2 * size))
    up, down = sparse.csgraph.connected_components(cover, directed=False)[1].reshape(2, size)
    return None if (up == down).any() else np.where(up < down, 1, -1)
