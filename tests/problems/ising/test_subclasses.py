"""A subclass's own attributes and kernels leave the physics of its view alone."""

import networkx as nx
import numpy as np
import pytest

import anneal
from problems import QUBO, Ising, MaxCut
from problems.ising.lab import LatticeIsing, exact, scan

pytestmark = pytest.mark.filterwarnings("ignore::anneal.AnnealWarning")

#: The plain names of release 0.1.0, beyond those that any problem may have.
GRAPH = {
    *("derived", "from_edges", "from_networkx", "labels", "linear", "low", "neighbours"),
    *("pair_offset", "pairs", "quadratic", "row_starts", "size"),
}
LATTICE = {
    *("coupling", "disorder", "field", "is_frustrated", "lattice", "of", "options"),
    *("order_parameter", "ordered_state", "realization", "seed", "stencil", "to_ising"),
}
#: Those that a lattice has had only since then, and so must give up to a subclass.
LATER = {
    *("coordinates", "correlation", "is_random", "snapshot", "title", "with_field"),
    *("dilution", "field_disorder", "random_field", "second_coupling"),
}
NAMES = {
    Ising: GRAPH | {"is_ferromagnet"},
    QUBO: GRAPH | {"maximize"},
    MaxCut: GRAPH,
    LatticeIsing: LATTICE,
}
SHARED = {
    *dir(anneal.Problem),
    *("apply", "attributes_in_format_1", "constant", "delta", "identity", "log_state_count"),
    *("plot", "propose", "sweep_size", "weighted_sweep"),
}
#: What the kernels need to know of every view.
FACTS = {"from_bits", "is_staggered", "layer_count", "spin_constant", "_ground"}


def build(cls):
    if issubclass(cls, LatticeIsing):
        return cls("square", 4, coupling=-1)
    return cls.from_networkx(nx.cycle_graph(8))


def results(model):
    found = [
        anneal.solve(model, seed=0, steps=4000).best_state,
        anneal.sample(model, 2.5, draws=20, burn_in=640, seed=0).energies,
        anneal.sample(model, 2.5, draws=20, burn_in=64, seed=0, kernel="metropolis").energies,
    ]
    if not isinstance(model, QUBO):
        point = scan(model, temperatures=2.5, sweeps=64, seed=0).points[0]
        found += [point["energy"], point["magnetization"], exact.enumeration(model, 2.5)]
    return found


@pytest.mark.parametrize("view", NAMES)
def test_a_view_takes_no_further_plain_name(view):
    results(model := build(view))
    assert {name for name in dir(model) if name[0] != "_"} - SHARED - LATER <= NAMES[view]


@pytest.mark.parametrize("view", NAMES)
def test_a_subclass_may_set_every_name_that_its_view_lacks(view):
    names = FACTS.union(LATER, *NAMES.values()) - NAMES[view]
    names -= {"order_parameter"}  # A scan asks for it.
    model = build(type("Own", (view,), dict.fromkeys(names, 3)))
    for name in names:
        setattr(model, name, 3)
    np.testing.assert_equal(results(model), results(build(view)))


@pytest.mark.parametrize("sweep_size", [4, 16])
@pytest.mark.parametrize(("size", "coupling", "energy"), [(8, 1, -1), (7, -1, -5 / 7)])
def test_a_scan_counts_spins_whatever_the_sweep_size(sweep_size, size, coupling, energy):
    cls = type("Own", (Ising,), {"sweep_size": sweep_size})
    ring = cls.from_edges([(i, (i + 1) % size, coupling) for i in range(size)])
    point = scan(ring, temperatures=0.2, sweeps=200, seed=0).points[0]
    known = exact.enumeration(ring, 0.2)
    assert point.size == size
    assert [point["energy"].value, known["energy"]] == pytest.approx([energy] * 2, abs=0.01)
    assert point["magnetization"].value == pytest.approx(known["magnetization"], abs=0.01)


@pytest.mark.parametrize("kept", [["lanes", "heat-bath"], ["lanes"]])
def test_the_default_sampler_is_among_those_that_a_subclass_keeps(kept):
    class Narrow(Ising):
        def tuned_kernels(self):
            return {name: Ising.tuned_kernels(self)[name] for name in kept}

    energy = scan(build(Narrow), temperatures=2, sweeps=2000, seed=0).points[0]["energy"]
    assert abs(energy.value - exact.ring(8, 2)["energy"]) < 5 * energy.error < 0.1
    assert anneal.sample(build(Narrow), 2, draws=4, burn_in=8).kernel in {*kept, "metropolis"}
