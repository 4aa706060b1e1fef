"""The best state of a run, wherever it was seen."""

import contextlib
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from anneal import contract
from anneal.kernels import Kernel
from anneal.kernels.base import ALL
from anneal.problem import Problem


class Best(NamedTuple):
    state: Any
    energy: float
    feasible: bool
    violation: float = 0.0

    @classmethod
    def of(cls, kernel: Kernel, among: slice = ALL, with_state: bool = True) -> "Best":
        r = kernel.best_replica(among)
        state = kernel.best_state(r) if with_state else None
        energy, violation = float(kernel.best_energies[r]), float(kernel.best_violations[r])
        return cls(state, energy, bool(kernel.best_is_feasible[r]), violation)

    @classmethod
    def counted(cls, description: contract.Description, state: Any) -> "Best":
        """As a kernel would, it asks `is_feasible` only if the energy doesn't tell."""
        problem = description.problem
        energy = contract.energy(problem, state)
        is_feasible = not description.constrained or contract.is_feasible(problem, state)
        return cls(state, energy, is_feasible and energy < math.inf)

    def checked(self, problem: Problem) -> "Best":
        """Ask `is_feasible` in any case, as a result must."""
        return self._replace(
            feasible=self.energy < math.inf and contract.is_feasible(problem, self.state)
        )

    @property
    def rank(self) -> tuple[bool, float, float]:
        return not self.feasible, self.violation, self.energy


def _lowest(*bests: Best | None) -> Best:
    return min(filter(None, bests), key=lambda best: best.rank)


class BestSoFar:
    """The best that a search's kernels hold among their `contenders`, or that it was offered."""

    def __init__(self, kernels: list[Kernel], contenders: Callable[[Kernel], slice]) -> None:
        self._kernels, self._contenders = kernels, contenders
        #: The best whose energy was counted afresh: one that was offered, or one from a recount,
        #: since rounding can make a kernel give up a state for a worse one.
        self.counted: Best | None = None
        self._safe: Best | None = None

    def _holder(self) -> Kernel:
        if len(self._kernels) == 1:
            return self._kernels[0]
        return min(self._kernels, key=lambda k: Best.of(k, self._contenders(k), False).rank)

    def _held(self, with_state: bool = True) -> Best:
        kernel = self._holder()
        return Best.of(kernel, self._contenders(kernel), with_state)

    def offer(self, best: Best) -> None:
        self.counted = _lowest(self.counted, self._rated(best))

    def _rated(self, best: Best) -> Best:
        """Only a kernel can tell how broken a state is."""
        if best.feasible or not self._kernels:
            return best
        return best._replace(violation=float(self._kernels[0].violation(best.state)))

    def admit(self, kernel: Kernel) -> None:
        """Take a new kernel. A state may have been offered before there was one."""
        self._kernels.append(kernel)
        self.counted = self.counted and self._rated(self.counted)
        self.keep_safe()
        self.verify(first=len(self._kernels) - 1)

    def verify(self, first: int = 0) -> None:
        """Have the kernels from `first` on recount their energies, and keep the best of all."""
        for kernel in self._kernels[first:]:
            kernel.verify()
        if not self.counted or self._held(with_state=False).rank < self.counted.rank:
            self.counted = self._held()

    def keep_safe(self) -> None:
        """Take a copy between slices, in case an exception leaves the next one half done."""
        if self._may_beat(self._safe):
            self._safe = self._held()

    def _may_beat(self, best: Best | None) -> bool:
        """A quick look at the kernels, which mostly hold nothing new."""
        if not (best and best.feasible):
            return True
        for kernel in self._kernels:  # noqa: SIM110, since a generator would double the time.
            if min(kernel.best_energies.tolist()) < best.energy:
                return True
        return False

    def has_reached(self, energy: float) -> bool:
        if self.counted and self.counted.rank <= (False, 0, energy):
            return True
        return any(kernel.has_reached(energy) for kernel in self._kernels)

    def current(self, with_state: bool = True) -> Best:
        held, counted = self._held(with_state), self.counted
        return counted if counted and counted.rank < held.rank else held

    @property
    def energy(self) -> float:
        return self.current(with_state=False).energy

    def recounted(self) -> Best:
        """Return the best with the energy to report. It raises if the problem now gives another."""
        kernel, best = self._holder(), self.current(with_state=False)
        if best is self.counted:
            return best._replace(energy=kernel.confirm(best.state, best.feasible))
        replica = kernel.best_replica(self._contenders(kernel))
        return Best(*kernel.recounted_best(replica), *best[2:])

    def salvaged(self) -> Best:
        """Return the best after an exception, which may have left a kernel half way in a move."""
        latest = self._held() if self._kernels[0].textbook else None
        return _lowest(*map(self._afresh, filter(None, (latest, self._safe, self.counted))))

    def _afresh(self, best: Best) -> Best:
        problem = self._kernels[0].problem
        with contextlib.suppress(Exception, SystemExit):  # It may well raise again.
            best = best._replace(energy=contract.energy(problem, best.state))
            return best.checked(problem)
        return best
