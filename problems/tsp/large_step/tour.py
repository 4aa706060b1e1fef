"""A tour as an array, and trial moves as a short list of its pieces.

A search cuts and reorders pieces, at a cost that doesn't depend on the number of cities. Only a
move that is kept gets written to the array. Within a search, cities are known by their offset
along the array from an origin, in a direction: a piece is a first and a last offset.
"""

from typing import Any, NamedTuple

import numpy as np

from anneal.native import inline
from problems.tsp.metrics import Cities
from problems.tsp.tuning import ROUGH_SPAN

MOST_PIECES = 32
#: The entries of `Tour.marks`.
HEAD, WAITING, ANCHOR, LOW, HIGH, IS_ROUGH = range(6)


class Tour(NamedTuple):
    order: Cities
    #: Where each city is in `order`.
    place: Cities
    #: The order as last accepted. It differs only from `LOW` to `HIGH` places after `ANCHOR`.
    accepted: Cities
    #: A ring of the `WAITING` cities from which a move may be found, beginning at `HEAD`.
    queue: Cities
    is_queued: Cities
    scratch: Cities
    pieces: Cities
    #: While it `IS_ROUGH`, only single moves are made, and only if they rewrite little.
    marks: Cities

    @classmethod
    def of(cls, order: Cities) -> "Tour":
        """Return a tour with every city waiting."""
        n = len(order)
        tour = cls._make(
            (
                *np.ones((6, n), np.uint32),
                np.zeros((MOST_PIECES, 2), np.int64),
                np.zeros(6, np.int64),
            )
        )
        tour.order[:] = tour.accepted[:] = tour.queue[:] = order
        tour.place[order], tour.marks[WAITING] = np.arange(n), n
        return tour


@inline
def wrap(place: int, n: int) -> Any:
    """Bring a place from -n to 2n into the array. Unsigned, it indexes with no test of its sign."""
    if place < 0:
        place += n
    return np.uint32(place - n if place >= n else place)


@inline
def enqueue(tour: Tour, city: Any) -> None:
    if not tour.is_queued[city]:
        tour.is_queued[city] = 1
        tour.queue[wrap(tour.marks[HEAD] + tour.marks[WAITING], len(tour.order))] = city
        tour.marks[WAITING] += 1


@inline
def dequeue(tour: Tour) -> Any:
    city = tour.queue[tour.marks[HEAD]]
    tour.is_queued[city] = 0
    tour.marks[HEAD] = wrap(tour.marks[HEAD] + 1, len(tour.order))
    tour.marks[WAITING] -= 1
    return city


@inline
def locate(pieces: Cities, offset: int) -> tuple[int, int, int]:
    """Return a city's rank along the pieces, and the offsets before and after it in its piece.

    These are -1 at the ends of a piece, so a search never cuts a leg that it has added.
    """
    rank = piece = 0
    while True:
        first, last = pieces[piece, 0], pieces[piece, 1]
        if (offset - first) * (last - offset) >= 0:
            step = 1 if first <= last else -1
            before = -1 if offset == first else offset - step
            after = -1 if offset == last else offset + step
            return rank + abs(offset - first), before, after
        rank += abs(last - first) + 1
        piece += 1


@inline
def cut(pieces: Cities, count: int, rank: int) -> int:
    """Split a piece so that a new one begins at `rank`, and return the new one's index."""
    piece = 0
    while rank > abs(pieces[piece, 1] - pieces[piece, 0]):
        rank -= abs(pieces[piece, 1] - pieces[piece, 0]) + 1
        piece += 1
    for later in range(count, piece, -1):
        pieces[later, 0], pieces[later, 1] = pieces[later - 1, 0], pieces[later - 1, 1]
    step = 1 if pieces[piece, 0] <= pieces[piece, 1] else -1
    pieces[piece + 1, 0] = pieces[piece, 0] + step * rank
    pieces[piece, 1] = pieces[piece + 1, 0] - step
    return piece + 1


@inline
def turn(pieces: Cities, start: int, stop: int) -> None:
    """Reverse the path through `pieces[start:stop]`."""
    for low in range(start, stop):
        high = start + stop - 1 - low
        pieces[low, 0], pieces[high, 1] = pieces[high, 1], pieces[low, 0]


@inline
def commit(tour: Tour, origin: int, direction: int, count: int) -> bool:
    """Write the pieces to the array, leaving the longest where it is, and queue their ends.

    Return False if that is too much work for a rough tour.
    """
    order, pieces, n = tour.order, tour.pieces, len(tour.order)
    longest = 0
    for piece in range(count):
        if abs(pieces[piece, 1] - pieces[piece, 0]) > abs(pieces[longest, 1] - pieces[longest, 0]):
            longest = piece
    if tour.marks[IS_ROUGH] and n - abs(pieces[longest, 1] - pieces[longest, 0]) > ROUGH_SPAN:
        return False
    for end in range(2 * count):
        enqueue(tour, order[wrap(origin + direction * pieces[end >> 1, end & 1], n)])
    moved = 0
    for later in range(1, count):
        piece = wrap(longest + later, count)
        first, last = pieces[piece, 0], pieces[piece, 1]
        place, step = origin + direction * first, direction if first <= last else -direction
        for _ in range(abs(last - first) + 1):
            tour.scratch[np.uint32(moved)] = order[wrap(place, n)]
            place, moved = place + step, moved + 1
    first, last = pieces[longest, 0], pieces[longest, 1]
    step = direction if first <= last else -direction
    edge = wrap(origin + direction * last, n)
    for index in range(moved):
        city, place = tour.scratch[index], wrap(edge + step * (index + 1), n)
        order[place], tour.place[city] = city, place
    low = wrap(wrap(edge + 1 if step > 0 else edge - moved, n) - tour.marks[ANCHOR], n)
    tour.marks[LOW] = 0 if low + moved > n else min(tour.marks[LOW], low)
    tour.marks[HIGH] = min(n, max(tour.marks[HIGH], low + moved))
    return True


@inline
def begin_trial(tour: Tour, city: Any) -> None:
    n = len(tour.order)
    tour.marks[ANCHOR] = wrap(tour.place[city] + n // 2, n)
    tour.marks[LOW], tour.marks[HIGH] = n, 0


@inline
def end_trial(tour: Tour, keep: bool) -> None:
    """Accept or undo all that was committed since `begin_trial`."""
    n, anchor = len(tour.order), tour.marks[ANCHOR]
    for offset in range(tour.marks[LOW], tour.marks[HIGH]):
        place = wrap(anchor + offset, n)
        if keep:
            tour.accepted[place] = tour.order[place]
        else:
            city = tour.accepted[place]
            tour.order[place], tour.place[city] = city, place
