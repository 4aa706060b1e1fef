"""The `near=` argument: each item's nearest others."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from anneal.errors import InputError
from anneal.spaces.arrays import Integers, frozen, is_sparse, numbers_below, numeric
from anneal.spaces.axes import Axis, is_pandas

NEAREST_KEPT = 20
_BLOCK_ENTRIES = 2**20


def nearest(near: Any, items: Axis) -> Integers:
    """Return items x k numbers, nearest first, from distances or from such numbers.

    A square matrix holds distances, unless it can only be their `argsort`: each row has every
    item's number once, and the diagonal is not all zeros.
    """
    count = items.count
    if near is None:
        return frozen(np.empty((count, 0)))
    if is_sparse(near):
        raise InputError(f"near can't be sparse; give {count} x k numbers of each one's nearest")
    table = numeric("near", _aligned(near, items))
    if table.ndim != 2 or len(table) != count or table.shape[1] > count:
        has_depot = table.shape == (count + 1, count + 1)
        raise InputError(
            f"near has shape {table.shape}, but {items} need {count} x {count} distances, or "
            f"{count} x k numbers of each one's nearest"
            + "; if row 0 is a depot, pass distances[1:, 1:]"
            * has_depot
        )
    if table.shape[1] == count and not _is_ranking(table):
        height = max(1, _BLOCK_ENTRIES // count)
        blocks = [_ranked(table, top, height, items) for top in range(0, count, height)]
        return frozen(np.concatenate(blocks))
    what = f"near, unless it is {count} x {count} distances,"
    return frozen(_without_self(numbers_below(what, table, count)))


def _aligned(near: Any, items: Axis) -> Any:
    if not (is_pandas(near) and near.ndim == 2):
        return near
    if near.shape[0] != near.shape[1]:
        return items.aligned("near", near)
    if near.index.is_unique and set(near.columns) == set(near.index):
        near = near.loc[:, near.index]
    elif [*map(str, near.columns)] == [*map(str, near.index)]:  # A CSV's header is read as text.
        near = near.set_axis(near.index, axis=1)
    return items.aligned("near", items.aligned("near", near), 1)


def _is_ranking(square: NDArray[Any]) -> bool:
    everyone = np.arange(len(square))
    rows_hold_everyone = ((np.sort(row) == everyone).all() for row in square)
    return bool(square.diagonal().any()) and all(rows_hold_everyone)


def _ranked(distances: NDArray[Any], top: int, height: int, items: Axis) -> Integers:
    """Rank a block of rows. Ties go to the lower number, so that every machine agrees."""
    block, kept = distances[top : top + height].astype(float), min(NEAREST_KEPT, items.count - 1)
    rows = np.arange(len(block))
    block[rows, top + rows] = 0
    for row, column in np.argwhere(np.isnan(block))[:1]:
        raise InputError(
            f"near has NaN from {items.name(top + row)} to {items.name(column)}; "
            "use inf for a pair that is not near"
        )
    block[rows, top + rows] = np.nan  # It sorts after even inf, and equals nothing.
    limit = np.partition(block, kept - 1)[:, [kept - 1]]
    closer, tied = block < limit, block == limit
    room = kept - closer.sum(axis=1, keepdims=True)
    chosen = np.nonzero(closer | tied & (tied.cumsum(axis=1) <= room))[1].reshape(len(block), kept)
    order = np.take_along_axis(block, chosen, 1).argsort(kind="stable")
    return np.take_along_axis(chosen, order, 1)


def _without_self(ranking: Integers) -> Integers:
    """Drop each item from its own row, where a k-d tree's query puts it."""
    is_self = ranking == np.arange(len(ranking))[:, None]
    width = ranking.shape[1] - is_self.sum(axis=1).max()
    return np.take_along_axis(ranking, is_self.argsort(kind="stable"), 1)[:, :width]
