"""The Metropolis-Hastings loop. This one text runs in the interpreter and as machine code."""

import math
import traceback
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from anneal.contract import MoveKind
from anneal.errors import ProblemError
from anneal.kernels.acceptance import accepts, table_accepts
from anneal.kernels.stretch import file_stage
from anneal.multicanonical import DWELL, FORBIDDEN, WeightTable, bin_of, discourage, move_on
from anneal.native.generic import present

Function = Callable[..., Any]


class Backend(NamedTuple):
    """What differs between the interpreter and machine code."""

    #: Makes one of the functions below callable by the others.
    prepare: Callable[[Function], Function]
    #: Gives a method of the problem, by name, as a function of (problem, ...).
    method: Callable[[str], Function]
    #: `copy(state)`.
    copy: Function
    #: `save(best, state)` returns a copy of `state`, and may reuse `best` for it.
    save: Function


def build_loop(backend: Backend, kinds: Sequence[MoveKind], constrained: bool) -> Function:
    """Return the loop for these moves, whose probabilities come with each call, as `ceilings`.

    `constrained` problems are asked `is_feasible`. After its `steps`, the loop goes on through any
    further stages in the table `stretch`.
    """
    attempt = _chained(backend, [_build_attempt(backend, k, accepts, constrained) for k in kinds])
    is_feasible = backend.method("is_feasible") if constrained else backend.prepare(_always)
    save = backend.save
    several = len(kinds) > 1
    last = len(kinds) - 1

    def loop(
        problem: Any,
        state: Any,
        best: Any,
        ledger: tuple[float, float, bool, float],
        moments: Any,
        counts: tuple[Any, ...],
        ceilings: tuple[float, ...],
        changes: Any,
        stretch: Any,
        rng: Any,
        temperature: float,
        steps: int,
        stop_at: float,
    ) -> tuple[int, Any, Any, tuple[float, float, bool, float]]:
        energy, best_energy, feasible, peak = ledger
        proposed, accepted, climbed, travel, effective = counts
        recording = len(changes) > 0
        at_best = False  # The state is the best, and is copied only when the chain leaves it.
        made = kind = filed = 0
        while True:
            origin = moments[1] if moments[0] else energy
            total, squares, begun = moments[2], moments[3], made
            while made < steps and not (feasible and best_energy <= stop_at):
                if several:
                    kind, u = 0, rng.random()
                    while kind < last and u >= ceilings[kind]:
                        kind += 1
                    proposed[kind] += 1
                moved, change, state, best, energy = attempt(
                    kind, problem, state, best, at_best, energy, temperature, rng
                )
                if moved:
                    accepted[kind] += 1
                    climbed[0] += change > 0
                    if several:
                        is_effective = 1e-9 * temperature < abs(change) < math.inf
                        travel[kind] += abs(change) if is_effective else 0.0
                        effective[kind] += is_effective
                    if peak < abs(energy) < math.inf:
                        peak = abs(energy)
                    at_best = False
                    if energy < best_energy or not feasible:
                        allowed = energy < math.inf and bool(is_feasible(problem, state))
                        if allowed or (not feasible and energy < best_energy):
                            at_best, best_energy, feasible = True, energy, allowed
                if recording:
                    changes[made] = change
                made += 1
                total += energy - origin
                squares += (energy - origin) * (energy - origin)
            if not several:
                proposed[0] += made - begun
            moments[0] += made - begun
            moments[1], moments[2], moments[3] = origin, total, squares
            if filed == len(stretch) or (feasible and best_energy <= stop_at):
                break
            temperature, steps = file_stage(stretch, filed, best_energy, moments, counts)
            filed += 1
        if at_best:
            best = save(best, state)
        return made, state, best, (energy, best_energy, feasible, peak)

    return backend.prepare(loop)


def build_weighted_loop(backend: Backend, kinds: Sequence[MoveKind]) -> Function:
    """Return the loop that makes the same attempts under a table's weights, and records visits."""
    attempt = _chained(backend, [_build_attempt(backend, k, table_accepts, False) for k in kinds])
    several, last = len(kinds) > 1, len(kinds) - 1

    def weighted_loop(
        problem: Any,
        state: Any,
        energy: float,
        peak: float,
        table: WeightTable,
        ceilings: tuple[float, ...],
        rng: Any,
        steps: int,
    ) -> tuple[Any, float, float]:
        here, dwell, kind = bin_of(table, energy), table.counts[DWELL], 0
        for _ in range(steps):
            if several:
                kind, u = 0, rng.random()
                while kind < last and u >= ceilings[kind]:
                    kind += 1
            _, change, state, _, after = attempt(
                kind, problem, state, state, False, energy, (table, energy, here), rng
            )
            if change == math.inf:
                table.counts[FORBIDDEN] += 1
            elif after != energy:
                here = move_on(table, energy, here, dwell, after)
                energy, dwell = after, 0
                if peak < abs(energy) < math.inf:
                    peak = abs(energy)
            dwell += 1
            if table.gain:
                discourage(table, here, 1)
        table.counts[DWELL] = dwell
        return state, energy, peak

    return backend.prepare(weighted_loop)


def ceilings_of(probabilities: Sequence[float]) -> tuple[float, ...]:
    """The loop proposes the first kind whose ceiling is above a uniform draw."""
    return tuple(sum(probabilities[: kind + 1]) for kind in range(len(probabilities)))


def best_when_raised(error: BaseException) -> tuple[Any, float, bool] | None:
    """Return the best state, its energy and its feasibility when the interpreted loop raised.

    They are read from the loop's frame, since machine code could not share a loop that caught the
    error. A best that was not yet copied is lost if `apply` left it half changed.
    """
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    own = {frame.f_code.co_name: frame for frame in frames[::-1] if frame.f_globals is globals()}
    seen = own["loop"].f_locals if "loop" in own else {}
    if "made" not in seen:
        return None
    if seen["at_best"] and "make" in own:
        return None
    return seen["state" if seen["at_best"] else "best"], seen["best_energy"], seen["feasible"]


def _build_attempt(
    backend: Backend, move_kind: MoveKind, accepts: Function, constrained: bool
) -> Function:
    """Return the function that proposes one move, and makes it if the rule `accepts`.

    Its `weighting` is for the rule alone: a temperature, or a standing in a table.
    """
    propose, energy_of = backend.method(move_kind.propose), backend.method("energy")
    make, preview = _build_move(backend, move_kind)
    priced, asymmetric = move_kind.delta is not None, move_kind.log_proposal_ratio is not None
    delta, log_proposal_ratio = (
        backend.method(name) if name else backend.prepare(_zero)
        for name in (move_kind.delta, move_kind.log_proposal_ratio)
    )
    save = backend.save
    not_a_number = f"{move_kind.delta or 'energy'} returned NaN or -inf; +inf forbids a state"
    ratio_not_a_number = f"{move_kind.log_proposal_ratio} returned NaN"

    def attempt(
        kind: int,
        problem: Any,
        state: Any,
        best: Any,
        at_best: bool,
        energy: float,
        weighting: Any,
        rng: Any,
    ) -> tuple[bool, float, Any, Any, float]:
        proposal = propose(problem, state, rng)
        if proposal is None:
            return False, 0.0, state, best, energy
        move = present(proposal)
        if priced and energy < math.inf:
            change = float(delta(problem, state, move))
            after = energy + change
        else:
            after = float(energy_of(problem, preview(problem, state, move)))
            change = after - energy
        if not after > -math.inf:
            raise ProblemError(not_a_number)
        if energy < math.inf:  # From a forbidden state, every proposal is accepted.
            ratio = float(log_proposal_ratio(problem, state, move)) if asymmetric else 0.0
            if ratio != ratio:
                raise ProblemError(ratio_not_a_number)
            if not accepts(change, weighting, ratio, rng):
                return False, change, state, best, energy
        if at_best and (constrained or after >= energy):
            best = save(best, state)
        return True, change, make(problem, state, move), best, after

    return backend.prepare(attempt)


def _build_move(backend: Backend, kind: MoveKind) -> tuple[Function, Function]:
    """Return two functions that give the state after a move: the second spares the original."""
    if kind.apply is None:
        candidate = backend.prepare(lambda problem, state, move: move)
        return candidate, candidate
    apply, copy = backend.method(kind.apply), backend.copy

    def make(problem: Any, state: Any, move: Any) -> Any:
        apply(problem, state, move)
        return state

    def preview(problem: Any, state: Any, move: Any) -> Any:
        trial = copy(state)
        apply(problem, trial, move)
        return trial

    return backend.prepare(make), backend.prepare(preview)


def _chained(backend: Backend, attempts: Sequence[Function], index: int = 0) -> Function:
    """Chain kinds of move, which can't share a list because their moves differ in type."""
    this = attempts[index]
    if index == len(attempts) - 1:
        return this
    others = _chained(backend, attempts, index + 1)

    def attempt(kind: int, *rest: Any) -> Any:
        return this(kind, *rest) if kind == index else others(kind, *rest)

    return backend.prepare(attempt)


def _always(problem: Any, state: Any) -> bool:
    return True


def _zero(problem: Any, state: Any, move: Any) -> float:
    return 0.0
