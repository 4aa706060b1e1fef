"""Runs a `@compiled` problem both ways, a step at a time, and compares."""

import math
from typing import Any

from anneal.drivers.check.edges import EdgeRng, EndlessLoop, patience
from anneal.drivers.check.inquiry import Inquiry
from anneal.drivers.check.likeness import snapshot
from anneal.drivers.check.report import brief
from anneal.errors import CompileError
from anneal.kernels.compiled_walker import CompiledWalker
from anneal.kernels.walkers import Chain, InterpretedWalker, Walker
from anneal.native import Streams, streams

_STEPS = 400


def compare_with_interpreter(inquiry: Inquiry) -> None:
    state, steps, guarded = inquiry.starts[0], 0, EdgeRng(inquiry.report.seed)
    try:
        walkers = CompiledWalker(inquiry.description), InterpretedWalker(inquiry.description)
        for steps, stream in enumerate(streams(inquiry.report.seed, _STEPS, 1)):
            walk, step = divmod(steps * len(inquiry.starts), _STEPS)
            if step < len(inquiry.starts):
                state = walkers[0].adopt(inquiry.starts[walk])
            for kind in inquiry.moves.kinds:  # An endless loop in machine code can't be stopped.
                guarded.begin(skewed=False, most_draws=patience(state))
                inquiry.moves.propose(kind, state, guarded)
            state = _compare_step(inquiry, *walkers, state, stream)
            if state is None or inquiry.is_late():
                break
    except EndlessLoop:
        inquiry.fault("endless", kind.propose, f"{kind.propose} never stops drawing", state=state)
    except CompileError as error:
        inquiry.fault("uncompilable", "compiled", str(error))
    except Exception as error:
        inquiry.failure(error, "the compiled code", state)
    else:
        if state is not None:
            claim = f"compiled and interpreted code agree ({steps + 1:,} steps)"
            inquiry.report.spot_checked.append(claim)


def _compare_step(
    inquiry: Inquiry, compiled: Walker, interpreted: Walker, state: Any, stream: Streams
) -> Any:
    """Return the state that both reach, or None after reporting how they differ."""
    agree = inquiry.rounding.energies_agree
    energies = [float(walker.energy(state)) for walker in (compiled, interpreted)]
    fast, slow = (_step(walker, state, energies[1], stream) for walker in (compiled, interpreted))
    kind = interpreted.kinds[slow.counts[0].argmax()]
    if not agree(*energies):
        method, what, values = "energy", "energy gives", energies
    elif not inquiry.rounding.alike(snapshot(fast.state), snapshot(slow.state)):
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
    inquiry.fault("compiled", method, message, state=state)
    return None


def _step(walker: Walker, state: Any, energy: float, stream: Streams) -> Chain:
    chain = Chain.at(state, energy, stream, len(walker.kinds), 1)
    # At T = inf, rounding in the energy can't tip a decision.
    walker.walk(chain, math.inf, 1, -math.inf)
    return chain
