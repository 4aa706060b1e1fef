"""Checking that a solution names each item as often as it must."""

from typing import Any

import numpy as np

from anneal.errors import InputError
from anneal.spaces.arrays import Integers
from anneal.spaces.axes import Axis, some


def read_members(solution: Any, holders: Axis, items: Axis) -> list[Integers]:
    """Return the items of each group or list. A dict may leave out those that are empty."""
    return [
        items.numbers(f"{holders.name(number)} of the solution", labels)
        for number, labels in enumerate(holders.one_each("the solution", solution, default=()))
    ]


def require_counts(what: str, named: Integers, items: Axis, least: Any, most: Any) -> None:
    counts = np.bincount(named, minlength=items.count)
    for item in np.flatnonzero((counts > most) | ((counts > 0) & (counts < least)))[:1]:
        wanted = np.broadcast_to(most, items.count)[item]
        raise InputError(
            f"{what} has {items.name(item)} {_times(counts[item])}, not {_times(wanted)}"
        )
    if len(lacking := np.flatnonzero(counts < least)):
        raise InputError(
            f"{what} lacks {len(lacking)} of {items}: {some(items.labels_of(lacking))}"
        )


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
