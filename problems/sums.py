"""Sums that rounding doesn't spoil."""

from anneal.native import inline


@inline
def two_sum(total: float, lost: float, term: float) -> tuple[float, float]:
    """Add a term by Knuth's TwoSum: `lost` gathers exactly what rounding takes from `total`."""
    rounded = total + term
    taken = rounded - total
    return rounded, lost + ((total - (rounded - taken)) + (term - taken))
