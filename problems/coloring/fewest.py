"""The search for the fewest colours: one k after another, each a colouring problem of its own."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

import anneal
from anneal.errors import InputError
from anneal.kernels import available_kernels
from problems.coloring import tuning
from problems.coloring.construct import FREE, CutShort, colour_in_order, first_fit
from problems.coloring.graph import Integers

if TYPE_CHECKING:
    from problems.coloring.model import Coloring


def fewest_colours(problem: Coloring, series: anneal.Series, plain: type[Coloring]) -> None:
    """Colour the graph greedily, then take one colour away for as long as the budget lasts.

    Each part is a `plain` colouring, whatever subclass the problem is of.
    """
    if problem.tuned_kernels().keys() - available_kernels(problem).keys():
        raise InputError(
            f"{type(problem).__name__} overrides the energy or a move, which the search for the "
            "fewest colours would ignore; give it a number of colours, k"
        )
    graph, given, starts = problem.graph, problem.given, series.settings.starts or ()
    try:
        problem.prepare_greedy_state(series.is_cut_short)
    except CutShort:  # What it had done is left aside, since a checkpoint could not repeat it.
        for partial in (*(_proper_part(problem, start) for start in starts), given):
            series.offer(first_fit(graph, partial, graph.n))
        series.algorithms.append("first fit")
        return
    for start in starts:
        partial = _proper_part(problem, start)
        series.offer(colour_in_order(graph, partial, graph.n, problem.peeling.order))
    series.offer(problem.greedy_state)
    series.algorithms.append("DSatur")
    steps = tuning.FIRST_STEPS + tuning.FIRST_STEPS_A_VERTEX * graph.n
    fewest = plain.lower_bound(problem)  # A subclass may state a weaker one.
    while not series.is_over and series.best_energy > fewest:
        names, partial = _without_a_colour(series.best_state, given)
        k = len(names)
        # A vertex with fewer than k neighbours always finds a colour, so it can wait until the end.
        kept = problem.peeling.cores >= k
        kept |= kept.mean() > 0.9  # To lose so few is not worth a new graph.
        part = _core_problem(plain, problem, kept, partial, k)
        state = first_fit(part.graph, partial[kept], k)
        while not series.is_over:
            outcome = series.solve(part, steps=steps, target=0, initial_state=state)
            state = outcome.best_state
            if outcome.best_energy == 0:
                partial[problem.free] = FREE
                partial[kept] = state
                whole = colour_in_order(graph, partial, k, problem.peeling.order)
                series.offer(_without_gaps(names[whole], given))
                break
            steps *= tuning.GROWTH


def _proper_part(problem: Coloring, colours: Integers) -> Integers:
    """Return the colours of all but some vertices that are in conflict."""
    partial = colours.copy()
    partial[problem.one_end_of_each_conflict(colours)] = FREE
    return partial


def _without_a_colour(colours: Integers, given: Integers) -> tuple[Integers, Integers]:
    """Drop the rarest colour that is not given. Return the others, and the vertices by them."""
    sizes = np.bincount(colours)
    droppable = np.setdiff1d(np.flatnonzero(sizes), given[given != FREE])
    sizes[droppable[sizes[droppable].argmin()]] = 0
    names = np.flatnonzero(sizes).astype(np.int32)
    numbers = np.full(len(sizes), FREE, np.int32)
    numbers[names] = np.arange(len(names))
    return names, numbers[colours]


def _without_gaps(colours: Integers, given: Integers) -> Integers:
    """Renumber the colours that are not given, so that they are the lowest possible."""
    numbers = np.arange(colours.max() + 1, dtype=np.int32)
    spare = np.setdiff1d(numbers, given[given != FREE])
    used = spare[np.bincount(colours)[spare] > 0]
    numbers[used] = spare[: len(used)]
    return numbers[colours]


def _core_problem(
    plain: type[Coloring], problem: Coloring, kept: np.ndarray, colours: Integers, k: int
) -> Coloring:
    core, colours = problem.graph.among(kept), colours[kept]
    given = np.flatnonzero(problem.given[kept] != FREE)
    part = plain(core, k, fixed={core.labels[v]: int(colours[v]) for v in given.tolist()})
    part.clique_size = 0  # Spares a second search for one.
    return part
