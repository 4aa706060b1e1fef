"""`density_of_states` against enumeration and formulas, and what it says when it falls short."""

import itertools
import math
import signal

import numpy as np
import pytest
from matplotlib.figure import Figure

import anneal
from anneal import AnnealWarning, InputError, ProblemError, density_of_states
from anneal.drivers.density import api
from anneal.drivers.density.walks import Walks
from anneal.plot.density import plot_distribution, plot_thermodynamics
from benchmarks.densities import TORUS, thermodynamics
from problems import Coloring
from problems.ising.lab import LatticeIsing
from tests.sampled_problems import Packing
from tests.small_problems import CASES, Dials, Slope

LEVELS = np.array([-32, *range(-24, 25, 4), 32])
STEPS = 20_000
quiet = pytest.mark.filterwarnings("ignore::anneal.AnnealWarning")


@pytest.fixture(scope="module")
def torus():
    return density_of_states(LatticeIsing("square", 4), seed=0)


def agrees(density, energies, log_g, temperature):
    """Five errors, since 16 chains give Student's tails."""
    exact, found = thermodynamics(energies, log_g, temperature), density.at(temperature)
    return all(abs(found[key].value - exact[key]) < 5 * found[key].error for key in exact)


def test_the_torus_with_no_budget(torus):
    assert (torus.energies.tolist(), torus.edges, torus.notes) == (LEVELS.tolist(), None, [])
    assert (abs(torus.log_g - TORUS) < 5 * torus.errors).all()
    assert torus.is_absolute and torus.errors.max() < 0.03
    assert all(agrees(torus, LEVELS, TORUS, t) for t in (1, 2.5, 10))
    assert not agrees(torus, 1.02 * LEVELS, TORUS, 2.5)
    assert "15 levels from -32 to 32" in repr(torus)


def test_the_limits_of_temperature_and_values_per_site(torus):
    cold, hot = torus.at(0), torus.at(math.inf, per=16)
    assert cold["entropy"] == pytest.approx((torus.log_g[0], torus.errors[0]))
    assert (cold["energy"], cold["free_energy"], cold["specific_heat"].value) == ((-32, 0),) * 2 + (
        0,
    )
    assert torus.at(1e-300)["specific_heat"].value == 0
    assert hot["entropy"].value == pytest.approx(math.log(2))
    shares, errors = torus.distribution(2.0)
    exact = np.exp(TORUS - LEVELS / 2 - thermodynamics(LEVELS, TORUS, 2)["log_z"])
    assert (abs(shares - exact) < 5 * errors).all()


@quiet
@pytest.mark.parametrize("name", ["asymmetric", "several moves", "real ising"])
def test_small_problems_agree_with_enumeration(name):
    problem, states = CASES[name][0]()
    energies = np.array([problem.energy(state) for state in states])
    levels, counts = np.unique(energies[energies < math.inf].round(9), return_counts=True)
    given = math.log(27) if name == "several moves" else None
    density = density_of_states(problem, steps=2 * STEPS, log_state_count=given, seed=0)
    assert density.energies == pytest.approx(levels)
    assert agrees(density, levels, np.log(counts), 1.5)


def test_constraints_leave_out_the_infeasible_states():
    plans = [plan for plan in itertools.product((0, 1), repeat=5) if sum(plan) <= 2]
    energies = -0.7 * np.array(plans) @ np.arange(5)
    density = density_of_states(Packing(), steps=STEPS, log_state_count=math.log(16), seed=0)
    assert agrees(density, energies, np.zeros(len(plans)), 2.0)


@anneal.compiled
class Bowl(anneal.Problem):
    """Two coordinates with no bounds, so that g is constant, ⟨E⟩ = T and the specific heat is 1."""

    def initial_state(self, rng):
        return 0.0, 0.0

    def neighbour(self, state, rng):
        width = math.exp(-3 * rng.random())
        return state[0] + width * rng.normal(), state[1] + width * rng.normal()

    def energy(self, state):
        return state[0] ** 2 + state[1] ** 2


@quiet
def test_coarse_bins_do_not_bias_continuous_energies():
    options = {"energy_range": (0, 20), "log_state_count": math.log(20 * math.pi)}
    density = density_of_states(Bowl(), steps=2e6, bins=4, seed=0, **options)
    assert density.edges.tolist() == [0, 5, 10, 15, 20]
    assert (abs(density.log_g - math.log(5 * math.pi)) < 5 * density.errors).all()
    for temperature in (0.05, 1):
        found = density.at(temperature)
        exact = {
            "log_z": math.log(math.pi * temperature),
            "energy": temperature,
            "specific_heat": 1,
        }
        assert all(abs(found[key].value - exact[key]) < 5 * found[key].error for key in exact)
        assert found["specific_heat"].error < 0.04
    assert density.doubt_at(1) is None
    assert "highest energies" in density.doubt_at(10)
    assert density.doubt_at(1e-9)


@quiet
def test_an_energy_with_no_end_gets_a_range_and_a_note():
    density = density_of_states(Bowl(), steps=5e5, seed=0)
    assert not density.is_absolute
    assert "Bowl has no log_state_count" in density.notes[0]
    assert "kept rising" in density.notes[1]
    assert density.at(math.inf)["log_z"].value == pytest.approx(0, abs=1e-9)


def test_a_range_counts_only_its_own_states():
    density = density_of_states(LatticeIsing("square", 4), energy_range=(-24, 0), steps=2e5, seed=0)
    assert density.energies.tolist() == LEVELS[1:8].tolist()
    assert (abs(density.log_g - TORUS[1:8]) < 5 * density.errors).all()
    for temperature, end in ((1, "lowest"), (50, "highest")):
        with pytest.warns(AnnealWarning, match=f"lies at the {end} energies"):
            density.at(temperature)


class Exchange(LatticeIsing):
    def propose(self, state, rng):
        return rng.integers(9), rng.integers(9)

    def apply(self, state, move):
        state[list(move)] = state[list(move[::-1])]

    def delta(self, state, move):
        self.apply(trial := state.copy(), move)
        return self.energy(trial) - self.energy(state)


@quiet
def test_a_subclass_with_its_own_moves_inherits_neither_the_count_nor_the_sweep():
    start = [1, 1, *[-1] * 7]
    density = density_of_states(
        Exchange("square", 3), initial_state=start, steps=4000, chains=4, seed=0
    )
    assert density.energies.tolist() == [-6, -2]
    assert "has its own apply and propose" in density.notes[0]
    assert np.exp(density.log_g) == pytest.approx([0.5, 0.5], abs=0.15)


class Bits(anneal.Problem):
    """Six bits, whose energy is the number that are set, unless a function is given."""

    log_state_count = math.log(64)

    def __init__(self, energy_of=int.bit_count, start=lambda rng: rng.integers(64)):
        self.energy_of, self.start = energy_of, start

    def initial_state(self, rng):
        return int(self.start(rng))

    def neighbour(self, state, rng):
        return state ^ (1 << int(rng.integers(6)))

    def energy(self, state):
        return self.energy_of(state)


def with_gaps(state):
    return math.inf if state % 4 == 3 else state.bit_count()


def short_run(problem, **options):
    return density_of_states(problem, steps=8000, chains=8, seed=0, **options)


def test_forbidden_states_are_left_out_of_the_count():
    density = short_run(Bits(with_gaps))
    entropy = density.at(math.inf)["entropy"]
    assert abs(entropy.value - math.log(48)) < 5 * entropy.error < 0.05
    assert density.notes == []


@pytest.mark.parametrize(
    ("start", "reason"),
    [(lambda rng: 0, "is not random"), (lambda rng: 2 * rng.integers(32), "draws none of them")],
)
def test_starts_that_avoid_the_forbidden_states_give_no_count(start, reason):
    density = short_run(Bits(with_gaps, start))
    assert not density.is_absolute and reason in density.notes[0]


class RuledBits(anneal.Problem):
    log_state_count, neighbour = Bits.log_state_count, Bits.neighbour

    def __init__(self, cost_of):
        self.cost_of = cost_of

    def initial_state(self, rng):
        return 0

    @anneal.cost
    def price(self, state):
        return self.cost_of(state)


def test_a_rule_that_forbids_states_spoils_the_count_of_a_fixed_start():
    assert short_run(RuledBits(int.bit_count)).is_absolute
    assert not short_run(RuledBits(with_gaps)).is_absolute


def test_random_states_that_disagree_with_the_chains_are_a_warning():
    with pytest.warns(AnnealWarning, match="likely to be wrong"):
        short_run(Bits(with_gaps, lambda rng: rng.integers(64) & rng.integers(64)))


def test_chains_that_never_leave_a_well_are_a_warning(monkeypatch):
    learn = api.learn

    def trapping(*arguments):
        frozen = learn(*arguments)
        frozen.log_weights[0] += 100
        arguments[0].kernel.set_states([0] * 8)
        return frozen

    monkeypatch.setattr(api, "learn", trapping)
    with pytest.warns(AnnealWarning, match="trapped at energies up to 0"):
        assert short_run(Bits()).doubt_at(1)


def test_a_huge_penalty_neither_hides_levels_unsaid_nor_moves_them():
    problem = Bits(lambda state: 1e12 * (state % 2) + state.bit_count())
    with pytest.warns(AnnealWarning, match="from 0 to 5 were taken for one level"):
        assert "an energy_range that ends lower" in short_run(problem).doubt_at(1)
    assert short_run(problem, energy_range=(0, 9)).energies.tolist() == [0, 1, 2, 3, 4, 5]
    assert short_run(Bits(lambda state: 1e12 * (state % 2) + 3)).energies[0] == 3


@quiet
@pytest.mark.parametrize("bins", [None, 3])
def test_the_bins_hold_every_state_in_range(bins):
    for seed in range(3):
        density = density_of_states(
            Bowl(), energy_range=(-math.inf, 1), bins=bins, steps=10 * STEPS, seed=seed
        )
        assert np.exp(density.log_g).sum() == pytest.approx(1, abs=1e-12)
    thirds = short_run(Bits(lambda state: (1 + state % 2) / 3), bins=bins)
    assert np.exp(thirds.log_g).sum() == pytest.approx(64)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_energies_whose_squares_fit_no_float_are_refused(unit):
    with pytest.raises(ProblemError, match="change their unit"):
        short_run(Bits(lambda state: unit * state))


class Trapdoor(Slope):
    """Only a search that starts afresh, or a bound, knows of the state below."""

    lower_bound = -5


def test_it_says_when_lower_energies_are_known(monkeypatch):
    assert "lower_bound, -5" in density_of_states(Trapdoor(), steps=STEPS, seed=0).notes[0]
    monkeypatch.setattr(api, "_search", lambda *_: -5.0)
    with pytest.warns(AnnealWarning, match="went down to 0, but a search found -5"):
        density = density_of_states(Trapdoor(), steps=STEPS, seed=0)
    assert "lowest energies" in density.doubt_at(1)


def test_a_short_run_on_a_large_problem_is_doubted():
    with pytest.warns(AnnealWarning, match="a search found -512.*round trips"):
        density = density_of_states(LatticeIsing("square", 16), steps=STEPS, seed=0)
    assert density.doubt_at(1)


def test_a_flat_energy_has_one_level():
    class Flat(Dials):
        def energy(self, state):
            return 3

    density = density_of_states(Flat(), steps=STEPS, log_state_count=2.0, seed=0)
    assert (density.energies.tolist(), density.log_g.tolist()) == ([3], [2.0])
    assert "only one energy" in density.notes[0]


@quiet
def test_the_seed_fixes_the_result_whatever_the_workers_or_the_backend():
    class Interpreted(Bowl):
        def energy(self, state):
            return super().energy(state)

    runs = [
        density_of_states(problem, steps=STEPS, seed=seed, workers=workers)
        for problem, seed, workers in [
            (Bowl(), 1, 1),
            (Bowl(), 1, 3),
            (Interpreted(), 1, 1),
            (Bowl(), 2, 1),
        ]
    ]
    assert [run.compiled for run in runs] == [True, True, False, True]
    assert runs[0].at(1) == runs[1].at(1) != runs[3].at(1)
    assert runs[2].log_g == pytest.approx(runs[0].log_g)


@quiet
def test_ctrl_c_returns_what_has_been_measured(monkeypatch):
    run = Walks.run

    def interrupted(walks, *arguments, **settings):
        if "top" in settings and "gain" not in settings and walks.used > 0.1:
            signal.raise_signal(signal.SIGINT)
        return run(walks, *arguments, **settings)

    monkeypatch.setattr(Walks, "run", interrupted)
    density = density_of_states(LatticeIsing("square", 4), steps=1e7, seed=0)
    assert density.interrupted and density.steps < 5e6
    assert agrees(density, LEVELS, TORUS, 2.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": 100}, "steps must be a whole number of at least 16000"),
        ({"time_limit": 0}, "time_limit must be above zero"),
        ({"chains": 2}, "chains must be a whole number of at least 4"),
        ({"workers": 0}, "workers"),
        ({"bins": [3, 1]}, "edges that rise"),
        ({"bins": "auto"}, "bins must be a whole number"),
        ({"bins": 1e9}, "bins must be at most"),
        ({"energy_range": (2, 1)}, "low below high"),
        ({"energy_range": 5}, "must be a pair"),
        ({"log_state_count": math.nan}, "log_state_count"),
    ],
)
def test_bad_input_is_refused_before_any_step(options, message, monkeypatch):
    monkeypatch.delattr(Walks, "run")
    with pytest.raises(InputError, match=message):
        density_of_states(Slope(), **options)


def test_other_refusals(torus):
    with pytest.raises(InputError, match="from 50 to 60; the chains saw energies from 0 to 4.5"):
        density_of_states(Slope(), energy_range=(50, 60), steps=STEPS)
    with pytest.raises(InputError, match="needs a number of colours"):
        density_of_states(Coloring.from_edges([(0, 1)]))
    with pytest.raises(InputError, match="temperature"):
        torus.at(-1)
    with pytest.raises(InputError, match="per must be above zero"):
        torus.at(1, per=0)


def test_the_plots_show_the_estimates(torus):
    first, *_, heat = plot_thermodynamics(torus, [1, 2, 3], per=16).axes
    assert first.lines[0].get_ydata().tolist() == torus.log_g.tolist()
    assert heat.lines[0].get_ydata()[1] == torus.at(2, per=16)["specific_heat"].value
    plot_distribution(torus, 2, ax := Figure().add_subplot())
    assert ax.lines[0].get_ydata().sum() == pytest.approx(1, abs=1e-3)
