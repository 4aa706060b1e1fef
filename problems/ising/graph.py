"""A spin model on any graph, whose variables have labels."""

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from anneal.errors import InputError, real_number
from anneal.kernels import Floats, Kernel
from anneal.search import Strategy
from problems.inputs import checked_labels, weighted_edges
from problems.ising import format_1
from problems.ising.matrix import DenseTerms
from problems.ising.model import SpinModel
from problems.ising.stencil import State, Stencil
from problems.ising.terms import Terms, edge_terms


class GraphSpinModel(SpinModel):
    """Each site is its own kind, so the stencil's arrays are those of a sparse matrix.

    Variable i has the entries `row_starts[i]` to `row_starts[i + 1]` of `neighbours` and of
    `quadratic`, in rising order of neighbour.
    """

    _fixed = ("constant", "linear", "quadratic", "neighbours", "row_starts", "maximize")
    low = -1
    pair_offset = 0

    def __init__(
        self,
        pairs: Terms | DenseTerms,
        linear: Floats,
        constant: float,
        labels: Iterable[Hashable] | None,
    ) -> None:
        self.size = pairs.size
        self.labels = checked_labels(labels, self.size, "variables")
        stencil = Stencil.of_graph(pairs, linear)._replace(
            low=self.low, pair_offset=self.pair_offset
        )
        super().__init__(stencil, real_number("constant", constant))
        self.linear, self.quadratic = stencil.linear, stencil.weights
        self.row_starts = stencil.starts

    @cached_property
    def neighbours(self) -> NDArray[np.uint32]:
        """Listed on first use, since kernels go by the stencil's offsets."""
        sites = np.repeat(np.arange(self.size, dtype=np.uint32), self._stencil.degrees)
        np.add(sites, self._stencil.offsets, out=sites, casting="unsafe")
        sites.flags.writeable = False
        return sites

    @classmethod
    def from_edges(
        cls, edges: Any, labels: Iterable[Hashable] | None = None, **options: Any
    ) -> Self:
        """Build from (u, v) or (u, v, weight) tuples, or from a dict from (u, v) to weight.

        Each edge counts once and repeats add up. Variables come in the order of `labels`, or else
        of their first mention. Options go to the constructor.
        """
        terms, labels = edge_terms(edges, labels)
        return cls(terms, labels=labels, **options)

    @classmethod
    def from_networkx(cls, graph: Any, weight: str | None = "weight", **options: Any) -> Self:
        """Build from an undirected graph. An edge without the attribute `weight` weighs 1."""
        edges = weighted_edges(graph, weight)
        if graph.is_directed():
            raise InputError("the graph is directed, but a pair has no order; use to_undirected()")
        return cls.from_edges(edges, graph.nodes, **options)

    @property
    def pairs(self) -> Terms:
        """The entries of q: every pair in both orders."""
        return self._stencil.pairs()

    def validate_state(self, state: Any) -> State:
        """Take the values in order, or by label as in `result.solution`."""
        if isinstance(state, Mapping):
            if missing := [label for label in self.labels if label not in state]:
                raise InputError(f"the state has no value for {missing[0]!r}")
            if len(state) != self.size:
                raise InputError(f"the state has {len(state)} labels, for {self.size} variables")
            state = [state[label] for label in self.labels]
        return super().validate_state(state)

    def decode(self, state: State) -> dict[Hashable, int]:
        return dict(zip(self.labels, np.asarray(state).tolist(), strict=True))

    def identity(self) -> tuple[Any, ...]:
        return self.constant, self.linear, self.row_starts, self.neighbours, self.quadratic

    def attributes_in_format_1(self) -> dict[str, Any]:
        return format_1.graph_attributes(self) | {"neighbours": self.neighbours}

    def tuned_kernels(self) -> Mapping[str, type[Kernel]]:
        from problems.ising.kernels import SAMPLERS, SearchKernel

        samplers = SAMPLERS if self.low == -1 else {"heat-bath": SAMPLERS["heat-bath"]}
        return {"lanes": SearchKernel, **samplers}

    def default_kernel(self, purpose: str) -> str:
        return "lanes" if purpose == "solve" else "heat-bath"

    def tuned_methods(self, kernel: str) -> Mapping[str, Strategy]:
        from problems.ising.search import lane_methods

        return lane_methods(kernel)

    def plot(self, state: State, ax: Any) -> None:
        from problems.ising.plot import plot_spins

        plot_spins(self, state, ax)

    def __repr__(self) -> str:
        pairs = len(self.quadratic) // 2
        return f"<{type(self).__name__} of {self.size:,} variables and {pairs:,} pairs>"
