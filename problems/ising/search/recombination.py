"""Combines the best state with many replicas into a state that is at least as good.

This is genetic renormalisation (Houdayer and Martin, 1999). Spins that all the parents flip
together become one, and on a plane graph elimination then solves most of what is left. Wherever it
is stuck, the bonds about which there is least doubt are tied too, and it goes on.
"""

from collections.abc import Sequence

import numpy as np

from anneal.native import Rng, inline, jit
from anneal.search import Combination, Search
from problems.ising.elimination import Elimination, bonds_of
from problems.ising.kernels import SearchKernel
from problems.ising.kernels.barriers import searched
from problems.ising.kernels.bundled import BundleKernel
from problems.ising.model import SpinModel, derived, stencil_of
from problems.ising.search import tuning
from problems.ising.search.fleet import Fleet
from problems.ising.stencil import State
from problems.ising.terms import Terms, sum_by


class Recombination(Combination[SpinModel]):
    """Once its member's replicas have frozen, the best state meets some of them after each sweep.

    No replica changes by it.
    """

    name = "recombination"
    kernel: SearchKernel | BundleKernel

    def start(self, search: Search[SpinModel]) -> None:
        super().start(search)
        #: The steps since it was last warm.
        self._clock = 0
        #: It moves between states of one energy too, where the search's best would stay put.
        self._champion = search.best_state

    def advance(self, steps: int) -> int:
        sweep, is_warm = self.search.sweep, self.temperature > self.kernel.landscape.frozen
        if is_warm:
            self._clock = 0
        if is_warm or self._clock >= tuning.RECOMBINATIONS * sweep:
            return super().advance(steps)
        made = super().advance(min(steps, sweep - self._clock % sweep))
        self._clock += made
        if self._clock % sweep == 0 and not self.search.has_arrived():
            self._recombine()
        return made

    def _recombine(self) -> None:
        search, model = self.search, self.search.problem
        if search.best_energy < model.energy(self._champion):
            self._champion = search.best_state
        chosen = search.rng.permutation(self.kernel.replicas)[: tuning.PARENTS]
        parents = [self.kernel.state(replica) for replica in chosen]
        self._champion = recombined(searched(model), self._champion, parents, search.rng)
        search.offer(self._champion)

    def algorithms(self) -> list[str]:
        return [*super().algorithms(), self.name]


def recombination_sweeps(fleet: Fleet, search: Search) -> float:
    """Guess what a cooling's recombinations cost. A budget of steps counts one sweep for each."""
    seconds = 2e-3 + 5e-7 * search.sweep if search.settings.steps is None else 0
    return tuning.RECOMBINATIONS * (search.sweep / fleet.size + seconds / fleet.sweep_seconds)


def recombined(model: SpinModel, base: State, parents: Sequence[State], rng: Rng) -> State:
    """Return a state that is no higher than `base`. There may be up to 64 parents."""
    bonds, spins = derived(model, bonds_of), np.append(1, np.where(base == 1, 1, -1))
    # From here on, a spin is up if it stays as it is in the base.
    bonds = bonds._replace(weights=bonds.weights * spins[bonds.rows] * spins[bonds.columns])
    dissents = np.zeros(bonds.size, np.uint64)
    for place, parent in enumerate(parents):
        dissents[1:] |= (parent != base).astype(np.uint64) << np.uint64(place)

    levels, ties = [], dissents[bonds.rows] == dissents[bonds.columns]
    while True:
        clusters = np.arange(bonds.size)
        count = _number_clusters(bonds.rows[ties], bonds.columns[ties], clusters)
        joined = Terms(count, clusters[bonds.rows], clusters[bonds.columns], bonds.weights)
        elimination = Elimination.of(joined.off_diagonal())
        levels.append((clusters, elimination))
        dissents[clusters] = dissents.copy()
        bonds, dissents = elimination.core, dissents[elimination.staying]
        if not bonds.entry_count:
            break
        ties = _surest(bonds, dissents, len(parents), rng)

    stays = np.ones((bonds.size, 1), np.int8)
    for clusters, elimination in reversed(levels):
        stays = elimination.extend(stays)[clusters]
    return np.where(stays[1:, 0] == 1, base, 1 + stencil_of(model).low - base)


def _surest(bonds: Terms, dissents: np.ndarray, parents: int, rng: Rng) -> np.ndarray:
    """Choose bonds to keep as the base has them: strong satisfied ones that few parents break."""
    sizes = np.abs(bonds.weights)
    totals = sum_by(bonds.rows, sizes, bonds.size) + sum_by(bonds.columns, sizes, bonds.size)
    strengths = -bonds.weights / np.minimum(totals[bonds.rows], totals[bonds.columns])
    against = np.bitwise_count(dissents[bonds.rows] ^ dissents[bonds.columns]) / (parents + 1)
    scores = strengths * (1 - against) * (1 + tuning.JITTER * rng.random(len(sizes)))
    rank = int(len(scores) * (1 - tuning.SHARE_TIED))
    return scores >= np.partition(scores, rank)[rank]


@jit
def _number_clusters(firsts: np.ndarray, seconds: np.ndarray, clusters: np.ndarray) -> int:
    """Turn each spin's own number into its cluster's, by union and find. Return their count."""
    for bond in range(len(firsts)):
        one, other = _root(clusters, firsts[bond]), _root(clusters, seconds[bond])
        clusters[max(one, other)] = min(one, other)
    count = 0
    for spin in range(len(clusters)):
        is_root = clusters[spin] == spin
        clusters[spin] = count if is_root else clusters[clusters[spin]]
        count += is_root
    return count


@inline
def _root(parents: np.ndarray, spin: int) -> int:
    while parents[spin] != spin:
        parents[spin] = parents[parents[spin]]
        spin = parents[spin]
    return spin
