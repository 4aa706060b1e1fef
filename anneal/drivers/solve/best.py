"""The best state of a run, wherever it was seen."""

import contextlib
from typing import Any, NamedTuple

from anneal import contract
from anneal.kernels import Kernel


class Best(NamedTuple):
    state: Any
    energy: float
    feasible: bool

    @classmethod
    def of(cls, kernel: Kernel, with_state: bool = True) -> "Best":
        r = kernel.best_replica()
        state = kernel.best_state(r) if with_state else None
        return cls(state, float(kernel.best_energies[r]), bool(kernel.best_is_feasible[r]))

    @property
    def rank(self) -> tuple[bool, float]:
        return not self.feasible, self.energy


class BestSoFar:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        #: The best whose energy was counted afresh: of calibration, which walks a kernel of its
        #: own, or of a recount, since rounding can make a kernel give up a state for a worse one.
        self._counted: Best | None = None
        self._safe = Best.of(kernel)

    def offer(self, best: Best) -> None:
        if not self._counted or best.rank < self._counted.rank:
            self._counted = best

    def verify(self) -> None:
        """Have the kernel recount its energies, and keep its best."""
        self._kernel.verify()
        if not self._counted or Best.of(self._kernel, with_state=False).rank < self._counted.rank:
            self._counted = Best.of(self._kernel)

    def keep_safe(self) -> None:
        """Take a copy between slices, in case an exception leaves the next one half done."""
        if self._kernel.best_energies.min() < self._safe.energy or not self._safe.feasible:
            self._safe = Best.of(self._kernel)

    def has_reached(self, energy: float) -> bool:
        counted = self._counted
        if counted and counted.feasible and counted.energy <= energy:
            return True
        return self._kernel.has_reached(energy)

    def current(self, with_state: bool = True) -> Best:
        own, counted = Best.of(self._kernel, with_state), self._counted
        return counted if counted and counted.rank < own.rank else own

    def recounted(self) -> Best:
        """Return the best with the energy to report. It raises if the problem now gives another."""
        kernel, best = self._kernel, self.current(with_state=False)
        if best is self._counted:
            return best._replace(energy=kernel.confirm(best.state, best.feasible))
        return Best(*kernel.recounted_best(kernel.best_replica()), best.feasible)

    def salvaged(self) -> Best:
        """Return the best after an exception, which may have left the kernel half way in a move."""
        latest = Best.of(self._kernel) if self._kernel.best_survives_errors else None
        candidates = [best for best in (latest, self._safe, self._counted) if best]
        return min(map(self._afresh, candidates), key=lambda best: best.rank)

    def _afresh(self, best: Best) -> Best:
        problem = self._kernel.problem
        with contextlib.suppress(Exception, SystemExit):  # It may well raise again.
            best = best._replace(energy=contract.checked_energy(problem.energy(best.state)))
            return best._replace(feasible=best.feasible and contract.is_feasible(problem, best[0]))
        return best

    def export(self) -> Any:
        best = self._counted
        return best and (contract.to_data(self._kernel.problem, best.state), *best[1:])

    def restore(self, data: Any) -> None:
        """Call this once the kernel is restored."""
        self._safe = Best.of(self._kernel)
        if data:
            state = contract.from_data(self._kernel.problem, data[0], self._safe.state)
            self._counted = Best(state, *data[1:])
