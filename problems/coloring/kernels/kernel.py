"""Kernels whose replicas are annealers, alone or taking turns with other searches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from anneal.kernels import Floats, Kernel, Plan
from anneal.native import Streams
from problems.coloring.graph import Integers
from problems.coloring.kernels.annealer import Annealer
from problems.coloring.kernels.board import ENERGY, set_colours
from problems.coloring.kernels.breeder import Breeder
from problems.coloring.kernels.evictor import Evictor
from problems.coloring.kernels.tabu import BARRED, Tabu
from problems.coloring.kernels.walk import Walk

if TYPE_CHECKING:
    from problems.coloring.model import Coloring

#: The steps of one turn: enough to hide the cost of a call.
_TURN = 500
#: The most cells that a table of conflicts may have.
_MOST_CELLS = 2**21


class FocusedKernel(Kernel):
    """Annealing on the vertices in conflict. Since it ignores the rest, it is not for sampling."""

    boltzmann = False
    saved = ("made",)

    def __init__(
        self, problem: Coloring, streams: Streams, starts: Sequence[Any] | None = None
    ) -> None:
        super().__init__(problem, streams)
        problem.require_k()
        scouts = self.scouts(problem)
        if starts is None:
            starts = [problem.greedy_state] * self.replicas
        self._annealers: list[Annealer] = []
        self._teams: list[list[Walk]] = []
        for r, start in enumerate(starts):
            records = (self.moments[r], self.proposed[r], self.accepted[r])
            self._annealers.append(Annealer(problem, start, self.streams[r], records))
            others = [scout(problem, start, self.streams[r]) for scout in scouts]
            self._teams.append([self._annealers[r], *others])
            self.energies[r] = self.best_energies[r] = self._annealers[r].best()[0]
        #: Which member of a team has each turn of a round.
        self._round = np.repeat(range(1 + len(scouts)), [1, *scouts.values()]).tolist()
        self.made = np.zeros(self.replicas, np.int64)

    @staticmethod
    def scouts(problem: Coloring) -> dict[type[Walk], int]:
        """Return the other searches, each with the turns that it gets for one of the annealer's."""
        return {}

    @classmethod
    def default_steps(cls, problem: Coloring) -> int:
        # A step takes longer with more neighbours, and once the graph outgrows the caches.
        n = problem.n
        cost = 100 + len(problem.graph.neighbours) / max(1, n) + min(n / 2000, 200)
        return int(min(max(50_000, 5000 * n), 8e8 / cost))

    @classmethod
    def plan(cls, problem: Any, steps: int | None, time_limit: float | None, workers: int) -> Plan:
        # Every stage should hold a turn of the annealer.
        stages = None if steps is None else min(max(steps // (8 * _TURN), 10), 200)
        return super().plan(problem, steps, time_limit, workers)._replace(stages=stages)

    def end_points(self) -> tuple[float, float]:
        """Conflicts come in ones, so the same range serves every graph."""
        return 0.6, 0.12

    def advance_block(self, block: slice, temperatures: Floats, steps: int, stop_at: float) -> int:
        r, made = block.start, 0
        annealer, before, best = self._annealers[r], int(self.made[r]), self.best_energies[r]
        annealer.temperature = float(temperatures[r])
        while made < steps and best > stop_at:
            turn, into = divmod(before + made, _TURN)
            walk = self._teams[r][self._round[turn % len(self._round)]]
            made += walk.advance(min(steps - made, _TURN - into), float(stop_at))
            best = min(best, walk.best()[0])
        self.made[r] += made
        self.energies[r], self.best_energies[r] = annealer.board.counts[ENERGY], best
        return made

    def state(self, replica: int) -> Integers:
        return self._annealers[replica].board.colours.astype(np.int32)

    def best_state(self, replica: int) -> Integers:
        bests = (walk.best() for walk in self._teams[replica])
        return min(bests, key=lambda best: best[0])[1].astype(np.int32)

    def copy_replicas(self, sources: NDArray[np.intp]) -> None:
        copies = {r: self.state(source) for r, source in enumerate(sources) if source != r}
        for r, colours in copies.items():
            set_colours(self._annealers[r].board, self.problem.graph, self.problem.given, colours)
        self.energies[:] = self.energies[sources]

    def _arrays(self) -> list[np.ndarray]:
        return [array for team in self._teams for walk in team for array in walk.arrays]

    def export(self) -> dict[str, Any]:
        return {**super().export(), "walks": [array.copy() for array in self._arrays()]}

    def restore(self, data: dict[str, Any]) -> None:
        super().restore(data)
        for array, saved in zip(self._arrays(), data["walks"], strict=True):
            array[...] = saved


class HybridKernel(FocusedKernel):
    """The annealer takes turns with searches that need no temperature, since none wins everywhere.

    A replica's state and energy are its annealer's. The others add only to its best.
    """

    @staticmethod
    def scouts(problem: Coloring) -> dict[type[Walk], int]:
        n, k = problem.n, problem.require_k()
        if k < n < BARRED and n * k <= _MOST_CELLS:
            return {Evictor: 1, Tabu: 1, Breeder: 5}
        return {Evictor: 1}
