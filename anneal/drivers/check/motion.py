"""Tells a move that never changes the state from one that seldom does."""

import math
from typing import Any

from anneal.contract import MoveKind
from anneal.drivers.check.edges import EdgeRng, patience
from anneal.drivers.check.inquiry import Inquiry
from anneal.drivers.check.likeness import snapshot
from anneal.states import copy_state

_FEWEST_TRIES, _MOST_TRIES = 200, 20_000


def judge_motion(inquiry: Inquiry, moving: set[MoveKind]) -> None:
    """Try much harder with the kinds of move that the spot checks never saw `moving`."""
    if getattr(inquiry.problem, "log_state_count", None) == 0:
        return
    with inquiry.enumerating():
        idle = {
            kind: _idleness(inquiry, kind) for kind in inquiry.moves.kinds if kind not in moving
        }
        nothing_moves = not moving and all(idle.values())
        for kind, (tries, state, move) in ((k, found) for k, found in idle.items() if found):
            # One kind among several may simply not apply to this instance.
            if tries < _FEWEST_TRIES or (move is None and not nothing_moves):
                continue
            method = kind.propose if move is None else kind.apply or kind.propose
            outcome = "gave no move that could be made" if move is None else "left it as it was"
            message = f"the move never changes the state: in {tries:,} tries, {method} {outcome}"
            inquiry.fault("frozen", method, message, state=state, move=move)


def _idleness(inquiry: Inquiry, kind: MoveKind) -> tuple[int, Any, Any] | None:
    """Return the tries, and a state and a move that did nothing; or None if some move did."""
    moves, starts, rng = inquiry.moves, inquiry.starts, EdgeRng(inquiry.report.seed)
    keys, example = [snapshot(start) for start in starts], (starts[0], None)
    most_draws = patience(starts[0])
    for tries in range(_MOST_TRIES):
        if inquiry.is_late():
            return tries, *example
        state, key = starts[tries % len(starts)], keys[tries % len(starts)]
        rng.begin(skewed=False, most_draws=most_draws)
        move = moves.propose(kind, state, rng)
        if move is None or moves.delta(kind, state, move) == math.inf:
            continue
        if moves.log_proposal_ratio(kind, state, move) > -math.inf:
            if key is None or snapshot(moves.after(kind, state, move)) != key:
                return None
            example = example if example[1] is not None else (state, copy_state(move))
    return _MOST_TRIES, *example
