"""Calls of the searches on a triangle, so that other cores can compile them ahead."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from anneal.native import streams
from problems.coloring.search.conflict_optimizer import ConflictOptimizer
from problems.coloring.search.focused import FocusedKernel
from problems.coloring.search.local_search import LocalSearch
from problems.coloring.search.tabu import TabuCol

if TYPE_CHECKING:
    from problems.coloring.model import Coloring

_FIRST = slice(0, 1)


def rehearsals(plain: type[Coloring]) -> list[Callable[[], None]]:
    def kernel() -> FocusedKernel:
        return FocusedKernel(plain(np.ones((3, 3)), 2), streams(0, 1), [np.zeros(3, np.int32)])

    def step(search: LocalSearch) -> None:
        search.kernel = kernel()
        search.set_up()
        search.move(_FIRST, 1, 0.0)

    def anneal_and_optimize() -> None:
        kernel().advance_block(_FIRST, np.ones(1), 1, 0.0)
        step(ConflictOptimizer())

    return [lambda: step(TabuCol()), anneal_and_optimize]
