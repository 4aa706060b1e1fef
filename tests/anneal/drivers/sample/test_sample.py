import dataclasses
import math
import sys
import warnings

import networkx as nx
import numpy as np
import pytest

import anneal
from anneal import AnnealWarning, InputError, ProblemError
from problems import Coloring, Ising
from tests.battery import Space, sampling_kernels
from tests.sampled_problems import Place
from tests.small_problems import CASES, Dials, Slope, ring

#: Most of these runs are far too short to trust.
pytestmark = pytest.mark.filterwarnings("ignore::anneal.AnnealWarning")
BRIEF = {"draws": 20, "burn_in": 50, "thin": 3, "seed": 0}


class Wells(anneal.Problem):
    """Two wells of equal energy, which only the state tells apart."""

    def initial_state(self, rng):
        return 1.0

    def neighbour(self, x, rng):
        return x + rng.uniform(-0.4, 0.4)

    def energy(self, x):
        return 25 * (x * x - 1) ** 2


class Clock(anneal.Problem):
    """Every step is accepted, so the chain has period 6."""

    def initial_state(self, rng):
        return 0

    def neighbour(self, hour, rng):
        return (hour + 1) % 6

    def energy(self, hour):
        return 0


@pytest.mark.parametrize("method", ["independent", "tempering"])
@pytest.mark.parametrize("case", ["tsp", "colouring", "real ising"])
def test_estimates_agree_with_enumeration(case, method):
    build, (temperature, *_) = CASES[case]
    space = Space(*build())
    mean, spread = space.energy_moments(temperature)
    samples = anneal.sample(space.problem, temperature, draws=1000, method=method, seed=0)
    energy = samples.mean()
    variance = samples.jackknife(lambda e, e2: e2 - e**2, "energy", samples.energies**2)
    assert abs(energy.value - mean) < 4.5 * energy.error < 0.15 * spread
    assert abs(variance.value - spread**2) < 4.5 * variance.error
    assert not samples.notes


@pytest.mark.parametrize("case", ["one-way tsp", "colouring", "integer ising"])
def test_frequencies_match_the_exact_ones(case):
    build, (_, temperature, _) = CASES[case]
    space = Space(*build())
    samples = anneal.sample(
        space.problem, temperature, draws=1000, thin=2000, kernel="metropolis", seed=0
    )
    numbers = space.number(state for chain in samples.states for state in chain)
    assert space.frequency_p_value(numbers, temperature) > 1e-5
    assert space.frequency_p_value(numbers, 1.5 * temperature) < 1e-5


def test_energies_and_observables_belong_to_the_states():
    problem, _ = CASES["tsp"][0]()
    observables = {"first": lambda tour: tour[0]}
    samples = anneal.sample(problem, 2, chains=3, observables=observables, **BRIEF)
    assert samples.energies.shape == (3, 20)
    assert samples.energies.tolist() == [list(map(problem.energy, c)) for c in samples.states]
    np.testing.assert_equal(samples.observables["first"], np.array(samples.states)[:, :, 0])
    lean = anneal.sample(problem, 2, chains=3, observables=observables, keep_states=False, **BRIEF)
    assert lean.states is None
    assert lean.mean("first") == samples.mean(observables["first"])
    with pytest.raises(InputError, match="not kept"):
        lean.mean(sum)
    with pytest.raises(InputError, match="choose from energy, first"):
        lean.mean("frist")


@pytest.mark.parametrize("method", ["independent", "tempering"])
def test_a_seed_fixes_the_draws_whatever_the_workers(method):
    for kernel in sampling_kernels(ring()):
        options = {"draws": 20, "burn_in": 400, "kernel": kernel, "method": method}
        first = anneal.sample(ring(), 3, **options)
        second = anneal.sample(ring(), 3, seed=first.seed, workers=2, **options)
        np.testing.assert_equal(first.states, second.states)
        assert not np.array_equal(first.states[0], first.states[1])


def test_scaling_the_energy_and_the_temperature_together_changes_nothing():
    small, large = (
        anneal.sample(
            Ising.from_edges([(0, 1, scale), (1, 2, -2 * scale)]), scale / 2, draws=50, seed=0
        )
        for scale in (1, 1024)
    )
    np.testing.assert_equal(small.states, large.states)


@pytest.mark.parametrize("method", ["independent", "tempering"])
@pytest.mark.parametrize("thin", [2, 6])
def test_thinning_does_not_fall_into_step_with_a_period(thin, method):
    samples = anneal.sample(Clock(), 1, draws=600, chains=1, thin=thin, method=method, seed=0)
    assert np.bincount(samples.states[0], minlength=6) == pytest.approx([100] * 6, abs=45)


def test_burn_in_and_thin_are_counted_in_steps():
    samples = anneal.sample(Clock(), 1, draws=4, chains=1, burn_in=1000, thin=1, initial_state=3)
    assert samples.states == [[(3 + 1000 + step) % 6 for step in (1, 2, 3, 4)]]
    assert (samples.burn_in, samples.thin, samples.acceptance) == (1000, 1, 1)


def test_moves_are_tuned_only_in_the_warm_up_and_on_a_copy():
    events = []

    class Tuned(Wells):
        width = 1

        def tune(self, temperature, acceptance):
            self.width += 1
            events.append(temperature)

    problem, observables = Tuned(), {"x": lambda x: events.append("draw") or x}
    anneal.sample(problem, 0.5, draws=5, chains=1, burn_in=999, observables=observables, seed=0)
    temperatures = events[:-5]
    assert events[-5:] == ["draw"] * 5
    assert temperatures == sorted(temperatures, reverse=True)
    assert temperatures[0] > temperatures[-1] == 0.5
    assert problem.width == 1


def test_the_warm_up_parts_chains_that_start_together_and_their_disagreement_is_told():
    with pytest.warns(AnnealWarning, match='the state, the chains disagree.*method="tempering"'):
        samples = anneal.sample(Wells(), 1, draws=100, chains=20, burn_in=1500, thin=20, seed=0)
    with pytest.warns(AnnealWarning, match="disagree"):
        assert samples.mean(float).error > 0.1


def test_tempering_crosses_the_barrier():
    samples = anneal.sample(
        Wells(), 1, draws=700, chains=2, method="tempering", initial_state=1.0, seed=0
    )
    x = samples.mean(float)
    assert abs(x.value) < 4.5 * x.error < 0.4
    assert samples.tempering.round_trips > 50
    assert samples.tempering.temperatures[0] == 1


def test_a_binding_cap_on_thinning_is_told():
    with pytest.warns(AnnealWarning, match="Thinning is capped at 64 steps.*thin="):
        anneal.sample(Wells(), 1, draws=10, initial_states=[-1.0, 1.0], seed=0)


@pytest.mark.parametrize("draws", [1, 30])
def test_a_short_run_is_told_how_many_draws_to_take(draws):
    with pytest.warns(AnnealWarning, match=r"Try draws=\d"):
        samples = anneal.sample(ring(), 3, draws=draws, seed=0)
    assert samples.notes[0] in repr(samples)


def test_chains_that_never_left_one_start_are_not_taken_to_agree():
    with pytest.warns(AnnealWarning, match="No move was ever accepted"):
        anneal.sample(Wells(), 1e-30, draws=100, burn_in=50, initial_state=1.0, seed=0)


def test_a_frozen_lattice_gives_no_nan_and_no_warning():
    torus = Ising.from_networkx(nx.grid_2d_graph(4, 4, periodic=True))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        samples = anneal.sample(torus, 0.05, draws=200, seed=0)
        heat = samples.jackknife(lambda e, e2: e2 - e**2, "energy", samples.energies**2)
    assert (samples.mean().value, samples.mean().error, heat.value, heat.error) == (-32, 0, 0, 0)


def test_a_wrong_delta_is_an_error():
    class Wrong(Dials):
        def delta_swap(self, state, i):
            return -1.0

    with pytest.raises(ProblemError, match="delta_swap disagrees"):
        anneal.sample(Wrong(), 1, **{**BRIEF, "burn_in": 0})


def test_a_chain_that_finds_no_allowed_state_is_an_error():
    with pytest.raises(ProblemError, match="forbidden"):
        anneal.sample(Slope(), 1, initial_state=1000, burn_in=400, seed=0)


def test_ctrl_c_keeps_the_whole_draws_so_far():
    calls = iter(range(22, -1, -1))

    def interrupt(state):
        if not next(calls):
            raise KeyboardInterrupt
        return 0

    samples = anneal.sample(Dials(), 1, observables={"x": interrupt}, **BRIEF)
    whole = anneal.sample(Dials(), 1, **BRIEF)
    assert samples.interrupted and not whole.interrupted
    assert samples.states == [chain[:5] for chain in whole.states]
    np.testing.assert_equal(samples.energies, whole.energies[:, :5])


def test_ctrl_c_in_the_warm_up_is_raised():
    class Impatient(Wells):
        def tune(self, temperature, acceptance):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        anneal.sample(Impatient(), 1, **BRIEF)


def test_the_summary_keeps_names_as_text():
    samples = anneal.sample(Dials(), 1, observables={"<b>": sum}, **BRIEF)
    assert "Samples of Dials at T = 1" in repr(samples)
    assert "&lt;b&gt;" in samples._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"temperature": 0}, "above zero"),
        ({"temperature": -1}, "above zero"),
        ({"temperature": math.nan}, "temperature"),
        ({"draws": 0}, "draws"),
        ({"draws": 10**12}, "GiB"),
        ({"chains": 10**9}, "at most"),
        ({"thin": 0}, "thin"),
        ({"burn_in": -1}, "burn_in"),
        ({"workers": 0}, "workers"),
        ({"hottest": 0.5}, "hottest"),
        ({"method": "population"}, "tempering"),
        ({"kernel": "lanes"}, "does not sample"),
        ({"observables": [sum]}, "must map names"),
        ({"observables": {"energy": sum}}, "another name"),
        ({"observables": {"spins": list}}, "spins must return one number"),
        ({"initial_state": [1, 1]}, "8 values"),
        ({"initial_states": [[1] * 8], "chains": 2}, "1 initial_states for 2 chains"),
        ({"initial_states": [[1] * 8], "initial_state": [1] * 8}, "not both"),
        ({"problem": Coloring(nx.cycle_graph(3))}, r"Coloring\(graph, k\)"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        anneal.sample(**{"problem": ring(), "temperature": 1, **BRIEF, **options})


def test_chains_that_are_stuck_from_too_wide_a_step_are_told_to_take_smaller_ones():
    class Wide(anneal.Problem):
        def initial_state(self, rng):
            return rng.normal()

        def neighbour(self, x, rng):
            return x + 1e5 * rng.normal()

        def energy(self, x):
            return x * x

    with pytest.warns(anneal.AnnealWarning, match="smaller moves") as caught:
        anneal.sample(Wide(), 1.0, draws=300, seed=0)
    assert "wider" not in str(caught[0].message)


def test_a_coordinate_that_is_not_finite_leaves_the_warm_up_as_it_is():
    class Bowl(anneal.Problem):
        def __init__(self, other):
            self.other = other

        def initial_state(self, rng):
            return rng.normal(), self.other

        def neighbour(self, state, rng):
            return state[0] + 2 * rng.normal(), state[1]

        def energy(self, state):
            return state[0] ** 2 / 2

    plain, *others = (
        anneal.sample(Bowl(x), 1, draws=500, seed=0) for x in (0.0, math.inf, math.nan)
    )
    for odd in others:
        assert (odd.burn_in, odd.thin, odd.notes) == (plain.burn_in, plain.thin, plain.notes)


@pytest.mark.parametrize(("draws", "is_told"), [(2, True), (2000, False)])
def test_too_few_round_trips_are_told(draws, is_told):
    samples = anneal.sample(ring(), 3, method="tempering", **BRIEF | {"draws": draws})
    assert ("round trips" in " ".join(samples.notes)) == is_told


def test_a_data_frame_has_a_row_for_each_chain_and_draw():
    samples = anneal.sample(Wells(), 1, observables={"chain": abs, "x": float}, **BRIEF)
    table = samples.to_dataframe()
    assert list(table) == ["chain", "draw", "energy", "chain (observable)", "x", "state"]
    assert len(table) == samples.energies.size
    for chain, draw, energy, size, _, state in table.itertuples(index=False):
        assert (energy, state) == (samples.energies[chain, draw], samples.states[chain][draw])
        assert size == abs(state)


@pytest.mark.parametrize(
    ("state", "columns"),
    [
        (7, {"state": 7}),
        (np.array([0.5, 2.0]), {"state[0]": 0.5, "state[1]": 2.0}),
        (Place(0.5, 2.0), {"state.x": 0.5, "state.y": 2.0}),
        (np.arange(3), {}),
        (None, {}),
    ],
)
def test_a_data_frame_shows_the_states_that_are_points(state, columns):
    samples = anneal.sample(Wells(), 1, draws=1, chains=1, burn_in=0)
    samples = dataclasses.replace(samples, states=None if state is None else [[state]])
    assert repr(samples.to_dataframe().iloc[:, 3:].to_dict("index")[0]) == repr(columns)


def test_a_data_frame_loses_no_column_and_no_bit():
    observables = {"chain": abs, "chain (observable)": float}
    samples = anneal.sample(Wells(), 1, draws=2, chains=1, burn_in=0, observables=observables)
    table = dataclasses.replace(samples, states=[[2**63 + 1, 1]]).to_dataframe()
    assert table.shape == (2, 6) and table["state"].tolist() == [2**63 + 1, 1]


def test_without_pandas_a_data_frame_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(InputError, match=r"anneal\[pandas\]"):
        anneal.sample(Wells(), 1, draws=1, burn_in=0).to_dataframe()
