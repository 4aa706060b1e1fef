"""Two colourings that trade classes between tabu searches, after Moalic and Gondran's HEAD."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from anneal.native import jit, load_rng, store_rng
from problems.coloring.construct import FREE
from problems.coloring.graph import Integers
from problems.coloring.kernels.board import BEST_ENERGY, ENERGY, set_colours
from problems.coloring.kernels.tabu import Tabu

if TYPE_CHECKING:
    from problems.coloring.model import Coloring

#: The rows of the family: two children, the best of this cycle, of the last one, and of all time.
_FIRST, _SECOND, _ELITE, _OLD_ELITE, _CHAMPION = range(5)
_SEARCHES_A_CYCLE = 20
#: Parents that agree on this share of the vertices have nothing left to trade.
_ALIKE = 0.99


class Breeder(Tabu):
    """Each child gets a short search. Once both have had one, they become the parents."""

    def __init__(self, problem: Coloring, start: Integers, stream: np.ndarray) -> None:
        super().__init__(problem, start, stream)
        # Sparse graphs gain more from frequent trades, and dense ones from thorough searches.
        self._search_steps = max(2000, 32 * len(self.graph.neighbours) // self.graph.n)
        self._family = np.tile(start.astype(np.int32), (5, 1))
        self._energies = np.full(5, np.inf)
        self._clock = np.zeros(1, np.int64)
        self.arrays += (self._family, self._energies, self._clock)
        self._family[_SECOND], self._family[_OLD_ELITE] = self._stranger(), self._stranger()

    def best(self) -> tuple[float, Integers]:
        if self.board.counts[BEST_ENERGY] < self._energies[_CHAMPION]:
            return super().best()
        return self._energies[_CHAMPION], self._family[_CHAMPION]

    def advance(self, steps: int, stop_at: float) -> int:
        made = 0
        while made < steps and self.best()[0] > stop_at:
            search, into = divmod(int(self._clock[0]), self._search_steps)
            done = super().advance(min(steps - made, self._search_steps - into), stop_at)
            made += done
            self._clock += done
            if into + done == self._search_steps:
                self._end_search(search)
        return made

    def _end_search(self, search: int) -> None:
        family, board, child = self._family, self.board, search % 2
        energy = board.counts[BEST_ENERGY]
        for row in (child, _ELITE, _CHAMPION):
            if row == child or energy < self._energies[row]:
                family[row], self._energies[row] = board.best, energy
        if (search + 1) % _SEARCHES_A_CYCLE == 0:
            # An ancestor returns, with classes that the pair has since lost.
            family[[_FIRST, _OLD_ELITE]] = family[[_OLD_ELITE, _ELITE]]
            self._energies[_ELITE] = np.inf
        if child == _SECOND:
            if self._agreement() >= _ALIKE:
                family[_FIRST] = self._stranger()
            parents = family[[_FIRST, _SECOND]]
            family[_FIRST], family[_SECOND] = self._cross(parents), self._cross(parents[::-1])
        board.best[:] = family[1 - child]
        set_colours(board, self.graph, self.given, board.best)
        board.counts[BEST_ENERGY] = board.counts[ENERGY]
        self.fill_table()

    def _agreement(self) -> float:
        """Return about what share of the vertices the two have in the same classes."""
        pairs = self._family[_FIRST] * self.k + self._family[_SECOND]
        shared = np.bincount(pairs, minlength=self.k**2).reshape(self.k, self.k)
        return shared.max(axis=1).sum() / self.graph.n

    def _stranger(self) -> Integers:
        return self._cross(np.empty((0, self.graph.n), np.int32))

    def _cross(self, parents: Integers) -> Integers:
        child = np.full(self.graph.n, FREE, np.int32)
        sizes, taken = np.zeros((len(parents), self.k), np.int64), np.zeros(self.k, np.bool_)
        _inherit(child, parents.copy(), sizes, taken, self.stream)
        return np.where(self.given == FREE, child, self.given)


@jit
def _inherit(
    child: Integers, parents: Integers, sizes: Integers, taken: np.ndarray, stream: np.ndarray
) -> None:
    """The parents in turn hand down the largest class that is left. The rest is drawn at random."""
    rng, k, count = load_rng(stream), len(taken), len(parents)
    for parent in range(count):
        for vertex in range(len(child)):
            sizes[parent, parents[parent, vertex]] += 1
    for turn in range(k if count else 0):
        donor, largest = turn % count, rng.integers(k)
        for other in range(largest, largest + k):
            if sizes[donor, other % k] > sizes[donor, largest]:
                largest = other % k
        # A class keeps its colour if it can, which suits vertices whose colour is given.
        colour = largest
        while taken[colour]:
            colour = (colour + 1) % k
        taken[colour] = True
        for vertex in range(len(child)):
            if parents[donor, vertex] == largest and child[vertex] == FREE:
                child[vertex] = colour
                for parent in range(count):
                    sizes[parent, parents[parent, vertex]] -= 1
    for vertex in range(len(child)):
        if child[vertex] == FREE:
            child[vertex] = rng.integers(k)
    store_rng(rng, stream)
