"""What can be learnt without a search: which vertices are easy, a clique, a greedy colouring."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from anneal.native import inline, jit
from problems.coloring.graph import Graph, Integers

#: The colour of a vertex that has none yet.
FREE = -1

#: The search for a clique looks at this many arcs, and at as many again as the graph has.
_CLIQUE_WORK = 20_000_000
#: Between looks at the clock, a pass goes through about this many vertices and arcs.
_SLICE = 2**19

IsOver = Callable[[], bool]


class CutShort(Exception):
    """A pass over a large graph was told to stop. `partial` has the colours so far."""

    def __init__(self, partial: Integers) -> None:
        self.partial = partial


def is_large(graph: Graph) -> bool:
    """Return whether a pass over the graph takes more than one slice."""
    return graph.n + len(graph.neighbours) > _SLICE


def _slices(graph: Graph, partial: Integers, is_over: IsOver) -> Iterator[tuple[int, int]]:
    """Yield the first and the last of the turns, one for each vertex, of each slice of a pass."""
    size = max(1, graph.n * _SLICE // max(1, graph.n + len(graph.neighbours)))
    for first in range(0, graph.n, size):
        if is_large(graph) and is_over():
            raise CutShort(partial)
        yield first, min(first + size, graph.n)


class Peeling(NamedTuple):
    """The result of removing a vertex of lowest degree again and again."""

    #: The vertices, from the last removed to the first.
    order: Integers
    #: A vertex of core number below k finds one of k colours free, if coloured in that order.
    cores: Integers


def peel(graph: Graph, given: Integers, is_over: IsOver) -> Peeling:
    """Peel the graph. A vertex with a given colour is never easy, so it goes last."""
    degrees = np.where(given == FREE, graph.degrees, graph.degrees + graph.n).astype(np.int32)
    order = np.argsort(degrees, kind="stable").astype(np.int32)
    places = np.empty_like(order)
    places[order] = np.arange(graph.n)
    counts = np.bincount(degrees)
    firsts = np.cumsum(counts) - counts
    for turns in _slices(graph, given, is_over):
        _peel(graph.offsets, graph.neighbours, degrees, order, places, firsts, *turns)
    return Peeling(order[::-1].copy(), degrees)


@jit
def _peel(
    offsets: Integers,
    neighbours: Integers,
    degrees: Integers,
    order: Integers,
    places: Integers,
    firsts: Integers,
    first: int,
    last: int,
) -> None:
    """Keep `order` sorted by the degree that is left, where `firsts[d]` begins degree d."""
    for index in range(first, last):
        vertex = order[index]
        for arc in range(offsets[vertex], offsets[vertex + 1]):
            other = neighbours[arc]
            degree = degrees[other]
            if degree > degrees[vertex]:
                place, front = places[other], firsts[degree]
                displaced = order[front]
                order[front], order[place] = other, displaced
                places[displaced], places[other] = place, front
                firsts[degree] += 1
                degrees[other] -= 1


def clique_size(graph: Graph, peeling: Peeling) -> int:
    """Grow a clique greedily from one vertex after another, and return the largest size."""
    links, candidates = np.zeros(graph.n, np.int32), np.empty(graph.n, np.uint32)
    return _grow_cliques(
        graph.offsets, graph.neighbours, *peeling, links, np.zeros(graph.n, np.bool_), candidates,
        _CLIQUE_WORK + len(graph.neighbours),
    )  # fmt: skip


@jit
def _grow_cliques(
    offsets: Integers,
    neighbours: Integers,
    order: Integers,
    cores: Integers,
    links: Integers,
    is_adjacent: np.ndarray,
    candidates: Integers,
    work: int,
) -> int:
    """A candidate is next to all of the clique. The one with most `links` to the others joins."""
    largest = 0
    for chosen in order:
        if cores[chosen] < largest or work <= 0:
            break
        size, count = 1, 0
        for arc in range(offsets[chosen], offsets[chosen + 1]):
            if cores[neighbours[arc]] >= largest:
                candidates[count] = neighbours[arc]
                count += 1
                work -= _link(offsets, neighbours, links, neighbours[arc], 1)
        while count:
            chosen = candidates[0]
            for index in range(count):
                if links[candidates[index]] > links[chosen]:
                    chosen = candidates[index]
            for arc in range(offsets[chosen], offsets[chosen + 1]):
                is_adjacent[neighbours[arc]] = True
            size, before, count = size + 1, count, 0
            for index in range(before):
                if is_adjacent[candidates[index]]:
                    candidates[count] = candidates[index]
                    count += 1
                else:
                    _link(offsets, neighbours, links, candidates[index], -1)
            for arc in range(offsets[chosen], offsets[chosen + 1]):
                is_adjacent[neighbours[arc]] = False
        largest = max(largest, size)
    return largest


@inline
def _link(offsets: Integers, neighbours: Integers, links: Integers, vertex: int, sign: int) -> int:
    """Count a vertex in or out. Return the work: its arcs, and the trip to memory for them."""
    for arc in range(offsets[vertex], offsets[vertex + 1]):
        links[neighbours[arc]] += sign
    return 100 + offsets[vertex + 1] - offsets[vertex]


def colour_in_order(graph: Graph, partial: Integers, k: int, order: Integers) -> Integers:
    """Give each free vertex in turn the first of k colours that has the fewest conflicts."""
    colours = partial.copy()
    _colour_in_order(graph.offsets, graph.neighbours, colours, order, _tally(graph, k))
    return colours


def first_fit(graph: Graph, partial: Integers, k: int) -> Integers:
    """Do so in the order of their numbers, which on a large graph is by far the quickest."""
    return colour_in_order(graph, partial, k, np.arange(graph.n, dtype=np.int32))


def colour_by_saturation(
    graph: Graph, partial: Integers, k: int, order: Integers, is_over: IsOver
) -> Integers:
    """Do so always to a vertex that sees the most colours (Brélaz's DSatur)."""
    colours, n = partial.copy(), graph.n
    # A ring for each saturation holds its free vertices. Ring s has the head n + s.
    ring = np.concatenate([[n], order[partial[order] == FREE]])
    after = np.arange(n + graph.degrees.max(initial=0) + 1, dtype=np.int32)
    before = after.copy()
    after[ring], before[ring] = np.roll(ring, -1), np.roll(ring, 1)
    coloured, tally, highest = np.flatnonzero(partial != FREE), _tally(graph, k), n
    saturations, seen = np.zeros(n, np.int32), np.zeros(len(graph.neighbours), np.bool_)
    for turns in _slices(graph, colours, is_over):
        highest = _colour_by_saturation(
            graph.offsets, graph.neighbours, colours, coloured, after, before, saturations, seen,
            tally, highest, *turns,
        )  # fmt: skip
    return colours


def _tally(graph: Graph, k: int) -> Integers:
    return np.zeros(min(k, graph.degrees.max(initial=0) + 1), np.int32)


@inline
def _best_colour(
    offsets: Integers, neighbours: Integers, colours: Integers, vertex: int, tally: Integers
) -> int:
    choices = min(len(tally), offsets[vertex + 1] - offsets[vertex] + 1)
    for arc in range(offsets[vertex], offsets[vertex + 1]):
        if FREE < colours[neighbours[arc]] < choices:
            tally[colours[neighbours[arc]]] += 1
    best, fewest = 0, tally[0]
    for colour in range(choices):
        if tally[colour] < fewest:
            best, fewest = colour, tally[colour]
        tally[colour] = 0
    return best


@jit
def _colour_in_order(
    offsets: Integers, neighbours: Integers, colours: Integers, order: Integers, tally: Integers
) -> None:
    for vertex in order:
        if colours[vertex] == FREE:
            colours[vertex] = _best_colour(offsets, neighbours, colours, vertex, tally)


@jit
def _colour_by_saturation(
    offsets: Integers,
    neighbours: Integers,
    colours: Integers,
    coloured: Integers,
    after: Integers,
    before: Integers,
    saturations: Integers,
    seen: np.ndarray,
    tally: Integers,
    highest: int,
    first: int,
    last: int,
) -> int:
    """No ring with a head above `highest` has a vertex. Return such a head for the next slice."""
    n = len(colours)
    for turn in range(first, last):
        if turn < len(coloured):
            vertex = coloured[turn]
        else:
            while after[highest] == highest:
                highest -= 1
            vertex = after[highest]
            after[highest], before[after[vertex]] = after[vertex], highest
            colours[vertex] = _best_colour(offsets, neighbours, colours, vertex, tally)
        for arc in range(offsets[vertex], offsets[vertex + 1]):
            other = neighbours[arc]
            if colours[other] != FREE:
                continue
            # A vertex has a flag for each arc. Any higher colour counts as new every time.
            flag = offsets[other] + colours[vertex]
            if flag < offsets[other + 1]:
                if seen[flag]:
                    continue
                seen[flag] = True
            saturations[other] += 1
            head = n + saturations[other]
            after[before[other]], before[after[other]] = after[other], before[other]
            after[other], before[other] = head, before[head]
            after[before[head]], before[head] = other, other
            highest = max(highest, head)
    return highest
