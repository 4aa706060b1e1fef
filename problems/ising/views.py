"""`Ising`, `QUBO` and `MaxCut`: each field's own convention for the same model."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from anneal.errors import InputError, real_number
from anneal.kernels import Floats
from problems.inputs import checked_labels
from problems.ising.graph import GraphSpinModel
from problems.ising.matrix import matrix_terms, undirected_terms
from problems.ising.terms import Labels, real_array


class Ising(GraphSpinModel):
    """E = −Σ_{i<j} Jᵢⱼ sᵢ sⱼ − Σᵢ hᵢ sᵢ + constant, with each s −1 or 1.

    `couplings` is a dense or sparse matrix, symmetric or triangular: either way a pair counts once.
    `fields` is a number, a sequence, or a dict by label.
    """

    def __init__(
        self,
        couplings: Any,
        fields: Any = None,
        constant: float = 0,
        labels: Iterable[Hashable] | None = None,
    ) -> None:
        terms = undirected_terms("couplings", couplings, -1)
        labels = checked_labels(labels, terms.size, "variables")
        linear = np.zeros(terms.size) - (0 if fields is None else _fields(fields, labels))
        super().__init__(terms, linear, constant, labels)
        if len(loops := np.flatnonzero(terms.diagonal())):
            raise InputError(
                f"spin {self.labels[loops[0]]!r} is coupled to itself; clear the diagonal, and "
                "give any field in `fields`"
            )
        self.is_ferromagnet = len(self.quadratic) > 0 and bool(self.quadratic.max() < 0)

    def default_kernel(self, purpose: str) -> str:
        """A ferromagnet is sampled with cluster flips, or a cold one would keep its domains."""
        if purpose == "solve" or not self.is_ferromagnet:
            return super().default_kernel(purpose)
        from problems.ising.kernels import fastest_sampler

        return fastest_sampler(self)


class QUBO(GraphSpinModel):
    """E = x'Qx + constant, with each x 0 or 1. With `maximize`, the energy is minus that.

    Every entry of the matrix counts, so a pair weighs Qᵢⱼ + Qⱼᵢ. The diagonal is the linear part.
    """

    low = 0

    def __init__(
        self,
        matrix: Any,
        constant: float = 0,
        labels: Iterable[Hashable] | None = None,
        maximize: bool = False,
    ) -> None:
        terms, constant = matrix_terms("matrix", matrix), real_number("constant", constant)
        self.maximize, linear = bool(maximize), terms.diagonal()
        if maximize:
            terms, linear, constant = terms.scaled(-1, -1), 0 - linear, 0 - constant
        super().__init__(terms, linear, constant, labels)


class MaxCut(GraphSpinModel):
    """The energy is minus the weight of the edges between the vertices at −1 and those at 1.

    `weights` is a dense or sparse matrix, symmetric or triangular: either way an edge counts once.
    A loop is never cut, so the diagonal plays no part.
    """

    pair_offset = 1

    def __init__(self, weights: Any, labels: Iterable[Hashable] | None = None) -> None:
        terms = undirected_terms("weights", weights, 1 / 2)
        super().__init__(terms, np.zeros(terms.size), 0, labels)


def _fields(fields: Any, labels: Labels) -> Floats:
    if isinstance(fields, Mapping):
        if strangers := fields.keys() - set(labels):
            raise InputError(f"fields names {strangers.pop()!r}, which is not among the labels")
        fields = [fields.get(label, 0) for label in labels]
    values = real_array("fields", fields)
    if values.shape not in ((), (len(labels),)):
        raise InputError(f"fields needs one number or {len(labels)}, but has shape {values.shape}")
    return values
