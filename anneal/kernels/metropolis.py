"""The textbook kernel, which every problem gets from its own methods."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anneal import contract
from anneal.errors import ProblemError
from anneal.kernels.base import Floats, Kernel, Summary
from anneal.kernels.processes import ProcessPool
from anneal.kernels.walkers import (
    EDITED_ARGUMENT,
    Chain,
    CompiledWalker,
    InterpretedWalker,
    Walker,
    own_copy,
)
from anneal.native import Streams
from anneal.states import copy_state, has_single_precision

#: For this many steps, the first replica is watched for a `neighbour` that edits its argument.
_WATCHED_STEPS = 16
_NO_CHANGES = np.empty(0)


class MetropolisKernel(Kernel):
    """One proposal a step, accepted by the Metropolis-Hastings rule."""

    boltzmann = True
    saved = ("peaks", "climbed", "unverified", "tunings")

    def __init__(self, problem: Any, streams: Streams, starts: Sequence[Any] | None = None) -> None:
        self._untuned = problem
        self._use(own_copy(problem) if contract.defines(problem, "tune") else problem)
        self.move_names = tuple(kind.name for kind in self._walker.kinds)
        super().__init__(self.problem, streams)
        self._states = [self._walker.adopt(state) for state in self.starting_states(starts)]
        self._bests = [self._duplicate(state) for state in self._states]
        self.energies[:] = self.best_energies[:] = [self.evaluate(s) for s in self._states]
        self._walker.confirm(self._states[0], self.energies[0])
        self.best_is_feasible[:] = self.energies < math.inf
        if self._walker.constrained:
            self.best_is_feasible &= [contract.is_feasible(problem, s) for s in self._states]
        #: The largest |energy| and the steps since the last recount, which bound its rounding.
        self.peaks = self._magnitudes()
        self.unverified = np.zeros(self.replicas, np.int64)
        self.climbed = np.zeros((self.replicas, 1), np.int64)
        #: The arguments of each call to `tune`, from which a restored kernel tunes again.
        self.tunings: list[tuple[float, float]] = []
        self._steps_to_watch = 0 if self._walker.in_place else _WATCHED_STEPS
        self._pool: ProcessPool | None = None

    @staticmethod
    def walker_for(problem: Any) -> Walker:
        return (CompiledWalker if contract.is_compiled(problem) else InterpretedWalker)(problem)

    def _use(self, problem: Any) -> None:
        self.problem, self._walker = problem, self.walker_for(problem)

    def _duplicate(self, state: Any) -> Any:
        return copy_state(state) if self._walker.in_place else state

    def _magnitudes(self) -> Floats:
        return np.nan_to_num(np.abs(self.energies), posinf=0.0)

    @contextlib.contextmanager
    def spread_over(self, workers: int) -> Iterator[None]:
        """Plain Python holds the interpreter lock, so its threads hand the work to processes."""
        count = min(workers, self.replicas)
        with super().spread_over(workers), contextlib.ExitStack() as stack:
            if count > 1 and isinstance(self._walker, InterpretedWalker):
                self._pool = stack.enter_context(contextlib.closing(ProcessPool(count)))
                stack.callback(setattr, self, "_pool", None)
            yield

    def advance_block(self, block: slice, temperatures: Floats, steps: int, stop_at: float) -> int:
        return self._walk(block.start, float(temperatures[block.start]), steps, stop_at)

    def probe(self, temperature: float, steps: int, stop_at: float = -math.inf) -> Floats:
        """Advance the first replica, and return the energy step of each proposal."""
        changes = np.empty(steps)
        return changes[: self._walk(0, temperature, steps, stop_at, changes)]

    def place(self, state: Any, energy: float) -> None:
        """Put the first replica back on a state that it has had."""
        self._states[0], self.energies[0] = self._duplicate(state), energy

    def _walk(
        self, r: int, temperature: float, steps: int, stop_at: float, changes: Floats = _NO_CHANGES
    ) -> int:
        ledger = (self.energies[r], self.best_energies[r], self.best_is_feasible[r], self.peaks[r])
        chain = Chain(
            self._states[r],
            self._bests[r],
            tuple(entry.item() for entry in ledger),
            self.streams[r],
            self.moments[r],
            (self.proposed[r], self.accepted[r], self.climbed[r]),
            changes,
        )
        made, stop_at = 0, float(stop_at)
        if r == 0 and self._steps_to_watch:
            self._walker.walk_watched(chain, temperature, min(steps, self._steps_to_watch), stop_at)
            self._steps_to_watch -= chain.made
            made, chain.changes = chain.made, changes[chain.made :]
        if self._pool:
            self._pool.walk(self._walker, chain, temperature, steps - made, stop_at)
        else:
            self._walker.walk(chain, temperature, steps - made, stop_at)
        self._states[r], self._bests[r] = chain.state, chain.best
        self.energies[r], self.best_energies[r], self.best_is_feasible[r], self.peaks[r] = (
            chain.ledger
        )
        self.unverified[r] += made + chain.made
        return made + chain.made

    def state(self, replica: int) -> Any:
        return self._duplicate(self._states[replica])

    def best_state(self, replica: int) -> Any:
        return self._duplicate(self._bests[replica])

    def copy_replicas(self, sources: NDArray[np.intp]) -> None:
        self._states = [
            self._states[r] if source == r else self._duplicate(self._states[source])
            for r, source in enumerate(sources)
        ]
        self.energies[:] = self.energies[sources]
        self.peaks[:] = np.maximum(self.peaks, self.peaks[sources])

    def evaluate(self, state: Any) -> float:
        return self._walker.energy(state)

    def summarise(self) -> Summary:
        among = self.contenders
        climbed = int(self.climbed[among].sum())
        uphill = climbed + int(self.proposed[among].sum() - self.accepted[among].sum())
        self.climbed[:] = 0
        rate = climbed / uphill if uphill >= 20 else math.nan
        return super().summarise()._replace(uphill_acceptance=rate)

    def end_stage(self, temperature: float, acceptance: float) -> None:
        if contract.defines(self.problem, "tune"):
            self.tunings.append((temperature, acceptance))
            self.problem.tune(temperature, acceptance)
            self._use(self.problem)

    def verify(self) -> None:
        if not any(kind.delta for kind in self._walker.kinds):
            return  # Every energy was counted afresh.
        for r in np.flatnonzero(self.unverified).tolist():
            self.energies[r] = self._recount(r, self._states[r], self.energies[r])
            self.best_energies[r] = self._recount(r, self._bests[r], self.best_energies[r])
        self.peaks[:], self.unverified[:] = self._magnitudes(), 0

    def recounted_best(self, replica: int) -> tuple[Any, float]:
        state = self.best_state(replica)
        energy = self._recount(replica, state, self.best_energies[replica])
        self._walker.confirm(state, energy)
        return state, energy

    def _recount(self, replica: int, state: Any, running: float) -> float:
        fresh = self.evaluate(state)
        if fresh == running:
            return fresh
        steps = int(self.unverified[replica])
        size = max(self.peaks[replica], abs(running) if running < math.inf else 0.0)
        if has_single_precision((state, *vars(self.problem).values())):
            rounding = 1e-6 * math.sqrt(steps + 100)
        else:
            rounding = 1e-10 + 1e-15 * steps
        if abs(fresh - running) <= rounding * size:
            return fresh
        deltas = " or ".join(kind.delta for kind in self._walker.kinds if kind.delta)
        if deltas:
            raise ProblemError(
                f"{deltas} disagrees with energy: the changes add up to {running:.12g}, but the "
                f"state's energy is {float(fresh):.12g}. It must return the change that apply "
                "makes, not the new total; anneal.check(problem) finds the move at fault"
            )
        cause = "a method edits a state" if self._walker.in_place else EDITED_ARGUMENT
        raise ProblemError(
            f"a state of energy {running:.12g} now has {float(fresh):.12g}: either energy is not "
            f"repeatable, or {cause}"
        )

    def export(self) -> dict[str, Any]:
        groups = (self._states, self._bests)
        states, bests = ([contract.to_data(self.problem, s) for s in group] for group in groups)
        return {**super().export(), "states": states, "bests": bests}

    def restore(self, data: dict[str, Any]) -> None:
        super().restore(data)
        model = self._states[0]
        self._states, self._bests = (
            [contract.from_data(self.problem, s, model) for s in data[group]]
            for group in ("states", "bests")
        )
        if self.tunings:
            tuned: Any = own_copy(self._untuned)
            for temperature, acceptance in self.tunings:
                tuned.tune(temperature, acceptance)
            self._use(tuned)
