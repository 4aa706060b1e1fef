"""Moves in a product of spaces: one factor moves at a time."""

import math
from collections.abc import Sequence
from typing import Any

from anneal.incremental.ledger import Ledger
from anneal.incremental.moves.base import MenuItem, Mover
from anneal.native import Rng
from anneal.spaces import Product


class ProductMover(Mover):
    """A kind's code is its code in its factor, times the number of factors, plus its factor's."""

    def __init__(self, space: Product, ledger: Ledger, factors: Sequence[Mover]) -> None:
        super().__init__(ledger)
        self._space, self._factors = space, tuple(factors)
        self.seen = space.state_of([factor.seen for factor in self._factors])
        for factor in self._factors:
            self.tracker_of |= factor.tracker_of
        hot, cold = zip(*(factor.rates for factor in factors), strict=True)
        self.rates = max(hot), min(cold)
        self.most_edits = max(factor.most_edits for factor in factors)

    def menu(self) -> list[MenuItem]:
        # A small factor may matter as much as a large one, so sizes count only by their roots.
        roots = {name: math.sqrt(space.size) for name, space in self._space.factors.items()}
        total = sum(roots.values())
        return [
            MenuItem(f"{name}.{kind}", code * len(roots) + place, share * roots[name] / total, fits)
            for place, name in enumerate(roots)
            for kind, code, share, fits in self._factors[place].menu()
        ]

    def load(self, state: Any) -> None:
        for factor, part in zip(self._factors, state, strict=True):
            factor.load(part)

    def state(self) -> Any:
        return self._space.state_of([factor.state() for factor in self._factors])

    def best_state(self) -> Any:
        return self._space.state_of([factor.best_state() for factor in self._factors])

    def propose(self, kind: int, rng: Rng, allowance: float, temperature: float) -> float:
        count = len(self._factors)
        return self._factors[kind % count].propose(kind // count, rng, allowance, temperature)

    def conclude(self, kind: int, is_accepted: bool) -> None:
        count = len(self._factors)
        self._factors[kind % count].conclude(kind // count, is_accepted)

    def save_best(self) -> None:
        for place in range(len(self._factors)):
            self._factors[place].save_best()

    def show(self) -> None:
        for place in range(len(self._factors)):
            self._factors[place].show()

    def tune(self) -> None:
        for place in range(len(self._factors)):
            self._factors[place].tune()

    def commit(self) -> None:
        for place in range(len(self._factors)):
            self._factors[place].commit()
