"""The loop of large steps."""

import numpy as np

from anneal.kernels import Floats, accepts, observe
from anneal.native import Streams, borrow, jit, load_rng, store_rng
from problems.tsp.large_step.moves import TOLERANCE, find_move, kick
from problems.tsp.large_step.network import Network
from problems.tsp.large_step.tour import WAITING, Tour, begin_trial, commit, dequeue, end_trial
from problems.tsp.metrics import Cities
from problems.tsp.tuning import SEARCHES_A_STEP

#: Ends a repair that rounding errors would keep going.
_MOST_SEARCHES = 2000


@jit
def take_steps(
    network: Network,
    tour: Tour,
    best: Cities,
    stream: Streams,
    moments: Floats,
    length: float,
    record: float,
    temperature: float,
    steps: int,
    stop_at: float,
    kicks: bool,
) -> tuple[int, int, float, float]:
    """Return the steps made and accepted, the tour's length, and the lowest length so far.

    With `kicks`, a step is a kick and its repair, and `best` gets the order with that length.
    Without, a step looks for moves from a few of the cities that wait in the queue, until none do.
    """
    network, tour, rng = borrow(network), borrow(tour), load_rng(stream)
    tolerance = TOLERANCE * network.unit
    made = accepted = 0
    while made < steps and (kicks or tour.marks[WAITING]):
        origin, direction, count, change = 0, 1, 0, 0.0
        city = tour.order[0]
        if kicks:
            city = np.uint32(rng.integers(len(network.distances.table)))
            origin, count, change = kick(network, tour, city, rng)
        begin_trial(tour, city)
        total = 0.0
        for search in range(_MOST_SEARCHES):
            if count and commit(tour, origin, direction, count):
                total += change
            # Most repairs lead back to the tour as it was, where there is nothing more to find.
            is_done = abs(total) <= tolerance if kicks else search >= SEARCHES_A_STEP
            if tour.marks[WAITING] == 0 or (search > 0 and is_done):
                break
            city = dequeue(tour)
            for way in range(2):
                direction, count, change = find_move(network, tour, way, city)
                if count:
                    break
            origin = tour.place[city]
        while kicks and tour.marks[WAITING]:
            dequeue(tour)
        keep = accepts(total, temperature, 0.0, rng)
        end_trial(tour, keep)
        made += 1
        if keep and abs(total) > tolerance:
            accepted, length = accepted + 1, length + total
        observe(moments, length)
        if length < record - tolerance:
            record = length
            for place in range(len(best) * kicks):
                best[place] = tour.order[place]
            if record <= stop_at + tolerance:
                break
    store_rng(rng, stream)
    return made, accepted, length, record
