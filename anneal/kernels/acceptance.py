"""The Metropolis-Hastings rule, for the interpreter and machine code alike."""

import math

from anneal.multicanonical import WeightTable, log_weight_lost
from anneal.native import Rng, inline


@inline
def log_acceptance(delta: float, temperature: float, log_proposal_ratio: float) -> float:
    """Return ln[π(y) q(y→x) / (π(x) q(x→y))] for a step of `delta`, at any T from 0 to inf."""
    if 1e-300 < temperature < 1e300 and -math.inf < log_proposal_ratio < math.inf:
        return log_proposal_ratio - delta * (1.0 / temperature)  # A loop divides only once.
    if delta == 0.0:
        return log_proposal_ratio
    if delta == math.inf or log_proposal_ratio == -math.inf:
        return -math.inf
    if temperature == 0.0 or delta == -math.inf:
        return math.inf if delta < 0.0 else -math.inf
    return log_proposal_ratio - delta / temperature


@inline
def accepts(delta: float, temperature: float, log_proposal_ratio: float, rng: Rng) -> bool:
    """Return True with probability min(1, exp(`log_acceptance`))."""
    if delta <= 0.0 and log_proposal_ratio >= 0.0:
        return True
    x = -log_acceptance(delta, temperature, log_proposal_ratio)
    u = rng.random()
    # The start of the series for exp(x) lies below it, and settles most rejections cheaply.
    series = 1.0 + x * (1.0 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24))))
    is_possible = (x <= 0.0) | (u * series < 1.0)  # One branch, where `or` would make two.
    return is_possible and (x <= 0.0 or u < math.exp(-x))


@inline
def table_accepts(
    delta: float, standing: tuple[WeightTable, float, int], log_proposal_ratio: float, rng: Rng
) -> bool:
    """The same rule under a table's weights. `standing` is the table, the energy and its bin."""
    table, energy, here = standing
    return accepts(log_weight_lost(table, energy, here, delta), 1.0, log_proposal_ratio, rng)
