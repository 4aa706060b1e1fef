"""Unit cells, and the lattices that they make."""

import collections
import hashlib
import json
import warnings

import networkx as nx
import numpy as np
import pytest

import anneal
from problems.ising.lab import CELLS, Lattice, LatticeIsing, UnitCell
from problems.ising.model import stencil_of

PLANE = [(1, 0), (0, 1)]
FCC = UnitCell([(0, 1, 1), (1, 0, 1), (1, 1, 0)])
HEXAGONS = UnitCell([(1.5, 0.866), (1.5, -0.866)], [(0, 0), (1, 0)])
LADDER = UnitCell([(1, 0)], [(0, 0), (0, 1)])


def pairs(bonds):
    return collections.Counter(map(frozenset, np.asarray(bonds).tolist()))


@pytest.mark.parametrize(
    ("cell", "first", "second"),
    [
        *[("chain", 2, 2), ("square", 4, 4), ("triangular", 6, 6), ("honeycomb", 3, 6)],
        *[("kagome", 4, 4), ("cubic", 6, 12), (FCC, 12, 6), (HEXAGONS, 3, 6), (LADDER, 3, 2)],
        (UnitCell([(1, 0), (7, 1)]), 4, 4),
        (UnitCell(np.eye(4)), 8, 24),
    ],
)
def test_a_lattice_has_its_coordination_numbers(cell, first, second):
    lattice = Lattice(cell, 6)
    assert set(np.bincount(lattice.bonds.ravel())) == {first}
    assert set(np.bincount(lattice.second_bonds.ravel())) == {second}


@pytest.mark.parametrize("cell", [*CELLS, FCC, HEXAGONS, LADDER])
def test_bonds_join_the_nearest_sites_and_second_bonds_the_next(cell):
    lattice = Lattice(cell, (5, 4, 3)[: Lattice(cell, 4).cell.axes], periodic=False)
    lengths = np.linalg.norm(lattice.positions[:, None] - lattice.positions, axis=2).round(2)
    for bonds, length in zip(
        [lattice.bonds, lattice.second_bonds], np.unique(lengths)[1:3], strict=True
    ):
        assert pairs(bonds) == pairs(np.argwhere(np.triu(lengths == length)))


def test_the_lattices_are_those_of_networkx():
    def assert_same(lattice, graph):
        assert nx.vf2pp_is_isomorphic(nx.Graph(lattice.to_networkx()), graph)

    hexagons = nx.hexagonal_lattice_graph(2, 4, periodic=True)
    assert_same(Lattice("square", (5, 3)), nx.grid_2d_graph(5, 3, periodic=True))
    assert_same(Lattice("cubic", (2, 3, 4), periodic=False), nx.grid_graph((2, 3, 4)))
    assert_same(Lattice(LADDER, 7), nx.circular_ladder_graph(7))
    assert_same(Lattice("honeycomb", 4), hexagons)
    assert_same(Lattice("kagome", 3), nx.line_graph(nx.Graph(Lattice(HEXAGONS, 3).to_networkx())))


@pytest.mark.parametrize(
    ("name", "spacing"),
    [("square", 1), ("triangular", 0.75**0.5), ("honeycomb", 1.5), ("kagome", 3**0.5)],
)
def test_layers_lie_so_far_apart(name, spacing):
    assert Lattice(name, 4).layer_spacing == pytest.approx(spacing)


@pytest.mark.parametrize(
    ("name", "angles"),
    [
        ("square", [0, 90]),
        ("triangular", [150, 90, 30]),
        ("honeycomb", [0, 120, 60]),
        ("kagome", [30, 90, 150]),
    ],
)
def test_a_direction_takes_the_bonds_at_one_angle(name, angles):
    for angle, coupling in zip(angles, np.eye(len(angles)), strict=True):
        model = LatticeIsing(name, 4, periodic=False, coupling=coupling)
        _, rows, columns, _ = stencil_of(model).pairs()
        x, y = (model.lattice.positions[columns] - model.lattice.positions[rows]).T
        assert set(np.degrees(np.arctan2(y, x)).round() % 180) == {angle}


def test_the_five_lattices_of_the_first_release_have_its_sites_bonds_and_disorder():
    found = []
    for name in ("chain", "square", "triangular", "honeycomb", "cubic"):
        for size, periodic in (2, True), (4, True), (5, False):
            model = LatticeIsing(name, size, periodic=periodic, disorder="bimodal", seed=3)
            lattice, drawn = model.lattice, model.realization(2).to_ising().quadratic
            found += [repr(model), repr(lattice), model.options, model.identity(), lattice.shape]
            found += [lattice.neighbours.tolist(), lattice.bonds.tolist(), drawn.tolist()]
    assert hashlib.sha256(json.dumps(found).encode()).hexdigest()[:16] == "4c06b2f40ef7fdd0"


@pytest.mark.parametrize(
    ("vectors", "positions"),
    [([(1, 0), (0.5, 0.87)], None), ([[1]], [[0], [0.4]]), ([(1, 0)], [(0, 0), (0, 2)])],
)
def test_nearest_sites_that_leave_the_lattice_in_pieces_are_pointed_out(vectors, positions):
    with pytest.warns(anneal.AnnealWarning, match="separate pieces"):
        cell = UnitCell(vectors, positions)
    assert not nx.is_connected(Lattice(cell, 4).to_networkx())
    with warnings.catch_warnings(action="error"):
        UnitCell(vectors, positions, cell.bonds)
        for whole in (*CELLS.values(), FCC, LADDER):
            UnitCell(whole.vectors, whole.positions)


def test_a_cell_may_have_no_second_bonds():
    cell = UnitCell(PLANE, second_bonds=[])
    assert UnitCell(**cell.as_json()) == cell
    assert Lattice(cell, 3).second_bonds.shape == (0, 2)
    assert LatticeIsing(cell, 3).energy(np.ones(9)) == -18
    for coupling in 0.5, [0.5]:
        with pytest.raises(anneal.InputError, match="no such bonds"):
            LatticeIsing(cell, 3, second_coupling=coupling)


def test_a_cell_is_rebuilt_from_its_json():
    for cell in (*CELLS.values(), FCC, LADDER):
        assert UnitCell(**json.loads(json.dumps(cell.as_json()))) == cell


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"vectors": [1, 0]}, "a vector for each"),
        ({"vectors": [(1, 0), (2, 0)]}, "linearly independent"),
        ({"vectors": [(1, 0), (0, np.nan)]}, "finite"),
        ({"vectors": [(1, 0), (1, 1e-4)], "positions": [(0, 0), (0.5, 9)]}, "too skewed"),
        ({"positions": [(0, 0, 0)]}, "each with 2 coordinates"),
        ({"positions": [(0, 0), (1, 0)]}, "sites 0 and 1 fall on the same place"),
        ({"bonds": []}, "one or more bonds"),
        ({"bonds": [(0, 0)]}, "a bond is"),
        ({"bonds": [(0, 0, (1,))]}, "a bond is"),
        ({"bonds": [(0, 0, (0.5, 0))]}, "a bond is"),
        ({"bonds": [(0, 1, (1, 0))]}, "names site 1"),
        ({"bonds": [(0, 0, (0, 0))]}, "to itself"),
        ({"bonds": [(0, 0, (1, 0)), (0, 0, (-1, 0))]}, "twice"),
        ({"second_bonds": [(0, 0, (1, 0))]}, "twice"),
        ({"bonds": [(0, 0, (1, 0), 0), (0, 0, (0, 1))]}, "to all of the bonds or to none"),
        ({"bonds": [(0, 0, (1, 0), 1), (0, 0, (0, 1), 2)]}, "none left out"),
        ({"block": (2, 2)}, "a place for each of the 1 sites"),
        ({"name": "two\nlines"}, "a line of text"),
    ],
)
def test_a_cell_that_cannot_be_is_refused(arguments, message):
    with pytest.raises(anneal.InputError, match=message):
        UnitCell(**{"vectors": PLANE} | arguments)
