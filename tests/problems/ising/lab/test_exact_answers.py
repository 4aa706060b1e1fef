import csv

import numpy as np
import pytest

import anneal
from problems.ising.lab import LatticeIsing, exact

CRITICAL = exact.CRITICAL_TEMPERATURES["square"]
TEMPERATURES = np.array([0.01, 0.3, 1.5, CRITICAL, 3, 100])


def assert_same(found, expected):
    for name in ("ln_z", "energy", "specific_heat"):
        np.testing.assert_allclose(found[name], expected[name], 1e-8, 1e-10, err_msg=name)


def test_enumeration_gives_the_known_values_of_the_small_torus():
    found = exact.enumeration(LatticeIsing("square", 4), 2)
    names = "energy", "magnetization", "specific_heat", "susceptibility", "binder"
    expected = [-1.755380, 0.918943, 0.605533, 0.195720, 0.644811]
    assert [found[name] for name in names] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("size", [2, 3, 4])
def test_kaufman_agrees_with_enumeration(size):
    expected = exact.enumeration(LatticeIsing("square", size, coupling=0.5), TEMPERATURES / 2)
    assert_same(exact.square_torus(size, TEMPERATURES / 2, 0.5), expected)


def test_kaufman_agrees_with_a_table_of_high_precision(shared):
    with (shared / "reference" / "ising_square_exact.csv").open() as file:
        for row in csv.DictReader(file):
            expected = {name: float(value) for name, value in row.items()}
            assert_same(exact.square_torus(expected["L"], expected["T"]), expected)


@pytest.mark.parametrize(("size", "coupling"), [(2, 1), (8, 1), (8, -2), (7, -1), (7, 1)])
def test_the_ring_agrees_with_enumeration(size, coupling):
    expected = exact.enumeration(LatticeIsing("chain", size, coupling=coupling), TEMPERATURES)
    assert_same(exact.ring(size, TEMPERATURES, coupling), expected)


def test_onsager_is_the_limit_of_kaufman():
    temperatures = [0.01, 1, 2, 2.5, 10]
    found, large = exact.infinite_square(temperatures), exact.square_torus(512, temperatures)
    for name in ("energy", "specific_heat"):
        np.testing.assert_allclose(found[name], large[name], atol=1e-8)
    assert found["magnetization"][2:].tolist() == pytest.approx([0.911319, 0, 0], abs=1e-6)
    assert exact.infinite_square(CRITICAL)["energy"] == pytest.approx(-(2**0.5))


def test_impossible_requests_are_refused():
    with pytest.raises(anneal.InputError, match="at most 24"):
        exact.enumeration(LatticeIsing("square", 5), 2)
    with pytest.raises(anneal.InputError, match="above zero"):
        exact.ring(8, [1, 0])


def test_enumeration_refuses_an_energy_that_it_would_ignore():
    class Biased(LatticeIsing):
        def energy(self, spins):
            return super().energy(spins) + spins[0]

    with pytest.raises(ValueError, match="own energy"):
        exact.enumeration(Biased("chain", 4), 2.0)
