"""Runs a `@compiled` problem both ways, and compares."""

import math
from typing import Any

from anneal.drivers.check.boundary_values import BoundaryValueRng, EndlessLoop, draw_limit
from anneal.drivers.check.context import CheckContext
from anneal.drivers.check.report import brief
from anneal.errors import CompileError, ProblemError
from anneal.kernels import build_kernel, choose_kernel
from anneal.kernels.compiled_walker import CompiledWalker
from anneal.kernels.walkers import Chain, InterpretedWalker, Walker
from anneal.native import Streams, streams
from anneal.states import snapshot

_STEPS = 400
_ROUNDS, _STEPS_A_ROUND = 8, 250


def compare_with_recount(context: CheckContext) -> None:
    """With a space or rules, the kernel itself holds its running sums to Python's recount."""
    problem, report, steps = context.problem, context.report, 0
    try:
        _, kernel_class = choose_kernel(problem, None, "solve")  # The sampler leaves guides out.
        kernel = build_kernel(kernel_class, problem, streams(report.seed, 1, 1), context.starts[:1])
        # Downhill too, where a run spends its time.
        for temperature in [math.inf, 0.0] * (_ROUNDS // 2):
            steps += kernel.advance(temperature, _STEPS_A_ROUND)
            kernel.verify()
            kernel.recounted_best(0)
            if context.is_late():
                break
    except ProblemError as error:
        # A disagreement carries its state.
        state = getattr(error, "state", None)
        is_uncompilable = isinstance(error, CompileError) and state is None
        kind = "uncompilable" if is_uncompilable else "compiled"
        context.fault(kind, "compiled", str(error), state=state)
    except Exception as error:
        context.failure(error, "the compiled code")
    else:
        report.spot_checked.append(f"compiled and interpreted code agree ({steps:,} steps)")


def compare_with_interpreter(context: CheckContext) -> None:
    state, steps, guarded = context.starts[0], 0, BoundaryValueRng(context.report.seed)
    try:
        walkers = CompiledWalker(context.description), InterpretedWalker(context.description)
        for steps, stream in enumerate(streams(context.report.seed, _STEPS, 1)):
            walk, step = divmod(steps * len(context.starts), _STEPS)
            if step < len(context.starts):
                state = walkers[0].adopt(context.starts[walk])
            for kind in context.moves.kinds:  # An endless loop in machine code can't be stopped.
                guarded.begin(skewed=False, most_draws=draw_limit(state))
                context.moves.propose(kind, state, guarded)
            state = _compare_step(context, *walkers, state, stream)
            if state is None or context.is_late():
                break
    except EndlessLoop as error:
        context.failure(error, kind.propose, state)
    except CompileError as error:
        context.fault("uncompilable", "compiled", str(error))
    except Exception as error:
        context.failure(error, "the compiled code", state)
    else:
        if state is not None:
            claim = f"compiled and interpreted code agree ({steps + 1:,} steps)"
            context.report.spot_checked.append(claim)


def _compare_step(
    context: CheckContext, compiled: Walker, interpreted: Walker, state: Any, stream: Streams
) -> Any:
    """Return the state that both reach, or None after reporting how they differ."""
    agree = context.tolerance.energies_agree
    energies = [float(walker.energy(state)) for walker in (compiled, interpreted)]
    fast, slow = (_step(walker, state, energies[1], stream) for walker in (compiled, interpreted))
    kind = interpreted.kinds[slow.counts[0].argmax()]
    if not agree(*energies):
        method, what, values = "energy", "energy gives", energies
    elif not context.tolerance.snapshots_agree(snapshot(fast.state), snapshot(slow.state)):
        method, what, values = kind.propose, "the same draws lead to", [fast.state, slow.state]
    elif energies[1] < math.inf and not agree(*(energies[1] + c.changes[0] for c in (fast, slow))):
        method = kind.delta or "energy"
        what = f"for the move to {brief(slow.state)}, {method} gives a change of"
        values = [fast.changes[0], slow.changes[0]]
    else:
        return slow.state
    message = (
        f"compiled and interpreted code disagree: {what} {brief(values[0])} when compiled, and "
        f"{brief(values[1])} when interpreted"
    )
    context.fault("compiled", method, message, state=state)
    return None


def _step(walker: Walker, state: Any, energy: float, stream: Streams) -> Chain:
    chain = Chain.at(state, energy, stream, walker.shares, 1)
    # At T = inf, rounding in the energy can't tip a decision.
    walker.walk(chain, math.inf, 1, -math.inf)
    return chain
