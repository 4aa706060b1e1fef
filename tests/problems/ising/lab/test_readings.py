"""Each reading of a scan is what plain NumPy finds in the states."""

import numpy as np
import pytest

import anneal
from anneal.kernels import CompiledObservable
from anneal.native import streams
from problems.ising import Ising
from problems.ising.kernels import samplers
from problems.ising.lab import LatticeIsing
from problems.ising.lab.measuring.patterns import weights_of
from problems.ising.lab.measuring.simulation import Simulation, sampling_kernel
from problems.ising.lab.measuring.traits import Traits
from problems.ising.model import ordered_state, stencil_of

STRIPES = (lambda x, y: (-1) ** x, lambda x, y: (-1) ** y)


def three_sublattices(x, y):
    return np.exp(2j * np.pi * (x + y) / 3)


def started(model, temperatures, pattern=None, kernel=None, traits=Traits()):  # noqa: B008
    traits |= Traits.of(model)
    run = Simulation(model, sampling_kernel(model, kernel, traits), temperatures, traits, pattern)
    run.start(streams(0, run.replicas + 1))
    return run


def by_numpy(run, pattern):
    """Return the columns, indexed [temperature, chain], from the present states."""
    model, shape = run.model, (len(run.temperatures), -1, run.sites)
    both = np.reshape(run.sampler.states(), shape).astype(float)
    spins, partners = both[:, : run.chains], both[:, run.chains :]
    fields = {"magnetization": spins[None], "signed_magnetization": spins[None]}
    fields["staggered_magnetization"] = spins[None] * ordered_state(model)
    found = {"energy": np.apply_along_axis(model.energy, 2, spins.astype(np.int8)) / run.sites}
    if partners.size:
        fields["overlap"], bonds = (spins * partners)[None], stencil_of(model).pairs()
        products = fields["overlap"][0]
        found["link_overlap"] = (products[..., bonds.rows] * products[..., bonds.columns]).mean(-1)
    if pattern is not None:
        fields["order_parameter"] = weights_of(pattern, model)[:, None, None] * spins
    for name, rows in fields.items():
        means = rows.mean(axis=-1)
        found[name] = means[0] if len(means) == 1 else np.linalg.norm(means, axis=0)
    if run.wave_of:
        lattice, is_spin = model.lattice, model.decode(np.ones(run.sites, np.int8)).ravel() != 0
        cells = np.linalg.solve(np.transpose(lattice.cell.vectors), lattice.positions[is_spin].T)
        phases = np.exp(2j * np.pi * cells[0] * lattice.cell.period[0] / lattice.size)
        found["wave"] = np.linalg.norm((fields[run.wave_of] * phases).mean(axis=-1), axis=0)
    return np.stack([found[name] for name in run.columns], axis=1)


def assert_reads_its_states(model, temperatures, pattern=None, **options):
    together, singly = (started(model, temperatures, pattern, **options) for _ in range(2))
    thin = together.stride * together.sites
    for readings in np.moveaxis(together.read(3, thin), -1, 0):
        singly.sampler.advance(thin)
        np.testing.assert_allclose(readings, by_numpy(singly, pattern), atol=1e-8)
    return together


def test_a_glass_is_read_by_its_overlap_its_wave_and_its_links():
    run = assert_reads_its_states(LatticeIsing("square", 6, disorder="bimodal"), [1.0, 1.4])
    assert run.sampler.kernel.can_temper and run.wave_of == "overlap"
    assert run.columns == ["energy", "magnetization", "overlap", "link_overlap", "wave"]


@pytest.mark.parametrize("count", [33, 70])
def test_ladders_that_span_several_blocks_are_read_alike(count):
    model = LatticeIsing("square", 4, disorder="bimodal")
    run = assert_reads_its_states(model, np.linspace(1, 3, count).tolist(), STRIPES)
    assert not run.sampler.kernel.can_temper


def test_links_are_counted_on_a_graph_with_more_bonds_than_the_scratch_holds():
    couplings = np.triu(np.random.default_rng(0).normal(size=(70, 70)), 1)
    model = Ising(couplings + couplings.T)
    assert "link_overlap" in assert_reads_its_states(model, [3.0]).columns


@pytest.mark.parametrize("in_strips", [False, True])
@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ({"coupling": -1, "field": 0.3}, None),
        ({}, lambda x, y: (-1) ** y),
        ({}, three_sublattices),
        ({}, np.random.default_rng(0).normal(size=(2, 18, 18))),
        ({"disorder": "bimodal"}, None),
    ],
    ids=["staggered", "signs", "cosines", "any weights", "glass"],
)
def test_patterns_and_their_waves_are_read_in_lanes_and_in_strips(
    options, pattern, in_strips, monkeypatch
):
    monkeypatch.setattr(samplers, "_suits_strips", lambda *_: in_strips)
    run = assert_reads_its_states(
        LatticeIsing("square", 18, **options), [2.5], pattern, kernel="heat-bath"
    )
    assert bool(run.sampler.kernel.updater.strip) == in_strips


@pytest.mark.parametrize(
    ("model", "pattern"),
    [
        (LatticeIsing("square", (7, 5), dilution=0.3), None),
        (LatticeIsing("square", (9, 2), dilution=0.8), STRIPES),
        (LatticeIsing("square", 6, coupling=-1, dilution=0.2, random_field=1.0), None),
        (LatticeIsing("kagome", 3, coupling=-1), lambda x, y, site: 1 if site == 0 else -0.5),
    ],
    ids=["diluted", "empty layers", "random field", "kagome"],
)
def test_layers_may_differ_in_length(model, pattern):
    assert assert_reads_its_states(model, [2.0], pattern, kernel="heat-bath").wave_of


@pytest.mark.parametrize("name", ["kagome", "honeycomb"])
@pytest.mark.parametrize(("in_strips", "dilution"), [(True, 0), (False, 0.2)])
def test_a_wave_goes_by_where_the_sites_lie(name, in_strips, dilution, monkeypatch):
    monkeypatch.setattr(samplers, "_suits_strips", lambda *_: in_strips)
    for pattern in (None, three_sublattices):
        model = LatticeIsing(name, 18, dilution=dilution)
        assert_reads_its_states(model, [2.5], pattern, kernel="heat-bath")


def test_clusters_follow_their_lanes_through_swaps_in_machine_code(monkeypatch):
    model = LatticeIsing("square", 4, random_field=0.5)
    compiled = started(model, [1.5, 2.0])
    assert compiled.sampler.kernel.flip_clusters and compiled.sampler.kernel.can_temper
    readings = compiled.read(20, thin := 16 * compiled.stride)
    monkeypatch.setattr(samplers.SamplingKernel, "can_temper", False)
    np.testing.assert_allclose(started(model, [1.5, 2.0]).read(20, thin), readings, atol=1e-12)


def test_an_unfrustrated_model_among_frustrated_ones_is_read_as_they_are():
    model, traits = (
        LatticeIsing("square", 4, coupling=-1),
        Traits(is_frustrated=True, has_field=True),
    )
    run = assert_reads_its_states(model, [2.0], traits=traits)
    assert run.is_tempered and run.order == "overlap" and "signed_magnetization" in run.columns
    with pytest.raises(anneal.InputError, match="cluster flips are wrong"):
        started(model, [2.0], kernel="wolff", traits=traits)


class Striped(LatticeIsing):
    def order_parameter(self, state):
        rows = state.reshape(self.lattice.shape).sum(axis=1)
        return (rows @ rows - 3 * state[-1]) / self.lattice.sites


@anneal.compiled
class Clock(anneal.Problem):
    """Its state is narrow, and its order parameter is complex and spoils its argument."""

    sweep_size = 8

    def initial_state(self, rng):
        return rng.integers(0, 5, 8).astype(np.int8)

    def energy(self, state):
        return -float((state[1:] == state[:-1]).sum())

    def neighbour(self, state, rng):
        other = state.copy()
        other[rng.integers(8)] = rng.integers(5)
        return other

    def order_parameter(self, state):
        state *= 72
        return np.exp(1j * np.pi * state / 180).mean()


@anneal.compiled
class Paired(anneal.Problem):
    """It moves in place, and its state is a tuple."""

    sweep_size = 6

    def initial_state(self, rng):
        return rng.random(3), rng.random(3)

    def energy(self, state):
        return ((state[0] - state[1]) ** 2).sum()

    def propose(self, state, rng):
        return rng.integers(2), rng.integers(3), rng.random()

    def apply(self, state, move):
        state[move[0]][move[1]] = move[2]

    def order_parameter(self, state):
        return np.dot(state[0], state[1]) - 0.7


@pytest.mark.parametrize(
    ("model", "in_strips"),
    [
        (Striped("square", 18), False),
        (Striped("square", 18), True),
        (Striped("square", 4, disorder="bimodal"), False),
        (Clock(), False),
        (Paired(), False),
    ],
    ids=["lanes", "strips", "tempered", "neighbour", "in place"],
)
def test_a_compiled_order_parameter_gives_the_readings_of_python(model, in_strips, monkeypatch):
    monkeypatch.setattr(samplers, "_suits_strips", lambda *_: in_strips)
    kernel = "heat-bath" if isinstance(model, Striped) else None
    compiled = started(model, [2.0], kernel=kernel)
    monkeypatch.setattr(CompiledObservable, "of", lambda *_: None)
    plain = started(model, [2.0], kernel=kernel)
    assert isinstance(compiled._reader._order, CompiledObservable)
    for _ in range(2):
        expected = plain.read(5, thin := plain.stride * plain.sites)
        np.testing.assert_allclose(compiled.read(5, thin), expected, atol=1e-12)
    last = list(map(plain._own_order, plain.states()[0]))
    np.testing.assert_allclose(expected[0, -1, :, -1], last)
    if not isinstance(model, Clock):
        np.testing.assert_allclose(last, list(map(model.order_parameter, plain.states()[0])))
    assert compiled.sampler.steps == plain.sampler.steps


@pytest.mark.parametrize(
    "method",
    [
        lambda self, state: {"m": state.mean()}["m"] * len(str(self)),
        lambda self, state: 3 ** -len(state) * 3.0**16,
    ],
    ids=["can't compile", "differs"],
)
def test_an_order_parameter_stays_in_python_unless_machine_code_agrees(method):
    model = type("Own", (LatticeIsing,), {"order_parameter": method})("square", 4)
    run = started(model, [2.0], kernel="heat-bath")
    last = run.read(2, 16 * run.stride)[0, -1, :, -1]
    np.testing.assert_allclose(last, [(method(model, state)) for state in run.states()[0]])


def test_machine_code_that_differs_later_is_an_error():
    class Late(LatticeIsing):
        def order_parameter(self, state):
            return 2 ** -int(state.min() > 0)

    run = started(Late("square", 4, field=9, disorder="bimodal"), [0.1])
    with pytest.raises(anneal.CompileError, match="the order_parameter 0.0, but Python gives 0.5"):
        run.read(8, run.stride * 16)
