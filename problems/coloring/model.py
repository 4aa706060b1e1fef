"""The colouring problem: its states, its energy and its textbook move."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

import anneal
from anneal.errors import InputError, whole_number
from anneal.kernels import Kernel
from anneal.native import compiling_ahead
from anneal.search import Strategy
from problems.coloring.construct import (
    FREE,
    IsOver,
    Peeling,
    clique_size,
    colour_by_saturation,
    is_large,
    peel,
)
from problems.coloring.fewest import fewest_colours
from problems.coloring.graph import Integers, as_graph, from_edges
from problems.coloring.palette import MOST_COLOURS, Palette
from problems.coloring.search import ColoringPortfolio, FocusedAnnealing, FocusedKernel
from problems.coloring.search.rehearsals import rehearsals
from problems.fixed import FixedProblem

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NEEDS_K = (
    "this needs a number of colours: use Coloring(graph, k), or --colors K. Without k, a Coloring "
    "can only be solved, since it is a series of problems and has no moves of its own"
)


@anneal.compiled
class Coloring(FixedProblem):
    """Colour a graph's vertices so that neighbours differ. A state has an integer for each vertex.

    Args:
        graph: A NetworkX graph, or an adjacency matrix, dense or sparse. Weights, directions,
            repeated edges and self loops play no part.
        k: With it, the energy is the number of edges whose ends share one of the k colours.
            Without it, the energy is the number of colours, and the result has no such edge.
        fixed: Colours that are given, by the label of their vertex. Any number or name will do.
    """

    energy_is_penalty = True
    _fixed = ("k", "graph", "given", "free", "offsets", "neighbours", "tails", "heads")

    def __init__(
        self, graph: Any, k: int | None = None, *, fixed: Mapping[Any, Hashable] | None = None
    ) -> None:
        self.k = None if k is None else whole_number("k", k, 1)
        if self.k and self.k > MOST_COLOURS:
            raise InputError(f"k must be at most {MOST_COLOURS:,}, not {self.k:,}")
        if not isinstance(fixed, Mapping | None):
            raise InputError(f"fixed must map vertices to colours, not {fixed!r:.60}")
        self.graph = graph = as_graph(graph)
        self.n, self.labels, self.is_series = graph.n, graph.labels, k is None
        self.palette = Palette((fixed or {}).values(), self.k)
        #: Each vertex's given colour, or `FREE`.
        self.given = self._numbered(fixed or {}, "fixed")
        self.free = np.flatnonzero(self.given == FREE)
        self.sweep_size = len(self.free)
        self._refuse_given_conflicts()
        # Compiled methods read plain arrays and numbers.
        self._k = self.k or 0
        self.offsets, self.neighbours = graph.offsets, graph.neighbours
        self.tails, self.heads = graph.tails, graph.heads

    @classmethod
    def from_edges(
        cls,
        edges: Any,
        k: int | None = None,
        *,
        n: int | None = None,
        labels: Iterable[Hashable] | None = None,
        fixed: Mapping[Any, Hashable] | None = None,
    ) -> Self:
        """Build the problem from pairs of vertices, which are numbered from 0.

        `n` counts vertices that no edge mentions too, and `labels` names them all in order.
        Pairs of anything but integers are taken as labels.
        """
        return cls(from_edges(edges, n, labels), k, fixed=fixed)

    def _numbered(self, colours: Mapping[Any, Hashable], what: str) -> Integers:
        try:
            vertices = [self.graph.positions[label] for label in colours]
        except KeyError as error:
            raise InputError(f"{what} has the vertex {error}, which the graph lacks") from None
        state = np.full(self.n, FREE, np.int32)
        state[vertices] = self.palette.numbers(list(colours.values()))
        return state

    def _refuse_given_conflicts(self) -> None:
        if len(self.free) == self.n:
            return
        graph = self.graph
        for edge in np.flatnonzero(graph.conflicts(self.given) & (self.given[graph.tails] != FREE)):
            one, other = self.labels[graph.tails[edge]], self.labels[graph.heads[edge]]
            raise InputError(f"fixed gives the neighbours {one!r} and {other!r} the same colour")

    # States.

    def initial_state(self, rng: anneal.Rng) -> Integers:
        """Return random colours or, without k, a new colour for each vertex that has none."""
        state = self.given.copy()
        if self.is_series:
            state[self.free] = state.max(initial=FREE) + 1 + np.arange(len(self.free))
        else:
            state[self.free] = rng.integers(self._k, size=len(self.free))
        return state

    def validate_state(self, state: Any) -> Integers:
        """Take an integer for each vertex, or a mapping from label to colour like a solution."""
        if isinstance(state, Mapping):
            state = self._numbered(state, "the start")
            for vertex in np.flatnonzero(state == FREE):
                raise InputError(f"the start has no colour for the vertex {self.labels[vertex]!r}")
        try:
            colours = np.asarray(state, dtype=float)
        except (TypeError, ValueError, OverflowError):
            raise InputError(
                f"a colouring must be an array of integers, not {state!r:.60}"
            ) from None
        if colours.shape != (self.n,):
            raise InputError(
                f"a colouring needs a colour for each of {self.n:,} vertices, "
                f"not the shape {colours.shape}"
            )
        limit = self.k or self.n + MOST_COLOURS
        valid = (colours >= 0) & (colours < limit) & (colours == np.floor(colours))
        for vertex in np.flatnonzero(~valid):
            raise InputError(
                f"the vertex {self.labels[vertex]!r} has the colour {colours[vertex]:g}, "
                f"but colours are whole numbers from 0 to {limit - 1:,}"
            )
        for vertex in np.flatnonzero((self.given != FREE) & (colours != self.given)):
            raise InputError(f"the start changes the given colour of {self.labels[vertex]!r}")
        return colours.astype(np.int32)

    def decode(self, state: Integers) -> dict[Hashable, Hashable]:
        """Return each vertex's colour by its label. Given colours keep their names."""
        names = self.palette.names(int(state.max(initial=0)) + 1)
        return dict(zip(self.labels, (names[c] for c in state.tolist()), strict=True))

    def identity(self) -> tuple[Any, ...]:
        return self._k, self.tails, self.heads, self.given

    @property
    def log_state_count(self) -> float:
        return len(self.free) * math.log(self.require_k())

    def plot(self, state: Integers, ax: Axes) -> None:
        """Draw the coloured graph, with any conflicts in red."""
        from problems.coloring.plot import plot_coloring

        plot_coloring(self, state, ax)

    # Energy.

    def conflicts(self, state: Integers) -> int:
        """Return the number of edges whose ends have the same colour."""
        return int(np.count_nonzero(state[self.tails] == state[self.heads]))

    def energy(self, state: Integers) -> int:
        return self.conflicts(state) if self._k else _count_colours(state)

    def is_feasible(self, state: Integers) -> bool:
        return self.conflicts(state) == 0

    def one_end_of_each_conflict(self, state: Integers) -> Integers:
        """Return vertices that leave no conflict if uncoloured. None has a given colour."""
        edges = np.flatnonzero(self.graph.conflicts(state))
        tails, heads = self.tails[edges], self.heads[edges]
        return np.where(self.given[tails] == FREE, tails, heads)

    @cached_property
    def peeling(self) -> Peeling:
        return self._peel(lambda: False)

    @cached_property
    def clique_size(self) -> int:
        """The size of the largest clique that a short search finds."""
        return clique_size(self.graph, self.peeling)

    @cached_property
    def greedy_state(self) -> Integers:
        """A colouring made in one pass. Without k it is proper."""
        return self._colour_greedily(lambda: False)

    def prepare_greedy_state(self, is_over: IsOver) -> None:
        """Work out `peeling` and `greedy_state`, or raise `CutShort`."""
        if "peeling" not in vars(self):
            self.peeling = self._peel(is_over)
        if "greedy_state" not in vars(self):
            self.greedy_state = self._colour_greedily(is_over)

    def _peel(self, is_over: IsOver) -> Peeling:
        with compiling_ahead(*rehearsals(Coloring)):  # Every search begins here.
            return peel(self.graph, self.given, is_over)

    def _colour_greedily(self, is_over: IsOver) -> Integers:
        k, order = self.k or self.n, self.peeling.order
        return colour_by_saturation(self.graph, self.given, k, order, is_over)

    def lower_bound(self) -> int:
        """Return the colours, or with k the conflicts, that no colouring can do without."""
        if self.k is None:
            given = _count_colours(self.given[self.given != FREE])
            # With no colour given, the greedy pass needs a third only if there is an odd cycle.
            return max(self.clique_size, given or min(3, _count_colours(self.greedy_state)))
        if self.k == 1:
            return len(self.tails)
        if is_large(self.graph):  # A run asks before it can look at the clock.
            return 0
        # A clique has the fewest conflicts when the colours share it evenly.
        each, larger = divmod(self.clique_size, self.k)
        return self.k * math.comb(each, 2) + larger * each

    # The textbook move: one vertex takes another colour.

    def require_k(self) -> int:
        if self.k is None:
            raise InputError(NEEDS_K)
        return self.k

    @property
    def move_weights(self) -> None:
        """There is one kind of move. Whatever looks for it without k is told what is missing."""
        self.require_k()

    def propose(self, state: Integers, rng: anneal.Rng) -> tuple[int, int] | None:
        if self._k == 0:
            raise InputError(NEEDS_K)
        if len(self.free) == 0:
            return None
        # Drawing the colour that it has already keeps the chain aperiodic, even with no edges.
        vertex, colour = self.free[rng.integers(len(self.free))], rng.integers(self._k)
        return None if colour == state[vertex] else (vertex, colour)

    def delta(self, state: Integers, move: tuple[int, int]) -> int:
        if self._k == 0:
            raise InputError(NEEDS_K)
        vertex, new = move
        old, change = state[vertex], 0
        for arc in range(self.offsets[vertex], self.offsets[vertex + 1]):
            theirs = state[self.neighbours[arc]]
            change += int(theirs == new) - int(theirs == old)
        return change

    def apply(self, state: Integers, move: tuple[int, int]) -> None:
        vertex, colour = move
        state[vertex] = colour

    # Solving.

    def tuned_kernels(self) -> Mapping[str, type[Kernel]]:
        """The two names differ only in their default strategy."""
        return {"focused": FocusedKernel, "hybrid": FocusedKernel}

    def tuned_methods(self, kernel: str) -> Mapping[str, Strategy]:
        if kernel == "hybrid":
            return {"portfolio": ColoringPortfolio()}
        return {"annealing": FocusedAnnealing()} if kernel == "focused" else {}

    def default_kernel(self, purpose: str) -> str:
        if purpose == "solve":
            return "hybrid"
        self.require_k()
        return "metropolis"

    def solve_series(self, series: anneal.Series) -> None:
        fewest_colours(self, series, Coloring)


def _count_colours(state: Integers) -> int:
    seen = np.zeros(state.max() + 1 if len(state) else 0, np.bool_)
    seen[state] = True
    return int(np.count_nonzero(seen))
