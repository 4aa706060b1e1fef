"""The temperatures of a cooling, given made-up earlier ones."""

import math

import numpy as np
import pytest

from anneal.kernels import Summary
from anneal.search.auto.window import Window

ALONGS = np.linspace(0, 1, 201)


def melting(temperature):
    """Return the energy and the rate of climbing of 100 bits that each cost 1."""
    chance = math.exp(-1 / temperature)
    return 100 * chance / (1 + chance), chance


def taught(behaviour, is_continuous=False, stages=40, valleys=(0, 0, 0)):
    window = Window(1e6, 1e-6, 100, is_continuous)
    for valley in valleys:
        for along in np.linspace(0, 1, stages):
            energy, rate = behaviour(temperature := window.temperature(along))
            stage = Summary(valley + energy, 3 * min(temperature, 10), 0.5, {}, rate)
            window.observe(along, stage, 1000)
        window.conclude()
    return np.array([window.temperature(along) for along in ALONGS])


def test_a_cooling_falls_from_end_to_end_and_lingers_where_the_chain_freezes():
    heats = taught(melting)
    assert heats[[0, -1]] == pytest.approx([1e6, 1e-6]) and (np.diff(heats) < 0).all()
    # These two decades are a sixth of the range.
    assert ((heats > 0.05) & (heats < 5)).mean() > 0.6


def test_among_real_numbers_it_lingers_only_while_tremors_could_change_the_valley():
    def trembling(temperature):
        return 9 * min(temperature, 10), 0.25

    assert (taught(trembling, True, valleys=(0, 0, 0)) < 0.01).mean() > 0.4
    assert (taught(trembling, True, valleys=(0, 3, 1)) < 0.01).mean() < 0.15


@pytest.mark.parametrize(
    ("behaviour", "stages"),
    [
        (melting, 0),
        (melting, 1),
        (lambda _: (7.0, 0.5), 40),
        (lambda _: (math.inf, 0.5), 40),
        (lambda temperature: (temperature, math.nan), 40),
    ],
    ids=["none", "one stage", "flat", "forbidden", "no rates"],
)
def test_coolings_that_say_nothing_leave_it_geometric(behaviour, stages):
    assert taught(behaviour, stages=stages) == pytest.approx(np.geomspace(1e6, 1e-6, len(ALONGS)))


def test_equal_end_points_hold_the_temperature():
    window = Window(3.0, 3.0, 100, False)
    for energy in (9.0, 7.0, 5.0, 4.0):
        window.observe(0.5, Summary(energy, 1.0, 0.5, {}, 0.1), 1000)
    window.conclude()
    assert {window.temperature(along) for along in ALONGS} == {3.0}
