"""What every kernel owes its callers, whichever problem it runs."""

import importlib
import math
import pkgutil
from collections.abc import Callable
from typing import NamedTuple

import networkx as nx
import numpy as np
import pytest

import anneal
import problems
from anneal.kernels import Kernel, available_kernels
from anneal.kernels.incremental import WeightedCensoredKernel
from anneal.kernels.weighted import WeightedKernel
from anneal.native import streams
from anneal.search.calibration import natural_range
from anneal.states import freeze
from problems import TSP, Coloring, Ising
from problems.ising.kernels import SAMPLERS
from problems.ising.kernels.bundled import BundleKernel
from problems.ising.kernels.core import OnCore
from problems.ising.kernels.direct import DirectKernel
from problems.ising.kernels.quick import QuickKernel
from problems.ising.lab import LatticeIsing
from tests.problems.ising.cases import RANGES, choose, glass, plane_glass
from tests.problems.tsp.cases import random_matrix, small_problem
from tests.ruled import Everything
from tests.toys import Bits, Rugged


class Case(NamedTuple):
    name: str
    make: Callable[[], anneal.Problem]
    kernel: str
    #: More than a block, where the kernel has lanes.
    replicas: int
    #: At each temperature: enough to pass through all of the kernel's phases.
    steps: int

    def build(self, problem, seed=0, starts=None):
        return available_kernels(problem)[self.kernel](
            problem, streams(seed, self.replicas), starts
        )


@anneal.compiled
class CompiledBits(Bits):
    pass


def too_few_colours():
    return Coloring(nx.gnp_random_graph(60, 0.5, seed=1), 8, fixed={0: 5, 7: 2})


def weighted_graph():
    bonds = [(0, 1, 0.7), (1, 2, -1.3), (2, 3, -0.4), (0, 3, 1.1), (3, 4, 0.9)]
    return Ising.from_edges(bonds, fields=[0.5, 0, -0.8, 0.1, 0])


def nearly_symmetric():
    return TSP.from_matrix(20 * random_matrix(40, 0, True) + random_matrix(40, 1, False), end=5)


TOURS = {
    "tour": lambda: TSP.random(70, 0),
    "path": lambda: TSP.random(70, 1, start=3),
    "one-way tour": lambda: small_problem(40, 0, False, "tour"),
    "one-way path": lambda: small_problem(40, 1, False, "both ends"),
    "nearly symmetric": nearly_symmetric,
}
SPINS = {
    **{kind.__name__: lambda n=largest: glass(13, n) for kind, largest in RANGES.items()},
    "plane": lambda: plane_glass(12),
    "penalty": lambda: choose(4, 13),
    "dense": lambda: glass(300, None),
}
LATTICES = {"square": lambda: LatticeIsing("square", 50, field=0.1), "graph": weighted_graph}
CASES = [
    Case("in place", lambda: Bits(np.linspace(-1, 2, 12)), "metropolis", 3, 300),
    Case("neighbour", Rugged, "metropolis", 3, 300),
    Case("compiled", lambda: CompiledBits(range(-20, 20)), "metropolis", 3, 300),
    *(Case("rules", Everything, kernel, 2, 42) for kernel in ("guided", "metropolis")),
    Case("colouring", too_few_colours, "focused", 3, 4000),
    *(Case(name, make, "large_step", 2, 400) for name, make in TOURS.items()),
    *(Case(name, make, "lanes", 70, 500) for name, make in SPINS.items()),
    *(Case(name, SPINS[name], "heat-bath", 70, 500) for name in ("int8", "float64")),
    Case("dense", lambda: glass(300, 10**6), "metropolis-lanes", 70, 500),
    *(Case(n, make, kernel, 66, 3001) for n, make in LATTICES.items() for kernel in SAMPLERS),
    *(Case("few", LATTICES["square"], name, 2, 3001) for name in ("hybrid", "metropolis-lanes")),
    Case("few, weighted", weighted_graph, "metropolis-lanes", 2, 301),
]


@pytest.fixture(params=CASES, ids=lambda case: f"{case.kernel}, {case.name}")
def case(request):
    return request.param


def temperatures(kernel):
    """A whole cooling, then every temperature at once."""
    hot, cold = natural_range(kernel, streams(0, 1))
    each = [math.inf, math.sqrt(hot * cold), cold, 0.0]
    return [*each, np.resize(each[::-1], kernel.replicas)]


def uneven_slices(steps):
    cuts = sorted({1, 3, 16, steps // 4, steps // 4 + 1, steps * 5 // 8})
    return np.diff([0, *cuts, steps]).tolist()


def states(kernel):
    return [freeze(kernel.state(replica)) for replica in range(kernel.replicas)]


def assert_true(kernel, energy, state):
    """A kernel that rounds its weights says by how much an energy may be off."""
    error = getattr(getattr(kernel, "layout", None), "error", 0)
    problem = kernel.problem
    fresh = problem.energy(problem.validate_state(state))
    assert energy == pytest.approx(fresh, rel=1e-12, abs=1e-9 + error)


def lowest_energy(kernel):
    """Return that of the lowest replica, among those that break no constraint."""
    pairs = zip(kernel.energies, kernel.get_states(), strict=True)
    return min((energy for energy, state in pairs if not kernel.violation(state)), default=math.inf)


def test_the_cases_cover_every_kernel():
    def descendants(cls):
        return {cls}.union(*map(descendants, cls.__subclasses__()))

    for module in pkgutil.walk_packages(problems.__path__, "problems."):
        importlib.import_module(module.name)
    made = [case.make() for case in CASES]
    covered = {available_kernels(p)[case.kernel] for p, case in zip(made, CASES, strict=True)}
    ours = {cls for cls in descendants(Kernel) if cls.__module__.startswith(("anneal", "problems"))}
    # The dimod sampler steps a private class of its own, which no driver is ever given.
    ours = {cls for cls in ours if not cls.__name__.startswith("_")}
    # These go by a table of weights and not by a temperature, and test_weighted.py has their tests.
    ours = {cls for cls in ours if not issubclass(cls, (WeightedKernel, WeightedCensoredKernel))}
    # Only the spin search builds these, with one temperature, and test_variants.py has their tests.
    ours = {
        cls
        for cls in ours
        if not issubclass(cls, (DirectKernel, OnCore, QuickKernel, BundleKernel))
    }
    assert {cls for cls in ours if not any(issubclass(c, cls) for c in covered)} == set()


def test_neither_slices_nor_saving_change_a_run(case):
    problem = case.make()
    whole, sliced = case.build(problem), case.build(problem)
    start = states(whole)
    for temperature in temperatures(whole):
        whole.advance(temperature, case.steps)
        for steps in uneven_slices(case.steps):
            saved, sliced = sliced.export(), case.build(problem, seed=steps)
            sliced.restore(saved)
            assert sliced.advance(temperature, steps) == steps
        np.testing.assert_equal(sliced.export(), whole.export())
        assert states(sliced) == states(whole)
        np.testing.assert_equal(sliced.summarise(), whole.summarise())
        if np.ndim(temperature) == 0 and temperature < math.inf:
            sources = np.random.default_rng(0).integers(0, case.replicas, case.replicas)
            for kernel in (whole, sliced):
                kernel.copy_replicas(sources)
    assert states(whole) != start


def test_what_is_saved_or_handed_out_is_a_copy(case):
    kernel = case.build(case.make())
    kernel.advance(math.inf, 20)
    held = [kernel.export(), kernel.state(0), kernel.best_state(kernel.best_replica())]
    before = anneal.states.copy_state(held)
    for temperature in temperatures(kernel):
        kernel.advance(temperature, case.steps)
    np.testing.assert_equal(held, before)


def test_energies_are_those_of_the_states_and_the_best_is_the_lowest_seen(case):
    kernel = case.build(case.make())
    record = kernel.best_energies.min()
    for temperature in temperatures(kernel):
        # Whole sweeps, since a kernel that sweeps may look for a new best only between them.
        kernel.advance(temperature, case.steps + -case.steps % kernel.sweep_size(kernel.problem))
        for replica in range(case.replicas):
            assert_true(kernel, kernel.energies[replica], kernel.state(replica))
        best = kernel.best_replica()
        lowest = kernel.best_energies[best]
        assert_true(kernel, lowest, kernel.best_state(best))
        assert lowest <= min(record, lowest_energy(kernel) + 1e-9 * (1 + abs(lowest)))
        record = lowest


def test_copied_replicas_take_the_state_and_then_go_their_own_ways(case):
    kernel = case.build(case.make())
    kernel.advance(math.inf, case.steps)
    for sources in (np.arange(case.replicas)[::-1], np.ones(case.replicas, np.intp)):
        before, energies, generators = states(kernel), kernel.energies.copy(), kernel.streams.copy()
        record = kernel.best_energies.min()
        kernel.copy_replicas(sources)
        assert states(kernel) == [before[source] for source in sources]
        np.testing.assert_allclose(kernel.energies, energies[sources], rtol=1e-12, atol=1e-9)
        assert (kernel.streams == generators).all() and kernel.best_energies.min() <= record
    seen = set()
    for _ in range(4):
        kernel.advance(math.inf, case.steps)
        seen.add(len(set(states(kernel))))
    assert max(seen) > 1


def test_a_run_reaches_an_energy_at_the_same_step_however_it_is_sliced(case):
    problem = case.make()
    scout, whole, sliced = (case.build(problem) for _ in range(3))
    temperature, budget = temperatures(scout)[1], 4 * case.steps
    scout.advance(temperature, budget)
    goal = scout.best_energies.min() + 1e-9

    def race(kernel, steps):
        return min(kernel.advance_blocks(np.full(case.replicas, temperature), steps, goal))

    needed, made = race(whole, budget), 0
    while not sliced.has_reached(goal) and made < budget:
        made += race(sliced, case.steps // 7)
    assert whole.has_reached(goal) and made == needed
    block = next(block for block in sliced.block_slices if sliced.has_reached(goal, block))
    first, second = (kernel.best_state(kernel.best_replica(block)) for kernel in (whole, sliced))
    assert freeze(first) == freeze(second)


def test_states_that_are_set_are_copied_and_priced_and_no_best_is_lost(case):
    problem = case.make()
    kernel, other = case.build(problem), case.build(problem, seed=1)
    kernel.advance(temperatures(kernel)[1], case.steps + 1)
    other.advance(math.inf, case.steps)
    given, record = other.get_states(), kernel.best_energies.min()
    before = list(map(freeze, given))
    kernel.set_states(given)
    for replica, state in enumerate(given):
        assert_true(kernel, kernel.energies[replica], state)
    assert kernel.best_energies.min() <= min(record, lowest_energy(kernel) + 1e-9 * abs(record))
    kernel.advance(math.inf, case.steps)
    for replica in range(case.replicas):
        assert_true(kernel, kernel.energies[replica], kernel.state(replica))
    assert list(map(freeze, given)) == before


def test_a_given_start_is_used_and_left_alone(case):
    problem = case.make()
    start = problem.initial_state(anneal.Rng(5))
    before = freeze(start)
    kernel = case.build(problem, starts=[start] * case.replicas)
    assert_true(kernel, kernel.energies[-1], start)
    kernel.advance(math.inf, case.steps)
    assert freeze(start) == before and kernel.best_energies.min() <= problem.energy(start) + 1e-2
