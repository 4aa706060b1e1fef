"""What `solve` promises with every `method`, on every kernel of each kind of problem."""

import functools
import itertools
import math

import numpy as np
import pytest

import anneal
from anneal.kernels import available_kernels
from anneal.search import slices
from anneal.search.registry import available_methods
from problems import TSP, Coloring, Ising
from problems.ising.lab import LatticeIsing
from tests.ruled import CompiledErrands, CompiledEverything
from tests.toys import Rugged, course

pytestmark = pytest.mark.filterwarnings("ignore:no feasible state")

RING = [(i, (i + step) % 31) for i in range(31) for step in (1, 3, 4)]
PROBLEMS = {
    "own": Rugged,
    "rules": CompiledEverything,
    "few rules": CompiledErrands,
    "tsp": lambda: TSP.random(60, 0),
    "colouring": lambda: Coloring.from_edges(RING, 3),
    "fewest colours": lambda: Coloring.from_edges(RING),
    "ising": lambda: Ising(np.triu(np.sin(np.arange(900.0) ** 2).reshape(30, 30), 1)),
    "lattice": lambda: LatticeIsing("square", 6, field=0.1),
}
#: They refuse a glass.
CLUSTERS = ("hybrid", "wolff", "swendsen-wang")
#: Each is compiled for one kernel only, which saves time.
RULED = {"rules": "guided", "few rules": "metropolis"}
STEPS, REPLICAS = 6000, 4
_WHOLE = {}


@pytest.fixture(
    params=[
        (name, kernel, method)
        for name, make in PROBLEMS.items()
        for kernel in available_kernels(make())
        if name != "ising" or kernel not in CLUSTERS
        if RULED.get(name, kernel) == kernel
        for method in available_methods(make(), kernel)
    ],
    ids=", ".join,
)
def solve(request, monkeypatch):
    name, kernel, method = request.param
    monkeypatch.setattr("anneal.kernels.processes._START_AFTER_SECONDS", math.inf)
    options = {"steps": STEPS, "replicas": REPLICAS, "seed": 1, "kernel": kernel, "method": method}
    return functools.partial(lambda **given: anneal.solve(PROBLEMS[name](), **given), **options)


@pytest.fixture
def whole(solve, request):
    """The unbroken run, which the tests of a case share."""
    if (case := request.node.callspec.id) not in _WHOLE:
        _WHOLE[case] = solve()
    return _WHOLE[case]


def test_the_result_is_fresh_and_within_its_budget(solve, whole):
    assert whole.best_energy == whole.problem.energy(whole.best_state)
    assert whole.best_energy <= whole.trace.best.min() + 1e-9
    assert STEPS - REPLICAS < whole.steps <= STEPS and whole.stop_reason == "steps"
    assert whole.kernel == solve.keywords["kernel"] and whole.algorithms
    assert solve.keywords["method"] in (whole.method, "auto")


def test_neither_the_clock_nor_the_workers_change_a_result(solve, whole, monkeypatch):
    target = float(np.median(whole.trace.best))
    stopped = solve(target=target)
    lengths = itertools.cycle([1, 2, 7, 1, 31, 67])  # As an erratic clock would cut them.
    monkeypatch.setattr(slices.Slicer, "room", lambda *_: next(lengths))
    assert course(solve(workers=3)) == course(whole)
    assert course(solve(workers=3, target=target)) == course(stopped)


def test_a_resumed_run_ends_as_an_unbroken_one(solve, whole, no_snapshots, tmp_path):
    file = tmp_path / "run"
    for calls in (2, 3):
        count = itertools.count(1)
        part = solve(checkpoint=file, workers=2, callback=lambda _: next(count) >= calls)  # noqa: B023
    assert part.stop_reason == "callback" and 0 < part.steps < whole.steps
    assert course(solve(checkpoint=file)) == course(whole) == course(solve(checkpoint=file))


def test_a_start_is_never_lost(solve, whole):
    melted = solve(steps=200, initial_state=whole.best_state, temperatures=(1e6, 1e5))
    assert melted.best_energy <= whole.best_energy + 1e-9
