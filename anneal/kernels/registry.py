"""Finds and builds the kernel that a problem should run on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from anneal.contract import Description, overrides
from anneal.errors import InputError, look_up
from anneal.kernels.allowance import Allowance
from anneal.kernels.base import Kernel
from anneal.kernels.metropolis import MetropolisKernel
from anneal.kernels.textbook import TextbookKernel
from anneal.native import Rng, Streams
from anneal.problem import Problem, Purpose


def textbook_kernels(problem: Problem) -> dict[str, type[TextbookKernel]]:
    """Return the kernels that walk by the problem's own methods, by name."""
    if not Description.of(problem).is_incremental:
        return {"metropolis": MetropolisKernel}
    from anneal.kernels.incremental import CensoredKernel, GuidedKernel

    return {"metropolis": CensoredKernel, "guided": GuidedKernel}


def weighted_kernel(problem: Problem) -> type[TextbookKernel]:
    """Return the kernel that walks by the problem's own methods under a table of weights."""
    from anneal.kernels import incremental, weighted

    if (description := Description.of(problem)).is_incremental:
        return incremental.WeightedCensoredKernel
    return weighted.SweepingKernel if description.has_weighted_sweep else weighted.WeightedKernel


def available_kernels(problem: Problem) -> dict[str, type[Kernel]]:
    """Return every kernel that can run the problem, by name."""
    return {**textbook_kernels(problem), **Description.of(problem).tuned_kernels}


def choose_kernel(problem: Problem, name: str | None, purpose: Purpose) -> tuple[str, type[Kernel]]:
    """Return the name and class of the kernel asked for, or of the problem's default."""
    description = Description.of(problem)
    ignored = description.ignored_by_tuned_kernels
    if name is None:
        has_own = overrides(problem, "default_kernel") and not ignored
        is_guided = purpose == "solve" and description.is_incremental
        name = (
            problem.default_kernel(purpose) if has_own else "guided" if is_guided else "metropolis"
        )
    if ignored and name in problem.tuned_kernels():
        raise InputError(
            f"{type(problem).__name__} overrides {' and '.join(ignored)}, which the {name!r} "
            'kernel would ignore; use kernel="metropolis"'
        )
    offered = available_kernels(problem)
    fit = {other: cls for other, cls in offered.items() if cls.boltzmann or purpose != "sample"}
    if isinstance(name, str) and name in offered and name not in fit:
        raise InputError(
            f"the {name!r} kernel does not sample the Boltzmann distribution; "
            f"choose from {', '.join(fit)}"
        )
    return name, look_up("kernel", name, fit)


def describe_kernel(name: str, compiled: bool) -> str:
    return f"{name} kernel ({'compiled' if compiled else 'plain Python'})"


def build_kernel(
    kernel: type[Kernel],
    problem: Problem,
    streams: Streams,
    starts: Sequence[Any] | None = None,
    allowance: Allowance | None = None,
) -> Kernel:
    """Build a kernel. A subclass's own `initial_state` wins over a tuned kernel's way to start."""
    if starts is None and not kernel.textbook and Description.of(problem).has_own_start:
        generators = [Rng(stream) for stream in streams]
        starts = [problem.validate_state(problem.initial_state(rng)) for rng in generators]
        streams = np.array([rng.stream for rng in generators])
    return kernel.with_allowance(problem, streams, starts, allowance or Allowance())
