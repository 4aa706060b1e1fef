"""The search for the fewest colours: one k after another, each a colouring problem of its own."""

import numpy as np

import anneal
from anneal.errors import InputError
from problems.coloring.construct import FREE, colour_by_saturation, colour_in_order
from problems.coloring.graph import Integers
from problems.coloring.model import Coloring


def fewest_colours(problem: Coloring, series: anneal.Series) -> None:
    """Colour the graph greedily, then take one colour away for as long as the budget lasts."""
    if type(problem).energy is not Coloring.energy:
        raise InputError(
            f"{type(problem).__name__} overrides the energy or a move, which the search for the "
            "fewest colours would ignore; give it a number of colours, k"
        )
    graph, given, (order, cores) = problem.graph, problem.given, problem.peeling
    for construct in (colour_by_saturation, colour_in_order):
        series.offer(construct(graph, given, graph.n, order))
    while not series.is_over:
        names, partial = _without_a_colour(series.best_state, given)
        k = len(names)
        kept = cores >= k
        core = graph.among(kept)
        fixed = np.flatnonzero(given[kept] != FREE)
        part = Coloring(core, k, fixed={core.labels[v]: int(partial[kept][v]) for v in fixed})
        start = colour_in_order(core, partial[kept], k, np.arange(core.n, dtype=np.int32))
        outcome = series.solve(part, share=0.5, target=0, initial_state=start)
        if outcome.best_energy == 0:
            partial[:] = FREE
            partial[kept] = outcome.best_state
            series.offer(names[colour_in_order(graph, partial, k, order)])


def _without_a_colour(colours: Integers, given: Integers) -> tuple[Integers, Integers]:
    """Drop the rarest colour that is not given. Return the others, and the vertices by them."""
    sizes = np.bincount(colours)
    droppable = np.setdiff1d(np.flatnonzero(sizes), given)
    sizes[droppable[sizes[droppable].argmin()]] = 0
    names = np.flatnonzero(sizes).astype(np.int32)
    numbers = np.full(len(sizes), FREE, np.int32)
    numbers[names] = np.arange(len(names))
    return names, numbers[colours]
