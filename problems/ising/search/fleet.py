"""Chooses what a search runs on: the whole model or its core, in lanes or in bundles."""

from __future__ import annotations

import math
from typing import NamedTuple

from anneal.kernels import Kernel
from anneal.native.vectors import LANES
from anneal.search import Search
from problems.ising.kernels import SearchKernel
from problems.ising.kernels.barriers import searched
from problems.ising.kernels.bundled import BundleKernel, bundled
from problems.ising.kernels.core import Core, core_of, on_core
from problems.ising.kernels.lanes import search_layout
from problems.ising.kernels.quick import QuickKernel, warm_rows
from problems.ising.model import SpinModel, stencil_of
from problems.ising.search import tuning


class Fleet(NamedTuple):
    kernel_class: type[Kernel]
    replicas: int
    #: The model whose spins are swept.
    model: SpinModel
    core: Core | None = None

    @classmethod
    def of(cls, search: Search[SpinModel], may_eliminate: bool, may_bundle: bool) -> Fleet:
        """A user's own plan is followed on the whole model, by the kernel that was named."""
        settings = search.settings
        is_given = settings.schedule or settings.temperatures or settings.refine or settings.stages
        if is_given or 0 in (settings.steps, settings.time_limit):
            return cls(SearchKernel, search.replicas_for(1), search.problem)
        has_time = _limit(search) > tuning.SET_UPS_TO_ELIMINATE * _set_up_seconds(search.problem)
        core = core_of(search.problem) if may_eliminate and has_time else None
        # A run makes the steps that it was given, so an empty core leaves them to the whole model.
        on, model = (
            (on_core, core.model) if core and not core.is_empty else (_as_is, search.problem)
        )
        # Many workers' lanes, or a resumed run, may make the replicas more or fewer than wanted.
        wanted = settings.replicas or _bundled_replicas(search, model)
        wide = search.replicas_for(wanted)
        if may_bundle and 2 * min(wanted, wide) >= BundleKernel.lanes and bundled(model):
            return cls(on(BundleKernel), wide, model, core)
        lanes = QuickKernel if warm_rows(searched(model)) else SearchKernel
        return cls(on(lanes), search.replicas_for(1), model, core)

    @property
    def is_bundled(self) -> bool:
        return issubclass(self.kernel_class, BundleKernel)

    @property
    def is_quick(self) -> bool:
        return issubclass(self.kernel_class, QuickKernel)

    @property
    def size(self) -> int:
        return max(stencil_of(self.model).size, 1)

    @property
    def sweep_seconds(self) -> float:
        """Guess a block's time for a sweep. It is not measured, so that a plan repeats."""
        return (_seconds_in_bundles if self.is_bundled else seconds_in_lanes)(self.model)

    @property
    def stage_sweeps(self) -> float:
        """A stage of so many sweeps hides the work between stages."""
        fewest = tuning.STAGE_SWEEPS if self.is_bundled or self.is_quick else 0
        return max(tuning.STAGE_SECONDS / self.sweep_seconds, fewest)

    def sweeps_of_each(self, search: Search[SpinModel]) -> float:
        steps, blocks = search.settings.steps, self.replicas / self.kernel_class.lanes
        blocks = blocks if is_dense(self.model) else math.ceil(blocks)
        in_time = _limit(search) / self.sweep_seconds
        if steps is None:  # Each block then has a worker.
            return max(in_time / min(blocks, 1), 1)
        return max(min(in_time / blocks, steps / (self.size * self.replicas)), 1)


def _as_is(kernel: type[Kernel]) -> type[Kernel]:
    return kernel


def is_hurried(search: Search[SpinModel]) -> bool:
    """Return whether setting up a large model's lanes would take most of the time limit."""
    settings = search.settings
    if settings.steps is not None or settings.replicas or settings.method not in (None, "auto"):
        return False
    seconds = _set_up_seconds(search.problem)
    return seconds > tuning.SHORTEST_SET_UP_TO_AVOID and _limit(search) < 2 * seconds


def _set_up_seconds(model: SpinModel) -> float:
    return 2e-7 * (stencil_of(model).size + stencil_of(model).entry_count)


def lane_replicas(search: Search[SpinModel]) -> int:
    if is_hurried(search):
        return 1
    model, settings, steps = search.problem, search.settings, search.settings.steps
    if steps is not None and steps >= 2 * LANES * search.sweep * tuning.SWEEPS_FOR_TWO_BLOCKS:
        return 2 * LANES
    if is_dense(model) and (steps is not None or settings.workers == 1):
        # Here each replica has its price, so a few long runs beat many short ones.
        in_time = LANES * _limit(search) / seconds_in_lanes(model)
        total = in_time if steps is None else steps / search.sweep
        return min(max(int(total / tuning.DENSE_SWEEPS), 1), LANES)
    return lanes_to_fill(search)


def lanes_to_fill(search: Search[SpinModel]) -> int:
    """Lanes cost nothing, so all are used unless each would get too few sweeps."""
    if (steps := search.settings.steps) is None:
        return LANES * search.settings.workers
    return min(max(steps // (tuning.FEWEST_SWEEPS * search.sweep), 1), LANES)


def _bundled_replicas(search: Search[SpinModel], model: SpinModel) -> int:
    """Return 1 if the budget is too small for so many replicas."""
    block, steps = BundleKernel.lanes, search.settings.steps
    if steps is None:
        needed = tuning.BUNDLE_SECONDS + tuning.TIMED_BUNDLE_SWEEPS * _seconds_in_bundles(model)
        return block * search.settings.workers if _limit(search) >= needed else 1
    sweeps = steps / (block * max(stencil_of(model).size, 1))
    blocks = sum(sweeps >= fewest for fewest in tuning.COUNTED_BUNDLE_SWEEPS)
    return block * blocks or 1


def _limit(search: Search[SpinModel]) -> float:
    return math.inf if search.settings.time_limit is None else search.settings.time_limit


def is_dense(model: SpinModel) -> bool:
    """A sparse model is spared its layout, since the run may be on its core."""
    stencil = stencil_of(model)
    return 8 * stencil.entry_count > stencil.size**2 and search_layout(model).is_dense


def seconds_in_lanes(model: SpinModel) -> float:
    layout = search_layout(model)
    if layout.is_dense:
        return 1e-9 * (100 * stencil_of(model).size + 0.09 * layout.rows.matrix.nbytes)
    return 1e-9 * (300 + 10 * stencil_of(model).size + 0.45 * layout.rows.weights.nbytes)


def _seconds_in_bundles(model: SpinModel) -> float:
    return 1e-9 * (5 * stencil_of(model).size + stencil_of(model).entry_count)
