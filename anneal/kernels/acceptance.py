"""The Metropolis-Hastings rule, for the interpreter and machine code alike."""

import math

from anneal.native import Rng, inline


@inline
def log_acceptance(delta: float, temperature: float, log_proposal_ratio: float) -> float:
    """Return ln[π(y) q(y→x) / (π(x) q(x→y))] for a step of `delta`, at any T from 0 to inf."""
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
    x = log_acceptance(delta, temperature, log_proposal_ratio)
    if x >= 0.0:
        return True
    if x < -40.0:  # Below the smallest step of `random`.
        return False
    u = rng.random()
    # exp(-x) > 1 - x + x²/2, which settles most rejections without an exponential.
    return u * (1.0 - x + 0.5 * x * x) < 1.0 and u < math.exp(x)
