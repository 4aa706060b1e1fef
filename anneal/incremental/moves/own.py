"""A problem's own moves, for rules without a space."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from anneal.contract import MoveKind
from anneal.errors import ProblemError
from anneal.incremental.ledger import Ledger
from anneal.incremental.moves.base import MenuItem, Mover
from anneal.native import Rng
from anneal.native.generic import clone, present
from anneal.native.objects import NativeObject
from anneal.sets import holds_sets, with_plain_sets, with_sorted_sets
from anneal.states import copy_state


class OwnMover(Mover):
    """No state is ever changed in place, so the trail has nothing to take back."""

    held = ("seen", "current", "_anchor", "_best")

    def __init__(
        self, kinds: Sequence[MoveKind], ledger: Ledger, method: Callable[[str], Any]
    ) -> None:
        super().__init__(ledger)
        self._menu = [
            MenuItem(kind.name, code, kind.probability) for code, kind in enumerate(kinds)
        ]
        self._moves = tuple(
            (_InPlaceMove if kind.apply else _NeighbourMove)(kind, self, method) for kind in kinds
        )
        self.seen = self.current = self._anchor = self._best = None

    def menu(self) -> list[MenuItem]:
        return self._menu

    def load(self, state: Any) -> None:
        state = with_sorted_sets(state) if holds_sets(state) else state
        self.seen = self.current = self._anchor = state
        self._best = state if self._best is None else self._best

    def state(self) -> Any:
        return with_plain_sets(copy_state(self.current))

    def best_state(self) -> Any:
        return with_plain_sets(copy_state(self._best))

    def save_best(self) -> None:
        self._best = self._anchor

    def propose(self, kind: int, rng: Rng, allowance: float, temperature: float) -> float:
        ratio = self._moves[kind].make(rng)
        if ratio != ratio:
            raise ProblemError("log_proposal_ratio returned NaN")
        return -ratio if abs(ratio) == math.inf else -temperature * ratio

    def conclude(self, kind: int, is_accepted: bool) -> None:
        if is_accepted:
            self.current = self.seen

    def commit(self) -> None:
        self._anchor = self.current

    def rewind(self) -> None:
        self.seen = self.current = self._anchor


class _NeighbourMove(NativeObject):
    def __init__(self, kind: MoveKind, mover: OwnMover, method: Callable[[str], Any]) -> None:
        self._mover, self._propose = mover, method(kind.propose)
        self._apply = kind.apply and method(kind.apply)
        ratio = kind.log_proposal_ratio
        self._hastings = _Hastings(method(ratio)) if ratio else _Symmetric(None)

    def make(self, rng: Rng) -> float:
        """Put the candidate in view, and return the log of its proposal ratio."""
        proposal = self._propose(self._mover.current, rng)
        if proposal is None:
            return -math.inf
        self._mover.seen = self._after(present(proposal))
        return self._hastings.log_ratio(self._mover.current, present(proposal))

    def _after(self, move: Any) -> Any:
        return move


class _InPlaceMove(_NeighbourMove):
    _apply: Any

    def _after(self, move: Any) -> Any:
        trial = clone(self._mover.current)
        self._apply(trial, move)
        return trial


class _Hastings(NativeObject):
    def __init__(self, method: Any) -> None:
        self._method = method

    def log_ratio(self, state: Any, move: Any) -> float:
        return float(self._method(state, move))


class _Symmetric(_Hastings):
    def log_ratio(self, state: Any, move: Any) -> float:
        return 0.0
