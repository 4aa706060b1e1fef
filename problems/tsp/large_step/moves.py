"""The two halves of a large step: a random kick, and a repair (Lin and Kernighan, 1973)."""

import math
from typing import Any

import numpy as np

from anneal.native import Rng, inline
from problems.tsp.large_step.network import IN, OUT, Network, cost
from problems.tsp.large_step.tour import IS_ROUGH, Tour, cut, locate, turn, wrap
from problems.tsp.tuning import DEPTH, LONGEST_STRIDE

#: Gains below this many units are taken for rounding error.
TOLERANCE = 2.0**-30
#: A kick that costs more units than this would drown the small terms of the running length.
_DEAREST_KICK = 2.0**36

# A 3-opt move cuts the path into A, B and the rest. It then reverses A, B and the two together,
# or leaves out one of the three.
_KEEP_A, _KEEP_B, _KEEP_ORDER, _SWAP = range(4)


@inline
def kick(network: Network, tour: Tour, city: Any, rng: Rng) -> tuple[int, int, float]:
    """Lay out a double bridge near `city`, on cuts that a random walk over candidates finds.

    Return the origin, the number of pieces (0 if there is no room) and the change in length.
    """
    order, pieces, n = tour.order, tour.pieces, len(tour.order)
    dummy, width = len(network.distances.table), network.candidates.shape[2]
    origin = count = 0
    change = 0.0
    stride = 1 + rng.integers(LONGEST_STRIDE)
    for _ in range(12):
        place = wrap(tour.place[city] + rng.integers(2), n)
        length = cost(network, OUT, order[wrap(place - 1, n)], order[place])
        if count == 0:
            origin = place
        offset = np.int64(wrap(place - origin, n))
        if length > -math.inf and (count == 0 or locate(pieces, offset)[1] >= 0):
            if count == 0:
                pieces[0, 0], pieces[0, 1] = 0, n - 1
            else:
                cut(pieces, count, offset)
            count, change = count + 1, change - length
            if count == 4:
                break
        for _ in range(stride):
            other = network.candidates[
                rng.integers(len(network.candidates)), city, rng.integers(width)
            ]
            if other != dummy:
                city = other
    if count < 3:
        return 0, 0, 0.0
    turn(pieces, 0, count)
    for piece in range(count):
        turn(pieces, piece, piece + 1)
    for piece in range(count):
        last, first = pieces[piece, 1], pieces[wrap(piece + 1, count), 0]
        change += cost(network, OUT, order[wrap(origin + last, n)], order[wrap(origin + first, n)])
    return origin, count if change < _DEAREST_KICK * network.unit else 0, change


@inline
def find_move(network: Network, tour: Tour, way: int, t2: Any) -> tuple[int, int, float]:
    """Look for a chain of 3-opt moves that shortens the tour, beginning with a leg at `t2`.

    Cutting that leg leaves a path from a free end, t2, to t1. A move joins the free end to a
    candidate t3, cuts t3 from t4, joins t4 to t5 and cuts t5 from t6, the new free end. If none
    closes into a shorter tour, the chain goes on from the one with most in hand. With one-way
    distances only moves that reverse nothing are tried.

    Return the direction, the number of pieces (0 if nothing was found) and the change in length.
    """
    order, pieces, n = tour.order, tour.pieces, len(tour.order)
    candidates, costs, one_way = network.candidates, network.costs, network.one_way
    tolerance, side = TOLERANCE * network.unit, way * one_way
    origin, direction = np.int64(tour.place[t2]), 1 if way == IN else -1
    t1 = order[wrap(origin - direction, n)]
    in_hand = cost(network, way, t2, t1)
    pieces[0, 0], pieces[0, 1], count = 0, n - 1, 1
    for _ in range(1 if tour.marks[IS_ROUGH] else DEPTH):
        o2 = pieces[0, 0]
        t2 = order[wrap(origin + direction * o2, n)]
        most, gain, best = 0.0, 0.0, (0, 0, 0)
        for i in range(candidates.shape[2]):
            g1 = in_hand - costs[side, t2, i]
            if g1 <= tolerance or gain > tolerance:
                break
            t3 = candidates[side, t2, i]
            o3 = wrap(direction * (tour.place[t3] - origin), n)
            if o3 == o2 - 1 or (o3 == o2 + 1 and not one_way):  # A leg of the tour, cut or not.
                continue
            r3, before3, after3 = locate(pieces, o3)
            # Cutting before t3 leaves a path. Cutting after it leaves a loop, for t5 to open.
            for leaves_loop in range(one_way, 2):
                o4 = after3 if leaves_loop else before3
                if o4 < 0 or gain > tolerance:
                    continue
                t4 = order[wrap(origin + direction * o4, n)]
                g2 = g1 + cost(network, way, t4, t3)
                if not leaves_loop and g2 - cost(network, way, t4, t1) > tolerance:
                    turn(pieces, 0, cut(pieces, count, r3))
                    return direction, count + 1, cost(network, way, t4, t1) - g2
                for j in range(candidates.shape[2]):
                    g3 = g2 - costs[side, t4, j]
                    if g3 <= tolerance or gain > tolerance:
                        break
                    t5 = candidates[side, t4, j]
                    o5 = wrap(direction * (tour.place[t5] - origin), n)
                    if o5 == o4 - 1 or (o5 == o4 + 1 and not one_way):
                        continue
                    r5, before5, after5 = locate(pieces, o5)
                    if leaves_loop and r5 > r3:
                        continue
                    for option in range(2 if leaves_loop and not one_way else 1):
                        if option == 1:
                            o6, move = before5, (r5, r3 + 1, _KEEP_ORDER)
                        elif leaves_loop:
                            o6, move = after5, (r5 + 1, r3 + 1, _SWAP)
                        elif r5 < r3:
                            o6, move = after5, (r5 + 1, r3, _KEEP_A)
                        else:
                            o6, move = before5, (r3, r5, _KEEP_B)
                        if o6 < 0:
                            continue
                        t6 = order[wrap(origin + direction * o6, n)]
                        g4 = g3 + cost(network, way, t6, t5)
                        gain = g4 - cost(network, way, t6, t1)
                        if gain > tolerance or g4 > most:
                            most, best = g4, move
                        if gain > tolerance:
                            break
        if best[1] == 0:
            break
        b, rest = cut(pieces, count, best[0]), cut(pieces, count + 1, best[1])
        for part, (start, stop) in enumerate(((0, b), (b, rest), (0, rest))):
            if part != best[2]:
                turn(pieces, start, stop)
        in_hand, count = most, count + 2
        if gain > tolerance:
            return direction, count, -gain
    return direction, 0, 0.0
