import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anneal.kernels import accepts, log_acceptance


class Fixed:
    def __init__(self, u):
        self.u = u

    def random(self):
        return self.u


@given(st.floats(-30, 30), st.floats(0.1, 10), st.floats(-5, 5))
def test_the_threshold_is_the_metropolis_hastings_probability(delta, temperature, ratio):
    chance = min(1, math.exp(ratio - delta / temperature))
    assert accepts(delta, temperature, ratio, Fixed(chance * (1 - 1e-9)))
    assert chance > 1 - 1e-9 or not accepts(delta, temperature, ratio, Fixed(chance * (1 + 1e-9)))


@given(st.floats(allow_nan=False), st.floats(min_value=0), st.floats(allow_nan=False))
def test_nothing_overflows(delta, temperature, ratio):
    assert not math.isnan(log_acceptance(delta, temperature, ratio))
    assert accepts(delta, temperature, ratio, Fixed(0.5)) in (True, False)


@pytest.mark.parametrize(
    ("delta", "temperature", "ratio", "expected"),
    [
        (-1e-300, 0, 0, True),
        (0, 0, 0, True),
        (1e-300, 0, 0, False),
        (1e300, math.inf, 0, True),
        (math.inf, math.inf, 0, False),
        (-1e300, 1e-300, 0, True),
        (-5, 1, -math.inf, False),
    ],
)
def test_limits(delta, temperature, ratio, expected):
    assert accepts(delta, temperature, ratio, Fixed(0.5)) == expected
