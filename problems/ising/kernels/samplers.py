"""The kernels that sample exactly, which differ only in what a sweep does."""

import functools
import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from anneal.errors import InputError
from anneal.kernels import Floats
from anneal.native import Streams
from anneal.native.vectors import LANES
from anneal.search.ladder import Ladder
from problems.ising.kernels import tuning
from problems.ising.kernels.base import SpinKernel, in_lanes
from problems.ising.kernels.clusters import ClusterWork, swendsen_wang, wolff
from problems.ising.kernels.colouring import strip_length
from problems.ising.kernels.exchange import ExchangeLog, exchanger, trade_bits, trade_entries
from problems.ising.kernels.heat_bath import BitTerms, replica_updater, strip_updater
from problems.ising.kernels.landscape import melting_point, rough_end_points
from problems.ising.kernels.lanes import landscape_of
from problems.ising.kernels.layout import Layout
from problems.ising.kernels.loop import Inlined, Updater, sweeper
from problems.ising.kernels.one_by_one import one_by_one_updater
from problems.ising.kernels.projections import Pattern, Projection
from problems.ising.kernels.readings import NO_HISTORY, History, by_replica, remember
from problems.ising.kernels.rows import row_updater
from problems.ising.kernels.rules import HEAT_BATH, METROPOLIS, Rule, inverse_temperatures
from problems.ising.kernels.table import table_updater
from problems.ising.kernels.uniform import uniform_bonds
from problems.ising.model import (
    SpinModel,
    derived,
    is_frustrated,
    is_staggered,
    ordered_state,
    stencil_of,
)
from problems.ising.stencil import State, Stencil

#: Σs, and Σs with the signs of the ordered state.
_OBSERVABLES = ("magnetization", "staggered")


class SamplingKernel(SpinKernel):
    """A step is one site's share of a sweep.

    Clusters, the heat bath on bits, and replicas that take turns move when a sweep is complete.
    """

    boltzmann = True
    saved = (*SpinKernel.saved, "bond_sums", "spin_sums", "tallies", "cluster_count")
    version = 4

    #: For single flips, if there are any.
    rule: ClassVar[Rule | None] = None
    #: `flip_clusters(work, block, lane)` is called after one sweep in every `period`.
    flip_clusters: ClassVar[Inlined | None] = None
    period: ClassVar[int] = 1

    def __init__(
        self, problem: SpinModel, streams: Streams, starts: Sequence[State] | None = None
    ) -> None:
        self.require_fit(bool(type(self).flip_clusters) and is_frustrated(problem))
        super().__init__(problem, streams, starts, updater := self._updater(problem, len(streams)))
        self.observables = _OBSERVABLES if self.stencil.low == -1 and self.spins.size else ()
        update, flip_clusters = updater.update if self.rule else None, type(self).flip_clusters
        self._loop = sweeper(update, updater.recount, flip_clusters, remember)
        #: For each block, the Wolff clusters since the last `adapt`, and their sites.
        self.tallies = np.zeros((len(self.blocks), 2), np.int64)
        self.cluster_count = 1
        self._works = [
            ClusterWork.of(problem, self.period, tally, updater.strip) if flip_clusters else None
            for tally in self.tallies
        ]

    @classmethod
    def require_fit(cls, has_frustration: bool) -> None:
        if cls.flip_clusters and has_frustration:
            raise InputError(
                "cluster flips are wrong for frustrated bonds, as in a glass or an antiferromagnet "
                "on odd loops; use the heat-bath kernel"
            )

    @classmethod
    def default_chains(cls, sites: int) -> int:
        """Single flips fill the lanes for nothing, but clusters grow one lane at a time."""
        if sites <= tuning.MOST_SITES_IN_LANES:
            return LANES if cls.rule else 4
        return 2 if sites <= 16 * tuning.MOST_SITES_IN_LANES else 1

    @classmethod
    def _updater(cls, problem: SpinModel, replicas: int) -> Updater:
        """Return the quickest that suits the weights. Clusters alone use it only to count."""
        if bonds := derived(problem, uniform_bonds):
            if _suits_strips(problem, replicas):
                return derived(problem, strip_updater)
            if cls.rule and _suits_bundles(bonds.stencil):
                return derived(problem, replica_updater)
            return table_updater(bonds, at_random=False)
        layout = derived(problem, Layout.of)
        # Clusters would not keep the fields up to date.
        return row_updater(layout.without_matrix() if cls.flip_clusters else layout, HEAT_BATH)

    def end_points(self) -> tuple[float, float]:
        return rough_end_points(self.problem)

    def sweep(
        self,
        temperatures: Floats,
        index: int,
        steps: int,
        stop_at: float,
        log: History = NO_HISTORY,
    ) -> tuple[int, int]:
        """With a log, the steps are shared evenly among its draws."""
        if work := self._works[index]:
            work = work._replace(
                betas=inverse_temperatures(temperatures), clusters=self.cluster_count
            )
        draws = max(log.spins.shape[1], 1)
        arguments = self._arguments(temperatures, index)
        return self._loop(*arguments, steps // draws, stop_at, work, log, draws)

    @property
    def can_temper(self) -> bool:
        """Whether `temper` may be called. Lanes can swap in machine code only within a block."""
        return self.rule is HEAT_BATH and len(self.blocks) == 1

    def temper(
        self, ladder: Ladder, rounds: int, steps: int, draws: int = 0
    ) -> tuple[History, np.ndarray]:
        """Make rounds of so many steps, shared evenly among any draws.

        Return the history, and the ladder's occupants at each draw.
        """
        temperatures = in_lanes(ladder.by_replica())
        terms, block, heat, clock = self._arguments(temperatures, 0)
        betas = inverse_temperatures(temperatures)
        work = self._works[0] and self._works[0]._replace(betas=betas)
        exchange = exchanger(trade_bits if isinstance(terms, BitTerms) else trade_entries)
        loop = sweeper(
            self.updater.update, self.updater.recount, type(self).flip_clusters, exchange
        )
        log = ExchangeLog.of(
            ladder, heat.reshape(-1), betas, rounds // (draws or 1), self._room(draws)
        )

        def move(*_: Any) -> tuple[int, int]:
            return loop(terms, block, heat, clock, steps, -math.inf, work, log, rounds)

        self.drive(move, self.block_slices[0], rounds * steps, -math.inf)
        log.hand_back(ladder)
        return log.history, log.places

    def _room(self, draws: int) -> History:
        return History.with_room(len(self.blocks), draws, self.spins.shape[1], self.lanes)

    def present(self) -> History:
        """Return a history of one draw, which is made now."""
        history = self._room(1)
        history.spins[:, 0], history.energies.flat[: self.replicas] = self.spins, self.energies
        return history

    def record(self, temperatures: Floats | float, draws: int, thin: int) -> History:
        """Make `thin` steps for each draw."""
        each, history = np.full(self.replicas, temperatures, float), self._room(draws)

        def fill(block: slice) -> int:
            log = history.of_block(block.start // self.lanes)
            move = functools.partial(self.sweep, in_lanes(each[block]), log=log)
            return self.drive(move, block, draws * thin, -math.inf)

        self.each_block(fill)
        return history

    @functools.cached_property
    def _projections(self) -> list[Projection]:
        patterns = [Pattern(), *[Pattern(ordered_state(self.problem))] * is_staggered(self.problem)]
        return [Projection.of(one, self.stencil.size, self.updater.strip, None) for one in patterns]

    def measure(self, temperatures: Floats | float, draws: int, thin: int) -> Floats:
        if not self.observables:
            return super().measure(temperatures, draws, thin)
        most, parts = self.most_draws, []
        for first in range(0, draws, most):
            spins, energies = self.record(temperatures, min(most, draws - first), thin)
            sums = [one.read(spins)[0] for one in self._projections]
            parts.append([by_replica(energies), sums[0], sums[-1]])
        return np.concatenate(parts, axis=2)[:, : self.replicas]

    @property
    def most_draws(self) -> int:
        """Those of a history that fits in the processor's cache."""
        return max(tuning.WORDS_A_HISTORY // self.spins.size, 1)


def _suits_bundles(stencil: Stencil) -> bool:
    """In a bundle, every site costs as much as the one with the most neighbours."""
    degrees = np.diff(stencil.starts)
    return stencil.is_lattice or degrees.max() <= tuning.MOST_UNEVEN_DEGREES * degrees.mean()


def _suits_strips(model: SpinModel, replicas: int) -> bool:
    """Strips fill the bits however few the replicas are, but the words at their seams go twice."""
    if not (stencil := stencil_of(model)).is_lattice or stencil.has_vacancies:
        return False
    seams = 2 * stencil.size // stencil.layer_count
    in_strips = replicas * (derived(model, strip_length) + seams + tuning.WORDS_A_SWEEP)
    together = math.ceil(replicas / LANES) * (stencil.size + tuning.WORDS_A_SWEEP)
    return in_strips < together or stencil.size > tuning.MOST_WORDS_TO_BUNDLE


class HeatBathKernel(SamplingKernel):
    rule = HEAT_BATH

    def end_points(self) -> tuple[float, float]:
        """A graph may have penalties that hide its small steps, which only a quench shows."""
        if self.stencil.is_lattice:
            return super().end_points()
        landscape = landscape_of(self.problem)
        # The hot end must melt any order, so it allows for couplings that all agree.
        return max(landscape.hot, derived(self.problem, melting_point)), landscape.cold


class RandomSiteKernel(SamplingKernel):
    rule = METROPOLIS

    @classmethod
    def _updater(cls, problem: SpinModel, replicas: int) -> Updater:
        degree = np.diff(stencil_of(problem).starts).max(initial=0)
        if (
            replicas <= tuning.MOST_REPLICAS_ONE_BY_ONE
            and 0 < degree <= tuning.MOST_TABULATED_DEGREE
        ):
            return derived(problem, one_by_one_updater)
        if bonds := derived(problem, uniform_bonds):
            return table_updater(bonds, at_random=True)
        return row_updater(derived(problem, Layout.of), METROPOLIS)


class HeatBathWolffKernel(SamplingKernel):
    """The heat bath is cheap and renews the detail. One Wolff cluster moves whole domains."""

    rule, flip_clusters, period = HEAT_BATH, wolff, tuning.SWEEPS_A_CLUSTER


class WolffKernel(SamplingKernel):
    """A sweep is a fixed number of clusters, which the warm-up fits to the number of sites."""

    flip_clusters = wolff

    def adapt(self, temperature: float, acceptance: float) -> None:
        grown, sites = self.tallies.sum(axis=0).tolist()
        if grown:
            # It rises slowly, since the small clusters of a hot start may soon be huge.
            fitting = round(self.stencil.size * grown / sites)
            self.cluster_count = min(fitting, 2 * self.cluster_count)
            self.tallies[:] = 0


class SwendsenWangKernel(SamplingKernel):
    flip_clusters = swendsen_wang


SAMPLERS: dict[str, type[SamplingKernel]] = {
    "hybrid": HeatBathWolffKernel,
    "heat-bath": HeatBathKernel,
    "metropolis-lanes": RandomSiteKernel,
    "wolff": WolffKernel,
    "swendsen-wang": SwendsenWangKernel,
}


def fastest_sampler(model: SpinModel) -> str:
    """Choose among the model's own kernels, of which a subclass may offer only some."""
    clusters = "hybrid" if stencil_of(model).size <= tuning.MOST_SITES_IN_LANES else "swendsen-wang"
    wanted = ["heat-bath"] if is_frustrated(model) else [clusters, "heat-bath"]
    return next((name for name in wanted if name in model.tuned_kernels()), "metropolis")
