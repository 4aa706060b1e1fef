"""A replica that is weighted by a table over its cost, in place of a temperature."""

import math
from typing import Any

from anneal.incremental.ledger import COST, Ledger
from anneal.incremental.moves.base import Mover
from anneal.incremental.penalties import Penalties
from anneal.incremental.replica import SamplingReplica
from anneal.multicanonical import (
    DWELL,
    FORBIDDEN,
    bin_of,
    discourage,
    log_weight_lost,
    move_on,
    unweighted,
)
from anneal.native import Rng


class WeightedReplica(SamplingReplica):
    """It must walk at T = inf, where an excursion is as likely as its reverse.

    An excursion is then a symmetric proposal from one feasible state to another, which the table
    accepts or takes back.
    """

    held = ("table",)

    def __init__(self, moves: Mover, ledger: Ledger, penalties: Penalties, sweep: int) -> None:
        super().__init__(moves, ledger, penalties, sweep)
        self.table = unweighted()

    def export(self) -> dict[str, Any]:
        return {**super().export(), "table": self.table}

    def restore(self, data: dict[str, Any]) -> None:
        super().restore(data)
        self.table = data["table"]

    def step(self, rng: Rng, temperature: float) -> int:
        was_allowed = self.is_allowed()
        self.make_excursion(rng, temperature)
        if was_allowed:
            table = self.table
            table.counts[DWELL] += 1
            table.counts[FORBIDDEN] |= self.met_forbidden
            if table.gain:
                discourage(table, bin_of(table, self.cost), 1)
        return 1

    def is_allowed(self) -> bool:
        return self.cost < math.inf and not (self.violation and self.penalties.is_enforced)

    def settle(self, rng: Rng) -> None:
        table, after = self.table, self.ledger.total(COST)
        if self.is_allowed() and after != self.cost:
            here = bin_of(table, self.cost)
            allowance = -math.log(1.0 - rng.random())
            if log_weight_lost(table, self.cost, here, after - self.cost) > allowance:
                self.rewind()
                return
            move_on(table, self.cost, here, table.counts[DWELL], after)
            table.counts[DWELL] = 0
        self.commit()
