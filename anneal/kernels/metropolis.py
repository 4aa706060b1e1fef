"""The textbook kernel, which every problem gets from its own methods."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anneal import contract
from anneal.contract import Description
from anneal.errors import ProblemError
from anneal.kernels.base import Floats, totals
from anneal.kernels.compiled_walker import CompiledWalker
from anneal.kernels.cross_check import USUAL_CAUSES
from anneal.kernels.loop import ceilings_of
from anneal.kernels.probing import probe_steps
from anneal.kernels.processes import ParallelWalks
from anneal.kernels.shares import StageSums
from anneal.kernels.stretch import ONE_STAGE, Stretch, new_table, read_table
from anneal.kernels.textbook import TextbookKernel, uphill_rate
from anneal.kernels.trial import Trial
from anneal.kernels.walkers import EDITED_ARGUMENT, Chain, InterpretedWalker, Walker
from anneal.problem import Problem
from anneal.states import has_single_precision

#: For this many steps, the first replica is watched for a `neighbour` that edits its argument.
_WATCHED_STEPS = 16
NO_CHANGES = np.empty(0)
#: At these calls of `verify`, machine code is compared with Python on a replica's state, and on the
#: best. They are few, since one energy in the interpreter may take seconds.
_STATE_CHECKS, _BEST_CHECKS = (1, 2, 8), (4, 16)
#: They are off the clock, so after a slow one there is none for so many times as long.
_SLOW_CHECK_SECONDS, _PAUSE = 0.02, 20


class MetropolisKernel(TextbookKernel[Walker]):
    """One proposal a step, accepted by the Metropolis-Hastings rule."""

    boltzmann, trial_share = True, 0.1
    saved = (*TextbookKernel.saved, "climbed", "peaks", "unverified", "travel", "effective")

    def _prepare(self, state: Any, is_over: Callable[[], bool]) -> None:
        self._steps_to_watch = 0 if self._walker.in_place else _WATCHED_STEPS
        self._checks_resume = -math.inf

    def _populate(self, states: Iterable[Any]) -> None:
        self._states: list[Any] = []
        for r, state in enumerate(map(self._walker.adopt, states)):
            self._states.append(state)
            self.energies[r] = self.evaluate(state)
            self.best_is_feasible[r] = self._is_allowed(r)
        made = len(self._states)
        self._states += [self.state(0) for _ in range(made, self.replicas)]
        self.energies[made:] = self.energies[0]
        self.best_is_feasible[made:] = self.best_is_feasible[0]
        self._bests = [self._walker.copy(state) for state in self._states]
        self.best_energies[:] = self.energies
        #: The largest |energy| and the steps since the last recount, which bound its rounding.
        self.peaks = self._magnitudes()
        self.unverified = np.zeros(self.replicas, np.int64)
        #: The uphill moves that each replica has made since the last summary.
        self.climbed = np.zeros((self.replicas, 1), np.int64)
        #: As in `StageSums`.
        self.travel, self.effective = np.zeros(self.accepted.shape), np.zeros_like(self.accepted)

    def _new_walker(self, description: Description) -> Walker:
        return (CompiledWalker if self.compiled else InterpretedWalker)(description)

    def _is_allowed(self, r: int) -> bool:
        is_free = not self._walker.constrained
        is_feasible = is_free or contract.is_feasible(self._untuned.problem, self._states[r])
        return is_feasible and self.energies[r] < math.inf

    def _magnitudes(self) -> Floats:
        return np.array([abs(e) if e < math.inf else 0.0 for e in self.energies.tolist()])

    def _propose_with(self, probabilities: Sequence[float]) -> None:
        self._ceilings = ceilings_of(probabilities)

    def _stage_sums(self) -> StageSums:
        return StageSums(self.travel, self.effective, self.proposed, self.proposed)

    def _uphill_acceptance(self, among: slice, accepted: list[int], proposed: list[int]) -> float:
        return uphill_rate(totals(self.climbed[among]), [sum(proposed) - sum(accepted)], [1])

    def _reset_counts(self) -> None:
        super()._reset_counts()
        self.climbed.fill(0)
        self.travel.fill(0)
        self.effective.fill(0)

    def _advance_in(
        self, pool: ParallelWalks, temperatures: Floats, steps: int, stop_at: float
    ) -> list[int]:
        if self._steps_to_watch:
            return self.each_block(self.advance_block, temperatures, steps, stop_at)
        chains, heats = list(map(self._chain, range(self.replicas))), temperatures.tolist()
        try:
            pool.walk(self._walker, chains, heats, steps, stop_at)
        finally:
            for r, chain in enumerate(chains):
                self._take_back(r, chain)
        return [
            chain.made + self._walk(r, heats[r], steps - chain.made, stop_at)
            for r, chain in enumerate(chains)
        ]

    def advance_block(self, block: slice, temperatures: Floats, steps: int, stop_at: float) -> int:
        return self._walk(block.start, float(temperatures[block.start]), steps, stop_at)

    @property
    def can_stretch(self) -> bool:
        """Whether only the temperature changes between stages, and a stage may be very short."""
        is_plain = self.compiled and not (self._is_tuned or self._steps_to_watch)
        return is_plain and self.replicas == 1 and self.best_is_feasible.item(0)

    def stretch(
        self, temperatures: Sequence[float], ends: Sequence[int], stop_at: float
    ) -> Stretch:
        """Walk through stages that end after so many steps, or until `stop_at` seems to be met."""
        chain = self._chain(0)
        chain.stretch = new_table(temperatures, ends, len(self.move_names))
        try:
            self._walker.walk(chain, temperatures[0], ends[0], float(stop_at))
        finally:
            self._take_back(0, chain)
        return read_table(chain.stretch, self.move_names, chain.made)

    def try_temperatures(self, trial: Trial) -> tuple[tuple[float, float] | None, int]:
        return probe_steps(self, trial)

    def probe(self, temperature: float, steps: int, stop_at: float = -math.inf) -> Floats:
        """Advance the first replica, and return the energy step of each proposal."""
        changes = np.empty(steps)
        return changes[: self._walk(0, temperature, steps, stop_at, changes)]

    def place(self, state: Any, energy: float) -> None:
        """Put the first replica back on a state that it has had."""
        self._states[0], self.energies[0] = self._walker.copy(state), energy

    def _walk(
        self, r: int, temperature: float, steps: int, stop_at: float, changes: Floats = NO_CHANGES
    ) -> int:
        walker = self._walker_of(r)
        made, stop_at = 0, float(stop_at)
        while not self._has_arrived(r, walker, stop_at) and made < steps:
            chain, watched = self._chain(r, changes[made:]), self._steps_to_watch if r == 0 else 0
            try:
                if watched:
                    walker.walk_watched(chain, temperature, min(steps - made, watched), stop_at)
                    self._steps_to_watch -= chain.made
                else:
                    walker.walk(chain, temperature, steps - made, stop_at)
            finally:
                self._take_back(r, chain)
            made += chain.made
        return made

    def walk_with(
        self, variant: Callable[[Any], Walker], r: int, temperature: float, steps: int
    ) -> None:
        """Take a replica on by the walker that `variant` makes of the kernel's own."""
        chain = self._chain(r)
        try:
            variant(self._walker).walk(chain, temperature, steps, -math.inf)
        finally:
            self._take_back(r, chain)

    def _has_arrived(self, r: int, walker: Walker, stop_at: float) -> bool:
        """A running energy may have reached `stop_at` by rounding alone, so it is recounted."""
        if not (self.best_energies.item(r) <= stop_at and self.best_is_feasible[r]):
            return False
        self._recount_replica(r, walker)
        return bool(self.best_energies[r] <= stop_at)

    def _chain(self, r: int, changes: Floats = NO_CHANGES) -> Chain:
        return Chain(
            self._states[r],
            self._bests[r],
            (
                self.energies.item(r),
                self.best_energies.item(r),
                self.best_is_feasible.item(r),
                self.peaks.item(r),
            ),
            self.streams[r],
            self.moments[r],
            (
                self.proposed[r],
                self.accepted[r],
                self.climbed[r],
                self.travel[r],
                self.effective[r],
            ),
            self._ceilings,
            changes,
            ONE_STAGE,
        )

    def _take_back(self, r: int, chain: Chain) -> None:
        self._walker.own(chain)
        self._states[r], self._bests[r] = chain.state, chain.best
        self.energies[r], self.best_energies[r], self.best_is_feasible[r], self.peaks[r] = (
            chain.ledger
        )
        self.unverified[r] += chain.made

    def state(self, replica: int) -> Any:
        return self._walker.copy(self._states[replica])

    def best_state(self, replica: int) -> Any:
        return self._walker.copy(self._bests[replica])

    def set_states(self, states: Sequence[Any]) -> None:
        self._states = list(map(self._walker.adopt, self.checked_states(states)))
        self.energies[:] = list(map(self.evaluate, self._states))
        self.peaks[:] = np.maximum(self.peaks, self._magnitudes())
        for r, energy in enumerate(self.energies):
            is_allowed = self._is_allowed(r)
            if (not is_allowed, energy) < (not self.best_is_feasible[r], self.best_energies[r]):
                self._bests[r], self.best_energies[r] = self.state(r), energy
                self.best_is_feasible[r] = is_allowed

    def copy_replicas(self, sources: NDArray[np.intp]) -> None:
        self._states = [
            self._states[r] if source == r else self.state(source)
            for r, source in enumerate(sources)
        ]
        self.energies[:] = self.energies[sources]
        self.peaks[:] = np.maximum(self.peaks, self.peaks[sources])

    def evaluate(self, state: Any) -> float:
        return self._walker.energy(state)

    def confirm(self, state: Any, feasible: bool) -> float:
        return self._walker.confirm(state, feasible)

    def verify(self) -> None:
        self._verifications += 1
        if self.compiled and (began := time.perf_counter()) >= self._checks_resume:
            if self._verifications in _STATE_CHECKS:
                self._walker.confirm(self._states[(self._verifications - 1) % self.replicas])
            if self._verifications in _BEST_CHECKS:
                self.recounted_best(self.best_replica())
            if (seconds := time.perf_counter() - began) > _SLOW_CHECK_SECONDS:
                self._checks_resume = began + _PAUSE * seconds
        if self._is_priced:
            for r in self.unverified.nonzero()[0].tolist():
                self._recount_replica(r, self._walker)
            self.peaks[:] = self._magnitudes()

    @property
    def _is_priced(self) -> bool:
        """If not, every energy was counted afresh."""
        return any(kind.delta for kind in self._walker.kinds)

    def _recount_replica(self, r: int, walker: Walker) -> None:
        if not (self._is_priced and self.unverified[r]):
            return
        state = self._states[r]
        energy = self._recount(r, walker, state, self.energies[r])
        best = self._recount(r, walker, self._bests[r], self.best_energies[r])
        # Rounding may have hidden a new best from the loop. Only it can ask `is_feasible`.
        if energy < best and not walker.constrained:
            self._bests[r], best = walker.copy(state), energy
        self.energies[r], self.best_energies[r], self.unverified[r] = energy, best, 0

    def recounted_best(self, replica: int) -> tuple[Any, float]:
        state, energy = super().recounted_best(replica)
        self._recount(replica, self._walker, state, self.best_energies[replica])
        return state, energy

    def _recount(self, replica: int, walker: Walker, state: Any, running: float) -> float:
        fresh = walker.energy(state)
        if fresh == running:
            return fresh
        steps = int(self.unverified[replica])
        size = max(self.peaks[replica], abs(running) if running < math.inf else 0.0)
        if has_single_precision((state, *vars(self.problem).values())):
            rounding = 1e-6 * math.sqrt(steps + 100)
        else:
            rounding = 1e-10 + 1e-15 * steps
        if abs(float(fresh) - running) <= rounding * size:
            return fresh
        walker.confirm(state)  # If machine code is at fault, that is the error to raise.
        deltas = " or ".join(kind.delta for kind in self._walker.kinds if kind.delta)
        if deltas:
            raise ProblemError(
                f"{deltas} disagrees with energy: the changes add up to {running:.12g}, but the "
                f"state's energy is {float(fresh):.12g}. It must return the change that apply "
                "makes, not the new total; anneal.check(problem) finds the move at fault"
                + self._untuned.blame_for_drift()
                + f". If it is right in Python, machine code differs. {USUAL_CAUSES}"
                * self.compiled
            )
        cause = "a method edits a state" if self._walker.in_place else EDITED_ARGUMENT
        raise ProblemError(
            f"a state of energy {running:.12g} now has {float(fresh):.12g}: either energy is not "
            f"repeatable, or {cause}"
        )

    @classmethod
    def from_format_1(cls, problem: Problem, data: dict[str, Any]) -> tuple[list[Any], list[Any]]:
        """It had no shares to learn."""
        return super().from_format_1(problem, {"travel": 0, "effective": 0, "shares": 0, **data})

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
