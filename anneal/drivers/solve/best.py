"""The best state of a run, wherever it was seen."""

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

    def beats(self, other: "Best") -> bool:
        return (not self.feasible, self.energy) < (not other.feasible, other.energy)


class BestSoFar:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        #: The best of calibration, which walks a kernel of its own so as to spare the starts.
        self.scouted: Best | None = None
        self._safe = Best.of(kernel)

    def keep_safe(self) -> None:
        """Take a copy between slices, in case an exception leaves the next one half done."""
        if self._kernel.best_energies.min() < self._safe.energy or not self._safe.feasible:
            self._safe = Best.of(self._kernel)

    def has_reached(self, energy: float) -> bool:
        scouted = self.scouted
        if scouted and scouted.feasible and scouted.energy <= energy:
            return True
        return self._kernel.has_reached(energy)

    def current(self, with_state: bool = True) -> Best:
        return self._leader(Best.of(self._kernel, with_state))

    def recounted(self, torn: bool) -> Best:
        """Return the best with a fresh energy. A `torn` kernel may be half way through a move."""
        kernel = self._kernel
        best = self._leader(self._safe) if torn else self.current(with_state=False)
        if torn or best is self.scouted:
            return best._replace(energy=kernel.evaluate(best.state))
        return Best(*kernel.recounted_best(kernel.best_replica()), best.feasible)

    def _leader(self, own: Best) -> Best:
        return self.scouted if self.scouted and self.scouted.beats(own) else own

    def export(self) -> Any:
        best = self.scouted
        return best and (contract.to_data(self._kernel.problem, best.state), *best[1:])

    def restore(self, data: Any) -> None:
        """Call this once the kernel is restored."""
        self._safe = Best.of(self._kernel)
        if data:
            state = contract.from_data(self._kernel.problem, data[0], self._safe.state)
            self.scouted = Best(state, *data[1:])
