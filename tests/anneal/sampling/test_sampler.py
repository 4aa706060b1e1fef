import numpy as np
import pytest

import anneal
from anneal.kernels import Kernel, MetropolisKernel
from anneal.native import streams
from anneal.sampling import Chains, TemperedChains, WarmUp
from anneal.search.ladder import Ladder
from problems.ising.lab import LatticeIsing, exact
from tests.battery import Space
from tests.small_problems import CASES

pytestmark = pytest.mark.filterwarnings("ignore::anneal.AnnealWarning")
SWEEP = 5


class Counter(Kernel):
    """A user's tuned kernel, which measures. Its state is the steps that it has made."""

    boltzmann = True
    observables = ("steps",)

    def __init__(self, problem, streams, starts=None):
        super().__init__(problem, streams)
        self.steps, self.best_energies[:] = 0, 0
        self.advance(1, 0)

    def end_points(self):
        return 1.0, 1.0

    def advance_block(self, block, temperatures, steps, stop_at):
        self.steps += steps * (block.start == 0)
        self.energies[block] = self.problem.energy(self.steps) + self.problem.drift
        return steps

    def measure(self, temperatures, draws, thin):
        assert thin % SWEEP == self.steps % SWEEP == 0
        self.problem.on_measure(self.steps)
        steps = self.steps + thin * np.arange(1, draws + 1)
        self.advance(temperatures, draws * thin)
        readings = np.array([self.problem.energy(steps) + self.problem.drift, steps])
        return np.repeat(readings[:, None], self.replicas, axis=1)

    def adapt(self, temperature, acceptance):
        self.problem.adapted.append(self.steps)

    def state(self, replica):
        return np.array(self.steps)

    best_state = state


class Hours(anneal.Problem):
    """The energy has a period of `period` sweeps."""

    sweep_size = SWEEP

    def __init__(self, period=4, drift=0.0):
        self.period, self.drift, self.calls, self.adapted = period, drift, [], []
        self.on_measure = self.calls.append

    def initial_state(self, rng):
        return 0

    def neighbour(self, state, rng):
        return state + 1

    def energy(self, state):
        return state // SWEEP % self.period * 1.0

    def tuned_kernels(self):
        return {"counter": Counter}

    def default_kernel(self, purpose):
        return "counter"


def sample(problem, **options):
    defaults = {"draws": 2000, "chains": 1, "burn_in": 0, "thin": 4 * SWEEP, "keep_states": False}
    return anneal.sample(problem, 1, seed=0, **defaults | options)


def test_a_kernel_that_measures_takes_many_draws_in_a_call_and_a_random_one_of_each_window():
    samples = sample(problem := Hours())
    assert 0 < len(problem.calls) < 100
    assert ((samples.series("steps")[0] - 1) // samples.thin).tolist() == list(range(2000))
    assert np.bincount(samples.energies[0].astype(int)) == pytest.approx([500] * 4, abs=90)


def test_a_kernel_measures_in_the_pilots_too():
    samples = sample(problem := Hours(), burn_in=None, thin=None, draws=1)
    assert problem.calls[0] < samples.burn_in
    assert max(problem.adapted) < samples.burn_in and samples.thin % SWEEP == 0


@pytest.mark.parametrize("burn_in", [0, 3, 1003])
@pytest.mark.parametrize("thin", [1, 7, SWEEP, 3 * SWEEP])
def test_any_burn_in_and_thin_are_kept_to(burn_in, thin):
    samples = sample(Hours(), draws=50, burn_in=burn_in, thin=thin, keep_states=True)
    steps = np.ravel(samples.states)
    first = burn_in + (-burn_in % SWEEP if thin % SWEEP == 0 else 0)
    assert (samples.burn_in, samples.thin) == (burn_in, thin)
    assert ((steps - 1 - first) // thin).tolist() == list(range(50))
    lean = sample(Hours(period=1000), draws=50, burn_in=burn_in, thin=thin)
    np.testing.assert_equal(lean.energies[0], steps // SWEEP)


def test_energies_that_a_kernel_measures_wrongly_are_not_reported():
    samples = sample(Hours(drift=0.5), draws=300)
    assert samples.energies.shape == (1, 300) and not samples.kernel_observables
    assert set(samples.energies[0]) == {0, 1, 2, 3}


def test_ctrl_c_keeps_the_batches_that_a_kernel_has_measured():
    def interrupt(steps):
        if steps > 10_000:
            raise KeyboardInterrupt

    problem = Hours()
    problem.on_measure = interrupt
    samples = sample(problem)
    count = samples.energies.shape[1]
    assert samples.interrupted and 400 <= count <= 600
    np.testing.assert_equal(samples.series("steps"), sample(Hours()).series("steps")[:, :count])


@pytest.mark.parametrize("disorder", [None, "gaussian"])
def test_a_lattice_gives_the_same_draws_whether_or_not_states_are_kept(disorder):
    model = LatticeIsing("square", 3, disorder=disorder)
    full, lean = (anneal.sample(model, 3, draws=700, keep_states=k, seed=0) for k in (True, False))
    np.testing.assert_allclose(lean.energies, full.energies, rtol=0, atol=1e-9)
    np.testing.assert_equal(lean.series("magnetization"), np.sum(full.states, axis=2))
    size = lean.mean(abs(lean.series("magnetization")) / 9)
    assert abs(size.value - exact.enumeration(model, 3)["magnetization"]) < 4 * size.error < 0.03


def test_a_warm_up_ends_when_the_chains_settle_or_else_at_its_limit():
    def run(series):
        chains, lengths = Chains(Counter(Hours(), streams(0, 2)), 1), []

        def watch(draws, thin):
            lengths.append(draws * thin)
            chains.read(draws, thin)
            return {"series": series(draws)}

        warm_up = WarmUp(chains, watch, tuning=100, pilot=500, most=10_000, thin=SWEEP)
        warm_up.finish()
        return warm_up.time, lengths, chains.steps

    noise = np.random.default_rng(0).normal
    time, lengths, steps = run(lambda draws: noise(size=(8, draws)))
    assert time == pytest.approx(SWEEP, rel=0.5) and (lengths, steps) == ([500], 600)
    time, lengths, steps = run(lambda draws: noise(size=(2, draws)) + [[0], [50]])
    assert time > 2000 and (lengths, steps) == ([500, 1000, 2000, 4000], 10_000)


def test_ladders_give_true_draws_at_each_rung_that_is_drawn_from():
    space = Space(*CASES["real ising"][0]())
    kernel = MetropolisKernel(space.problem, streams(0, 3 * 4))
    ladder = Ladder(kernel, 1, 8, anneal.Rng(0), ladders=3, interval=64)
    chains = TemperedChains(ladder, drawn=[0, 2])
    assert "only 0 round trips" in chains.doubt()
    WarmUp(chains, chains.read, tuning=6400, pilot=6400, most=10**5, thin=64).finish()
    assert chains.doubt() is None
    for temperature, energies in zip(
        [1, 4], np.split(chains.read(1000, 64)["energy"], 2), strict=True
    ):
        found, (mean, spread) = anneal.statistics.mean(energies), space.energy_moments(temperature)
        assert abs(found.value - mean) < 4.5 * found.error < 0.15 * spread
