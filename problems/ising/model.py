"""The sparse quadratic model behind `Ising`, `QUBO` and `MaxCut`."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

import anneal
from anneal.errors import InputError, distinct_labels, real_number
from anneal.kernels import Floats, Kernel
from anneal.native import inline, jit
from problems.fixed import FixedProblem
from problems.ising.terms import Labels, Terms, edge_terms, graph_edges

State = NDArray[np.int8]
T = TypeVar("T")


@anneal.compiled
class SpinModel(FixedProblem):
    """E(v) = constant + Σᵢ linearᵢ vᵢ + Σ_{i<j} qᵢⱼ (vᵢ vⱼ − `pair_offset`), each v `low` or 1.

    Variable i has the entries `row_starts[i]` to `row_starts[i + 1]` of `neighbours` and of
    `quadratic`, in rising order of neighbour, so each pair is stored twice.
    """

    low = -1
    pair_offset = 0
    _fixed = ("constant", "linear", "quadratic", "neighbours", "row_starts", "maximize")

    def __init__(
        self, pairs: Terms, linear: Floats, constant: float, labels: Iterable[Hashable] | None
    ) -> None:
        self.size = pairs.size
        self.labels = checked_labels(labels, self.size)
        self.constant = real_number("constant", constant)
        self.linear = linear
        upper = pairs.off_diagonal().upper()
        rows = np.concatenate([upper.columns, upper.rows])
        order = np.argsort(rows, kind="stable")
        self.row_starts = np.append(0, np.cumsum(np.bincount(rows, minlength=self.size)))
        self.neighbours = np.concatenate([upper.rows, upper.columns]).astype(np.uint32)[order]
        self.quadratic = np.tile(upper.weights, 2)[order]
        self._derived: dict[Any, Any] = {}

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
        return cls.from_edges(graph_edges(graph, weight), graph.nodes, **options)

    def initial_state(self, rng: anneal.Rng) -> State:
        return (self.low + (1 - self.low) * rng.integers(0, 2, self.size)).astype(np.int8)

    def energy(self, state: State) -> float:
        if len(state) != self.size:
            raise InputError("a state needs exactly one value for each variable")
        return _energy(
            np.asarray(state),
            self.constant,
            self.linear,
            self.row_starts,
            self.neighbours,
            self.quadratic,
            self.pair_offset,
        )

    def propose(self, state: State, rng: anneal.Rng) -> int | None:
        # Now and then it stays put, or a chain that accepts every flip would have period two.
        site = rng.integers(self.size + 1)
        return site if site < self.size else None

    def delta(self, state: State, site: int) -> float:
        field = self.linear[site]
        for entry in range(self.row_starts[site], self.row_starts[site + 1]):
            field += self.quadratic[entry] * state[self.neighbours[entry]]
        return field * (1 + self.low - 2 * state[site])

    def apply(self, state: State, site: int) -> None:
        state[site] = 1 + self.low - state[site]

    @property
    def sweep_size(self) -> int:
        return max(self.size, 1)

    @property
    def log_state_count(self) -> float:
        return self.size * math.log(2)

    @property
    def pairs(self) -> Terms:
        """The stored entries of q: every pair in both orders."""
        rows = np.repeat(np.arange(self.size), np.diff(self.row_starts))
        return Terms(self.size, rows, self.neighbours.astype(np.int64), self.quadratic)

    def validate_state(self, state: Any) -> State:
        """Take the values in order, or by label as in `result.solution`."""
        if isinstance(state, Mapping):
            if missing := [label for label in self.labels if label not in state]:
                raise InputError(f"the state has no value for {missing[0]!r}")
            if len(state) == self.size:
                state = [state[label] for label in self.labels]
            else:
                raise InputError(f"the state has {len(state)} labels, for {self.size} variables")
        values = state if isinstance(state, np.ndarray) else np.array(state, dtype=object)
        if values.shape != (self.size,):
            raise InputError(f"a state needs {self.size} values, but has shape {values.shape}")
        wrong = values[(values != 1) & (values != self.low)].tolist()
        if wrong:
            raise InputError(f"each value of a state must be {self.low} or 1, not {wrong[0]!r}")
        return values.astype(np.int8)

    def decode(self, state: State) -> dict[Hashable, int]:
        return dict(zip(self.labels, np.asarray(state).tolist(), strict=True))

    def identity(self) -> tuple[Any, ...]:
        return self.constant, self.linear, self.row_starts, self.neighbours, self.quadratic

    def tuned_kernels(self) -> Mapping[str, type[Kernel]]:
        from problems.ising.lanes import HeatBathKernel, SearchKernel

        return {"lanes": SearchKernel, "heat-bath": HeatBathKernel}

    def default_kernel(self, purpose: str) -> str:
        return "lanes" if purpose == "solve" else "heat-bath"

    def derived(self, derive: Callable[["SpinModel"], T]) -> T:
        """Return `derive(self)`, which is worked out once for all the runs on this model."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return self._derived[derive]

    def plot(self, state: State, ax: Any) -> None:
        from problems.ising.plot import plot_spins

        plot_spins(self, state, ax)

    def __repr__(self) -> str:
        pairs = len(self.neighbours) // 2
        return f"<{type(self).__name__} of {self.size:,} variables and {pairs:,} pairs>"


def checked_labels(labels: Iterable[Hashable] | None, size: int) -> Labels:
    labels = distinct_labels(range(size) if labels is None else labels)
    if len(labels) != size:
        raise InputError(f"there are {len(labels)} labels for {size} variables")
    return labels


@inline
def _add(total: float, lost: float, term: float) -> tuple[float, float]:
    """Knuth's two-sum: `lost` gathers exactly what rounding takes from `total`."""
    rounded = total + term
    taken = rounded - total
    return rounded, lost + ((total - (rounded - taken)) + (term - taken))


@jit
def _energy(
    state: State,
    constant: float,
    linear: Floats,
    row_starts: np.ndarray,
    neighbours: np.ndarray,
    quadratic: Floats,
    pair_offset: int,
) -> float:
    """Sum in twice the precision, so that a huge penalty which cancels leaves the rest whole."""
    total, lost = constant, 0.0
    for site in range(len(linear)):
        value = np.float64(state[site])
        total, lost = _add(total, lost, linear[site] * value)
        for entry in range(row_starts[site], row_starts[site + 1]):
            other = neighbours[entry]
            if other > site:
                break
            total, lost = _add(total, lost, quadratic[entry] * (value * state[other] - pair_offset))
    return total + lost
