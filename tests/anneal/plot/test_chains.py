import io
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure

import anneal
from anneal.plot.chains import plot_autocorrelation, plot_frequencies, plot_traces
from tests.small_problems import Dials

NAME = r"cost in $\oops$"


@pytest.fixture(scope="module")
def samples():
    return anneal.sample(Dials(), 1, draws=1000, observables={NAME: sum}, seed=0)


@pytest.fixture
def ax():
    return Figure().subplots()


def test_traces_show_each_chain_under_the_users_own_name(samples, ax):
    plot_traces(samples, ax, NAME)
    np.testing.assert_equal([line.get_ydata() for line in ax.lines], samples.observables[NAME])
    ax.figure.savefig(io.BytesIO())  # The name would fail to parse as mathematics.


def test_autocorrelation_falls_from_one(samples, ax):
    plot_autocorrelation(samples, ax)
    rho = ax.lines[-1].get_ydata()
    assert rho[0] == 1 and abs(rho[-1]) < 0.1


@pytest.mark.parametrize("options", [{}, {"key": Dials().energy}])
def test_observed_frequencies_lie_on_the_exact_ones(samples, ax, options):
    plot_frequencies(samples, anneal.exact(Dials(), 1), ax, **options)
    exact = ax.patches[0].get_data().values
    assert exact.sum() == pytest.approx(1)
    assert ax.lines[0].get_ydata() == pytest.approx(exact, abs=0.04)


def test_states_that_the_exact_list_lacks_are_not_hidden(samples, ax):
    plot_frequencies(samples, SimpleNamespace(states=[[0, 0, 0]], boltzmann=[1.0]), ax)
    assert ax.lines[0].get_ydata().sum() == pytest.approx(1)
