"""States of a space at which to read a problem's energies, for its identity.

Stored work holds those energies, so what is drawn here must never change. That is why it uses
none of the space's own moves, starts or repairs, which any release may retune.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from anneal.native import Rng
from anneal.spaces import Assignment, Box, Lists, Permutation, Product, Space


def probe_states(space: Space, count: int, rng: Rng) -> list[Any]:
    """Return so many states, less any outside the space, where a user's code need not work.

    Only `sizes` and `allowed` together can put one there.
    """
    states = (_drawn(space, rng) for _ in range(count))
    return [state for state in states if not space.changes_needed(state)]


def _drawn(space: Any, rng: Rng) -> Any:
    match space:
        case Product():
            return space.state_of([_drawn(factor, rng) for factor in space.factors.values()])
        case Assignment() if space.is_bounded:
            return _dealt(space, rng)
        case Assignment():
            return _picked(space.pins, space.allowed, space.value_count, rng).reshape(space.shape)
        case Permutation():
            return _shuffled(np.repeat(np.arange(len(space.repeats)), space.repeats), rng)
        case Lists():
            list_of = _picked(space.pins, space.allowed, space.list_count, rng)
            if space.optional:
                list_of[(space.pins < 0) & (rng.random(space.size) < 0.25)] = -1
            lists: list[list[int]] = [[] for _ in range(space.list_count)]
            for item in _shuffled(np.flatnonzero(list_of >= 0), rng).tolist():
                lists[list_of[item]].append(item)
            return space.from_lists(lists)
        case Box():
            point = space.low + rng.random(space.size) * (space.high - space.low + space.integer)
            point = np.where(space.integer, np.floor(point), point)
            return space.as_state(point.clip(space.low, space.high))


def _shuffled(values: NDArray[Any], rng: Rng) -> NDArray[Any]:
    return values[rng.random(len(values)).argsort(kind="stable")]


def _picked(pins: NDArray[Any], mask: NDArray[Any] | None, count: int, rng: Rng) -> NDArray[Any]:
    """Return each cell's pin, or else an allowed value, or -1 if there is none."""
    shares = rng.random(len(pins))
    if mask is None:
        values = (shares * count).astype(np.int64)
    else:
        pairs = zip(map(np.flatnonzero, mask), shares, strict=True)
        values = np.array([row[int(share * len(row))] if len(row) else -1 for row, share in pairs])
    return np.where(pins < 0, values, pins)


def _dealt(space: Assignment, rng: Rng) -> NDArray[Any]:
    """Give each value its least, and deal out the other cells in turn among those with room."""
    pinned = np.bincount(space.pins[space.pins >= 0], minlength=space.value_count)
    counts = np.maximum(space.least, pinned)
    while spare := space.size - counts.sum():
        with_room = np.flatnonzero(counts < space.most)[:spare]
        counts[with_room] += np.minimum(spare // len(with_room), (space.most - counts)[with_room])
    state = space.pins.copy()
    state[state < 0] = _shuffled(np.repeat(np.arange(space.value_count), counts - pinned), rng)
    return state
