"""The moves of each kind of space."""

import functools
import math
import threading
from collections.abc import Mapping
from typing import Any

from anneal.incremental.ledger import Ledger
from anneal.incremental.moves.base import Mover
from anneal.incremental.moves.box import BoxMover, GuidedBoxMover
from anneal.incremental.moves.cells import AssignmentMover
from anneal.incremental.moves.guided_cells import GuidedAssignmentMover
from anneal.incremental.moves.guided_lists import GuidedListsMover
from anneal.incremental.moves.lists import ListsMover
from anneal.incremental.moves.order import GuidedOrderMover, OrderMover
from anneal.incremental.moves.product import ProductMover
from anneal.incremental.touched import Touched
from anneal.incremental.trail import Trail
from anneal.native import Rng
from anneal.spaces import Assignment, Box, Lists, Partition, Permutation, Product, Space


def mover_for(
    space: Space, ledger: Ledger, partitions: Mapping[int, Partition], guided: bool, is_shown: bool
) -> Mover:
    """`partitions` are those that rules look at, by number. A whole state `is_shown` to some."""
    own = {number: parts for number, parts in partitions.items() if parts.space is space}
    match space:
        case Assignment():
            return (GuidedAssignmentMover if guided else AssignmentMover)(space, ledger, own)
        case Permutation():
            return (GuidedOrderMover if guided else OrderMover)(space, ledger, own)
        case Lists():
            return (GuidedListsMover if guided else ListsMover)(space, ledger, own, is_shown)
        case Box():
            return (GuidedBoxMover if guided else BoxMover)(space, ledger, own)
        case Product():
            factors = space.factors.values()
            movers = [mover_for(each, ledger, partitions, guided, is_shown) for each in factors]
            return ProductMover(space, ledger, movers)
    raise TypeError(f"there are no moves for a {type(space).__name__}")


def neighbour(space: Space, state: Any, rng: Rng) -> Any:
    """Return the state after one of the symmetric moves, or None if the move was void."""
    mover, codes, shares = _plain_mover(space, threading.get_ident())
    mover.load(state)
    mover.trail.size = 0
    is_void = mover.propose(rng.choice(codes, p=shares), rng, 0.0, 0.0) == math.inf
    return None if is_void else mover.state()


@functools.lru_cache(maxsize=4)
def _plain_mover(space: Space, thread: int) -> tuple[Mover, tuple[int, ...], tuple[float, ...]]:
    """A mover holds a state, so each thread has its own."""
    mover = mover_for(space, Ledger(Trail(), Touched([])), {}, guided=False, is_shown=False)
    _, codes, shares, _ = zip(*mover.menu(), strict=True)
    return mover, codes, shares
