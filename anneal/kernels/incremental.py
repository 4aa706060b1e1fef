"""The kernels of a problem that has a space or rules."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from anneal import contract
from anneal.contract import Description
from anneal.errors import ProblemError
from anneal.incremental import tuning
from anneal.incremental.replica import Replica, SamplingReplica
from anneal.incremental.runner import CompiledRunner, Journey, Runner
from anneal.incremental.weighted import WeightedReplica
from anneal.kernels.base import ALL, Floats, Summary, totals
from anneal.kernels.cross_check import confirmed_energy
from anneal.kernels.processes import ParallelWalks
from anneal.kernels.quick_cooling import cool_quickly
from anneal.kernels.shares import StageSums
from anneal.kernels.textbook import Guidance, TextbookKernel, uphill_rate
from anneal.kernels.trial import Trial
from anneal.kernels.walkers import EDITED_ARGUMENT
from anneal.multicanonical import WeightTable
from anneal.native import Rng
from anneal.native.frames import python_method
from anneal.native.stopwatch import off_the_clock
from anneal.rules import Rulebook
from anneal.spaces import Partition
from anneal.states import copy_state, has_single_precision, snapshot

#: At this call of `verify`, machine code is compared with Python, which may take seconds.
_CROSS_CHECK = 2
_WATCHED_MOVES, _WATCHED_PARTS = 16, 256


class IncrementalKernel(TextbookKernel[Runner]):
    """A move prices only the parts that it touched. `energies` are costs, with no penalty."""

    version, trial_share = 3, 0.05
    replica_class: ClassVar[type[Replica]]
    saved = (*TextbookKernel.saved, "best_violations")

    def _prepare(self, state: Any, is_over: Callable[[], bool]) -> None:
        with off_the_clock():
            self._try_in_python(state)
        #: For pricing states that belong to no replica.
        self._spare = self._walker.replica(state, is_over=is_over)

    def _populate(self, states: Iterable[Any]) -> None:
        self._replicas = made = [self._walker.replica(state) for state in states]
        made += [self._walker.rebuilt(made[0]) for _ in range(len(made), self.replicas)]
        for r in range(self.replicas):
            self._take_back(r)

    def _new_walker(self, description: Description) -> Runner:
        runner = CompiledRunner if self.compiled else Runner
        return runner(description.problem, self.replica_class, self.sweep_size(description.problem))

    def _try_in_python(self, state: Any) -> None:
        """Refuse the faults that a walk would pass over, or would have no good word for."""
        description = self._walker.description
        if self.compiled and description.has_rules:  # Machine code takes a bool for a number.
            Rulebook(self.problem).try_out(state, _WATCHED_PARTS)
        if description.space is None and not description.in_place:
            rng, trial, before = Rng(0), copy_state(state), snapshot(state)
            for _ in range(_WATCHED_MOVES):
                contract.moved(self.problem, description.moves[0], trial, rng)
                if snapshot(trial) != before == snapshot(copy_state(state)):
                    raise ProblemError(EDITED_ARGUMENT)

    # Moving.

    def _advance_in(
        self, pool: ParallelWalks, temperatures: Floats, steps: int, stop_at: float
    ) -> list[int]:
        pairs = zip(self._replicas, self.streams, strict=True)
        journeys = [Journey(replica.export(), stream) for replica, stream in pairs]
        try:
            pool.walk(self._walker, journeys, temperatures.tolist(), steps, stop_at)
        finally:
            for r, journey in enumerate(journeys):
                self._replicas[r].restore(journey.data)
                self._take_back(r)
        return [journey.made for journey in journeys]

    def advance_block(self, block: slice, temperatures: Floats, steps: int, stop_at: float) -> int:
        r, replica = block.start, self._replicas[block.start]
        runner = self._walker_of(r)
        try:
            heat, stream = float(temperatures[r]), self.streams[r]
            return runner.advance(replica, stream, heat, int(steps), float(stop_at))
        except BaseException:  # A walk of no steps takes back the move, and saves the best.
            runner.advance(replica, self.streams[r], 0.0, 0, -math.inf)
            raise
        finally:
            self._take_back(r)

    def _take_back(self, r: int) -> None:
        replica = self._replicas[r]
        self.energies[r], self.best_energies[r] = self._energy_of(replica), replica.best_cost
        self.best_violations[r] = replica.best_violation
        self.best_is_feasible[r] = replica.best_violation == 0
        self.moments[r] = replica.moments

    def _energy_of(self, replica: Replica) -> float:
        return replica.cost

    def summarise(self, among: slice = ALL) -> Summary:
        for r, replica in enumerate(self._replicas):
            self.proposed[r], self.accepted[r] = replica.proposed, replica.accepted
        return super().summarise(among)

    def _uphill_acceptance(self, among: slice, accepted: list[int], proposed: list[int]) -> float:
        """Climbs are counted as if the moves had their first shares, for which `rates` hold."""
        climbed = totals(np.array([replica.climbed for replica in self._replicas[among]]))
        refused = list(map(operator.sub, proposed, accepted))
        shares = zip(self._shares.start, proposed, strict=True)
        return uphill_rate(climbed, refused, [share / (count or 1) for share, count in shares])

    def _reset_counts(self) -> None:
        super()._reset_counts()
        for replica in self._replicas:
            replica.reset_counts()

    def _stage_sums(self) -> StageSums:
        sums = [(each.travel, each.effective, each.steps, each.proposed) for each in self._replicas]
        return StageSums(*map(np.array, zip(*sums, strict=True)))

    def _propose_with(self, probabilities: Sequence[float]) -> None:
        for replica in self._replicas:
            replica.propose_with(probabilities)

    def _tune(self, problem: Any, tunings: list[tuple[float, float]]) -> None:
        """Most calls change only numbers, which spares a new runner and new replicas."""
        before = _make_up(Description(problem)) if problem is self.problem else None
        for temperature, acceptance in tunings:
            problem.tune(temperature, acceptance)
        description = Description(problem)
        # Other processes know a changed problem only by its new runner.
        if before and not self._pool and before == _make_up(description):
            self._twins = []
            if self._walker.refresh():
                return
        self._take_up(description)
        self._spare, *self._replicas = map(self._walker.rebuilt, (self._spare, *self._replicas))

    @property
    def has_weights(self) -> bool:
        """Whether it adds penalties of its own to the energy."""
        return self._spare.penalties.is_enforced

    @property
    def fits_widths(self) -> bool:
        return super().fits_widths or bool(self._spare.is_fitted.any())

    @property
    def rates(self) -> tuple[float, float]:
        """The share of proposals that climb, at the hot and the cold end of a good cooling."""
        return self._spare.moves.rates

    def try_temperatures(self, trial: Trial) -> tuple[tuple[float, float] | None, int]:
        return cool_quickly(self, trial)

    def typical_step(self) -> float:
        """Return about how much a move has changed the energy so far, or 0 if none has."""
        replica = self._replicas[0]
        if self.has_weights:
            return replica.penalties.cost_step
        return float(replica.ledger.typical[: replica.ledger.first_constraint].max())

    # States.

    def state(self, replica: int) -> Any:
        return self._replicas[replica].moves.state()

    def best_state(self, replica: int) -> Any:
        return self._replicas[replica].moves.best_state()

    def set_states(self, states: Sequence[Any]) -> None:
        self._place(dict(enumerate(self.checked_states(states))))

    def copy_replicas(self, sources: NDArray[np.intp]) -> None:
        self._place({r: self.state(source) for r, source in enumerate(sources) if source != r})

    def _place(self, states: dict[int, Any]) -> None:
        for r, state in states.items():
            self._walker.place(self._replicas[r], state)
            self._take_back(r)

    # Energies.

    def _priced(self, state: Any) -> Replica:
        self._walker.place(self._spare, state)
        return self._spare

    def evaluate(self, state: Any) -> float:
        return self._energy_of(self._priced(state))

    def violation(self, state: Any) -> float:
        return self._priced(state).violation

    def confirm(self, state: Any, feasible: bool) -> float:
        if not self.compiled:
            return contract.energy(self.problem, state)
        priced = self._priced(state)
        return confirmed_energy(
            self.problem,
            state,
            priced.cost,
            None if priced.ledger.safety.any() else priced.violation == 0,
            self._walker.is_single_precision or has_single_precision(state),
            priced.ledger.size_of_costs,
        )

    def recounted_best(self, replica: int) -> tuple[Any, float]:
        state, held = self.best_state(replica), self._replicas[replica]
        self._require_repeatable(state, held.best_cost, held.best_violation)
        return state, self.confirm(state, held.best_violation == 0)

    def verify(self) -> None:
        self._verifications += 1
        r = self._verifications % self.replicas
        state, replica = self.state(r), self._replicas[r]
        self._require_repeatable(state, replica.cost, replica.violation)
        if self.compiled and self._verifications == _CROSS_CHECK:
            self.confirm(state, replica.violation == 0)

    def _require_repeatable(self, state: Any, cost: float, violation: float) -> None:
        fresh = self._priced(state)
        is_same = math.isclose(cost, fresh.cost, abs_tol=1e-9 * fresh.ledger.size_of_costs())
        if not is_same or (violation == 0) != (fresh.violation == 0):
            raise ProblemError(
                f"a state had the energy {cost:.12g} and was {'not ' * bool(violation)}feasible, "
                f"but now has {fresh.cost:.12g} and is {'not ' * bool(fresh.violation)}feasible. "
                "A rule must always give the same amount for the same part, and change nothing"
            )

    # Saving.

    def export(self) -> dict[str, Any]:
        problem, replicas = self.problem, [replica.export() for replica in self._replicas]
        for data in replicas:
            data["states"] = [contract.to_data(problem, state) for state in data["states"]]
        return {**super().export(), "replicas": replicas}

    def restore(self, data: dict[str, Any]) -> None:
        super().restore(data)
        model = self.state(0)
        for replica, saved in zip(self._replicas, data["replicas"], strict=True):
            states = [contract.from_data(self.problem, each, model) for each in saved["states"]]
            replica.restore({**saved, "states": states})


def _make_up(description: Description) -> list[Any] | None:
    """Return what replicas are built from, or None if they may see copies of the arrays."""
    problem = description.problem
    method = python_method(problem, description.search_methods[0])
    if getattr(method, "__self__", None) is not problem:
        return None
    held = [x for x in vars(problem).values() if isinstance(x, Partition) or callable(x)]
    return [
        description.space,
        description.moves,
        description.sweep_size,
        description.constrained,
        *held,
    ]


class GuidedKernel(IncrementalKernel):
    """For solving: moves aim at broken parts, and penalty weights change as the run goes."""

    boltzmann, replica_class = False, Replica

    @property
    def guidance(self) -> Guidance:
        if not self.fits_widths:
            return Guidance(energies_tell=False, rates=self.rates)
        # With fitted widths, a rise in temperature would raise any weights, and call for another.
        return Guidance(energies_tell=not self.has_weights, is_box=not self.has_weights)

    def stiffen(self, along: float, stages: int, refine: bool) -> None:
        """The margins on totals shrink, and weights rise that have yet to make a state feasible."""
        for replica in self._replicas:
            replica.penalties.soften(max(1 - along, 0) * (not refine))
            # A short run has too few fittings for the weights to find their size.
            if replica.best_violation and along > 1 / 2:
                replica.penalties.harden(tuning.HARDENING ** (2 / stages))

    def exchange_energies(self) -> Floats:
        """Replicas can be compared only under the same weights, so they take their mean."""
        ledgers = [replica.ledger for replica in self._replicas]
        weights = np.array([ledger.weights for ledger in ledgers])
        largest = weights.max(axis=0)
        ratios = np.divide(weights, largest, out=np.ones_like(weights), where=weights > 0)
        shared = largest * np.exp(np.log(ratios).mean(axis=0))
        for ledger in ledgers:
            ledger.weights[:] = shared
        return np.array([ledger.energy() for ledger in ledgers])


class CensoredKernel(IncrementalKernel):
    """For sampling: a chain on the feasible states. To it, any other is forbidden."""

    boltzmann, replica_class = True, SamplingReplica

    def _energy_of(self, replica: Replica) -> float:
        return math.inf if replica.violation and replica.penalties.is_enforced else replica.cost

    def adapt(self, temperature: float, acceptance: float) -> None:
        super().adapt(temperature, acceptance)
        self.fit_moves()

    def fit_moves(self) -> None:
        """Fit the space's moves and the penalties to the steps since the last call."""
        for replica in self._replicas:
            replica.adapt()


class WeightedCensoredKernel(CensoredKernel):
    """As `WeightedKernel`, for a problem with a space or rules."""

    boltzmann, replica_class = False, WeightedReplica
    _replicas: list[Any]

    @property
    def tables(self) -> list[WeightTable]:
        return [replica.table for replica in self._replicas]

    @tables.setter
    def tables(self, tables: Sequence[WeightTable]) -> None:
        for replica, table in zip(self._replicas, tables, strict=True):
            replica.table = table
