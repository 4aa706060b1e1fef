import math
import unittest

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from anneal import InputError, explain
from problems import QUBO, Ising, MaxCut
from problems.ising.lab import LatticeIsing

dimod = pytest.importorskip("dimod")
testing = pytest.importorskip("dimod.testing")
from problems.ising.dimod import AnnealSampler, to_bqm  # noqa: E402

sampler = AnnealSampler()
GLASS = dimod.generators.ran_r(1, 30, seed=0)


@testing.load_sampler_bqm_tests(AnnealSampler)
class TestDimodsOwnCases(unittest.TestCase):
    def test_api(self):
        testing.assert_sampler_api(sampler)


@pytest.mark.parametrize("vartype", ["BINARY", "SPIN"])
def test_the_constant_term_and_labels_survive(vartype):
    model = dimod.BQM({"x": -1, ("y", 1): -1}, {("x", ("y", 1)): 3}, 7, "BINARY")
    model.change_vartype(vartype)
    samples = sampler.sample(model, num_reads=70, seed=0)
    assert samples.first.energy == 6 and len(samples) == 70 and samples.vartype is model.vartype
    np.testing.assert_array_equal(samples.record.energy, model.energies(samples))


def test_a_seed_repeats_the_reads_and_reads_differ():
    first = sampler.sample(GLASS, num_reads=100, num_sweeps=2, beta_range=(0.01, 0.1))
    again = sampler.sample(
        GLASS, num_reads=100, num_sweeps=2, beta_range=(0.01, 0.1), seed=first.info["seed"]
    )
    np.testing.assert_array_equal(first.record.sample, again.record.sample)
    assert len(first.aggregate()) == 100


@pytest.mark.parametrize(
    ("options", "betas"),
    [
        ({"beta_schedule_type": "linear", "num_sweeps": 3}, [0.125, 0.3125, 0.5]),
        ({"num_sweeps": 6, "num_sweeps_per_beta": 2}, [0.125, 0.125, 0.25, 0.25, 0.5, 0.5]),
        ({"num_sweeps": 1}, [0.5]),
    ],
)
def test_named_schedules_are_spaced_in_beta(options, betas):
    common = {"num_reads": 5, "seed": 1}
    named = sampler.sample(GLASS, beta_range=(0.125, 0.5), **options, **common)
    custom = sampler.sample(GLASS, beta_schedule_type="custom", beta_schedule=betas, **common)
    np.testing.assert_array_equal(named.record.sample, custom.record.sample)


@pytest.mark.parametrize(
    "options", [{}, {"proposal_acceptance_criteria": "Gibbs"}, {"randomize_order": True}]
)
@pytest.mark.parametrize(("vartype", "gap"), [("SPIN", 2), ("BINARY", 1)])
def test_beta_is_in_the_models_own_units(options, vartype, gap):
    model = dimod.BQM(dict.fromkeys(range(500), 1), {}, 0, vartype)
    samples = sampler.sample(model, (0.8, 0.8), num_reads=40, num_sweeps=30, seed=0, **options)
    high = (samples.record.sample == 1).mean()
    assert high == pytest.approx(1 / (1 + math.exp(0.8 * gap)), abs=0.015)


def test_initial_states_are_matched_by_label_and_set_the_reads():
    starts = np.array([[1, 0, 0], [0, 1, 1]]), ["c", "a", "b"]
    fields = dict.fromkeys("abc", 1)
    samples = sampler.sample_ising(fields, {}, initial_states=starts, num_sweeps=0)
    assert [dict(sample) for sample in samples.samples(sorted_by=None)] == [
        {"a": -1, "b": -1, "c": 1},
        {"a": 1, "b": 1, "c": -1},
    ]


def test_an_interrupt_keeps_the_reads_so_far():
    answers = iter([False, False, True])
    assert len(sampler.sample(GLASS, num_reads=200, interrupt_function=answers.__next__)) == 3


@pytest.mark.parametrize("error", [ValueError("enough"), KeyboardInterrupt()])
def test_the_reads_survive_an_interrupt_function_that_raises(error):
    def interrupt():
        calls.append(None)
        if len(calls) == 70:
            raise error

    calls, options = [], {"num_reads": 200, "num_sweeps": 5, "seed": 0}
    try:
        samples = sampler.sample(GLASS, interrupt_function=interrupt, **options)
        assert samples.info["interrupt_error"] == "ValueError: enough"
    except KeyboardInterrupt as raised:
        samples = raised.result
    whole = sampler.sample(GLASS, **options)
    np.testing.assert_array_equal(samples.record.sample, whole.record.sample[:70])


@pytest.mark.parametrize("criterion", ["Metropolis", "Gibbs"])
def test_one_sweep_at_infinite_beta_takes_the_gains_in_order(criterion):
    model = dimod.generators.ran_r(1, nx.gnp_random_graph(30, 0.2, seed=0), seed=0)
    starts = np.random.default_rng(0).choice([-1, 1], (20, 30))
    samples = sampler.sample(
        model, (1, math.inf), num_sweeps=1, initial_states=(starts.copy(), range(30)),
        proposal_acceptance_criteria=criterion,
    )  # fmt: skip
    for site in range(30):
        flipped = starts * np.where(np.arange(30) == site, -1, 1)
        gains = model.energies((flipped, range(30))) < model.energies((starts, range(30)))
        starts[gains] = flipped[gains]
    np.testing.assert_array_equal(samples.record.sample, starts)


@pytest.mark.parametrize("criterion", ["Metropolis", "Gibbs"])
@pytest.mark.parametrize("at_random", [False, True])
@pytest.mark.parametrize("fields", [[0, 1, 0, 0], [0.3, 0, -0.7, 0]])
def test_one_sweep_has_the_exact_chances(criterion, at_random, fields):
    model = dimod.BQM(
        dict(enumerate(fields)), {(0, 1): 1, (0, 2): -1, (0, 3): 1, (1, 2): 1}, "SPIN"
    )
    codes, beta, reads = np.arange(16), 0.4, 4000
    energies = model.energies((2 * (codes[:, None] >> np.arange(4) & 1) - 1, range(4)))
    updates = np.zeros((4, 16, 16))
    for site, update in enumerate(updates):
        odds = np.exp(beta * (energies[codes ^ 1 << site] - energies))
        chances = 1 / (1 + odds) if criterion == "Gibbs" else np.minimum(1 / odds, 1)
        update[codes, codes ^ 1 << site], update[codes, codes] = chances, 1 - chances
    expected = np.linalg.multi_dot([updates.mean(axis=0)] * 4 if at_random else list(updates))[15]
    samples = sampler.sample(
        model, (beta, beta), reads, 1, initial_states=np.ones((reads, 4)), seed=0,
        randomize_order=at_random, proposal_acceptance_criteria=criterion,
    )  # fmt: skip
    shares = np.bincount((samples.record.sample == 1) @ 2 ** np.arange(4), minlength=16) / reads
    assert (abs(shares - expected) <= 4.5 * np.sqrt(expected * (1 - expected) / reads)).all()


def test_a_ring_orders_by_default():
    couplings = dict.fromkeys(nx.cycle_graph(30).edges, -1)
    assert sampler.sample_ising({}, couplings, num_reads=64, seed=0).record.energy.mean() < -25


def test_the_mean_energy_is_that_of_the_temperature():
    model, beta = dimod.generators.ran_r(1, 12, seed=0), 0.15
    energies = dimod.ExactSolver().sample(model).record.energy
    expected = np.average(energies, weights=np.exp(-beta * energies))
    couplings = {((c, u), (c, v)): j for c in range(200) for (u, v), j in model.quadratic.items()}
    copies = dimod.BQM({}, couplings, 0, "SPIN")
    found = sampler.sample(copies, (beta, beta), 4000, 30, 30, seed=0).record.energy / 200
    assert abs(found.mean() - expected) < 4 * found.std() / len(found) ** 0.5


@pytest.mark.parametrize(
    "options",
    [
        {"beta_range": (0, 1)},
        {"beta_range": (1, 2, 3)},
        {"beta_range": (1, math.inf)},
        {"beta_range": (-1, 1), "beta_schedule_type": "linear"},
        {"beta_schedule_type": "cubic"},
        {"beta_schedule_type": "custom"},
        {"beta_schedule": [1, 2]},
        {"beta_schedule": [1, math.nan], "beta_schedule_type": "custom"},
        {"num_sweeps": 3, "beta_schedule": [1, 2], "beta_schedule_type": "custom"},
        {"beta_range": (1, 3), "beta_schedule": [1, 2], "beta_schedule_type": "custom"},
        {"num_sweeps": 5, "num_sweeps_per_beta": 2},
        {"seed": -1},
        {"interrupt_function": 1},
        {"proposal_acceptance_criteria": "Glauber"},
    ],
)
def test_options_that_do_not_fit_are_refused(options):
    with pytest.raises(InputError, match="|".join([*options, "sweeps"])):
        sampler.sample(GLASS, **options)


def assignment(size):
    """A one-hot model of the cheapest assignment, with that cost."""
    costs = np.random.default_rng(0).integers(1, 50, (size, size))
    model = dimod.BQM(dict(np.ndenumerate(costs)), {}, 0, "BINARY")
    for i in range(size):
        model.add_linear_equality_constraint([((i, j), 1) for j in range(size)], 1000, -1)
        model.add_linear_equality_constraint([((j, i), 1) for j in range(size)], 1000, -1)
    return model, costs[linear_sum_assignment(costs)].sum()


def test_a_time_limit_uses_the_whole_search():
    model, cheapest = assignment(5)
    samples = sampler.sample(model, time_limit=0.3, num_reads=200, seed=0)
    assert samples.first.energy == cheapest and len(samples) == 200
    assert "basin-hopping" in samples.info["algorithms"]
    np.testing.assert_array_equal(samples.record.energy, model.energies(samples))


def test_reads_beyond_the_replicas_repeat_them():
    model = dimod.BQM(dict.fromkeys(range(300), 1), {}, 0, "SPIN")
    energies = sampler.sample(model, time_limit=1, num_reads=200, seed=0).record.energy
    assert energies.tolist() == [-300] * 200


def test_under_a_time_limit_a_given_start_is_never_lost():
    best = sampler.sample(GLASS, num_reads=64, seed=0).first
    found = sampler.sample(GLASS, time_limit=0, initial_states=best.sample)
    assert len(found) == 1 and found.first.energy == best.energy
    assert len(sampler.sample(dimod.BQM("SPIN"), time_limit=0.01, num_reads=3)) == 3


def test_a_timed_search_can_be_interrupted():
    assert len(sampler.sample(GLASS, time_limit=1000, interrupt_function=lambda: True)) == 1

    def control_c():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        sampler.sample(GLASS, time_limit=1000, interrupt_function=control_c)
    assert isinstance(caught.value.result, dimod.SampleSet)


@pytest.mark.parametrize("option", [{"num_sweeps": 10}, {"beta_range": (1, 2)}, {"time_limit": -1}])
def test_a_time_limit_refuses_a_schedule(option):
    with pytest.raises(InputError, match=next(iter(option))):
        sampler.sample(GLASS, **{"time_limit": 1} | option)


@pytest.mark.parametrize(
    "model",
    [
        Ising.from_edges([("a", "b", 2), ("b", "c", -0.5)], fields={"c": 3}, constant=7),
        QUBO([[1, 2, 0], [5, -3, 1], [0, 0, 4]], constant=2, maximize=True),
        MaxCut.from_edges([(3, 1, 2), (1, 2, 5), (2, 3, -1)]),
        LatticeIsing("square", 3, disorder="gaussian", field=0.3),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_model_has_the_same_energies_in_dimod(model):
    bqm = to_bqm(model)
    for sample, energy in dimod.ExactSolver().sample(bqm).data(["sample", "energy"]):
        assert explain(model, [sample[v] for v in bqm.variables]).energy == pytest.approx(energy)
