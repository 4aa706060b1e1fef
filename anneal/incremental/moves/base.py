"""What the moves of every space have in common."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from anneal.incremental import tuning
from anneal.incremental.ledger import Ledger
from anneal.incremental.trail import MOST_EDITS
from anneal.native import Rng
from anneal.native.objects import NativeObject, read_only


class MenuItem(NamedTuple):
    """A kind of move that is proposed."""

    name: str
    code: int
    probability: float
    #: Its width follows the temperature.
    is_fitted: bool = False


class Mover(NativeObject):
    """Holds one replica's state, and changes it. A class's own moves are all symmetric.

    Its guided subclass adds moves that look at the rules, and so are of no use for sampling.
    """

    #: The names of the kinds of move. A kind's code is its place here.
    kinds: tuple[str, ...]
    fitted: tuple[str, ...] = ()
    #: The state, read-only, as a rule sees it after `show`.
    seen: Any
    most_edits = MOST_EDITS

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.trail = ledger, ledger.trail
        #: The share of these moves that climb, at the hot and the cold end of a good cooling.
        self.rates = tuning.RATES
        #: By the number of its partition, what follows each partition of this state.
        self.tracker_of: dict[int, Any] = {}

    def shares(self) -> Mapping[str, float]:
        """Return how often each kind is proposed. A kind with a share of 0 is left out."""
        raise NotImplementedError

    def menu(self) -> list[MenuItem]:
        shares = {name: share for name, share in self.shares().items() if share}
        total = sum(shares.values())
        return [
            MenuItem(name, self.kinds.index(name), share / total, name in self.fitted)
            for name, share in shares.items()
        ]

    def load(self, state: Any) -> None:
        raise NotImplementedError

    def state(self) -> Any:
        raise NotImplementedError

    def best_state(self) -> Any:
        raise NotImplementedError

    # The rest may run as machine code.

    def propose(self, kind: int, rng: Rng, allowance: float, temperature: float) -> float:
        """Make a move. Return the change in energy that it has posted, or inf if it is void."""
        raise NotImplementedError

    def save_best(self) -> None:
        raise NotImplementedError

    def show(self) -> None:
        """Bring `seen` up to date."""

    def conclude(self, kind: int, is_accepted: bool) -> None:
        """Learn what became of the move."""

    def tune(self) -> None:
        """Fit the moves to what has been learnt. A sampler does so only in its warm-up."""

    def commit(self) -> None:
        """All writes have become final."""

    def rewind(self) -> None:
        """All writes have been taken back."""


def mask_or_empty(mask: np.ndarray | None) -> np.ndarray:
    """Machine code needs an array either way."""
    return read_only(np.empty((0, 0), bool)) if mask is None else mask
