"""Giving each cell a value so that each value is taken by a number of cells within bounds."""

from typing import Any

import numpy as np

from anneal.spaces.arrays import Integers, Mask, starts_of


def rebalanced(values: Integers, least: Integers, most: Integers) -> Integers:
    """Meet the bounds with the fewest changes, where any cell may take any value."""
    counts = np.bincount(values, minlength=len(least))
    target = counts.clip(least, most)
    spare = len(values) - target.sum()
    room = most - target if spare > 0 else target - least
    target += np.sign(spare) * np.minimum(room, (abs(spare) - starts_of(room)[:-1]).clip(0))

    by_value = values.argsort(kind="stable")
    rank = np.arange(len(values)) - np.repeat(starts_of(counts)[:-1], counts)
    leaving = by_value[rank >= np.repeat(target, counts)]
    changed = values.copy()
    changed[leaving] = np.repeat(np.arange(len(least)), (target - counts).clip(0))
    return changed


def matched(values: Integers, mask: Mask, least: Integers, most: Integers) -> Integers:
    """Meet the bounds and the mask with few changes. A cell of value -1 has none yet.

    If they can't be met, the result is as near as can be, and may still hold -1.
    """
    # Cells without a value hold an extra one, which none may keep.
    extra = len(least)
    values = np.where(values < 0, extra, values)
    least, most = np.append(least, 0), np.append(most, 0)
    # A change that mends two bounds at once comes first.
    for give_above, take_below in (most, least), (most, most), (least, least):
        counts = np.bincount(values, minlength=extra + 1)
        supply, demand = (counts - give_above).clip(0), (take_below - counts).clip(0)
        if supply.any() and demand.any():
            _shift(values, mask, supply, demand)
    return np.where(values == extra, -1, values)


def _shift(values: Integers, mask: Mask, supply: Integers, demand: Integers) -> None:
    """Move as many cells as can be from supply to demand, along chains of allowed changes.

    Dinic's algorithm uses up the shortest chains first.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_flow

    # The nodes are the cells, then the values, the source and the sink.
    size, value_nodes = len(values), len(values) + np.arange(len(supply))
    source, sink = value_nodes[-1] + 1, value_nodes[-1] + 2
    cells, options = np.nonzero(mask)
    is_change = options != values[cells]
    arcs: list[tuple[Any, ...]] = [
        (source, value_nodes, supply),
        (size + values, np.arange(size), 1),
        (cells[is_change], size + options[is_change], 1),
        (value_nodes, sink, demand),
    ]
    tails, heads, capacities = np.hstack(
        [np.array(np.broadcast_arrays(*a), np.int32) for a in arcs]
    )
    network = csr_array((capacities, (tails, heads)), shape=(sink + 1, sink + 1))
    flow = maximum_flow(network, source, sink).flow.tocoo()
    is_made = (flow.data > 0) & (flow.row < size)
    values[flow.row[is_made]] = flow.col[is_made] - size
