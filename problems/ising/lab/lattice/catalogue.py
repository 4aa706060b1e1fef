"""The lattices that have a name, with bonds of length 1.

Disorder is drawn for a site's bonds in the order in which they stand here, so that must stay.
"""

import math

from problems.ising.lab.lattice.cell import UnitCell

_ROOT = math.sqrt(3)

CELLS = {
    cell.name: cell
    for cell in (
        UnitCell([[1]], bonds=[(0, 0, [1])], name="chain"),
        UnitCell([[1, 0], [0, 1]], bonds=[(0, 0, [0, 1]), (0, 0, [1, 0])], name="square"),
        UnitCell(
            [[_ROOT / 2, -0.5], [0, 1]],
            bonds=[(0, 0, [0, 1]), (0, 0, [1, 0]), (0, 0, [1, 1])],
            name="triangular",
        ),
        # A brick wall: a square grid that lacks every other bond between its rows.
        UnitCell(
            [[3, 0], [0, _ROOT]],
            [[0.5, 0], [0, _ROOT / 2], [1.5, 0], [2, _ROOT / 2]],
            [
                *[(0, 1, [0, 0]), (1, 0, [0, 1]), (2, 3, [0, 0]), (3, 2, [0, 1])],
                *[(0, 2, [0, 0]), (3, 1, [1, 0])],
            ],
            block=[2, 2],
            name="honeycomb",
        ),
        UnitCell(
            [[_ROOT, 1], [0, 2]],
            [[0, 0], [_ROOT / 2, 0.5], [0, 1]],
            [
                *[(0, 1, [0, 0]), (0, 2, [0, 0]), (1, 2, [0, 0])],
                *[(1, 0, [1, 0]), (2, 0, [0, 1]), (2, 1, [-1, 1])],
            ],
            name="kagome",
        ),
        UnitCell(
            [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
            bonds=[(0, 0, [0, 0, 1]), (0, 0, [0, 1, 0]), (0, 0, [1, 0, 0])],
            name="cubic",
        ),
    )
}
