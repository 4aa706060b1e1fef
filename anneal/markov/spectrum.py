"""The eigenvalues that set how fast a chain forgets its start."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh

from anneal.errors import InputError
from anneal.markov.steps import Floats, Steps, require_at_most

MAX_DENSE_STATES = 2048
_LANCZOS_TOLERANCE = 1e-11


class SpectralGap(NamedTuple):
    """How far the other eigenvalues lie from 1. A gap below `resolution` is None: unresolved."""

    #: 1 − Re λ, for the eigenvalue with the second largest real part.
    value: float | None
    #: 1 − |λ|, for the eigenvalue with the second largest modulus.
    absolute: float | None
    resolution: float

    @property
    def resolved(self) -> bool:
        return self.value is not None and self.absolute is not None

    def __str__(self) -> str:
        if self.value is None:
            return f"unresolved (below {self.resolution:.0e})"
        return f"{self.value:.6g}"


def gap_of(eigenvalues: NDArray[Any], count: int) -> SpectralGap:
    """Return the gap, given the eigenvalues besides 1 of a chain on `count` states."""
    dense = count <= MAX_DENSE_STATES
    resolution = max(count, 64) * 1e-15 if dense else 10 * _LANCZOS_TOLERANCE
    eigenvalues = eigenvalues if len(eigenvalues) else np.zeros(1)
    gaps = 1 - eigenvalues.real.max(), 1 - abs(eigenvalues).max()
    value, absolute = (float(gap) if gap > resolution else None for gap in gaps)
    return SpectralGap(value, absolute, resolution)


def eigenvalues(steps: Steps) -> NDArray[Any]:
    """Return all the eigenvalues of any chain, by rising real part."""
    require_at_most(MAX_DENSE_STATES, steps.count, "the spectrum of a chain that is not reversible")
    return np.sort(linalg.eigvals(steps.matrix().toarray()))


def reversible_eigenvalues(steps: Steps, log_pi: Floats) -> Floats:
    """Return the eigenvalues besides 1; for a large chain, only the lowest and the highest."""
    # This is √π(x) P(x, y) / √π(y), without the quotient that would overflow.
    between = steps.with_entries(np.exp((steps.log_chance + steps.log_chance_back) / 2))
    symmetric = between + sparse.diags_array(steps.stay)
    if steps.count <= MAX_DENSE_STATES:
        return linalg.eigvalsh(symmetric.toarray())[:-1]
    # Lanczos can't tell 1 from an eigenvalue close by, so the known eigenvector is taken out.
    # The shift by 2 keeps the eigenvalues from 0, where a relative tolerance is never met.
    root = np.exp(log_pi / 2)
    rest = LinearOperator(
        symmetric.shape, lambda v: symmetric @ v - root * (root @ v) + 2 * v, dtype=float
    )
    start = np.random.default_rng(0).normal(size=steps.count)
    options = {"v0": start, "ncv": 40, "maxiter": 300, "tol": _LANCZOS_TOLERANCE}
    # By Gershgorin's theorem, a chain that stays put half of the time has no negative eigenvalue.
    ends = ["LA"] if steps.stay.min() >= 0.5 else ["LA", "SA"]
    try:
        return np.array([eigsh(rest, 1, which=end, **options)[0][0] - 2 for end in ends])
    except ArpackNoConvergence:
        raise InputError(
            f"the eigenvalues of this chain lie too close together to separate on {steps.count:,} "
            f"states; raise the temperature, or study an instance of at most {MAX_DENSE_STATES:,}"
        ) from None
